"""One search of a table, which builds only what its queries and its mask need."""

from typing import Any, Unpack

import numpy as np

from ..engine.devices import Device, on_gpu
from ..engine.scheduler import Progress, Scheduler
from ..metric.fitting import Options, prepare
from ..metric.gower import Gower
from ..table import read_rows, read_table
from ..table.row_labels import read_mask
from .filters import nothing_found, without_self
from .result import Neighbors, check_k
from .searcher import Searcher
from .strata import Strata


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
        asked = definition.read(queries, scheduler)
        if definition.missing == "average":
            definition = definition.measuring(definition.with_gaps(asked), values, scheduler)
    terms, quiet = definition.encode(values, None, scheduler), scheduler.quiet()
    count, is_table = (queries or table).rows, queries is None
    if mask is None:
        searcher = Searcher(terms, quiet, strata.of_table, count, gpu)
    elif len(rows := np.flatnonzero(mask)):
        own_strata = None if strata.of_table is None else strata.of_table[rows]
        searcher = Searcher([term.take(rows) for term in terms], quiet, own_strata, count, gpu)
    else:
        return nothing_found(count, int(k))._labelled(*indexes)
    if queries is not None:
        terms = definition.encode(asked, values, quiet)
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
