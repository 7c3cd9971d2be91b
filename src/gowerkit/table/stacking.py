"""Rows picked from several of the caller's tables, as one table of their type."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from narwhals import dependencies as libraries

from ..errors import GowerError, Place
from .column import Integers
from .filling import cells_at
from .table import Table


def stacked_rows(
    given: Sequence[Any], tables: Sequence[Table], positions: Integers, added: Mapping[str, Any]
) -> Any:
    """The `added` columns, then the rows at those positions of the tables laid end to end.

    `tables` are the `given` ones as they were read. A column that one lacks has gaps there. Unless
    all are pandas frames or all are Polars frames, the result is a dict of columns.
    """
    given = [d if t.collected is None else t.collected for d, t in zip(given, tables, strict=True)]
    if all(map(libraries.is_pandas_dataframe, given)):
        return _of_pandas(given, positions, added)
    if all(map(libraries.is_polars_dataframe, given)):
        return _of_polars(given, positions, added)
    columns: dict[Any, list[Any]] = {name: values.tolist() for name, values in added.items()}
    for name in dict.fromkeys(name for table in tables for name in table.names):
        cells: list[Any] = []
        for table in tables:
            every = np.arange(table.rows)
            cells += cells_at(table.raw(name), every) if name in table else [None] * table.rows
        columns[name] = [cells[position] for position in positions.tolist()]
    return columns


def _of_pandas(frames: Sequence[Any], positions: Integers, added: Mapping[str, Any]) -> Any:
    pd, shared = libraries.get_pandas(), set.intersection(*(set(frame) for frame in frames))
    frames = [frame.copy(deep=False) for frame in frames]
    for frame in frames:
        for name, dtype in frame.dtypes.items():
            if name not in shared and dtype.kind in "iub":  # gaps would round long keys to floats
                frame[name] = frame[name].convert_dtypes()
    rows = pd.concat(frames).take(positions)
    whole = pd.concat([pd.DataFrame(added), rows.reset_index(drop=True)], axis=1)
    has_names = any(f.index.name is not None or f.index.dtype.kind not in "iu" for f in frames)
    return whole.set_axis(rows.index) if has_names else whole


def _of_polars(frames: Sequence[Any], positions: Integers, added: Mapping[str, Any]) -> Any:
    pl, columns = libraries.get_polars(), []
    for name in dict.fromkeys(name for frame in frames for name in frame.columns):
        parts = [
            frame.select(name) if name in frame else pl.DataFrame({name: [None] * len(frame)})
            for frame in frames
        ]
        types = {part.dtypes[0] for part in parts} - {pl.Null}
        if len(types) > 1:  # different lists of labels have no common type but text
            parts = [part.with_columns(pl.selectors.enum().cast(pl.String)) for part in parts]
        try:
            columns.append(pl.concat(parts, how="vertical_relaxed").to_series().gather(positions))
        except pl.exceptions.PolarsError:
            held = " and ".join(sorted(map(str, types)))
            raise GowerError(
                Place(name), f" holds {held}, which fit in no one column. Rename or convert one."
            ) from None
    return pl.DataFrame(added).hstack(columns)
