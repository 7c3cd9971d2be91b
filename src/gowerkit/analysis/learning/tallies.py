"""What the ballots come to: a mean, each label's share, a winner, or some donors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._util.distinct import distinct_values
from ...engine.jit import kernel
from ...engine.passes import stable_order
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers
from .voters import Ballots, Voters

_MOST_CONTENDERS = 256  # of a group's labels, the commonest first, when only the winner is wanted


class Means:
    """Of columns of numbers, [voter, column]. A whole stratum may vote with other values."""

    def __init__(self, voters: Voters, values: Floats, in_strata: Floats | None = None) -> None:
        in_strata = values if in_strata is None else in_strata
        self._low = np.minimum(values.min(axis=0), in_strata.min(axis=0))
        self._high = np.maximum(values.max(axis=0), in_strata.max(axis=0))
        self._scale = 2.0 ** -np.frexp(np.maximum(-self._low, self._high))[1].clip(0)  # no overflow
        columns = zip((values * self._scale).T, (in_strata * self._scale).T, strict=True)
        sums = np.column_stack([voters.totals(*each) for each in columns])
        self._means = sums / voters.sizes.clip(1)[:, None]

    def __call__(self, ballots: Ballots) -> Floats:
        means = np.einsum("ij,ijk->ik", ballots.shares, self._means[ballots.groups])
        return np.asarray(np.clip(means / self._scale, self._low, self._high))


class Labels:
    """Of codes from 0. Labels that tie within a group are put in order by the seed."""

    def __init__(self, voters: Voters, codes: Integers, seed: int, count: int) -> None:
        self.count = count
        owners = np.append(voters.of_row, voters.count + voters.strata)
        keys, entries = distinct_values(owners * float(self.count) + np.tile(codes, 2))
        groups, labels = np.divmod(keys.astype(np.intp), self.count)
        sizes = np.bincount(entries, None if voters.weights is None else np.tile(voters.weights, 2))
        starts = np.append(0, np.cumsum(np.bincount(groups, minlength=len(voters.sizes))))
        order = np.arange(len(keys))
        mixed = np.flatnonzero(np.diff(starts)[groups] > 1)
        luck = np.random.default_rng(seed).random(len(mixed))
        order[mixed] = mixed[np.lexsort((luck, -sizes[mixed], groups[mixed]))]
        self._entries = starts, labels[order], (sizes / voters.sizes[groups])[order]

    def shares(self, ballots: Ballots) -> Floats:
        shares = np.zeros((len(ballots.queries), self.count))
        self._count(ballots, shares, self.count)
        return shares

    def winners(self, ballots: Ballots) -> Integers:
        """Of labels that tie, the nearer voter's."""
        return self._count(ballots, np.zeros((0, self.count)), _MOST_CONTENDERS)

    def likeliest(self, ballots: Ballots) -> Integers:
        """The first label with the greatest of `shares`, which are not laid out."""
        return self._count(ballots, np.zeros((0, self.count)), self.count, lowest_wins=True)

    def _count(
        self, ballots: Ballots, out: Floats, most: int, lowest_wins: bool = False
    ) -> Integers:
        winners = np.zeros(len(ballots.queries), np.intp)
        _count(
            ballots.groups,
            ballots.shares,
            *self._entries,
            most,
            lowest_wins,
            np.zeros(self.count),
            out,
            winners,
        )
        return winners


@kernel
def _count(
    groups: Integers,
    shares: Floats,
    starts: Integers,
    labels: Integers,
    portions: Floats,
    most: int,
    lowest_wins: bool,
    votes: Floats,
    out: Floats,
    winners: NDArray[np.intp],
) -> None:
    """Add up each query's votes, then go over them again to find the best and clear them."""
    for query in range(len(groups)):
        best = 0.0
        for clearing in False, True:
            for place in range(groups.shape[1]):
                share, group = shares[query, place], groups[query, place]
                if share == 0:
                    continue
                for entry in range(starts[group], min(starts[group + 1], starts[group] + most)):
                    label = labels[entry]
                    if not clearing:
                        votes[label] += share * portions[entry]
                        continue
                    if lowest_wins:
                        wins = votes[label] > best or (
                            votes[label] == best and label < winners[query]
                        )
                    else:
                        wins = votes[label] > best * (1 + 1e-12)
                    if wins:
                        best, winners[query] = votes[label], label
                    if len(out):
                        out[query, label] += votes[label]
                    votes[label] = 0


class Members:
    """Single voters. Those of a group are in the order of their `keys`."""

    def __init__(
        self, voters: Voters, keys: NDArray[Any], scheduler: Scheduler | None = None
    ) -> None:
        order = stable_order(keys, scheduler)
        owners = voters.of_row, voters.strata
        self._rows = np.concatenate([order[stable_order(own[order], scheduler)] for own in owners])
        self._counts = np.concatenate([np.bincount(own) for own in owners])
        self._starts, self._sizes = np.cumsum(self._counts) - self._counts, voters.sizes
        self._below = None  # the weight before each of those rows
        if voters.weights is not None:
            self._below = np.append(0, np.cumsum(voters.weights[self._rows]))

    def at(self, ballots: Ballots, points: Floats) -> Integers:
        """The voters at points from 0 to 1, [query, point], if the shares are laid end to end."""
        ends = np.cumsum(ballots.shares, axis=1)
        points = points * ends[:, -1:]
        apart = 2 * np.arange(len(ends))[:, None]
        places = np.searchsorted((ends + apart).ravel(), points + apart)
        shares, groups = ballots.shares.take(places), ballots.groups.take(places)
        within = (1 - (ends.take(places) - points) / shares.clip(1e-300)) * self._sizes[groups]
        starts = self._starts[groups]
        if self._below is not None:
            within = (
                np.searchsorted(self._below, self._below[starts] + within, "right") - 1 - starts
            )
        return np.asarray(
            self._rows[starts + within.clip(0, self._counts[groups] - 1).astype(np.intp)]
        )
