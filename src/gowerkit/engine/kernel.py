"""The distance from one row to a panel of rows. Every result comes from here.

It is the formula of Gower (1971), as `terms.py` states it.

A source is an array and a flat offset in it, from which `read` takes a row for all lanes or a row
for each. A side is the source of a table's floats and that of its bytes.
"""

from typing import Any

import numpy as np

from .forms import SCORED_FORMS, Form
from .jit import inline, switch
from .lanes import (
    LANES,
    PART,
    Lanes,
    OneRow,
    count_ones,
    join_parts,
    multiply_add,
    previous,
    read,
    spread_part,
    to_floats,
    where,
)
from .layout import Panels
from .plan import Plan
from .terms import FILL_STEPS, MISSING

_MOST_IN_A_BYTE = 255


@inline
def score(plan: Plan, x: Panels, row: int, y: Panels, panel: int) -> Lanes:
    """Distances from a row of x to the rows of a panel of y, NaN where nothing compares."""
    one = _one_row(x, row)
    first = last = spread_part(0.0)
    for start in range(0, LANES, PART):
        first, last = last, score_part(plan, one, side(y, panel, start))
    return join_parts(first, last)


@inline
def score_undivided(plan: Plan, x: Panels, row: int, y: Panels, panel: int) -> Lanes:
    """`score` times `plan.divisor`, which spares a division where all pairs share a denominator."""
    one = _one_row(x, row)
    first = last = spread_part(0.0)
    for start in range(0, LANES, PART):
        other = side(y, panel, start)
        first, last = last, _numerator(plan, one, other)
        if len(plan.states) or plan.traits or not plan.presence:
            last = min(last / _presence_part(plan, one[1], other[1]), 1.0)
    return join_parts(first, last)


@inline
def _one_row(x: Panels, row: int) -> Any:
    home, lane = row // LANES, row % LANES
    return (
        (OneRow(x.floats), home * x.floats.shape[1] * LANES + lane),
        (OneRow(x.bytes), home * x.bytes.shape[1] * LANES + lane),
    )


@inline
def score_lanes(plan: Plan, x: Panels, y: Panels, panel: int) -> Lanes:
    """Distances between the rows in the same lane of two panels."""
    first = last = spread_part(0.0)
    for start in range(0, LANES, PART):
        first, last = last, score_part(plan, side(x, panel, start), side(y, panel, start))
    return join_parts(first, last)


@inline
def presence(plan: Plan, x_bytes: Any, y_bytes: Any) -> Lanes:
    """The denominator: the weight of the terms that can be compared."""
    first = last = spread_part(0.0)
    for start in range(0, LANES, PART):
        first, last = last, _presence_part(plan, x_bytes, (y_bytes[0], y_bytes[1] + start))
    return join_parts(first, last)


@inline
def side(table: Panels, panel: int, lane: int) -> Any:
    return (
        (table.floats, panel * table.floats.shape[1] * LANES + lane),
        (table.bytes, panel * table.bytes.shape[1] * LANES + lane),
    )


@inline
def score_part(plan: Plan, x: Any, y: Any) -> Lanes:
    """The distances between two sides."""
    return min(_numerator(plan, x, y) / _presence_part(plan, x[1], y[1]), 1.0)


@inline
def _numerator(plan: Plan, x: Any, y: Any) -> Lanes:
    total = _count_differences(plan, x[1], y[1])
    lists = plan.x_lists, plan.y_lists, plan.shared
    for position in range(len(plan.runs)):
        run = plan.runs[position]
        total = _add_run(run.form, (total, run, plan.factors, lists, x[0], y[0]))
    return total


@inline
def _count_differences(plan: Plan, x_bytes: Any, y_bytes: Any) -> Lanes:
    """How many of the labels kept in bytes differ, plus the fills for those that are missing."""
    (x, i), (y, j) = x_bytes, y_bytes
    total, start = _count_traits(plan, x_bytes, y_bytes, False), plan.first_label
    while start < plan.labels:
        stop = min(plan.labels, start + _MOST_IN_A_BYTE)
        count = spread_part(np.uint8(0))
        for plane in range(start, stop):
            a, b = read(x, i + plane * LANES), read(y, j + plane * LANES)
            differ = (a != b) & _comparable(a, b) if plan.label_gaps else a != b
            count = where(differ, count + 1, count)
        total, start = total + to_floats(count), stop
    start = 0
    while start < len(plan.fills):
        stop = min(len(plan.fills), start + _MOST_IN_A_BYTE)
        steps = spread_part(np.uint32(0))
        for position in range(start, stop):
            fill = plan.fills[np.uintp(position)]
            higher = max(read(x, i + fill.offset), read(y, j + fill.offset))
            steps = where(higher == MISSING, steps + fill.steps, steps)
        total, start = multiply_add(to_floats(steps), 1 / FILL_STEPS, total), stop
    return total


@inline
def _count_traits(plan: Plan, x_bytes: Any, y_bytes: Any, in_either: bool) -> Lanes:
    """Of the traits that are packed eight to a byte, those in either row or in only one."""
    (x, i), (y, j) = x_bytes, y_bytes
    total, start = spread_part(0.0), 0
    while start < plan.traits:
        stop = min(plan.traits, start + _MOST_IN_A_BYTE // 8)
        count = spread_part(np.uint8(0))
        for plane in range(start, stop):
            at = (plan.labels + 1 + plane) * LANES
            a, b = read(x, i + at), read(y, j + at)
            count = count + count_ones(a | b if in_either else a ^ b)
        total, start = total + to_floats(count), stop
    return total


@inline
def _presence_part(plan: Plan, x_bytes: Any, y_bytes: Any) -> Lanes:
    (x, i), (y, j) = x_bytes, y_bytes
    total, start = spread_part(plan.presence), 0
    if plan.traits:
        total = total + _count_traits(plan, x_bytes, y_bytes, True)
    while start < plan.unit_states:
        stop = min(plan.unit_states, start + _MOST_IN_A_BYTE)
        count = spread_part(np.uint8(0))
        for position in range(start, stop):
            state = plan.states[np.uintp(position)]
            count = where(_comparable(read(x, i + state.x), read(y, j + state.y)), count + 1, count)
        total, start = total + to_floats(count), stop
    for position in range(start, len(plan.states)):
        state = plan.states[np.uintp(position)]
        compared = _comparable(read(x, i + state.x), read(y, j + state.y))
        total = where(compared, total + state.presence, total)
    return total


@inline
def _comparable(a: Lanes, b: Lanes) -> Lanes:
    """Neither byte is missing, and not both are absent: 0 wraps round to the top."""
    return previous(max(a, b)) < MISSING - 1


def _run_adder(form: type[Form]) -> Any:
    """A tight loop over neighbouring terms of one form."""
    gap = form.gap

    @inline
    def add_run(total: Lanes, run: Any, factors: Any, lists: Any, a: Any, b: Any) -> Lanes:
        (x, i), (y, j) = a, b
        i, j = i + run.x, j + run.y
        for position in range(run.start, run.stop):
            factor = factors[np.uintp(position)]
            total = multiply_add(gap(x, i, y, j, run, factor, lists), factor.scale, total)
            i, j = i + run.x_planes * LANES, j + run.y_planes * LANES
        return total

    return add_run


_add_run = switch([_run_adder(form) for form in SCORED_FORMS])
