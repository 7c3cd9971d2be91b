"""Groups from the probabilities of pairs, by average linkage.

Connected components would chain: one doubtful row joins two people. Only the candidate pairs have
a probability, so the linkage works on their graph, and merges all mutual nearest groups at once.
"""

import numpy as np

from ..._util.distinct import MIXER
from ...engine.terms import Floats, Integers

# Two rows join if they are more likely the same than not. Between groups, the mean over pairs
# understates that, as each row has its own errors; 0.2 did best on public lists of people.
LEAST_FOR_A_PAIR, _LEAST_FOR_GROUPS = 0.5, 0.2
_MOST_PARTNERS = 30  # a row has about so many candidates, however large the other group is


def average_linkage(
    count: int, first: Integers, second: Integers, chances: Floats, start: Integers | None = None
) -> Integers:
    """For each of so many records, the one that leads its group. Pairs not listed count as 0.

    `start` has the leaders of groups that are known already.
    """
    leaders = np.arange(count) if start is None else start.copy()
    sizes = np.bincount(leaders, minlength=count).astype(float)
    a, b, sums = leaders[first], leaders[second], chances
    while True:
        a, b, sums = _summed(a, b, sums)
        smaller, larger = np.minimum(sizes[a], sizes[b]), np.maximum(sizes[a], sizes[b])
        means = sums / (smaller * larger.clip(max=_MOST_PARTNERS))
        near = np.flatnonzero(means >= np.where(larger == 1, LEAST_FOR_A_PAIR, _LEAST_FOR_GROUPS))
        if not len(near):
            break
        merged = near[mutual_best(count, a[near], b[near], means[near])]
        leaders[b[merged]] = a[merged]
        sizes[a[merged]] += sizes[b[merged]]
        a, b = leaders[a], leaders[b]
    while not np.array_equal(higher := leaders[leaders], leaders):
        leaders = higher
    return leaders


def mutual_best(count: int, a: Integers, b: Integers, scores: Floats) -> Integers:
    """The pairs with the highest score at both their ends. Ties fall evenly, but always alike."""
    ties = ((a.astype(np.uint64) * MIXER + b.astype(np.uint64)) * MIXER >> np.uint64(32)).view("i8")
    ranks = np.empty(len(a), np.int64)
    ranks[np.lexsort((ties, scores.astype(np.float32)))] = np.arange(len(a))
    best = np.full(count, -1)
    np.maximum.at(best, a, ranks)
    np.maximum.at(best, b, ranks)
    return np.flatnonzero((best[a] == ranks) & (best[b] == ranks))


def _summed(a: Integers, b: Integers, sums: Floats) -> tuple[Integers, Integers, Floats]:
    """Each pair of different groups once, with the lower first."""
    apart = a != b
    keys = np.minimum(a, b)[apart].astype(np.int64) << 32 | np.maximum(a, b)[apart]
    keys, places = np.unique(keys, return_inverse=True)
    return keys >> 32, keys & 0xFFFFFFFF, np.bincount(places, sums[apart]).astype(float)
