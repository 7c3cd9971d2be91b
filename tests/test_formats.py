"""Excel and JSON Lines in, and every format out."""

import datetime as dt
import gzip
import io
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from gowerkit._util import machine

ROWS = [
    ["code", "size", "day", "kind", "flag"],
    ["007", 0.1234567890123, dt.date(2020, 1, 31), "=1+1", True],
    ["010", "NA", dt.datetime(2020, 2, 1, 12), "<r>b</r>", False],
    ["011", -5, dt.date(2020, 3, 1), "{=A1}", None],
    ["007", 2.5, None, "https://example.org", True],
]


def save_csv(path="clean.csv"):
    pd.DataFrame(ROWS).to_csv(path, index=False, header=False)
    return path


def save_workbook(sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.rows for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save("book.xlsx")


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [["Survey"], ["Exported:", "today"], [], *ROWS[:3], [], *ROWS[3:]],
        [[], *([None, *row] for row in ROWS)],
    ],
    ids=["plain", "titles", "margins"],
)
def test_a_sheet_gives_what_its_csv_gives(command, rows):
    save_workbook({"empty": [], "data": rows})
    assert command("matrix book.xlsx")[0] == command(f"matrix {save_csv()}")[0]


def test_text_cells_of_a_sheet_share_their_decimal_mark(command):
    save_workbook({"s": [["a", "b"], ["1.200", "0,5"], [980, "1,25"]]})
    assert "range 220" in command("describe book.xlsx")[0]


def test_choosing_a_sheet(command):
    save_workbook({"first": [["Survey"], ["by", "us"]], "second": ROWS})
    assert "cover page" in command("describe book.xlsx", 1)[1]
    save_workbook({"first": [["x", "y"], [1, 2], [2, 3]], "second": ROWS})
    assert "'second' instead" in command("describe book.xlsx")[1]
    for sheet in "second", "2":
        assert "flag" in command(f"describe book.xlsx --sheet {sheet}")[0]
    assert "Did you mean 'second'" in command("describe book.xlsx --sheet secnd", 1)[1]


def test_faults_in_a_workbook_are_located(command):
    save_workbook({"s": [["t"], [], ["x", "y"], [1, 2], [3, "soon"], [4, 5], [6, 7]]})
    assert "sheet 's', line 5, column 'y'" in command("describe book.xlsx", 1)[1]
    Path("cut.xlsx").write_bytes(Path("book.xlsx").read_bytes()[:900])
    assert "damaged" in command("describe cut.xlsx", 1)[1]
    book = openpyxl.load_workbook("book.xlsx")
    book.active["XFD1048576"] = 1
    book.save("vast.xlsx")
    assert "Delete stray" in command("describe vast.xlsx", 1)[1]


@pytest.mark.parametrize("gap", ["NA", None, float("nan")])
def test_json_lines_give_what_their_csv_gives(command, gap):
    records = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
    records[1]["size"] = gap
    del records[2]["flag"]
    text = "\r\n\r\n".join(json.dumps(record, default=str) for record in records)
    Path("a.jsonl.gz").write_bytes(gzip.compress(text.encode("utf-8-sig")))
    assert command("matrix a.jsonl.gz")[0] == command(f"matrix {save_csv()}")[0]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ('{"x": 4', "line 302 is not a whole"),
        ('{"x": "soon"}', "line 302, column 'x'"),
        ('{"x": true}', "line 302, column 'x'"),
        ('{"x": [1]}', "line 302, column 'x'"),
        ('{"x": 1} {"x": 2}', "line 302 is not a whole"),
        ("7", "line 302 is not a whole"),
    ],
)
def test_faults_in_json_lines_are_located(command, last, message):
    Path("a.jsonl").write_text('{"x": 1}\n' * 300 + "\n" + last)
    assert message in command("describe a.jsonl", 1)[1]


def test_a_late_fraction_and_a_late_key_are_kept(command):
    Path("a.jsonl").write_text('{"x": 1}\n' * 300 + '{"x": 1.5, "y": "a"}')
    assert "range 0.5" in (output := command("describe a.jsonl")[0])
    assert "nominal" in output


def test_a_small_file_that_unpacks_too_large_is_refused(command, monkeypatch):
    Path("a.csv.gz").write_bytes(gzip.compress(b"x\n" + b"1\n" * 5_000_000))
    monkeypatch.setattr(machine, "free_memory", lambda: 20_000_000)
    assert "Reading a.csv.gz needs" in command("describe a.csv.gz", 1)[1]


def test_excel_output_keeps_text_as_text_and_numbers_as_numbers(command):
    command(f"cluster {save_csv()} -k 2 -o out.xlsx")
    rows = list(openpyxl.load_workbook("out.xlsx").active.rows)[1:]
    for at, data_type in (0, "s"), (3, "s"):
        assert [row[at].value for row in rows] == [row[at] for row in ROWS[1:]]
        assert {(row[at].data_type, row[at].hyperlink) for row in rows} == {(data_type, None)}
    assert [row[1].value for row in rows] == [0.1234567890123, None, -5, 2.5]
    assert rows[1][2].value == ROWS[2][2]


def test_csv_output_keeps_cells_and_escapes_formulas(command):
    lines = command(f"cluster {save_csv()} -k 1")[0].splitlines()
    assert lines[1] == "007,0.1234567890123,2020-01-31,'=1+1,True,0"
    assert lines[3].startswith("011,-5,")


def test_nested_columns_pass_through(command):
    frame = pl.DataFrame({"x": [1, 2], "tags": [["a", "b"], []], "more": [{"a": 1}, {"a": 2}]})
    frame.write_parquet("a.parquet")
    command("cluster a.parquet --ignore more -k 2 -o b.parquet")
    assert pl.read_parquet("b.parquet").drop("cluster").equals(frame)
    output = command("cluster a.parquet --ignore more -k 2")[0]
    assert pl.read_csv(io.StringIO(output)).row(0)[:3] == (1, "a;b", '{"a": 1}')


def test_every_format_holds_the_same_neighbours(command):
    for ending in "csv", "parquet", "xlsx", "npy":
        command(f"neighbors penguins.csv -o out.{ending}")
    for table in (
        pd.read_csv("out.csv"),
        pd.read_parquet("out.parquet"),
        pd.read_excel("out.xlsx", engine="openpyxl"),
    ):
        np.testing.assert_allclose(table, np.load("out.npy"), atol=1e-15)


def test_an_output_that_cannot_be_is_refused_before_the_work(command):
    Path("a.csv").write_text("x\n" + "1\n2\n" * 10_000)
    assert "Excel sheet cannot hold" in command("matrix a.csv -o out.xlsx", 1)[1]
    assert command("cluster a.csv -o nowhere/out.csv", 1)[1].count("\n") == 1


def test_a_label_merged_over_rows_belongs_to_each(command):
    save_workbook({"s": [["site", "x"], ["north", 1], [None, 2], ["south", 3]]})
    book = openpyxl.load_workbook("book.xlsx")
    book.active.merge_cells("A2:A3")
    book.save("book.xlsx")
    assert command("cluster book.xlsx -k 1")[0].splitlines()[2] == "north,2,0"


def test_types_that_only_pandas_knows(command):
    grade = pd.Categorical(["low", None, "high"], ["low", "mid", "high"], ordered=True)
    months = pd.period_range("2020", periods=3, freq="M")
    pd.DataFrame({"x": [1, 2, 3], "grade": grade, "month": months}).to_parquet("a.parquet")
    assert "low < mid < high" in command("describe a.parquet --ignore month")[0]


def test_huge_integers_and_units_survive(command):
    Path("a.csv").write_text("x,big,share\n1,9223372036854775809,5%\n2,1,\n3,2,9%\n4,3,7%\n")
    assert command("impute a.csv --no-learn")[0].splitlines()[2] == "2,1,7%"
    command("impute a.csv -o a.parquet")
    assert pd.read_parquet("a.parquet")["big"][0] == 2**63 + 1
