"""Sets of codes as the planes of a term, for `Tags` and `Text`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._util.distinct import MIXER
from ..engine import forms
from ..engine.jit import inline, kernel
from ..engine.lanes import BLOCK, NO_CODE
from ..engine.terms import Floats, Integers, Term

_MOST_WORDS = 4  # of bits; a rule of thumb


class Sets(NamedTuple):
    """Planes with a place for each set, and a last one for a gap."""

    planes: Floats
    lists: NDArray[np.int32] | None

    @classmethod
    def of(cls, codes: Integers, starts: Integers, vocabulary: int) -> "Sets":
        """Set s holds the distinct `codes[starts[s] : starts[s + 1]]`, which are in order and
        below `vocabulary`. Any may be -1 instead, for a member that counts in the size alone."""
        codes, sizes = codes.astype(np.int32, copy=False), np.diff(starts)
        words = -(-vocabulary // 64)
        planes = np.zeros((1 + words if words <= _MOST_WORDS else 3, len(starts)))
        planes[0] = np.append(sizes, np.nan)
        if words <= _MOST_WORDS:
            _set_bits(codes, starts, planes[1:].view(np.int64))
            return cls(planes, None)
        _set_bits(codes, starts, planes[2:].view(np.int64))
        lists = np.full(int((sizes // BLOCK + 1).sum()) * BLOCK, NO_CODE, np.int32)
        slots = np.full(2 << len(sizes).bit_length(), -1)
        return cls(planes, lists[: _write_lists(codes, starts, slots, lists, planes[1])])

    def term(self, chosen: Integers, asymmetric: bool) -> Term:
        """For rows that have these sets, or -1 for a gap."""
        form = forms.BitSet if self.lists is None else forms.ListSet
        planes = tuple(self.planes.take(chosen, axis=1))
        return Term(form, planes, asymmetric=asymmetric, lists=self.lists)


@kernel
def _set_bits(codes: NDArray[np.int32], starts: Integers, words: NDArray[np.int64]) -> None:
    """With a single word, codes that are equal modulo 64 share a bit."""
    for own in range(len(starts) - 1):
        for at in range(starts[own], starts[own + 1]):
            if codes[at] >= 0:
                words[min(codes[at] >> 6, len(words) - 1), own] |= 1 << (codes[at] & 63)


@kernel
def _write_lists(
    codes: NDArray[np.int32],
    starts: Integers,
    slots: NDArray[np.int64],
    lists: NDArray[np.int32],
    places: Floats,
) -> int:
    """Equal sets share one list, so that equal rows have equal planes. `slots` is a hash table of
    the lists' places. Returns the length that is used."""
    used = 0
    for own in range(len(starts) - 1):
        end, mixed = used, np.uint64(0)
        for at in range(starts[own], starts[own + 1]):
            if codes[at] >= 0:
                lists[end], mixed = codes[at], (mixed + np.uint64(codes[at] + 1)) * MIXER
                end += 1
        slot = np.int64(mixed >> np.uint64(32)) & (len(slots) - 1)
        while slots[slot] >= 0 and not _are_equal(lists, slots[slot], used):
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot] = used
            used += ((end - used) // BLOCK + 1) * BLOCK
        else:
            for at in range(used, end):
                lists[at] = NO_CODE
        places[own] = slots[slot]
    return used


@inline
def _are_equal(lists: NDArray[np.int32], one: int, other: int) -> bool:
    while lists[one] == lists[other] != NO_CODE:
        one, other = one + 1, other + 1
    return bool(lists[one] == lists[other])
