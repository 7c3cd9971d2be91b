"""k-medoids on a sample, whose best rows then compete on all partitions."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from .. import Clustering, Gower
from .._internal import Options, piecewise_medoids
from ..errors import check_count
from .metric import metric_for
from .partitions import Partition, Partitions, opaque, reduced

SAMPLE = 30_000


def kmedoids(
    table: Any,
    k: int | Iterable[int] | None = None,
    seed: int = 0,
    *,
    metric: Gower | None = None,
    threads: int = 1,
    **options: Unpack[Options],
) -> Clustering:
    """`gowerkit.kmedoids` on a sample, whose best rows then compete on all partitions.

    Parameters
    ----------
    table : Dask DataFrame
    k, seed
        As for `gowerkit.kmedoids`.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`.
    threads : int
        For each task.

    Returns
    -------
    Clustering
        Its `labels` are a Dask array. `loss` and `sizes` cover all rows; `scores` and the
        profile's columns come from the sample.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> import gowerkit.dask as gkd
    >>> table = dd.from_dict({"x": [0, 1, 2, 9, 10]}, npartitions=2)
    >>> gkd.kmedoids(table, 2).labels.compute()
    array([0, 0, 0, 1, 1])
    """
    parts, random = Partitions.of(table), np.random.default_rng(check_count("seed", seed, 0))
    fitted = opaque(metric_for([parts], metric, options, "average"))
    positions = np.sort(random.choice(parts.rows, min(SAMPLE, parts.rows), replace=False))
    sample = Partition(parts.taken(positions).persist(), 0, len(positions), "the sample")
    k = k if isinstance(k, range | str) or not isinstance(k, Iterable) else list(k)
    start = sample.apply(piecewise_medoids.start, opaque(k), seed, fitted, threads)
    found, candidates, rows = start.compute()
    rivals = opaque(candidates)

    def verdict_on(medoids: Any) -> Any:
        judge, own = piecewise_medoids.judge, positions[rows[medoids]]
        verdicts = [p.apply(judge, fitted, rivals, medoids, own - p.start, threads) for p in parts]
        return reduced(piecewise_medoids.add_verdicts, verdicts).compute()

    medoids, verdict = piecewise_medoids.compete(found.k, verdict_on)
    found = sample.apply(piecewise_medoids.around, opaque(found), rows[medoids], threads).compute()
    own = positions[rows[medoids]]
    label, model = piecewise_medoids.label, opaque(found)
    labels = parts.stacked([p.apply(label, model, own - p.start, threads) for p in parts], np.int64)
    result: Clustering = replace(
        found, labels=labels, medoids=own, loss=verdict.loss, sizes=verdict.sizes
    )
    return result


def predict(clustering: Clustering, table: Any, *, threads: int = 1) -> Any:
    """`Clustering.predict` as a lazy array.

    Parameters
    ----------
    clustering : Clustering
    table : Dask DataFrame
    threads : int
        For each task.

    Returns
    -------
    Dask array

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> import gowerkit.dask as gkd
    >>> table = dd.from_dict({"x": [0, 1, 2, 9, 10]}, npartitions=2)
    >>> gkd.predict(gk.kmedoids({"x": [0, 0, 9]}, 2), table).compute()
    array([0, 0, 0, 1, 1])
    """
    parts, model = Partitions.of(table), opaque(replace(clustering, labels=np.empty(0, np.int64)))
    labels = [part.apply(_predict, model, threads) for part in parts]
    return parts.stacked(labels, np.int64)


def _predict(table: Any, model: Clustering, threads: int) -> Any:
    return model.predict(table, threads=threads)
