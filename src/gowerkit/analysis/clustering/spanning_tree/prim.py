"""A minimum spanning tree by Prim's method, which scores each pair once and needs no search.

Prim (1957), "Shortest connection networks and some generalizations".
"""

from typing import NamedTuple

import numpy as np

from ....engine.jit import kernel
from ....engine.kernel import score_undivided
from ....engine.lanes import LANES, least, load, lowest_bit, spread, store, to_bits, where
from ....engine.layout import Panels, pack
from ....engine.plan import Plan, make_plan
from ....engine.scheduler import TASK_WORK, Scheduler
from ....engine.terms import Floats, Integers, Term
from ....neighbors.graphs import Edges


class _Frontier(NamedTuple):
    """For each packed row: its position, and its nearest row in the tree so far.

    Distances are times the plan's divisor.
    """

    rows: Integers
    distances: Floats  # NaN once the row is in the tree
    partners: Floats
    cores: Floats  # empty if all are 0


def prim_edges(terms: list[Term], cores: Floats, undefined: float, scheduler: Scheduler) -> Edges:
    """No edge is shorter than the `cores` of its ends."""
    count, table = terms[0].rows, pack(terms, None, scheduler)
    plan = make_plan(table, table)
    edges, done = np.empty((count - 1, 3)), 0
    rows, distances, partners = np.arange(count), np.full(count, np.inf), np.zeros(count)
    distances[0], latest = np.nan, 0
    with scheduler.reporting(count**2) as report:
        while done < count - 1:
            # Packing afresh, from time to time, drops the rows that have joined the tree.
            kept = np.append(latest, np.flatnonzero(distances == distances))
            rows, latest = rows[kept], 0
            padding = np.full(-len(kept) % LANES, np.nan)
            distances, partners = (np.append(each[kept], padding) for each in (distances, partners))
            packed = table.take(rows) if done else table
            kept_cores = (
                np.append(cores[rows] * plan.divisor, padding) if cores.any() else cores[:0]
            )
            frontier = _Frontier(rows, distances, partners, kept_cores)
            stride = max(1, int(TASK_WORK / (len(rows) * plan.cost())))
            end = min(count - 1, done + max(1000, len(rows) // 8))
            while done < end:
                found = edges[done : min(end, done + stride)]
                latest = _grow(plan, packed.panels, frontier, float(undefined), latest, found)
                done += len(found)
                report(count**2 - (count - 1 - done) ** 2)
    a, b = edges[:, :2].T.astype(np.intp)
    return a, b, np.minimum(edges[:, 2] / plan.divisor, 1.0)


@kernel
def _grow(
    plan: Plan, panels: Panels, frontier: _Frontier, undefined: float, latest: int, edges: Floats
) -> int:
    """Add a row to the tree for each of `edges`. Returns the place of the last."""
    for edge in edges:
        lowest, homes = spread(np.inf), spread(0.0)
        for panel in range(len(panels.bytes)):
            found = score_undivided(plan, panels, latest, panels, panel)
            if not plan.presence:
                found = where(found == found, found, undefined)
            if len(frontier.cores):
                found = max(max(found, frontier.cores[latest]), load(frontier.cores, panel * LANES))
            known = load(frontier.distances, panel * LANES)
            if to_bits(found < known):
                partners = load(frontier.partners, panel * LANES)
                partners = where(found < known, frontier.rows[latest], partners)
                known = min(known, found)
                store(frontier.partners, panel * LANES, partners)
                store(frontier.distances, panel * LANES, known)
            lowest, homes = min(lowest, known), where(known < lowest, panel, homes)
        height = least(lowest)
        home = int(least(where(lowest == height, homes, np.inf))) * LANES
        latest = home + lowest_bit(to_bits(load(frontier.distances, home) == height))
        edge[0], edge[1], edge[2] = frontier.partners[latest], frontier.rows[latest], height
        frontier.distances[latest] = np.nan
    return latest
