"""Bad input gets an error that names the place and the remedy."""

import datetime as dt
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import gowerkit as gk

TABLE = {"age": [30, 40, 50], "town": ["a", "b", "c"]}
DAYS = {"day": [dt.date(2020, 1, 1), dt.date(2020, 2, 1)]}
ORDERED = {"o": pd.Series(pd.Categorical(["a", "b"], ordered=True))}
PARTS = {"p": [1, 2], "q": [1, -1]}


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE, {"columns": {"agee": "numeric"}}, "no column 'agee'. Did you mean 'age'"),
        (TABLE, {"columns": {"agee": "ignore"}}, "no column 'agee'"),
        (TABLE, {"columns": {"age": "numerical"}}, "'age'.*Did you mean 'numeric'"),
        (TABLE, {"columns": {"age": gk.Numeric}}, r"'age'.*Numeric\(...\)"),
        (TABLE, {"columns": ["age"]}, "must map names to kinds"),
        (TABLE, {"columns": dict.fromkeys(TABLE, "ignore")}, "Every column is ignored"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), {}, "named 'a'. Rename"),
        (pa.table([[1], [2]], names=["a", "a"]), {}, "named 'a'. Rename"),
        (TABLE, {"weights": {"age": -1}}, "weight of 'age' is -1"),
        (TABLE, {"weights": [np.nan, 1]}, "weight of 'age' is nan"),
        (TABLE, {"weights": [0, 0]}, "All weights are 0"),
        (TABLE, {"weights": [1]}, "1 weight for 2 columns"),
        (TABLE, {"weights": {"twon": 1}}, "'twon'.*Did you mean 'town'"),
        (TABLE, {"weights": "equal"}, "'correlation' or 'structure'"),
        (TABLE, {"missing": "drop"}, "'average', 'distinct', not 'drop'"),
        (TABLE, {"undefined": 2}, "from 0 to 1"),
        (TABLE, {"threads": 0}, "threads must be"),
        ({"a": [1, -np.inf]}, {}, "'a', row 1: infinity.*Replace"),
        (pl.DataFrame({"a": [None, np.inf]}), {}, "'a', row 1: infinity"),
        ({"a": [1, 2, "n/a"]}, {}, "'a', row 2: 'n/a' is text.*nominal"),
        ({"a": ["1", "2", "x"]}, {"columns": {"a": "numeric"}}, "'a', row 2: 'x' is text"),
        ({"a": [1, dt.date(2020, 1, 1)]}, {}, "'a', row 1: .*cannot be measured"),
        (
            {"a": ["y", "n", "?", "n", "y"]},
            {"columns": {"a": "binary"}},
            r"'a', row 2: '\?' is a third",
        ),
        ({"a": ["m", "f"]}, {"columns": {"a": "asymmetric"}}, "'a'.*present="),
        ({"a": ["m", "f"]}, {"columns": {"a": gk.Binary(True, "x")}}, "'a'.*never occurs"),
        (TABLE, {"columns": {"town": "ordinal"}}, "'town'.*without an order.*levels="),
        (TABLE, {"columns": {"town": gk.Ordinal(["a", "b"])}}, "'town', row 2: 'c' is not among"),
        (TABLE, {"columns": {"town": gk.Ordinal(["a", "a"])}}, "'town'.*each level once"),
        (TABLE, {"columns": {"town": gk.Ordinal({"a", "b"})}}, "'town'.*must be a list"),
        (TABLE, {"columns": {"age": gk.Ordinal(method="rank")}}, "'age'.*Did you mean 'ranks'"),
        (TABLE, {"columns": {"age": gk.Numeric(range=-1)}}, "'age'.*range must be"),
        (TABLE, {"columns": {"age": gk.Numeric(range=dt.timedelta(1))}}, "'age'.*as a number"),
        (DAYS, {"columns": {"day": gk.Numeric(range=30)}}, "'day'.*as a timedelta"),
        ({"a": [1, 0]}, {"columns": {"a": gk.Numeric(log=True)}}, "'a', row 1: 0 has no logarithm"),
        (TABLE, {"columns": {"age": gk.Circular(0)}}, "'age'.*period must be positive"),
        (TABLE, {"columns": {"town": "tags"}}, "'town', row 0: .*separator="),
        ({"a": [["x"], "y"]}, {}, "'a', row 1: 'y' stands among lists"),
        ({"a": [{"x": 1}]}, {}, "'a'.*Convert or ignore"),
        (PARTS, {"columns": {"s": gk.Shares(["p", "q"])}}, "'q', row 1: the share -1 is negative"),
        (PARTS, {"columns": {"s": gk.Shares(["p", "p"])}}, "'p' is used twice"),
        (PARTS, {"columns": {"s": gk.Shares(["p", "q"]), "q": "numeric"}}, "'q' is used twice"),
        (TABLE, {"groups": {"g": ["age"], "h": ["age"]}}, "'age' is used twice"),
        (TABLE, {"groups": {"g": ["agee"]}}, "'g' lists 'agee'"),
        ({"a": []}, {}, "empty: it has no rows"),
        (pd.DataFrame(index=[1]), {}, "empty: it has no columns"),
        ([], {}, "empty"),
        ({"a": [1], "b": [1, 2]}, {}, "'b' has 2 rows, but 'a' has 1"),
        ([[1, 2], [3]], {}, "Row 1 has 1 value,"),
        (np.arange(3), {}, "reshape"),
        ("table.csv", {}, "A str cannot be used as a table"),
    ],
)
def test_bad_tables_and_options(table, options, message):
    for job in gk.fit, gk.matrix:
        with pytest.raises(gk.GowerError, match=message):
            job(table, **options)


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (TABLE, {"age": [1]}, "'town' is in only one of the tables"),
        (np.ones((2, 2)), np.ones((2, 3)), "y has 3 columns, but 2 are needed"),
        ({"a": [1]}, {"a": ["1"]}, "'a' of y holds text, but is compared with numbers"),
        (DAYS, {"day": [1]}, "'day' of y holds numbers, but is compared with dates"),
        (DAYS, {"day": [dt.datetime.now(dt.UTC)]}, "dates with a time zone"),
        ({"a": [1]}, {"a": [1, np.inf]}, "'a' of y, row 1"),
        (ORDERED, {"o": ORDERED["o"].cat.reorder_categories(["b", "a"])}, "Give one order"),
    ],
)
def test_tables_that_do_not_match(x, y, message):
    with pytest.raises(gk.GowerError, match=message):
        gk.matrix(x, y)


def test_misusing_a_metric():
    metric = gk.fit({"flag": ["on", "off"], "age": [1, 2]}, {"flag": "binary"})
    row = {"flag": "on", "age": 1}
    for call, message in [
        (lambda: metric.distance(row, {"flag": "on"}), "b has no column 'age'"),
        (lambda: metric.distance(row, row | {"flag": "ON"}), "'ON' is a third label"),
        (lambda: metric.distance([row, row], row), "one record, but has 2 rows"),
        (lambda: gk.matrix([row], metric=metric, weights=[1, 2]), "'weights' cannot apply"),
        (lambda: gk.matrix([row], metric="gower"), "metric must come from"),
        (lambda: gk.paired([row], [row, row]), "x has 1 row and y has 2"),
        (lambda: gk.Gower({"a": "numeric"}), "'a' needs a range"),
        (lambda: gk.Gower({"a": gk.Ordinal([1, 2], "ranks")}), "'a' needs a table"),
        (lambda: gk.Gower({"a": "nominal"}, "balanced"), "needs a table"),
    ]:
        with pytest.raises(gk.GowerError, match=message):
            call()
    with pytest.raises(TypeError, match="Did you mean 'weights'"):
        gk.matrix([row], weight=[1, 2])
    with pytest.raises(AttributeError):
        metric.missing = "distinct"
    with pytest.raises(TypeError):
        metric.weights["age"] = 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dtype": int}, "float64 or float32"),
        ({"out": np.empty((3, 2))}, r"shape \(3, 3\)"),
        ({"out": np.empty((3, 3)), "dtype": np.float32}, "float32 array"),
        ({"out": np.empty((3, 6))[:, ::2]}, "C-contiguous"),
    ],
)
def test_bad_outputs(options, message):
    with pytest.raises(gk.GowerError, match=message):
        gk.matrix(TABLE, **options)


def test_a_matrix_too_large_is_refused_with_alternatives():
    with pytest.raises(MemoryError, match=r"3,000,000 x 3,000,000.*72.0 TB.*nearest.*blocks"):
        gk.matrix(np.zeros((3_000_000, 1)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda saved: saved.update(version=99), "version 99.*Upgrade"),
        (lambda saved: saved.update(format="other"), "damaged"),
        (lambda saved: saved.pop("missing"), "damaged.*lacks 'missing'"),
        (lambda saved: saved.update(columns=3), "damaged"),
        (lambda saved: saved["columns"][0].update(range=-1), "damaged.*'age'.*range"),
        (lambda saved: saved["columns"][0].update(weight="x"), "damaged.*'age'"),
        (lambda saved: saved["columns"][0].update(kind="cubic"), "damaged"),
    ],
)
def test_damaged_and_newer_files(change, message, tmp_path):
    path = tmp_path / "metric.json"
    gk.fit(TABLE).save(path)
    saved = json.loads(path.read_text())
    change(saved)
    path.write_text(json.dumps(saved))
    with pytest.raises(gk.GowerError, match=f"metric.json.*{message}"):
        gk.load(path)
    path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(gk.GowerError, match="damaged"):
        gk.load(path)


ONE, TWO = {"x": [1.5]}, {"x": [1.5, 4]}


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: gk.Index(ONE), "of 1 row>"),
        (lambda: gk.nearest(TWO, k=2), "only 1 other row to"),
        (lambda: gk.nearest(TWO, k=1, where=[True]), "1 value for"),
        (lambda: gk.paired(ONE, TWO), "1 row and"),
        (lambda: gk.kmedoids(ONE, 2), "only 1 row."),
        (lambda: gk.pcoa(TWO, 2), "at most 1 axis."),
        (lambda: gk.silhouette(TWO, [0]), "is 1 label for"),
        (lambda: gk.fit(ONE, weights=[1, 2]), "for 1 column:"),
        (lambda: gk.fit(TWO | {"y": [1]}), "1 row, but"),
        (lambda: gk.fit([[1, 2], [1]]), "1 value, but"),
    ],
)
def test_one_of_a_thing_is_singular(call, said):
    try:
        text = repr(call())
    except gk.GowerError as error:
        text = str(error)
    assert said in text
