"""JSON Lines, with one object a line, or one JSON list of objects."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice

import polars as pl

from ...errors import GowerError
from ..file import File
from ..options import ReadOptions
from ..source import FilePlace, Source
from .format import Format, Reader
from .json_shape import check_shape


def _recognises(file: File) -> bool:
    is_named = file.has_ending(".json", ".jsonl", ".ndjson")
    return bool(is_named or re.match(r'[\s\[]*\{\s*"', file.start)) and file.is_text


def _read(file: File, options: ReadOptions) -> Source:
    name, text = file.name, file.text
    check_shape(file)
    if re.match(r"\s*\[", text):
        return _read_list(name, text)

    def lines() -> Iterator[tuple[int, str]]:
        return ((at, line) for at, line in enumerate(re.split("\r\n?|\n", text), 1) if line.strip())

    try:
        cells = pl.read_ndjson(text.encode(), infer_schema_length=None)
    except pl.exceptions.PolarsError:
        # Polars names no line, and rejects the NaN that Python writes for a gap.
        cells = _read_strictly((f"{name}, line {at}", line) for at, line in lines())
    return Source(name, cells, True, ",", line_of=lambda row: next(islice(lines(), row, None))[0])


def _read_list(name: str, text: str) -> Source:
    try:
        records = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise GowerError(f"{name} is not one JSON list ({error}). Mend it.") from None
    places = (f"{name}, row {row}" for row in range(len(records)))
    return Source(
        name, _read_strictly(zip(places, map(json.dumps, records), strict=True)), True, ","
    )


def _read_strictly(lines: Iterable[tuple[str, str]]) -> pl.DataFrame:
    """The cells, from pairs of a place in the file and the object there."""
    shapes: dict[str, type] = {}
    strict = "\n".join(_strict(row, *line, shapes) for row, line in enumerate(lines))
    return pl.read_ndjson(strict.encode(), infer_schema_length=None) if strict else pl.DataFrame()


def _strict(row: int, place: str, line: str, shapes: dict[str, type]) -> str:
    try:
        record = json.loads(line, parse_constant=lambda word: None if word == "NaN" else word)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise GowerError(f"{place} is not a whole JSON object. Write one object a line.")
    for key, value in record.items():
        shape = float if type(value) is int else type(value)
        if value is not None and shape is not str and shapes.setdefault(key, shape) is not shape:
            raise GowerError(
                FilePlace(key, place, row),
                f": {json.dumps(value):.40} is not of the same type as the values above it. "
                "Correct it.",
            )
    return json.dumps(record)


FORMAT = Format("JSON", Reader(_recognises, _read))
