"""Searches the tree for a recipient's donors of least reduced cost: distance plus price."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._util.distinct import MIXER
from ...engine.jit import helper, inline
from ...engine.kernel import score
from ...engine.lanes import LANES, least, load, lowest_bit, magnitude, spread, store, to_bits
from ...engine.terms import Floats, Integers, Term
from ...neighbors.bounds import unpack_panel
from ...neighbors.eligibility import eligible
from ...neighbors.heaps import NO_ROW, Heaps, empty_heaps, replace_worst
from ...neighbors.traversal import Scratch, Search, node_bounds
from ...neighbors.tree import Arranged, Tree
from .candidate_lists import WIDEST
from .frontier import Frontier, offer_donor
from .network import DONOR, NONE, RECIPIENT, Network, capacity

_FEW_LEAVES = 4  # are scored in less time than their bounds would take; a rule of thumb


class ColumnLimits(NamedTuple):
    """The columns that have calipers. A gap is within none."""

    widths: Floats
    recipients: Floats  # [column, recipient]
    donors: Floats  # [column, place]
    lows: Floats  # [column, node of the tree]
    highs: Floats

    @classmethod
    def of(
        cls, recipients: list[Term], donors: list[Term], table: Arranged, tree: Tree
    ) -> "ColumnLimits":
        ours = np.empty((len(donors), recipients[0].rows if donors else 0))
        theirs = np.full((len(donors), len(table.rows.positions)), np.nan)
        lows, highs = np.empty((2, len(donors), len(tree.nodes)))
        spans = np.column_stack((tree.nodes["first_leaf"], tree.nodes["last_leaf"] + 1)).ravel()
        for at, (own, other) in enumerate(zip(recipients, donors, strict=True)):
            ours[at], theirs[at, table.places] = own.planes[0], other.planes[0]
            for extreme, ends in (np.fmin, lows), (np.fmax, highs):
                leaves = extreme.reduce(theirs[at].reshape(-1, LANES), axis=1)
                ends[at] = extreme.reduceat(np.append(leaves, np.nan), spans)[::2]
        return cls(np.array([term.cap for term in donors], float), ours, theirs, lows, highs)


class ReducedCostSearch(NamedTuple):
    search: Search  # its radius is the overall caliper
    limits: ColumnLimits
    places: NDArray[np.intp]  # of the recipients among the queries
    salt: int
    scratch: Scratch
    least_prices: Floats  # under each node of the tree, when it was last seen
    saturated: NDArray[np.bool_]  # the donors whose pair with this recipient is at its capacity
    found: Heaps  # costs and donors
    distances: Floats  # of the donors found

    @classmethod
    def of(
        cls, search: Search, limits: ColumnLimits, places: Integers, salt: int
    ) -> "ReducedCostSearch":
        room = len(search.table.positions)
        return cls(
            search,
            limits,
            np.asarray(places),
            salt,
            Scratch.empty(len(search.bound_terms)),
            np.zeros(len(search.tree.nodes)),
            np.zeros(room, bool),
            empty_heaps(np.array([0, max(WIDEST + 1, room)])),
            np.empty(room),
        )


@helper
def find_cheapest(
    pricing: ReducedCostSearch,
    network: Network,
    frontier: Frontier,
    recipient: int,
    count: int,
    ceiling: float,
    start: float,
) -> None:
    """Put the `count` cheapest donors below the ceiling in `found`, whose first is the costliest.

    The frontier is offered every donor that could improve its path, at its cost plus `start`.
    """
    search, scratch, found, path = pricing.search, pricing.scratch, pricing.found, frontier.path[0]
    place = pricing.places[recipient - network.first_recipient]
    nodes, stack, bounds = search.tree.nodes, scratch.stack, scratch.limits[1]
    for at in range(count):
        found.distances[at], found.rows[at] = ceiling, NO_ROW
    _flag_saturated(pricing, network, recipient, True)
    unpack_panel(search.bound_terms, search.queries.panels, place // LANES, scratch.panel_values)
    top, stack[0, 0], scratch.bounds[0, 0] = min(1, len(nodes)), search.tree.root, 0.0
    if not top:
        _scan(
            pricing,
            network,
            frontier,
            recipient,
            (0, len(pricing.saturated) // LANES),
            count,
            start,
        )
    while top:
        top -= 1
        at, node = stack[top, 0], nodes[stack[top, 0]]
        if scratch.bounds[top, 0] >= max(found.distances[0], path.limit - start):
            continue
        if node.last_leaf - node.first_leaf < _FEW_LEAVES:
            leaves = node.first_leaf, node.last_leaf + 1
            lowest = _scan(pricing, network, frontier, recipient, leaves, count, start)
            pricing.least_prices[at] = lowest
            continue
        pricing.least_prices[at] = min(
            pricing.least_prices[node.left], pricing.least_prices[node.right]
        )
        # Chance orders equal children, so that recipients do not crowd round the same tied donors.
        swapped = hash_uniform(pricing.salt, recipient, at) < 0.5
        for child in (node.left, node.right) if swapped else (node.right, node.left):
            if not _may_hold(pricing.limits, recipient - network.first_recipient, child):
                continue
            store(bounds, 0, node_bounds(search, scratch.panel_values, place // LANES, child))
            if bounds[place % LANES] <= search.radius:
                cost = bounds[place % LANES] + pricing.least_prices[child]
                stack[top, 0], scratch.bounds[top, 0] = child, cost
                top += 1
        if top > 1 and scratch.bounds[top - 2, 0] < scratch.bounds[top - 1, 0]:
            stack[top - 2, 0], stack[top - 1, 0] = stack[top - 1, 0], stack[top - 2, 0]
            nearer = scratch.bounds[top - 2, 0]
            scratch.bounds[top - 2, 0] = scratch.bounds[top - 1, 0]
            scratch.bounds[top - 1, 0] = nearer
    _flag_saturated(pricing, network, recipient, False)


@helper
def _scan(
    pricing: ReducedCostSearch,
    network: Network,
    frontier: Frontier,
    recipient: int,
    leaves: tuple[int, int],
    count: int,
    start: float,
) -> float:
    """Returns the lowest price among the leaves."""
    search, found, lowest = pricing.search, pricing.found, spread(np.inf)
    place, path = pricing.places[recipient - network.first_recipient], frontier.path[0]
    path.work += leaves[1] - leaves[0]
    for leaf in range(leaves[0], leaves[1]):
        distances = score(search.plan, search.queries.panels, place, search.table.panels, leaf)
        first, prices = leaf * LANES, load(network.prices, leaf * LANES)
        costs, lowest = distances + prices, min(lowest, prices)
        to_beat = min(load(frontier.costs, first), path.limit)
        wanted = to_bits((costs < found.distances[0]) | (costs + start < to_beat))
        if wanted:
            wanted &= to_bits(distances <= search.radius)
            wanted &= eligible(search.queries, place, search.table, leaf, False)
            wanted &= _within(pricing.limits, recipient - network.first_recipient, leaf)
            store(pricing.distances, first, distances)
        while wanted:
            donor = first + lowest_bit(wanted)
            wanted &= wanted - 1
            if not pricing.saturated[np.uintp(donor)]:
                distance = pricing.distances[np.uintp(donor)]
                cost = distance + network.prices[np.uintp(donor)]
                offer_donor(network, frontier, donor, cost + start, recipient, distance)
                if cost < found.distances[0]:
                    replace_worst(found, 0, count, cost, donor)
    return float(least(lowest))


@inline
def _may_hold(limits: ColumnLimits, row: int, node: int) -> bool:
    for column in range(len(limits.widths)):
        value, width = limits.recipients[column, row], limits.widths[column]
        if not max(limits.lows[column, node] - value, value - limits.highs[column, node]) <= width:
            return False
    return True


@inline
def _within(limits: ColumnLimits, row: int, leaf: int) -> int:
    """A bit for each donor of the leaf that is within the columns' calipers."""
    donors = -1
    for column in range(len(limits.widths)):
        values = load(limits.donors, column * limits.donors.shape[1] + leaf * LANES)
        gaps = magnitude(values - limits.recipients[column, row])
        donors &= to_bits(gaps <= limits.widths[column])
    return donors


@helper
def _flag_saturated(
    pricing: ReducedCostSearch, network: Network, recipient: int, saturated: bool
) -> None:
    at = network.first_pairs[recipient]
    while at != NONE:
        pair = network.pairs[at]
        if pair.flow == capacity(network, recipient, pair.ends[DONOR]):
            pricing.saturated[pair.ends[DONOR]] = saturated
        at = pair.next[RECIPIENT]


@inline
def hash_uniform(salt: int, first: int, second: int) -> float:
    """From 0 to 1, as if drawn at random for the three numbers."""
    bits = np.uint64(salt)
    for number in first, second, first:
        bits = (bits ^ np.uint64(number)) * MIXER
        bits ^= bits >> np.uint64(29)
    return float((bits >> np.uint64(11)) * 2.0**-53)
