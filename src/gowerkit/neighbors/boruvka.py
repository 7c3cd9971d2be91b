"""A minimum spanning tree, by rounds in which parts take the shortest edges that leave them.

Each row has a floor, which no edge from it to another part is below. Most shortest edges are among
the rows' listed neighbours, and are proved so by the floors. The tree is searched for the others,
and only from rows whose floor is below the best edge known for their part.

Rows go by their places in the tree, so that neighbours are near in memory too.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.jit import kernel
from ..engine.lanes import LANES
from ..engine.scheduler import Scheduler
from ..engine.terms import Floats, Integers
from .graphs import Edges
from .heaps import ANY_DISTANCE
from .parts import Parts, describe_nodes, root
from .result import Neighbors
from .searcher import Searcher

_SCOUTS = 64  # one query in this many goes first, so that the others start with tight limits
_NONE = -1


class _State(NamedTuple):
    parts: NDArray[np.int64]  # each is named after one of its places; spare places have _NONE
    cores: Floats
    listed: NDArray[np.int32]  # [place, rank]
    listed_lengths: Floats
    floors: Floats  # for edges that are not listed
    partners: NDArray[np.int64]  # the other end of the shortest edge known, and its length
    lengths: Floats
    parents: NDArray[np.int64]  # this and the next three are for each part
    best: NDArray[np.int64]  # the place with its shortest known edge
    bounds: Floats  # that edge's length
    part_floors: Floats
    edges: Floats  # [edge, its two places and its length]


def spanning_edges(
    searcher: Searcher,
    scheduler: Scheduler,
    parts: Integers | None = None,
    cores: Floats | None = None,
    nearest: Neighbors | None = None,
) -> Edges:
    """The shortest edges that join all the parts, by default single rows, or all that can be.

    No edge is shorter than the `cores` of its ends. Each row's `nearest` rows save searching.
    """
    state, count = _start(searcher, parts, cores, nearest)
    done, steps = 0, math.ceil(100 * math.log(count))
    with scheduler.reporting(steps) as report:
        while done < count - 1:
            _find_best(state)
            before, done = done, _join(state, done)
            # A few proved edges are not worth another round without a search.
            if 8 * (done - before) < count - before:
                _find_best(state)
                _search(searcher, state, scheduler.quiet())
                before, done = done, _join(state, done)
                if done == before:
                    break
            report(steps - math.ceil(100 * math.log(count - done)))
    a, b = searcher.rows.rows.positions[state.edges[:done, :2].astype(np.intp).T].astype(np.intp)
    return a, b, state.edges[:done, 2]


def _start(
    searcher: Searcher, parts: Integers | None, cores: Floats | None, nearest: Neighbors | None
) -> tuple[_State, int]:
    """The state before any round, and the number of parts."""
    places, room = searcher.rows.places, len(searcher.rows.rows.positions)
    names, count = np.full(room, _NONE), len(places)
    names[places] = places
    if parts is not None:
        count = int(parts.max()) + 1
        examples = np.empty(count, np.int64)
        examples[parts] = places
        names[places] = examples[parts]
    placed_cores = np.full(room, np.nan)
    placed_cores[places] = 0.0 if cores is None else cores
    floors, k = placed_cores.copy(), nearest.indices.shape[1] if nearest else 0
    listed, lengths = np.zeros((room, k), np.int32), np.zeros((room, k))
    if nearest:
        listed[places], lengths[places] = (
            places.astype(np.int32)[nearest.indices],
            nearest.distances,
        )
        np.maximum(floors, np.nan_to_num(lengths[:, -1], nan=ANY_DISTANCE), out=floors)
        for column, others in zip(lengths.T, listed.T, strict=True) if cores is not None else ():
            np.maximum(column, np.maximum(placed_cores, placed_cores[others]), out=column)
    state = _State(
        names,
        placed_cores,
        listed,
        lengths,
        floors,
        np.arange(room),
        np.empty(room),
        np.arange(room),
        np.empty(room, np.int64),
        np.empty(room),
        np.empty(room),
        np.empty((count - 1, 3)),
    )
    return state, count


def _search(searcher: Searcher, state: _State, scheduler: Scheduler) -> None:
    """Find the shortest edge out of every part but the largest, which others will reach."""
    parts = state.parts
    of_rows = np.stack((np.where(parts == _NONE, np.nan, parts), state.cores))
    of_nodes = describe_nodes(searcher.tree, of_rows)
    largest = np.bincount(parts + 1)[1:].argmax()
    waiting = np.flatnonzero((state.floors < state.bounds[parts]) & (parts != largest))
    state.part_floors[:] = np.inf
    state.part_floors[largest] = -np.inf
    for wave in (waiting[::_SCOUTS], waiting) if len(waiting) > _SCOUTS * LANES else (waiting,):
        places = wave[state.floors[wave] < state.bounds[parts[wave]]]
        if not len(places):
            continue
        padded = np.append(places, np.full(-len(places) % LANES, places[-1]))
        beyond = Parts(of_rows.take(padded, axis=1), of_rows, of_nodes, state.bounds[parts[padded]])
        found = searcher.beyond(searcher.rows.at(places), beyond, scheduler)
        state.floors[places] = np.maximum(state.floors[places], beyond.limits[: len(places)])
        lucky = np.flatnonzero(found.rows != _NONE)
        state.partners[places[lucky]] = found.rows[lucky]
        state.lengths[places[lucky]] = found.distances[lucky]
        _note_edges(state, places[lucky])


@kernel
def _find_best(state: _State) -> None:
    """Each row's shortest known edge out of its part, each part's, and each part's floor."""
    parts = state.parts
    for place in range(len(parts)):
        state.bounds[place], state.part_floors[place] = ANY_DISTANCE, np.inf
    for place in range(len(parts)):
        part = parts[place]
        if part == _NONE:
            continue
        # An edge that still leaves the part is still the best known, and none never improves.
        partner = state.partners[place]
        if partner != _NONE and parts[np.uintp(partner)] == part:
            partner, length = _NONE, ANY_DISTANCE
            for rank in range(state.listed.shape[1]):
                other = state.listed[place, rank]
                if (parts[np.uintp(other)] != part) & (state.listed_lengths[place, rank] < length):
                    partner, length = other, state.listed_lengths[place, rank]
            state.partners[place], state.lengths[place] = partner, length
        if state.lengths[place] < state.bounds[part]:
            state.best[part], state.bounds[part] = place, state.lengths[place]
        state.part_floors[part] = min(state.part_floors[part], state.floors[place])


@kernel
def _note_edges(state: _State, places: Integers) -> None:
    for place in places:
        part = state.parts[place]
        if state.lengths[place] < state.bounds[part]:
            state.best[part], state.bounds[part] = place, state.lengths[place]


@kernel
def _join(state: _State, done: int) -> int:
    """Take each part's best edge if it is proved, and return the number of edges so far.

    The edges can close a loop only if they tie, and then any of them may be left out.
    """
    parts, parents = state.parts, state.parents
    for part in range(len(parts)):
        length = state.bounds[part]
        if length < ANY_DISTANCE and length <= state.part_floors[part]:
            place = state.best[part]
            a, b = root(parents, part), root(parents, parts[state.partners[place]])
            if a != b:
                parents[max(a, b)] = min(a, b)
                edge = state.edges[done]
                edge[0], edge[1], edge[2] = place, state.partners[place], length
                done += 1
    for place in range(len(parts)):
        if parts[place] != _NONE:
            parts[place] = root(parents, parts[place])
    return done
