"""Finds the separator, the header and the cells of delimited text."""

import csv
import io
import re
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import polars as pl

from ...errors import GowerError
from ..messages import counted
from .source import Source

Record = tuple[int, list[str]]  # its first line, from 1, and its cells

_SEPARATORS = "\t;|,"  # on a tie the first wins, since commas also occur within cells
_SAMPLE_CHARACTERS, _SAMPLE_RECORDS = 2_000_000, 200
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_TOTAL = re.compile(r"\s*((grand )?totals?|sum):?\s*", re.IGNORECASE)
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
    line, header = _header(name, samples[separator], options.header)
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
    _name_columns(source, header if skip else [f"column {at + 1}" for at in range(len(header))])
    _drop_footer(source, options.footer)
    return source


def _drop_footer(source: Source, rows: int | None) -> None:
    if rows is not None:
        source.cells = source.cells[: max(0, len(source.cells) - rows)]
        return
    for column in source.cells if len(source.cells) > 2 else ():
        if _TOTAL.fullmatch(column[-1] or "") and (column == column[-1]).sum() == 1:
            raise GowerError(
                f"{source.locate(len(column) - 1)} looks like a row of totals. Use --footer 1 to "
                "leave it out, or --footer 0 to keep it."
            )


def _records(text: str, separator: str, first_line: int = 1) -> Iterator[Record]:
    """The records that are not blank."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    line = first_line
    for cells in reader:
        if any(map(str.strip, cells)):
            yield line, cells
        line = first_line + reader.line_num


def _sample(text: str, separator: str) -> list[Record]:
    return list(islice(_records(text[:_SAMPLE_CHARACTERS], separator), _SAMPLE_RECORDS))


def _usual_width(sample: list[Record]) -> tuple[int, int]:
    """The commonest number of cells in a record, and how often it occurs."""
    widths = Counter(len(cells) for _, cells in sample)
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def _likeliest(samples: dict[str, list[Record]]) -> str:
    def merit(separator: str) -> tuple[bool, int, int]:
        sample = samples[separator]
        width, count = _usual_width(sample)
        tidy = sum(len(row) == width and not any('"' in cell for cell in row) for _, row in sample)
        return width > 1, count + tidy, width if width > 1 else -_SEPARATORS.find(separator)

    return max(samples, key=merit)


def _header(name: str, sample: list[Record], given: int | None) -> Record:
    if given is not None:
        for record in sample:
            if given in (0, record[0]):
                return record
        raise GowerError(f"{name} has no column names on line {given}. Check --header.")
    width = _usual_width(sample)[0]
    for position, (line, cells) in enumerate(sample):
        filled = sum(bool(cell.strip()) for cell in cells)
        is_title = filled == 1 and width > 1 and (width > 2 or bool(cells[0].strip()))
        is_comment = len(cells) != width and cells[0].startswith("#")
        if not (is_title or is_comment or len(cells) < width - 1):
            if _is_data(cells, [row for _, row in sample[position + 1 :] if len(row) == width]):
                raise GowerError(
                    f"{name}, line {line} looks like data, not column names. Use --header 0 if "
                    f"the file has no header, or --header {line} if this is it."
                )
            return line, cells
    return sample[0]


def _is_data(cells: list[str], later: list[list[str]]) -> bool:
    """Whether a row has numbers wherever the later rows do, and not as ascending names."""
    names = [cell.strip() for cell in cells]
    columns = [{cell.strip() for cell in column} for column in zip(*later, strict=True)]
    if len(columns) != len(names):
        return False
    numeric = [
        name
        for name, column in zip(names, columns, strict=True)
        if name and 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in column) > len(column)
    ]
    recurring = sum(
        bool(name) and name in column for name, column in zip(names, columns, strict=True)
    )
    if not numeric:
        return recurring == len(names) and names not in later
    if not all(map(_NUMBER.fullmatch, numeric)):
        return False
    counts_up = all(map(str.isdigit, numeric)) and numeric == sorted(set(numeric), key=int)
    return (
        not counts_up
        or len(numeric) < 2
        or any(
            name in column
            for name, column in zip(names, columns, strict=True)
            if name and not name.isdigit()
        )
    )


def _read_regular(text: str, separator: str, width: int, skip: int) -> pl.DataFrame | None:
    """The cells by Polars' fast reader, or None unless every row is plainly whole.

    Polars pads short rows and keeps blank ones, so the separators are counted to rule them out.
    """
    content = text.encode().rstrip(b"\r\n")
    schema = dict.fromkeys(map(str, range(width)), pl.String)
    try:
        cells = pl.read_csv(content, has_header=False, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    separators = content.count(separator.encode())
    if b'"' in content:
        if cells.select(pl.any_horizontal(pl.all().str.contains('"', literal=True).any())).item():
            return None
        within = pl.sum_horizontal(pl.all().str.count_matches(separator, literal=True).sum())
        separators -= cells.select(within).item()
    blank = pl.all().str.strip_chars().fill_null("") == ""
    unsure = cells.filter(pl.first().str.strip_chars().fill_null("") == "")
    if separators != len(cells) * (width - 1) or len(unsure.filter(pl.all_horizontal(blank))):
        return None
    return None if content.count(b"\r") > content.count(b"\r\n") else cells[skip:]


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


def _name_columns(source: Source, header: list[str]) -> None:
    columns: dict[str, pl.Series] = {}
    for position, (name, column) in enumerate(
        zip(map(str.strip, header), source.cells, strict=True)
    ):
        if not name:
            if (column.str.strip_chars().fill_null("") == "").all():
                continue
            name = f"column {position + 1}"
            if position == 0 and column.is_unique().all():
                source.index = name
                source.remarks.append("left out the unnamed first column as row names")
        if name in columns:
            raise GowerError(f"{source.name} has two columns named {name!r}. Rename one.")
        columns[name] = column
    source.cells = pl.DataFrame(columns)
