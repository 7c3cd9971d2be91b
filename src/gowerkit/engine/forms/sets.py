"""Sets, whose gap is the Jaccard distance. The first plane holds the size."""

from typing import Any

import numpy as np

from ..jit import inline
from ..lanes import (
    LANES,
    Lanes,
    as_words,
    count_ones,
    lane,
    load,
    lowest_bit,
    read,
    spread,
    spread_part,
    to_bits,
    to_floats,
    where,
    with_lane,
)
from ..terms import Floats
from .form import Form, or_fill

_CODES = 3  # the first plane of a list's members


class BitSet(Form):
    """After the size come words with one bit a member."""

    on_a_line = False

    @staticmethod
    @inline
    def gap(x: Any, i: int, y: Any, j: int, run: Any, factor: Any, lists: Any) -> Lanes:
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
    """After the size come a start in the term's `lists`, a word with a bit for each member modulo
    64, and the members' codes. A long set has a start and no codes, and a short one the reverse."""

    padding = np.nan
    summed_as = BitSet

    @staticmethod
    @inline
    def gap(x: Any, i: int, y: Any, j: int, run: Any, factor: Any, lists: Any) -> Lanes:
        shared = spread_part(0)
        for y_plane in range(_CODES, run.y_planes):
            member = read(y, j + y_plane * LANES)
            for x_plane in range(_CODES, run.x_planes):
                shared = where(read(x, i + x_plane * LANES) == member, shared + 1, shared)
        a, b = read(x, i + LANES), read(y, j + LANES)
        long = to_bits((a == a) | (b == b))
        while long:
            at = lowest_bit(long)
            long &= long - 1
            ours, theirs = (
                (lists[0], lane(a, at) + factor.x_lists),
                (lists[1], lane(b, at) + factor.y_lists),
            )
            if ours[1] == ours[1]:
                count = _shared_with_long(ours, theirs, y, j, run.y_planes, at)
            else:
                count = _shared_with_long(theirs, ours, x, i, run.x_planes, at)
            shared = with_lane(shared, at, count)
        return _jaccard(read(x, i), read(y, j), to_floats(shared), factor)

    @staticmethod
    @inline
    def words(first: Lanes, floats: Floats, start: int, planes: int) -> Lanes:
        return as_words(load(floats, start + 2 * LANES))

    @staticmethod
    def cost(x_planes: int, y_planes: int) -> float:
        return 1.4 * (x_planes - _CODES + 1) * (y_planes - _CODES + 1)


@inline
def _shared_with_long(long: Any, other: Any, source: Any, offset: int, planes: int, at: int) -> int:
    """`long` and `other` are lists and a start in them. `source` has the other's planes."""
    (lists, start), count = other, 0
    is_short = start != start
    for member in range(planes - _CODES if is_short else int(lists[int(start)])):
        if is_short:
            code = lane(read(source, offset + (_CODES + member) * LANES), at)
        else:
            code = lists[int(start) + 1 + member]
        count += _holds(long[0], int(long[1]), code)
    return count


@inline
def _holds(lists: Floats, start: int, code: float) -> int:
    low, size = start + 1, int(lists[start])
    while size > 1:
        half = size >> 1
        low, size = low + half * int(lists[np.uintp(low + half)] <= code), size - half
    return int(lists[np.uintp(low)] == code)


@inline
def _jaccard(a: Lanes, b: Lanes, shared: Lanes, factor: Any) -> Lanes:
    return or_fill((a + b - 2.0 * shared) / max(a + b - shared, 1.0), factor)
