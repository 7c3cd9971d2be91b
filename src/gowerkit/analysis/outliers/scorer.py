"""A row's score: how far it is from its nearest rows, and how extreme its worst value is.

The mean distance to the k nearest is the score of Angiulli and Pizzuti (2002). Its ratio to the
neighbours' own is the simplified local outlier factor of Schubert, Zimek and Kriegel (2014).
"""

from typing import Any

import numpy as np

from ...engine.passes import by_column, by_rows, from_stretches
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers, Mask
from ...errors import GowerError
from ...metric.definition import Definition
from ...metric.encoding import Values, Variables, taken, weighed_copy
from ...metric.reading import by_variable
from ...neighbors.result import Neighbors
from ...neighbors.searcher import Searcher
from ...table import Labels, Name
from ..robust_metric import RobustMetric
from .ends import abrupt_ends

# Tuned on 32 labelled UCI tables and on the benchmarks' planted errors.
_OFFSET = 0.1  # of the mean distance, so that a row beside a tight clump is not odd for that
_LEAST_STEP = 0.1  # between logarithms; where most rows have copies, their quantiles are equal
_LOCAL = 0.8  # the share of the ratio in the second sign; more finds mixes, less other classes
_EXCESS = 2.0  # points for a number that is e times further out than winsorising allows
_STEPS = 3.0  # to a score of 2; set so that under 1% of clean rows reach that
# Rules of thumb
_RARE = 0.002  # of the rows, below which labels count as slips
_RARITY = 0.5  # points for each tenfold rarity, as a rare label is often just that
_SAMPLE = 1000


class OutlierScorer:
    def __init__(
        self, definition: Definition, values: Values, k: int, scheduler: Scheduler
    ) -> None:
        self.metric, self._values = RobustMetric(definition, values, scheduler), values
        if not any(self.metric.weights.values()):
            raise GowerError("No two rows have values that can be compared, so none is unusual.")
        variables, usual = self.metric.variables(None, scheduler), self.metric.usual
        self._rows = next(iter(variables.values()))[0].rows
        self._ends = by_column(
            lambda name: abrupt_ends(values[name].values, usual[name].high - usual[name].low),
            usual,
            self._rows,
            scheduler,
        )
        # Neighbours are places in this order.
        self.order = self.metric.canonical_order(variables, scheduler)
        self.variables = taken(variables, self.order, scheduler)
        self.k = min(k, len(self.order) - 1)
        terms = weighed_copy(self.variables, self.metric.weights)
        self._searcher = Searcher(terms, scheduler, None, len(self.order))
        self._costs = {name: w * self.metric.means[name] for name, w in self.metric.weights.items()}
        self.mean_distance = sum(self._costs.values()) or 1.0
        self._sample = np.unique(np.linspace(0, len(self.order) - 1, _SAMPLE).astype(np.intp))

    def of_table(self, scheduler: Scheduler) -> Floats:
        found = self._searcher.nearest(self._searcher.rows, self.k, scheduler)
        gaps = self._gap_costs(self.variables)
        self._set_usual(found.distances[self._sample], gaps[self._sample])
        around = np.full(len(gaps) + 1, np.nan)

        def measure(rows: slice) -> None:
            around[rows] = self._remoteness(found.distances[rows], gaps[rows])

        by_rows(measure, len(gaps), scheduler)
        usual = self._signs(found, gaps, around, self._sample)
        scores = np.full(self._rows, np.nan)
        scores[self.order] = self._isolation(found, gaps, around, usual, scheduler)
        return self._with_extremes(scores, self._values, scheduler)

    def of_queries(self, values: Values, scheduler: Scheduler) -> Floats:
        """Only the rows of the table that are needed are searched from."""
        quiet, variables = scheduler.quiet(), self.metric.variables(values, scheduler)
        gaps, found = self._gap_costs(self.variables), self.search(variables, scheduler)
        sampled = self.search(taken(self.variables, self._sample), quiet)
        self._set_usual(sampled.distances, gaps[self._sample])
        is_needed, around = np.zeros(len(gaps) + 1, bool), np.full(len(gaps) + 1, np.nan)
        is_needed[found.indices] = is_needed[sampled.indices] = True
        needed = np.flatnonzero(is_needed[:-1])
        distances = self.search(taken(self.variables, needed, quiet), quiet).distances
        around[needed] = self._remoteness(distances, gaps[needed])
        usual = self._signs(sampled, gaps[self._sample], around, slice(None))
        scores = self._isolation(found, self._gap_costs(variables), around, usual, scheduler)
        return self._with_extremes(scores, values, scheduler)

    def search(self, variables: Variables, scheduler: Scheduler) -> Neighbors:
        """Some rows' neighbours. If the nearest is a copy, it is taken to be the row itself."""
        terms = weighed_copy(variables, self.metric.weights)
        queries = self._searcher.queries(terms, scheduler.quiet())
        distances, rows = self._searcher.nearest(queries, self.k + 1, scheduler)
        is_copy = _are_copies(distances[:, 0], self._gap_costs(variables))

        def drop_first(part: slice) -> None:
            copies = part.start + np.flatnonzero(is_copy[part])
            distances[copies, :-1], rows[copies, :-1] = distances[copies, 1:], rows[copies, 1:]

        by_rows(drop_first, len(rows), scheduler)
        return Neighbors(distances[:, :-1], rows[:, :-1])

    def _gap_costs(self, variables: Variables) -> Floats:
        """What a row's own gaps add to each of its distances."""
        total = np.zeros(next(iter(variables.values()))[0].rows)
        for name, cost in self._costs.items():
            if (gaps := variables[name][0].missing()).any():
                total += gaps * cost
        return total

    def _set_usual(self, distances: Floats, gaps: Floats) -> None:
        known = np.maximum(self.mean_distance - gaps, 1e-9)
        self._usual = _quantiles((_mean(distances) - gaps) / known, 0.5)[0]

    def _remoteness(self, distances: Floats, gaps: Floats) -> Floats:
        """The mean distance over that of all pairs, as if gaps fitted as values usually do."""
        refunded = (_mean(distances) - gaps).clip(0) + gaps * self._usual
        return np.asarray(refunded / self.mean_distance + _OFFSET)

    def _signs(
        self, found: Neighbors, gaps: Floats, around: Floats, part: slice | Integers
    ) -> Floats:
        """[2, row]: the logarithms of a row's remoteness, and of its ratio to its neighbours'.

        `around` is the remoteness of the table's rows, and then NaN for a missing neighbour.
        """
        distances, gaps = found.distances[part], gaps[part]
        nearest, half = distances[:, : -(-self.k // 4)].copy(), self.k // 2
        # Copies of an error must not hide each other, so up to k / 2 of them are passed over.
        rows = np.flatnonzero(_are_copies(nearest[:, 0], gaps))
        copies = _are_copies(distances[rows, :half], gaps[rows, None]).sum(axis=1)
        places = copies[:, None] + np.arange(nearest.shape[1])
        nearest[rows] = distances[rows[:, None], places]
        ratio = self._remoteness(nearest, gaps) / _mean(around.take(found.indices[part]))
        return np.log([self._remoteness(distances, gaps), ratio])

    def _isolation(
        self, found: Neighbors, gaps: Floats, around: Floats, usual: Floats, scheduler: Scheduler
    ) -> Floats:
        """The greater of the two signs, each in steps from its median to its 90th percentile
        among the `usual` ones."""
        middle, high = np.array([_quantiles(each, 0.5, 0.9) for each in usual]).T[:, :, None]
        steps = np.maximum(high - middle, _LEAST_STEP) * _STEPS

        def greater(signs: Floats) -> Floats:
            far, ratio = (signs - middle) / steps
            return np.asarray(np.maximum(far, far + _LOCAL * (ratio - far)))

        def score(part: slice) -> Floats:
            own = greater(self._signs(found, gaps, around, part)) - typical
            # With few columns a rare flag lies dozens of steps out, and must not pass an error.
            return np.asarray(1 + np.where(own > 0, np.log2(1 + abs(own)), own))

        typical = _quantiles(greater(usual), 0.5)[0]
        return from_stretches(score, len(gaps), scheduler)

    def extremeness(self, values: Values, scheduler: Scheduler | None = None) -> dict[Name, Floats]:
        """The points that each value earns by itself, in the columns where any does."""
        given = self.metric.given
        usual = float(np.median([given[name] for name in values]))
        found = by_variable(
            lambda name: self._points(name, values[name]) * min(1, given[name] / usual),
            values,
            scheduler,
        )
        return {name: points for name, points in found.items() if len(points)}

    def _points(self, name: Name, own: Any) -> Floats:
        """Empty if no value earns any."""
        points = np.zeros(0)
        if name in self.metric.usual:
            points = _EXCESS * self.metric.usual[name].excess(own)
            for end in self._ends[name]:
                points = np.maximum(points, end.points(own.values))
        elif self.metric.definition.kinds[name].is_quantity or isinstance(own, Labels):
            points = _rarity(own.labels(), self._values[name].labels())
        return points if points.any() else np.zeros(0)

    def _with_extremes(self, scores: Floats, values: Values, scheduler: Scheduler) -> Floats:
        worst = np.zeros(len(scores))
        for points in self.extremeness(values, scheduler).values():
            np.maximum(worst, points, out=worst)
        return np.asarray(np.nan_to_num(scores + worst).clip(0))


def _are_copies(distances: Floats, gap_costs: Floats) -> Mask:
    return distances <= gap_costs * (1 + 1e-6)


def _rarity(labels: Labels, table: Labels) -> Floats:
    counts = np.sort(table.counts)
    own = np.append(table.counts, 0)[labels.find(table.positions, -1)]
    as_rare = np.append(0, np.cumsum(counts))[np.searchsorted(counts, own, "right")]
    singles = np.count_nonzero(counts == 1)  # Good's estimate of how often a label is new
    share = np.where(own, as_rare, singles + 0.1) / max(counts.sum(), 1)
    points = _RARITY * np.log10(_RARE / share).clip(0)
    return np.nan_to_num(labels.spread(points)) if points.any() else np.zeros(0)


def _quantiles(values: Floats, *shares: float) -> Any:
    known = values[values == values]
    return np.quantile(known if len(known) else 0.0, shares)


def _mean(values: Floats) -> Floats:
    """Of each row's known values; NaN if it has none."""
    means = values.mean(axis=1)
    if len(rows := np.flatnonzero(means != means)):
        with np.errstate(invalid="ignore"):
            means[rows] = np.nansum(values[rows], 1) / (values[rows] == values[rows]).sum(1)
    return np.asarray(means)
