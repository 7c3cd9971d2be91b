"""The periods and intervals that pandas saves, read as a frame's are and without pandas."""

import json
from typing import Any

import numpy as np

from ...errors import GowerError, Place

_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
_DAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]
# Each frequency in its present spelling, and in that before pandas 2.2.
_MONTHS_IN = {"Y": 12, "A": 12, "Q": 3, "M": 1}
_UNITS = {"D": "D", "h": "h", "min": "m", "s": "s", "ms": "ms", "us": "us", "ns": "ns"}
_UNITS |= {"H": "h", "T": "m", "S": "s", "L": "ms", "U": "us", "N": "ns"}


def from_pandas_type(field: Any, column: Any) -> Any:
    """Periods as their starts, and intervals as labels. None if the column is neither."""
    import pyarrow as pa

    # Arrow knows these types only once pandas has told it of them.
    notes = field.metadata or {}
    name = getattr(field.type, "extension_name", "").encode() or notes.get(b"ARROW:extension:name")
    if name not in (b"pandas.period", b"pandas.interval"):
        return None
    if isinstance(field.type, pa.ExtensionType):
        about, column = field.type.__arrow_ext_serialize__(), column.combine_chunks().storage
    else:
        about = notes.get(b"ARROW:extension:metadata", b"")
    if name == b"pandas.interval":
        return pa.array(_labels(column, json.loads(about).get("closed")), pa.string())
    starts = _starts(column.fill_null(0).to_numpy(), json.loads(about).get("freq", ""), field.name)
    return pa.array(starts, mask=np.asarray(column.is_null()))


def _starts(numbers: Any, frequency: str, name: str) -> Any:
    """Periods are numbered from 1970. Years, quarters and weeks say when they end, as in Q-MAR."""
    unit, _, end = frequency.lstrip("0123456789").partition("-")
    if unit in _MONTHS_IN and (end or "DEC") in _MONTHS:
        months = numbers * _MONTHS_IN[unit] + _MONTHS.index(end or "DEC") - 11
        return months.astype("M8[M]").astype("M8[D]")
    if unit == "W" and end in _DAYS:
        return (7 * numbers + _DAYS.index(end) - 10).astype("M8[D]")
    if unit == "B":
        return np.busday_offset(np.datetime64("1970-01-01"), numbers)
    if unit not in _UNITS:
        raise GowerError(Place(name), f" has periods of {frequency!r}. Save them as dates.")
    times = numbers.astype(f"M8[{_UNITS[unit]}]")
    return times if _UNITS[unit] in ("D", "ns") else times.astype("M8[us]")


def _labels(column: Any, closed: str | None) -> list[str | None]:
    opening = "[" if closed in ("left", "both") else "("
    closing = "]" if closed in ("right", "both") else ")"
    return [
        cell and f"{opening}{cell['left']}, {cell['right']}{closing}" for cell in column.to_pylist()
    ]
