"""Exact searches among encoded rows, for `Index` and for every job that needs neighbours."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..engine.lanes import LANES
from ..engine.scheduler import Scheduler
from ..engine.terms import Floats, Mask, Term, blank_rows
from .components import Components
from .eligibility import rule_out_empty_nodes
from .graphs import Adjacency
from .heaps import Heaps
from .inverted_index import InvertedIndex, assuming_mismatch, high_cardinality_terms, only_gaps
from .postings import build_postings, has_postings
from .result import Neighbors as Neighbors
from .tasks import find_nearest, find_outgoing, find_within, prunes
from .tree import NO_STRATUM, NO_TREE, Arranged, arrange, build_tree

# Rules of thumb: below either, scanning the table takes less time than building the tree.
_FEWEST_FOR_A_TREE = 128  # queries, and rows
_FEWEST_PAIRS = 500_000
_DEARER_WITH_LISTS = 16  # times, for a scan
# A walk that scores less than this share of the leaves beats counting tokens in all of them. It was
# timed on surnames beside three numbers and beside `diamonds`, at 50,000 and 400,000 rows.
_SHARE_FOR_A_WALK = 0.02
_PROBED_K = 6
_FEWEST_WALKED = 8  # leaves; a rule of thumb


class Searcher:
    """Rows match only within their stratum, and a row with no value matches none.

    `asked` is the number of queries to come, if that is known. A `gpu` scans, and needs no tree.
    The terms of `also_split_by` shape the tree, and add nothing to a distance.
    """

    def __init__(
        self,
        terms: list[Term],
        scheduler: Scheduler,
        strata: Floats | None = None,
        asked: int | None = None,
        gpu: bool = False,
        also_split_by: Sequence[Term] = (),
    ) -> None:
        self._gpu = gpu
        rows = terms[0].rows
        if asked and any(map(has_postings, terms)):
            asked *= _DEARER_WITH_LISTS
        split = asked is None or (
            min(rows, asked) >= _FEWEST_FOR_A_TREE and rows * asked > _FEWEST_PAIRS
        )
        strata, split = _without_blanks(terms, strata), split and not gpu
        self._indexed_terms = high_cardinality_terms(terms) if split else []
        split_by = [*self._split_by(terms), *also_split_by] if split else None
        self.rows = arrange(terms, strata, split_by, scheduler)
        self.tree = self._pruning_tree = build_tree(self.rows, scheduler)
        self._inverted = [
            InvertedIndex.of(terms, at, strata, scheduler) for at in self._indexed_terms
        ]
        if self._inverted:
            self._pruning_tree = assuming_mismatch(self.tree, self._indexed_terms)
        if split and any(map(has_postings, terms)) and not self._walks_well(terms, strata):
            self._add_postings(scheduler)

    def _walks_well(self, terms: list[Term], strata: Floats | None) -> bool:
        """Whether what the rows have besides their sets prunes enough by itself."""
        has_more = not all(map(has_postings, terms)) or (strata is not None and strata.max() > 0)
        is_large = _SHARE_FOR_A_WALK * self.rows.count / LANES >= _FEWEST_WALKED
        return bool(has_more and is_large and self.prunes(_PROBED_K, _SHARE_FOR_A_WALK))

    def _add_postings(self, scheduler: Scheduler) -> None:
        postings = build_postings(self.rows.packed, scheduler)
        self.tree = self.tree._replace(postings=postings)
        self._pruning_tree = self._pruning_tree._replace(postings=postings)

    def _split_by(self, terms: list[Term]) -> list[Term]:
        return [
            only_gaps(term) if at in self._indexed_terms or has_postings(term) else term
            for at, term in enumerate(terms)
        ]

    @property
    def nbytes(self) -> int:
        arrays = *self.rows.packed.panels, self.tree.boxes
        postings = sum(array.nbytes for array in self.tree.postings or ())
        return sum(array.nbytes for array in arrays) * (1 + len(self._inverted)) + postings

    def queries(
        self, terms: list[Term], scheduler: Scheduler, strata: Floats | None = None
    ) -> Arranged:
        """Other rows, made ready to search with. `self.rows` serves for the table's own."""
        if strata is None and len(self.rows.rows.strata):
            strata = np.zeros(terms[0].rows)
        split = terms[0].rows > LANES and self.rows.depths is not None
        split_by = self._split_by(terms) if split else None
        return arrange(terms, _without_blanks(terms, strata), split_by, scheduler)

    def looking_up(self, allowed: NDArray[np.uint8]) -> "Searcher":
        """One that passes over the rows whose bits are not set. See `filters.py`."""
        some = copy(self)
        some.rows = replace(self.rows, rows=self.rows.rows._replace(allowed=allowed))
        some._inverted = [index.looking_up(allowed) for index in self._inverted]
        return some

    def without_empty_nodes(self) -> "Searcher":
        """One that skips the nodes in which it would pass over every row."""
        some, nodes = copy(self), self.tree.nodes.view(np.uint8).copy().view(self.tree.nodes.dtype)
        rule_out_empty_nodes(self.rows.rows, nodes, np.empty(len(nodes) // 2 + 2, np.int64))
        some.tree = self.tree._replace(nodes=nodes)
        some._pruning_tree = self._pruning_tree._replace(nodes=nodes)
        return some

    def gathered(self, mask: Mask, with_tree: bool, scheduler: Scheduler) -> "Searcher":
        """One with a copy of only the rows that a mask allows, which keep their positions."""
        some = copy(self)
        some.rows = self.rows.gathered(mask, self.tree if with_tree else NO_TREE)
        some.tree = some._pruning_tree = build_tree(some.rows, scheduler)
        some._inverted = [index.gathered(mask) for index in self._inverted if with_tree]
        if some._inverted:
            some._pruning_tree = assuming_mismatch(some.tree, self._indexed_terms)
        if with_tree and self.tree.postings:
            some._add_postings(scheduler)
        return some

    def nearest(
        self, queries: Arranged, k: int, scheduler: Scheduler, budget: float = 0
    ) -> Neighbors:
        """With `self.rows` as the queries, none finds itself. A `budget` is the most leaves to
        score, on one thread, before raising `OverBudgetError`."""
        if self._gpu:
            from .cuda.scan import scan_nearest

            heaps = scan_nearest(queries, self.rows, k, scheduler)
        else:
            heaps = find_nearest(queries, self.rows, self._pruning_tree, k, scheduler, budget)
            for index in self._inverted:
                index.improve(heaps, queries, self.rows, scheduler.quiet())
        return Neighbors(heaps.distances.reshape(-1, k), heaps.rows.reshape(-1, k))

    def outgoing(self, queries: Arranged, components: Components, scheduler: Scheduler) -> Heaps:
        """As `find_outgoing`."""
        heaps = find_outgoing(queries, self.rows, self._pruning_tree, components, scheduler)
        for index in self._inverted:
            index.improve_outgoing_edges(heaps, components, queries, self.rows, scheduler)
        return heaps

    def prunes(self, k: int, share: float) -> bool:
        """Whether the rows find their k nearest within that share of the leaves."""
        return prunes(self.rows, self._pruning_tree, k, share)

    def within(
        self, queries: Arranged, radius: float, scheduler: Scheduler, budget: float = 0
    ) -> Adjacency:
        return Adjacency(*find_within(queries, self.rows, self.tree, radius, scheduler, budget))


def _without_blanks(terms: list[Term], strata: Floats | None) -> Floats | None:
    if len(blank := blank_rows(terms)):
        strata = np.zeros(terms[0].rows) if strata is None else strata.copy()
        strata[blank] = NO_STRATUM
    return strata
