import datetime as dt
import statistics
from collections import Counter, namedtuple
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import allow_undefined, assert_same
from hypothesis import given
from hypothesis import strategies as st
from tables import LEVELS, cases, random_case

import gowerkit as gk


def check_against_the_matrix(case, k):
    matrix = gk.matrix(case.table, **case.options)
    filled = gk.impute(case.table, k, **case.options)
    for name, kind in case.options["columns"].items():
        if isinstance(kind, gk.Shares):
            continue
        cells = case.table[name]
        for row, cell in enumerate(cells):
            order = np.argsort(matrix[row], kind="stable")
            usable = (at for at in order if cells[at] is not None and matrix[row, at] >= 0)
            values = [] if cell is not None else [cells[at] for at in usable][:k]
            found = filled[name][row]
            if not values:
                assert found == cell
            elif isinstance(kind, gk.Ordinal):
                key = LEVELS.index if kind.levels else None
                assert found == sorted(values, key=key)[(len(values) - 1) // 2]
            elif isinstance(kind, gk.Numeric) and isinstance(values[0], int):
                assert (
                    found == (statistics.median_low(values) + statistics.median_high(values)) // 2
                )
            elif isinstance(kind, gk.Numeric):
                assert found == pytest.approx(statistics.median(values))
            elif isinstance(kind, gk.Nominal | gk.Binary):
                assert found == Counter(values).most_common(1)[0][0]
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
    check_against_the_matrix(random_case(700, sorts, gaps), 3)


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
        assert gk.impute(table) == table | {"y": [5, 5, None]}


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
    assert gk.impute({"x": [1, 2, 3], "c": [np.float64(1), None, np.float64(2)]})["c"][1] == 1.5
    table = {"x": [1, 2], "a": [Decimal(1), Decimal(100)], "b": [Decimal(3), None]}
    assert gk.impute(table, columns={"s": gk.Shares(["a", "b"])})["b"][1] == 300
