"""The best mixture for a sample of rows: several starts, then a factor if it earns its place."""

from typing import NamedTuple

import numpy as np

from ....engine.terms import Floats, Integers
from ....metric.binning import Codes, Feature
from . import em
from .histograms import Histograms, Singles
from .starts import k_means, principal_coordinates, residual_axis

# Tuned on two thirds of 38 labelled UCI tables, on the tables that benchmarks/labelled.py lists as
# tuned, and on the simulations in benchmarks/mixtures.py.
_WIDE_STARTS, _NARROW_STARTS = (
    [0, 2, 4, 7, 9, 11],
    [0, 2, 4, 6, 8, 11],
)  # k-means runs to go on from, by rank
_LLOYD_STEPS, _STEPS, _FACTOR_STEPS = 12, 30, 40
_FACTOR_AXES = 12
# Gains that a richer model must show, in units of one set of histograms' parameters a row.
_FOR_A_FACTOR, _FOR_ANOTHER_GROUPING = 2.0, 2.0
_SETTLED = 0.05  # nats of doubt about a row's cluster, below which no other grouping is taken


class Search(NamedTuple):
    data: Histograms
    coordinates: Singles

    @classmethod
    def of(
        cls,
        features: list[Feature],
        codes: Codes,
        places: list[Singles],
        weights: Floats,
        powers: Floats,
        row_weights: Floats | None,
        most_clusters: int,
        random: np.random.Generator,
    ) -> "Search":
        """`weights` are the features' shares of the distance, and `powers` of the likelihood."""
        data = Histograms.of(features, codes, powers, row_weights)
        axes = max(_FACTOR_AXES, 2 * most_clusters)
        return cls(data, principal_coordinates(data, places, weights, axes, random))

    @property
    def cost(self) -> float:
        """What one more set of histograms gains by chance alone, in nats a row."""
        return self.data.freedom / self.data.effective_rows

    def plain(self, k: int, random: np.random.Generator, is_trial: bool = False) -> em.Mixtures:
        """The best without a factor. If the steps empty a cluster from every start, as they may
        where there are no groups, the first step alone is taken."""
        starts = np.vstack(
            [
                self._k_means(slice(axes), k, ranks[-1] + 1, random)[ranks]
                for axes, ranks in ((2 * k, _WIDE_STARTS), (k, _NARROW_STARTS))
            ]
        )
        starts = starts[:: 2 if is_trial else 1]
        found = em.fit(self.data, em.from_labels(starts, k), _STEPS)
        if found.cluster_counts.max() < k:
            first = em.fit(self.data, em.from_labels(starts, k), 1)
            found = first if first.cluster_counts.max() > found.cluster_counts.max() else found
        return found.take([np.lexsort((found.gains, found.cluster_counts))[-1]])

    def best(self, plain: em.Mixtures, random: np.random.Generator) -> em.Mixtures:
        """The plain mixture, or one with a factor.

        The factor starts either within the plain clusters, or along the first axis with the
        clusters across it. The second finds groups that differences in size would hide.
        """
        k, points, cost = plain.posteriors.shape[1], self.coordinates, self.cost
        if points.shape[1] < 2:
            return plain
        across = em.from_labels(self._k_means(slice(1, k + 1), k, 4, random)[:1], k)
        axis = residual_axis(points[:, :_FACTOR_AXES], self.data.row_weights, plain.memberships[0])
        factors = np.array([axis, points[:, 0]])
        found = em.fit(
            self.data, em.with_factor(np.vstack([plain.posteriors, across]), factors), _FACTOR_STEPS
        )
        (within, other), entropies = found.gains, found.entropies(self.data)
        is_other = other > within + _FOR_ANOTHER_GROUPING * cost and entropies[0] > max(
            entropies[1], _SETTLED
        )
        found = found.take([int(is_other)])
        is_better = found.gains[0] > plain.gains[0] + _FOR_A_FACTOR * cost
        return found if is_better and found.cluster_counts[0] >= plain.cluster_counts[0] else plain

    def _k_means(self, axes: slice, k: int, starts: int, random: np.random.Generator) -> Integers:
        points = self.coordinates[:, axes]
        return k_means(points, self.data.row_weights, k, starts, _LLOYD_STEPS, random)

    def one_factor(self) -> em.Mixtures:
        """A single cluster with a factor."""
        everyone = np.ones((1, 1, 1, len(self.coordinates)), np.float32)
        return em.fit(self.data, em.with_factor(everyone, self.coordinates.T[:1]), _FACTOR_STEPS)
