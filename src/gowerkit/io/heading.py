"""Finds the column names above a grid of cells, and the totals below it."""

import re
from collections import Counter

import polars as pl

from ..errors import GowerError, Option
from .source import Source

Record = tuple[int, list[str]]  # its first line, from 1, and its cells

SAMPLE_RECORDS = 200
HEADER = Option("header", python="header=")
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_TOTAL = re.compile(r"\s*((grand )?totals?|sum):?\s*", re.IGNORECASE)


def find_header(name: str, sample: list[Record], given: int | None) -> Record:
    if given is not None:
        for record in sample:
            if given in (0, record[0]):
                return record
        raise GowerError(f"{name} has no column names on line {given}. Check ", HEADER, ".")
    width = usual_width(sample)[0]
    for position, (line, cells) in enumerate(sample):
        filled = sum(bool(cell.strip()) for cell in cells)
        is_title = filled == 1 and width > 1 and (width > 2 or bool(cells[0].strip()))
        is_comment = len(cells) != width and cells[0].startswith("#")
        if not (is_title or is_comment or len(cells) < width - 1):
            if _is_data(cells, [row for _, row in sample[position + 1 :] if len(row) == width]):
                raise GowerError(
                    f"{name}, line {line} looks like data, not column names. Use ",
                    Option("header", 0),
                    " if the file has no header, or ",
                    Option("header", line),
                    " if this is it.",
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


def usual_width(sample: list[Record]) -> tuple[int, int]:
    """The commonest number of cells in a record, and how often it occurs."""
    widths = Counter(len(cells) for _, cells in sample)
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def name_columns(source: Source, header: list[str] | None) -> None:
    header = header or [f"column {at + 1}" for at in range(source.cells.width)]
    columns: dict[str, pl.Series] = {}
    for position, (name, column) in enumerate(
        zip(map(str.strip, header), source.cells, strict=True)
    ):
        if not name:
            if (column.cast(str).str.strip_chars().fill_null("") == "").all():
                continue
            name = f"column {position + 1}"
            if position == 0 and column.is_unique().all():
                source.index = name
        if name in columns:
            raise GowerError(f"{source.name} has two columns named {name!r}. Rename one.")
        columns[name] = column
    source.cells = pl.DataFrame(columns)


def drop_footer(source: Source, rows: int | None) -> None:
    if rows is not None:
        source.cells = source.cells[: max(0, len(source.cells) - rows)]
        return
    for column in source.cells if len(source.cells) > 2 else ():
        if _TOTAL.fullmatch(str(column[-1])) and (column == column[-1]).sum() == 1:
            raise GowerError(
                f"{source.locate(len(column) - 1)} looks like a row of totals. Use ",
                Option("footer", 1),
                " to leave it out, or ",
                Option("footer", 0),
                " to keep it.",
            )
