"""Small files that would crash the reader or fill the memory, and damaged ones."""

import contextlib
import gzip
import json
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import random_case

import gowerkit as gk


def open_document(path, rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        kind = "application/vnd.oasis.opendocument.spreadsheet"
        archive.writestr("mimetype", kind, zipfile.ZIP_STORED)
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="s">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )


def row(text, down=1, across=1):
    cell = (
        f'office:value-type="string"><text:p>{text}</text:p></table:table-cell>' if text else "/>"
    )
    return (
        f'<table:table-row table:number-rows-repeated="{down}">'
        f'<table:table-cell table:number-columns-repeated="{across}" {cell}</table:table-row>'
    )


def lines(path, records):
    path.write_text("\n".join(map(json.dumps, records)))


def huge_lists(path):
    one = pa.table({"x": pa.ListArray.from_arrays([0, 10**6], np.zeros(10**6, np.int8))})
    with pq.ParquetWriter(path, one.schema) as writer:
        for _ in range(25):
            writer.write_table(one)


def long_text(path):
    column = pa.DictionaryArray.from_arrays(np.zeros(10**5, np.int32), ["x" * 10**5])
    pq.write_table(pa.table({"x": column}), path, store_schema=False, compression="zstd")


def deep_parquet(path):
    column = pa.array([1])
    for _ in range(40):
        column = pa.ListArray.from_arrays([0, 1], column)
    pq.write_table(pa.table({"x": column}), path)


def sparse(path):
    attributes = "".join(f"@attribute a{at} numeric\n" for at in range(10_000))
    path.write_bytes(
        gzip.compress(
            f"@relation r\n{attributes}@data\n{'{0 1}' + chr(10)}".encode() + b"{0 1}\n" * 10**5
        )
    )


def far_cell(path):
    import openpyxl

    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ99999"] = "a", 1
    book.save(path)


BOMBS = {
    "deep.jsonl": (
        lambda p: p.write_text('{"a":1}\n' + '{"a":' * 500 + "1" + "}" * 500),
        "line 2, has lists",
    ),
    "deep.json": (lambda p: p.write_text('[{"a":' + "[" * 500 + "]" * 500 + "}]"), "32 deep"),
    "keys.jsonl": (lambda p: lines(p, ({f"k{at}": 1} for at in range(30_000))), "10,000 columns"),
    "paths.jsonl": (
        lambda p: lines(p, ({f"a{at % 150}": {f"b{at // 150}": 1}} for at in range(22_500))),
        "10,000 columns",
    ),
    "sparse.jsonl": (
        lambda p: lines(p, ({f"k{at}": 1} if at < 9000 else {} for at in range(10**5))),
        "would unpack",
    ),
    "lists.parquet": (huge_lists, "would unpack"),
    "text.parquet": (long_text, "would unpack"),
    "deep.parquet": (deep_parquet, "32 deep"),
    "cells.ods": (lambda p: open_document(p, row("x", 10**5, 10**3)), "would unpack"),
    "far.ods": (lambda p: open_document(p, row("x", 1, 999) + row("", 10**6) + row("x")), "unpack"),
    "text.ods": (lambda p: open_document(p, row("x" * 10**5, 10**5)), "would unpack"),
    "spaces.ods": (lambda p: open_document(p, row('x<text:s text:c="2000000000"/>')), "unpack"),
    "far.xlsx": (far_cell, "would unpack"),
    "wide.csv.gz": (
        lambda p: p.write_bytes(gzip.compress((b"1," * 10**6 + b"1\n") * 2)),
        "100,000",
    ),
    "sparse.arff.gz": (sparse, "would unpack"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_small_file_that_would_grow_vast_is_refused(name, command):
    write, cause = BOMBS[name]
    write(Path(name))
    (message,) = command(f"describe {name}", 1)[1].splitlines()
    assert name in message and cause in message


def test_what_only_looks_vast_is_read(tmp_path):
    open_document(tmp_path / "a.ods", row("colour") + row("red", 3) + row("", 10**6, 16_000))
    assert gk.read(tmp_path / "a.ods").shape == (3, 1)
    padding = row("", 10**6, 16_000).replace("/>", "></table:table-cell>")
    open_document(tmp_path / "a.ods", row("colour") + row("red", 3) + padding)
    assert gk.read(tmp_path / "a.ods").shape == (3, 1)
    pq.write_table(pa.table({"x": pa.array(["a", None], pa.string_view())}), tmp_path / "a.parquet")
    assert gk.read(tmp_path / "a.parquet")["x"].to_list() == ["a", None]
    lines(tmp_path / "a.jsonl", [{"a": 1, "": 2}])
    assert gk.read(tmp_path / "a.jsonl").columns == ["a", "column 2"]
    lines(tmp_path / "a.jsonl", [{"x": 1, "text": '\\"' + "[{" * 99 + "\\"}] * 2)
    assert gk.read(tmp_path / "a.jsonl").shape == (2, 2)


def test_parquet_notes_that_are_not_text_cause_no_crash(tmp_path):
    table = pa.table({"x": [1, 2]}, metadata={b"\xff": b"\x80\x04"})
    pq.write_table(table, tmp_path / "a.parquet")
    assert gk.read(tmp_path / "a.parquet")["x"].to_list() == [1, 2]
    field = pa.field("x", pa.int64(), metadata={b"note": b"\xff"})
    pq.write_table(table.cast(pa.schema([field])), tmp_path / "a.parquet")
    with pytest.raises(gk.GowerError, match="is damaged"):
        gk.read(tmp_path / "a.parquet")


SOUND = [
    'title\n\nsize;day;"colour";ok\n1,5;01.02.2024;"red; dark";yes\n2;13.02.2024;blue;no\n-;;NA;\n',
    "\ta b\nr1 -$5.00 'x y'\nr2 1,234 z\nr3 ? z\n",
    "% c\n@relation r\n@attribute 'a b' real\n@attribute c {x,'y z'}\n@attribute d date\n@data\n"
    "1,x,2024-01-01\n{0 2, 1 'y z', 2 ?}\n",
    '{"a": 1, "b": ["x"], "c": {"d": null}}\n{"a": NaN, "b": [], "e": "2024-01-01"}\n',
    '[{"a": 1.5, "b": "x"}, {"a": null, "b": "y"}]',
]
PIECES = [*"\"'\\,;|\t \n\r{}[]:%@?-.0\0é\ufeff^$*", "9" * 30, "1e999", "NA", "null", "\\ud800"]


@settings(max_examples=6 * settings.default.max_examples)
@given(st.sampled_from(SOUND), st.data())
def test_a_mangled_file_is_read_or_refused(tmp_path_factory, text, data):
    for _ in range(data.draw(st.integers(1, 4))):
        at, cut = data.draw(st.integers(0, len(text))), data.draw(st.sampled_from([0, 0, 1, 2, 9]))
        text = text[:at] + data.draw(st.sampled_from(["", text[:at], *PIECES])) + text[at + cut :]
    (path := tmp_path_factory.getbasetemp() / "mangled").write_bytes(text.encode())
    with warnings.catch_warnings(action="ignore", category=gk.GowerWarning):
        try:
            table = gk.read(path)
        except gk.GowerError as error:
            assert str(error) and "\n" not in str(error)
        else:
            assert table.height and table.width


def places(value, path=()):
    yield path
    inner = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value[:3] if isinstance(value, list) else ())
    )
    if path[-1:] == ("columns",) and isinstance(value, list):
        inner = enumerate(value)
    for key, each in inner:
        yield from places(each, (*path, key))


WRONG = [None, True, -1, 0.5, 10**400, 1e308, float("nan"), "x", [], [[]], [1, 2], {}, {"unit": 1}]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    sorts = ["floats", "few", "asymmetric", "podani", "ranks", "hours", "tags", "shares"]
    case, path = random_case(30, sorts, 0.1), tmp_path_factory.mktemp("saved") / "model.json"
    case.table["day"] = list(pd.date_range("2020", periods=30))
    gk.kmedoids(case.table, [2, 3], metric=gk.fit(case.table, **case.options)).save(path)
    return case.table, path, path.read_text()


@settings(max_examples=6 * settings.default.max_examples)
@given(st.data(), st.sampled_from(WRONG))
def test_a_saved_file_with_a_wrong_field_works_or_is_refused(saved, data, wrong):
    table, path, text = saved
    content = holder = json.loads(text)
    *above, last = data.draw(st.sampled_from(list(places(content))[1:]))
    for key in above:
        holder = holder[key]
    holder[last] = wrong
    path.write_text(json.dumps(content))
    ignoring = warnings.catch_warnings(action="ignore", category=gk.GowerWarning)
    with ignoring, contextlib.suppress(gk.GowerError):
        found = gk.load(path)
        assert str(found.profile()) and str(found.metric.describe()) and repr(found)
        labels, distances = found.predict(table, return_distance=True)
        assert labels.max() < found.k and not (abs(distances - 0.5) > 0.5).any()
        found.save(path)
