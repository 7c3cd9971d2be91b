"""Shares a search out among threads: by queries, or by leaves if the queries are few."""

import threading

import numpy as np

from .._util.machine import require_memory
from ..engine.lanes import LANES
from ..engine.plan import make_plan, plan_for
from ..engine.scheduler import TASK_WORK, THREAD_WORK, Scheduler, spans
from .bounds import make_bound_terms
from .components import NO_COMPONENTS, Components
from .heaps import ANY_DISTANCE, BYTES_A_NEIGHBOUR, NO_ROW, Heaps, empty_heaps, heaps_for
from .scan_count import count_panels
from .screening import screen_for
from .traversal import Scratch, Search, walk_panels
from .tree import Arranged, Tree

_PROBES = 6  # leaves of queries that `prunes` tries; a rule of thumb


class OverBudgetError(Exception):
    """A search would score more leaves than it was given."""


def find_nearest(
    queries: Arranged, table: Arranged, tree: Tree, k: int, scheduler: Scheduler, budget: float = 0
) -> Heaps:
    heaps = heaps_for(queries.count, k)
    search = make_search(queries, table, tree, ANY_DISTANCE)
    if budget:
        _on_a_budget(search, heaps, scheduler, budget)
        return heaps
    # Each share of a tree's leaves prunes by itself, which multiplies the work.
    most = min(2, scheduler.threads) if search.walking else scheduler.threads
    few = len(queries.rows.positions) < LANES * most and not tree.postings
    if few and len(table.rows.positions) * queries.count * search.plan.cost() > THREAD_WORK:
        return _by_leaves(search, heaps, k, scheduler)
    _by_queries(search, heaps, scheduler)
    return heaps


def find_within(
    queries: Arranged,
    table: Arranged,
    tree: Tree,
    radius: float,
    scheduler: Scheduler,
    budget: float = 0,
) -> Heaps:
    """Counts first, so that too large a result is refused before any of it is stored."""
    search = make_search(queries, table, tree, radius)
    counts = np.zeros(queries.count, np.int64)
    counting = search._replace(counts=counts), empty_heaps(np.zeros(1, np.int64)), scheduler.quiet()
    if budget:
        _on_a_budget(*counting, budget)
    else:
        _by_queries(*counting)
    heaps = empty_heaps(np.append(0, np.cumsum(counts)))
    _by_queries(search, heaps, scheduler)
    return heaps


def find_outgoing(
    queries: Arranged, table: Arranged, tree: Tree, components: Components, scheduler: Scheduler
) -> Heaps:
    """For each query, the place of a row in another component that is within its limit, or -1.

    A component's shortest edge is among those found. Each panel of queries is searched alone, so
    which of several that tie does not depend on the threads.
    """
    heaps = heaps_for(queries.count, 1)
    _by_queries(
        make_search(queries, table, tree, 1.0)._replace(components=components), heaps, scheduler
    )
    return heaps


def prunes(table: Arranged, tree: Tree, k: int, share: float) -> bool:
    """Whether a sample of the table's rows find their k nearest within a share of the leaves."""
    leaves = len(table.rows.positions) // LANES
    sampled = np.linspace(0, leaves, min(_PROBES, leaves // 32 + 1) + 2)[1:-1].astype(np.intp)
    places = (sampled[:, None] * LANES + np.arange(LANES)).ravel()
    queries = table.at(places[table.rows.positions[places] >= 0])
    search = make_search(queries, table, tree, ANY_DISTANCE)
    panels = len(queries.packed.panels.bytes)
    heaps, scratch = heaps_for(queries.count, k), Scratch.empty(len(search.bound_terms))
    budget = int(share * queries.count * leaves)
    done = search_panels(search, heaps, scratch, (0, panels), (0, leaves), budget, True)
    return done == panels


def make_search(queries: Arranged, table: Arranged, tree: Tree, radius: float) -> Search:
    x, y = queries.packed, table.packed
    plan = make_plan(x, y)
    return Search(
        plan,
        plan_for(y.slots, x.slots, as_bits=False) if len(tree.nodes) else plan,
        make_bound_terms(x, y),
        queries.rows,
        table.rows,
        tree._replace(screen=screen_for(tree.screen, x)),
        radius,
        queries is table,
        np.empty(0, np.int64),
        NO_COMPONENTS,
    )


def _on_a_budget(search: Search, heaps: Heaps, scheduler: Scheduler, budget: float) -> None:
    panels, leaves = (len(rows.positions) // LANES for rows in (search.queries, search.table))
    scratch, whole = Scratch.empty(len(search.bound_terms)), ((0, panels), (0, leaves))
    if search_panels(search, heaps, scratch, *whole, int(budget), True) < panels:
        raise OverBudgetError
    scheduler.run(lambda _: None, [0])  # reports the progress


def search_panels(
    search: Search,
    heaps: Heaps,
    scratch: Scratch,
    panels: tuple[int, int],
    leaves: tuple[int, int],
    budget: int,
    give_up: bool,
) -> int:
    """As `walk_panels`. A table with postings is only searched whole."""
    if search.tree.postings:
        return count_panels(search, heaps, scratch, panels, budget, give_up)
    return walk_panels(search, search.walking, heaps, scratch, panels, leaves, budget, give_up)


def _by_queries(search: Search, heaps: Heaps, scheduler: Scheduler) -> None:
    panels, leaves = (len(rows.positions) // LANES for rows in (search.queries, search.table))
    cost = LANES * search.plan.cost()
    lock, found = threading.Lock(), 0

    def work(span: tuple[int, int]) -> None:
        nonlocal found
        scratch, (start, stop) = Scratch.empty(len(search.bound_terms)), span
        while start < stop and not scheduler.stopped:
            done = search_panels(
                search,
                heaps,
                scratch,
                (start, stop),
                (0, leaves),
                int(TASK_WORK / cost),
                False,
            )
            if len(search.counts):
                positions = search.queries.positions[start * LANES : done * LANES]
                with lock:
                    found += int(search.counts[positions[positions >= 0].astype(np.intp)].sum())
                    what = f"Keeping {found:,} or more neighbours"
                require_memory(
                    2 * found * BYTES_A_NEIGHBOUR, what, "Use a smaller radius, or the k nearest."
                )
            start = done

    small = panels * leaves * LANES * cost < THREAD_WORK
    size = panels if small else min(256, -(-panels // (12 * scheduler.threads)))
    scheduler.run(work, spans(panels, size))


def _by_leaves(search: Search, heaps: Heaps, k: int, scheduler: Scheduler) -> Heaps:
    panels, leaves = (len(rows.positions) // LANES for rows in (search.queries, search.table))
    cost = LANES * search.plan.cost()

    def run(heaps: Heaps, span: tuple[int, int], budget: float, give_up: bool) -> bool:
        scratch = Scratch.empty(len(search.bound_terms))
        return (
            search_panels(search, heaps, scratch, (0, panels), span, int(budget), give_up) == panels
        )

    # A tree that prunes well answers before a thread would have started.
    if search.walking and run(heaps, (0, leaves), THREAD_WORK / cost, True):
        scheduler.run(lambda _: None, [0])  # reports the progress
        return heaps
    longest = max(1, int(10 * TASK_WORK / (cost * (len(heaps.starts) - 1))))
    shares = spans(leaves, min(longest, -(-leaves // (2 * scheduler.threads))))
    parts = {span: empty_heaps(heaps.starts) for span in shares}
    scheduler.run(lambda span: run(parts[span], span, NO_ROW, False), shares)
    distances = np.hstack([part.distances.reshape(-1, k) for part in parts.values()])
    rows = np.hstack([part.rows.reshape(-1, k) for part in parts.values()])
    best = np.lexsort((rows, distances))[:, :k]
    chosen = np.arange(len(best))[:, None], best
    return Heaps(distances[chosen].ravel(), rows[chosen].ravel(), heaps.starts)
