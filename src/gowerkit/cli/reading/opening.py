"""Opens a file or standard input, whatever its format."""

import codecs
import gzip
import io
import re
import sys
import zlib
from argparse import Namespace
from pathlib import Path
from typing import Any

import polars as pl

from ...errors import GowerError
from ...machine import require_memory
from .delimited import read_delimited
from .json_lines import read_json_lines
from .sheets import read_sheet
from .source import Source

_COPIES = 6  # of a text file in memory at once: bytes, text, cells and typed columns
_CHUNK = 1 << 26
_WORKBOOKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # .xlsx and .ods; .xls


def read_source(path: str, options: Namespace) -> Source:
    name = "standard input" if path == "-" else path
    if path == "-":
        content = _read_all(name, sys.stdin.buffer)
    else:
        _require_room(name, Path(path).stat().st_size)
        content = Path(path).read_bytes()
    try:
        if content.startswith(b"\x1f\x8b"):
            content = _read_all(name, gzip.GzipFile(fileobj=io.BytesIO(content)))
        source = _read_content(name, content, options)
    except (pl.exceptions.PolarsError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise GowerError(f"{name} is damaged: {str(error).splitlines()[0]}") from None
    if source.cells.is_empty():
        raise GowerError(f"{name} has no rows of data.")
    return source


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
        return _read_parquet(name, content)
    if content.startswith(_WORKBOOKS):
        return read_sheet(name, content, options)
    text = _decode(name, content, options.encoding)
    if re.match(r'\s*\[?\s*\{\s*"', text):
        return read_json_lines(name, text)
    return read_delimited(name, text, options)


def _read_parquet(name: str, content: bytes) -> Source:
    scan = pl.scan_parquet(io.BytesIO(content))
    _require_room(name, 4 * len(scan.collect_schema()) * scan.select(pl.len()).collect().item())
    source = Source(name, scan.collect())
    if "__index_level_0__" in source.cells:  # as pandas saves an unnamed index
        source.index = "__index_level_0__"
    return source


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
