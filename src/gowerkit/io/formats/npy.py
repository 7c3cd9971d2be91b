"""NumPy's .npy, which is only written."""

from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from ...errors import GowerError
from .format import Format, Writer


def write_blocks(blocks: Iterable[Any], shape: tuple[int, ...], dtype: str, file: BinaryIO) -> None:
    """Write blocks of rows as one array."""
    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    for block in blocks:
        if file.seekable():
            block.tofile(file)  # reserves the room first, which is quicker
        else:
            file.write(block.data)


def _write(parts: Iterable[pl.DataFrame], file: BinaryIO, header: bool) -> None:
    frame = pl.concat(parts)
    for column in frame:
        if not column.dtype.is_numeric():
            raise GowerError(
                f"A .npy file can hold only numbers, unlike {column.name!r}. Use Parquet."
            )
    np.save(file, frame.to_numpy(order="c"))


WRITER = Writer(".npy", _write)
FORMAT = Format("NumPy", writers=(WRITER,))
