"""Searches among the rows that a mask allows.

There are three ways, which all give the same result. Each costs more to prepare than the last, and
less for each query:

1. Walk the whole tree, and look rows up in the mask as they are met.
2. First rule out the nodes that have no allowed row, which matters if the mask follows the columns.
3. Gather the allowed rows into full leaves, under the tree's splits that still divide them.

A search keeps to one way until it would cost more than preparing the next, as in the ski rental
problem. The queries of earlier calls with the same mask count towards that.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ..engine.lanes import LANES
from ..engine.scheduler import Scheduler
from ..engine.terms import Mask
from .graphs import Adjacency
from .result import Neighbors
from .searcher import Searcher
from .tasks import OverBudgetError
from .tree import Arranged

Found = TypeVar("Found")

# Times to prepare, in that of scoring one leaf for one query. They were measured roughly, on
# tables of 2 to 20 columns, and only choose between exact methods.
_RULING_OUT, _GATHERING = 0.3, 12.0  # for each leaf of the table, and of the gathered rows
_LEAST_SAVING = 0.05  # of gathering, in case the queries lie among the other rows
_SETTING_OUT = 1000  # on a way, however soon it is given up
_LEAST_WORK = 40  # of a query that walks the tree
_MOST_PAIRS_SCANNED = 50_000  # without a tree above the gathered rows


class Filter:
    """Threads may share it. At worst, two of them prepare the same thing."""

    def __init__(self, whole: Searcher, mask: Mask, bits: NDArray[np.uint8]) -> None:
        """`bits` is the mask, packed with the lowest bit first. Only that copy is kept."""
        self.bits, self._whole = bits, whole
        self._allowed = int(np.count_nonzero(mask))
        self._asked, self._has_ruled_out = 0, False
        self._gathered: Searcher | None = None

    def nearest(self, queries: Arranged, k: int, scheduler: Scheduler) -> Neighbors:
        """With the whole table's rows as the queries, none finds itself."""
        if not self._allowed:
            return nothing_found(queries.count, k)
        is_table = queries is self._whole.rows
        found = self._run(Searcher.nearest, queries, k + is_table, scheduler)
        return without_self(found) if is_table else found

    def within(self, queries: Arranged, radius: float, scheduler: Scheduler) -> Adjacency:
        if not self._allowed:
            return Adjacency(np.empty(0), np.empty(0, np.int64), np.zeros(queries.count + 1, int))
        found = self._run(Searcher.within, queries, radius, scheduler)
        return _without_loops(found) if queries is self._whole.rows else found

    def _run(
        self, search: Callable[..., Found], queries: Arranged, limit: float, scheduler: Scheduler
    ) -> Found:
        """`limit` is k or the radius. Of many queries, one panel tries out each way."""
        self._asked += queries.count
        for way, budget in self._ways():
            with suppress(OverBudgetError):
                if queries.count <= LANES:
                    return search(way, queries, limit, scheduler, budget * queries.count)
                sample = queries.middle_panel()
                search(way, sample, limit, scheduler.quiet(), budget * sample.count)
                return search(way, queries, limit, scheduler)
        gathered, needs_tree = self._gathered, self._allowed * self._asked > _MOST_PAIRS_SCANNED
        if gathered is None or (needs_tree and not len(gathered.tree.nodes)):
            mask = np.unpackbits(self.bits, count=self._whole.rows.count, bitorder="little")
            gathered = self._gathered = self._whole.gathered(mask.view(bool), needs_tree, scheduler)
        return search(gathered, queries, limit, scheduler)

    def _ways(self) -> Iterator[tuple[Searcher, float]]:
        """Those before gathering that are worth trying, each with its budget for a query."""
        # Gathering saves only the work on the other rows. The cube was tuned on the benchmark.
        others = 1 - self._allowed / self._whole.rows.count
        gathering = _GATHERING * self._allowed / LANES / max(others**3, _LEAST_SAVING)
        ruling_out = _RULING_OUT * self._whole.rows.count / LANES
        least = _LEAST_WORK * self._asked
        if self._gathered or gathering < max(least, _SETTING_OUT):
            return
        if not self._has_ruled_out and (budget := min(ruling_out, gathering)) > least:
            yield self._whole.looking_up(self.bits), budget / self._asked
        if ruling_out < gathering:
            self._has_ruled_out = True
            yield self._ruled_out, gathering / self._asked

    @cached_property
    def _ruled_out(self) -> Searcher:
        return self._whole.looking_up(self.bits).without_empty_nodes()


def nothing_found(queries: int, k: int) -> Neighbors:
    return Neighbors(np.full((queries, k), np.nan), np.full((queries, k), -1, np.int64))


def without_self(found: Neighbors) -> Neighbors:
    """From one neighbour too many for each of a table's rows: all but itself, or but the last."""
    rows = len(found.indices)
    dropped = found.indices == np.arange(rows)[:, None]
    dropped[:, -1] = ~dropped[:, :-1].any(axis=1)
    kept = np.flatnonzero(~dropped).reshape(rows, -1)
    return Neighbors(found.distances.take(kept), found.indices.take(kept))


def _without_loops(found: Adjacency) -> Adjacency:
    distances, rows, starts = found
    loops = np.flatnonzero(rows == np.arange(len(starts) - 1).repeat(np.diff(starts)))
    return Adjacency(
        np.delete(distances, loops), np.delete(rows, loops), starts - np.searchsorted(loops, starts)
    )
