"""Each row's nearest medoid, and what the loss would be with another medoid."""

from typing import NamedTuple

import numpy as np

from ....engine.jit import kernel
from ....engine.kernel import score
from ....engine.lanes import LANES, load, spread, store, where
from ....engine.layout import Packed, Panels, aligned
from ....engine.passes import STRETCH
from ....engine.plan import Plan
from ....engine.scheduler import TASK_WORK, Scheduler, spans
from ....engine.terms import Floats, Integers

_STRIP = 512  # rows that stay in the cache while all candidates pass


class Assignment(NamedTuple):
    """For each packed row. Spare lanes have distances of 0, so they add nothing to a loss."""

    labels: Floats  # -1 if no medoid can be compared; ties go to the lower one
    nearest: Floats
    second: Floats


def assign(
    plan: Plan, x: Packed, medoids: Integers, y: Packed, undefined: float, scheduler: Scheduler
) -> Assignment:
    """Assign the rows of y to the `medoids` among the rows of x."""
    panels = len(y.panels.bytes)
    found = Assignment(*aligned((3, panels * LANES), np.float64))
    each = LANES * len(medoids) * plan.cost()

    def work(span: tuple[int, int]) -> None:
        _assign(plan, x.panels, medoids, y.panels, undefined, found, *span)

    scheduler.run(work, spans(panels, max(1, min(STRETCH // LANES, int(TASK_WORK / 8 / each)))))
    found.nearest[y.rows :] = found.second[y.rows :] = 0
    return found


def keep_own(found: Assignment, rows: Integers, clusters: Integers) -> None:
    """Put these medoids at 0 from themselves, which gaps can keep the formula from doing."""
    elsewhere = rows[found.labels[rows] != clusters]
    found.second[elsewhere] = found.nearest[elsewhere]
    apart = found.nearest[rows] > 0  # of two equal medoids, the second gets no row
    found.labels[rows[apart]], found.nearest[rows] = clusters[apart], 0


@kernel
def _assign(
    plan: Plan,
    x: Panels,
    medoids: Integers,
    y: Panels,
    undefined: float,
    found: Assignment,
    start: int,
    stop: int,
) -> None:
    for panel in range(start, stop):
        labels, nearest, second = spread(-1.0), spread(np.inf), spread(np.inf)
        for label in range(len(medoids)):
            distances = score(plan, x, medoids[label], y, panel)
            distances = where(distances == distances, distances, undefined)
            labels = where(distances < nearest, label, labels)
            second = min(second, max(distances, nearest))
            nearest = min(nearest, distances)
        store(found.labels, panel * LANES, labels)
        store(found.nearest, panel * LANES, nearest)
        store(found.second, panel * LANES, second)


def add_swap_changes(
    plan: Plan,
    table: Packed,
    undefined: float,
    assigned: Assignment,
    rows: Integers,
    weights: Floats,
    candidates: Packed,
    changes: Floats,
    scheduler: Scheduler,
) -> tuple[Floats, Floats]:
    """Add what the loss on `rows` would change by, if a candidate took the place of a medoid.

    `weights` are those of all rows. `changes` is indexed [panel of candidates, medoid, lane].
    Returns each candidate's lowest change so far, and the medoid that it is for.
    """
    each, best = len(rows) * LANES * plan.cost(), np.empty((2, len(changes) * LANES))

    def work(span: tuple[int, int]) -> None:
        _try_swaps(
            plan,
            table.panels,
            undefined,
            assigned,
            rows,
            weights,
            candidates.panels,
            changes,
            *span,
        )
        _find_lowest(changes, best[0], best[1], *span)

    scheduler.run(work, spans(len(changes), max(1, int(TASK_WORK / 32 / each))))
    return best[0, : candidates.rows], best[1, : candidates.rows]


@kernel
def _find_lowest(changes: Floats, lowest: Floats, medoids: Floats, start: int, stop: int) -> None:
    for panel in range(start, stop):
        best, chosen = spread(np.inf), spread(0.0)
        for medoid in range(changes.shape[1]):
            change = load(changes, (panel * changes.shape[1] + medoid) * LANES)
            best, chosen = min(best, change), where(change < best, medoid, chosen)
        store(lowest, panel * LANES, best)
        store(medoids, panel * LANES, chosen)


@kernel
def _try_swaps(
    plan: Plan,
    table: Panels,
    undefined: float,
    assigned: Assignment,
    rows: Integers,
    weights: Floats,
    candidates: Panels,
    changes: Floats,
    start: int,
    stop: int,
) -> None:
    # As in FasterPAM: a row gains from a nearer candidate whichever medoid leaves, and has a
    # further change only if its own does.
    medoids = changes.shape[1]
    for top in range(0, len(rows), _STRIP):
        for panel in range(start, stop):
            shared = spread(0.0)
            for at in range(top, min(len(rows), top + _STRIP)):
                row = rows[at]
                distances = score(plan, table, row, candidates, panel)
                if not plan.presence:
                    distances = where(distances == distances, distances, undefined)
                nearest, second = assigned.nearest[row], assigned.second[row]
                own = (panel * medoids + int(assigned.labels[row])) * LANES
                kept, weight = min(distances, nearest), weights[row]
                shared = shared + (kept - nearest) * weight
                store(changes, own, load(changes, own) + (min(distances, second) - kept) * weight)
            for at in range(panel * medoids * LANES, (panel + 1) * medoids * LANES, LANES):
                store(changes, at, load(changes, at) + shared)
