"""The minimum spanning tree of a table, under its distances or under mutual reachability."""

import numpy as np

from ...engine.fill import fill
from ...engine.layout import assign_slots, pack
from ...engine.plan import plan_for
from ...engine.scheduler import Scheduler, spans
from ...engine.terms import Floats, Integers
from ...neighbors.boruvka import spanning_edges
from ...neighbors.graphs import Edges
from ...neighbors.searcher import Neighbors, Searcher
from .prim import grow_from_one_row
from .twins import Twins

_LISTED = 8  # neighbours kept for each row, itself included
_NEIGHBOURS_AT_ONCE = 2**23
_CELLS_AT_ONCE = 2**22
_FEWEST_FOR_A_TREE = 2000  # distinct rows
_FEWEST_A_COST = 8  # distinct rows for each unit of Plan.cost, as wide tables prune late


def spanning_tree(twins: Twins, min_samples: int, scheduler: Scheduler) -> Edges:
    """No edge is shorter than either end's distance to its `min_samples`th row, itself included."""
    count, slots = len(twins.counts), assign_slots(twins.terms)[0]
    fewest = max(_FEWEST_FOR_A_TREE, _FEWEST_A_COST * plan_for(slots, slots).cost())
    stages = scheduler.stages(2)
    if twins.searchable and count >= fewest:
        searcher = Searcher(twins.terms, scheduler.quiet())
        cores, nearest = _search_for_cores(searcher, twins, min_samples, next(stages))
        edges = spanning_edges(searcher, next(stages), None, cores, nearest)
    else:
        cores = _scan_for_cores(twins, min_samples, next(stages))
        edges = grow_from_one_row(twins.terms, cores, twins.undefined, next(stages))
    next(stages, None)
    return twins.edges(edges, np.maximum(cores, twins.apart))


def _search_for_cores(
    searcher: Searcher, twins: Twins, min_samples: int, scheduler: Scheduler
) -> tuple[Floats, Neighbors]:
    """The core distances, and a few nearest groups for each."""
    count = len(twins.counts)
    k = min(count, max(_LISTED, min_samples))
    kept = min(k, 2 * _LISTED)
    cores, nearest = (
        np.empty(count),
        Neighbors(np.empty((count, kept)), np.empty((count, kept), int)),
    )
    places = np.sort(searcher.rows.places)
    batches = spans(count, max(1, _NEIGHBOURS_AT_ONCE // k))
    for stage, batch in zip(scheduler.stages(len(batches)), batches, strict=True):
        chosen = places[slice(*batch)]
        groups = searcher.rows.rows.positions[chosen].astype(np.intp)
        found = searcher.nearest(searcher.rows.at(chosen), k, stage)
        cores[groups] = _cores(twins, groups, found, min_samples)
        for whole, part in zip(nearest, found, strict=True):
            whole[groups] = part[:, :kept]
    return cores, nearest


def _scan_for_cores(twins: Twins, min_samples: int, scheduler: Scheduler) -> Floats:
    count = len(twins.counts)
    cores, k = np.zeros(count), min(count, min_samples)
    if min_samples == 1:
        return cores
    table = pack(twins.terms, None, scheduler)

    def scan(span: tuple[int, int]) -> None:
        groups, block = np.arange(*span), np.empty((span[1] - span[0], count))
        fill(table, table, block, twins.undefined, Scheduler(1), span[0])
        block[groups - span[0], groups] = twins.apart[groups]
        nearest = np.argpartition(block, k - 1, axis=1)[:, :k]
        distances = np.take_along_axis(block, nearest, 1)
        order = np.argsort(distances, axis=1)
        found = Neighbors(np.sort(distances, axis=1), np.take_along_axis(nearest, order, 1))
        cores[groups] = _cores(twins, groups, found, min_samples)

    scheduler.run(scan, spans(count, max(1, _CELLS_AT_ONCE // count)))
    return cores


def _cores(twins: Twins, groups: Integers, found: Neighbors, min_samples: int) -> Floats:
    """From the nearest groups, among which a group's own stands for a row's twins."""
    if min_samples == 1:
        return np.zeros(len(groups))
    others = twins.counts[found.indices]
    others -= found.indices == groups[:, None]
    enough = np.cumsum(others, axis=1, out=others) >= min_samples - 1
    return np.take_along_axis(found.distances, enough.argmax(axis=1)[:, None], 1)[:, 0]
