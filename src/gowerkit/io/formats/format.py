"""What a file format consists of."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import BinaryIO

import polars as pl

from ..file import File
from ..options import ReadOptions
from ..source import Source


@dataclass(frozen=True)
class Reader:
    recognises: Callable[[File], bool]
    read: Callable[[File, ReadOptions], Source]


@dataclass(frozen=True)
class Writer:
    ending: str
    # Takes frames to put one below the other, the file, and whether to write the columns' names.
    write: Callable[[Iterable[pl.DataFrame], BinaryIO, bool], None]
    is_text: bool = False  # it keeps the spelling of cells, and takes a part at a time
    check_size: Callable[[int, int], None] | None = None  # refuses too many rows or columns


@dataclass(frozen=True)
class Format:
    name: str
    reader: Reader | None = None
    writers: tuple[Writer, ...] = ()
