"""Single linkage in linear memory, from a minimum spanning tree grown by Prim's method."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.jit import inline, kernel
from ..engine.kernel import score
from ..engine.lanes import LANES, least, load, lowest_bit, spread, store, to_bits, where
from ..engine.layout import Panels, pack
from ..engine.plan import Plan, make_plan
from ..engine.scheduler import TASK_WORK, Scheduler
from ..engine.terms import Floats, Integers, Term


class _Frontier(NamedTuple):
    """For each packed row: its position, and its nearest row in the tree so far."""

    rows: Integers
    distances: Floats  # NaN once the row is in the tree
    partners: Floats


def single_linkage(terms: list[Term], undefined: float, scheduler: Scheduler) -> Floats:
    count = terms[0].rows
    edges, done = np.empty((count - 1, 4)), 0
    rows, distances, partners = np.arange(count), np.full(count, np.inf), np.zeros(count)
    distances[0], latest = np.nan, 0
    with scheduler.reporting(count**2) as report:
        while done < count - 1:
            # Packing afresh, from time to time, drops the rows that have joined the tree.
            kept = np.append(latest, np.flatnonzero(distances == distances))
            rows, latest = rows[kept], 0
            padding = np.full(-len(kept) % LANES, np.nan)
            distances, partners = (np.append(each[kept], padding) for each in (distances, partners))
            frontier, packed = _Frontier(rows, distances, partners), pack(terms, rows)
            plan = make_plan(packed, packed)
            stride = max(1, int(TASK_WORK / (len(rows) * plan.cost())))
            end = min(count - 1, done + max(1000, len(rows) // 8))
            while done < end:
                found = edges[done : min(end, done + stride)]
                latest = _grow(plan, packed.panels, frontier, undefined, latest, found)
                done += len(found)
                report(count**2 - (count - 1 - done) ** 2)
    merges = edges[np.argsort(edges[:, 2], kind="stable")]
    _name_clusters(merges, np.arange(2 * count - 1))
    return merges


@kernel
def _grow(
    plan: Plan, panels: Panels, frontier: _Frontier, undefined: float, latest: int, edges: Floats
) -> int:
    """Add a row to the tree for each of `edges`. Returns the place of the last."""
    for edge in edges:
        lowest, homes = spread(np.inf), spread(0.0)
        for panel in range(len(panels.bytes)):
            found = score(plan, panels, latest, panels, panel)
            found = where(found == found, found, undefined)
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


@kernel
def _name_clusters(merges: Floats, parents: NDArray[np.int64]) -> None:
    """Turn edges between rows, shortest first, into merges of clusters with their sizes."""
    count = len(merges) + 1
    for at in range(len(merges)):
        merge = merges[at]
        a, b = _root(parents, int(merge[0])), _root(parents, int(merge[1]))
        parents[a] = parents[b] = count + at
        merge[0], merge[1], merge[3] = min(a, b), max(a, b), 0
        for cluster in a, b:
            merge[3] += 1.0 if cluster < count else merges[cluster - count, 3]


@inline
def _root(parents: NDArray[np.int64], node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
