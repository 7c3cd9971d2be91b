"""A minimum spanning tree by Borůvka's method: each component takes its shortest outgoing edge.

Each row has a lower bound on its edges to other components. Most shortest edges are among the rows'
listed neighbours, and those bounds prove them. The search tree finds the others, and only for rows
whose bound is below the best edge known for their component. Rows go by their places in that tree,
so that neighbours are near in memory too.

Borůvka (1926); with a search tree, March, Ram and Gray (2010), "Fast Euclidean minimum spanning
tree: algorithm, analysis, and applications".
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.jit import kernel
from ..engine.lanes import LANES
from ..engine.passes import by_rows, from_stretches
from ..engine.scheduler import Scheduler
from ..engine.terms import Floats, Integers
from .components import COMPONENT, CORE, Components, describe_nodes, root
from .graphs import Edges
from .heaps import ANY_DISTANCE
from .result import Neighbors
from .searcher import Searcher

_NONE = -1


class _State(NamedTuple):
    components: NDArray[np.int64]  # each is named after one of its places; spare places have _NONE
    of_rows: Floats  # as in `Components`
    listed: NDArray[np.int32]  # [place, rank]
    listed_lengths: Floats
    lower_bounds: Floats  # for edges that are not listed
    partners: NDArray[np.int64]  # the other end of the shortest edge known, and its length
    lengths: Floats
    parents: NDArray[np.int64]  # this and the next three are for each component
    best: NDArray[np.int64]  # the place with its shortest known edge
    best_lengths: Floats  # that edge's length
    least_bounds: Floats  # the least of its rows' lower bounds
    edges: Floats  # [edge, its two places and its length]


def spanning_edges(
    searcher: Searcher,
    scheduler: Scheduler,
    components: Integers | None = None,
    cores: Floats | None = None,
    nearest: Neighbors | None = None,
) -> Edges:
    """The shortest edges that join all the components, by default single rows, or all that can be.

    No edge is shorter than the `cores` of its ends. Each row's `nearest` rows save searching.
    """
    state, count = _start(searcher, components, cores, nearest, scheduler)
    done, steps = 0, math.ceil(100 * math.log(count))
    with scheduler.reporting(steps) as report:
        while done < count - 1:
            _find_best(state, scheduler)
            before, done = done, _join(state, done)
            # A few proved edges are not worth another round without a search.
            if 8 * (done - before) < count - before:
                _find_best(state, scheduler)
                _search(searcher, state, scheduler.quiet())
                before, done = done, _join(state, done)
                if done == before:
                    break
            report(steps - math.ceil(100 * math.log(count - done)))
    positions, edges = searcher.rows.rows.positions, state.edges[:done]
    ends = np.empty((2, done), np.intp)

    def name_ends(part: slice) -> None:
        ends[:, part] = positions[edges[part, :2].astype(np.intp).T]

    by_rows(name_ends, done, scheduler)
    return ends[0], ends[1], edges[:, 2]


def _start(
    searcher: Searcher,
    components: Integers | None,
    cores: Floats | None,
    nearest: Neighbors | None,
    scheduler: Scheduler,
) -> tuple[_State, int]:
    """The state before any round, and the number of components."""
    places, positions = searcher.rows.places, searcher.rows.rows.positions
    room, count, k = len(positions), len(places), nearest.indices.shape[1] if nearest else 0
    if components is not None:
        count = int(components.max()) + 1
        examples = np.empty(count, np.int64)
        examples[components] = places
    state = _State(
        np.empty(room, np.int64),
        np.empty((2, room)),
        np.empty((room, k), np.int32),
        np.empty((room, k)),
        np.empty(room),
        np.empty(room, np.int64),
        np.empty(room),
        np.empty(room, np.int64),
        np.empty(room, np.int64),
        np.empty(room),
        np.empty(room),
        np.empty((count - 1, 3)),
    )

    def fill(part: slice) -> None:
        filled, own = positions[part] >= 0, np.arange(part.start, part.stop)
        rows = np.where(filled, positions[part], 0).astype(np.intp)
        state.partners[part] = state.parents[part] = own
        names = own if components is None else examples[components[rows]]
        state.components[part] = np.where(filled, names, _NONE)
        bounds = np.where(filled, 0.0 if cores is None else cores[rows], np.nan)
        state.of_rows[CORE, part] = bounds
        if nearest:
            others, lengths = nearest.indices.take(rows, 0), nearest.distances.take(rows, 0)
            state.listed[part], last = places.take(others), lengths[:, -1]
            bounds = np.maximum(bounds, np.where(last == last, last, ANY_DISTANCE))
            if cores is not None:
                lengths = np.maximum(lengths, np.maximum(cores[rows, None], cores.take(others)))
            state.listed_lengths[part] = lengths
        state.lower_bounds[part] = bounds

    by_rows(fill, room, scheduler)
    return state, count


def _search(searcher: Searcher, state: _State, scheduler: Scheduler) -> None:
    """Find the shortest edge out of every component but the largest, which others will reach."""
    components, of_rows = state.components, state.of_rows
    largest = _largest(components, np.zeros(len(components), np.int32))

    def in_doubt(part: slice) -> Integers:
        own = components[part]
        of_rows[COMPONENT, part] = np.where(own == _NONE, np.nan, own)
        state.least_bounds[part] = np.inf
        may_improve = state.lower_bounds[part] < state.best_lengths.take(own)
        return np.flatnonzero(may_improve & (own != largest)) + int(part.start)

    places = from_stretches(in_doubt, len(components), scheduler)
    state.least_bounds[largest] = -np.inf
    if not len(places):
        return
    padded = np.append(places, np.full(-len(places) % LANES, places[-1]))
    of_nodes = describe_nodes(searcher.tree, of_rows)
    outside = Components(np.empty((2, len(padded))), of_rows, of_nodes, np.empty(len(padded)))

    def describe(part: slice) -> None:
        outside.of_queries[:, part] = of_rows.take(padded[part], axis=1)
        outside.limits[part] = state.best_lengths.take(components.take(padded[part]))

    def note(part: slice) -> Integers:
        own, improved = places[part], np.flatnonzero(found.rows[part] != _NONE)
        state.lower_bounds[own] = np.maximum(state.lower_bounds[own], outside.limits[part])
        state.partners[own[improved]] = found.rows[part][improved]
        state.lengths[own[improved]] = found.distances[part][improved]
        return own[improved]

    by_rows(describe, len(padded), scheduler)
    found = searcher.outgoing(searcher.rows.at(places, None, scheduler), outside, scheduler)
    _note_edges(state, from_stretches(note, len(places), scheduler))


@kernel
def _largest(components: NDArray[np.int64], sizes: NDArray[np.int32]) -> int:
    """Of equals, the one with the lowest name."""
    largest = 0
    for component in components:
        if component != _NONE:
            sizes[component] += 1
            if (sizes[component], largest) > (sizes[largest], component):
                largest = component
    return largest


def _find_best(state: _State, scheduler: Scheduler) -> None:
    """The shortest known outgoing edge of each row and component, and each component's bound."""
    room = len(state.components)
    by_rows(lambda part: _renew_partners(state, part.start, part.stop), room, scheduler)
    _choose_best(state)


@kernel
def _renew_partners(state: _State, start: int, stop: int) -> None:
    components = state.components
    for place in range(start, stop):
        state.best_lengths[place], state.least_bounds[place] = ANY_DISTANCE, np.inf
        component, partner = components[place], state.partners[place]
        # Look through a row's list again only if its best edge now lies inside the component.
        if component != _NONE and partner != _NONE and components[np.uintp(partner)] == component:
            partner, length = _NONE, ANY_DISTANCE
            for rank in range(state.listed.shape[1]):
                other = state.listed[place, rank]
                if (components[np.uintp(other)] != component) & (
                    state.listed_lengths[place, rank] < length
                ):
                    partner, length = other, state.listed_lengths[place, rank]
            state.partners[place], state.lengths[place] = partner, length


@kernel
def _choose_best(state: _State) -> None:
    for place in range(len(state.components)):
        if state.components[place] != _NONE:
            own, length = np.uintp(state.components[place]), state.lengths[place]
            if length < state.best_lengths[own]:
                state.best[own], state.best_lengths[own] = place, length
            state.least_bounds[own] = min(state.least_bounds[own], state.lower_bounds[place])


@kernel
def _note_edges(state: _State, places: Integers) -> None:
    for place in places:
        component = state.components[place]
        if state.lengths[place] < state.best_lengths[component]:
            state.best[component], state.best_lengths[component] = place, state.lengths[place]


@kernel
def _join(state: _State, done: int) -> int:
    """Take each component's best edge if it is proved, and return the number of edges so far.

    The edges can close a loop only if they tie, and then any of them may be left out.
    """
    components, parents = state.components, state.parents
    for component in range(len(components)):
        length = state.best_lengths[component]
        if length < ANY_DISTANCE and length <= state.least_bounds[component]:
            place = state.best[component]
            a, b = root(parents, component), root(parents, components[state.partners[place]])
            if a != b:
                parents[max(a, b)] = min(a, b)
                edge = state.edges[done]
                edge[0], edge[1], edge[2] = place, state.partners[place], length
                done += 1
    for place in range(len(components)):  # a parent comes before its children
        parents[place] = parents[np.uintp(parents[place])]
    for place in range(len(components)):
        if components[place] != _NONE:
            components[place] = parents[np.uintp(components[place])]
    return done
