"""A quick test, in 16-bit integers, that rules out most leaves that a tree's boxes cannot.

Numbers are rounded down to whole steps of one size, so each gap in steps exceeds the true one by
less than a step. Leaving out a term, clipping a number or confusing two labels only lowers the
sum. So the sum, less a step a term, is a lower bound, and the screen never changes a result.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.jit import helper, inline
from ..engine.lanes import LANES, Lanes, load, magnitude, repeat, spread, store, to_shorts, where
from ..engine.layout import Packed
from ..engine.plan import make_plan
from ..engine.terms import INTERVAL, LABEL
from .bounds import Outline

_TOP = 2**13 - 1  # the highest mark
_MISSING = 2**15 + 2**14  # as a signed number, more than _TOP from every mark
MOST_STEPS = 2**16 - 1

_LEAST_COST = 12  # of a pair, in the units of Plan.cost; below it, scoring is hardly slower
_LEAST_COVER = 0.7  # of the weight

_GAUGE = np.dtype([("term", "i8"), ("low", "f8"), ("scale", "f8"), ("steps", "u2")], align=True)


class Screen(NamedTuple):
    gauges: NDArray[Any]  # how each screened term is marked; empty for no screening
    numbers: int  # how many of them, listed first, are numbers and not labels
    steps: float  # in a weight of 1
    gaps: bool


NO_SCREEN = Screen(np.empty(0, _GAUGE), 0, 0.0, False)


def make_screen(table: Packed) -> Screen:
    slots = list(enumerate(table.slots))
    numbers = [(at, slot) for at, slot in slots if slot.term.form == INTERVAL]
    chosen = numbers + [(at, slot) for at, slot in slots if slot.term.form == LABEL]
    covered = sum(
        s.term.weight
        for _, s in chosen
        if not s.high - s.low > 2 * s.term.cap or s.term.form == LABEL
    )
    total = sum(slot.term.weight for slot in table.slots)
    if covered < _LEAST_COVER * total or make_plan(table, table).cost() < _LEAST_COST:
        return NO_SCREEN
    steps = min(MOST_STEPS / total, _TOP / max(slot.term.weight for _, slot in chosen)) * 0.999
    gauges = [
        (at, slot.low, steps * slot.term.weight / slot.term.cap, int(steps * slot.term.weight))
        for at, slot in chosen
    ]
    return Screen(np.array(gauges, _GAUGE), len(numbers), steps, any(s.gaps for _, s in chosen))


def screen_for(screen: Screen, queries: Packed) -> Screen:
    """The table's screen as it applies to these queries."""
    slots = [queries.slots[at] for at in screen.gauges["term"].tolist()]
    if any(slot.term.form not in (INTERVAL, LABEL) for slot in slots):
        return NO_SCREEN
    return screen._replace(gaps=screen.gaps or any(slot.gaps for slot in slots))


@helper
def draw_marks(screen: Screen, outline: Outline, marks: NDArray[np.uint16]) -> None:
    """Write a panel's marks, [gauge, lane]."""
    for at in range(len(screen.gauges)):
        gauge = screen.gauges[at]
        values = load(outline.first, gauge.term * LANES)
        if at < screen.numbers:
            values = (values - gauge.low) * gauge.scale
            found = to_shorts(min(max(0.0, values), gauge.steps))
        else:
            found = to_shorts(max(0.0, values)) & _TOP
        store(marks, at * LANES, where(values == values, found, _MISSING))


@inline
def steps_apart(screen: Screen, query: Any, lane: int, table: Any, leaf: int) -> Lanes:
    """From one lane's marks to those of a leaf."""
    count, total = len(screen.gauges), spread(np.uint16(0))
    start = leaf * count * LANES
    if screen.gaps:
        for at in range(screen.numbers):
            gap = magnitude(repeat(query, at * LANES + lane) - load(table, start + at * LANES))
            total = where(gap <= _TOP, total + gap, total)
        for at in range(screen.numbers, count):
            gap = magnitude(repeat(query, at * LANES + lane) - load(table, start + at * LANES))
            total = where(gap - 1 < _TOP, total + screen.gauges[np.uintp(at)].steps, total)
    else:
        for at in range(screen.numbers):
            total = total + magnitude(
                repeat(query, at * LANES + lane) - load(table, start + at * LANES)
            )
        for at in range(screen.numbers, count):
            differ = repeat(query, at * LANES + lane) != load(table, start + at * LANES)
            total = where(differ, total + screen.gauges[np.uintp(at)].steps, total)
    return total
