"""Exact searches for similar rows."""

import numbers
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from ..engine.lanes import LANES
from ..engine.scheduler import Progress, Scheduler
from ..engine.terms import Floats, Integers
from ..errors import GowerError, check_count
from ..metric.fitting import Options, prepare
from ..metric.gower import Gower
from ..table import Table, read_rows, read_table
from .classes import Classes
from .graphs import both_ways, joining_edges, to_matrix, without_padding
from .heaps import Heaps
from .tasks import find_nearest, find_within
from .tree import Arranged, arrange, grow_tree, restrict

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_FEWEST_FOR_A_TREE = 128  # queries; fewer scan the table in less time than building takes
_FEWEST_PAIRS = 500_000


class Neighbors(NamedTuple):
    """For each query, its nearest rows' distances and positions, nearest first.

    Where too few rows can be compared with a query, the rest are NaN and -1.
    """

    distances: Floats
    indices: NDArray[np.int64]


class Within(NamedTuple):
    """For each query, an array of distances and one of positions, nearest first."""

    distances: list[Floats]
    indices: list[NDArray[np.int64]]


class Index:
    """A table prepared for many searches. It can be pickled, and shared between threads.

    Results are those of a stable sort of the matrix's rows: ties go to the lower position.
    Without a `metric`, one is fitted on the table, with `fit`'s options. `by` names one or more
    columns on which a row must agree with the query.
    """

    def __init__(
        self,
        table: Any,
        *,
        by: Any = None,
        metric: Gower | None = None,
        threads: int | None = None,
        progress: Progress = False,
        **options: Unpack[Options],
    ) -> None:
        self._build(read_table(table), by, metric, options, Scheduler(threads, progress), True)
        self._threads = threads

    def _build(
        self,
        table: Table,
        by: Any,
        metric: Gower | None,
        options: Options,
        scheduler: Scheduler,
        split: bool,
    ) -> None:
        self._definition, (self._values,) = prepare([table], metric, options, scheduler)
        self._classes = None if by is None else Classes(self._definition.align(table), by)
        terms = self._definition.encode(self._values)
        classes = self._classes.of_table if self._classes else None
        self._table = arrange(terms, classes, split, scheduler)
        self._tree = grow_tree(self._table, scheduler)

    @property
    def metric(self) -> Gower:
        return Gower._of(self._definition)

    def __len__(self) -> int:
        return self._table.count

    def __sizeof__(self) -> int:
        """Roughly its bytes, by which Dask decides what to move and what to spill."""
        return (
            2 * sum(array.nbytes for array in self._table.packed.panels) + self._tree.boxes.nbytes
        )

    def __repr__(self) -> str:
        return f"<gowerkit.Index of {len(self):,} rows>"

    def nearest(
        self,
        queries: Any = None,
        k: int = 5,
        *,
        threads: int | None = None,
        progress: Progress = False,
    ) -> Neighbors:
        """The k nearest rows to each query, or to each of the table's own rows but itself.

        `queries` is a table or a single record.
        """
        check_k(k, len(self), queries is None)
        scheduler = self._scheduler(threads, progress)
        heaps = find_nearest(
            self._arrange(queries, scheduler), self._table, self._tree, int(k), scheduler
        )
        return Neighbors(heaps.distances.reshape(-1, k), heaps.rows.reshape(-1, k))

    def within(
        self,
        radius: float,
        queries: Any = None,
        *,
        threads: int | None = None,
        progress: Progress = False,
    ) -> Within:
        """All rows at a distance of at most `radius` from each query, or from each other row."""
        distances, rows, starts = self._within(radius, queries, self._scheduler(threads, progress))
        parts = list(map(slice, starts[:-1].tolist(), starts[1:].tolist()))
        return Within([distances[part] for part in parts], [rows[part] for part in parts])

    def graph(
        self,
        k: int | None = None,
        radius: float | None = None,
        queries: Any = None,
        *,
        include_self: bool = False,
        symmetric: bool = False,
        connected: bool = False,
        min_distance: float = 0.0,
        threads: int | None = None,
        progress: Progress = False,
    ) -> "csr_matrix":
        """Distances to the k nearest rows, or to those within `radius`, as a sparse matrix.

        Each row's entries are sorted by distance, and distances of 0 are stored.
        include_self: each row itself comes first, besides its neighbours.
        symmetric: every edge goes both ways.
        connected: the shortest edges that join separate parts are added. Implies `symmetric`.
        min_distance: edges shorter than this are stored as this, for tools that drop zeros.
        """
        if (k is None) == (radius is None):
            raise GowerError("Give a graph either k or radius, as in graph(k=5).")
        if (include_self or symmetric or connected) and queries is not None:
            raise GowerError(
                "include_self, symmetric and connected are for the table's own graph, so they "
                "take no queries."
            )
        if not (isinstance(min_distance, numbers.Real) and 0 <= float(min_distance) <= 1):
            raise GowerError(f"min_distance must be from 0 to 1, not {min_distance!r:.60}.")
        scheduler = self._scheduler(threads, progress)
        if k is None:
            heaps = self._within(radius, queries, scheduler)
        else:
            distances, rows = self.nearest(queries, k, threads=threads, progress=progress)
            heaps = without_padding(distances, rows)
        if connected:
            among = partial(self._nearest_among, self._table, k=1, scheduler=scheduler.quiet())
            heaps = both_ways(heaps, joining_edges(heaps, among))
        elif symmetric:
            heaps = both_ways(heaps)
        np.maximum(heaps.distances, min_distance, out=heaps.distances)
        return to_matrix(heaps, len(self), include_self)

    def _nearest_among(
        self,
        queries: Arranged,
        rows: Integers,
        allowed: NDArray[np.bool_],
        k: int,
        scheduler: Scheduler,
    ) -> Neighbors:
        """For the listed queries, the nearest of the table's allowed rows."""
        table, tree = restrict(self._table, self._tree, allowed)
        heaps = find_nearest(queries.take(rows), table, tree, k, scheduler)
        return Neighbors(heaps.distances.reshape(-1, k), heaps.rows.reshape(-1, k))

    def _scheduler(self, threads: int | None, progress: Progress) -> Scheduler:
        return Scheduler(self._threads if threads is None else threads, progress)

    def _within(self, radius: Any, queries: Any, scheduler: Scheduler) -> Heaps:
        if not (isinstance(radius, numbers.Real) and float(radius) >= 0):
            raise GowerError(f"radius must be a distance of 0 or more, not {radius!r:.60}.")
        arranged = self._arrange(queries, scheduler)
        return find_within(arranged, self._table, self._tree, min(float(radius), 1.0), scheduler)

    def _arrange(self, queries: Any, scheduler: Scheduler) -> Arranged:
        if queries is None:
            return self._table
        table = self._definition.align(read_rows(queries, "queries"))
        terms = self._definition.encode(self._definition.read(table), self._values)
        split = table.rows > LANES and self._table.depths is not None
        classes = self._classes.of_queries(table) if self._classes else None
        return arrange(terms, classes, split, scheduler)


def nearest(
    table: Any,
    queries: Any = None,
    k: int = 5,
    *,
    by: Any = None,
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Neighbors:
    """The k rows of `table` nearest to each query, or to each of its own rows but itself.

    Without a `metric`, one is fitted on `table` alone, so a query's result does not depend on
    the others. See `Index` for `by`, and for searching the same table again.
    """
    table, queries = read_table(table), None if queries is None else read_rows(queries, "queries")
    check_k(k, table.rows, queries is None)
    asked = (queries or table).rows
    split = min(table.rows, asked) >= _FEWEST_FOR_A_TREE and table.rows * asked > _FEWEST_PAIRS
    index = Index.__new__(Index)
    index._threads = threads
    index._build(table, by, metric, options, Scheduler(threads), split)
    return index.nearest(queries, k, progress=progress)


def check_k(k: Any, rows: int, same_rows: bool) -> None:
    if check_count("k", k) > rows - same_rows:
        others = " other" * same_rows
        raise GowerError(
            f"k is {k}, but the table has only {rows - same_rows}{others} rows to offer. Lower k."
        )
