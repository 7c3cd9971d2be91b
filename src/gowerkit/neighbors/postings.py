"""An inverted index of a table's sets: for each token (a tag or a trigram), the rows that hold it.

A rare token lists its rows' places, and a common one has a bitmap. A bitmap is made of blocks of
LANES words. Bit b of the word in lane l stands for lane l of the block's leaf b, so that a shift
and a mask give a whole leaf.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.forms import ListSet
from ..engine.jit import kernel
from ..engine.lanes import LANES, NO_CODE
from ..engine.layout import Packed, Slot, aligned
from ..engine.scheduler import Scheduler
from ..engine.terms import Floats, Integers

MOST_TOKENS = 2**15  # in a row, so that weighted counts fit 16 bits
NO_BITMAP = -1
_RARE = 128  # rows for each that holds the token; from there on, its list is quicker than a bitmap

_TERM = np.dtype(
    [*((name, "i8") for name in ("slot", "first_token", "tokens")), ("weight", "f8")], align=True
)


class Postings(NamedTuple):
    """The tokens of all the terms are numbered in one sequence."""

    terms: NDArray[Any]
    sizes: NDArray[Any]  # of the sets, [leaf, term, lane], with 0 for a gap
    starts: NDArray[np.int64]  # a rare token's places lie between two of these
    places: NDArray[np.uint32]
    bitmap_of: NDArray[np.int64]  # each token's row of `bitmaps`, or NO_BITMAP
    bitmaps: NDArray[Any]  # in words of 8 bits, or of 16 if a set is too long to be counted in 8


def has_postings(term: Any) -> bool:
    return term.form is ListSet


def build_postings(table: Packed, scheduler: Scheduler) -> Postings | None:
    """None if the table has no sets that are kept as lists."""
    slots = {at: slot for at, slot in enumerate(table.slots) if has_postings(slot.term)}
    longest = np.nan_to_num([slot.high for slot in slots.values()])
    if not slots or longest.sum() >= MOST_TOKENS:
        return None
    floats, own = table.panels.floats, list(slots.values())
    rows, word = len(floats) * LANES, np.uint8 if longest.max() < 256 else np.uint16
    scheduler = scheduler.for_work(100 * rows * longest.sum())
    lists = own[0].term.lists
    assert lists is not None
    ends = [*(slot.first_list for slot in own[1:]), len(lists)]

    def count(at: int) -> Integers:
        codes = lists[own[at].first_list : ends[at]]
        holders = np.zeros(codes.max(initial=-1, where=codes != NO_CODE) + 1, np.int64)
        _count_holders(*_sets(floats, own[at], lists), holders)
        return holders

    counts = scheduler.map(count, range(len(own)))
    holders, firsts = np.concatenate(counts), np.cumsum([0, *map(len, counts)])
    is_common = holders * _RARE > rows
    starts = np.append(0, np.cumsum(np.where(is_common, 0, holders)))
    blocks = -(-len(floats) // np.iinfo(word).bits)
    weights = (slot.term.weight for slot in own)
    postings = Postings(
        np.array([*zip(slots, firsts, map(len, counts), weights, strict=False)], _TERM),
        aligned((len(floats), len(own), LANES), word),
        starts,
        np.empty(starts[-1], np.uint32),
        np.where(is_common, np.cumsum(is_common) - 1, NO_BITMAP),
        aligned((int(is_common.sum()), blocks * LANES), word),
    )
    postings.sizes[:] = np.fmax(floats[:, [slot.first_float for slot in own]], 0)
    postings.bitmaps.fill(0)
    cursors = starts.copy()
    scheduler.run(
        lambda at: _post(*_sets(floats, own[at], lists), firsts[at], postings, cursors),
        range(len(own)),
    )
    return postings


def _sets(floats: Floats, slot: Slot, lists: NDArray[np.int32]) -> tuple[Any, Integers]:
    """The term's lists, and where that of each place starts, or -1 for a gap."""
    sizes, starts = (floats[:, slot.first_float + plane].ravel() for plane in range(2))
    return lists[slot.first_list :], np.where(sizes == sizes, starts, -1).astype(np.int64)


@kernel
def _count_holders(lists: NDArray[np.int32], starts: Integers, holders: Integers) -> None:
    for at in starts:
        while at >= 0 and lists[at] != NO_CODE:
            holders[lists[at]] += 1
            at += 1


@kernel
def _post(
    lists: NDArray[np.int32], starts: Integers, first: int, postings: Postings, cursors: Integers
) -> None:
    bits = 8 * postings.bitmaps.itemsize
    for place, at in enumerate(starts):
        block, bit = divmod(place // LANES, bits)
        while at >= 0 and lists[at] != NO_CODE:
            token, at = first + lists[at], at + 1
            if postings.bitmap_of[token] == NO_BITMAP:
                postings.places[cursors[token]] = place
                cursors[token] += 1
            else:
                word = block * LANES + place % LANES
                postings.bitmaps[postings.bitmap_of[token], word] |= 1 << bit
