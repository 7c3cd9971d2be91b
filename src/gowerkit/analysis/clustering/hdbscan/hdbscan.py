"""HDBSCAN."""

from dataclasses import dataclass
from typing import Any, Unpack, cast

import numpy as np

from ...._util.result_table import counted
from ....engine.scheduler import Progress, Scheduler
from ....engine.terms import Floats, Integers
from ....errors import GowerError, Option, check_count
from ....metric.fitting import Options
from ....metric.gower import Gower, metric_of
from ....sums import Patterns
from ....table import read_table
from ...row_order import canonical_order
from ...row_weights import prepare_weighted
from ...weighting import thinned
from ..linkage_matrix import to_merges
from ..method import Data, Fit, Method, Settings
from ..nearest_row import NearestRow, from_json
from ..numbering import largest_first
from ..spanning_tree import spanning_tree
from ..unique_rows import UniqueRows
from ..weighted import Counted, fit_counted, for_all_rows
from .condensed_tree import densest_clusters


@dataclass(frozen=True, eq=False, repr=False)
class DenseClusters:
    """The result of `gowerkit.hdbscan`.

    Attributes
    ----------
    labels : ndarray of int
        Each row's cluster, numbered from the largest down, or -1 for noise.
    probabilities : ndarray
        How firmly each row belongs to its cluster, from 0 to 1. Noise has 0.
    metric : Gower
        The metric that was used, with the rule for gaps decided.
    k : int
        The number of clusters.

    Examples
    --------
    >>> gk.hdbscan({"x": [0, 1, 2, 3, 50, 51, 52, 100]}, 3)
    <gowerkit.DenseClusters: 2 clusters of 7 rows, and 1 of noise>
    """

    labels: Integers
    probabilities: Floats
    metric: Gower

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1

    def __repr__(self) -> str:
        noise = np.count_nonzero(self.labels < 0)
        return (
            f"<gowerkit.DenseClusters: {self.k:,} clusters of {len(self.labels) - noise:,} rows, "
            f"and {noise:,} of noise>"
        )


def hdbscan(
    table: Any,
    min_cluster_size: int = 5,
    min_samples: int | None = None,
    *,
    row_weights: Any = None,
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> DenseClusters:
    """Clusters of any shape where rows lie densely, and noise between them: exact HDBSCAN.

    The parameters mean what they do in scikit-learn. The clusters do not depend on the order of
    the rows. By default gaps are averaged. To describe, save or apply the clusters, use
    ``gowerkit.cluster(method="hdbscan")``.

    Parameters
    ----------
    table : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    min_cluster_size : int
        The fewest rows in a cluster. Raise it for fewer, larger ones.
    min_samples : int, optional
        A row's density is judged by this many nearest rows, itself included. By default it is
        `min_cluster_size`. Lower it for less noise, and for speed.
    row_weights : name or sequence, optional
        How much of the population each row stands for, or a column that says so, which is then
        not compared. Small whole weights are copies. Otherwise the clusters are found in a sample
        that is like the population, and the other rows are placed as new rows would be.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Returns
    -------
    DenseClusters
        `labels`, with -1 for noise and for rows with no value at all, and `probabilities`.

    Examples
    --------
    >>> dense = gk.hdbscan({"x": [0, 1, 2, 4, 50, 51, 52, 100]}, min_cluster_size=3)
    >>> dense.labels.tolist()
    [0, 0, 0, 0, 1, 1, 1, -1]
    >>> dense.probabilities.round(2).tolist()
    [1.0, 1.0, 1.0, 0.67, 1.0, 1.0, 1.0, 0.0]
    """
    scheduler, table = Scheduler(threads, progress), read_table(table)
    own = {"min_cluster_size": min_cluster_size} | (
        {} if min_samples is None else {"min_samples": min_samples}
    )
    definition, values, weights = prepare_weighted(table, row_weights, metric, options, scheduler)
    data = Data(definition, definition.align(table), values)
    fit, counted = fit_counted(HDBSCAN, data, weights, Settings([], False, 0, own), scheduler)
    return DenseClusters(*for_all_rows(fit, counted, data, scheduler), metric_of(definition))


def fit_hdbscan(data: Data, settings: Settings, scheduler: Scheduler) -> Fit:
    size = check_count("min_cluster_size", settings.options["min_cluster_size"], 2)
    samples = check_count("min_samples", settings.options.get("min_samples", size))
    definition, rows = data.definition, data.encoded().without_blanks(even_if_skipped=True)
    if samples > len(rows):
        raise GowerError(
            Option("min_samples" if "min_samples" in settings.options else "min_cluster_size"),
            f" is {samples}, but the table has only {counted(len(rows), 'row')} with a value. "
            "Lower it.",
        )
    if definition.undefined is None:
        Patterns(rows.terms).refuse_undefined("HDBSCAN", positions=rows.positions)
    if data.weights is not None:
        return _fit_to_sample(data, rows.positions, size, samples, scheduler)
    unique = UniqueRows.of(rows.terms, definition.fill_value, None, scheduler)
    edges, _ = spanning_tree(unique, samples, scheduler)
    merges = to_merges(edges, scheduler)
    clusters, strengths, births = densest_clusters(merges, min(size, len(rows) + 1))
    numbered, count = largest_first(clusters), data.table.rows
    labels = rows.scatter(numbered, count, -1)

    def model() -> NearestRow:
        reaches = np.empty(numbered.max() + 1)
        reaches[numbered[numbered >= 0]] = 1 / births[clusters[numbered >= 0]].clip(1e-9)
        return NearestRow.of(data, labels, max(1, samples - 1), reaches)  # a new row counts itself

    return Fit(definition, labels, {}, model, rows.scatter(strengths, count, 0))


def _fit_to_sample(
    data: Data, rows: Integers, size: int, samples: int, scheduler: Scheduler
) -> Fit:
    """Copies of a heavy row would be a cluster by themselves, so the light rows are thinned."""
    assert data.weights is not None
    definition = data.definition
    order = canonical_order(definition.kinds, data.values, definition.variables(data.values))
    order = order[np.isin(order, rows)]
    kept = order[thinned(data.weights[order])]
    sample = Counted(data.take(kept)._replace(weights=None), kept)
    own = {"min_cluster_size": size, "min_samples": min(samples, len(kept))}
    fit = fit_hdbscan(sample.data, Settings([], False, 0, own), scheduler)
    labels, probabilities = for_all_rows(fit, sample, data, scheduler)
    numbered = largest_first(labels, data.weights)
    numbers = np.full(labels.max() + 2, -1)
    numbers[labels] = numbered
    model = cast(NearestRow, fit.model()).renumbered(numbers[:-1])
    return Fit(definition, numbered, {}, lambda: model, probabilities)


HDBSCAN = Method(
    fit_hdbscan, from_json, {"min_cluster_size": 5, "min_samples": None}, takes_k=False
)
