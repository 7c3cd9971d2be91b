"""Clusters as they merge.

Work goes in rounds. The clusters that a round starts with are its subclusters, and a merged cluster
goes by the number of one of them.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....engine.jit import helper
from ....engine.terms import Floats, Integers
from .lance_williams import WEIGHTED

END = -1  # of a list of subclusters

_MERGE = np.dtype(
    [("kept", "i8"), ("gone", "i8"), ("kept_size", "f8"), ("gone_size", "f8"), ("height", "f8")]
)


class Clusters(NamedTuple):
    """Cluster c has the rows from starts[c] to starts[c + 1]."""

    starts: Integers
    rows: Integers
    shares: Floats  # of each row in its cluster's mean
    sizes: Floats  # with copies counted
    scatters: Floats  # the sum of the heights of the merges within
    heights: Floats  # the height of the last merge within

    @classmethod
    def of(cls, sizes: Floats, self_distances: Floats) -> "Clusters":
        """One for each row, which stands for that many copies at that distance."""
        rows = np.arange(len(sizes) + 1)
        scatters = (sizes - 1) * self_distances
        return cls(rows, rows[:-1], np.ones(len(sizes)), sizes, scatters, self_distances)


class NeighborLists(NamedTuple):
    """Each subcluster's nearest few."""

    distances: Floats  # [subcluster, place], as are the subclusters
    subclusters: Integers
    radii: Floats  # no subcluster that is left out is nearer


class MergeState(NamedTuple):
    """The merges of one round, as disjoint sets of subclusters."""

    method: int
    owners: Integers  # each subcluster's cluster
    following: Integers  # a linked list of each cluster's subclusters, from its own number
    shares: Floats  # of each subcluster in its cluster's mean
    sizes: Floats  # these three are as in Clusters
    scatters: Floats
    heights: Floats
    merges: NDArray[Any]
    done: Integers  # one number: how many merges there are

    @classmethod
    def of(cls, subclusters: Clusters, method: int) -> "MergeState":
        count = len(subclusters.sizes)
        return cls(
            method,
            np.arange(count),
            np.full(count, END),
            np.ones(count),
            subclusters.sizes.copy(),
            subclusters.scatters.copy(),
            subclusters.heights.copy(),
            np.empty(count - 1, _MERGE),
            np.zeros(1, np.int64),
        )

    def longest_first(self, subclusters: Clusters) -> Clusters:
        """All the clusters as they now stand, by their numbers of rows."""
        lengths = np.bincount(self.owners, np.diff(subclusters.starts))
        return self.clusters(
            subclusters, np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
        )

    def clusters(self, subclusters: Clusters, chosen: Integers) -> Clusters:
        """The chosen clusters as they now stand, in that order."""
        ranks = np.full(len(self.owners), -1)
        ranks[chosen] = np.arange(len(chosen))
        ranks = ranks[self.owners]
        members = np.flatnonzero(ranks >= 0)
        members = members[np.argsort(ranks[members], kind="stable")]
        counts = subclusters.starts[members + 1] - subclusters.starts[members]
        ends = np.append(0, np.cumsum(counts))
        taken = np.repeat(subclusters.starts[members] - ends[:-1], counts) + np.arange(ends[-1])
        return Clusters(
            ends[np.searchsorted(ranks[members], np.arange(len(chosen) + 1))],
            subclusters.rows[taken],
            subclusters.shares[taken] * np.repeat(self.shares[members], counts),
            self.sizes[chosen],
            self.scatters[chosen],
            self.heights[chosen],
        )


@helper
def merge(state: MergeState, kept: int, gone: int, distance: float) -> None:
    sizes, heights = state.sizes, state.heights
    height = max(distance, heights[kept], heights[gone])  # lower only by rounding
    entry = state.merges[state.done[0]]
    entry.kept, entry.gone, entry.height = kept, gone, height
    entry.kept_size, entry.gone_size = sizes[kept], sizes[gone]
    state.done[0] += 1
    total, last = sizes[kept] + sizes[gone], END
    for subcluster in kept, gone:
        share = 0.5 if state.method == WEIGHTED else sizes[subcluster] / total
        if last != END:
            state.following[last] = subcluster
        while subcluster != END:
            state.owners[subcluster] = kept
            state.shares[subcluster] *= share
            last, subcluster = subcluster, state.following[subcluster]
    sizes[kept], heights[kept] = total, height
    state.scatters[kept] += state.scatters[gone] + height
