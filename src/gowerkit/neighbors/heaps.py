"""Each query's best rows so far, as a heap with the worst on top. Ties go to the lower row."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.jit import inline
from ..engine.terms import Floats

NO_ROW = 2**53  # after every real one


class Heaps(NamedTuple):
    """Query q owns the places from starts[q] to starts[q + 1]."""

    distances: Floats
    rows: NDArray[np.int64]
    starts: NDArray[np.int64]


@inline
def replace_worst(heaps: Heaps, start: int, size: int, distance: float, row: int) -> None:
    distances, rows, at = heaps.distances, heaps.rows, np.uintp(start)
    first, end, one = np.uintp(start), np.uintp(start + size), np.uintp(1)
    while at + (at - first) + one < end:
        child = at + (at - first) + one
        other = min(child + one, end - one)
        child += np.uintp(_is_worse(distances[other], rows[other], distances[child], rows[child]))
        if not _is_worse(distances[child], rows[child], distance, row):
            break
        distances[at], rows[at] = distances[child], rows[child]
        at = child
    distances[at], rows[at] = distance, row


@inline
def _is_worse(distance: float, row: int, other_distance: float, other_row: int) -> bool:
    return (distance > other_distance) | ((distance == other_distance) & (row > other_row))


@inline
def sort_heap(heaps: Heaps, start: int, size: int) -> None:
    """Best first, with NaN and -1 in the places that no row took."""
    for last in range(start + size - 1, start - 1, -1):
        distance, row = heaps.distances[start], heaps.rows[start]
        replace_worst(heaps, start, last - start, heaps.distances[last], heaps.rows[last])
        heaps.distances[last], heaps.rows[last] = (np.nan, -1) if row == NO_ROW else (distance, row)
