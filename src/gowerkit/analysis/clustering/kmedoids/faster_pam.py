"""FasterPAM (Schubert and Rousseeuw, 2021) on a ready matrix.

Each row in turn is tried in place of every medoid at once, and the best such swap is made as soon
as it gains.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....engine.jit import helper, inline, kernel
from ....engine.lanes import LANES, load, lowest_bit, to_bits
from ....engine.terms import Floats, Integers

_MOST_PASSES = 100
_LEAST_GAIN = 1e-12  # of the loss, so that rounding cannot swap back and forth


class _State(NamedTuple):
    """For each row, its nearest and second nearest medoid and the distances to them."""

    weights: Floats  # of the rows
    medoids: NDArray[np.int64]
    nearest: NDArray[np.int64]
    second: NDArray[np.int64]
    to_nearest: NDArray[Any]
    to_second: NDArray[Any]
    removals: Floats  # what the loss would rise by without each medoid
    changes: Floats  # scratch


def faster_pam(distances: NDArray[Any], start: Integers, weights: Floats | None = None) -> Integers:
    """Medoids that no single swap improves. `distances` is symmetric and C-contiguous."""
    rows, k = len(distances), len(start)
    if k == 1:
        weighed = distances if weights is None else distances * weights
        return np.array([weighed.sum(axis=1, dtype=float).argmin()])
    state = _State(
        np.ones(rows) if weights is None else weights,
        np.array(start, np.int64),
        *np.empty((2, rows), np.int64),
        *np.empty((2, rows), distances.dtype),
        *np.empty((2, k)),
    )
    _swap_until_settled(distances, state)
    return state.medoids


@kernel
def _swap_until_settled(distances: NDArray[Any], state: _State) -> None:
    rows = len(distances)
    for row in range(rows):
        _reassign(distances, state, row)
    loss, settled = _add_up_removals(state), 0
    for turn in range(_MOST_PASSES * rows):
        candidate = turn % rows
        if settled == rows:
            break
        settled += 1
        if state.medoids[state.nearest[candidate]] == candidate:
            continue
        leaving, change = _best_swap(distances[candidate], state)
        if change < -_LEAST_GAIN * loss:
            _swap(distances, state, leaving, candidate)
            loss, settled = _add_up_removals(state), 1


@helper
def _best_swap(to_candidate: NDArray[Any], state: _State) -> tuple[int, float]:
    """The medoid that the candidate had best replace, and the change in the loss."""
    changes, shared, rows = state.changes, 0.0, len(to_candidate)
    for cluster in range(len(changes)):
        changes[cluster] = state.removals[cluster]
    for start in range(0, rows, LANES):
        # Only a row that is nearer to the candidate than to its second medoid matters.
        if start + LANES <= rows:
            nearer = to_bits(load(to_candidate, start) < load(state.to_second, start))
        else:
            nearer = (1 << rows - start) - 1
        while nearer:
            row = np.uintp(start + lowest_bit(nearer))
            nearer &= nearer - 1
            first, second = np.float64(state.to_nearest[row]), np.float64(state.to_second[row])
            distance = min(np.float64(to_candidate[row]), second)
            weight = state.weights[row]
            shared += weight * min(distance - first, 0.0)
            changes[np.uintp(state.nearest[row])] += weight * (max(distance, first) - second)
    best = 0
    for cluster in range(len(changes)):
        if changes[cluster] < changes[best]:
            best = cluster
    return best, changes[best] + shared


@helper
def _swap(distances: NDArray[Any], state: _State, cluster: int, medoid: int) -> None:
    state.medoids[cluster] = medoid
    for row in range(len(distances)):
        if state.nearest[row] == cluster or state.second[row] == cluster:
            _reassign(distances, state, row)
        else:
            _offer(state, row, cluster, distances[medoid, row])


@helper
def _reassign(distances: NDArray[Any], state: _State, row: int) -> None:
    state.to_nearest[row] = state.to_second[row] = np.inf
    state.nearest[row] = 0
    for cluster in range(len(state.medoids)):
        _offer(state, row, cluster, distances[state.medoids[cluster], row])


@inline
def _offer(state: _State, row: int, cluster: int, distance: float) -> None:
    if distance < state.to_nearest[row] or state.medoids[cluster] == row:
        state.second[row], state.to_second[row] = state.nearest[row], state.to_nearest[row]
        state.nearest[row], state.to_nearest[row] = cluster, distance
    elif distance < state.to_second[row]:
        state.second[row], state.to_second[row] = cluster, distance


@helper
def _add_up_removals(state: _State) -> float:
    """Returns the loss."""
    loss = 0.0
    for cluster in range(len(state.removals)):
        state.removals[cluster] = 0
    for row in range(len(state.nearest)):
        first, weight = np.float64(state.to_nearest[row]), state.weights[row]
        state.removals[state.nearest[row]] += weight * (np.float64(state.to_second[row]) - first)
        loss += weight * first
    return loss
