"""How cells must be read to suit a declared kind, or another file's column."""

from dataclasses import replace
from typing import Any

import polars as pl

from ...columns import Binary, Kind, Ordinal
from ...errors import GowerError, Place
from ...table.values import BOOLEAN, TEXT, unit_of
from .inference import MEASURED


def wanted_by(kind: Kind | None) -> str | None:
    """What a column's text must be read as, to suit its kind: "" for whatever it looks like."""
    if kind is None:
        return None
    if isinstance(kind, Ordinal | Binary):
        labels = (kind.levels or ()) if isinstance(kind, Ordinal) else (*kind.labels, kind.present)
        units = {unit_of(label) for label in labels if label is not None}
        return TEXT if TEXT in units else ""
    return TEXT if kind.title in ("nominal", "tags") else MEASURED


def wanted_like(column: pl.Series) -> str:
    """What text must be read as, to be compared with this column."""
    if column.dtype.is_numeric() or column.dtype.is_temporal():
        return MEASURED
    return BOOLEAN if column.dtype == pl.Boolean else "" if column.is_null().all() else TEXT


def with_typed_labels(name: str, kind: Kind, dtype: pl.DataType | None) -> Kind:
    """A kind whose labels were given as text, with those in the type of its column."""
    if dtype is not None and (dtype.is_numeric() or dtype.is_temporal() or dtype == pl.Boolean):
        if isinstance(kind, Ordinal) and kind.levels:
            return replace(kind, levels=_cast(name, kind.levels, dtype))
        if isinstance(kind, Binary) and kind.present is not None:
            return replace(kind, present=_cast(name, [kind.present], dtype)[0])
    return kind


def _cast(name: str, labels: Any, dtype: Any) -> list[Any]:
    if dtype == pl.Boolean:
        return [{"true": True, "false": False}.get(label.lower(), label) for label in labels]
    try:
        return pl.Series(labels).cast(dtype).to_list()
    except pl.exceptions.PolarsError:
        raise GowerError(Place(name), f" holds {dtype} values, unlike {list(labels)}.") from None
