"""The value that a gap's neighbours vote for: a label, a mean, a median or a central value."""

from collections.abc import Callable

import numpy as np

from ..._util.distinct import one_row_each
from ...engine.partials import Partials
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers, Term
from ..learning.tallies import Labels, Means, Members
from ..learning.voters import Ballots, Voters, VoteRule
from .donors import Donors
from .encoded import Fills

Chooser = Callable[[Ballots], Fills]  # its rows are the ballots' queries

_SAMPLED_VOTERS = 16  # at least, who stand for all where a median or central value is wanted
_WITNESSES = 5  # a row and its nearest four, so that a group of three can vouch for its values


class Poll:
    """Some of a variable's donors, as voters. `terms_of` encodes those at given places of them."""

    def __init__(
        self,
        donors: Donors,
        places: Integers,
        voters: Voters,
        terms_of: Callable[[Integers], list[Term]],
        scheduler: Scheduler,
    ) -> None:
        self._scheduler = scheduler
        self._members: Members | None = None
        self._donors, self._places, self._voters, self._terms_of = donors, places, voters, terms_of

    def likeliest(self, seed: int) -> Chooser:
        codes = self._donors.target.values
        labels = Labels(self._voters, codes[self._places], seed, self._donors.target.width)
        examples = one_row_each(codes)
        return lambda ballots: Fills.copying(ballots.queries, examples[labels.winners(ballots)])

    def mean(self) -> Chooser:
        among_neighbours, in_stratum = (
            self._winsorised(rule)[:, None]
            for rule in (VoteRule(_WITNESSES), VoteRule(1, trust=0.0))
        )
        means = Means(self._voters, among_neighbours, in_stratum)
        return lambda ballots: self._computed(ballots, means(ballots)[:, 0])

    def median(self, k: int) -> Chooser:
        """The lower one, or for plain numbers the value midway between the middle two."""
        sample, numbers = self._sampler(4 * _SAMPLED_VOTERS, k), self._donors.numbers

        def choose(ballots: Ballots) -> Fills:
            lower, upper = self._middle(sample(ballots))
            if numbers is None:
                return Fills.copying(ballots.queries, lower)
            return self._computed(ballots, numbers[lower] / 2 + numbers[upper] / 2)

        return choose

    def most_central(self, k: int) -> Chooser:
        """The voter who is least far from the others. Nearer ones win ties."""
        sample, partials = self._sampler(_SAMPLED_VOTERS, k), Partials([self._donors.terms])

        def choose(ballots: Ballots) -> Fills:
            voters = sample(ballots)
            totals = np.zeros(voters.shape)
            for others in voters.T:
                gaps = partials.between(voters.ravel(), others.repeat(len(voters.T)), Scheduler(1))
                totals += np.nan_to_num(gaps).reshape(voters.shape)
            central = voters[np.arange(len(voters)), totals.round(12).argmin(axis=1)]
            return Fills.copying(ballots.queries, central)

        return choose

    def _winsorised(self, rule: VoteRule) -> Floats:
        """The numbers, with those moved in that are wild among the rows that vote with them."""
        numbers, fences = self._donors.numbers, self._donors.fences
        assert numbers is not None
        own = numbers[self._places]
        if fences is None or not len(wild := np.flatnonzero(fences.winsorised(own) != own)):
            return own
        typical, sample = np.full(len(own), fences.low), self._sampler(_WITNESSES, 1)
        terms, strata = self._terms_of(self._places[wild]), self._voters.strata[wild]
        for ballots in self._voters.ballots(terms, strata, rule, self._scheduler):
            typical[wild[ballots.queries]] = numbers[self._middle(sample(ballots))[0]]
        return fences.winsorised(own, typical)

    def _sampler(self, least: int, k: int) -> Callable[[Ballots], Integers]:
        """Gives each query a multiple of k donors, in proportion to their votes."""
        if not self._members:
            self._members = Members(
                self._voters, self._donors.points[self._places], self._scheduler
            )
        members, count = self._members, -(-least // k) * k
        points = (np.arange(count)[None] + 0.5) / count
        return lambda ballots: self._places[members.at(ballots, points)]

    def _middle(self, voters: Integers) -> tuple[Integers, Integers]:
        ordered = np.take_along_axis(voters, np.argsort(self._donors.points[voters], axis=1), 1)
        return ordered[:, (voters.shape[1] - 1) // 2], ordered[:, voters.shape[1] // 2]

    def _computed(self, ballots: Ballots, numbers: Floats) -> Fills:
        numbers = np.rint(numbers) if self._donors.step else numbers
        return Fills(ballots.queries, np.zeros(len(numbers), np.intp), numbers)
