"""Sets, whose gap is the Jaccard distance. The first plane holds the size."""

from typing import Any

import numpy as np

from ..jit import inline
from ..lanes import (
    LANES,
    Lanes,
    as_words,
    count_ones,
    load,
    one_bit,
    read,
    spread,
    spread_part,
    to_floats,
    where,
)
from ..terms import Floats
from .form import Form, or_fill


class BitSet(Form):
    """After the size come words with one bit a member."""

    on_a_line = False

    @staticmethod
    @inline
    def gap(x: Any, i: int, y: Any, j: int, run: Any, factor: Any) -> Lanes:
        shared = spread_part(0)
        for at in range(LANES, run.y_planes * LANES, LANES):
            shared = shared + count_ones(as_words(read(x, i + at)) & as_words(read(y, j + at)))
        return _jaccard(read(x, i), read(y, j), to_floats(shared), factor)

    @staticmethod
    @inline
    def least_gap(value: Any, box: Any, step: Any) -> Lanes:
        size, lacking = value[0], to_floats(count_ones(value[2] & box.lacking))
        larger = max(size, box.low)
        return (larger - min(size - lacking, box.high)) / larger

    @staticmethod
    @inline
    def words(first: Lanes, floats: Floats, start: int, planes: int) -> Lanes:
        words = spread(0)
        for plane in range(1, planes):
            words = words | as_words(load(floats, start + plane * LANES))
        return words


class ListSet(BitSet):
    """After the size come the members' codes."""

    padding = np.nan
    summed_as = BitSet

    @staticmethod
    @inline
    def gap(x: Any, i: int, y: Any, j: int, run: Any, factor: Any) -> Lanes:
        shared = spread_part(0)
        for y_plane in range(1, run.y_planes):
            member = read(y, j + y_plane * LANES)
            for x_plane in range(1, run.x_planes):
                shared = where(read(x, i + x_plane * LANES) == member, shared + 1, shared)
        return _jaccard(read(x, i), read(y, j), to_floats(shared), factor)

    @staticmethod
    @inline
    def words(first: Lanes, floats: Floats, start: int, planes: int) -> Lanes:
        words = spread(0)
        for plane in range(1, planes):
            words = words | one_bit(load(floats, start + plane * LANES))
        return words

    @staticmethod
    def cost(x_planes: int, y_planes: int) -> float:
        return 1.4 * x_planes * y_planes


@inline
def _jaccard(a: Lanes, b: Lanes, shared: Lanes, factor: Any) -> Lanes:
    return or_fill((a + b - 2.0 * shared) / max(a + b - shared, 1.0), factor)
