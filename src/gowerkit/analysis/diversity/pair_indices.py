"""The indices that need only the distances among a community's species.

Rao's Q is that of Botta-Dukát (2005), dispersion that of Laliberté and Legendre (2010), evenness
that of Villéger, Mason and Mouillot (2008), and distinctiveness that of Violle et al. (2017).
"""

from typing import NamedTuple

import numpy as np

from ...engine.jit import inline, kernel
from ...engine.scheduler import Scheduler, spans
from ...engine.terms import Floats, Integers
from .communities import Communities

_PAIRS_A_TASK = 1_000_000  # about 10 ms


class PairIndices(NamedTuple):
    rao: Floats
    dispersion: Floats
    evenness: Floats
    distinctiveness: Floats  # for each entry


def pair_indices(
    found: Communities, shares: Floats, distances: Floats, squares: Floats, scheduler: Scheduler
) -> PairIndices:
    """`squares` are those of the corrected distances, which only evenness uses."""
    count, widest = len(found.names), int(np.diff(found.starts).max())
    out = PairIndices(*(np.full(size, np.nan) for size in (count, count, count, len(shares))))

    def work(span: tuple[int, int]) -> None:
        scratch = np.empty((3, widest))
        _measure(found.starts, found.members, shares, distances, squares, scratch, out, *span)

    scheduler.run(work, spans(count, max(1, _PAIRS_A_TASK // widest**2)))
    return out


@kernel
def _measure(
    starts: Integers,
    members: Integers,
    all_shares: Floats,
    distances: Floats,
    squares: Floats,
    scratch: Floats,
    out: PairIndices,
    first: int,
    stop: int,
) -> None:
    for community in range(first, stop):
        start, end = starts[community], starts[community + 1]
        species, shares, mean_squares = members[start:end], all_shares[start:end], scratch[0]
        rao = dispersion = 0.0
        for i in range(len(species)):
            total = total_square = others = 0.0
            for j in range(len(species)):
                distance = distances[species[i], species[j]]
                total += shares[j] * distance
                total_square += shares[j] * distance * distance
                others += shares[j] * (i != j)
            mean_squares[i], out.distinctiveness[start + i] = total_square, total / others
            rao += shares[i] * total_square / 2
        for i in range(len(species)):
            # A species' squared distance to the centroid is its mean square less Rao's Q.
            dispersion += shares[i] * np.sqrt(abs(mean_squares[i] - rao))
        if len(species):
            out.rao[community], out.dispersion[community] = rao, dispersion
        if len(species) > 2:
            out.evenness[community] = _evenness(species, shares, squares, scratch)


@inline
def _evenness(species: Integers, shares: Floats, squares: Floats, scratch: Floats) -> float:
    """From Prim's spanning tree. Of equal branches it takes that between the commoner species,
    so that their order does not matter."""
    count, nearest, weight, branches = len(species), scratch[0], scratch[1], scratch[2]
    nearest[:count], latest, total = np.inf, 0, 0.0
    for branch in range(count - 1):
        nearest[latest], best = -1.0, -1  # it is in the tree
        for at in range(count):
            if nearest[at] < 0:
                continue
            square, both = squares[species[latest], species[at]], shares[latest] + shares[at]
            if _is_shorter(square, both, nearest[at], weight[at]):
                nearest[at], weight[at] = square, both
            if best < 0 or _is_shorter(nearest[at], weight[at], nearest[best], weight[best]):
                best = at
        branches[branch], latest = np.sqrt(nearest[best]) / weight[best], best
        total += branches[branch]
    even, overlap = 1 / (count - 1), 0.0
    for branch in range(count - 1):
        overlap += min(branches[branch] / total, even)
    return (overlap - even) / (1 - even)


@inline
def _is_shorter(square: float, weight: float, other_square: float, other_weight: float) -> bool:
    return square < other_square or (square == other_square and weight > other_weight)
