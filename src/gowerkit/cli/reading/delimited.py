"""Finds the separator and the cells of delimited text."""

import csv
import io
import re
from argparse import Namespace
from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl

from ..._util.result_table import counted
from ...errors import GowerError
from .heading import SAMPLE_RECORDS, Record, drop_footer, find_header, name_columns, usual_width
from .source import Source

_SEPARATORS = "\t;|,"  # on a tie the first wins, since commas also occur within cells
_SAMPLE_CHARACTERS = 2_000_000
_LINE_BREAK = re.compile(r"\r\n|\r|\n")


def read_delimited(name: str, text: str, options: Namespace) -> Source:
    csv.field_size_limit(2**31 - 1)
    separator = "\t" if options.separator in ("tab", "\\t") else options.separator
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise GowerError(f"--separator must be one plain character or 'tab', not {separator!r}.")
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
    remarks = [f"took line {line} as the header"] * bool(skip and text[:start].strip())
    if cells is None:
        schema = dict.fromkeys(map(str, range(len(header))), pl.String)
        cells = pl.DataFrame([row for _, row in records()], schema, orient="row")
        cells = cells.select(pl.all().replace("", None))
    source = Source(name, cells, True, separator, remarks=remarks)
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
                f"{width}. Mend the line, or check --separator and --header."
            )
        yield line, cells[:width]
    if last[1] != ["\0"]:  # the end marker was swallowed
        raise GowerError(
            f"{name}, line {last[0]}: a quotation mark is never closed. Mend the line."
        )
