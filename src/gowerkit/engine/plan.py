"""What the kernel must do to compare two packed tables, and no more.

A plan leaves out caps and denominators that cannot change the result, so it affects speed only:
a pair of rows gets the same bits whichever tables they come in.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .lanes import LANES
from .layout import Packed, Slot
from .terms import INTERVAL, LIST_SET, PRECISE

# Cheaper ways to score an INTERVAL whose differences stay within its cap.
COMPLETE = -1
UNCAPPED = -2

# Neighbouring terms that take the same instructions. x and y are offsets within a panel.
_RUN = np.dtype(
    [(name, "i8") for name in ("form", "x_planes", "y_planes", "x", "y", "start", "stop")],
    align=True,
)
_FACTOR = np.dtype([("cap", "f8"), ("scale", "f8")], align=True)
_STATE = np.dtype([("x", "i8"), ("y", "i8"), ("presence", "f8")], align=True)


class Plan(NamedTuple):
    labels: int  # terms kept in bytes
    label_gaps: bool  # whether any of them has a missing value
    runs: NDArray[Any]  # of the terms kept in floats
    factors: NDArray[Any]  # one for each of those; a run covers factors[start:stop]
    presence: float  # the part of the denominator that is the same for all pairs
    states: NDArray[Any]  # the other terms of the denominator
    unit_states: int  # how many of these, listed first, have a presence of 1

    def reversed(self) -> "Plan":
        """A plan whose denominator takes y as the first table."""
        states = self.states.copy()
        states["x"], states["y"] = self.states["y"], self.states["x"]
        return self._replace(states=states)

    def cost(self) -> float:
        """A rough time for one pair, in units of one complete numeric column."""
        floats = sum(
            (stop - start) * (1 if form == COMPLETE else 1.4 * y_planes)
            * (x_planes if form == LIST_SET else 1)
            for form, x_planes, y_planes, _, _, start, stop in self.runs.tolist()
        )  # fmt: skip
        weighted = len(self.states) - self.unit_states
        return float(3 + floats + weighted + 0.3 * (self.labels + self.unit_states))


def make_plan(x: Packed, y: Packed) -> Plan:
    pairs = list(zip(x.slots, y.slots, strict=True))
    labels = [a.gaps or b.gaps for a, b in pairs if not a.floats]
    runs, factors = _numerator(pairs)
    return Plan(len(labels), any(labels), runs, factors, *_denominator(pairs))


def _numerator(pairs: list[tuple[Slot, Slot]]) -> tuple[NDArray[Any], NDArray[Any]]:
    runs: list[list[int]] = []
    factors: list[tuple[float, float]] = []
    for a, b in pairs:
        if not a.floats:
            continue
        shape = [cheapest_form(a, b), a.floats, b.floats]
        if not runs or runs[-1][:3] != shape:
            runs.append([*shape, a.first_float * LANES, b.first_float * LANES, len(factors), 0])
        factors.append((a.term.cap, a.term.weight / a.term.cap))
        runs[-1][-1] = len(factors)
    return np.array([tuple(run) for run in runs], _RUN), np.array(factors, _FACTOR)


def cheapest_form(a: Slot, b: Slot) -> int:
    if b.term.form == PRECISE:
        return PRECISE
    if a.term.form != INTERVAL or max(a.high - b.low, b.high - a.low) > a.term.cap:
        return a.term.form
    return UNCAPPED if a.gaps or b.gaps else COMPLETE


def _denominator(pairs: list[tuple[Slot, Slot]]) -> tuple[float, NDArray[Any], int]:
    # Sums of round weights are exact in any order. Other weights must be added in turn, so the
    # first term with gaps ends the part that can be summed beforehand.
    any_order = all(a.term.presence % 2**-20 == 0 for a, _ in pairs)
    constant, units = 0.0, 0
    states: list[tuple[int, int, float]] = []
    for a, b in sorted(pairs, key=lambda pair: pair[0].term.presence != 1):
        presence = a.term.presence
        varies = a.gaps or b.gaps or (a.term.asymmetric and a.low == b.low == 0)
        if presence and (varies or (states and presence != 1 and not any_order)):
            states.append((a.byte * LANES, b.byte * LANES, presence))
            units += presence == 1
        else:
            constant += presence
    return constant, np.array(states, _STATE), units
