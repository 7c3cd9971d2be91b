"""What a format or a library declares of a column is kept, in a few rows and in many."""

import datetime as dt
import json
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from helpers import allow_undefined as allow_remarks
from helpers import assert_close

import gowerkit as gk
from gowerkit.io.formats import json_lines
from gowerkit.io.formats.parquet_pandas import from_pandas_type

pytestmark = [pytest.mark.usefixtures("command"), allow_remarks]


@pytest.fixture(params=[1, 4000], ids=["small", "long"])
def times(request):
    return request.param


def first_distances(table):
    """From row 0 to rows 1 and 2."""
    metric = gk.fit(table)
    first = table.limit(3) if hasattr(table, "limit") else table[:3]
    return gk.condensed(first, metric=metric)[:2]


def test_intervals_are_durations(times):
    span = "timestamp '2020-01-01' + to_hours([1, 25, 97][i % 3 + 1]) - timestamp '2020-01-01'"
    relation = duckdb.sql(f"select {span} as wait from range({3 * times}) t(i)")
    relation.write_parquet("t.parquet")
    for table in relation, pa.table(relation), gk.read("t.parquet"):
        assert_close(first_distances(table), [0.25, 1])
    spans = [(0, 0, 0), (0, 15, 0), (1, 0, 0), None] * times
    table = pa.table({"wait": pa.array(spans, pa.month_day_nano_interval()), "x": [0] * len(spans)})
    assert_close(first_distances(table.select(["wait"])), [0.5, 1])
    assert gk.impute(table)["wait"].null_count == 0


def test_an_enum_of_duckdb_is_ordinal(times):
    cell = "(['c', 'a', 'b'][i % 3 + 1])::enum('c', 'a', 'unused', 'd', 'b')"
    relation = duckdb.sql(f"select {cell} as grade from range({3 * times}) t(i)")
    assert_close(first_distances(relation), [0.25, 1])


def test_an_order_that_only_pandas_notes_have_as_fastparquet_writes_it(times):
    grades = pd.Categorical(list("cab") * times, list("caudb"), ordered=True)
    table = pa.table(pd.DataFrame({"grade": grades}))
    with pq.ParquetWriter("t.parquet", table.schema, store_schema=False) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(table.schema.metadata)
    assert_close(first_distances(gk.read("t.parquet")), [0.25, 1])


@pytest.mark.parametrize("levels", [[1, 2, 3, 4, 5], [0, 1, 2, 3, 4, 5], [1, 2, 5]])
def test_ordered_numbers_keep_their_spacing_also_as_keys(times, levels):
    frame = pd.DataFrame({"step": pd.Categorical([1, 2, 5] * times, levels, True), "x": 0})
    frame.to_parquet("t.parquet")
    frame.to_parquet("folder", partition_cols=["step"])
    assert_close(first_distances(gk.read("t.parquet")), first_distances(frame))
    assert_close(first_distances(gk.read("folder")[::times]), first_distances(frame))


def test_a_key_whose_order_is_lost_is_named_or_known():
    frame = pd.DataFrame({"grade": pd.Categorical(list("cab"), list("cab"), True), "x": 0})
    frame.to_parquet("folder", partition_cols=["grade"])
    with pytest.warns(gk.GowerWarning, match="order of 'grade' was not saved"):
        gk.read("folder")
    levels = ["low", "medium", "high"]
    frame.assign(grade=pd.Categorical(levels, levels, True)).to_parquet("f", partition_cols="grade")
    assert gk.fit(gk.read("f")).columns["grade"].levels == tuple(levels)


def test_a_scale_labelled_at_its_ends(times):
    pyreadstat.write_sav(
        pd.DataFrame({"q": [1.0, 2, 7, 9, 0] * times}),
        "t.sav",
        variable_value_labels={"q": {0: "Skipped", 1: "Bad", 7: "Good", 9: "Refused"}},
        variable_measure={"q": "ordinal"},
        missing_ranges={"q": [0, 9]},
    )
    table = gk.read("t.sav")
    assert gk.fit(table).columns["q"].levels == ("Bad", *"23456", "Good")
    assert_close(first_distances(table), [1 / 6, 1])


def test_every_part_of_a_folder_is_read(times):
    for year, name in enumerate(["a.parquet", "b.parq", "c.pq", "000000_0"]):
        Path(f"folder/my%20year={year}").mkdir(parents=True)
        pq.write_table(pa.table({"x": [year] * times}), f"folder/my%20year={year}/{name}")
    Path("folder/README").write_text("Not a part")
    table = gk.read("folder")
    assert (table.columns, table["x"].sum()) == (["x", "my year"], 6 * times)
    Path("folder/_delta_log").mkdir()
    with pytest.raises(gk.GowerError, match="Delta Lake"):
        gk.read("folder")


def test_the_timestamps_of_spark(times):
    days = [dt.datetime(9999, 12, 31), dt.datetime(1500, 1, 1)] * times
    settings = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(pa.table({"day": days}), "t.parquet", **settings)
    assert gk.read("t.parquet")["day"].to_list() == days


@pytest.mark.parametrize(
    "kind", [pa.timestamp("ms", "+05:30"), pa.decimal256(20, 2), pa.decimal256(60, 2)], ids=str
)
def test_types_that_polars_lacks(times, kind):
    cells = [Decimal(n) if pa.types.is_decimal(kind) else n for n in (0, 1, 4)] * times
    pq.write_table(pa.table({"x": pa.array(cells, kind)}), "t.parquet")
    assert_close(first_distances(gk.read("t.parquet")), [0.25, 1])


@pytest.mark.filterwarnings("ignore:Period")  # pandas means to drop business days
def test_periods_are_their_starts():
    units = "Y Y-JUN Q Q-MAR M 2M W W-WED B D h 15min s ms us ns"
    cells = ["1961-02-07 03:04:05", None, "2020-12-31 23:59:59.123456"]
    frame = pd.DataFrame({unit: pd.PeriodIndex(cells, freq=unit) for unit in units.split()})
    frame.to_parquet("t.parquet")
    for column in gk.read("t.parquet"):
        starts = frame[column.name].dt.to_timestamp().to_numpy()
        np.testing.assert_array_equal(column.to_numpy(), starts)


def test_intervals_are_labels_as_in_a_frame(command):
    ends = [(0, 1), (1, 2.5), None, (0, 1)]
    closed = "left", "right", "both", "neither"
    frame = pd.DataFrame({side: pd.IntervalIndex.from_tuples(ends, side) for side in closed})
    frame["days"] = pd.interval_range(pd.Timestamp("2020-01-01"), periods=4)
    frame["month"] = pd.period_range("2020-01", periods=4, freq="M")
    frame.to_parquet("t.parquet")
    table = gk.read("t.parquet")
    assert table.row(1)[:5] == tuple(map(str, frame.iloc[1, :5]))
    assert_close(gk.matrix(frame, table), gk.matrix(frame))
    assert "2020-03-01" in command("impute t.parquet --no-learn")[0]


def test_periods_where_pandas_has_not_told_arrow_of_them():
    notes = {"ARROW:extension:name": "pandas.period", "ARROW:extension:metadata": '{"freq": "A"}'}
    column = from_pandas_type(
        pa.field("year", pa.int64(), metadata=notes), pa.chunked_array([[50]])
    )
    assert str(column[0]) == "2020-01-01"


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_xport])
def test_times_beyond_a_day_are_durations(times, write):
    frame = pd.DataFrame({"wait": [3600.0, 90_000, 176_400, -60, None], "clock": 3600.0})
    layout = "TIME8" if write is pyreadstat.write_sav else "TIME8."
    write(pd.concat([frame] * times), "t", variable_format=dict.fromkeys(frame, layout))
    table = gk.read("t")
    hours = [dt.timedelta(hours=count) for count in (1, 25, 49, -1 / 60)]
    assert (table["wait"].to_list()[:5], table["clock"][0]) == ([*hours, None], dt.time(1))


@pytest.mark.parametrize("encoding", ["latin-1", "latin1", "iso-8859-1", "cp1252"])
def test_python_s_names_of_encodings(encoding):
    pyreadstat.write_sav(pd.DataFrame({"town": ["K?ln", "Bonn"]}), "t.sav")
    Path("t.sav").write_bytes(Path("t.sav").read_bytes().replace(b"K?ln", b"K\xf6ln"))
    assert gk.read("t.sav", encoding=encoding)["town"].to_list() == ["Köln", "Bonn"]


def test_arff_as_its_specification_says(times):
    head = """@relation t
    @attribute day date "yy-MM-dd"
    @attribute seen date "dd MMM yyyy 'at' HH"
    @attribute vote {y, '?'}
    @data
    """
    rows = "01-04-03,'05 Feb 2001 at 13','?',{5}\n68-12-01,?,?\n{0 99-01-02, 1 ?, 2 '?'}, {0.5}\n"
    Path("t.arff").write_text(head + rows * times)
    with pytest.warns(gk.GowerWarning, match="weights"):
        assert gk.read("t.arff").rows()[-3:] == [
            (dt.datetime(2001, 4, 3), dt.datetime(2001, 2, 5, 13), "?"),
            (dt.datetime(1968, 12, 1), None, None),
            (dt.datetime(1999, 1, 2), None, "?"),
        ]
    Path("t.arff").write_text(head + "2001/04/03,?,y")
    with pytest.raises(gk.GowerError, match="line 6, column 'day'"):
        gk.read("t.arff")


@pytest.mark.parametrize("layout", ["lists", "columns", "index", "split", "table", "records"])
def test_json_in_each_layout(times, layout):
    columns = {"x": [1.5, None, 4.0] * times, "c": ["a", "b", None] * times}
    frame = pd.DataFrame(columns)
    settings = {"index": False} if layout == "table" else {}
    text = json.dumps(columns) if layout == "lists" else frame.to_json(orient=layout, **settings)
    Path("t.json").write_text(text)
    assert gk.read("t.json").to_dict(as_series=False) == columns


def test_json_lists_of_unequal_lengths():
    Path("t.json").write_text('{"x": [1, 2], "c": ["a"]}')
    with pytest.raises(gk.GowerError, match="unequal lengths"):
        gk.read("t.json")


@pytest.mark.parametrize("fault", [TypeError, ValueError])
def test_a_fault_of_ours_is_not_called_damage(monkeypatch, fault):
    def fail(*arguments):
        raise fault("ours")

    Path("t.json").write_text('{"x": 1}\n{"x": 2}')
    monkeypatch.setattr(json_lines, "check_shape", fail)
    with pytest.raises(fault, match=r"^ours$"):
        gk.read("t.json")


def test_bins_of_pandas_through_arrow(times):
    frame = pd.DataFrame({"bin": pd.cut(np.array([1, 3, 9] * times), [0, 2, 4, 6, 8, 10])})
    assert gk.fit(pa.table(frame)) == gk.fit(frame)
    records = pa.DictionaryArray.from_arrays([0, 1], pa.array([{"a": 1}, {"a": 2}]))
    with pytest.raises(gk.GowerError, match="'bin' has the type"):
        gk.fit(pa.table({"bin": records}))


def test_a_saved_index_is_left_out_after_other_libraries_have_carried_it(command):
    index = pd.MultiIndex.from_arrays([[7, 3, 3, 1], list("abab")])
    pd.DataFrame({"x": [1.5, 2, 5, 9]}, index).to_parquet("t.parquet")
    carried = pl.read_parquet("t.parquet")
    carried.write_parquet("a.parquet")
    carried.write_ndjson("a.jsonl")
    carried.to_pandas().to_csv("a.csv")
    command("cluster a.csv -k 2 --method kmedoids -o b.parquet")
    assert [
        gk.read(f"a.{ending}", row_names=False).columns for ending in ("parquet", "jsonl", "csv")
    ] == [["x"]] * 3
    with pytest.warns(gk.GowerNote, match="__index_level_1__"):
        assert list(gk.Index(carried).metric.columns) == ["x"]
