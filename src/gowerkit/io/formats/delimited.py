"""CSV and other delimited text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import BinaryIO

import numpy as np
import polars as pl
import polars.selectors as cs

from ..._util.result_table import counted
from ...errors import GowerError, Option
from ..cells.flattening import flattened
from ..file import File
from ..heading import (
    HEADER,
    SAMPLE_RECORDS,
    Record,
    drop_footer,
    find_header,
    name_columns,
    usual_width,
)
from ..options import ReadOptions
from ..source import Source
from .format import Format, Reader, Writer

_SEPARATORS = "\t;|,"  # on a tie the first wins, since commas also occur within cells
_SAMPLE_CHARACTERS = 2_000_000
_LINE_BREAK = re.compile(r"\r\n|\r|\n")

# What a spreadsheet would run as a formula; a number with a sign is safe.
_FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"
_NUMBER = r"^\s*[-+](?:\d[\d.,]*|[.,]\d+)(?:[eE][-+]?\d+)?\s*%?\s*$"


def _read(file: File, options: ReadOptions) -> Source:
    name, text = file.name, file.text
    csv.field_size_limit(2**31 - 1)
    separator = "\t" if options.separator in ("tab", "\\t") else options.separator
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise GowerError(
            Option("separator"), f" must be one plain character or 'tab', not {separator!r}."
        )
    samples = {each: _sample(text, each) for each in separator or _SEPARATORS}
    separator = _likeliest(samples)
    if not samples[separator]:
        raise GowerError(f"{name} is empty.")
    line, header = find_header(name, samples[separator], options.header)
    start = 0
    for line_break in islice(_LINE_BREAK.finditer(text), line - 1):
        start = line_break.end()
    body, skip = text[start:], int(options.header != 0)

    def records() -> Iterator[Record]:
        return islice(_checked_records(name, body, separator, line, len(header)), skip, None)

    cells = _read_regular(body, separator, len(header), skip)
    if cells is None:
        schema = dict.fromkeys(map(str, range(len(header))), pl.String)
        cells = pl.DataFrame([row for _, row in records()], schema, orient="row")
        cells = cells.select(pl.all().replace("", None))
    source = Source(name, cells, True, separator)
    if options.header is None and text[:start].strip():
        source.remark(f"took line {line} as the header")
    source.line_of = lambda row: next(islice(records(), row, None))[0]
    name_columns(source, header if skip else None)
    drop_footer(source, options.footer)
    return source


def _records(text: str, separator: str, first_line: int = 1) -> Iterator[Record]:
    """The records that are not blank."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    line = first_line
    for cells in reader:
        if any(map(str.strip, cells)):
            yield line, cells
        line = first_line + reader.line_num


def _sample(text: str, separator: str) -> list[Record]:
    return list(islice(_records(text[:_SAMPLE_CHARACTERS], separator), SAMPLE_RECORDS))


def _likeliest(samples: dict[str, list[Record]]) -> str:
    def merit(separator: str) -> tuple[bool, int, int]:
        sample = samples[separator]
        width, count = usual_width(sample)
        tidy = sum(len(row) == width and not any('"' in cell for cell in row) for _, row in sample)
        return width > 1, count + tidy, width if width > 1 else -_SEPARATORS.find(separator)

    return max(samples, key=merit)


def _read_regular(text: str, separator: str, width: int, skip: int) -> pl.DataFrame | None:
    """The cells by Polars' fast reader, or None unless every row is plainly whole.

    Polars pads short rows and keeps blank ones, so the separators are counted to rule them out.
    """
    content = (text.rstrip("\r\n") if text[-3:].count("\n") > 1 else text).encode()
    schema = dict.fromkeys(map(str, range(width)), pl.String)
    try:
        cells = pl.read_csv(content, has_header=False, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    separators = np.count_nonzero(np.frombuffer(content, np.uint8) == ord(separator))
    if b'"' in content:
        if cells.select(pl.any_horizontal(pl.all().str.contains('"', literal=True).any())).item():
            return None
        within = pl.sum_horizontal(pl.all().str.count_matches(separator, literal=True).sum())
        separators -= cells.select(within).item()
    blank = pl.all().str.strip_chars().fill_null("") == ""
    unsure = cells.filter(pl.first().str.strip_chars().fill_null("") == "")
    if separators != len(cells) * (width - 1) or len(unsure.filter(pl.all_horizontal(blank))):
        return None
    return None if b"\r" in content and re.search(rb"\r(?!\n)", content) else cells[skip:]


def _checked_records(
    name: str, text: str, separator: str, first: int, width: int
) -> Iterator[Record]:
    last = (first, [""])
    for last in _records(text + "\n\0", separator, first):
        line, cells = last
        if "\0" in cells[-1]:
            break
        if len(cells) < width or any(map(str.strip, cells[width:])):
            raise GowerError(
                f"{name}, line {line} has {counted(len(cells), 'cell')}, but line {first} has "
                f"{width}. Mend the line, or check ",
                Option("separator", python="separator="),
                " and ",
                HEADER,
                ".",
            )
        yield line, cells[:width]
    if last[1] != ["\0"]:  # the end marker was swallowed
        raise GowerError(
            f"{name}, line {last[0]}: a quotation mark is never closed. Mend the line."
        )


def _write(parts: Iterable[pl.DataFrame], file: BinaryIO, header: bool, separator: str) -> None:
    for number, part in enumerate(parts):
        if header and number == 0:
            names = _for_spreadsheets(pl.DataFrame({"name": part.columns})).transpose()
            _write_rows(names, file, separator)
        _write_rows(_for_spreadsheets(part), file, separator)


def _write_rows(frame: pl.DataFrame, file: BinaryIO, separator: str) -> None:
    try:
        frame.write_csv(file, include_header=False, separator=separator)
    except OSError as error:  # Polars drops the error's number
        raise BrokenPipeError() if "Broken pipe" in str(error) else error from None


def _for_spreadsheets(frame: pl.DataFrame) -> pl.DataFrame:
    """Text that would be taken for a formula gets an apostrophe in front."""
    frame = flattened(frame)
    suspects = frame.select(cs.string().str.contains(_FORMULA))
    for name in suspects.columns:
        rows = suspects[name].arg_true()
        rows = rows.filter(~frame[name][rows].str.contains(_NUMBER))
        if len(rows):
            frame = frame.with_columns(frame[name].clone().scatter(rows, "'" + frame[name][rows]))
    return frame


FORMAT = Format(
    "CSV",
    Reader(lambda file: file.is_text, _read),
    (
        Writer(".csv", partial(_write, separator=","), is_text=True),
        Writer(".tsv", partial(_write, separator="\t"), is_text=True),
    ),
)
