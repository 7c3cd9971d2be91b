"""Opens a file or standard input, whatever its format."""

import codecs
import gzip
import io
import json
import re
import sys
import zlib
from argparse import Namespace
from pathlib import Path
from typing import Any

import polars as pl

from ..._util.machine import require_memory
from ...errors import GowerError
from .delimited import read_delimited
from .json_lines import read_json_lines
from .sheets import read_sheet
from .source import Source

_COPIES = 6  # of a text file in memory at once: bytes, text, cells and typed columns
UNNAMED_INDEXES = "__index_level_0__", "__null_dask_index__"  # as pandas and Dask save them
_CHUNK = 1 << 26
_WORKBOOKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # .xlsx and .ods; .xls


def read_source(path: str, options: Namespace) -> Source:
    name = "standard input" if path == "-" else path
    try:
        if Path(path).is_dir():
            source = _read_parquet(name, scan_folder(path), next(Path(path).rglob("*.parquet")))
        else:
            source = _read_content(name, _content(name, path), options)
    except (pl.exceptions.PolarsError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise GowerError(f"{name} is damaged: {str(error).splitlines()[0]}") from None
    if source.cells.is_empty():
        raise GowerError(f"{name} has no rows of data.")
    for column in source.cells.columns:
        if re.fullmatch(r"\*|\^.*\$", column):  # Polars would take it for a pattern
            raise GowerError(f"{name}: a column cannot be named {column!r}. Rename it.")
    return source


def _content(name: str, path: str) -> bytes:
    if path == "-":
        content = _read_all(name, sys.stdin.buffer)
    else:
        _require_room(name, Path(path).stat().st_size)
        content = Path(path).read_bytes()
    if content.startswith(b"\x1f\x8b"):
        return _read_all(name, gzip.GzipFile(fileobj=io.BytesIO(content)))
    return content


def _require_room(name: str, size: int) -> None:
    remedy = "Keep fewer columns or rows, or use a machine with more memory."
    require_memory(_COPIES * size, f"Reading {name}", remedy)


def _read_all(name: str, stream: Any) -> bytes:
    """The content of a stream whose size is not known beforehand."""
    chunks = []
    while chunk := stream.read(_CHUNK):
        chunks.append(chunk)
        _require_room(name, sum(map(len, chunks)))
    return b"".join(chunks)


def _read_content(name: str, content: bytes, options: Namespace) -> Source:
    if content.startswith(b"PAR1") or name.lower().endswith(".parquet"):
        return _read_parquet(name, pl.scan_parquet(io.BytesIO(content)), io.BytesIO(content))
    if content.startswith(_WORKBOOKS):
        return read_sheet(name, content, options)
    text = _decode(name, content, options.encoding)
    if re.search(r"\.(jsonl?|ndjson)(\.gz)?$", name.lower()) or re.match(r'[\s\[]*\{\s*"', text):
        return read_json_lines(name, text)
    return read_delimited(name, text, options)


def scan_folder(path: str) -> pl.LazyFrame:
    """A folder's Parquet files in the order that Dask reads them: part.2 before part.10."""

    def order(file: Path) -> list[Any]:
        return [int(p) if p.isdigit() else p for p in re.split(r"(\d+)", str(file))]

    files = (
        sorted(Path(path).rglob("*.parquet"), key=order) if Path(path).is_dir() else [Path(path)]
    )
    if not files:
        raise GowerError(f"{path} is a folder without Parquet files. Name a file in it.")
    return pl.scan_parquet(files, glob=False, hive_partitioning=files[0].parent != Path(path))


def _read_parquet(name: str, scan: pl.LazyFrame, file: Any) -> Source:
    _require_room(name, 4 * len(scan.collect_schema()) * scan.select(pl.len()).collect().item())
    source = Source(name, scan.collect())
    source.index = next((name for name in UNNAMED_INDEXES if name in source.cells), None)
    for column in json.loads(pl.read_parquet_metadata(file).get("pandas", "{}")).get("columns", ()):
        if (column["metadata"] or {}).get("ordered") and source.cells.schema.get(
            column["name"]
        ) == pl.Categorical:
            _restore_order(source, column["name"], file)
    return source


def _restore_order(source: Source, name: str, file: Any) -> None:
    """Polars drops the order of the categories that pandas saved."""
    try:
        from pyarrow import parquet
    except ImportError:
        source.remarks.append(f"{name!r} has an order, which needs pyarrow or --levels to count")
        return
    levels = parquet.ParquetFile(file).read_row_group(0, [name])[name].chunk(0).dictionary
    source.cells = source.cells.cast({name: pl.String}).cast({name: pl.Enum(levels.to_pylist())})


def _decode(name: str, content: bytes, encoding: str | None) -> str:
    from bs4.dammit import UnicodeDammit

    try:
        known = [codecs.lookup(encoding).name] if encoding else []
    except LookupError:
        raise GowerError(f"--encoding {encoding} is not the name of an encoding.") from None
    text = UnicodeDammit(content, known, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise GowerError(
            f"{name} is not CSV, Parquet, Excel or JSON Lines. Save it as one of these, or name "
            "its --encoding."
        )
    return text
