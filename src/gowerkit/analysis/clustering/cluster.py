"""`gowerkit.cluster`, and `gowerkit.kmedoids`."""

from collections.abc import Iterable
from typing import Any, Unpack

import numpy as np

from ...engine.scheduler import Progress, Scheduler
from ...errors import GowerError, Option, check_count, suggestion, warn
from ...metric.fitting import Options
from ...metric.gower import Gower, metric_of
from ...table import read_table
from ..row_weights import prepare_weighted, weight_column
from .medoids import exact_cells, find_medoids
from .method import Data, Settings
from .methods import METHODS, MethodName
from .profile import find_traits
from .result import Clustering
from .select_k import checked_counts
from .unseen import Seen
from .weighted import fit_counted, for_all_rows, sizes_of


def cluster(
    table: Any,
    k: int | Iterable[int] | None = None,
    *,
    method: MethodName = "latent",
    row_weights: Any = None,
    seed: int = 0,
    min_cluster_size: int | None = None,
    min_samples: int | None = None,
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Clustering:
    """Divide the rows into clusters.

    Any table can be divided, so ask `gowerkit.assess` whether the clusters are natural groups.
    A row with no value at all is in no cluster.

    Parameters
    ----------
    table : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    k : int or iterable of int, optional
        The number of clusters, or several to choose from. By default, 2 to 8.
    method : {"latent", "kmedoids", "ward", "average", "complete", "hdbscan"}
        "latent" gives each cluster its own distribution of every column, and finds out which
        columns matter. The others go by the distance alone: around central rows, by a hierarchy,
        or by density. "hdbscan" takes no k, and leaves some rows as noise.
    row_weights : name or sequence, optional
        How much of the population each row stands for, or a column that says so, which is then
        not compared. Sizes, medoids and profiles are then the population's. A row of weight 0 does
        not count, and is placed as a new row would be.
    seed : int
        The same seed gives the same result on any number of threads.
    min_cluster_size, min_samples : int, optional
        As for `gowerkit.hdbscan`, and only for that method.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Returns
    -------
    Clustering

    Examples
    --------
    >>> table = {"x": [0, 1, 2, 9, 10], "kind": ["a", "a", "a", "b", "b"]}
    >>> gk.cluster(table, 2).labels
    array([0, 0, 0, 1, 1])
    """
    scheduler, table = Scheduler(threads, progress), read_table(table)
    own = {"min_cluster_size": min_cluster_size, "min_samples": min_samples}
    settings = _settings(method, k, seed, own, table.rows)
    with scheduler.whole_job() as job:
        definition, values, weights = prepare_weighted(table, row_weights, metric, options, job)
        data = Data(definition, definition.align(table), values)
        fit, counted = fit_counted(METHODS[method], data, weights, settings, job)
        labels, probabilities = for_all_rows(fit, counted, data, job)
        places = find_medoids(counted.data, fit.labels) if fit.medoids is None else fit.medoids
        medoids = counted.positions[places]
        traits = find_traits(counted.data, fit.labels, len(medoids))
    if METHODS[method].takes_k and len(medoids) < settings.counts[0]:
        _warn_of_fewer(method, settings.counts[0], len(medoids))
    sources, loss = fit.definition.weighed_sources, fit.loss
    if loss is not None and weights is not None:  # in the weights' own units
        own_total = sizes_of(fit.labels, len(medoids), counted.data.weights).sum()
        loss = float(loss / own_total * weights[labels >= 0].sum())
    return Clustering(
        method=method,
        labels=labels.astype(np.int64, copy=False),
        probabilities=probabilities,
        medoids=medoids.astype(np.int64, copy=False),
        sizes=sizes_of(labels, len(medoids), weights),
        scores=fit.scores,
        loss=loss,
        metric=metric_of(fit.definition),
        center_cells=exact_cells(data.table.take(medoids), sources) if len(medoids) else {},
        traits=traits,
        seen=Seen.of(data if weights is None else data.take(np.flatnonzero(weights))),
        options=settings.options,
        model=fit.model(),
        row_weights=weights,
        weight_column=weight_column(table, row_weights),
    )


def _warn_of_fewer(method: MethodName, wanted: int, found: int) -> None:
    said = f"The table has too few distinct rows for {wanted} clusters"
    if method != "latent":
        warn(f"{said}, so it gets {found}.")
    else:
        warn(
            f"{said} once its numbers are binned and its rare labels pooled, so it gets {found}. ",
            Option("method", "kmedoids"),
            " tells all different rows apart.",
        )


def _settings(method: Any, k: Any, seed: int, given: dict[str, int | None], rows: int) -> Settings:
    if not isinstance(method, str) or method not in METHODS:
        raise GowerError(f"{method!r} is no clustering method. {suggestion(method, METHODS)}")
    options = {name: check_count(name, n) for name, n in given.items() if n is not None}
    for name in options.keys() - set(METHODS[method].options):
        owner = next(other for other, each in METHODS.items() if name in each.options)
        raise GowerError(Option(name), " is only for ", Option("method", owner), ".")
    options = {name: n for name, n in METHODS[method].options.items() if n is not None} | options
    seed = check_count("seed", seed, 0)
    if METHODS[method].takes_k:
        return Settings(*checked_counts(k, rows), seed, options)
    if k is not None:
        raise GowerError(
            Option("method", method),
            " finds the number of clusters itself. In place of ",
            Option("k"),
            ", give ",
            Option(next(iter(METHODS[method].options))),
            ".",
        )
    return Settings([], False, seed, options)


def kmedoids(
    table: Any,
    k: int | Iterable[int] | None = None,
    seed: int = 0,
    *,
    row_weights: Any = None,
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Clustering:
    """Divide the rows into k clusters, each around one of its rows.

    This is ``cluster(method="kmedoids")``. By default gaps are averaged, and a row with no value
    at all is in no cluster.

    Parameters
    ----------
    table : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    k : int or iterable of int, optional
        Of several, the one with the best mean silhouette is kept. By default, 2 to 8.
    seed : int
        The same seed gives the same result on any number of threads.
    row_weights : name or sequence, optional
        As for `cluster`.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Returns
    -------
    Clustering

    Examples
    --------
    >>> table = {"x": [0, 1, 2, 9, 10], "kind": ["a", "a", "a", "b", "b"]}
    >>> gk.kmedoids(table, 2).labels
    array([0, 0, 0, 1, 1])
    """
    job: dict[str, Any] = {"metric": metric, "threads": threads, "progress": progress, **options}
    return cluster(table, k, method="kmedoids", row_weights=row_weights, seed=seed, **job)
