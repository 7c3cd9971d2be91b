"""Writes results to standard output, or whole to a file."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl
import polars.selectors as cs

from .._util.atomic_files import replacing
from .._util.result_table import ResultTable
from ..errors import GowerError, listing
from .workbook import write_sheet

TEXT_FORMATS = (".csv", ".tsv")
TABLE_FORMATS = (*TEXT_FORMATS, ".parquet", ".xlsx")
ALL_FORMATS = (*TABLE_FORMATS, ".npy")

# What a spreadsheet would run as a formula; a number with a sign is safe.
_FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"
_NUMBER = r"^\s*[-+](?:\d[\d.,]*|[.,]\d+)(?:[eE][-+]?\d+)?\s*%?\s*$"


def format_of(path: str | None, allowed: Iterable[str] = ALL_FORMATS) -> str:
    """The format that a path asks for; CSV for standard output and for names without an ending."""
    ending = Path(path or "").suffix.lower() or ".csv"
    if ending not in allowed:
        raise GowerError(f"Cannot write {path}: its name must end in one of {listing(allowed)}.")
    return ending


@contextmanager
def opened(path: str | None) -> Iterator[BinaryIO]:
    if path in (None, "-"):
        yield sys.stdout.buffer
    else:
        with replacing(str(path)) as draft, draft.open("wb") as file:
            yield file


def check_output(path: str | None, rows: int, columns: int) -> str:
    """The format of a table of this size, which is refused before the work if it cannot fit."""
    ending = format_of(path)
    if ending == ".xlsx" and (rows >= 2**20 or columns > 2**14):
        raise GowerError(
            f"An Excel sheet cannot hold {rows:,} rows of {columns:,} columns. Use Parquet or CSV."
        )
    return ending


def write_array(parts: Iterable[Any], shape: tuple[int, ...], dtype: str, path: str) -> None:
    """Write blocks of rows as one .npy array."""
    with opened(path) as file:
        header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for part in parts:
            if file.seekable():
                part.tofile(file)  # reserves the room first, which is quicker
            else:
                file.write(part.data)


def write_table(parts: Iterable[pl.DataFrame], path: str | None, header: bool = True) -> None:
    """Write frames with the same columns, one below the other."""
    ending = format_of(path)
    with opened(path) as file:
        if ending == ".npy":
            np.save(file, _as_array(pl.concat(parts), path))
            return
        if ending == ".xlsx":
            write_sheet(_flat(pl.concat(parts)), file, header)
            return
        if ending == ".parquet":
            # Other libraries cannot read 128-bit integers.
            pl.concat(parts).cast({pl.Int128: pl.Decimal(38, 0)}).write_parquet(file)
            return
        separator = "\t" if ending == ".tsv" else ","
        for number, part in enumerate(parts):
            if header and number == 0:
                names = _for_spreadsheets(pl.DataFrame({"name": part.columns})).transpose()
                _write_text(names, file, separator)
            _write_text(_for_spreadsheets(part), file, separator)


def _write_text(frame: pl.DataFrame, file: BinaryIO, separator: str) -> None:
    try:
        frame.write_csv(file, include_header=False, separator=separator)
    except OSError as error:  # Polars drops the error's number
        raise BrokenPipeError() if "Broken pipe" in str(error) else error from None


def _as_array(frame: pl.DataFrame, path: str | None) -> Any:
    for column in frame:
        if not column.dtype.is_numeric():
            raise GowerError(f"{path} can hold only numbers, unlike {column.name!r}. Use Parquet.")
    return frame.to_numpy(order="c")


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Text in place of the types that a cell of a spreadsheet cannot have."""
    for name, dtype in frame.schema.items():
        if dtype.base_type().__name__ == "Extension":
            raise GowerError(f"Column {name!r} has a type that only Parquet can hold. Write that.")
    frame = frame.with_columns(
        (cs.categorical() | cs.enum()).cast(pl.String),
        cs.list(~cs.nested()).cast(pl.List(pl.String)).list.join(";"),
        cs.duration().dt.to_string("iso"),
        cs.binary().bin.encode("hex"),
    )
    return frame.with_columns(
        pl.Series(
            name,
            [None if c is None else json.dumps(c, default=str) for c in cells.to_list()],
            pl.String,
        )
        for name, cells in frame.select(cs.nested()).to_dict().items()
    )


def _for_spreadsheets(frame: pl.DataFrame) -> pl.DataFrame:
    """Text that would be taken for a formula gets an apostrophe in front."""
    frame = _flat(frame)
    suspects = frame.select(cs.string().str.contains(_FORMULA))
    for name in suspects.columns:
        rows = suspects[name].arg_true()
        rows = rows.filter(~frame[name][rows].str.contains(_NUMBER))
        if len(rows):
            frame = frame.with_columns(frame[name].clone().scatter(rows, "'" + frame[name][rows]))
    return frame


def write_report(report: ResultTable, path: str | None) -> None:
    """A report is laid out for reading, unless it goes to a file for tables."""
    if path in (None, "-") or format_of(path, (".txt", *TABLE_FORMATS)) == ".txt":
        with opened(path) as file:
            file.write(f"{report}\n".encode())
    else:
        write_table([report.to_polars().fill_nan(None)], path)
