"""The cells of regular delimited text, by Polars' fast reader."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}")
_DECIMAL = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][-+]?\d+)?")
_NOT_THOUSANDS = re.compile(r"\.(?:\d\d?|\d{4,})$")
_CHUNK = 1 << 17  # bytes, so that each stays in the cache for all its comparisons


def likely_types(rows: Sequence[Sequence[str]], separator: str) -> list[Any]:
    """A numeric type for each column whose first cells are plain numbers, and else text."""
    types: list[Any] = []
    for column in zip(*rows, strict=False):
        cells = set(column) - {""}
        if cells and all(map(_WHOLE.fullmatch, cells)):
            types.append(pl.Int64)
        elif cells and all(map(_DECIMAL.fullmatch, cells)):
            is_clear = separator == "," or any(map(_NOT_THOUSANDS.search, cells))
            types.append(pl.Float64 if is_clear else pl.String)
        else:
            types.append(pl.String)
    return types


def read_grid(
    content: bytes, start: int, separator: str, types: Sequence[Any]
) -> pl.DataFrame | None:
    """The cells from byte `start` on, or None unless every row is plainly whole.

    Columns have the given `types` if all of them can, and else they are all text.
    """
    if content[-3:].count(b"\n") > 1:
        content = content.rstrip(b"\r\n")
    if b"\r" in content and _has_bare_return(content):
        return None
    cells, as_text = None, [pl.String] * len(types)
    if types != as_text and not _has_padded_number(content, start, separator, types):
        cells = _parsed(content, start, separator, types)
    if cells is None:
        cells = _parsed(content, start, separator, as_text)
    if cells is None or not _is_whole(cells, content, start, separator):
        return None
    undefined = [c.name for c in cells if c.dtype == pl.Float64 and math.isnan(c.sum())]
    return cells.with_columns(pl.col(undefined).fill_nan(None)) if undefined else cells


def _parsed(
    content: bytes, start: int, separator: str, types: Sequence[Any]
) -> pl.DataFrame | None:
    try:
        return pl.read_csv(
            content,
            has_header=False,
            separator=separator,
            skip_lines=content.count(b"\n", 0, start),
            schema={str(at): dtype for at, dtype in enumerate(types)},
        )
    except pl.exceptions.PolarsError:
        return None


def _is_whole(cells: pl.DataFrame, content: bytes, start: int, separator: str) -> bool:
    """Polars pads short rows, keeps blank ones, and may misplace a stray quotation mark."""
    text, has_quotes = pl.col(pl.String), content.find(b'"', start) >= 0
    has_quotes = has_quotes and pl.String in cells.dtypes
    if has_quotes and any(cells.select(text.str.contains('"', literal=True).any()).row(0)):
        return False
    if cells.to_series(-1).has_nulls():
        chunks = _chunks(content, start)
        separators = int(sum(np.count_nonzero(chunk[2:] == ord(separator)) for chunk in chunks))
        if has_quotes:
            within = text.str.count_matches(separator, literal=True).sum()
            separators -= sum(cells.select(within).row(0))
        if separators != len(cells) * (cells.width - 1):
            return False
    if any(column.dtype != pl.String and not column.has_nulls() for column in cells):
        return True
    blank = pl.all().cast(pl.String).str.strip_chars().fill_null("") == ""
    unsure = cells.filter(pl.first().cast(pl.String).str.strip_chars().fill_null("") == "")
    return unsure.filter(pl.all_horizontal(blank)).is_empty()


def _chunks(content: bytes, start: int) -> list[Any]:
    """The bytes from `start` on, in arrays that each begin with the two bytes before them."""
    if start < 2:
        content, start = b"\n\n" + content[start:], 2
    codes = np.frombuffer(content, np.uint8)
    return [codes[at - 2 : at + _CHUNK] for at in range(start, len(codes), _CHUNK)]


def _has_bare_return(content: bytes) -> bool:
    chunks = _chunks(content, 2)
    return any(((c[:-1] == ord("\r")) & (c[1:] != ord("\n"))).any() for c in chunks)


def _has_padded_number(content: bytes, start: int, separator: str, types: Sequence[Any]) -> bool:
    """Whether a cell starts like 007, which is a code that parsing would turn into 7."""
    openers = separator + "\n" * (types[0] != pl.String) + '"' * (b'"' in content)
    openers += " " * (f"{separator} ".encode() in content[start : start + _CHUNK])
    for chunk in _chunks(content, start):
        found = chunk[:-2] == ord(openers[0])
        for opener in openers[1:]:
            found |= chunk[:-2] == ord(opener)
        found &= chunk[1:-1] == ord("0")
        if found.any() and (found & (chunk[2:] - ord("0") < 10)).any():
            return True
    return False
