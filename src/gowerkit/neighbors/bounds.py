"""The least distance that any row of a node can have, for a panel of queries at once.

A bound adds the same terms in the same order as the kernel, each with a gap no larger and a
presence no smaller. Rounding is monotonic, so it holds to the last bit and needs no margin.
That lets a search skip a node that could at best tie.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.forms import FORMS, Complete
from ..engine.jit import helper, inline, switch
from ..engine.kernel import presence
from ..engine.lanes import (
    LANES,
    Lanes,
    load,
    multiply_add,
    spread,
    square_root,
    store,
    to_floats,
    where,
)
from ..engine.layout import Packed, Panels, Slot, aligned
from ..engine.plan import Plan
from ..engine.terms import MISSING, Floats, Integers

# What a node knows of one term: the extent of its values, a bit for each label that none holds,
# and a ceiling on the least gap, which is the fill if a value is missing and else the cap.
BOX = np.dtype([("low", "f8"), ("high", "f8"), ("lacking", "i8"), ("ceiling", "f8")], align=True)

_BOUND_TERM = np.dtype(
    [
        *((name, "i8") for name in ("form", "shortcut", "first_float", "floats", "last", "codes")),
        *((name, "i8") for name in ("first_axis", "stop_axis")),  # the entries of further axes
        *((name, "i8") for name in ("first_list", "no_overlap")),
        *((name, "f8") for name in ("cap", "scale", "fill", "slack")),
    ],
    align=True,
)
# Shortcuts. Up to 64 labels each have their own bit, and a further axis adds nothing itself.
_NONE, _COMPLETE, _FEW_LABELS, _AXIS = range(4)

_least_gap = switch([form.least_gap for form in FORMS])
_words = switch([form.words for form in FORMS])


class PanelValues(NamedTuple):
    """A panel's terms in one shape, [term, lane], whatever their form."""

    first: Floats
    last: Floats
    words: NDArray[np.int64]  # one bit for each label or member, modulo 64

    @classmethod
    def empty(cls, terms: int) -> "PanelValues":
        first, last, words = aligned((3, terms, LANES), np.float64)
        return cls(first, last, words.view(np.int64))


def make_bound_terms(queries: Packed, table: Packed) -> NDArray[Any]:
    """For each term, where the queries keep it and how to bound it. After the terms come the
    further axes of those that have several, so that each axis gets a box."""
    terms, axes = [], list[tuple[Any, ...]]()
    for a, b in zip(queries.slots, table.slots, strict=True):
        first = len(table.slots) + len(axes)
        for plane in range(a.first_float + 1, a.first_float + a.term.form.axes):
            axes.append((0, _AXIS, plane, 1, *np.zeros((), _BOUND_TERM).item()[4:]))
        terms.append(_bound_term(a, b, (first, len(table.slots) + len(axes))))
    return np.array(terms + axes, _BOUND_TERM)


def _bound_term(a: Slot, b: Slot, axes: tuple[int, int]) -> tuple[Any, ...]:
    term, form, shortcut = a.term, a.cheapest_form(b), _NONE
    if form is Complete:
        shortcut = _COMPLETE
    elif form.is_label and max(a.high, b.high) < 64:
        shortcut = _FEW_LABELS
    number = FORMS.index(form if form in FORMS else term.form)
    fill = (term.fill or 0.0) if a.gaps else 0.0
    places = a.first_float, a.floats, form.has_last, a.codes, *axes, a.first_list, False
    return number, shortcut, *places, term.cap, term.weight / term.cap, fill, form.slack(a, b)


def assuming_no_overlap(bound_terms: NDArray[Any], terms: Integers) -> NDArray[Any]:
    """For bounds that hold only for rows whose sets, in those terms, share nothing."""
    changed = bound_terms.copy()
    changed["no_overlap"][terms] = True
    return changed


@helper
def unpack_panel(
    bound_terms: NDArray[Any], panels: Panels, panel: int, panel_values: PanelValues
) -> None:
    for term in range(len(bound_terms)):
        rule = bound_terms[term]
        start = (panel * panels.floats.shape[1] + rule.first_float) * LANES
        if rule.floats:
            first = load(panels.floats, start)
        else:
            codes = load(panels.bytes, (panel * panels.bytes.shape[1] + rule.codes) * LANES)
            first = where(codes == MISSING, np.nan, to_floats(codes))
        store(panel_values.first, term * LANES, first)
        last = load(panels.floats, start + LANES) if rule.last else first
        store(panel_values.last, term * LANES, last)
        words = _words(rule.form, (first, panels.floats, start, rule.floats))
        store(panel_values.words, term * LANES, words)


@inline
def bound(
    bound_terms: NDArray[Any],
    plan: Plan,
    panel_values: PanelValues,
    query_bytes: Any,
    boxes: NDArray[Any],
    node_bytes: Any,
    node: int,
) -> Lanes:
    """NaN where no row can be compared. `plan` takes the table as x and the queries as y."""
    total = spread(0.0)
    for term in range(len(bound_terms)):
        rule, box, at = bound_terms[term], boxes[np.uintp(node), term], term * LANES
        first = load(panel_values.first, at)
        if rule.shortcut == _COMPLETE:
            total = multiply_add(max(first, box.low) - min(first, box.high), rule.scale, total)
        elif rule.shortcut == _FEW_LABELS:
            lacking = (load(panel_values.words, at) & box.lacking) != 0
            total = where(lacking, multiply_add(spread(box.ceiling), rule.scale, total), total)
            if rule.fill:
                filled = multiply_add(spread(rule.fill), rule.scale, total)
                total = where(first == first, total, filled)
        elif rule.no_overlap:
            gap = where(first == first, min(first, box.ceiling), rule.fill)  # 0 for an empty set
            total = multiply_add(gap, rule.scale, total)
        elif box.ceiling or rule.fill:
            value = first, load(panel_values.last, at), load(panel_values.words, at)
            if rule.first_axis < rule.stop_axis:
                squares = _squared_outside(first, box)
                for axis in range(rule.first_axis, rule.stop_axis):
                    along = load(panel_values.first, axis * LANES)
                    squares = squares + _squared_outside(along, boxes[np.uintp(node), axis])
                value = square_root(squares), value[1], value[2]
            gap = min(max(0.0, _least_gap(rule.form, (value, box, rule))), box.ceiling)
            total = multiply_add(where(first == first, gap, rule.fill), rule.scale, total)
    return min(total / presence(plan, node_bytes, query_bytes), 1.0)


@inline
def _squared_outside(values: Lanes, box: Any) -> Lanes:
    apart = max(values, box.low) - min(values, box.high)
    return apart * apart
