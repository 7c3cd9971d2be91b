"""Parquet: a file, or a folder of them."""

import io
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from ...errors import GowerError, Option
from ..file import File
from ..options import ReadOptions
from ..source import Source
from .format import Format, Reader, Writer

UNNAMED_INDEXES = "__index_level_0__", "__null_dask_index__"  # as pandas and Dask save them


def _recognises(file: File) -> bool:
    return file.is_folder or file.content.startswith(b"PAR1") or file.has_ending(".parquet")


def _read(file: File, options: ReadOptions) -> Source:
    part: Path | io.BytesIO
    if file.is_folder:
        scan, part = _scan_folder(file.path), next(Path(file.path).rglob("*.parquet"))
    else:
        scan, part = pl.scan_parquet(io.BytesIO(file.content)), io.BytesIO(file.content)
    file.require_room(4 * len(scan.collect_schema()) * scan.select(pl.len()).collect().item())
    source = _source(file.name, scan.collect())
    from_pandas = json.loads(pl.read_parquet_metadata(part).get("pandas", "{}"))
    for column in from_pandas.get("columns", ()):
        is_ordered = (column["metadata"] or {}).get("ordered")
        if is_ordered and source.cells.schema.get(column["name"]) == pl.Categorical:
            _restore_order(source, column["name"], part)
    return source


def read_schema(path: str) -> Source:
    """The columns' names and types, with no rows."""
    return _source(path, _scan_folder(path).head(0).collect())


def _source(name: str, cells: pl.DataFrame) -> Source:
    return Source(name, cells, index=next((n for n in UNNAMED_INDEXES if n in cells), None))


def _scan_folder(path: str) -> pl.LazyFrame:
    """A folder's Parquet files in the order that Dask reads them: part.2 before part.10."""

    def order(file: Path) -> list[Any]:
        return [int(p) if p.isdigit() else p for p in re.split(r"(\d+)", str(file))]

    files = (
        sorted(Path(path).rglob("*.parquet"), key=order) if Path(path).is_dir() else [Path(path)]
    )
    if not files:
        raise GowerError(f"{path} is a folder without Parquet files. Name a file in it.")
    return pl.scan_parquet(files, glob=False, hive_partitioning=files[0].parent != Path(path))


def _restore_order(source: Source, name: str, file: Any) -> None:
    """Polars drops the order of the categories that pandas saved."""
    try:
        from pyarrow import parquet
    except ImportError:
        levels = Option("levels", python="Ordinal(levels=...)")
        source.remark(f"{name!r} has an order, which needs pyarrow or ", levels, " to count")
        return
    order = parquet.ParquetFile(file).read_row_group(0, [name])[name].chunk(0).dictionary
    source.cells = source.cells.cast({name: pl.String}).cast({name: pl.Enum(order.to_pylist())})


def _write(parts: Iterable[pl.DataFrame], file: BinaryIO, header: bool) -> None:
    # Other libraries cannot read 128-bit integers.
    pl.concat(parts).cast({pl.Int128: pl.Decimal(38, 0)}).write_parquet(file)


WRITER = Writer(".parquet", _write)
FORMAT = Format("Parquet", Reader(_recognises, _read), (WRITER,))
