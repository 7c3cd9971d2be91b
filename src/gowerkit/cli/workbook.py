"""Writes a table as an Excel sheet, in which text stays text."""

import datetime as dt
import math
from decimal import Decimal
from typing import Any, BinaryIO

import polars as pl

from ..errors import GowerError

_LONGEST_TEXT = 32_767
_FIRST_DAY = dt.date(1900, 3, 1).toordinal()  # Excel miscounts the days before
_LAYOUTS = {dt.date: "yyyy-mm-dd", dt.datetime: "yyyy-mm-dd hh:mm:ss", dt.time: "hh:mm:ss"}


def write_sheet(frame: pl.DataFrame, file: BinaryIO, header: bool) -> None:
    from xlsxwriter import Workbook

    with Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet()
        layouts = {kind: book.add_format({"num_format": text}) for kind, text in _LAYOUTS.items()}
        for at, column in enumerate(frame):
            sheet.set_column(
                at, at, max(19 if column.dtype.is_temporal() else 9, min(40, len(column.name) + 1))
            )
        if header:
            sheet.freeze_panes(1, 0)
            for at, name in enumerate(frame.columns):
                _write_text(sheet, 0, at, name)
        for row, cells in enumerate(frame.iter_rows(), int(header)):
            for at, cell in enumerate(cells):
                if cell is None or cell != cell:
                    continue
                if isinstance(cell, bool):
                    sheet.write_boolean(row, at, cell)
                elif _fits_a_number(cell):
                    sheet.write_number(row, at, cell)
                elif type(cell) in layouts and _fits_a_date(cell):
                    sheet.write_datetime(row, at, cell, layouts[type(cell)])
                else:
                    _write_text(sheet, row, at, str(cell))


def _fits_a_number(cell: Any) -> bool:
    if isinstance(cell, float):
        return math.isfinite(cell)
    return isinstance(cell, int | Decimal) and len(str(cell).strip("-0.")) <= 15


def _fits_a_date(cell: Any) -> bool:
    early = isinstance(cell, dt.date) and cell.toordinal() < _FIRST_DAY
    return not early and getattr(cell, "tzinfo", None) is None


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if len(text) > _LONGEST_TEXT:
        raise GowerError(
            f"The text in row {row + 1}, column {column + 1} is too long for Excel. Write CSV."
        )
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text)
