"""The types that a Parquet file declares, where Arrow or Polars would lose or refuse them."""

import json
from typing import Any

import numpy as np

from ...table.values import DAYS_A_MONTH, NANOSECONDS
from .parquet_pandas import from_pandas_type

_DIGITS = 38  # of the longest decimal in Polars


def pandas_notes(schema: Any) -> dict[str, Any]:
    return dict(json.loads((schema.metadata or {}).get(b"pandas", "{}")))


def pandas_categories(schema: Any) -> dict[str, dict[str, Any]]:
    """For each column that was categorical, whether it is `ordered`, and its `num_categories`."""
    columns = pandas_notes(schema).get("columns", ())
    return {
        column.get("field_name"): column.get("metadata") or {}
        for column in columns
        if column.get("pandas_type") == "categorical"
    }


def with_usable_types(table: Any, schema: Any, stored: Any) -> Any:
    """`table` may hold any text of `schema` as a dictionary. `stored` is Parquet's own schema."""
    import pyarrow as pa

    categories = pandas_categories(schema)
    intervals = {column.path for column in stored if column.converted_type == "INTERVAL"}
    views = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    for at, field in enumerate(schema):
        column, own = table.column(at), field.type
        if (plain := from_pandas_type(field, column)) is not None:
            table = table.set_column(at, field.name, plain)
            continue
        if field.name in intervals:
            column = _durations(column)
            own = column.type
        elif pa.types.is_dictionary(column.type) and field.name in categories:
            ordered = bool(categories[field.name].get("ordered"))  # fastparquet says it only there
            own = pa.dictionary(column.type.index_type, column.type.value_type, ordered)
        elif pa.types.is_timestamp(own) and (own.tz or "").startswith(("+", "-")):
            own = pa.timestamp(own.unit, "UTC")
        elif pa.types.is_decimal256(own):
            own = pa.float64() if own.precision > _DIGITS else pa.decimal128(_DIGITS, own.scale)
        elif column.type != own:
            own = views.get(own, own)  # no dictionary casts to a view
        if own != table.field(at).type:
            table = table.set_column(at, field.with_type(own), column.cast(own))
    return table


def _durations(column: Any) -> Any:
    """Parquet's intervals are months, days and milliseconds, which Arrow leaves as bytes."""
    import pyarrow as pa

    content = b"".join(column.fill_null(bytes(12)).to_pylist())
    day = NANOSECONDS["D"] // NANOSECONDS["ms"]
    spans = np.frombuffer(content, "<u4").reshape(-1, 3) @ np.array([DAYS_A_MONTH * day, day, 1])
    return pa.array(spans, pa.duration("ms"), mask=column.is_null().to_numpy())
