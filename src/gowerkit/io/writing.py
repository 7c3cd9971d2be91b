"""Writes results to standard output, or whole to a file."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from .._util.atomic_files import replacing
from .._util.result_table import ResultTable
from ..errors import GowerError, listing
from .formats import FORMATS, npy
from .formats.format import Writer


def writers() -> dict[str, Writer]:
    return {writer.ending: writer for each in FORMATS for writer in each.writers}


def ending_of(path: str | None, allowed: Iterable[str]) -> str:
    """The ending that a path asks for; CSV for standard output and for names without one."""
    ending = Path(path or "").suffix.lower() or ".csv"
    if ending not in allowed:
        endings = listing(sorted(allowed))
        raise GowerError(f"Cannot write {path}: its name must end in one of {endings}.")
    return ending


def writer_for(path: str | None) -> Writer:
    return writers()[ending_of(path, writers())]


def check_output(path: str | None, rows: int, columns: int) -> Writer:
    """The writer for a table of this size, which is refused before the work if it cannot fit."""
    writer = writer_for(path)
    if writer.check_size:
        writer.check_size(rows, columns)
    return writer


@contextmanager
def opened(path: str | None) -> Iterator[BinaryIO]:
    if path in (None, "-"):
        yield sys.stdout.buffer
    else:
        with replacing(str(path)) as draft, draft.open("wb") as file:
            yield file


def write_table(parts: Iterable[pl.DataFrame], path: str | None, header: bool = True) -> None:
    """Write frames with the same columns, one below the other."""
    writer = writer_for(path)
    with opened(path) as file:
        writer.write(parts, file, header)


def write_array(blocks: Iterable[Any], shape: tuple[int, ...], dtype: str, path: str) -> None:
    with opened(path) as file:
        npy.write_blocks(blocks, shape, dtype, file)


def check_result_output(path: str | None) -> str:
    """The ending of a file for a `ResultTable`."""
    allowed = {".txt", *writers()} - {npy.WRITER.ending}
    return ".txt" if path in (None, "-") else ending_of(path, allowed)


def write_result_table(result: ResultTable, path: str | None) -> None:
    """It is laid out for reading, unless it goes to a file for tables."""
    if check_result_output(path) == ".txt":
        with opened(path) as file:
            file.write(f"{result}\n".encode())
    else:
        write_table([result.to_polars().fill_nan(None)], path)
