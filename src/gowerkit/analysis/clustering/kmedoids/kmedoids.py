"""k-medoids (Kaufman and Rousseeuw, 1990): clusters around rows, with the least total distance."""

from typing import Any, NamedTuple

import numpy as np

from ....engine.layout import pack
from ....engine.scheduler import Scheduler
from ....engine.terms import Integers
from ....sums import Sums
from ...silhouettes import mean_silhouette
from ..method import Data, Fit, Settings
from ..select_k import select_k
from .model import NearestMedoid
from .search import Search


class _Partition(NamedTuple):
    labels: Any
    medoids: Any
    loss: float


def fit_kmedoids(data: Data, settings: Settings, scheduler: Scheduler) -> Fit:
    definition = data.definition
    rows = data.encoded().without_blanks(even_if_skipped=definition.undefined is None)
    sums = Sums(rows.terms, definition.undefined, "Clustering", positions=rows.positions)
    shuffled = np.random.default_rng(settings.seed).permutation(len(rows))
    weights = None if rows.weights is None else rows.weights[shuffled]
    search = Search(pack(rows.terms, shuffled, scheduler), definition.fill_value, weights)

    def partition(count: int, stage: Scheduler) -> tuple[_Partition, int]:
        found = _partition(search, count, settings, shuffled, stage)
        return found, len(found.medoids)

    def score(found: _Partition, stage: Scheduler) -> float:
        return mean_silhouette(sums, found.labels, stage, rows.weights)

    best, scores = select_k(settings, len(rows), partition, score, scheduler)
    labels, medoids = rows.scatter(best.labels, data.table.rows, -1), rows.positions[best.medoids]

    def model() -> NearestMedoid:
        return NearestMedoid(data.table.take(medoids).copy(definition.weighed_sources))

    return Fit(definition, labels, scores, model, medoids=medoids, loss=best.loss)


def _partition(
    search: Search, count: int, settings: Settings, shuffled: Integers, scheduler: Scheduler
) -> _Partition:
    """The clusters that are not empty, largest first, with the rows in their own order."""
    random, rows = np.random.default_rng([settings.seed, count]), len(shuffled)
    solution = search.best(count, random, scheduler, settings.is_trial)
    while True:
        clusters = solution.assigned.labels[:rows].astype(np.int64)
        sizes = np.bincount(clusters, search.weights, minlength=len(solution.medoids))
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        if np.array_equal(order, np.arange(len(sizes))):
            break
        # A row between two medoids goes to the first, here as in `predict`.
        solution = search.solution(solution.medoids[order], rows, scheduler.quiet())
    labels = np.empty(rows, np.int64)
    clusters[solution.medoids] = order  # skipped gaps can put two medoids at distance 0
    labels[shuffled] = clusters
    return _Partition(labels, shuffled[solution.medoids].astype(np.int64), solution.loss)
