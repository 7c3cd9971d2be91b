"""Sorts rows into leaves of at most LANES similar rows, by splitting one term at a time.

Only the speed of a search depends on the splits, so they work on float32 keys and on samples.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.forms import Label
from ..engine.jit import helper, inline, kernel
from ..engine.lanes import LANES
from ..engine.passes import by_rows
from ..engine.scheduler import Scheduler
from ..engine.terms import Floats, Integers, Term

_MISSING = np.float32(-1)  # keys of present values are 0 or more
# Rules of thumb.
_SAMPLE = 32  # rows that choose the term to split by
_DEEPEST_UNEVEN = 60  # deeper splits are even, which bounds the depth
DEEPEST = _DEEPEST_UNEVEN + 40
_SMALLEST_SIDE = LANES // 2
_THREADED_ROWS = 8192
_ROWS_A_TASK = 200_000
_FEWEST_UNEVEN = 2 * LANES  # rows; smaller nodes split evenly, which fills the leaves

# What a split is worth, found by trial on real tables.
_LEVELS_A_NUMBER = 2.0  # of splitting, before its bounds pay off
_GAP_GAIN = 0.5  # for separating a missing value from a known one, as a partial distance


class Leaves(NamedTuple):
    """`rows` holds LANES places for each leaf; spare ones repeat a row and are not `filled`."""

    rows: Integers
    filled: NDArray[np.bool_]
    depths: Integers  # of the split between each leaf and the next


class _Work(NamedTuple):
    keys: NDArray[np.float32]  # [term, row], in units of the term's cap
    weights: Floats  # infinite for the stratum, which is split first
    is_label: NDArray[np.bool_]
    order: NDArray[np.int64]
    cuts: NDArray[np.int8]  # the depth of the split before each place in the order, or 0
    values: NDArray[np.float32]  # scratch, as are the rest
    spare_values: NDArray[np.float32]
    spare_order: NDArray[np.int64]


def split_into_leaves(terms: list[Term], strata: Floats | None, scheduler: Scheduler) -> Leaves:
    if strata is not None:
        terms = [Term(Label, (strata,), weight=np.inf), *terms]
    rows = terms[0].rows
    scheduler = scheduler.quiet() if rows >= _THREADED_ROWS else Scheduler(1)
    axes = [(term, axis) for term in terms for axis in term.form.coordinates(term)]
    keys = np.empty((len(axes), rows), np.float32)
    scheduler.run(lambda at: _write_keys(*axes[at][1], keys[at]), range(len(axes)))
    work = _Work(
        keys,
        np.array([term.weight for term, _ in axes]),
        np.array([term.form.is_label for term, _ in axes]),
        np.arange(rows, dtype=np.int64),
        np.zeros(rows, np.int8),
        np.empty(rows, np.float32),
        np.empty(rows, np.float32),
        np.empty(rows, np.int64),
    )
    small = min(_ROWS_A_TASK, max(_THREADED_ROWS, rows // (2 * scheduler.threads)))
    pending = [(0, rows, 1, 0)]

    def advance(node: tuple[int, int, int, int]) -> None:
        """Finish a small node. Split a large one once, so that threads can share its halves."""
        stack, once = np.empty((DEEPEST + 2, 4), np.int64), node[1] - node[0] > small
        stack[0] = node
        left = _split(work, stack, np.empty((2, 2 * _SAMPLE), np.float32), once)
        pending.extend(map(tuple, stack[:left].tolist()))

    while pending:
        level = sorted(pending, key=lambda node: node[0] - node[1])
        pending.clear()
        scheduler.run(advance, level)
    cuts = np.flatnonzero(work.cuts)
    return Leaves(*fill_leaves(work.order, cuts, scheduler), work.cuts[cuts])


def fill_leaves(
    order: Integers, cuts: Integers, scheduler: Scheduler | None = None
) -> tuple[Integers, NDArray[np.bool_]]:
    """The `rows` and `filled` of the leaves that start at the cuts."""
    edges = np.concatenate(([0], cuts, [len(order)]))
    starts, stops = edges[:-1, None], edges[1:, None]
    rows, filled = (np.empty((len(starts), LANES), dtype) for dtype in (order.dtype, bool))

    def fill(part: slice) -> None:
        leaves = slice(part.start // LANES, part.stop // LANES)
        places = starts[leaves] + np.arange(LANES)
        filled[leaves] = places < stops[leaves]
        rows[leaves] = order.take(np.minimum(places, stops[leaves] - 1, out=places))

    by_rows(fill, rows.size, scheduler)
    return rows.reshape(-1), filled.reshape(-1)


def _write_keys(values: Floats, cap: float, keys: NDArray[np.float32]) -> None:
    with np.errstate(over="ignore"):
        np.subtract(values, np.fmin.reduce(values), out=keys, casting="same_kind")
        keys *= np.float32(min(1 / cap, 1e30))
    np.fmax(keys, _MISSING, out=keys)


@kernel
def _split(work: _Work, stack: NDArray[np.int64], sample: NDArray[np.float32], once: bool) -> int:
    """Split the node (start, stop, depth, all rows alike) on the stack. Returns those left."""
    top = 1
    while top:
        top -= 1
        start, stop, depth, alike = stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 3]
        if stop - start <= LANES:
            continue
        cut = start + (stop - start + LANES) // (2 * LANES) * LANES
        term = -1 if alike else _choose_term(work, start, stop, sample)
        if term >= 0:
            cut = _partition(work, term, start, stop, cut, depth < _DEEPEST_UNEVEN)
        work.cuts[cut] = depth
        for low, high in (cut, stop), (start, cut):
            stack[top, 0], stack[top, 1] = low, high
            stack[top, 2], stack[top, 3] = depth + 1, term < 0
            top += 1
        if once:
            break
    return top


@helper
def _choose_term(work: _Work, start: int, stop: int, sample: NDArray[np.float32]) -> int:
    """The term whose split promises to raise the bounds most, or -1 if all keys are equal."""
    best, best_gain, stride = -1, 0.0, (stop - start) / _SAMPLE
    for term in range(len(work.keys)):
        for at in range(_SAMPLE):
            row = work.order[np.uintp(start + int((at + 0.5) * stride))]
            sample[0, at] = sample[0, at + _SAMPLE] = work.keys[term, np.uintp(row)]
        gain = _gain(sample, work.is_label[term]) * work.weights[term]
        if gain > best_gain:
            best, best_gain = term, gain
    if best >= 0 and work.weights[0] < np.inf:
        return best
    # A sample can miss a few odd rows, which must not spoil a stratum or a run of duplicates.
    for term in range(len(work.keys) if best < 0 else 1):
        first = work.keys[term, work.order[start]]
        for at in range(start, stop):
            if work.keys[term, np.uintp(work.order[np.uintp(at)])] != first:
                return term
    return best


@inline
def _gain(sample: NDArray[np.float32], is_label: bool) -> float:
    """The mean gap among the sampled keys, for each level of splitting that it takes to earn it."""
    zero, one = np.float32(0), np.float32(1)
    shifts, missing, apart = 8, 0, 0.0
    for at in range(_SAMPLE):
        sample[1, at] = zero
        missing += sample[0, at] < zero
    for shift in range(shifts):
        for at in range(_SAMPLE):
            a, b = sample[0, at], sample[0, at + 2 * shift + 1]
            sample[1, at] += min(abs(a - b), one) if min(a, b) >= zero else zero
    for at in range(_SAMPLE):
        apart += sample[1, at]
    apart /= shifts * _SAMPLE
    mixed = 2 * missing * (_SAMPLE - missing) / _SAMPLE**2
    levels = max(1.0, -np.log2(1.002 - apart)) if is_label else _LEVELS_A_NUMBER
    return float(apart / levels + _GAP_GAIN * mixed)


@helper
def _partition(work: _Work, term: int, start: int, stop: int, even: int, uneven: bool) -> int:
    """Order the node's rows around a cut, which is near `even` and, if allowed, between values."""
    values, size, missing = work.values, stop - start, 0
    for at in range(np.uintp(start), np.uintp(stop)):
        values[at] = work.keys[term, np.uintp(work.order[at])]
        missing += values[at] < 0
    uneven = uneven and size > _FEWEST_UNEVEN
    # Gaps go on their own, since one of them weakens the term's bound for a whole node.
    target = start if uneven and missing >= 4 else even
    low, high = start, stop
    while True:
        quarter = (high - low) // 4
        a, b, c = values[low + quarter], values[low + 2 * quarter], values[high - 1 - quarter]
        pivot = _MISSING if target == start else max(min(a, b), min(max(a, b), c))
        first = low if target == start else _move_below(work, low, high, pivot)
        if first == target and first > start:
            return first
        if uneven and size > 16 * LANES and 5 * abs(first - even) < size:
            return first
        if target < first:
            high = first
            continue
        last = _move_below(work, first, high, np.nextafter(pivot, np.float32(np.inf)))
        if target < last or last == first:
            break
        low = last
    if not uneven or last - first == size:
        return even
    nearer = first if last == stop or (first > start and even - first < last - even) else last
    return min(max(nearer, start + _SMALLEST_SIDE), stop - _SMALLEST_SIDE)


@inline
def _move_below(work: _Work, start: int, stop: int, pivot: np.float32) -> int:
    """Put the values below the pivot first, without branches and keeping the rows' order."""
    below = above = first = np.uintp(start)
    for at in range(first, np.uintp(stop)):
        value, row = work.values[at], work.order[at]
        work.values[below] = work.spare_values[above] = value
        work.order[below] = work.spare_order[above] = row
        below, above = below + np.uintp(value < pivot), above + np.uintp(value >= pivot)
    for at in range(first, above):
        work.values[below + at - first] = work.spare_values[at]
        work.order[below + at - first] = work.spare_order[at]
    return np.intp(below)  # type: ignore[return-value]
