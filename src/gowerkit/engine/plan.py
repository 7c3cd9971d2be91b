"""What the kernel must do to compare two packed tables, and no more.

A plan leaves out caps and denominators that cannot change the result, so it affects speed only:
a pair of rows gets the same bits whichever tables they come in.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .forms import SCORED_FORMS
from .lanes import LANES
from .layout import Packed, Slot
from .terms import FILL_STEPS

# Neighbouring terms that take the same instructions. x and y are offsets within a panel.
_RUN = np.dtype(
    [(name, "i8") for name in ("form", "x_planes", "y_planes", "x", "y", "start", "stop")],
    align=True,
)
_FACTOR = np.dtype(
    [(name, "f8") for name in ("cap", "scale", "if_missing", "x_lists", "y_lists", "shared")],
    align=True,
)
_FILL = np.dtype([("offset", "i4"), ("steps", "u4")], align=True)
_STATE = np.dtype([("x", "i8"), ("y", "i8"), ("presence", "f8")], align=True)
_NO_LISTS = np.empty(0, np.int32)


class Plan(NamedTuple):
    labels: int  # terms kept in bytes
    first_label: int  # those before it are traits without gaps, which are read as bits
    traits: int  # the planes of those bits
    label_gaps: bool  # whether any of them has a missing value
    fills: NDArray[Any]  # of those that have one and count it
    runs: NDArray[Any]  # of the terms kept in floats
    factors: NDArray[Any]  # one for each of those; a run covers factors[start:stop]
    x_lists: NDArray[np.int32]  # of all the terms, which each find theirs from their factor
    y_lists: NDArray[np.int32]
    presence: float  # the part of the denominator that is the same for all pairs
    states: NDArray[Any]  # the other terms of the denominator
    unit_states: int  # how many of these, listed first, have a presence of 1
    # A search that knows how many members one panel's lists share with the row puts that here,
    # [term with lists, lane].
    shared: NDArray[np.uint16] = np.empty((0, LANES), np.uint16)

    @property
    def divisor(self) -> float:
        """The denominator, if all pairs have the same, or else 1."""
        return 1.0 if len(self.states) or self.traits else self.presence or 1.0

    def cost(self) -> float:
        """A rough time for one pair, in units of one complete numeric column.

        The factors are rules of thumb. They size tasks and choose between exact methods.
        """
        floats = sum(
            (stop - start) * SCORED_FORMS[form].cost(x_planes, y_planes)
            for form, x_planes, y_planes, _, _, start, stop in self.runs.tolist()
        )
        weighted = len(self.states) - self.unit_states
        in_bytes = (
            self.labels - self.first_label + 2 * self.traits + len(self.fills) + self.unit_states
        )
        return float(3 + floats + weighted + 0.3 * in_bytes)


def make_plan(x: Packed, y: Packed) -> Plan:
    return plan_for(x.slots, y.slots)


def plan_for(x: list[Slot], y: list[Slot], as_bits: bool = True) -> Plan:
    """Without `as_bits`, traits are read one by one, as the nodes of a tree have them."""
    pairs = list(zip(x, y, strict=True))
    gappy = [a for a, b in pairs if not a.floats and (a.gaps or b.gaps)]
    fills = [(a.codes * LANES, a.term.fill * FILL_STEPS) for a in gappy if a.term.fill]
    labels = sum(not slot.floats for slot in x)
    runs, factors = _numerator(pairs)
    as_bits = as_bits and not any(slot.is_trait for slot in gappy)
    traits = sum(slot.is_trait for slot in x) * as_bits
    return Plan(
        labels,
        traits,
        -(-traits // 8),
        bool(gappy),
        np.array(fills, _FILL),
        runs,
        factors,
        _lists(x),
        _lists(y),
        *_denominator(pairs, traits > 0),
    )


def _lists(slots: list[Slot]) -> NDArray[np.int32]:
    return next((slot.term.lists for slot in slots if slot.term.lists is not None), _NO_LISTS)


def _numerator(pairs: list[tuple[Slot, Slot]]) -> tuple[NDArray[Any], NDArray[Any]]:
    runs: list[list[int]] = []
    factors: list[tuple[float, ...]] = []
    listed = 0
    for a, b in pairs:
        if not a.floats:
            continue
        shape = [SCORED_FORMS.index(a.cheapest_form(b)), a.floats, b.floats]
        if not runs or runs[-1][:3] != shape:
            runs.append([*shape, a.first_float * LANES, b.first_float * LANES, len(factors), 0])
        starts = a.first_list, b.first_list, listed * LANES
        listed += a.term.lists is not None
        factors.append((a.term.cap, a.term.weight / a.term.cap, a.term.fill or 0.0, *starts))
        runs[-1][-1] = len(factors)
    return np.array([tuple(run) for run in runs], _RUN), np.array(factors, _FACTOR)


def _denominator(pairs: list[tuple[Slot, Slot]], as_bits: bool) -> tuple[float, NDArray[Any], int]:
    # Sums of round weights are exact in any order. Other weights must be added in turn, so the
    # first term with gaps ends the part that can be summed beforehand.
    any_order = all(a.term.presence % 2**-20 == 0 for a, _ in pairs)
    constant, units = 0.0, 0
    states: list[tuple[int, int, float]] = []
    for a, b in sorted(pairs, key=lambda pair: pair[0].term.presence != 1):
        presence = 0.0 if as_bits and a.is_trait else a.term.presence
        skips = (a.gaps or b.gaps) and a.term.fill is None
        varies = skips or (a.term.asymmetric and a.low == b.low == 0)
        if presence and (varies or ((states or as_bits) and presence != 1 and not any_order)):
            states.append((a.states * LANES, b.states * LANES, presence))
            units += presence == 1
        else:
            constant += presence
    return constant, np.array(states, _STATE), units
