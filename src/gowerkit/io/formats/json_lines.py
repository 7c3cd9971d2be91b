"""JSON Lines: one object a line."""

import json
import re
from collections.abc import Iterator
from itertools import islice

import polars as pl

from ...errors import GowerError
from ..file import File
from ..options import ReadOptions
from ..source import FilePlace, Source
from .format import Format, Reader


def _recognises(file: File) -> bool:
    is_named = file.has_ending(".json", ".jsonl", ".ndjson")
    return bool(is_named or re.match(r'[\s\[]*\{\s*"', file.text)) and file.is_text


def _read(file: File, options: ReadOptions) -> Source:
    name, text = file.name, file.text

    def lines() -> Iterator[tuple[int, str]]:
        return ((at, line) for at, line in enumerate(re.split("\r\n?|\n", text), 1) if line.strip())

    try:
        cells = pl.read_ndjson(text.encode(), infer_schema_length=None)
    except pl.exceptions.PolarsError:
        # Polars names no line, and rejects the NaN that Python writes for a gap.
        shapes: dict[str, type] = {}
        strict = "\n".join(_strict(name, row, *line, shapes) for row, line in enumerate(lines()))
        cells = pl.read_ndjson(strict.encode(), infer_schema_length=None)
    return Source(name, cells, True, ",", line_of=lambda row: next(islice(lines(), row, None))[0])


def _strict(name: str, row: int, number: int, line: str, shapes: dict[str, type]) -> str:
    try:
        record = json.loads(line, parse_constant=lambda word: None if word == "NaN" else word)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise GowerError(
            f"{name}, line {number} is not a whole JSON object. Write one object a line."
        )
    for key, value in record.items():
        shape = float if type(value) is int else type(value)
        if value is not None and shape is not str and shapes.setdefault(key, shape) is not shape:
            raise GowerError(
                FilePlace(key, f"{name}, line {number}", row),
                f": {json.dumps(value):.40} is not of the same type as the values above it. "
                "Correct it.",
            )
    return json.dumps(record)


FORMAT = Format("JSON Lines", Reader(_recognises, _read))
