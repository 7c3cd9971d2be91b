"""Rows picked from several of the caller's tables, as one table of their type."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from narwhals import dependencies as libraries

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
        pd = libraries.get_pandas()
        rows = pd.concat(given).take(positions).reset_index(drop=True)
        return pd.concat([pd.DataFrame(added), rows], axis=1)
    if all(map(libraries.is_polars_dataframe, given)):
        pl = libraries.get_polars()
        return pl.DataFrame(added).hstack(pl.concat(given, how="diagonal_relaxed")[positions])
    columns: dict[Any, list[Any]] = {name: values.tolist() for name, values in added.items()}
    for name in dict.fromkeys(name for table in tables for name in table.names):
        cells: list[Any] = []
        for table in tables:
            every = np.arange(table.rows)
            cells += cells_at(table.raw(name), every) if name in table else [None] * table.rows
        columns[name] = [cells[position] for position in positions.tolist()]
    return columns
