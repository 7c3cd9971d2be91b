"""Small tables with known answers. Triples are d(0,1), d(0,2), d(1,2)."""

import datetime as dt
from decimal import Context, Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import assert_close

import gowerkit as gk

nan = np.nan


def test_two_houses():
    metric = gk.Gower({"price": gk.Numeric(range=200_000), "type": "nominal", "pool": gk.Binary()})
    a = {"price": 250_000, "type": "chalet", "pool": True}
    b = {"price": 300_000, "type": "flat", "pool": False}
    assert metric.explain(a, b)["partial"] == [0.25, 1, 1]
    assert (metric.distance(a, b), metric.similarity(a, b)) == (0.75, 0.25)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ([(1, 0.25, 1), (0, 0.5, 0), (0, 0.25, 0)], [1, 2 / 3, 1 / 3]),
        ({"a": [1, 2, 5], "b": [3, 3, 3]}, [0.125, 0.5, 0.375]),
        ({"a": [1, 2, 5], "b": [None] * 3}, [0.25, 1, 0.75]),
        ({"a": ["x", "x"], "b": ["x", "y"], "c": ["x", None]}, [0.5]),
        ({"a": [True, False, True]}, [1, 0, 1]),
        ({"a": [False, False], "b": [0, 1]}, [0.5]),
    ],
)
def test_small_tables(table, expected):
    assert_close(gk.condensed(table), expected)


STEPS = np.array([0, 1, 4])


@pytest.mark.parametrize(
    "values",
    [
        [10, 20, 50],
        [-8, -6, 0],
        1_700_000_000 + 60 * STEPS,
        2**63 - 5 + STEPS,
        np.uint64(2**64 - 5) + STEPS.astype(np.uint64),
        [10**30, 10**30 + 1, 10**30 + 4],
        np.array([-(2**63), -(2**62), 2**63 - 1]),
        np.array([-100, -50, 100], np.int8),
        [-1.6e308, -0.8e308, 1.6e308],
        5e-324 * STEPS,
        np.datetime64("2024-01-01", "ns") + STEPS,
        np.datetime64("9000-01-01", "us") + STEPS,
        np.datetime64("1000-01-01") + STEPS,
        STEPS.astype("timedelta64[ns]"),
        [dt.time(1), dt.time(2), dt.time(5)],
        [pd.Timestamp("2024-01-01") + pd.Timedelta(step, "ns") for step in STEPS],
    ],
)
def test_numbers_keep_their_precision(values, tmp_path):
    assert_close(gk.condensed({"a": values}), [0.25, 1, 0.75])
    gk.fit({"a": values}).save(tmp_path / "metric.json")
    metric = gk.load(tmp_path / "metric.json")
    assert_close(gk.condensed({"a": values}, metric=metric), [0.25, 1, 0.75])


def test_new_rows_far_from_the_fitted_ones_keep_their_precision():
    metric = gk.fit({"a": [0, 10]})
    assert metric.distance({"a": 2**62 + 1}, {"a": 2**62 + 6}) == 0.5
    assert metric.distance({"a": 1e15}, {"a": 1e15 + 1}) == 0.1
    assert metric.distance({"a": -1e308}, {"a": 1e308}) == 1


def test_dates_with_a_given_range():
    metric = gk.Gower({"day": gk.Numeric(range=dt.timedelta(days=10))})
    assert_close(
        metric.distance({"day": dt.date(2024, 1, 1)}, {"day": pd.Timestamp(2024, 1, 3)}), 0.2
    )


@pytest.mark.parametrize(
    ("method", "expected"),
    [("levels", [1 / 3, 2 / 3]), ("ranks", [0.5, 0.5]), ("podani", [0.25, 0.25])],
)
def test_ordinal_methods_and_unseen_levels(method, expected):
    metric = gk.fit({"o": list("abbbd")}, {"o": gk.Ordinal(list("abcde"), method)})
    d = gk.matrix({"o": list("abcde")}, metric=metric)
    assert_close([d[0, 1], d[1, 3]], expected)
    assert_close([d[1, 2], d[2, 3]], [d[1, 3] / 2] * 2)
    assert d[3, 4] > 0
    assert d[0, 4] == 1


def test_new_numbers_lie_between_ordinal_ones():
    metric = gk.fit({"o": [1, 10, 100]}, {"o": "ordinal"})
    found = gk.matrix({"o": [1]}, {"o": [10, 55, 100, 1e6, -48.5]}, metric=metric)
    assert_close(found, [[0.5, 0.75, 1, 1, 0.5]])


def test_nothing_comparable_warns_once_and_names_rows():
    table = {"a": [1, None, 5], "b": [None, 2, 3]}
    for job in gk.condensed, gk.matrix, lambda table: list(gk.blocks(table, rows=1)):
        with pytest.warns(gk.GowerWarning, match=r"rows 0 and 1.*undefined=") as caught:
            job(table)
        assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(gk.GowerWarning):
        assert_close(gk.condensed(table), [nan, 1, 1])
    assert_close(gk.condensed(table, undefined=0.5), [0.5, 1, 1])
    assert_close(gk.paired({"a": [1, 2]}, {"a": [None, 1]}, undefined=0.5), [0.5, 1])
    assert gk.fit(table, undefined=0.5).distance({"a": 1, "b": None}, {"a": None, "b": 2}) == 0.5


def test_the_diagonal_is_zero_even_for_a_row_of_gaps():
    assert_close(gk.matrix({"a": [None, "x"]}, undefined=1), [[0, 1], [1, 0]])
    assert_close(gk.matrix({"a": [None]}), [[0]])
    row = {"a": None, "b": 1}
    assert gk.fit({"a": ["x", None], "b": [1, 2]}).distance(row, row) == 0


def test_tables_of_equal_length_are_not_taken_for_one():
    assert_close(gk.matrix({"a": [0, 10]}, {"a": [1, 4]}), [[0.1, 0.4], [0.9, 0.6]])


def test_columns_match_by_name_and_labels_by_value():
    x = pd.DataFrame({"a": ["cat"], "n": [1]})
    y = pd.DataFrame({"n": [1.0, 1.0], "a": pd.Categorical(["cat", "ant"], ["dog", "ant", "cat"])})
    assert_close(gk.matrix(x, y), [[0, 0.5]])


def test_unseen_labels_differ_from_each_other():
    metric = gk.fit({"a": ["x", "y"]})
    assert_close(gk.matrix({"a": ["p", "q"]}, {"a": ["q", "r"]}, metric=metric), [[1, 1], [0, 1]])


def test_an_asymmetric_trait_that_all_have_counts():
    table = {"a": ["yes", "yes"], "b": [0, 1], "c": [0, 0]}
    assert_close(gk.condensed(table, columns={"a": "asymmetric", "c": "asymmetric"}), [0.5])


def test_present_names_the_trait():
    columns = {"a": gk.Binary(asymmetric=True, present="ill")}
    table = {"a": ["well", "well", "ill"], "b": [0, 1, 1]}
    assert_close(gk.condensed(table, columns=columns), [1, 1, 0.5])


def test_a_zero_range_tells_new_values_apart():
    metric = gk.fit({"a": [3, 3]})
    assert_close(
        gk.matrix({"a": [3, 4]}, {"a": [3, 4, 3.001]}, metric=metric), [[0, 1, 1], [1, 0, 1]]
    )


def test_shares_take_the_place_of_their_columns():
    table = {
        "size": [10, 20, 30],
        "meat": [1, 1, 0],
        "p": [1, 0, 0.5],
        "q": [0, 1, 0],
        "r": [0, 0, 0.5],
    }
    columns = {"size": gk.Numeric(range=60), "diet": gk.Shares(["p", "q", "r"])}
    assert_close(gk.condensed(table, columns=columns)[:2], [7 / 18, 11 / 18])


def test_times_of_day_on_a_circle():
    table = {"t": [dt.time(23), dt.time(1), dt.time(11)]}
    columns = {"t": gk.Circular(dt.timedelta(days=1))}
    assert_close(gk.condensed(table, columns=columns), [1 / 6, 1, 5 / 6])


def test_tags_from_text():
    table = {"t": ["a; b;a", "b;c", "", "", None], "n": [0] * 5}
    found = gk.matrix(table, columns={"t": gk.Tags(";")})
    assert_close([found[0, 1], found[0, 2], found[2, 3], found[0, 4]], [1 / 3, 0.5, 0, 0])


def test_a_hundred_thousand_different_tags():
    table = {"t": [[row, row + 1] for row in range(100_000)]}
    assert_close(gk.matrix({"t": [[5, 6, -1]]}, table)[0, 3:8], [1, 3 / 4, 1 / 3, 3 / 4, 1])


@pytest.mark.parametrize("start", [1e6, 1e-9, 2**20 - 0.002, 2**62])
def test_logarithms_of_values_that_lie_close_together(start):
    values = [start + step * (start // 10**9 or start / 1e9) for step in (0, 1, 4, 3)]
    logs = [Decimal(value).ln(Context(40)) for value in values]
    expected = [float((log - logs[0]) / (logs[2] - logs[0])) for log in logs]
    metric = gk.fit({"x": [*values, None]}, columns={"x": gk.Numeric(log=True)})
    assert_close(gk.matrix({"x": values[0]}, {"x": values}, metric=metric)[0], expected)
    assert gk.nearest({"x": values}, k=1, metric=metric).indices.ravel().tolist() == [1, 0, 3, 2]


def test_arrow_dictionaries_are_read_by_value():
    chunks = ([0, 1, 2], ["a", "b", "a"]), ([0, None, 1], ["b", None])
    column = pa.chunked_array(pa.DictionaryArray.from_arrays(*chunk) for chunk in chunks)
    found, expected = (gk.condensed({"x": x, "y": [1] * 6}) for x in (column, column.to_pylist()))
    assert_close(found, expected)
