"""The least distance that any row of a node can have, for a panel of queries at once.

A bound adds the same terms in the same order as the kernel, each with a gap no larger and a
presence no smaller. Rounding is monotonic, so it holds to the last bit and needs no margin.
That lets a search skip a node that could at best tie.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.jit import helper, inline
from ..engine.kernel import presence
from ..engine.lanes import (
    LANES,
    Lanes,
    as_words,
    count_ones,
    load,
    multiply_add,
    one_bit,
    spread,
    store,
    to_floats,
    where,
)
from ..engine.layout import MISSING_BYTE, Packed, Panels, Slot, aligned
from ..engine.plan import COMPLETE, Plan, cheapest_form
from ..engine.terms import ARC, BIT_SET, LABEL, LIST_SET, PRECISE, SPAN, Floats

# What a node knows of one term. With a gap among its rows it knows nothing: -inf, inf and 0.
BOX = np.dtype([("low", "f8"), ("high", "f8"), ("lacking", "i8")], align=True)

_STEP = np.dtype(
    [
        *((name, "i8") for name in ("form", "first_float", "floats", "byte")),
        *((name, "f8") for name in ("cap", "scale", "slack")),
    ],
    align=True,
)
_FEW_LABELS = -3  # a LABEL whose codes each have a bit of their own


class Outline(NamedTuple):
    """A panel's terms in one shape, [term, lane], whatever their form."""

    first: Floats
    last: Floats
    words: NDArray[np.int64]  # one bit for each label or member, modulo 64

    @classmethod
    def empty(cls, terms: int) -> "Outline":
        first, last, words = aligned((3, terms, LANES), np.float64)
        return cls(first, last, words.view(np.int64))


def make_steps(queries: Packed, table: Packed) -> NDArray[Any]:
    """For each term, where the queries keep it and how to bound it."""
    pairs = zip(queries.slots, table.slots, strict=True)
    return np.array([_step(*pair) for pair in pairs], _STEP)


def _step(a: Slot, b: Slot) -> tuple[Any, ...]:
    form, slack = cheapest_form(a, b), 0.0
    if form == LABEL and max(a.high, b.high) < 64:
        form = _FEW_LABELS
    if form == PRECISE:  # boxes hold the nearest floats only
        slack = 2 + 2 * np.spacing(np.fmax.reduce(np.abs([a.low, a.high, b.low, b.high, 0])))
    return form, a.first_float, a.floats, a.byte, a.term.cap, a.term.weight / a.term.cap, slack


@helper
def draw_outline(steps: NDArray[Any], panels: Panels, panel: int, outline: Outline) -> None:
    for term in range(len(steps)):
        step = steps[term]
        start = (panel * panels.floats.shape[1] + step.first_float) * LANES
        if step.floats:
            first = load(panels.floats, start)
        else:
            codes = load(panels.bytes, (panel * panels.bytes.shape[1] + step.byte) * LANES)
            first = where(codes == MISSING_BYTE, np.nan, to_floats(codes))
        store(outline.first, term * LANES, first)
        last = load(panels.floats, start + LANES) if step.form == SPAN else first
        store(outline.last, term * LANES, last)
        words = one_bit(first) if step.form == LABEL or step.form == _FEW_LABELS else spread(0)
        for plane in range(1, step.floats if step.form == BIT_SET or step.form == LIST_SET else 0):
            members = load(panels.floats, start + plane * LANES)
            words = words | (as_words(members) if step.form == BIT_SET else one_bit(members))
        store(outline.words, term * LANES, words)


@inline
def bound(
    steps: NDArray[Any],
    plan: Plan,
    outline: Outline,
    query_bytes: Any,
    boxes: NDArray[Any],
    node_bytes: Any,
    node: int,
) -> Lanes:
    """NaN where no row can be compared. `plan` takes the table as x and the queries as y."""
    total = spread(0.0)
    for term in range(len(steps)):
        step, box = steps[term], boxes[np.uintp(node), term]
        if step.form == COMPLETE:
            value = load(outline.first, term * LANES)
            total = multiply_add(max(value, box.low) - min(value, box.high), step.scale, total)
        elif step.form == _FEW_LABELS:
            lacking = load(outline.words, term * LANES) & box.lacking
            total = where(lacking != 0, total + step.scale, total)
        else:
            total = multiply_add(_least_gap(step, box, outline, term * LANES), step.scale, total)
    return min(total / presence(plan, node_bytes, query_bytes), 1.0)


@inline
def _least_gap(step: Any, box: Any, outline: Outline, at: int) -> Lanes:
    first = load(outline.first, at)
    if step.form == BIT_SET or step.form == LIST_SET:
        lacking = to_floats(count_ones(load(outline.words, at) & box.lacking))
        larger = max(first, box.low)
        return max(0.0, (larger - min(first - lacking, box.high)) / larger)
    gap = max(box.low - load(outline.last, at), first - box.high)
    if step.form == ARC:
        gap = min(gap, 2 * step.cap - max(first - box.low, box.high - first))
    elif step.form == LABEL:
        gap = where((load(outline.words, at) & box.lacking) != 0, 1.0, gap)
    elif step.form == PRECISE:
        gap = gap - step.slack
    return min(max(0.0, gap), step.cap)
