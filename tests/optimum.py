"""The optimum of a matching, by SciPy on the whole matrix."""

import numpy as np
from helpers import assert_close, assert_same
from scipy.optimize import linear_sum_assignment, linprog
from scipy.sparse import eye, hstack, kron, vstack


def dense_optimum(distances, k, reuse):
    """The recipients with at least 1, 2, ... k donors, and the total distance. NaN is no pair."""
    rows, columns = distances.shape
    reuse, penalty = min(reuse or rows, rows), min(rows, columns) + 1.0
    rewards = penalty * np.arange(k, 0, -1)
    if 1 in (k, reuse):
        costs = (distances - rewards[:, None, None]).reshape(-1, columns).repeat(reuse, axis=1)
        slots, donors = linear_sum_assignment(np.nan_to_num(costs))
        made = costs[slots, donors] < 0
        slots, donors = slots[made], donors[made] // reuse
        return np.bincount(slots // rows, minlength=k).tolist(), distances[
            slots % rows, donors
        ].sum()
    # An assignment could give a recipient the same donor twice. Variables: pairs, then slots.
    filled = hstack([kron(eye(rows), np.ones(columns)), -kron(np.ones(k), eye(rows))])
    used = hstack([kron(np.ones(rows), eye(columns)), np.zeros((columns, rows * k))])
    costs = np.append(np.nan_to_num(distances), -rewards.repeat(rows))
    bounds = [(0, int(top)) for top in np.append(distances == distances, np.ones(rows * k))]
    limits = np.append(np.full(columns, reuse), np.zeros(rows))
    chosen = linprog(costs, vstack([used, -filled]), limits, bounds=bounds).x.round()
    pairs, slots = np.split(chosen, [distances.size])
    return slots.reshape(k, rows).sum(axis=1).tolist(), pairs @ costs[: len(pairs)]


def check(found, distances, k, reuse):
    made = found.indices >= 0
    rows, donors = made.nonzero()[0], found.indices[made]
    assert_close(found.distances[made], distances[rows, donors], 0)
    assert_same(np.isnan(found.distances), ~made)
    assert_same(found.distances, np.sort(found.distances))
    assert len(set(zip(rows, donors, strict=True))) == len(rows)
    assert np.bincount(donors).max(initial=0) <= (reuse or len(made))
    served, total = dense_optimum(distances, k, reuse)
    assert made.sum(axis=0).tolist() == served
    assert -1e-6 < found.distances[made].sum() - total < 1e-9
