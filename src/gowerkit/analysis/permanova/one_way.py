"""For one grouping, the pseudo-F, the F of the groups' dispersions, and their p-values.

Both follow from each row's sum of squared distances within its group. Anderson (2001), "A new
method for non-parametric multivariate analysis of variance"; Anderson (2006), "Distance-based tests
for homogeneity of multivariate dispersions".
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...engine.jit import kernel
from ...engine.scheduler import Scheduler, spans
from ...engine.terms import Floats, Integers
from ...sums import Sums
from ...sums.columnwise import WIDEST
from .permutations import Permutations, Significance
from .within_group_sums import PAIR_COST, by_pairs, by_products

_TIE = 2e-5  # of an F; it is well above the rounding of the shuffles' sums


class OneWay:
    """`sums` give the squares of the distances that are tested."""

    def __init__(
        self, sums: Sums, groups: Integers, shuffles: Permutations, scheduler: Scheduler
    ) -> None:
        self._sums, self._shuffles, self.sizes = sums, shuffles, np.bincount(groups)
        within_sums, self._to_all = np.empty(sums.rows), np.zeros(sums.rows)
        for totals, _, members, places in sums.by_group(groups, scheduler):
            within_sums[members] = totals[members, places]
            self._to_all += totals.sum(axis=1)
        ((within, spread),) = self._statistics(shuffles.groups[None], within_sums[None])
        self.total, self.within = float(self._to_all.mean() / 2), float(within)
        self.to_centre, self.spread_statistic = within_sums, float(spread)
        self.spreads = np.bincount(groups, within_sums) / self.sizes

    def test(self, scheduler: Scheduler) -> tuple[Significance, float]:
        """Of the groups' centres, and the p-value of their spreads.

        Each shuffle gets centres of its own. Shuffling the residuals about fixed centres, as vegan
        does, rejects far too often on labels and on small groups.
        """
        found = []
        for shuffled, stage in self._shuffles.batches(scheduler):
            found += self._of_shuffles(shuffled, stage)
        within, spreads = np.concatenate(found).T
        tie = (within[0] * _TIE + 1e-12 * self.total) / self._sums.rows
        reached = ~(spreads < spreads[0] - _TIE * (1 + spreads[0]))
        spread = np.nan if np.isnan(self.spread_statistic) else reached.mean()
        centres = within <= within[0] + tie, within <= within.min() + tie
        return self._shuffles.significance(*centres), float(spread)

    def _of_shuffles(self, shuffled: NDArray[Any], scheduler: Scheduler) -> list[Floats]:
        sums, count = self._sums, len(self.sizes)
        if not sums.sweeps_beat(sums.rows**2 * PAIR_COST * WIDEST / (count - 1), scheduler):
            return [self._statistics(shuffled, by_pairs(sums, shuffled, scheduler))]
        parts = spans(len(shuffled), max(1, WIDEST // (count - 1)))
        return scheduler.map(
            lambda own: self._statistics(own, by_products(sums, self._to_all, own, count)),
            [shuffled[start:stop] for start, stop in parts],
        )

    def _statistics(self, shuffled: NDArray[Any], within_sums: Floats) -> Floats:
        """For each shuffle, the sum of squares within its groups and the F of their spreads."""
        found = np.empty((len(shuffled), 2))
        _compare_groups(shuffled, within_sums, self.sizes, np.empty((2, len(self.sizes))), found)
        return found


@kernel
def _compare_groups(
    shuffled: NDArray[Any], within_sums: Floats, sizes: Integers, scratch: Floats, out: Floats
) -> None:
    """`within_sums` becomes each row's distance to its group's centre."""
    squares, spreads, rows, count = scratch[0], scratch[1], shuffled.shape[1], len(sizes)
    for at in range(len(shuffled)):
        groups, own = shuffled[at], within_sums[at]
        scratch.fill(0)
        for row in range(rows):
            squares[groups[row]] += own[row]
        within = mean = total = between = 0.0
        for group in range(count):
            squares[group] = max(squares[group], 0.0) / (2 * sizes[group])
            within += squares[group]
        for row in range(rows):
            # Distances that fit no map can make a square negative.
            square = max(own[row] - squares[groups[row]], 0.0) / sizes[groups[row]]
            own[row] = np.sqrt(square)
            spreads[groups[row]] += own[row]
            mean, total = mean + own[row] / rows, total + square
        for group in range(count):
            between += sizes[group] * (spreads[group] / sizes[group] - mean) ** 2
        # Nothing is left in groups of two, for one, and then the spreads cannot be tested.
        left = total - rows * mean**2 - between
        ratio = between / (count - 1) / (left / (rows - count)) if left > 1e-12 * total else np.nan
        out[at, 0], out[at, 1] = within, ratio
