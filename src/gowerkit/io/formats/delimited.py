"""CSV and other delimited text."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import BinaryIO

import polars as pl

from ..._util.result_table import counted
from ...errors import GowerError, Option
from ..cells.flattening import flattened
from ..cells.formulas import escaped, unescaped
from ..cells.numbers import COMMA
from ..dialects import LINE_BREAK, Dialect, find_dialect
from ..file import File
from ..grid import likely_types, read_grid
from ..heading import (
    HEADER,
    Header,
    Record,
    drop_footer,
    find_header,
    name_columns,
    remark_on_header,
)
from ..limits import check_columns
from ..options import ReadOptions
from ..source import Source
from .format import Format, Reader, Writer


def _read(file: File, options: ReadOptions) -> Source:
    name, text = file.name, file.start
    dialect, sample = find_dialect(text, options.separator)
    if len(sample) < 3 and len(text) < len(file.text):  # the lines are very long
        dialect, sample = find_dialect(text := file.text, options.separator)
    if not sample:
        raise GowerError(f"{name} is empty.")
    check_columns(name, max(len(cells) for _, cells in sample))
    header = find_header(name, sample, options)
    table = [record for record in sample if record[0] >= header.line]
    if len(table) <= header.rows:
        raise GowerError(f"{name} has no rows of data.")
    first = table[header.rows][0]
    start = 0
    for line_break in islice(LINE_BREAK.finditer(text), first - 1):
        start = line_break.end()

    def records() -> Iterator[Record]:
        return _checked_records(name, file.text[start:], dialect, first, header)

    cells = None
    if not dialect.is_loose:
        types = [pl.String] * header.width
        if not file.keeps_spelling and options.decimal != COMMA:
            rows = [row for _, row in table[header.rows :] if len(row) == header.width]
            types = likely_types(rows, dialect.separator) or types
        cells = read_grid(file.utf8, len(text[:start].encode()), dialect.separator, types)
    if cells is None:
        cells = _frame([row for _, row in records()], header.width)
        cells = cells.select(pl.all().replace("", None))
    above = [row for _, row in table[: header.rows]]
    if has_row_names := bool(above) and len(above[0]) < header.width:
        above = [["", *row] for row in above]
    above = [(row + [""] * header.width)[: header.width] for row in above]
    if b"'" in file.utf8:
        cells, above = (
            unescaped(cells),
            list(map(list, unescaped(_frame(above, header.width)).rows())),
        )
    # Spaces between cells are a program's doing, so a point is a decimal point, as among commas.
    source = Source(name, cells, True, dialect.separator if dialect.separator.strip(" ") else ",")
    source.line_of = lambda row: next(islice(records(), row, None))[0]
    name_columns(source, above)
    if has_row_names and not source.index:
        raise _uneven(name, first, header.width, header._replace(width=header.width - 1))
    remark_on_header(source, header, header.line != sample[0][0], options)
    drop_footer(source, options.footer)
    return source


def _frame(rows: list[list[str]], width: int) -> pl.DataFrame:
    return pl.DataFrame(rows, dict.fromkeys(map(str, range(width)), pl.String), orient="row")


def _checked_records(
    name: str, text: str, dialect: Dialect, first: int, header: Header
) -> Iterator[Record]:
    last, width = (first, [""]), header.width
    for last in dialect.records(text + "\n\0", first):
        line, cells = last
        if "\0" in cells[-1]:
            break
        if len(cells) < width or any(map(str.strip, cells[width:])):
            raise _uneven(name, line, len(cells), header)
        yield line, cells[:width]
    if last[1] != ["\0"]:  # the end marker was swallowed
        raise GowerError(
            f"{name}, line {last[0]}: a quotation mark is never closed. Mend the line."
        )


def _uneven(name: str, line: int, cells: int, header: Header) -> GowerError:
    return GowerError(
        f"{name}, line {line} has {counted(cells, 'cell')}, but line {header.line} has "
        f"{header.width}. Mend the line, or check ",
        Option("separator", python="separator="),
        " and ",
        HEADER,
        ".",
    )


def _write(parts: Iterable[pl.DataFrame], file: BinaryIO, header: bool, separator: str) -> None:
    for number, part in enumerate(parts):
        if header and number == 0:
            names = escaped(pl.DataFrame({"name": part.columns})).transpose()
            _write_rows(names, file, separator)
        _write_rows(escaped(flattened(part)), file, separator)


def _write_rows(frame: pl.DataFrame, file: BinaryIO, separator: str) -> None:
    try:
        frame.write_csv(file, include_header=False, separator=separator)
    except OSError as error:  # Polars has the error's number only in its text
        found = re.search(r"os error (\d+)", str(error))
        raise OSError(int(found[1]), str(error).partition(" (os")[0]) if found else error from None


FORMAT = Format(
    "CSV",
    Reader(lambda file: file.is_text, _read),
    (
        Writer(".csv", partial(_write, separator=","), is_text=True),
        Writer(".tsv", partial(_write, separator="\t"), is_text=True),
    ),
)
