"""Every table type and dtype gives the result of its plain equivalent."""

import datetime as dt
import pickle
import subprocess
import sys
from collections import namedtuple
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import assert_close, assert_same

import gowerkit as gk

PLAIN = {
    "float": [1.5, None, -2.0, 4.0],
    "int": [1, 2**62 + 1, None, 2**62],
    "text": ["b", "a", "b", None],
    "flag": [None, True, False, True],
    "date": [dt.date(2020, 1, 1), dt.date(2021, 5, 1), None, dt.date(1960, 1, 1)],
    "stamp": [dt.datetime(2020, 1, 1, 5), None, dt.datetime(2020, 1, 2), dt.datetime(2020, 1, 9)],
    "zoned": [None, *(dt.datetime(2020, 1, day, tzinfo=dt.UTC) for day in (1, 2, 9))],
    "span": [dt.timedelta(1), dt.timedelta(hours=1), dt.timedelta(0), None],
    "time": [dt.time(1), dt.time(20, 5), None, dt.time(3)],
    "decimal": [Decimal("1.10"), Decimal("2.25"), Decimal("-3.00"), None],
    "tags": [["a", "b"], [], None, ["b"]],
    "empty": [None] * 4,
    "whole": [1, 2, 3, 9],
}
ARROW = pa.table(PLAIN)
RECORDS = ARROW.to_pylist()
Row = namedtuple("Row", PLAIN)
OBJECTS = pd.DataFrame(PLAIN, dtype=object)

TABLES = {
    "polars": pl.DataFrame(PLAIN),
    "polars categorical": pl.DataFrame(PLAIN).cast({"text": pl.Categorical, "whole": pl.UInt8}),
    "polars zone": pl.DataFrame(PLAIN).with_columns(
        pl.col("zoned").dt.convert_time_zone("Asia/Tokyo")
    ),
    "arrow": ARROW,
    "arrow chunks": pa.concat_tables([ARROW[:1], ARROW[1:]]),
    "arrow batch": ARROW.to_batches()[0],
    "arrow dictionary": ARROW.set_column(2, "text", ARROW["text"].dictionary_encode()),
    "pandas objects": OBJECTS,
    "pandas arrow": ARROW.to_pandas(types_mapper=pd.ArrowDtype),
    "pandas arrow dictionary": ARROW.set_column(
        2, "text", ARROW["text"].dictionary_encode()
    ).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas nullable": OBJECTS.astype(
        {"float": "Float64", "int": "Int64", "text": "string", "flag": "boolean"}
    ),
    "pandas usual": ARROW.to_pandas(integer_object_nulls=True).set_axis([9, 7, 7, 1]),
    "pandas category": OBJECTS.astype({"text": "category", "whole": pd.SparseDtype(int, 1)}),
    "records": RECORDS,
    "sparse records": [
        {k: v for k, v in row.items() if v is not None or k == "empty"} for row in RECORDS
    ],
    "named tuples": [Row(**row) for row in RECORDS],
    "lists": [list(row.values()) for row in RECORDS],
    "object array": OBJECTS.to_numpy(),
    "structured array": OBJECTS.to_records(index=False),
    "dict of series": dict(pl.DataFrame(PLAIN).to_dict()),
    "dict of arrow": {name: ARROW[name] for name in PLAIN},
}


@pytest.mark.parametrize("name", TABLES)
def test_every_table_type(name):
    table, expected = TABLES[name], gk.matrix(PLAIN)
    before = repr(table)
    assert_close(gk.matrix(table), expected, 1e-15)
    metric = gk.fit(PLAIN)
    assert_same(gk.matrix(table, metric=metric), expected)
    assert_same(gk.matrix(table, PLAIN, metric=metric), expected)
    assert_close(
        gk.matrix(PLAIN, table, weights="balanced"), gk.matrix(PLAIN, weights="balanced"), 0.05
    )
    assert repr(table) == before


@pytest.mark.parametrize(
    "lazy",
    [
        lambda: pl.LazyFrame(PLAIN),
        lambda: duckdb.from_arrow(ARROW.drop(["span", "empty"])),
        lambda: ARROW.to_reader(max_chunksize=3),
    ],
    ids=["polars", "duckdb", "stream"],
)
def test_lazy_tables_and_streams(lazy):
    plain = {name: PLAIN[name] for name in gk.fit(lazy()).columns}
    assert len(plain) >= len(PLAIN) - 2
    assert_close(gk.matrix(lazy()), gk.matrix(plain), 1e-15)
    assert_same(gk.Index(lazy()).nearest(lazy(), 2).indices, gk.nearest(plain, plain, 2).indices)


def test_neighbours_convert_to_a_frame_with_index_labels():
    table = pd.DataFrame({"x": [0, 1, 10], "kind": list("aab")}, index=["ash", "elm", "oak"])
    queries = table.set_axis([7, 7, 5])[1:]
    for found in (
        gk.nearest(table, queries, 2, by="kind"),
        gk.Index(table, by="kind").nearest(queries, 2),
    ):
        distances, indices = found
        assert (distances.shape, indices[1].tolist()) == ((2, 2), [2, -1])
        expected = [(7, 1, "elm", 0), (7, 2, "ash", 0.05), (5, 1, "oak", 0)]
        assert list(found.to_pandas().itertuples(index=False)) == expected
        assert pickle.loads(pickle.dumps(found)).to_polars().rows() == expected
    assert gk.Index(table).nearest(k=1).to_polars()["row"].to_list() == list(table.index)
    assert gk.nearest(table, table.loc["elm"], 1).to_polars().row(0) == ("elm", 1, "elm", 0)
    assert gk.nearest(table.to_dict("list"), k=1).to_pandas()["neighbor"].tolist() == [1, 0, 1]


def test_kinds_are_inferred_from_types():
    kinds = dict(zip(PLAIN, gk.fit(TABLES["polars"]).describe()["kind"], strict=True))
    others = {name: kind for name, kind in kinds.items() if kind != "numeric"}
    assert others == {"text": "nominal", "flag": "binary", "tags": "tags"}


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(
            pd.Categorical(["low", "mid", "top"], ["low", "mid", "high", "top"], ordered=True)
        ),
        pd.Series(pd.cut([1, 2, 4], [0, 1, 2, 3, 4])),
        pl.Series(["low", "mid", "top"], dtype=pl.Enum(["low", "mid", "high", "top"])),
        pa.chunked_array([pa.DictionaryArray.from_arrays([0, 1, 3], list("dcba"), ordered=True)]),
    ],
)
def test_ordered_categories_are_ordinal(column, tmp_path):
    gk.fit({"a": column}).save(tmp_path / "metric.json")
    assert_close(
        gk.condensed({"a": column}, metric=gk.load(tmp_path / "metric.json")), [1 / 3, 1, 2 / 3]
    )


def test_categories_of_numbers_are_labels():
    assert_close(gk.condensed(pd.DataFrame({"a": pd.Categorical([1, 2, 9])})), [1, 1, 1])


@pytest.mark.parametrize(
    "gap", [None, np.nan, pd.NA, pd.NaT, np.datetime64("NaT", "s"), Decimal("NaN")]
)
def test_every_spelling_of_missing(gap):
    table = {"n": [1, gap, 3], "t": ["a", "b", gap], "c": [0, 0, 0]}
    assert_close(gk.condensed(table), [0.5, 0.5, 0])
    assert_close(gk.condensed(pd.DataFrame(table, dtype=object)), [0.5, 0.5, 0])


def test_numpy_arrays():
    array = np.array([[1, 0], [2, 9], [5, 0]])
    expected = [0.625, 0.5, 0.875]
    for same in array, np.asfortranarray(array), array.astype("f4"), array.astype(">i2"):
        assert_close(gk.condensed(same), expected)
    assert_close(gk.condensed(np.ma.masked_equal(array, 9)), [0.25, 0.5, 0.75])
    with pytest.warns(gk.GowerWarning, match="numbers as text"):
        assert_close(gk.condensed(array.astype(str)), [1, 0.5, 1])
    assert_close(gk.condensed(array, columns={1: "ignore"}), [0.25, 1, 0.75])


def test_every_sort_of_record(penguins):
    metric, polars = gk.fit(penguins, {"year": "ignore"}), pl.from_pandas(penguins)
    expected = gk.matrix(penguins, metric=metric)[3, 200]
    for row in (
        lambda at: penguins.iloc[at],
        lambda at: penguins.iloc[[at]],
        lambda at: penguins.iloc[at].to_dict(),
        lambda at: penguins.to_numpy()[at],
        lambda at: penguins.to_numpy()[at, :-1],
        lambda at: penguins.to_records()[at],
        lambda at: list(penguins.itertuples())[at],
        polars.row,
        polars.__getitem__,
    ):
        assert metric.distance(row(3), row(200)) == expected


def test_ignored_and_extra_columns_are_never_read():
    table = {"a": [1, 2], "junk": [{"x": 1}, np.inf]}
    metric = gk.fit(table, {"junk": "ignore"})
    assert_close(gk.condensed(table, metric=metric), [1])
    assert_close(gk.matrix(table, {"a": [1]}, columns={"junk": "ignore"}), [[0], [1]])


def test_pandas_is_not_needed():
    script = """
import sys
sys.modules["pandas"] = sys.modules["pyarrow"] = None
import polars as pl, gowerkit as gk
assert gk.condensed(pl.DataFrame({"a": [1, None, 3], "b": ["x", "y", "x"]})).tolist() == [1, .5, 1]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_lazy_table_is_filled_as_the_frame_that_it_gives():
    from gowerkit.sklearn import GowerImputer

    table = pl.DataFrame({"x": [0, 1, 9], "y": [5, None, 7]})
    for lazy in table.lazy, table.to_arrow().to_reader, lambda: duckdb.from_arrow(table.to_arrow()):
        assert pl.DataFrame(gk.impute(lazy(), 1))["y"].to_list() == [5, 5, 7]
        assert GowerImputer().fit(lazy()).n_features_in_ == 2
