"""A table as lazy partitions of known length."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
import pandas as pd

from .._internal import read_rows, read_table
from ..errors import GowerError
from .order import fingerprint, refuse_shuffled, unchanged

_FAN_IN = 8


class Partition(NamedTuple):
    frame: Any  # a Delayed
    start: int
    rows: int
    title: str

    def apply(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """A Delayed of `function(table, *arguments)`, whose errors name this partition."""
        key = f"{function.__name__}-{uuid4().hex}"  # so that the dashboard names the work
        return task(_apply)(function, self.frame, self.title, *arguments, dask_key_name=key)


@dataclass(frozen=True)
class Partitions:
    """The partitions that are not empty."""

    partitions: list[Partition]

    @classmethod
    def of(cls, table: Any) -> "Partitions":
        """Counts the rows, which takes a pass over a Dask DataFrame."""
        if isinstance(table, Partitions):
            return table
        if not dask.is_dask_collection(table):
            local = read_rows(table)
            return cls(
                [
                    Partition(
                        dask.delayed(local.copy(local.names), traverse=False), 0, local.rows, ""
                    )
                ]
            )
        if not hasattr(table, "columns"):
            raise GowerError(f"A {type(table).__name__} is no table. Give a Dask DataFrame.")
        refuse_shuffled(table)
        frames = table.to_delayed()
        marks = dask.compute(*map(task(fingerprint), frames))
        lengths = [length for length, _ in marks]
        if not sum(lengths):
            raise GowerError("The table is empty: it has no rows. Give at least one.")
        partitions = []
        for at, start in enumerate(accumulate(lengths[:-1], initial=0)):
            if lengths[at]:
                frame = task(unchanged)(frames[at], marks[at], title := f"partition {at}")
                partitions.append(Partition(frame, start, lengths[at], title))
        return cls(partitions)

    def __iter__(self) -> Iterator[Partition]:
        return iter(self.partitions)

    @property
    def rows(self) -> int:
        return self.partitions[-1].start + self.partitions[-1].rows

    def taken(self, positions: Any) -> Any:
        """A Delayed frame of the rows at sorted positions, given as an array or a range."""
        parts = []
        for piece in self.partitions:
            if isinstance(positions, range):
                low = max(0, positions.start - piece.start)
                rows = range(low, min(piece.rows, positions.stop - piece.start))
            else:
                low, high = np.searchsorted(positions, [piece.start, piece.start + piece.rows])
                rows = positions[low:high] - piece.start
            if len(rows):
                parts.append(task(_take)(piece.frame, rows))
        return parts[0] if len(parts) == 1 else task(pd.concat)(parts)

    def stacked(self, results: Sequence[Any], dtype: Any, *width: int) -> Any:
        """A Dask array from a Delayed array for each piece."""
        pairs = zip(results, self.partitions, strict=True)
        return da.concatenate(
            [da.from_delayed(r, (piece.rows, *width), dtype) for r, piece in pairs]
        )


def _apply(function: Callable[..., Any], frame: Any, title: str, *arguments: Any) -> Any:
    return function(read_table(frame, title), *arguments)


def _take(frame: Any, rows: Any) -> Any:
    return frame.take(np.asarray(rows))


def task(function: Callable[..., Any]) -> Callable[..., Any]:
    return dask.delayed(function)  # type: ignore[no-any-return]


def opaque(value: Any) -> Any:
    """An argument for many tasks, which is stored once and which Dask must not look into."""
    return dask.delayed(value, traverse=False)


def reduced(merge: Callable[..., Any], parts: Sequence[Any], *arguments: Any) -> Any:
    """`merge(list, *arguments)` applied in a tree that keeps the parts' order."""
    while True:
        starts = range(0, len(parts), _FAN_IN)
        parts = [task(merge)(list(parts[at : at + _FAN_IN]), *arguments) for at in starts]
        if len(parts) == 1:
            return parts[0]
