"""Average, weighted, complete and Ward linkage, in rounds that each score all pairs at most once.

A round lists each cluster's nearest few and makes the merges that those prove. When the clusters
are few enough, a last round stores the matrix between them. Both use the nearest-neighbour chain:
see Müllner (2011), "Modern hierarchical, agglomerative clustering algorithms".
"""

from collections.abc import Callable

import numpy as np

from ....engine.layout import pack
from ....engine.plan import make_plan
from ....engine.scheduler import Scheduler
from ....neighbors.graphs import Edges, joined
from ....neighbors.searcher import Searcher
from ..unique_rows import UniqueRows
from .chain_on_lists import merge_by_lists
from .chain_on_matrix import merge_by_matrix
from .cluster_distances import lay_out, nearest_clusters, search_beats_scan
from .clusters import Clusters, MergeState, NeighborLists
from .lance_williams import AVERAGE, COMPLETE, WARD, WEIGHTED, ward_distance

_CODES = {"average": AVERAGE, "weighted": WEIGHTED, "complete": COMPLETE, "ward": WARD}

_MOST_CELLS = 12_800**2  # of the matrix: 1.3 GB
# The rest are rules of thumb, which change the time and not the hierarchy.
_LISTED = 24  # neighbours of each cluster
_USUAL_GAIN = 0.5  # the share of the clusters that a round merges
_LEAST_GAIN = 0.15  # for which a round beats measuring rows of the matrix on demand

# In the units of Plan.cost, where two threads score the pairs and one follows the chains.
_PAIR_SHARE, _CELL_COST, _LIST_COST = 0.25, 45, 60_000

_TICKS = 10_000  # of the progress bar


def agglomerate(
    unique: UniqueRows, method: str, scheduler: Scheduler, most_cells: int | None = None
) -> Edges:
    """The merges between unique rows, each after those within its two clusters."""
    table, code = pack(unique.terms, None, scheduler), _CODES[method]
    plan, most_cells = make_plan(table, table), _MOST_CELLS if most_cells is None else most_cells
    subclusters = _first_clusters(unique, plan.divisor)
    pass_cost = _PAIR_SHARE * table.rows**2 * plan.cost()
    edges: list[Edges] = []
    with scheduler.reporting(_TICKS) as report:
        stage, gain = _stages(scheduler.threads, report), _USUAL_GAIN
        while (count := len(subclusters.sizes)) > 1:
            layout = lay_out(table, subclusters, code, unique.undefined)
            state = MergeState.of(subclusters, code)
            searched, k = False, min(_LISTED, count - 1)
            if not _worth_a_round(len(layout.sizes), gain, pass_cost, most_cells):
                merge_by_matrix(state, layout, subclusters, most_cells, stage(1))
            else:
                searcher = (
                    Searcher(unique.terms, scheduler) if unique.searchable and not edges else None
                )
                if searcher and (searched := search_beats_scan(searcher, k)):
                    lists = _lists_from_tree(
                        searcher, subclusters, code, plan.divisor, k, stage(0.2)
                    )
                else:
                    lists = nearest_clusters(layout, subclusters, k, stage(0.4))
                merge_by_lists(state, layout, subclusters, lists, stage(0.1))
                del lists, searcher
            merges = state.merges[: state.done[0]]
            firsts = subclusters.rows[subclusters.starts[:-1]]
            edges.append((firsts[merges["kept"]], firsts[merges["gone"]], merges["height"]))
            # The tree breaks ties towards the same few rows, so a later round may do far better.
            gain = max(len(merges) / count, searched * _USUAL_GAIN)
            subclusters = state.longest_first(subclusters)
        report(_TICKS)
    a, b, heights = joined(edges)
    return a, b, np.minimum(heights / plan.divisor, np.inf if code == WARD else 1.0)


def _worth_a_round(count: int, gain: float, pass_cost: float, most_cells: int) -> bool:
    if count**2 > most_cells:
        return gain >= _LEAST_GAIN
    return pass_cost + _LIST_COST * count < _CELL_COST * count**2 * (1 - (1 - gain) ** 2)


def _first_clusters(unique: UniqueRows, divisor: float) -> Clusters:
    """Their heights are rounded up if need be, so that no later merge is lower once divided."""
    heights = unique.self_distances * divisor
    heights = np.where(
        heights / divisor < unique.self_distances, np.nextafter(heights, np.inf), heights
    )
    return Clusters.of(unique.sizes, heights)


def _lists_from_tree(
    searcher: Searcher,
    clusters: Clusters,
    method: int,
    divisor: float,
    k: int,
    scheduler: Scheduler,
) -> NeighborLists:
    """The first round's lists, from the tree."""
    distances, nearest = searcher.nearest(searcher.rows, k, scheduler)
    distances *= divisor
    radii, sizes, scatters = distances[:, -1].copy(), clusters.sizes, clusters.scatters
    if method == WARD and sizes.max() > 1:
        weighed = ward_distance.py_func  # type: ignore[attr-defined]
        radii = weighed(radii, sizes, scatters, 1.0, 0.0)
        for column, others in zip(distances.T, nearest.T, strict=True):
            column[:] = weighed(column, sizes, scatters, sizes[others], scatters[others])
    return NeighborLists(distances, nearest, radii)


def _stages(threads: int, report: Callable[[int], object]) -> Callable[[float], Scheduler]:
    """Gives each step a share of the progress that is left, as their number is not known."""
    ticks = 0

    def stage(share: float) -> Scheduler:
        nonlocal ticks
        start, length = ticks, int(share * (_TICKS - ticks))
        ticks += length
        return Scheduler(
            threads, lambda done, total: report(start + length * done // max(total, 1))
        )

    return stage
