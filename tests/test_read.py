"""`gowerkit.read` gives what the command reads, and its messages name Python's arguments."""

import doctest
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import assert_same
from test_files import SAME
from test_formats import ROWS, save_workbook

import gowerkit as gk
from gowerkit.io import reading, writing
from gowerkit.io.formats.format import Format, Reader, Writer
from gowerkit.io.source import Source

pytestmark = pytest.mark.usefixtures("command")  # for its scratch folder


@pytest.mark.filterwarnings("ignore::gowerkit.GowerWarning")
@pytest.mark.parametrize("name", SAME)
def test_the_commands_distances(command, name):
    Path("t.csv").write_bytes(SAME[name])
    command("matrix t.csv -o d.npy")
    assert_same(gk.matrix(gk.read(Path("t.csv"))), np.load("d.npy"))


@pytest.mark.parametrize(
    ("text", "remedy", "first"),
    [
        ("a\n01/02/2024\n02/02/2024", {"dates": "mdy"}, "2024-01-02 00:00:00"),
        ("a;b\n1,000;x\n2,000;x\n5;x", {"decimal": "point"}, "1000"),
        ("a\nten\n1\n2\n5", {"text": "a"}, "ten"),
        ("a,b\nlost,x\n1,x\n2,x\n5,x", {"na": {"a": "lost"}}, "None"),
        ("a,b\nkg,x\n1,y\n2,y\n5,z", {"header_rows": 2}, "1"),
        ("a,b\nNA,1\nDE,1\nFR,1", {"keep_na": "a"}, "NA"),
        ("1.5,x\n2.5,x\n5.5,x", {"header": 0}, "1.5"),
        ("a,b\nx,1\nx,2\nx,5\nTotal,8", {"footer": 1}, "x"),
    ],
)
def test_an_error_names_the_argument_that_settles_it(text, remedy, first):
    Path("t.csv").write_text(text)
    with pytest.raises(gk.GowerError) as caught:
        gk.read("t.csv")
    ((name, value),) = remedy.items()
    assert f"{name}={value!r}" in str(caught.value)
    assert "--" not in str(caught.value)
    assert str(gk.read("t.csv", **remedy).item(0, 0)) == first


def test_an_error_carries_its_cell():
    Path("t.csv").write_text("a,b\n1,2\n\n3,4\n5,soon\n")
    with pytest.raises(gk.GowerError, match=r"^t\.csv, line 5, column 'b': 'soon'") as caught:
        gk.read("t.csv")
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert (error.column, error.row, error.option) == ("b", 2, "na")


def test_row_names_are_left_out_unless_named():
    table = pd.DataFrame({"x": [1, 2]}, index=["p", "q"])
    table.to_csv("t.csv")
    table.to_parquet("t.parquet")
    with pytest.warns(gk.GowerWarning, match="row_names=") as caught:
        assert gk.read("t.csv").columns == ["x"]
    assert caught[0].filename == __file__
    assert gk.read("t.csv", row_names=False).columns == gk.read("t.parquet").columns == ["x"]
    for path in "t.csv", "t.parquet":
        assert gk.read(path, row_names="site")["site"].to_list() == ["p", "q"]
    with pytest.raises(gk.GowerError, match="already has a column 'x'"):
        gk.read("t.csv", row_names="x")


def test_a_guess_is_a_warning_until_it_is_confirmed():
    save_workbook({"first": [["Survey"], *ROWS], "second": [["x", "y"], [1, 2]]})
    with pytest.warns(gk.GowerWarning) as caught:
        guessed = gk.read("book.xlsx")
    assert [str(each.message).partition(": ")[2] for each in caught] == [
        "sheet= can choose 'second' instead.",
        "took line 2 as the header.",
    ]
    assert gk.read("book.xlsx", "first", header=2).equals(guessed)
    assert gk.read("book.xlsx", 2).rows() == [(1, 2)]


def test_text_stays_text_in_any_format():
    Path("t.csv").write_text("zip,n\n1.50,-99\nNA,2\n")
    assert gk.read("t.csv", na=-99, text=["zip"]).rows() == [("1.50", None), (None, 2)]
    pl.DataFrame({"zip": [90210], "tags": [["a"]]}).write_parquet("t.parquet")
    assert gk.read("t.parquet", text="zip")["zip"].to_list() == ["90210"]
    with pytest.raises(gk.GowerError, match="cannot be text"):
        gk.read("t.parquet", text="tags")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "yaer"}, "Did you mean 'year'"),
        ({"keep_na": ["sx"]}, "Did you mean 'sex'"),
        ({"decimal": ","}, "^decimal must be one of 'point', 'comma'"),
        ({"header": True}, "^header must be a whole number"),
        ({"separator": "::"}, "^separator must be one"),
        ({"encoding": "utf-9"}, "^encoding='utf-9' is not"),
        ({"row_names": True}, "^row_names must be a name or False"),
    ],
)
def test_wrong_arguments(options, message):
    with pytest.raises(gk.GowerError, match=message):
        gk.read("penguins.csv", **options)


def test_a_format_needs_only_its_entry(command, monkeypatch):
    reader = Reader(
        lambda file: file.content.startswith(b"ARROW1"),
        lambda file, options: Source(file.name, pl.read_ipc(file.content)),
    )
    writer = Writer(".arrow", lambda parts, file, header: pl.concat(parts).write_ipc(file))
    formats = (Format("Arrow", reader, (writer,)), *reading.FORMATS)
    for module in reading, writing:
        monkeypatch.setattr(module, "FORMATS", formats)
    command("cluster penguins.csv -k 1 -o t.arrow")
    assert gk.read("t.arrow").drop("cluster").equals(gk.read("penguins.csv"))


@pytest.mark.parametrize("function", ["read", "report"])
def test_the_docstrings_example(function):
    Path("examples").mkdir()
    shutil.copy("penguins.csv", "examples")
    (example,) = doctest.DocTestFinder().find(getattr(gk, function))
    assert doctest.DocTestRunner().run(example) == (0, 4)
