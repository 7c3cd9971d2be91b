"""A copy of the caller's table, of its own type, with some cells replaced."""

import contextlib
import copy
import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
from narwhals import dependencies as libraries

from .column import Integers
from .table import Name, Table

# Rows, and their new cells or the rows to copy those from. A copy is exact for any type.
Change = tuple[Integers, list[Any] | Integers]


def cells_at(column: Any, rows: Integers) -> list[Any]:
    """Some cells of a column as its own library gives them."""
    if libraries.is_pandas_like_series(column):
        return list(column.take(rows).tolist())
    if isinstance(column, np.ndarray):
        return list(column[rows] if column.dtype.kind in "mM" else column[rows].tolist())
    if libraries.is_polars_series(column):
        return column.gather(rows).to_list()
    cells = column.to_pylist() if hasattr(column, "to_pylist") else column
    return [cells[row] for row in rows.tolist()]


def with_cells(data: Any, table: Table, changes: Mapping[Name, Change]) -> Any:
    """`table` is `data` as it was read."""
    data = data if table.collected is None else table.collected
    if isinstance(data, list | tuple):
        return _changed_records(data, table, changes)
    columns = {name: _changed(table.raw(name), *change) for name, change in changes.items()}
    if isinstance(data, Mapping):
        return {name: columns.get(name, copy.copy(data[name])) for name in data}
    if isinstance(data, np.ndarray):
        widened = not data.dtype.names and any(c.dtype != data.dtype for c in columns.values())
        data = data.astype(object if widened else data.dtype)
        for name, column in columns.items():
            (data if data.dtype.names else data.T)[name] = column
        return data
    if libraries.is_polars_dataframe(data):
        return data.with_columns(columns.values())
    if hasattr(data, "set_column"):  # Arrow
        for name, column in columns.items():
            data = data.set_column(table.names.index(name), name, column)
        return data
    data = data.copy()
    for name, column in columns.items():
        data.isetitem(table.names.index(name), column)
    return data


def _changed(column: Any, rows: Integers, new: list[Any] | Integers) -> Any:
    """The column keeps its type, unless that cannot hold the new cells."""
    order, cells = np.arange(len(column)), new if isinstance(new, list) else []
    order[rows] = len(column) + np.arange(len(rows)) if cells else new
    if libraries.is_pandas_like_series(column):
        longer = _appended_to_pandas(column, cells) if cells else column
        return longer.take(order).set_axis(column.index)
    if libraries.is_polars_series(column):
        return (_appended_to_polars(column, cells) if cells else column).gather(order)
    if hasattr(column, "to_pylist"):
        return _taken_from_arrow(column, cells, order)
    if isinstance(column, np.ndarray):
        if not cells:
            return column[order]
        is_text = isinstance(cells[0], str) and column.dtype.kind == "f"
        column = column.astype(object if is_text else column.dtype)
        column[rows] = _objects(cells) if column.dtype == object else cells
        return column
    every = [*column, *cells]
    return (tuple if isinstance(column, tuple) else list)(every[at] for at in order.tolist())


def _taken_from_arrow(column: Any, cells: list[Any], order: Integers) -> Any:
    pa = libraries.get_pyarrow()
    own = pa.infer_type(cells) if column.type == pa.null() else column.type
    workable = pa.large_string() if own == pa.string_view() else own  # views have no take
    chunks = getattr(column.cast(workable), "chunks", [column.cast(workable)])
    taken = pa.chunked_array([*chunks, pa.array(cells, workable)] if cells else chunks).take(order)
    return taken.cast(own) if hasattr(column, "chunks") else taken.combine_chunks().cast(own)


def _appended_to_pandas(column: Any, cells: list[Any]) -> Any:
    pd = libraries.get_pandas()
    if column.dtype == "category":
        known = column.cat.categories
        if len(unknown := pd.Index(cells).unique().difference(known)):
            column = column.cat.add_categories(unknown)
    extra = pd.Series(_objects(cells), dtype=object)
    if column.dtype.kind != "f" or not isinstance(cells[0], bool | str):
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            return pd.concat([column, extra.astype(column.dtype)])
    return pd.concat([column.astype(object), extra]).infer_objects()


def _appended_to_polars(column: Any, cells: list[Any]) -> Any:
    pl = libraries.get_polars()
    extra = pl.Series(column.name, cells, strict=False)
    if column.dtype != pl.Null and not (column.dtype.is_integer() and extra.dtype.is_float()):
        with contextlib.suppress(pl.exceptions.PolarsError):
            extra = extra.cast(column.dtype)
    return pl.concat([column.to_frame(), extra.to_frame()], how="vertical_relaxed").to_series()


def _objects(cells: list[Any]) -> Any:
    return np.fromiter(cells, object, len(cells))


def _changed_records(records: Any, table: Table, changes: Mapping[Name, Change]) -> Any:
    by_row: list[dict[Any, Any]] = [{} for _ in records]
    for name, (rows, cells) in changes.items():
        cells = cells if isinstance(cells, list) else cells_at(table.raw(name), cells)
        for row, cell in zip(rows.tolist(), cells, strict=True):
            by_row[row][name] = cell
    return type(records)(map(_changed_record, records, by_row))


def _changed_record(record: Any, cells: dict[Any, Any]) -> Any:
    if isinstance(record, Mapping):
        return {**record, **cells}
    if hasattr(record, "_replace"):
        return record._replace(**cells)
    if dataclasses.is_dataclass(record) and not isinstance(record, type):
        return dataclasses.replace(record, **cells)
    if isinstance(record, tuple):
        return tuple(cells.get(at, cell) for at, cell in enumerate(record))
    record = record.copy()
    for name, cell in cells.items():
        record[name] = cell
    return record
