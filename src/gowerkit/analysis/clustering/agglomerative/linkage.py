"""Agglomerative clustering."""

from typing import Any, Literal, Unpack, get_args

import numpy as np

from ....engine.scheduler import Progress, Scheduler
from ....engine.terms import Floats, Term, blank_rows
from ....errors import GowerError, TooLargeError, listing, suggestion
from ....metric.fitting import Options
from ....metric.gower import Gower
from ....sums import Patterns
from ....table import read_table
from ...row_weights import prepare_weighted
from ...weighting import as_counts
from ..linkage_matrix import to_merges
from ..spanning_tree import spanning_tree
from ..unique_rows import UniqueRows
from .agglomeration import agglomerate

Method = Literal["single", "complete", "average", "weighted", "ward"]
METHODS = get_args(Method)

_MOST_ROWS = 2_000_000  # distinct ones, which take hours


def linkage(
    table: Any,
    method: Method = "average",
    *,
    row_weights: Any = None,
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Floats:
    """Exact agglomerative clustering. By default gaps are averaged.

    Memory is linear in the rows, beyond a matrix of at most 1.3 GB. Where distances tie, the
    order of merges is one of the valid ones, and the same on every run.

    Parameters
    ----------
    table : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    method : {"average", "single", "complete", "weighted", "ward"}
        Ward's works on the square roots of the distances, so its heights are on that scale, and
        its clusters are those of R's "ward.D".
    row_weights : name or sequence, optional
        How much of the population each row stands for, or a column that says so, which is then
        not compared. The heights are those of repeated rows, and the last column still counts rows.
        None may be 0.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Returns
    -------
    ndarray of shape (rows - 1, 4)
        SciPy's linkage matrix, for `gowerkit.cut`, `plot.dendrogram` and SciPy's own functions.

    Examples
    --------
    >>> gk.linkage({"x": [0, 1, 10]})
    array([[0.  , 1.  , 0.1 , 2.  ],
           [2.  , 3.  , 0.95, 3.  ]])
    """
    if method not in METHODS:
        raise GowerError(f"{method!r} is no linkage method. {suggestion(method, METHODS)}")
    scheduler, table = Scheduler(threads, progress), read_table(table)
    if table.rows < 2:
        raise GowerError("A hierarchy needs at least two rows.")
    definition, values, weights = prepare_weighted(
        table, row_weights, metric, options, scheduler, shows_metric=False
    )
    if weights is not None and not weights.all():
        raise GowerError(
            "A hierarchy must place every row, but these have the weight 0: "
            f"{listing(np.flatnonzero(weights == 0).tolist())}. Drop them, or use gowerkit.cluster."
        )
    terms = definition.encode(values)
    if definition.undefined is None:
        Patterns(terms).refuse_undefined("A hierarchy")
        if len(blank := blank_rows(terms)):
            raise GowerError(
                "A hierarchy must place every row, but these have no value at all: "
                f"{listing(blank.tolist())}. Drop them."
            )
    del values
    counts = None if weights is None else as_counts(weights)
    return link(terms, method, definition.fill_value, counts, scheduler)


def link(
    terms: list[Term], method: Method, undefined: float, counts: Floats | None, scheduler: Scheduler
) -> Floats:
    unique = UniqueRows.of(terms, undefined, counts)
    if method != "single" and len(unique.counts) > _MOST_ROWS:
        raise TooLargeError(
            f"{method.capitalize()} linkage scores all pairs, and takes at most {_MOST_ROWS:,} "
            f"distinct rows, not {len(unique.counts):,}. Use k-medoids, HDBSCAN or single linkage, "
            "or link a sample of the rows."
        )
    if method == "single":
        edges, _ = spanning_tree(unique, 1, scheduler)
    else:
        edges = unique.expand(agglomerate(unique, method, scheduler), unique.self_distances)
    merges = to_merges(edges, scheduler)
    if method == "ward":
        np.sqrt(merges[:, 2], out=merges[:, 2])
    return merges
