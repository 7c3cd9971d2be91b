"""A table prepared for many searches."""

import numbers
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from .._util.result_table import counted
from ..engine.scheduler import Progress, Scheduler
from ..errors import GowerError, warn
from ..metric.fitting import Options, prepare
from ..metric.gower import Gower, metric_of
from ..table import read_rows, read_table
from ..table.row_labels import read_mask
from .bridges import with_bridges
from .filters import Filter
from .graphs import (
    Adjacency,
    both_ways,
    to_edges,
    to_matrix,
    without_padding,
)
from .result import Neighbors, Within, check_k
from .searcher import Searcher
from .strata import Strata
from .tree import Arranged

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


class Index:
    """A table prepared for many searches. It can be pickled, and shared between threads.

    Results are those of a stable sort of the rows of ``matrix(table, metric=index.metric)``.
    By default gaps are averaged.

    Parameters
    ----------
    table : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    by : name or list of names, optional
        Columns on which a row must agree with the query.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Examples
    --------
    >>> table = {"size": [10, 20, 50], "colour": ["red", "red", "blue"]}
    >>> index = gk.Index(table, by="colour")
    >>> index.nearest({"size": 50, "colour": "red"}, k=3).indices
    array([[ 1,  0, -1]])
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
        scheduler, table = Scheduler(threads, progress), read_table(table)
        self._definition, self._values = prepare(table, metric, options, scheduler)
        self._strata = Strata(self._definition.align(table), by)
        strata = self._strata.of_table
        terms = self._definition.encode(self._values, None, scheduler)
        self._searcher = Searcher(terms, scheduler, strata)
        self._threads, self._index = threads, table.index
        self._filter: Filter | None = None  # of the latest mask, which is likely to come again

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_filter": None}

    @property
    def metric(self) -> Gower:
        """The metric that searches use, with the rule for gaps decided."""
        return metric_of(self._definition)

    def __len__(self) -> int:
        return self._searcher.rows.count

    def __sizeof__(self) -> int:
        """Roughly its bytes, by which Dask decides what to move and what to spill."""
        return 2 * self._searcher.nbytes

    def __repr__(self) -> str:
        return f"<gowerkit.Index of {counted(len(self), 'row')}>"

    def nearest(
        self,
        queries: Any = None,
        k: int = 5,
        *,
        where: Any = None,
        partial: bool = False,
        threads: int | None = None,
        progress: Progress = False,
    ) -> Neighbors:
        """The k nearest rows to each query.

        Parameters
        ----------
        queries : table or record, optional
            Without them, each row is a query and is left out of its own result.
        k : int
            Neighbours for each query.
        where : sequence of bool, optional
            For each of the table's rows, whether it may be found. It is taken by position.
        partial : bool
            The queries may lack columns, which then count as gaps.
        threads, progress
            As for `Index`.

        Returns
        -------
        Neighbors

        Examples
        --------
        >>> index = gk.Index({"x": [0, 1, 4, 10]})
        >>> index.nearest({"x": 3}, k=2).indices
        array([[2, 1]])
        >>> index.nearest({"x": 3}, k=2, where=[True, False, False, True]).indices
        array([[0, 3]])
        """
        check_k(k, len(self), queries is None)
        scheduler = self._scheduler(threads, progress)
        queries = None if queries is None else read_rows(queries, "queries")
        if partial and queries is not None:
            queries = self._definition.align(queries, partial)
        found = self._among(where).nearest(self._arrange(queries, scheduler), int(k), scheduler)
        return found._labelled(self._index if queries is None else queries.index, self._index)

    def within(
        self,
        radius: float,
        queries: Any = None,
        *,
        where: Any = None,
        partial: bool = False,
        threads: int | None = None,
        progress: Progress = False,
    ) -> Within:
        """All rows within a distance of each query.

        Parameters
        ----------
        radius : float
            Rows at exactly this distance are included.
        queries : table or record, optional
            Without them, each row is a query and is left out of its own result.
        where : sequence of bool, optional
            For each of the table's rows, whether it may be found. It is taken by position.
        partial : bool
            The queries may lack columns, which then count as gaps.
        threads, progress
            As for `Index`.

        Returns
        -------
        Within

        Examples
        --------
        >>> index = gk.Index({"x": [0, 1, 4, 10]})
        >>> [rows.tolist() for rows in index.within(0.35).indices]
        [[1], [0, 2], [1], []]
        """
        if partial and queries is not None:
            queries = self._definition.align(read_rows(queries, "queries"), partial)
        scheduler = self._scheduler(threads, progress)
        distances, rows, starts = self._within(radius, queries, scheduler, where)
        if 1 < radius < np.inf:
            warn(
                f"Every row is within a radius of {radius:g}, as distances go from 0 to 1. For a "
                "radius in a column's own units, divide it by that column's range."
            )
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
        """Distances to the k nearest rows, or to those within a radius, as a sparse matrix.

        Parameters
        ----------
        k : int, optional
        radius : float, optional
            Give one of the two.
        queries : table or record, optional
            Without them, each row is a query and is left out of its own result.
        include_self : bool
            Each row itself comes first, besides its neighbours.
        symmetric : bool
            Every edge goes both ways.
        connected : bool
            The shortest edges that join separate parts are added. Implies `symmetric`.
        min_distance : float
            Shorter edges are stored as this, for tools that drop zeros.
        threads, progress
            As for `Index`.

        Returns
        -------
        scipy.sparse.csr_matrix
            Each row's entries are sorted by distance, and distances of 0 are stored.

        Examples
        --------
        >>> index = gk.Index({"x": [0, 1, 4, 10]})
        >>> index.graph(1).indices.tolist()
        [1, 0, 1, 2]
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
            lists = self._within(radius, queries, scheduler)
        else:
            lists = without_padding(*self.nearest(queries, k, threads=threads, progress=progress))
        if connected or symmetric:
            edges = to_edges(lists)
            if connected:
                edges = with_bridges(edges, self._searcher, scheduler)
            lists = both_ways(len(self), edges)
        np.maximum(lists.distances, min_distance, out=lists.distances)
        return to_matrix(lists, len(self), include_self)

    def _scheduler(self, threads: int | None, progress: Progress) -> Scheduler:
        return Scheduler(self._threads if threads is None else threads, progress)

    def _within(
        self, radius: Any, queries: Any, scheduler: Scheduler, where: Any = None
    ) -> Adjacency:
        if not (isinstance(radius, numbers.Real) and float(radius) >= 0):
            raise GowerError(f"radius must be a distance of 0 or more, not {radius!r:.60}.")
        arranged = self._arrange(queries, scheduler)
        return self._among(where).within(arranged, min(float(radius), 1.0), scheduler)

    def _among(self, where: Any) -> Searcher | Filter:
        if where is None or (mask := read_mask(where, len(self), self._index)).all():
            return self._searcher
        bits, latest = np.packbits(mask, bitorder="little"), self._filter
        if latest is None or not np.array_equal(latest.bits, bits):
            latest = self._filter = Filter(self._searcher, mask, bits)
        return latest

    def _arrange(self, queries: Any, scheduler: Scheduler) -> Arranged:
        if queries is None:
            return self._searcher.rows
        table = self._definition.align(read_rows(queries, "queries"))
        values = self._definition.read(table, scheduler)
        terms = self._definition.encode(values, self._values, scheduler)
        strata = self._strata.of_queries(table)
        return self._searcher.queries(terms, scheduler, strata)
