import datetime as dt
from collections import namedtuple
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import allow_undefined, assert_same, keeps_its_gaps, searched_matrix
from hypothesis import given
from hypothesis import strategies as st
from tables import LEVELS, cases, random_case

import gowerkit as gk


def shares_of(distances, k):
    """Each row's share of k places, the last of which rows at one distance share."""
    known = np.sort(distances[distances >= 0])
    if not len(known):
        return np.zeros(len(distances))
    limit = known[:k][-1]
    inner, tied = distances < limit, distances == limit
    return (inner + tied * (len(known[:k]) - inner.sum()) / tied.sum()) / len(known[:k])


def check_against_the_matrix(case, k):
    """Returns how many fills were checked: those for which few rows tie."""
    metric = gk.Index(case.table, **case.options).metric
    filled, checked = gk.impute(case.table, k, learn=False, **case.options), 0
    for name, kind in case.options["columns"].items():
        if isinstance(kind, gk.Shares | gk.Location):
            continue
        cells = case.table[name]
        others = {other: weight for other, weight in metric.weights.items() if other != name}
        if not any(others.values()) or keeps_its_gaps(case.table, name, kind):
            assert filled[name] == cells
            continue
        alone = gk.fit(
            case.table, **case.options | {"weights": others | {name: 0}, "missing": metric.missing}
        )
        matrix = searched_matrix(None, case.table, alone)
        matrix[:, [cell is None for cell in cells]] = np.nan
        for row, (cell, found) in enumerate(zip(cells, filled[name], strict=True)):
            shares = shares_of(matrix[row], k)
            if cell is not None or not shares.any():
                assert found == cell
            elif np.count_nonzero(shares) < 60:
                voters = np.flatnonzero(shares)
                check_vote(kind, found, [cells[at] for at in voters], shares[voters], k)
                checked += 1
    return checked


def check_vote(kind, found, values, shares, k):
    if isinstance(kind, gk.Nominal | gk.Binary) or (
        isinstance(kind, gk.Numeric) and len(set(values)) == 1
    ):
        totals = {value: shares[[each == value for each in values]].sum() for value in values}
        assert totals[found] > max(totals.values()) - 1e-9
    elif isinstance(kind, gk.Numeric | gk.Ordinal):
        key = LEVELS.index if getattr(kind, "levels", None) else lambda value: value
        leeway = 1e-9 if len(values) <= k else 0.15  # the shares of tied rows are rounded
        assert shares[[key(value) < key(found) for value in values]].sum() <= 0.5 + leeway
        assert shares[[key(value) > key(found) for value in values]].sum() <= 0.5 + leeway
    else:
        assert found in values


@allow_undefined
@given(cases(), st.integers(1, 6))
def test_gaps_are_filled_from_the_nearest_rows_that_have_the_column(case, k):
    check_against_the_matrix(case, k)


@allow_undefined
@pytest.mark.parametrize("gaps", [0.05, [0.9, 0.5, 0.5, 0.6]])
def test_on_a_table_with_a_deep_tree(gaps):
    sorts = ["floats", "ties", "few", "many", "levels", "iqr", "binary", "hours"]
    assert check_against_the_matrix(random_case(700, sorts, gaps), 3) > 100


DAY = dt.datetime(2020, 1, 2, 3)
COMPLETE = {
    "x": [1.0, 1.5, 9.0, 9.5],
    "int": [2**60 + 1] * 2 + [7, 7],
    "float": [0.25, 0.25, 3.0, 3.0],
    "text": ["a", "a", "b", "b"],
    "flag": [True, True, False, False],
    "day": [DAY] * 2 + [DAY + dt.timedelta(9)] * 2,
    "money": [Decimal("0.10")] * 2 + [Decimal("7.25")] * 2,
    "tags": [["p", "q"], ["p", "q"], [], []],
}
GAPPY = {name: c if name == "x" else [None, *c[1:3], None] for name, c in COMPLETE.items()}
Row = namedtuple("Row", COMPLETE)
TYPES = {"int": "Int64", "float": "float32", "text": "category", "flag": "boolean", "day": "M8[s]"}
MAKERS = {
    "dict": dict,
    "records": lambda table: pa.table(table).to_pylist(),
    "named tuples": lambda table: [Row(*row) for row in zip(*table.values(), strict=True)],
    "lists": lambda table: [list(row) for row in zip(*table.values(), strict=True)],
    "objects": lambda table: pd.DataFrame(table, dtype=object).to_numpy(),
    "arrow": pa.table,
    "arrow batch": pa.record_batch,
    "polars": lambda table: pl.DataFrame(table).cast({"text": pl.Enum(["b", "a"])}),
    "pandas": lambda table: pd.DataFrame(table, [5, 5, 2, 0], dtype=object).astype(TYPES),
    "pandas arrow": lambda table: pa.table(table).to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_a_table_comes_back_as_its_own_type_and_is_not_changed(make):
    table, expected = make(GAPPY), make(COMPLETE)
    filled = gk.impute(table, 1)
    assert type(filled) is type(table)
    assert repr(table) == repr(make(GAPPY))
    if isinstance(table, pd.DataFrame):
        pd.testing.assert_frame_equal(filled, expected)
    elif hasattr(table, "equals"):
        assert filled.equals(expected)
        assert filled.schema == table.schema
    else:
        assert repr(filled) == repr(expected)


def test_arrays_of_numbers():
    array = np.array([[0, 1], [0.1, 2], [0.2, np.nan], [1, 9]], np.float32)
    assert_same(gk.impute(array, 2), np.nan_to_num(array, nan=1.5))
    assert_same(gk.impute(np.ma.masked_invalid(array), 2).filled(-1), np.nan_to_num(array, nan=1.5))


def test_circles_and_shares_get_valid_values():
    table = {"x": [0, 0, 0, 0], "hour": [23, 0, 1, None], "a": [1, 1, 1, 20], "b": [3, 3, 0, None]}
    filled = gk.impute(table, 3, columns={"hour": gk.Circular(24), "diet": gk.Shares(["a", "b"])})
    assert (filled["hour"][3], filled["a"][3], filled["b"][3]) == (0, 20, 60)


def test_donor_classes_and_ignored_columns():
    table = {"id": [None, 1, 2], "x": [0, 0, 9], "class": list("aba"), "y": [None, 1, 2]}
    options = {"columns": {"id": "ignore", "class": "ignore"}, "k": 1}
    assert gk.impute(table, **options) == table | {"y": [1, 1, 2]}
    assert gk.impute(table, by="class", **options) == table | {"y": [2, 1, 2]}


def test_gaps_without_a_donor_are_reported():
    table = {"x": [1, 2, None], "y": [None, 5, None], "z": [None] * 3}
    with pytest.warns(gk.GowerWarning, match=r"1 in 'x' \(rows 2\).*3 in 'z'"):
        assert gk.impute(table, learn=False) == table | {"y": [5, 5, None]}


@pytest.mark.parametrize(
    "column",
    [
        pa.array([1500, None, 2500], pa.timestamp("ns")),
        pa.array(["a", None, "b"], pa.string_view()),
        pa.array([1, None, 3]).dictionary_encode(),
        pa.array([["a"], None, ["c"]]),
        pa.array([2**64 - 1, None, 2**64 - 1], pa.uint64()),
    ],
    ids=lambda column: str(column.type),
)
def test_a_donors_cell_is_copied_exactly(column):
    filled = gk.impute(pa.table({"x": [1, 2, 4], "c": column}))["c"]
    assert (filled.type, filled[1].as_py()) == (column.type, column[0].as_py())


def test_numbers_of_other_types():
    assert (
        gk.impute({"x": [1, 2, 3, 9], "c": [np.float64(1), None, np.float64(2), 7]}, 2)["c"][1]
        == 1.5
    )
    table = {"x": [1, 2], "a": [Decimal(1), Decimal(100)], "b": [Decimal(3), None]}
    assert gk.impute(table, columns={"s": gk.Shares(["a", "b"])})["b"][1] == 300
