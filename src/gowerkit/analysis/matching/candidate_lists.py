"""For each recipient, the few donors that are cheapest by distance plus price.

No donor off the list is cheaper than the list's lower bound. Prices only rise, so that stays true.
A donor that can give this recipient no more is never listed.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...engine.jit import helper
from ...engine.terms import Floats, Integers
from .network import Network

# Rules of thumb for the length of a list, which change the time and not the total distance.
WIDTH, WIDEST = 24, 1023
_MOST_CELLS = 8_000_000


class CandidateLists(NamedTuple):
    """Indexed by recipient from 0."""

    donors: NDArray[np.int32]
    distances: Floats
    sizes: NDArray[np.int64]
    lower_bounds: Floats

    @classmethod
    def empty(cls, count: int, shortest: int, demand: int) -> "CandidateLists":
        """A great `demand` needs long lists."""
        width = max(WIDTH, shortest, min(WIDEST, _MOST_CELLS // count, 2 * math.isqrt(demand)))
        shape = count, width
        return cls(
            np.empty(shape, np.int32), np.empty(shape), np.zeros(count, np.int64), np.zeros(count)
        )

    def fill(self, rows: slice, donors: Integers, distances: Floats, caliper: float) -> None:
        """With some recipients' nearest donors, in order."""
        given, allowed = donors.shape[1], distances <= caliper
        self.donors[rows, :given], self.distances[rows, :given] = donors, distances
        self.sizes[rows] = allowed.sum(axis=1)
        self.lower_bounds[rows] = np.where(allowed[:, -1], distances[:, -1], np.inf)


@helper
def remove_candidate(lists: CandidateLists, row: int, donor: int) -> None:
    for at in range(lists.sizes[row]):
        if lists.donors[row, at] == donor:
            last = lists.sizes[row] = lists.sizes[row] - 1
            lists.donors[row, at] = lists.donors[row, last]
            lists.distances[row, at] = lists.distances[row, last]
            return


@helper
def add_candidate(
    network: Network, lists: CandidateLists, row: int, donor: int, distance: float
) -> None:
    """On a full list, the costliest donor makes room."""
    place = lists.sizes[row]
    if place == lists.donors.shape[1]:
        costliest = -1.0
        for at in range(lists.sizes[row]):
            cost = lists.distances[row, at] + network.prices[lists.donors[row, at]]
            if cost > costliest:
                place, costliest = at, cost
        lists.lower_bounds[row] = min(lists.lower_bounds[row], costliest)
    else:
        lists.sizes[row] += 1
    lists.donors[row, place], lists.distances[row, place] = donor, distance
