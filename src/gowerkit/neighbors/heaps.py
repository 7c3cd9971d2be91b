"""Each query's best rows so far, as a heap with the worst on top. Ties go to the lower row."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._util.machine import require_memory
from .._util.result_table import counted
from ..engine.jit import inline
from ..engine.lanes import to_bits
from ..engine.terms import Floats

NO_ROW = 2**53  # after every real one
ANY_DISTANCE = 2.0  # beyond every real one
BYTES_A_NEIGHBOUR = 16


class Heaps(NamedTuple):
    """Query q owns the places from starts[q] to starts[q + 1]."""

    distances: Floats
    rows: NDArray[np.int64]
    starts: NDArray[np.int64]


def heaps_for(queries: int, k: int) -> Heaps:
    what = f"Finding {counted(k, 'neighbour')} for {counted(queries, 'row')}"
    require_memory(queries * k * BYTES_A_NEIGHBOUR, what, "Lower k, or query in batches.")
    return empty_heaps(np.arange(queries + 1, dtype=np.int64) * k)


def empty_heaps(starts: NDArray[np.int64]) -> Heaps:
    return Heaps(np.empty(starts[-1]), np.empty(starts[-1], np.int64), starts)


@inline
def replace_worst(heaps: Heaps, start: int, size: int, distance: float, row: int) -> None:
    distances, rows, at = heaps.distances, heaps.rows, np.uintp(start)
    first, end, one = np.uintp(start), np.uintp(start + size), np.uintp(1)
    while at + (at - first) + one < end:
        child = at + (at - first) + one
        other = min(child + one, end - one)
        child += np.uintp(is_worse(distances[other], rows[other], distances[child], rows[child]))
        if not is_worse(distances[child], rows[child], distance, row):
            break
        distances[at], rows[at] = distances[child], rows[child]
        at = child
    distances[at], rows[at] = distance, row


@inline
def is_worse(distance: float, row: int, other_distance: float, other_row: int) -> bool:
    return (distance > other_distance) | ((distance == other_distance) & (row > other_row))


@inline
def improving(distances: Any, rows: Any, limit: Any, limit_row: Any) -> int:
    """A bit for each lane that is better than its limit."""
    return int(to_bits((distances < limit) | ((distances == limit) & (rows < limit_row))))


@inline
def sort_heap(heaps: Heaps, start: int, size: int) -> None:
    """Best first, with NaN and -1 in the places that no row took."""
    for last in range(start + size - 1, start - 1, -1):
        distance, row = heaps.distances[start], heaps.rows[start]
        replace_worst(heaps, start, last - start, heaps.distances[last], heaps.rows[last])
        heaps.distances[last], heaps.rows[last] = (np.nan, -1) if row == NO_ROW else (distance, row)
