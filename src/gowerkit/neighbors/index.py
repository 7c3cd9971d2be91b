"""Exact searches for similar rows."""

import numbers
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from ..engine.devices import Device, on_gpu
from ..engine.scheduler import Progress, Scheduler
from ..engine.terms import Floats
from ..errors import GowerError, Option, check_count
from ..metric.fitting import Options, prepare
from ..metric.gower import Gower, metric_of
from ..table import read_rows, read_table
from ..table.row_labels import read_mask
from .boruvka import spanning_edges
from .filters import Filter, nothing_found, without_self
from .graphs import (
    Adjacency,
    Edges,
    both_ways,
    component_labels,
    joined,
    to_edges,
    to_matrix,
    without_padding,
)
from .result import Neighbors
from .searcher import Searcher
from .strata import Strata
from .tree import Arranged

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


class Within(NamedTuple):
    """For each query, the rows within a radius, nearest first.

    Attributes
    ----------
    distances, indices : list of ndarray
        An array for each query. Indices are positions from 0.

    Examples
    --------
    >>> distances, indices = gk.Index({"x": [0, 1, 10]}).within(0.1, {"x": 0})
    >>> distances, indices
    ([array([0. , 0.1])], [array([0, 1])])
    """

    distances: list[Floats]
    indices: list[NDArray[np.int64]]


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
        self._searcher = Searcher(self._definition.encode(self._values), scheduler, strata)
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
        return f"<gowerkit.Index of {len(self):,} rows>"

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
            lists = both_ways(len(self), self._connected(edges, scheduler) if connected else edges)
        np.maximum(lists.distances, min_distance, out=lists.distances)
        return to_matrix(lists, len(self), include_self)

    def _connected(self, edges: Edges, scheduler: Scheduler) -> Edges:
        parts = component_labels(len(self), edges)
        bridges = spanning_edges(self._searcher, scheduler.quiet(), parts)
        edges = joined([edges, bridges])
        if len(bridges[0]) < parts.max():
            parts = component_labels(len(self), edges)
            row = (parts != np.bincount(parts).argmax()).argmax()
            raise GowerError(
                f"The graph cannot be connected: the part with row {row} can be matched with no "
                "other. Do without ",
                Option("by", python="by="),
                ", or drop the rows that have nothing to compare.",
            )
        return edges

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
        terms = self._definition.encode(self._definition.read(table), self._values)
        strata = self._strata.of_queries(table)
        return self._searcher.queries(terms, scheduler, strata)


def nearest(
    table: Any,
    queries: Any = None,
    k: int = 5,
    *,
    by: Any = None,
    where: Any = None,
    partial: bool = False,
    device: Device = "cpu",
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Neighbors:
    """The k rows of a table that are nearest to each query, or to each of its own rows.

    The result is exact, and ties go to the lower position. By default gaps are averaged. A
    metric is fitted on `table` alone, so a query's result does not depend on the others. To
    search one table many times, use `Index`.

    Parameters
    ----------
    table : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    queries : table or record, optional
        Without them, each row is a query and is left out of its own result.
    k : int
        Neighbours for each query.
    by : name or list of names, optional
        Columns on which a row must agree with the query.
    where : sequence of bool, optional
        For each of the table's rows, whether it may be found. It is taken by position.
    partial : bool
        The queries may lack columns, which then count as gaps.
    device : {"cpu", "cuda"}
        "cuda" computes on an NVIDIA GPU, and needs the extra `cuda`.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Returns
    -------
    Neighbors
        `distances` and `indices`, each of shape (queries, k), nearest first. Where too few rows
        can be compared with a query, the rest are NaN and -1.

    Examples
    --------
    >>> table = {"size": [10, 20, 50], "colour": ["red", "red", "blue"]}
    >>> gk.nearest(table, k=1).indices.tolist()
    [[1], [0], [1]]
    >>> gk.nearest(table, {"size": 40, "colour": "blue"}, k=2).distances
    array([[0.125, 0.75 ]])
    """
    table, queries = read_table(table), None if queries is None else read_rows(queries, "queries")
    check_k(k, table.rows, queries is None)
    mask = None if where is None else read_mask(where, table.rows, table.index)
    scheduler, gpu = Scheduler(threads, progress), on_gpu(device)
    definition, values = prepare(table, metric, options, scheduler, shows_metric=False)
    strata, indexes = Strata(definition.align(table), by), ((queries or table).index, table.index)
    if queries is not None:
        queries = definition.align(queries, partial)
        asked = definition.read(queries)
        if definition.missing == "average":
            definition = definition.measuring(definition.with_gaps(asked), values, scheduler)
    terms, quiet = definition.encode(values), scheduler.quiet()
    count, is_table = (queries or table).rows, queries is None
    if mask is None:
        searcher = Searcher(terms, quiet, strata.of_table, count, gpu)
    elif len(rows := np.flatnonzero(mask)):
        own_strata = None if strata.of_table is None else strata.of_table[rows]
        searcher = Searcher([term.take(rows) for term in terms], quiet, own_strata, count, gpu)
    else:
        return nothing_found(count, int(k))._labelled(*indexes)
    if queries is not None:
        terms = definition.encode(asked, values)
        arranged = searcher.queries(terms, quiet, strata.of_queries(queries))
    else:
        arranged = (
            searcher.rows if mask is None else searcher.queries(terms, quiet, strata.of_table)
        )
    del table, queries, values, terms  # the result needs the room of these copies
    if mask is None:
        return searcher.nearest(arranged, int(k), scheduler)._labelled(*indexes)
    distances, indices = searcher.nearest(arranged, int(k) + is_table, scheduler)
    found = Neighbors(distances, np.append(rows, -1)[indices])
    return (without_self(found) if is_table else found)._labelled(*indexes)


def check_k(k: Any, rows: int, same_rows: bool) -> None:
    if check_count("k", k) > rows - same_rows:
        others = " other" * same_rows
        raise GowerError(
            Option("k"),
            f" is {k}, but the table has only {rows - same_rows}{others} rows to offer. Lower it.",
        )
