"""Opens a file or standard input, whatever its format."""

import codecs
import gzip
import io
import sys
import zlib
from argparse import Namespace
from pathlib import Path

import polars as pl

from ...errors import GowerError
from ...machine import require_memory
from .delimited import read_delimited
from .source import Source

_COPIES = 6  # of a text file in memory at once: bytes, text, cells and typed columns


def read_source(path: str, options: Namespace) -> Source:
    name = "standard input" if path == "-" else path
    if path != "-":
        remedy = "Keep fewer columns or rows, or use a machine with more memory."
        require_memory(_COPIES * Path(path).stat().st_size, f"Reading {name}", remedy)
    content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    try:
        if content.startswith(b"\x1f\x8b"):
            content = gzip.decompress(content)
        if content.startswith(b"PAR1") or path.lower().endswith(".parquet"):
            source = _read_parquet(name, content)
        else:
            source = read_delimited(name, _decode(name, content, options.encoding), options)
    except (pl.exceptions.PolarsError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise GowerError(f"{name} is damaged: {str(error).splitlines()[0]}") from None
    if source.cells.is_empty():
        raise GowerError(f"{name} has no rows of data.")
    return source


def _read_parquet(name: str, content: bytes) -> Source:
    source = Source(name, pl.read_parquet(io.BytesIO(content)))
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
            f"{name} is not CSV or Parquet. Save it as one of these, or name its --encoding."
        )
    return text
