"""Sets, whose gap is the Jaccard distance. The first plane holds the size."""

from typing import Any

import numpy as np

from ..arrays import Floats
from ..jit import inline
from ..lanes import (
    BLOCK,
    LANES,
    NO_CODE,
    Lanes,
    as_words,
    count_common,
    count_ones,
    in_lane,
    load,
    lowest_bit,
    read,
    spread,
    spread_part,
    to_bits,
    to_floats,
    with_lane,
)
from .form import Form, or_fill

_WORD = 2 * LANES  # the offset of a list's word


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
    def least_gap(value: Any, box: Any, rule: Any) -> Lanes:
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
    """After the size come the start of the set's list in the term's `lists`, and a word with a bit
    for each member modulo 64.

    A list holds the members' codes in order. Then NO_CODE, once at least, fills up its last block.
    """

    summed_as = BitSet

    @staticmethod
    @inline
    def gap(x: Any, i: int, y: Any, j: int, run: Any, factor: Any, lists: Any) -> Lanes:
        if len(lists[2]):
            counted = read(lists[2], int(factor.shared) + j % LANES)
            return _jaccard(read(x, i), read(y, j), to_floats(counted), factor)
        shared = spread_part(np.uint32(0))
        may_share = to_bits((as_words(read(x, i + _WORD)) & as_words(read(y, j + _WORD))) != 0)
        while may_share:
            at = lowest_bit(may_share)
            may_share &= may_share - 1
            one, other = _start(x, i, at, factor.x_lists), _start(y, j, at, factor.y_lists)
            shared = with_lane(shared, at, _count_shared(lists[0], one, lists[1], other))
        return _jaccard(read(x, i), read(y, j), to_floats(shared), factor)

    @staticmethod
    @inline
    def words(first: Lanes, floats: Floats, start: int, planes: int) -> Lanes:
        return as_words(load(floats, start + _WORD))

    @staticmethod
    def cost(x_planes: int, y_planes: int) -> float:
        return 100.0


@inline
def _start(source: Any, offset: int, at: int, first: float) -> int:
    floats, place = in_lane(source, offset + LANES, at)
    return int(floats.flat[place] + first)


@inline
def _count_shared(x: Any, i: int, y: Any, j: int) -> int:
    """Merges two lists a block at a time."""
    count: int = 0
    while True:
        count += count_common(x, i, y, j)
        a, b = x[np.uintp(i + BLOCK - 1)], y[np.uintp(j + BLOCK - 1)]
        if a == NO_CODE and b == NO_CODE:
            return count
        i, j = i + BLOCK * int(a <= b), j + BLOCK * int(b <= a)


@inline
def _jaccard(a: Lanes, b: Lanes, shared: Lanes, factor: Any) -> Lanes:
    return or_fill((a + b - 2.0 * shared) / max(a + b - shared, 1.0), factor)
