"""Branch-and-bound search of the tree, with a panel of similar queries at a time.

The queries share each node's visit, and each leaf is scored for all that need it while it is in
the cache. Where nothing can be pruned this is a blocked scan, at little extra cost. Each query has
a lane, and an integer called `lanes` has a bit for each query that takes part.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.jit import helper, inline, kernel
from ..engine.kernel import presence, score
from ..engine.lanes import (
    LANES,
    OneRow,
    count_bits,
    load,
    lowest_bit,
    spread,
    store,
    to_bits,
    where,
)
from ..engine.layout import aligned
from ..engine.plan import Plan
from ..engine.terms import Floats
from .bounds import PanelValues, bound, unpack_panel
from .components import COMPONENT, CORE, Components, outgoing_edges
from .eligibility import eligible
from .heaps import ANY_DISTANCE, NO_ROW, Heaps, improving, replace_worst, sort_heap
from .screening import MISSING_IN_QUERY, MOST_STEPS, code_distances, quantise
from .splitting import DEEPEST
from .tree import NO_STRATUM, PackedRows, Tree

OUT_OF_REACH = 3.0


class Search(NamedTuple):
    plan: Plan
    reverse_plan: Plan  # with the table as x
    bound_terms: NDArray[Any]
    queries: PackedRows
    table: PackedRows
    tree: Tree
    radius: float
    same_rows: bool  # the queries are the table, and no row is its own neighbour
    counts: NDArray[np.int64]  # if not empty, the rows within the radius are counted, not kept
    components: Components  # if not empty, each query keeps one row of another component

    @property
    def walking(self) -> bool | None:
        return True if len(self.tree.nodes) else None


class Scratch(NamedTuple):
    panel_values: PanelValues
    limits: Floats  # for each lane, the worst distance kept; then its row; then scratch space
    bounds: Floats  # for each entry of the stack
    stack: NDArray[np.int64]  # a node, and a bit for each lane that is to visit it
    codes: NDArray[np.uint16]  # the queries', for screening
    homes: NDArray[np.int64]  # the leaf that each query scanned first, to get a limit

    @classmethod
    def empty(cls, terms: int) -> "Scratch":
        floats = aligned((DEEPEST + 7, LANES), np.float64)
        stack = np.empty((len(floats), 2), np.int64)
        codes, homes = aligned((terms + 1, LANES), np.uint16), np.empty(LANES, np.int64)
        return cls(PanelValues.empty(terms), floats[:3], floats[3:], stack, codes, homes)


@kernel
def walk_panels(
    search: Search,
    walking: bool | None,
    heaps: Heaps,
    scratch: Scratch,
    panels: tuple[int, int],
    leaves: tuple[int, int],
    budget: int,
    give_up: bool,
) -> int:
    """Search a range of leaves for a range of query panels, and return the first not done.

    Once `budget` panels have been scored this stops after the current query panel, or in the
    middle of it if told to `give_up`. With None for `walking`, it scans and compiles no walk.
    """
    for panel in range(panels[0], panels[1]):
        lanes = begin_panel(search, heaps, scratch, panel)
        if walking is not None:
            budget -= _walk(
                search, heaps, scratch, panel, lanes, leaves, budget if give_up else 2**62
            )
            if give_up and budget < 0:
                return panel
        else:
            for leaf in range(leaves[0], leaves[1]):
                scan_leaf(search, heaps, scratch.limits, panel, lanes, leaf)
            budget -= count_bits(lanes) * (leaves[1] - leaves[0])
        finish_panel(search, heaps, scratch, panel)
        if budget < 0:
            return panel + 1
    return panels[1]


@inline
def begin_panel(search: Search, heaps: Heaps, scratch: Scratch, panel: int) -> int:
    """Set the limits and empty the heaps. Returns the lanes that have something to search for."""
    store(scratch.limits, 0, spread(search.radius))
    store(scratch.limits, LANES, spread(float(NO_ROW)))
    if len(search.components.limits):  # and no tie is an improvement
        store(scratch.limits, 0, load(search.components.limits, panel * LANES))
        store(scratch.limits, LANES, spread(-1.0))
    _visit_heaps(search, heaps, panel, False)
    lanes = _filled(search, panel)
    if len(search.queries.strata):
        lanes &= to_bits(load(search.queries.strata, panel * LANES) != NO_STRATUM)
    return lanes


@inline
def finish_panel(search: Search, heaps: Heaps, scratch: Scratch, panel: int) -> None:
    _visit_heaps(search, heaps, panel, True)
    if len(search.components.limits):
        store(search.components.limits, panel * LANES, load(scratch.limits, 0))


@inline
def _filled(search: Search, panel: int) -> int:
    positions = load(search.queries.positions, panel * LANES)
    return int(to_bits(positions == positions))


@helper
def _visit_heaps(search: Search, heaps: Heaps, panel: int, finish: bool) -> None:
    """Empty the queries' heaps before a search, or sort them after it."""
    lanes = 0 if len(search.counts) else _filled(search, panel)
    while lanes:
        query = int(search.queries.positions[panel * LANES + lowest_bit(lanes)])
        lanes &= lanes - 1
        if finish:
            sort_heap(heaps, heaps.starts[query], heaps.starts[query + 1] - heaps.starts[query])
        else:
            for at in range(heaps.starts[query], heaps.starts[query + 1]):
                heaps.distances[at], heaps.rows[at] = search.radius, NO_ROW


@helper
def _walk(
    search: Search,
    heaps: Heaps,
    scratch: Scratch,
    panel: int,
    lanes: int,
    leaves: tuple[int, int],
    budget: int,
) -> int:
    """Visit the nodes that could improve a lane, nearest first. Returns the work done.

    A query cannot prune until it has some rows. So each first descends to its nearest leaf, which
    is its home.
    """
    nodes, limits, stack, bounds = search.tree.nodes, scratch.limits, scratch.stack, scratch.bounds
    unpack_panel(search.bound_terms, search.queries.panels, panel, scratch.panel_values)
    quantise(search.tree.screen, scratch.panel_values, scratch.codes, MISSING_IN_QUERY)
    at_home = search.same_rows and leaves[0] <= panel < leaves[1]
    store(scratch.homes, 0, spread(panel if at_home else -1))
    top, work = _push(scratch, 0, search.tree.root, lanes, spread(0.0)), 0
    if at_home:
        scan_leaf(search, heaps, limits, panel, lanes, panel)
    elif search.radius == ANY_DISTANCE:
        top = _push(scratch, top, search.tree.root, lanes, spread(0.0))
    descending = top == 2
    while top and work <= budget:
        top -= 1
        at, lanes, descending = stack[top, 0], stack[top, 1], descending and top > 0
        node = nodes[at]
        lower = load(bounds, top * LANES)
        lanes &= improving(lower, node.first_row, load(limits, 0), load(limits, LANES))
        if not lanes or node.last_leaf < leaves[0] or node.first_leaf >= leaves[1]:
            continue
        if node.first_leaf == node.last_leaf:
            lanes &= to_bits(load(scratch.homes, 0) != at)
            work += count_bits(lanes)
            if descending:
                _set_home(scratch.homes, lanes, at)
            elif len(search.tree.screen.quantisers):
                lanes = _screened(search, scratch, panel, lanes, at)
            if lanes:
                scan_leaf(search, heaps, limits, panel, lanes, at)
            continue
        near, far = node.left, node.right
        if nodes[far].first_row < nodes[near].first_row:  # ties go to the lower rows
            near, far = far, near
        for child in range(2):
            lower = node_bounds(search, scratch.panel_values, panel, far if child else near)
            store(bounds, (top + child) * LANES, lower)
        work += 4
        to_near, to_far = load(bounds, top * LANES), load(bounds, (top + 1) * LANES)
        prefer_far = lanes & to_bits(to_far < to_near)
        if not descending and count_bits(prefer_far) > count_bits(
            lanes & to_bits(to_near < to_far)
        ):
            near, far, to_near, to_far = far, near, to_far, to_near
        top = _push(scratch, top, far, prefer_far if descending else lanes, to_far)
        top = _push(scratch, top, near, lanes & ~prefer_far if descending else lanes, to_near)
    return work


@inline
def _set_home(homes: NDArray[np.int64], lanes: int, leaf: int) -> None:
    while lanes:
        homes[lowest_bit(lanes)] = leaf
        lanes &= lanes - 1


@inline
def _push(scratch: Scratch, top: int, node: int, lanes: int, bounds: Any) -> int:
    scratch.stack[top, 0], scratch.stack[top, 1] = node, lanes
    store(scratch.bounds, top * LANES, bounds)
    return top + 1


@inline
def node_bounds(search: Search, panel_values: PanelValues, panel: int, at: int) -> Any:
    """The node's bounds, out of reach for lanes that may match none of its rows."""
    tree, queries = search.tree, search.queries
    query_bytes, node_bytes = _bytes(search, panel, at)
    bounds = bound(
        search.bound_terms,
        search.reverse_plan,
        panel_values,
        query_bytes,
        tree.boxes,
        node_bytes,
        at,
    )
    if len(queries.strata):
        strata, node = load(queries.strata, panel * LANES), tree.nodes[at]
        bounds = where((node.low_stratum <= strata) & (strata <= node.high_stratum), bounds, np.nan)
    if len(search.components.limits):
        own, theirs = search.components.of_queries, search.components.of_nodes
        bounds = max(max(bounds, theirs[CORE, at]), load(own[CORE], panel * LANES))
        bounds = where(load(own[COMPONENT], panel * LANES) == theirs[COMPONENT, at], np.nan, bounds)
    if tree.nodes[at].first_row == np.inf:  # all its rows are ruled out
        return spread(OUT_OF_REACH)
    return min(OUT_OF_REACH, bounds)


@inline
def node_presence(search: Search, panel: int, at: int) -> Any:
    """For each query, the largest denominator with a row of the node."""
    query_bytes, node_bytes = _bytes(search, panel, at)
    return presence(search.reverse_plan, node_bytes, query_bytes)


@inline
def _bytes(search: Search, panel: int, at: int) -> tuple[Any, Any]:
    """Where the bytes of a panel of queries and those of a node lie."""
    queries, nodes = search.queries.panels.bytes, search.tree.states
    return (
        (queries, panel * queries.shape[1] * LANES),
        (OneRow(nodes), at // LANES * nodes.shape[1] * LANES + at % LANES),
    )


@inline
def _screened(search: Search, scratch: Scratch, panel: int, lanes: int, leaf: int) -> int:
    """The lanes for which some row of the leaf may still be near enough."""
    screen, limits = search.tree.screen, scratch.limits
    allowed = load(limits, 0) * node_presence(search, panel, leaf)
    store(limits, 2 * LANES, min(allowed * screen.steps + (screen.numbers + 1), MOST_STEPS))
    passed = 0
    while lanes:
        first = lowest_bit(lanes)
        lanes &= lanes - 1
        pair = first, lowest_bit(lanes) if lanes else first
        lanes &= lanes - 1
        apart = code_distances(screen, scratch.codes, pair, search.tree.codes, leaf)
        passed |= (to_bits(apart[0] <= int(limits[2, np.uintp(pair[0])])) != 0) << pair[0]
        passed |= (to_bits(apart[1] <= int(limits[2, np.uintp(pair[1])])) != 0) << pair[1]
    return passed


@helper
def scan_leaf(
    search: Search, heaps: Heaps, limits: Floats, panel: int, lanes: int, leaf: int
) -> None:
    """Score a leaf for each of the lanes, and keep the rows that improve on its worst."""
    queries, table = search.queries, search.table
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        place = panel * LANES + lane
        distances = score(search.plan, queries.panels, place, table.panels, leaf)
        better = to_bits(distances <= limits[0, lane])
        if not better:
            continue
        better = eligible(queries, place, table, leaf, search.same_rows, better)
        query = np.uintp(queries.positions[place])
        if len(search.counts):
            search.counts[query] += count_bits(better)
            continue
        if len(search.components.limits):
            store(limits, 2 * LANES, distances)
            _keep_outgoing_edge(search.components, heaps, limits, place, leaf, better)
            continue
        start = heaps.starts[query]
        size = heaps.starts[query + np.uintp(1)] - start
        store(limits, 2 * LANES, distances)
        while better:
            at = lowest_bit(better)
            better &= better - 1
            distance, row = limits[2, at], table.positions[leaf * LANES + at]
            if distance < limits[0, lane] or (
                distance == limits[0, lane] and row < limits[1, lane]
            ):
                replace_worst(heaps, start, size, distance, int(row))
                limits[0, lane], limits[1, lane] = heaps.distances[start], heaps.rows[start]
                better &= to_bits(distances <= limits[0, lane])


@inline
def _keep_outgoing_edge(
    components: Components, heaps: Heaps, limits: Floats, place: int, leaf: int, rows: int
) -> None:
    """Keep the shortest outgoing edge to those rows, whose distances are in `limits[2]`. The other
    queries of that component then need only look for shorter ones."""
    own, lane = components.of_queries, place % LANES
    lengths, leaving = outgoing_edges(
        components, place, leaf, load(limits, 2 * LANES), limits[0, lane]
    )
    rows &= leaving
    if rows:
        store(limits, 2 * LANES, lengths)
        best = lowest_bit(rows)
        while rows := rows & (rows - 1):
            best = lowest_bit(rows) if limits[2, lowest_bit(rows)] < limits[2, best] else best
        heaps.distances[place], heaps.rows[place] = limits[2, best], leaf * LANES + best
        peers = load(own[COMPONENT], place - lane) == own[COMPONENT, place]
        store(limits, 0, where(peers, min(load(limits, 0), limits[2, best]), load(limits, 0)))
