"""k-medoids on a sample, whose best rows then compete on all partitions."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from ..analysis.medoids import kmedoids as local
from ..analysis.medoids.clustering import Clustering
from ..analysis.medoids.kmedoids import portrayal
from ..analysis.medoids.partitions import Verdict, judge
from ..analysis.medoids.search import best_of_each
from ..engine.scheduler import Scheduler
from ..engine.terms import Integers
from ..errors import check_count
from ..metric.fitting import Options
from ..metric.gower import Gower
from ..table import Table, read_table
from .metric import metric_for
from .partitions import Pieces, opaque, reduced, task

SAMPLE = 30_000
_RIVALS = 31  # of each medoid
_MOST_PASSES = 6
_LEAST_GAIN = 1e-4  # of the loss, for another pass over the table to be worth its time


def kmedoids(
    table: Any,
    k: int | Iterable[int],
    seed: int = 0,
    *,
    metric: Gower | None = None,
    threads: int = 1,
    **options: Unpack[Options],
) -> Clustering:
    """`gowerkit.kmedoids` with `labels` as a Dask array.

    `loss` and `sizes` cover all rows. `scores` and the profile's columns come from the sample.
    """
    pieces, random = Pieces.of(table), np.random.default_rng(check_count("seed", seed, 0))
    metric = metric_for([pieces], metric, options)
    positions = np.sort(random.choice(pieces.rows, min(SAMPLE, pieces.rows), replace=False))
    sample = pieces.taken(positions).persist()
    k = list(k) if isinstance(k, Iterable) and not isinstance(k, str) else k
    start, rivals, rows = task(_start)(sample, k, seed, opaque(metric), threads).compute()
    medoids, verdict = _compete(pieces, opaque(rivals), start.k, metric, threads)
    chosen = rows[medoids]
    found: Clustering = replace(
        start,
        medoids=positions[chosen],
        loss=verdict.loss,
        sizes=verdict.sizes,
        **task(_portray)(sample, opaque(start), chosen, threads).compute(),
    )
    return replace(
        found, labels=predict(replace(found, labels=chosen[:0]), pieces, threads=threads)
    )


def predict(clustering: Clustering, table: Any, *, threads: int = 1) -> Any:
    """`clustering.predict` as a Dask array."""
    pieces, model = Pieces.of(table), opaque(replace(clustering, labels=np.empty(0, np.int64)))
    labels = [task(_predict)(model, piece.frame, piece.title, threads) for piece in pieces]
    return pieces.stacked(labels, np.int64)


def _predict(model: Clustering, frame: Any, title: str, threads: int) -> Any:
    return model.predict(read_table(frame, title), threads=threads)


def _start(
    frame: Any, k: Any, seed: int, metric: Gower, threads: int
) -> tuple[Clustering, Table, Integers]:
    """The sample's clusters; then its medoids and their rivals, as a table and as positions."""
    sample, definition = read_table(frame, "the sample"), metric._definition
    found = local.kmedoids(sample, k, seed, metric=metric, threads=threads)
    changes = judge(definition, sample, sample, found.medoids, Scheduler(threads)).changes
    others = np.flatnonzero(np.isfinite(lowest := changes.min(axis=1)) & (lowest != 0))
    if len(others):
        others = others[best_of_each(changes[others].argmin(axis=1), lowest[others], _RIVALS)]
    rows = np.append(found.medoids, others)
    return found, sample.take(rows).copy(definition.weighed_sources), rows


def _compete(
    pieces: Pieces, rivals: Any, k: int, metric: Gower, threads: int
) -> tuple[Integers, Verdict]:
    """Swap rivals in while the loss on all rows falls. The largest cluster ends up first."""
    fitted = opaque(metric)

    def verdict_on(medoids: Integers) -> Verdict:
        parts = [task(_judge)(fitted, p.frame, p.title, rivals, medoids, threads) for p in pieces]
        total: Verdict = reduced(_add, parts).compute()
        return total

    medoids: Integers = np.arange(k)
    best, singly = verdict_on(medoids), False
    for _ in range(_MOST_PASSES):
        gains = -best.changes.min(axis=0)
        if gains.max() <= _LEAST_GAIN * best.loss:
            break
        swapping = np.arange(k) == gains.argmax() if singly else gains > 0
        tried = np.where(swapping, best.changes.argmin(axis=0), medoids)
        verdict = verdict_on(tried)
        if singly := not (verdict.loss < best.loss and verdict.sizes.all()):  # the swaps clashed
            continue
        medoids, best = tried, verdict
    order = np.argsort(-best.sizes, kind="stable")
    return (
        (medoids, best)
        if (np.diff(order) > 0).all()
        else (medoids[order], verdict_on(medoids[order]))
    )


def _judge(
    metric: Gower, frame: Any, title: str, rivals: Table, medoids: Integers, threads: int
) -> Verdict:
    return judge(metric._definition, read_table(frame, title), rivals, medoids, Scheduler(threads))


def _add(verdicts: list[Verdict]) -> Verdict:
    loss, sizes, changes = (np.sum(parts, axis=0) for parts in zip(*verdicts, strict=True))
    return Verdict(float(loss), sizes, changes)


def _portray(frame: Any, start: Clustering, medoids: Integers, threads: int) -> dict[str, Any]:
    sample, definition = read_table(frame), start.metric._definition
    shuffled = np.random.default_rng(0).permutation(sample.rows)
    centers = portrayal(definition, sample, start.labels, medoids, shuffled)
    labels = replace(start, **centers).predict(sample, threads=threads)
    labels[medoids] = np.arange(len(medoids))
    return portrayal(definition, sample, labels, medoids, shuffled)
