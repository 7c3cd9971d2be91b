"""Searches a table with sets by counting the tokens that each row shares with the query.

No box bounds the overlap of two sets well. So a leaf is bounded as if its rows shared nothing with
the query, and each row gets a credit for what it does share. The inverted index gives those counts
for a stretch of leaves at a time. A rough credit rules out most leaves, and a refined one most of
the rest. Those that are left are scored, and the kernel takes the counts instead of merging lists.

This is ScanCount, from Li, Lu and Lu (2008), "Efficient merging and filtering algorithms for
approximate string searches".
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.jit import helper, inline, kernel
from ..engine.lanes import (
    LANES,
    NO_CODE,
    count_bits,
    greatest_single,
    highest_short,
    least,
    load,
    lowest_bit,
    spread,
    store,
    to_bits,
    to_singles,
    widened,
)
from ..engine.layout import aligned
from ..engine.terms import Floats
from .bounds import assuming_no_overlap, unpack_panel
from .heaps import ANY_DISTANCE, Heaps, is_worse
from .postings import MOST_TOKENS, NO_BITMAP, Postings
from .traversal import (
    OUT_OF_REACH,
    Scratch,
    Search,
    begin_panel,
    finish_panel,
    node_bounds,
    node_presence,
    scan_leaf,
)

_STRETCH = 512  # leaves whose counts stay in the second-level cache
_LEAVES_A_SCORE = 16  # that are counted in the time of scoring one; a rule of thumb
_SWEEPS = 16  # a rule of thumb
_MOST_IN_A_NIBBLE = 15
_STEPS = 2**16 - 1 - MOST_TOKENS  # of a whole credit. Each token's steps are rounded up.
_ROUNDING = 1e-9  # more than a bound can lose by taking credits off it


class _Work(NamedTuple):
    """For one stretch of leaves."""

    counts: NDArray[Any]  # [term, leaf, lane], of the tokens shared with one query
    bounds: Floats  # [0, run, query] without overlap, and [1, run, query] 1 / the denominator
    runs: NDArray[np.int64]  # for each leaf; those in a run have the same bounds
    lower: Floats  # each leaf's bound, less its highest credit
    is_refined: NDArray[np.bool_]  # whether that credit allows for the sizes of the rows' sets
    bitmaps: NDArray[np.int64]  # the offsets of those that are being added
    sizes: Floats  # of the query's sets
    steps: NDArray[np.uint16]  # that a token of each of them is worth
    step: float


def count_panels(
    search: Search,
    heaps: Heaps,
    scratch: Scratch,
    panels: tuple[int, int],
    budget: int,
    give_up: bool,
) -> int:
    """As `walk_panels`, over all the leaves."""
    postings = search.tree.postings
    assert postings
    terms = len(postings.terms)
    leaves = min(_STRETCH, -(-len(search.table.positions) // LANES**2) * LANES)
    work = _Work(
        aligned((terms, leaves, LANES), postings.bitmaps.dtype.type),
        aligned((2, leaves, LANES), np.float64),
        np.empty(leaves, np.int64),
        aligned((leaves,), np.float64),
        np.empty(leaves, bool),
        np.empty(_MOST_IN_A_NIBBLE, np.int64),
        np.empty(terms),
        np.empty(terms, np.uint16),
        float(postings.terms["weight"].sum()) / _STEPS,
    )
    search = search._replace(
        plan=search.plan._replace(shared=aligned((terms, LANES), np.uint16)),
        bound_terms=assuming_no_overlap(search.bound_terms, postings.terms["slot"]),
        tree=search.tree._replace(postings=None),
    )
    return _count_panels(search, postings, heaps, scratch, work, panels, budget, give_up)


@kernel
def _count_panels(
    search: Search,
    postings: Postings,
    heaps: Heaps,
    scratch: Scratch,
    work: _Work,
    panels: tuple[int, int],
    budget: int,
    give_up: bool,
) -> int:
    leaves, length = len(search.table.positions) // LANES, len(work.runs)
    stretches = -(-leaves // length)
    for panel in range(panels[0], panels[1]):
        lanes = begin_panel(search, heaps, scratch, panel)
        unpack_panel(search.bound_terms, search.queries.panels, panel, scratch.panel_values)
        home = panel // length if search.same_rows else 0
        for turn in range(home, home + stretches):
            first = turn % stretches * length
            stretch = first, min(length, leaves - first)
            waiting = lanes & _bound_leaves(search, scratch, work, panel, stretch)
            budget -= count_bits(waiting) * stretch[1] // _LEAVES_A_SCORE
            while waiting:
                place = panel * LANES + lowest_bit(waiting)
                waiting &= waiting - 1
                _credit_rows(search, postings, scratch, work, place, stretch)
                budget -= _visit_leaves(search, postings, heaps, scratch, work, place, stretch)
            if give_up and budget < 0:
                return panel
        finish_panel(search, heaps, scratch, panel)
        if budget < 0:
            return panel + 1
    return panels[1]


@helper
def _bound_leaves(
    search: Search, scratch: Scratch, work: _Work, panel: int, stretch: tuple[int, int]
) -> int:
    """Returns the lanes that a whole credit could bring within reach of some leaf."""
    (first, leaves), run, lanes = stretch, -1, 0
    for leaf in range(leaves):
        if leaf == 0 or not _is_bounded_alike(search, first + leaf):
            run += 1
            bounds = node_bounds(search, scratch.panel_values, panel, first + leaf)
            scales = 1.0 / max(node_presence(search, panel, first + leaf), 1e-300)
            store(work.bounds[0], run * LANES, bounds)
            store(work.bounds[1], run * LANES, scales)
            lower = bounds - scales * (work.step * _STEPS) - _ROUNDING
            lanes |= to_bits((lower <= load(scratch.limits, 0)) & (bounds < OUT_OF_REACH))
        work.runs[leaf] = run
    return lanes


@inline
def _is_bounded_alike(search: Search, leaf: int) -> bool:
    """As the leaf before it, which is the rule in a table of sets alone."""
    tree, before = search.tree, leaf - 1
    a, b = tree.nodes[leaf], tree.nodes[before]
    if len(search.components.limits) or (a.first_row == np.inf) != (b.first_row == np.inf):
        return False
    alike = a.low_stratum == b.low_stratum and a.high_stratum == b.high_stratum
    for term in range(len(search.bound_terms)):
        one, other = tree.boxes[leaf, term], tree.boxes[before, term]
        alike &= one.ceiling == other.ceiling
        if not search.bound_terms[term].no_overlap:
            alike &= (one.low, one.high, one.lacking) == (other.low, other.high, other.lacking)
    for plane in range(tree.states.shape[1]):
        state = tree.states[leaf // LANES, plane, leaf % LANES]
        alike &= state == tree.states[before // LANES, plane, before % LANES]
    return bool(alike)


@helper
def _credit_rows(
    search: Search,
    postings: Postings,
    scratch: Scratch,
    work: _Work,
    place: int,
    stretch: tuple[int, int],
) -> None:
    """A set's similarity is at most the share of the query's tokens that it holds."""
    floats, panel, lane = search.queries.panels.floats, place // LANES, place % LANES
    for term, own in enumerate(postings.terms):
        rule = search.bound_terms[own.slot]
        size = work.sizes[term] = floats[panel, rule.first_float, lane]
        work.steps[term], start = 0, -1
        if size > 0:
            work.steps[term] = np.ceil(own.weight / (size * work.step))
            start = rule.first_list + int(floats[panel, rule.first_float + 1, lane])
        _count_shared(postings, work, term, search.plan.x_lists, start, stretch)
    for leaf in range(stretch[1]):
        credits = spread(np.uint16(0))
        for term in range(len(work.steps)):
            counts = load(work.counts, (term * len(work.runs) + leaf) * LANES)
            credits = credits + widened(counts) * work.steps[term]
        work.lower[leaf] = _less_credit(work, leaf, lane, highest_short(credits))
        work.is_refined[leaf] = False
    work.lower[stretch[1] :] = np.inf


@inline
def _less_credit(work: _Work, leaf: int, lane: int, steps: float) -> float:
    """The leaf's bound, for rows with a credit of at most so many steps."""
    run = np.uintp(work.runs[np.uintp(leaf)])
    bound, scale = work.bounds[0, run, np.uintp(lane)], work.bounds[1, run, np.uintp(lane)]
    lower = max(0.0, bound - steps * work.step * scale - _ROUNDING) if steps else bound
    return float(lower if bound < OUT_OF_REACH else np.inf)


@helper
def _count_shared(
    postings: Postings,
    work: _Work,
    term: int,
    lists: NDArray[np.int32],
    start: int,
    stretch: tuple[int, int],
) -> None:
    """Count the tokens of the list at `start`, or none for -1, in each row of the stretch."""
    own, counts, places = postings.terms[term], work.counts[term], postings.places
    stop, held, is_first = start, 0, True
    while start >= 0 and lists[stop] < min(own.tokens, NO_CODE):
        bitmap, stop = postings.bitmap_of[own.first_token + lists[stop]], stop + 1
        if bitmap != NO_BITMAP:
            work.bitmaps[held], held = bitmap * postings.bitmaps.shape[1], held + 1
        if held == _MOST_IN_A_NIBBLE:
            _add_bitmaps(postings.bitmaps, work.bitmaps, stretch, counts, is_first)
            held, is_first = 0, False
    if held or is_first:
        _add_bitmaps(postings.bitmaps, work.bitmaps[:held], stretch, counts, is_first)
    low, high = stretch[0] * LANES, (stretch[0] + stretch[1]) * LANES
    for position in range(start, stop):
        token = own.first_token + lists[position]
        at, end = postings.starts[token], postings.starts[token + 1]
        if low:
            at = _first_from(places, at, end, low)
        while at < end and places[np.uintp(at)] < high:
            counts.flat[np.uintp(places[np.uintp(at)] - low)] += 1
            at += 1


@inline
def _first_from(places: NDArray[np.uint32], at: int, end: int, low: int) -> int:
    size = end - at
    while size > 1:
        half = size >> 1
        at, size = at + half * int(places[np.uintp(at + half - 1)] < low), size - half
    return at + int(size > 0 and places[np.uintp(at)] < low)


@helper
def _add_bitmaps(
    bitmaps: NDArray[Any],
    offsets: NDArray[np.int64],
    stretch: tuple[int, int],
    counts: NDArray[Any],
    is_first: bool,
) -> None:
    """Every fourth bit of a word is added at once, each in a nibble of its own."""
    bits = 8 * bitmaps.itemsize
    first_block = stretch[0] // bits
    for block in range(-(-stretch[1] // bits)):
        a = b = c = d = load(counts, 0) & 0
        for offset in offsets:
            words = load(bitmaps, offset + (first_block + block) * LANES)
            a, b = a + (words & 0x1111), b + (words >> 1 & 0x1111)
            c, d = c + (words >> 2 & 0x1111), d + (words >> 3 & 0x1111)
        for leaf in range(block * bits, (block + 1) * bits, 4):
            _add_nibble(counts, leaf, a, is_first)
            _add_nibble(counts, leaf + 1, b, is_first)
            _add_nibble(counts, leaf + 2, c, is_first)
            _add_nibble(counts, leaf + 3, d, is_first)
            a, b, c, d = a >> 4, b >> 4, c >> 4, d >> 4


@inline
def _add_nibble(counts: NDArray[Any], leaf: int, sums: Any, is_first: bool) -> None:
    at = leaf * LANES
    store(counts, at, sums & 15 if is_first else (sums & 15) + load(counts, at))


@helper
def _visit_leaves(
    search: Search,
    postings: Postings,
    heaps: Heaps,
    scratch: Scratch,
    work: _Work,
    place: int,
    stretch: tuple[int, int],
) -> int:
    """In a few sweeps, the most promising first, so that the limit falls early. Returns the number
    of leaves scored."""
    limits, lane, scored, nearest = scratch.limits, place % LANES, 0, spread(np.inf)
    for group in range(0, stretch[1], LANES):
        nearest = min(nearest, load(work.lower, group))
    best = min(least(nearest), 1.0)
    for sweep in range(_SWEEPS + 1):
        reach = best + (1 - best) * sweep / _SWEEPS if sweep < _SWEEPS else ANY_DISTANCE
        for group in range(0, stretch[1], LANES):
            chosen = to_bits(load(work.lower, group) <= min(reach, limits[0, lane]))
            while chosen:
                at = group + lowest_bit(chosen)
                chosen &= chosen - 1
                if not work.is_refined[at]:
                    _refine(postings, work, lane, stretch[0], at)
                if work.lower[at] > reach:
                    continue
                leaf = stretch[0] + at
                first_row = search.tree.nodes[leaf].first_row
                if is_worse(limits[0, lane], limits[1, lane], work.lower[at], first_row):
                    for term in range(len(work.counts)):
                        counts = widened(load(work.counts[term], at * LANES))
                        store(search.plan.shared, term * LANES, counts)
                    scan_leaf(search, heaps, limits, place // LANES, 1 << lane, leaf)
                    scored += 1
                work.lower[at] = np.inf
        if reach >= limits[0, lane]:
            break
    return scored


@inline
def _refine(postings: Postings, work: _Work, lane: int, first: int, at: int) -> None:
    """Credit the leaf's rows with their true similarities, and a step a term for rounding."""
    credits, terms = spread(np.float32(0)), len(work.sizes)
    for term in range(terms):
        if work.steps[term]:
            shared = to_singles(load(work.counts, (term * len(work.runs) + at) * LANES))
            sizes = to_singles(load(postings.sizes, ((first + at) * terms + term) * LANES))
            whole = postings.terms[term].weight / work.step
            credits = credits + shared * whole / (sizes - shared + work.sizes[term])
    refined = _less_credit(work, at, lane, greatest_single(credits) + terms)
    work.lower[at], work.is_refined[at] = max(work.lower[at], refined), True
