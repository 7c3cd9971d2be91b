"""k-medoids of a table in pieces: the swaps that a sample suggests, costed on every piece."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ....engine.lanes import LANES
from ....engine.layout import aligned
from ....engine.plan import make_plan
from ....engine.scheduler import Scheduler
from ....engine.terms import Floats, Integers
from ....errors import UNDEFINED, GowerError
from ....metric.gower import Gower, definition_of
from ....table import Table
from ..cluster import kmedoids
from ..medoids import exact_cells
from ..method import Data
from ..profile import find_traits
from ..result import Clustering
from .assignment import add_swap_changes
from .model import NearestMedoid, assign_table
from .search import best_of_each

_CANDIDATES = 31  # of each medoid
_MOST_PASSES = 6
_LEAST_GAIN = 1e-4  # of the loss, for another pass over the table to be worth its time


class SwapCosts(NamedTuple):
    loss: float
    sizes: Integers
    changes: Floats  # of the loss, [candidate, the medoid that it would replace]


def start(
    sample: Table, k: Any, seed: int, metric: Gower, threads: int
) -> tuple[Clustering, Table, Integers]:
    """The sample's clusters; then its medoids and their candidates, as a table and positions."""
    found = kmedoids(sample, k, seed, metric=metric, threads=threads)
    changes = swap_costs(sample, metric, sample, found.medoids, found.medoids, threads).changes
    lowest = changes.min(axis=1)
    others = np.flatnonzero(np.isfinite(lowest) & (lowest != 0) & (found.labels >= 0))
    if len(others):
        others = others[best_of_each(changes[others].argmin(axis=1), lowest[others], _CANDIDATES)]
    rows = np.append(found.medoids, others)
    return found, sample.take(rows).copy(definition_of(metric).weighed_sources), rows


def swap_costs(
    piece: Table, metric: Gower, candidates: Table, medoids: Integers, own: Integers, threads: int
) -> SwapCosts:
    """`medoids` are positions among the candidates, and `own` theirs from the piece's start."""
    definition, scheduler, k = definition_of(metric), Scheduler(threads), len(medoids)
    x, y, nearest = assign_table(candidates, medoids, Data.of(definition, piece), own, scheduler)
    if len(lost := np.flatnonzero(np.isinf(nearest.nearest))):
        raise GowerError(
            f"Row {lost[0]} of {piece.title} has no column to compare with any medoid. Drop such "
            "rows, or set ",
            UNDEFINED,
            " to a distance for them.",
        )
    rows = np.flatnonzero(nearest.labels[: y.rows] >= 0)
    changes = aligned((len(x.panels.bytes), k, LANES), np.float64)
    changes.fill(0)
    if len(rows):
        plan = make_plan(y, x)
        add_swap_changes(
            plan, y, definition.fill_value, nearest, rows, np.ones(y.rows), x, changes, scheduler
        )
    changes = np.nan_to_num(changes.transpose(0, 2, 1).reshape(-1, k)[: x.rows], nan=np.inf)
    sizes = np.bincount(nearest.labels[rows].astype(np.intp), minlength=k)
    return SwapCosts(float(nearest.nearest.sum()), sizes, changes)


def add_costs(costs: list[SwapCosts]) -> SwapCosts:
    loss, sizes, changes = (np.sum(parts, axis=0) for parts in zip(*costs, strict=True))
    return SwapCosts(float(loss), sizes, changes)


def swap_until_converged(
    k: int, costs_of: Callable[[Integers], SwapCosts]
) -> tuple[Integers, SwapCosts]:
    """Swap candidates in while the loss on all rows falls. The largest cluster ends up first."""
    medoids: Integers = np.arange(k)
    best, singly = costs_of(medoids), False
    for _ in range(_MOST_PASSES):
        gains = -best.changes.min(axis=0)
        if gains.max() <= _LEAST_GAIN * best.loss:
            break
        swapping = np.arange(k) == gains.argmax() if singly else gains > 0
        tried = np.where(swapping, best.changes.argmin(axis=0), medoids)
        costs = costs_of(tried)
        singly = not (costs.loss < best.loss and costs.sizes.all())  # the swaps clashed
        if not singly:
            medoids, best = tried, costs
    order = np.argsort(-best.sizes, kind="stable")
    if (np.diff(order) > 0).all():
        return medoids, best
    return medoids[order], costs_of(medoids[order])


def around(sample: Table, found: Clustering, medoids: Integers, threads: int) -> Clustering:
    """The clustering with these rows of the sample at its centres, and without its labels."""
    definition = definition_of(found.metric)
    centers = sample.take(medoids).copy(definition.weighed_sources)
    found = replace(
        found,
        center_cells=exact_cells(centers, centers.names),
        model=NearestMedoid(centers),
        labels=np.empty(0, np.int64),
        probabilities=np.empty(0),
    )
    labels = label(sample, found, medoids, threads)
    return replace(found, traits=find_traits(Data.of(definition, sample), labels, len(medoids)))


def label(piece: Table, found: Clustering, own: Integers, threads: int) -> Integers:
    """The piece's clusters. `own` are the medoids' positions from its start."""
    assert isinstance(found.model, NearestMedoid)
    return found.model.assign(Data.of(definition_of(found.metric), piece), Scheduler(threads), own)
