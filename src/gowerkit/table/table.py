"""Any kind of table as named columns, each converted when it is first needed."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import (
    is_duckdb_relation,
    is_pandas_dataframe,
    is_polars_dataframe,
    is_polars_lazyframe,
)

from .._util.result_table import counted
from ..errors import GowerError, Place, listing, suggestion
from .arrays import COLLECTIONS, from_array, from_cells
from .column import Column, Integers, Lists, Numbers
from .series import from_series, short_pandas_columns

Name = Hashable


class Table:
    """Named columns of equal length. `title` is what errors call the table, if there are two."""

    index: Any = None  # a pandas frame's labels of its rows
    collected: Any = None  # the frame that a lazy table or a stream gave
    meanings: Any = None  # under which its columns have been read

    def __init__(
        self,
        names: Iterable[Name],
        rows: int,
        raw: Callable[[Name], Any],
        title: str = "",
        positional: bool = False,
    ) -> None:
        self.names = [name.item() if isinstance(name, np.generic) else name for name in names]
        self.rows, self.title, self.positional = rows, title, positional
        self.raw = self._quickest = raw
        self._columns: dict[Name, Column | None] = dict.fromkeys(self.names)
        if len(self._columns) < len(self.names):
            raise _repeated(self.names)
        if not rows or not self.names:
            lacking = "columns" if rows else "rows"
            raise GowerError(f"{self._called} is empty: it has no {lacking}. Give at least one.")

    @property
    def _called(self) -> str:
        return self.title.capitalize() if " " in self.title else f"The table {self.title}".strip()

    def __contains__(self, name: Name) -> bool:
        return name in self._columns

    def __getitem__(self, name: Name) -> Column:
        self.require(name)
        column = self._columns[name]
        if column is None:
            place = Place(name, self.title)
            column = self._columns[name] = _to_column(place, self._quickest(name))
        return column

    def require(self, name: Name) -> None:
        if name not in self:
            raise GowerError(
                f"{self._called} has no column {name!r}. {suggestion(name, self.names)}"
            )

    def take(self, rows: Integers) -> "Table":
        return Table(
            self.names, len(rows), lambda name: self[name].take(rows), self.title, self.positional
        )

    def repeating(self, rows: Integers) -> "Table":
        """`take`, whose columns remember how few of the original rows hold each value."""
        return Table(self.names, len(rows), lambda name: _repeating(self[name], rows), self.title)

    def copy(self, names: Sequence[Name]) -> "Table":
        """Some of the columns, no longer tied to the caller's data, and fit for pickling."""
        rows = np.arange(self.rows)
        columns = {name: self[name].take(rows) for name in names}
        return Table(names, self.rows, columns.__getitem__)

    def with_columns(self, names: Iterable[Name], column: Callable[[Name], Column]) -> "Table":
        """The same rows and raw cells, whose columns are read by another function."""
        table = Table(names, self.rows, self.raw, self.title, self.positional)
        table._quickest, table.index, table.meanings = column, self.index, self.meanings
        return table

    def padded(self, names: Iterable[Name]) -> "Table":
        """With a column of gaps for each of the names that it lacks."""
        gaps = np.full(self.rows, np.nan)
        return self.with_columns(
            dict.fromkeys([*self.names, *names]),
            lambda name: self[name] if name in self else Numbers(Place(name, self.title), gaps),
        )

    def as_array(self) -> "Table":
        """The same columns, which then match by position whatever their names."""
        table = self.with_columns(self.names, self.__getitem__)
        table.positional, table.collected = True, self.collected
        return table

    def renamed(self, names: Sequence[Name]) -> "Table":
        """The same columns under other names, matched by position."""
        if len(names) != len(self.names):
            raise GowerError(
                f"{self._called} has {counted(len(self.names), 'column')}, but "
                f"{counted(len(names), 'is', 'are')} needed: "
                f"{listing(names)}. Arrays match by position, so give exactly these, in order."
            )
        old = dict(zip(names, self.names, strict=True))
        return Table(names, self.rows, lambda name: self.raw(old[name]), self.title)


def _repeating(column: Column, rows: Integers) -> Column:
    if isinstance(column, Lists):
        taken, members = column.take(rows), column.distinct_members()[1]
        return dataclasses.replace(
            taken, members=dataclasses.replace(taken.members, unrepeated=members)
        )
    return dataclasses.replace(column.take(rows), unrepeated=column)


def _repeated(names: Iterable[Name]) -> GowerError:
    name = Counter(names).most_common(1)[0][0]
    return GowerError(f"More than one column is named {name!r}. Rename or drop the duplicate.")


def _to_column(place: Place, raw: Any) -> Column:
    if isinstance(raw, Column):
        return raw
    if isinstance(raw, np.ndarray):
        return from_array(place, raw)
    return from_cells(place, raw) if isinstance(raw, list | tuple) else from_series(place, raw)


def read_table(data: Any, title: str = "") -> Table:
    """A frame, a 2-D or structured array, a mapping of columns, or a sequence of records."""
    if isinstance(data, Table):
        return data
    if isinstance(data, np.ndarray):
        return _from_array(data, title)
    if isinstance(data, Mapping):
        return _from_mapping(data, title)
    if isinstance(data, list | tuple):
        return _from_records(data, title)
    if is_pandas_dataframe(data) or is_polars_dataframe(data):
        columns: Any = data
        names = data.columns if is_polars_dataframe(data) else data.columns.tolist()
        table = Table(names, len(data), columns.__getitem__, title)
        if is_pandas_dataframe(data):
            table.index = data.index
            table._quickest = short_pandas_columns(data, table.names) or table.raw
        return table
    if hasattr(data, "from_struct_array") and not hasattr(data, "to_batches"):  # a RecordBatch
        data = nw.from_arrow(data, backend="pyarrow")
    try:
        frame = nw.from_native(data, pass_through=True)
    except nw.exceptions.DuplicateError:
        raise _repeated(data.column_names) from None
    if isinstance(frame, nw.DataFrame):
        native = frame.to_native()
        return Table(frame.columns, len(frame), native.__getitem__, title)
    if (collected := collect(data)) is not None:
        table = read_table(collected, title)
        table.collected = collected
        return table
    remedy = (
        "Give a pandas, Polars or Arrow frame, a 2-D or structured array, a dict of columns or a "
        "list of records."
    )
    if isinstance(frame, nw.LazyFrame):
        remedy = "Collect it first."
    elif hasattr(data, "to_frame"):
        remedy = "For a table of one column, call its to_frame()."
    raise GowerError(f"A {type(data).__name__} cannot be used as a table. {remedy}")


def collect(data: Any) -> Any:
    """The rows of a Polars lazy frame, a DuckDB relation or any other Arrow stream of records."""
    if is_polars_lazyframe(data):
        return data.collect()
    if not hasattr(data, "__arrow_c_stream__") or nw.dependencies.is_into_series(data):
        return None
    import pyarrow as pa

    table = pa.RecordBatchReader.from_stream(data).read_all()
    # DuckDB orders the labels of an ENUM, but does not tell Arrow so.
    for at, own in enumerate(data.types if is_duckdb_relation(data) else ()):
        if own.id == "enum":
            field = table.field(at)
            ordered = pa.dictionary(field.type.index_type, field.type.value_type, ordered=True)
            table = table.set_column(at, field.name, table.column(at).cast(ordered))
    return table


def read_rows(data: Any, title: str = "") -> Table:
    """A table, or a single record as a table of one row."""
    if isinstance(data, Mapping):
        single = any(_is_scalar(value) for value in data.values())
    elif isinstance(data, np.ndarray):
        single = data.ndim == 1 and not data.dtype.names
    elif isinstance(data, list | tuple):
        single = any(record_fields(value) is None for value in data[:1])
    else:
        single = record_fields(data) is not None
    table = _from_records([data], title) if single else read_table(data, title)
    if nw.dependencies.is_pandas_series(data) and data.name is not None:
        table.index = nw.dependencies.get_pandas().Index([data.name])
    return table


def read_record(data: Any, title: str) -> Table:
    """A mapping, a row of a frame or array, or a table of one row."""
    table = _from_records([data], title) if isinstance(data, Mapping) else read_rows(data, title)
    if table.rows != 1:
        raise GowerError(
            f"{title} must be one record, but has {table.rows} rows. Use gowerkit.paired or "
            "gowerkit.matrix for tables."
        )
    return table


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")


def _from_array(array: Any, title: str) -> Table:
    if array.dtype.names and array.ndim == 1:
        return Table(array.dtype.names, len(array), array.__getitem__, title)
    if array.ndim != 2:
        raise GowerError(
            f"An array must have rows and columns, not the shape {array.shape}. "
            "For a single column use array.reshape(-1, 1)."
        )
    array = np.asarray(array) if isinstance(array, np.matrix) else array
    return Table(range(array.shape[1]), len(array), lambda at: array[:, at], title, True)


def _from_mapping(columns: Mapping[Name, Any], title: str) -> Table:
    rows = None
    for name, values in columns.items():
        if _is_scalar(values) or isinstance(values, Mapping | set):
            raise GowerError(
                f"Column {name!r} must be a sequence with one value a row, not {values!r:.60}."
            )
        rows = len(values) if rows is None else rows
        if len(values) != rows:
            raise GowerError(
                f"Column {name!r} has {counted(len(values), 'row')}, but "
                f"{next(iter(columns))!r} has {rows}. Fill the shorter one with None."
            )
    return Table(columns, rows or 0, columns.__getitem__, title)


def record_fields(record: Any) -> Any:
    """A record as a mapping, or as a sequence if its cells have no names; None if it is none."""
    if isinstance(record, Mapping):
        return record
    if hasattr(record, "_asdict"):
        return record._asdict()
    if isinstance(record, np.void) and record.dtype.names:
        return {name: record[name] for name in record.dtype.names}
    if dataclasses.is_dataclass(record):
        return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    if nw.dependencies.is_pandas_like_series(record):
        return dict(record.items())
    return record if isinstance(record, COLLECTIONS) else None


def _from_records(records: Sequence[Any], title: str) -> Table:
    if not set(map(type, records)) <= {dict, list, tuple}:
        records = [record_fields(record) for record in records]
    named = bool(records) and isinstance(records[0], Mapping)
    for row, record in enumerate(records):
        if record is None or isinstance(record, Mapping) != named:
            raise GowerError(
                f"Row {row} is not a record{' like row 0' * bool(row)}. Give a list of mappings "
                "from column name to value, or a list of rows of equal length."
            )
        if not named and len(record) != len(records[0]):
            raise GowerError(
                f"Row {row} has {counted(len(record), 'value')}, but row 0 has {len(records[0])}. "
                "Fill the shorter one with None."
            )
    if named:
        names = dict.fromkeys(chain.from_iterable(records))
        return Table(names, len(records), lambda name: [row.get(name) for row in records], title)
    positions = range(len(records[0]) if records else 0)
    return Table(positions, len(records), lambda at: [row[at] for row in records], title, True)
