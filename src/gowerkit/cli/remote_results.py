"""The tables that subcommands write, as a Dask task for each partition."""

from typing import Any

import numpy as np
import polars as pl

from ..dask.partitions import Partitions, task
from .results import neighbor_table


def labelled_parts(table: Partitions, column: str, labels: Any) -> list[Any]:
    """The table's rows, with a Dask array of labels as one more column."""
    pairs = zip(table, labels.to_delayed(optimize_graph=False), strict=True)
    return [task(_labelled)(piece.frame, column, own) for piece, own in pairs]


def _labelled(frame: Any, column: str, labels: Any) -> Any:
    return pl.from_pandas(frame).with_columns(pl.Series(column, labels))


def neighbor_parts(table: Partitions, queries: Partitions, found: Any, id: str | None) -> list[Any]:
    """The list of neighbours, from the two Dask arrays of a search."""
    names = [task(_names)(piece.frame, piece.start, id) for piece in table]
    blocks = (array.to_delayed(optimize_graph=False)[:, 0] for array in found)
    parts = []
    for piece, distances, indices in zip(queries, *blocks, strict=True):
        pairs = zip(names, table, strict=True) if id else ()
        looked_up = [task(_look_up)(own, each.start, indices) for own, each in pairs]
        own = task(_names)(piece.frame, piece.start, id)
        parts.append(task(_listed)(distances, indices, own, looked_up))
    return parts


def _names(frame: Any, start: int, column: str | None) -> pl.Series:
    if column in frame.columns:
        return pl.Series(frame[column])
    return pl.Series(start + np.arange(len(frame)))


def _look_up(names: pl.Series, start: int, indices: Any) -> tuple[Any, pl.Series]:
    """Which of the neighbours found lie in one partition, and their names."""
    rows = indices[indices >= 0] - start
    places = np.flatnonzero((rows >= 0) & (rows < len(names)))
    return places, names.gather(rows[places])


def _listed(distances: Any, indices: Any, names: pl.Series, looked_up: list[Any]) -> Any:
    if not looked_up:
        return neighbor_table(distances, indices, names, indices[indices >= 0])
    places, found = zip(*looked_up, strict=True)
    return neighbor_table(
        distances, indices, names, pl.concat(found).gather(np.concatenate(places).argsort())
    )
