"""How much closer each row is to its own cluster than to the next."""

from functools import partial
from typing import Any, Unpack

import numpy as np

from ..engine.passes import by_rows, from_stretches
from ..engine.scheduler import Progress, Scheduler
from ..engine.terms import Floats, Integers
from ..errors import GowerError
from ..metric.fitting import Options
from ..metric.gower import Gower
from ..sums import Sums
from ..table import read_table
from .grouping import labels_beside
from .row_weights import prepare_weighted
from .rows import Rows
from .weighting import as_counts, in_lightest


def silhouette(
    table: Any,
    labels: Any,
    *,
    row_weights: Any = None,
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Floats:
    """How much closer each row is to its own cluster than to the next, exactly.

    This is the silhouette of Rousseeuw (1987). By default gaps are averaged.

    Parameters
    ----------
    table : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    labels : name or sequence
        Each row's cluster, of any type, or a column that holds it, which is then not compared.
        Among numbered clusters, -1 marks a row that is in none.
    row_weights : name or sequence, optional
        How much of the population each row stands for, or a column that says so, which is then
        not compared. The result is that of repeated rows, and a row of weight 0 gets that of a new
        one. Average it with ``np.average(values, weights=...)``.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Returns
    -------
    ndarray
        From -1 to 1. A row alone in its cluster gets 0, as does one in no cluster or with no
        value at all.

    Examples
    --------
    >>> table = {"x": [0, 1, 2, 9, 10], "kind": ["a", "a", "a", "b", "b"]}
    >>> gk.silhouette(table, table["kind"]).round(2)
    array([0.92, 0.95, 0.91, 0.94, 0.95])
    """
    scheduler, table = Scheduler(threads, progress), read_table(table)
    clusters, names = labels_beside(table, labels, "labels")
    definition, values, weights = prepare_weighted(
        table, row_weights, metric, options, scheduler, False, (labels,)
    )
    terms = definition.encode(values, None, scheduler)
    rows = Rows.of(terms, None, None if weights is None else as_counts(weights))
    rows = rows.without_blanks(definition.undefined is None)
    # Clusters are numbered from 0, so -1 beside 1 alone is a class like any other.
    if -1 in names and (0 in names or len(names) == 1):
        rows = rows.take(np.flatnonzero(clusters[rows.positions] != names.index(-1)))
    if len(rows) < table.rows:
        clusters = np.unique(clusters[rows.positions], return_inverse=True)[1]
    if np.count_nonzero(np.bincount(clusters, rows.weights)) < 2:
        raise GowerError(
            "All rows have the same label, or are noise. A silhouette needs two or more clusters."
        )
    sums = Sums(rows.terms, definition.undefined, "A silhouette", positions=rows.positions)
    return rows.scatter(silhouettes(sums, clusters, scheduler, rows.weights), table.rows, 0)


def mean_silhouette(
    sums: Sums, clusters: Integers, scheduler: Scheduler, weights: Floats | None = None
) -> float:
    """Only the ratios of the weights matter: the lightest row is one row."""
    weights = None if weights is None else in_lightest(weights)
    return float(np.average(silhouettes(sums, clusters, scheduler, weights), weights=weights))


def silhouettes(
    sums: Sums, clusters: Integers, scheduler: Scheduler, counts: Floats | None = None
) -> Floats:
    """Each row stands for so many copies: 0, or 1 and more."""
    sizes = np.bincount(clusters, counts)
    own, other = np.empty(len(clusters)), np.full(len(clusters), np.inf)

    def note(totals: Floats, batch: slice, rows: slice) -> None:
        places, part = clusters[rows] - batch.start, totals[rows]
        members = np.flatnonzero((places >= 0) & (places < part.shape[1]))
        own[rows][members] = part[members, places[members]]
        part[members, places[members]] = np.inf
        for total, size in zip(part.T, sizes[batch], strict=True):
            if size:
                np.minimum(other[rows], total / size, out=other[rows])

    def score(rows: slice) -> Floats:
        mates = sizes[clusters[rows]] - (1 if counts is None else counts[rows] > 0)
        mean = own[rows].clip(0) / np.where(mates > 0, mates, 1)
        larger, scores = np.maximum(mean, other[rows]), np.zeros(len(mean))
        np.divide(other[rows] - mean, larger, out=scores, where=(mates > 0) & (larger > 0))
        return scores

    for totals, batch, _, _ in sums.by_group(clusters, scheduler, counts):
        by_rows(partial(note, totals, batch), len(own), scheduler)
    if counts is not None and sums.own_distances is not None:
        own += (counts - 1).clip(0) * sums.own_distances  # averaged gaps set copies apart
    return from_stretches(score, len(own), scheduler)
