"""Votes among a query's nearest rows, which the order of the rows cannot sway.

Identical rows are searched as one group, and vote together. Rows that tie for the last of k
places share what is left of the vote. A row's weight multiplies its vote, and gives it more than
one place only if the weights are copies.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..._util.distinct import unique_rows
from ...engine.passes import hash_rows
from ...engine.scheduler import Scheduler, spans
from ...engine.terms import Floats, Integers, Term, take_terms
from ...neighbors.result import Neighbors
from ...neighbors.searcher import Searcher
from ..weighting import copies_of

_MOST_TIED = 64  # groups beyond k that share the last place; of more, the seed picks so many
_CELLS_A_BATCH = 2**21


class VoteRule(NamedTuple):
    """Who votes, and how strongly."""

    k: int  # of rows, or if not `exactly` of groups
    exactly: bool = True
    strength: Callable[[Floats], Any] = np.ones_like  # from the distances, [query, place]
    trust: float = 1.0  # the rest of the vote goes to all rows of the query's stratum


class Ballots(NamedTuple):
    """For some queries, [query, place]. The last place is for all rows of the query's stratum, and
    takes the whole vote if there is no neighbour. Without such a stratum, all shares are 0."""

    queries: Integers
    groups: Integers
    shares: Floats
    distances: Floats  # without the last place


class Voters:
    """The groups are numbered from 0, and after them come the strata.

    No weight is below 1. `counts` are the same in the user's own units, where they may be copies.
    """

    def __init__(
        self,
        terms: list[Term],
        strata: Integers,
        seed: int,
        scheduler: Scheduler,
        weights: Floats | None = None,
        counts: Floats | None = None,
    ) -> None:
        self.weights, self._counts = weights, counts
        self.strata, self._searcher, self._stratified = strata, None, bool(strata.any())
        planes = [plane for term in terms for plane in term.planes]
        all_planes = [strata.astype(float), *planes]
        firsts, of_row = unique_rows(all_planes, hash_rows(all_planes, scheduler))
        # Groups are in the order of a seeded hash of their values, which then settles ties.
        seeds = strata.astype(np.uint64) + np.uint64(seed)
        order = np.argsort(hash_rows(planes, scheduler, seeds)[firsts])
        numbers = np.empty_like(order)
        numbers[order] = np.arange(len(order))
        self.of_row, self._examples, self.count = numbers[of_row], firsts[order], len(order)
        self.sizes = self.totals(None)
        if terms:
            own = take_terms(terms, self._examples, scheduler)
            numbered = self._numbered(strata[self._examples])
            self._searcher = Searcher(own, scheduler, numbered, len(self._examples))

    def _numbered(self, strata: Integers) -> Floats | None:
        return strata.astype(float) if self._stratified or strata.any() else None

    def totals(self, values: Floats | None, in_strata: Floats | None = None) -> Floats:
        """The sum of the rows' values in each group and stratum, or without values their count.
        Each row counts by its weight."""
        in_strata = values if in_strata is None else in_strata
        if self.weights is not None:
            values, in_strata = (
                self.weights * (1 if each is None else each) for each in (values, in_strata)
            )
        return np.append(
            np.bincount(self.of_row, values), np.bincount(self.strata, in_strata)
        ).astype(float)

    def _places(self, rule: VoteRule) -> Floats:
        """How many of the k places each group fills."""
        if self.weights is None or not rule.exactly:
            return self.sizes
        copies = None if self._counts is None else copies_of(self._counts, rule.k)
        return np.bincount(self.of_row, copies).astype(float)

    def nearest(
        self, terms: list[Term], strata: Integers, k: int, scheduler: Scheduler
    ) -> Neighbors:
        """The k nearest groups, or all if there are fewer."""
        assert self._searcher
        queries = self._searcher.queries(terms, scheduler.quiet(), self._numbered(strata))
        return self._searcher.nearest(queries, min(k, self.count), scheduler)

    def ballots(
        self, terms: list[Term], strata: Integers, rule: VoteRule, scheduler: Scheduler
    ) -> Iterator[Ballots]:
        """For queries, in batches. A stratum is -1 if no voter has it."""
        known = (strata >= 0) & (strata < len(self.sizes) - self.count)
        known[known] = self.sizes[self.count + strata[known]] > 0
        strata = np.where(known, strata, -1)
        width, places = min(self.count, rule.k + rule.exactly), self._places(rule)
        batches = spans(len(strata), max(64, _CELLS_A_BATCH // (width + _MOST_TIED)))
        for stage, span in zip(scheduler.stages(len(batches)), batches, strict=True):
            rows = np.arange(*span)
            if not self._searcher or not rule.trust:
                nobody = Neighbors(np.full((len(rows), 1), np.nan), np.full((len(rows), 1), -1))
                yield self._counted(rows, nobody, places, strata, rule)
                continue
            own = [term.take(rows) for term in terms]
            found = self.nearest(own, strata[rows], width, stage)
            if rule.exactly and width < self.count:
                tied = found.distances[:, -1] == _per_place(found, places, rule.k)[:, -1]
                if tied.any():
                    own = [term.take(tied) for term in own]
                    wider = self.nearest(own, strata[rows[tied]], width + _MOST_TIED, stage.quiet())
                    yield self._counted(rows[tied], wider, places, strata, rule)
                    rows, found = rows[~tied], Neighbors(*(each[~tied] for each in found))
            if len(rows):
                yield self._counted(rows, found, places, strata, rule)

    def _counted(
        self, rows: Integers, found: Neighbors, places: Floats, strata: Integers, rule: VoteRule
    ) -> Ballots:
        sizes = _of_each(found, self.sizes)
        if rule.exactly:
            by_place = _votes(rule, _per_place(found, places, rule.k))
            votes = sizes * _shared(found.distances, _of_each(found, places), by_place)
        else:
            votes = sizes * _votes(rule, found.distances)
        totals, strata = votes.sum(axis=1, keepdims=True), strata[rows, None]
        votes *= rule.trust / np.where(totals > 0, totals, 1)
        rest = np.where(totals > 0, 1 - rule.trust, strata >= 0)
        groups = np.hstack([found.indices.clip(0), self.count + strata.clip(0)])
        return Ballots(rows, groups, np.hstack([votes, rest]), found.distances)


def _of_each(found: Neighbors, sizes: Floats) -> Floats:
    return np.where(found.indices >= 0, sizes[found.indices], 0)


def _per_place(found: Neighbors, places: Floats, k: int) -> Floats:
    """The distances to the k nearest rows, NaN if there are fewer."""
    ends = np.cumsum(_of_each(found, places), axis=1).clip(max=k).astype(np.intp)
    repeats = np.diff(ends, prepend=0, append=k)
    padded = np.pad(found.distances, ((0, 0), (0, 1)), constant_values=np.nan)
    return padded.repeat(repeats.ravel()).reshape(-1, k)


def _votes(rule: VoteRule, distances: Floats) -> Floats:
    return np.where(distances == distances, np.asarray(rule.strength(distances), float), 0)


def _shared(distances: Floats, sizes: Floats, votes: Floats) -> Floats:
    """The vote of each of a group's rows: those at one distance share that of their places."""
    ends, changes = np.cumsum(sizes, axis=1), np.diff(distances) != 0
    firsts, lasts = (
        np.pad(changes, ((0, 0), pad), constant_values=True) for pad in ((1, 0), (0, 1))
    )
    low = np.maximum.accumulate(np.where(firsts, ends - sizes, 0), axis=1)
    high = np.minimum.accumulate(np.where(lasts, ends, np.inf)[:, ::-1], axis=1)[:, ::-1]
    running = np.pad(np.cumsum(votes, axis=1), ((0, 0), (1, 0)))
    before, after = (
        np.take_along_axis(running, each.clip(max=votes.shape[1]).astype(np.intp), 1)
        for each in (low, high)
    )
    return np.asarray((after - before) / (high - low).clip(1))
