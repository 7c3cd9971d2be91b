"""Simple passes over a long table, shared out by column or by stretch of rows.

NumPy releases the GIL for each of them. A short table, or one without a scheduler, stays on the
calling thread at no further cost.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._util.distinct import row_hashes
from .arrays import Floats, Integers
from .scheduler import Scheduler, spans

Item = TypeVar("Item")
Result = TypeVar("Result")

# Rules of thumb.
LONG = 100_000  # rows; a pass over fewer takes less time than starting a thread
STRETCH = 2**15  # rows, whose temporary arrays stay in the cache; a whole number of panels
_BANDS, _SAMPLED_A_BAND = 16, 64


def by_column(
    work: Callable[[Item], Result], columns: Iterable[Item], rows: int, scheduler: Scheduler | None
) -> dict[Item, Result]:
    """Each column's result. `work` must not warn, as threads would mix up the order."""
    if scheduler is None or rows < LONG:
        return {column: work(column) for column in columns}
    listed = list(columns)
    return dict(zip(listed, scheduler.quiet().map(work, listed), strict=True))


def by_rows(
    work: Callable[[slice], Result], rows: int, scheduler: Scheduler | None
) -> list[Result]:
    """Each stretch's result. The stretches do not depend on the number of threads."""
    if scheduler is None or rows < LONG:
        return [work(slice(0, rows))]
    return scheduler.quiet().map(work, [slice(*span) for span in spans(rows, STRETCH)])


def from_stretches(
    work: Callable[[slice], NDArray[Any]], rows: int, scheduler: Scheduler | None
) -> NDArray[Any]:
    """The arrays that `work` gives for the stretches, end to end."""
    parts = by_rows(work, rows, scheduler)
    return np.concatenate(parts) if len(parts) > 1 else parts[0]


def hash_rows(
    planes: Sequence[Floats], scheduler: Scheduler | None, seeds: Integers | None = None
) -> NDArray[np.uint64]:
    own = np.zeros(len(planes[0]), np.uint64) if seeds is None else seeds
    return from_stretches(
        lambda rows: row_hashes((plane[rows] for plane in planes), own[rows]), len(own), scheduler
    )


def stable_order(values: NDArray[Any], scheduler: Scheduler | None) -> Integers:
    """A stable `argsort`. Each task sorts one band of values, as in a sample sort."""
    if scheduler is None or len(values) < LONG:
        return np.argsort(values, kind="stable")
    sample = np.sort(values[:: max(1, len(values) // (_BANDS * _SAMPLED_A_BAND))])
    edges = sample[_SAMPLED_A_BAND::_SAMPLED_A_BAND][: _BANDS - 1]

    def bands_of(rows: slice) -> NDArray[np.uint8]:
        bands = np.zeros(rows.stop - rows.start, np.uint8)
        for edge in edges[edges == edges]:
            bands += ~(values[rows] < edge)  # which puts NaN last
        return bands

    def sort_band(band: int) -> Integers:
        rows = np.flatnonzero(bands == band)
        own = values[rows]
        order: Integers = np.argsort(own)
        # The unstable sort is several times quicker, and leaves only the ties to put in order.
        own = own[order]
        ranks = np.cumsum(np.append(False, (own[1:] != own[:-1]) & (own[:-1] == own[:-1])))
        order = np.sort(ranks[: len(rows)] * len(rows) + order) % max(1, len(rows))
        return np.asarray(rows[order])

    bands = from_stretches(bands_of, len(values), scheduler)
    return np.concatenate(scheduler.quiet().map(sort_band, range(len(edges) + 1)))
