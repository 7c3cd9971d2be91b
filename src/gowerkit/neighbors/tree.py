"""A k-d tree: the table packed leaf by leaf, and bounding boxes above the leaves.

Friedman, Bentley and Finkel (1977), "An algorithm for finding best matches in logarithmic expected
time". A row's position is its number in the table, and its place is where it is packed.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.jit import inline, kernel
from ..engine.lanes import LANES, greatest, least, load, to_bits, union
from ..engine.layout import Packed, Panels, aligned, pack
from ..engine.scheduler import Scheduler, spans
from ..engine.terms import ABSENT, MISSING, PRESENT, Floats, Integers, Mask, Term
from .bounds import BOX, PanelValues, make_bound_terms, unpack_panel
from .postings import Postings
from .screening import MISSING_IN_TABLE, NO_SCREEN, Screen, make_screen, quantise
from .splitting import DEEPEST, fill_leaves, split_into_leaves

# Nodes are numbered leaves first, so a leaf's number is that of its panel.
_NODE = np.dtype(
    [
        *((name, "i8") for name in ("left", "right", "first_leaf", "last_leaf")),
        *((name, "f8") for name in ("first_row", "low_stratum", "high_stratum")),
    ],
    align=True,
)
_LEAVES_A_TASK = 512

NO_STRATUM = -1.0  # of a row that matches no other


class PackedRows(NamedTuple):
    """Packed rows, and for each lane its row's position and stratum. Spare lanes have NaN."""

    panels: Panels
    positions: Floats
    strata: Floats  # empty if any row may match any other
    allowed: NDArray[np.uint8] = np.empty(0, np.uint8)  # a bit for each position; empty for all


class Tree(NamedTuple):
    nodes: NDArray[Any]  # empty for a plain scan
    boxes: NDArray[Any]  # [node, bound term]
    states: NDArray[np.uint8]  # the nodes' bytes, laid out as those of rows are
    root: int
    screen: Screen
    codes: NDArray[np.uint16]  # [leaf, quantiser or their sum, lane]
    postings: Postings | None = None  # with these, a search counts tokens instead of walking


NO_TREE = Tree(
    np.empty(0, _NODE),
    np.empty((0, 0), BOX),
    np.empty((0, 0, LANES), np.uint8),
    0,
    NO_SCREEN,
    np.empty((0, 0, LANES), np.uint16),
)


@dataclass(frozen=True)
class Arranged:
    """Rows packed for a search, as its table or as its queries."""

    count: int  # of real rows
    packed: Packed
    rows: PackedRows
    depths: Integers | None  # of the splits between leaves; None if the rows are in their own order

    @cached_property
    def places(self) -> Integers:
        """Where each row is packed."""
        filled = np.flatnonzero(self.rows.positions >= 0)
        places = np.empty(self.count, np.intp)
        places[self.rows.positions[filled].astype(np.intp)] = filled
        return places

    def take(self, rows: Integers) -> "Arranged":
        """The listed rows as queries, with similar ones still together."""
        order = np.argsort(self.places[rows])
        return self.at(self.places[rows[order]], order)

    def at(
        self,
        places: Integers,
        positions: Integers | None = None,
        scheduler: Scheduler | None = None,
    ) -> "Arranged":
        """The rows in those places as queries, numbered in that order unless told otherwise."""
        packed = self.packed.take(places, scheduler)
        strata, spare = self.rows.strata, -len(places) % LANES
        strata = np.pad(strata[places], (0, spare)) if len(strata) else strata
        numbers = _numbered(len(places))
        if positions is not None:
            numbers[: len(places)] = positions
        return Arranged(len(places), packed, PackedRows(packed.panels, numbers, strata), None)

    def middle_panel(self) -> "Arranged":
        """Some similar rows as queries."""
        start = len(self.rows.positions) // (2 * LANES) * LANES
        return self.at(start + np.flatnonzero(self.rows.positions[start : start + LANES] >= 0))

    def gathered(self, mask: Mask, tree: Tree) -> "Arranged":
        """The rows that a mask allows, as a table in which they keep their positions. The leaves
        are the largest nodes of `tree` that hold no more of them than fit."""
        places = np.sort(self.places[np.flatnonzero(mask)])
        count, cuts, depths = len(places), np.arange(LANES, len(places), LANES), None
        if self.depths is not None and len(tree.nodes):
            leaves = len(self.depths) + 1
            before = np.bincount(places // LANES + 1, minlength=leaves + 1).cumsum()
            splits, cuts = tree.nodes[leaves:], before[1:-1]
            start, stop = before[splits["first_leaf"]], before[splits["last_leaf"] + 1]
            kept = (stop - start > LANES) & (start < cuts) & (cuts < stop)
            cuts, depths = cuts[kept], self.depths[kept]
        places, filled = fill_leaves(places, cuts)
        packed, strata = self.packed.take(places), self.rows.strata
        positions = np.where(filled, self.rows.positions[places], np.nan)
        rows = PackedRows(packed.panels, positions, strata[places] if len(strata) else strata)
        return Arranged(count, packed, rows, depths)


def arrange(
    terms: list[Term], strata: Floats | None, split_by: list[Term] | None, scheduler: Scheduler
) -> Arranged:
    """Pack the rows, with those together that are alike in `split_by`, if it is given."""
    count = terms[0].rows
    order, depths = None, None
    if split_by:
        order, filled, depths = split_into_leaves(split_by, strata, scheduler)
        positions = np.where(filled, order, np.nan)
    else:
        positions = _numbered(count)
    packed = pack(terms, order, scheduler)
    if strata is not None:
        strata = np.resize(strata, len(positions)) if order is None else strata[order]
    rows = PackedRows(packed.panels, positions, np.empty(0) if strata is None else strata)
    return Arranged(count, packed, rows, depths)


def _numbered(count: int) -> Floats:
    """The positions of rows in their own order, in whole panels."""
    positions = np.arange(-(-count // LANES) * LANES, dtype=float)
    positions[count:] = np.nan
    return positions


def build_tree(table: Arranged, scheduler: Scheduler) -> Tree:
    if table.depths is None:
        return NO_TREE
    leaves, bound_terms = len(table.depths) + 1, make_bound_terms(table.packed, table.packed)
    count, terms = 2 * leaves - 1, len(bound_terms)
    states = aligned((-(-count // LANES), *table.packed.panels.bytes.shape[1:]), np.uint8)
    root = leaves + int(table.depths.argmin()) if leaves > 1 else 0
    screen = make_screen(table.packed)
    codes = aligned((leaves, len(screen.quantisers) + 1, LANES), np.uint16)
    tree = Tree(np.zeros(count, _NODE), np.empty((count, terms), BOX), states, root, screen, codes)

    def work(span: tuple[int, int]) -> None:
        _describe_leaves(bound_terms, table.rows, tree, PanelValues.empty(terms), *span)

    scheduler.quiet().run(work, spans(leaves, _LEAVES_A_TASK))
    _join_nodes(tree, table.depths, np.empty(DEEPEST + 2, np.int64))
    return tree


@kernel
def _describe_leaves(
    bound_terms: NDArray[Any],
    rows: PackedRows,
    tree: Tree,
    panel_values: PanelValues,
    start: int,
    stop: int,
) -> None:
    for leaf in range(start, stop):
        node = tree.nodes[leaf]
        node.first_leaf = node.last_leaf = leaf
        node.first_row = least(load(rows.positions, leaf * LANES))
        if len(rows.strata):
            strata = load(rows.strata, leaf * LANES)
            node.low_stratum, node.high_stratum = least(strata), greatest(strata)
        unpack_panel(bound_terms, rows.panels, leaf, panel_values)
        quantise(tree.screen, panel_values, tree.codes[leaf], MISSING_IN_TABLE)
        for term in range(len(bound_terms)):
            box, first = tree.boxes[leaf, term], load(panel_values.first, term * LANES)
            box.low = least(min(np.inf, first))  # an empty box if all are missing
            box.high = greatest(max(-np.inf, load(panel_values.last, term * LANES)))
            box.lacking = ~union(load(panel_values.words, term * LANES))
            box.ceiling = (
                bound_terms[term].fill if to_bits(first != first) else bound_terms[term].cap
            )
        planes = tree.states.shape[1]
        for plane in range(planes):
            states = load(rows.panels.bytes, (leaf * planes + plane) * LANES)
            present, absent = to_bits(states - 1 < MISSING - 1), to_bits(states == 0)
            state = PRESENT if present else ABSENT if absent else MISSING
            tree.states[leaf // LANES, plane, leaf % LANES] = state


@kernel
def _join_nodes(tree: Tree, depths: Integers, stack: NDArray[np.int64]) -> None:
    """Make a node of each split. The stack holds those whose right child is still growing."""
    leaves, top = len(depths) + 1, 0
    for leaf in range(leaves):
        finished, depth = leaf, depths[leaf] if leaf < leaves - 1 else 0
        while top and depths[stack[top - 1] - leaves] > depth:
            top -= 1
            tree.nodes[stack[top]].right = finished
            finished = stack[top]
            _merge_children(tree, finished)
        if depth:
            stack[top] = leaves + leaf
            tree.nodes[stack[top]].left = finished
            top += 1


@inline
def _merge_children(tree: Tree, at: int) -> None:
    node = tree.nodes[at]
    left, right = tree.nodes[node.left], tree.nodes[node.right]
    node.first_leaf, node.last_leaf = left.first_leaf, right.last_leaf
    node.first_row = min(left.first_row, right.first_row)
    node.low_stratum = min(left.low_stratum, right.low_stratum)
    node.high_stratum = max(left.high_stratum, right.high_stratum)
    for term in range(tree.boxes.shape[1]):
        box, a, b = tree.boxes[at, term], tree.boxes[node.left, term], tree.boxes[node.right, term]
        box.low, box.high = min(a.low, b.low), max(a.high, b.high)
        box.lacking, box.ceiling = a.lacking & b.lacking, min(a.ceiling, b.ceiling)
    for plane in range(tree.states.shape[1]):
        a = tree.states[node.left // LANES, plane, node.left % LANES]
        b = tree.states[node.right // LANES, plane, node.right % LANES]
        tree.states[at // LANES, plane, at % LANES] = (
            PRESENT if a == PRESENT or b == PRESENT else min(a, b)
        )
