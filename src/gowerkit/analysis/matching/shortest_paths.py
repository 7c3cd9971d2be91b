"""Successive shortest paths: each recipient in turn gets a donor by the cheapest augmenting path.

Other recipients on the path change donors. It ends at a donor that has something to spare, or at a
recipient that goes without. That costs more than any path can, and more again for each further
donor that the recipient lacks. Paths are found by Dijkstra's method on reduced costs.

Ahuja, Magnanti and Orlin (1993), "Network flows: theory, algorithms, and applications", chapter 9.
"""

import numpy as np
from numpy.typing import NDArray

from ...engine.jit import helper, inline
from ...neighbors.heaps import NO_ROW
from .candidate_lists import WIDTH, CandidateLists, add_candidate, remove_candidate
from .frontier import Frontier, end_at, offer_donor, queue, reach, take_cheapest
from .network import DONOR, NONE, RECIPIENT, Network, add_flow, capacity, find_pair
from .reduced_cost_search import ReducedCostSearch, find_cheapest


@helper
def augment(
    network: Network,
    lists: CandidateLists,
    pricing: ReducedCostSearch,
    frontier: Frontier,
    lacking: NDArray[np.int64],
    done: int,
    budget: int,
) -> int:
    """Work until the budget is spent, and return how many recipients are done."""
    path, first = frontier.path[0], network.first_recipient
    while done < len(lacking) and path.work < budget:
        path.work += 2
        if path.source == NONE:
            if not network.spare[first + done]:
                done += 1
                continue
            path.source, path.level, path.limit = first + done, 0.0, np.inf
            reach(frontier, path.source, 0.0, NONE, 0.0)
            queue(frontier, path.source)
        node = take_cheapest(frontier)
        if node == NONE:
            _raise_prices(network, frontier)
            _follow_path(network, lists, frontier, lacking)
            path.source = NONE
        elif node < first:
            _visit_donor(network, frontier, node)
        elif node < len(network.copies):
            _visit_recipient(network, lists, frontier, lacking, node)
        else:
            renew_list(network, lists, pricing, frontier, node - len(lacking))
    return done


@inline
def _visit_donor(network: Network, frontier: Frontier, donor: int) -> None:
    """Each of its recipients may give it up."""
    path, at = frontier.path[0], network.first_pairs[donor]
    while at != NONE:
        pair = network.pairs[np.uintp(at)]
        recipient, at = pair.ends[RECIPIENT], pair.next[DONOR]
        loss = network.prices[recipient] - pair.distance - network.prices[donor]
        cost = path.level + max(loss, 0.0)
        if cost < min(frontier.costs[recipient], path.limit):
            reach(frontier, recipient, cost, donor, pair.distance)
            queue(frontier, recipient)


@inline
def _visit_recipient(
    network: Network,
    lists: CandidateLists,
    frontier: Frontier,
    lacking: NDArray[np.int64],
    recipient: int,
) -> None:
    path, row = frontier.path[0], np.uintp(recipient - network.first_recipient)
    start = path.level - network.prices[recipient]
    longest = min(len(lacking), network.first_recipient) + 1
    without = max(path.level, start + longest * (1 + lacking[row] // network.copies[recipient]))
    if without < path.limit:
        end_at(network, frontier, recipient, without)
    for at in range(np.uintp(lists.sizes[row])):
        donor, distance = lists.donors[row, at], lists.distances[row, at]
        cost = distance + network.prices[np.uintp(donor)] + start
        offer_donor(network, frontier, donor, cost, recipient, distance)
    cost = max(path.level, start + lists.lower_bounds[row])
    if cost < path.limit:
        reach(frontier, recipient + len(lacking), cost, recipient, 0.0)
        queue(frontier, recipient + len(lacking))


@inline
def renew_list(
    network: Network,
    lists: CandidateLists,
    pricing: ReducedCostSearch,
    frontier: Frontier,
    recipient: int,
) -> None:
    row, found = recipient - network.first_recipient, pricing.found
    width = min(lists.donors.shape[1], WIDTH + network.spare[recipient])
    start = frontier.costs[recipient] - network.prices[recipient]
    find_cheapest(pricing, network, frontier, recipient, width + 1, np.inf, start)
    lists.lower_bounds[row], lists.sizes[row] = found.distances[0], 0
    for at in range(1, width + 1):
        if found.rows[at] != NO_ROW:
            add_candidate(network, lists, row, found.rows[at], pricing.distances[found.rows[at]])


@inline
def _raise_prices(network: Network, frontier: Frontier) -> None:
    """So that the path costs nothing, and no other pair less. The frontier is then empty."""
    path = frontier.path[0]
    for at in range(path.reached):
        node = np.uintp(frontier.reached[at])
        if node < len(network.prices):
            network.prices[node] += max(path.cost - frontier.costs[node], 0.0)
        frontier.costs[node] = np.inf
    path.reached = path.waiting = 0


@helper
def _follow_path(
    network: Network, lists: CandidateLists, frontier: Frontier, lacking: NDArray[np.int64]
) -> None:
    """Move as many rows along the path as it has room for."""
    first, source, end = network.first_recipient, frontier.path[0].source, frontier.path[0].end
    room = network.spare[end]
    if end >= first:
        room = network.copies[end] - lacking[end - first] % network.copies[end]
    amount, node = min(room, network.spare[source]), end
    while node != source:
        recipient, donor, sign = _step_to(frontier, node, first)
        at = find_pair(network, recipient, donor)
        flow = 0 if at == NONE else network.pairs[at].flow
        amount = min(amount, capacity(network, recipient, donor) - flow if sign > 0 else flow)
        node = frontier.parents[node]
    if end >= first:
        lacking[end - first] += amount
        network.spare[end] -= amount
    node = end
    while node != source:
        recipient, donor, sign = _step_to(frontier, node, first)
        distance, full = frontier.distances[node], capacity(network, recipient, donor)
        flow = add_flow(network, recipient, donor, distance, sign * amount)
        if flow == full:
            remove_candidate(lists, recipient - first, donor)
        elif flow - sign * amount == full:
            add_candidate(network, lists, recipient - first, donor, distance)
        node = frontier.parents[node]


@inline
def _step_to(frontier: Frontier, node: int, first_recipient: int) -> tuple[int, int, int]:
    """The recipient, the donor, and 1 if the step makes their pair or -1 if it parts them."""
    parent = frontier.parents[node]
    return (parent, node, 1) if node < first_recipient else (node, parent, -1)
