"""Exact searches among encoded rows, for `Index` and for every job that needs neighbours."""

import numpy as np

from ..engine.lanes import LANES
from ..engine.scheduler import Scheduler
from ..engine.terms import Floats, Term, blank_rows
from .graphs import Adjacency
from .result import Neighbors as Neighbors
from .tasks import find_nearest, find_within
from .tree import NO_CLASS, Arranged, arrange, grow_tree

_FEWEST_FOR_A_TREE = 128  # queries; fewer scan the table in less time than building takes
_FEWEST_PAIRS = 500_000


class Searcher:
    """Rows match only within their class, and a row with no value matches none.

    `asked` is the number of queries to come, if that is known. A `gpu` scans, and needs no tree.
    """

    def __init__(
        self,
        terms: list[Term],
        scheduler: Scheduler,
        classes: Floats | None = None,
        asked: int | None = None,
        gpu: bool = False,
    ) -> None:
        self._gpu = gpu
        rows = terms[0].rows
        split = asked is None or (
            min(rows, asked) >= _FEWEST_FOR_A_TREE and rows * asked > _FEWEST_PAIRS
        )
        self.rows = arrange(terms, _without_blanks(terms, classes), split and not gpu, scheduler)
        self.tree = grow_tree(self.rows, scheduler)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (*self.rows.packed.panels, self.tree.boxes))

    def queries(
        self, terms: list[Term], scheduler: Scheduler, classes: Floats | None = None
    ) -> Arranged:
        """Other rows, made ready to search with. `self.rows` serves for the table's own."""
        if classes is None and len(self.rows.rows.classes):
            classes = np.zeros(terms[0].rows)
        split = terms[0].rows > LANES and self.rows.depths is not None
        return arrange(terms, _without_blanks(terms, classes), split, scheduler)

    def nearest(self, queries: Arranged, k: int, scheduler: Scheduler) -> Neighbors:
        """With `self.rows` as the queries, none finds itself."""
        if self._gpu:
            from .cuda.scan import scan_nearest

            heaps = scan_nearest(queries, self.rows, k, scheduler)
        else:
            heaps = find_nearest(queries, self.rows, self.tree, k, scheduler)
        return Neighbors(heaps.distances.reshape(-1, k), heaps.rows.reshape(-1, k))

    def within(self, queries: Arranged, radius: float, scheduler: Scheduler) -> Adjacency:
        return Adjacency(*find_within(queries, self.rows, self.tree, radius, scheduler))


def _without_blanks(terms: list[Term], classes: Floats | None) -> Floats | None:
    if len(blank := blank_rows(terms)):
        classes = np.zeros(terms[0].rows) if classes is None else classes.copy()
        classes[blank] = NO_CLASS
    return classes
