"""The distance from one row to a panel of rows. Every result comes from here."""

from typing import Any

import numpy as np

from .jit import inline
from .lanes import (
    LANES,
    PART,
    Lanes,
    as_words,
    count_ones,
    join_parts,
    load_part,
    magnitude,
    multiply_add,
    repeat_part,
    spread_part,
    to_floats,
    where,
)
from .layout import MISSING_BYTE, Panels
from .plan import COMPLETE, UNCAPPED, Plan
from .terms import ARC, BIT_SET, INTERVAL, LABEL, PRECISE, SPAN, Floats

_MOST_IN_A_BYTE = 255


@inline
def score(plan: Plan, x: Panels, row: int, y: Panels, panel: int) -> Lanes:
    """Distances from a row of x to the rows of a panel of y, NaN where nothing compares."""
    first = last = spread_part(0.0)
    for start in range(0, LANES, PART):
        first, last = last, _score_part(plan, x, row, y, panel, start)
    return join_parts(first, last)


@inline
def presence(plan: Plan, x_bytes: Any, y_bytes: Any) -> Lanes:
    """The denominator: the weight of the terms that can be compared."""
    first = last = spread_part(0.0)
    for start in range(0, LANES, PART):
        first, last = last, _presence_part(plan, x_bytes, (y_bytes[0], y_bytes[1] + start))
    return join_parts(first, last)


@inline
def _score_part(plan: Plan, x: Panels, row: int, y: Panels, panel: int, start: int) -> Lanes:
    home, lane = row // LANES, row % LANES
    x_bytes = x.bytes, home * x.bytes.shape[1] * LANES + lane
    y_bytes = y.bytes, panel * y.bytes.shape[1] * LANES + start
    a = x.floats, home * x.floats.shape[1] * LANES + lane
    b = y.floats, panel * y.floats.shape[1] * LANES + start
    total = _count_differences(plan, x_bytes, y_bytes)
    for position in range(len(plan.runs)):
        run = plan.runs[position]
        # Passing the form as a constant gives each common one a tight loop of its own.
        if run.form == COMPLETE:
            total = _add_run(total, COMPLETE, run, plan.factors, a, b)
        elif run.form == UNCAPPED:
            total = _add_run(total, UNCAPPED, run, plan.factors, a, b)
        elif run.form == LABEL:
            total = _add_run(total, LABEL, run, plan.factors, a, b)
        else:
            total = _add_run(total, run.form, run, plan.factors, a, b)
    return min(total / _presence_part(plan, x_bytes, y_bytes), 1.0)


@inline
def _count_differences(plan: Plan, x_bytes: Any, y_bytes: Any) -> Lanes:
    """How many of the labels kept in bytes differ."""
    (x, i), (y, j) = x_bytes, y_bytes
    total, start = spread_part(0.0), 0
    while start < plan.labels:
        stop = min(plan.labels, start + _MOST_IN_A_BYTE)
        count = spread_part(np.uint8(0))
        for plane in range(start, stop):
            a, b = repeat_part(x, i + plane * LANES), load_part(y, j + plane * LANES)
            differ = (a != b) & _comparable(a, b) if plan.label_gaps else a != b
            count = where(differ, count + 1, count)
        total, start = total + to_floats(count), stop
    return total


@inline
def _presence_part(plan: Plan, x_bytes: Any, y_bytes: Any) -> Lanes:
    (x, i), (y, j) = x_bytes, y_bytes
    total, start = spread_part(plan.presence), 0
    while start < plan.unit_states:
        stop = min(plan.unit_states, start + _MOST_IN_A_BYTE)
        count = spread_part(np.uint8(0))
        for position in range(start, stop):
            state = plan.states[np.uintp(position)]
            compared = _comparable(repeat_part(x, i + state.x), load_part(y, j + state.y))
            count = where(compared, count + 1, count)
        total, start = total + to_floats(count), stop
    for position in range(start, len(plan.states)):
        state = plan.states[np.uintp(position)]
        compared = _comparable(repeat_part(x, i + state.x), load_part(y, j + state.y))
        total = where(compared, total + state.presence, total)
    return total


@inline
def _comparable(a: Lanes, b: Lanes) -> Lanes:
    """Neither byte is missing, and not both are absent: 0 wraps round to the top."""
    return max(a, b) - 1 < MISSING_BYTE - 1


@inline
def _add_run(total: Lanes, form: int, run: Any, factors: Any, a: Any, b: Any) -> Lanes:
    (x, i), (y, j) = a, b
    i, j = i + run.x, j + run.y
    for position in range(run.start, run.stop):
        factor = factors[np.uintp(position)]
        total = multiply_add(_gap(form, run, factor.cap, x, i, y, j), factor.scale, total)
        i, j = i + run.x_planes * LANES, j + run.y_planes * LANES
    return total


@inline
def _gap(form: int, run: Any, cap: float, x: Floats, i: int, y: Floats, j: int) -> Lanes:
    """One term's gaps, from planes at flat offsets i and j; 0 where it cannot be compared."""
    a, b = repeat_part(x, i), load_part(y, j)
    if form == COMPLETE:
        return magnitude(a - b)
    if form == LABEL:
        return where((a < b) | (b < a), 1.0, 0.0)
    if form == UNCAPPED:
        gap = magnitude(a - b)
    elif form == INTERVAL:
        gap = min(magnitude(a - b), cap)
    elif form == ARC:
        gap = min(magnitude(a - b), 2 * cap - magnitude(a - b))
    elif form == SPAN:
        gap = min(max(a - load_part(y, j + LANES), b - repeat_part(x, i + LANES)), cap)
    elif form == PRECISE:
        a_rest = repeat_part(x, i + LANES) if run.x_planes > 1 else spread_part(0.0)
        b_rest = load_part(y, j + LANES) if run.y_planes > 1 else spread_part(0.0)
        gap = min(magnitude((a - b) + (a_rest - b_rest)), cap)
    else:
        shared = to_floats(_count_shared(form, run, x, i, y, j))
        gap = (a + b - 2.0 * shared) / (a + b - shared)
    return max(0.0, gap)  # also turns NaN into 0


@inline
def _count_shared(form: int, run: Any, x: Floats, i: int, y: Floats, j: int) -> Lanes:
    """The size of the intersection of two sets."""
    shared = spread_part(0)
    for y_plane in range(1, run.y_planes):
        b = load_part(y, j + y_plane * LANES)
        if form == BIT_SET:
            shared = shared + count_ones(
                as_words(repeat_part(x, i + y_plane * LANES)) & as_words(b)
            )
        else:
            for x_plane in range(1, run.x_planes):
                shared = where(repeat_part(x, i + x_plane * LANES) == b, shared + 1, shared)
    return shared
