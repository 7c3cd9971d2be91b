"""A sheet of an Excel or OpenDocument workbook."""

import datetime as dt
import io
import re
import zipfile
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import polars as pl

from ..._util.machine import require_memory
from ...errors import GowerError, listing, suggestion
from .heading import SAMPLE_RECORDS, drop_footer, find_header, name_columns
from .source import Source

_BYTES_A_CELL = 100
_OPEN_DOCUMENT = b"opendocument"  # near the start of such a file, whose merges cannot be read
_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def read_sheet(name: str, content: bytes, options: Namespace) -> Source:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _require_room(name, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        title, rows, remarks = _choose(
            name, book, options.sheet, _OPEN_DOCUMENT not in content[:99]
        )
    except (CalamineError, zipfile.BadZipFile) as error:
        raise GowerError(
            f"{name} is damaged, has a password or is no workbook ({error}). Save it again."
        ) from None
    name = f"{name}, sheet {title!r}"
    lines = [at for at, row in enumerate(rows, 1) if row.count("") < len(row)]
    if not lines:
        raise GowerError(f"{name} is empty.")
    sample = [(line, [_text(cell) for cell in rows[line - 1]]) for line in lines[:SAMPLE_RECORDS]]
    used = [at for at in range(len(rows[0])) if any(cells[at] for _, cells in sample)]
    first, _ = find_header(
        name,
        [(line, _trimmed([cells[at] for at in used])) for line, cells in sample],
        options.header,
    )
    header = None if options.header == 0 else dict(sample)[first]
    remarks += [f"took line {first} as the header"] * (first != lines[0])
    lines = lines[lines.index(first) + bool(header) :]
    if not lines:
        raise GowerError(f"{name} has no rows of data.")
    columns = zip(*(rows[line - 1] for line in lines), strict=True)
    cells = pl.DataFrame({str(at): _column(column) for at, column in enumerate(columns)})
    source = Source(name, cells, True, ",", remarks=remarks, line_of=lines.__getitem__)
    name_columns(source, header)
    drop_footer(source, options.footer)
    return source


def _require_room(name: str, content: bytes) -> None:
    """One stray cell far from the table makes a small file a vast grid."""
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for part in archive.infolist():
            size = 4 * part.file_size
            with archive.open(part) as xml:
                if corner := _LAST_CELL.search(xml.read(2000)):
                    width = sum((c - 64) * 26**at for at, c in enumerate(corner[1][::-1]))
                    size = max(size, width * int(corner[2]) * _BYTES_A_CELL)
            require_memory(size, f"Reading {name}", "Delete stray cells, or save the sheet as CSV.")


def _choose(
    name: str, book: Any, wanted: str | None, merged: bool
) -> tuple[str, list[list[Any]], list[str]]:
    """The sheet's title and rows, and a remark if there were others to choose."""
    titles = book.sheet_names
    if wanted is None:
        shown = [s.name for s in book.sheets_metadata if str(s.visible).endswith(".Visible")]
        choices = shown or titles
    elif wanted in titles:
        choices = [wanted]
    elif wanted.isdecimal() and 0 < int(wanted) <= len(titles):
        choices = [titles[int(wanted) - 1]]
    else:
        raise GowerError(f"{name} has no sheet {wanted!r}. {suggestion(wanted, titles)}")
    for at, title in enumerate(choices):
        sheet = book.get_sheet_by_name(title, load_merged_cells=merged)
        if rows := sheet.to_python(skip_empty_area=False):
            # A cell merged downwards belongs to each of its rows; one merged across is a title.
            for (top, left), (bottom, right) in (sheet.merged_cell_ranges or ()) if merged else ():
                for row in rows[top + 1 : bottom + 1] if left == right < len(rows[0]) else ():
                    row[left] = rows[top][left]
            others = choices[at + 1 :]
            if others and sum(len(row) - row.count("") > 1 for row in rows[:SAMPLE_RECORDS]) < 3:
                raise GowerError(
                    f"{name}: the sheet {title!r} looks like a cover page. Choose one of "
                    f"{listing(choices[at:])} with --sheet."
                )
            return title, rows, [f"--sheet can choose {listing(others)} instead"] * bool(others)
    return choices[0], [], []


def _trimmed(cells: list[str]) -> list[str]:
    """A mostly empty row without its empty end, as a title's line would be in a text file."""
    filled = [at for at, cell in enumerate(cells) if cell]
    return cells[: filled[-1] + 1] if 2 * len(filled) < len(cells) and filled[0] == 0 else cells


def _column(cells: Sequence[Any]) -> pl.Series:
    """Cells of one type keep it. Mixed ones become text, which is then read as a CSV's would be."""
    values = [None if cell == "" else cell for cell in cells]
    types = set(map(type, values)) - {type(None)}
    if types and types <= {float, int}:
        numbers = pl.Series(values, dtype=pl.Float64)
        whole = ((numbers % 1 == 0) & (numbers.abs() <= 2**53)).all()
        return numbers.cast(pl.Int64) if whole else numbers
    if types == {dt.date, dt.datetime}:  # midnight comes as a date
        return pl.Series(
            [dt.datetime.combine(v, dt.time()) if type(v) is dt.date else v for v in values]
        )
    if len(types) == 1:
        return pl.Series(values)
    return pl.Series([_text(cell) or None for cell in cells], dtype=pl.String)


def _text(cell: Any) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
