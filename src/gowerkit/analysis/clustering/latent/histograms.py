"""A sample of rows as the matrices that the mixture is fitted to."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....engine.terms import Floats, Integers
from ....metric.binning import Codes, Feature, Intervals, one_hot
from ...weighting import effective_rows

Singles = NDArray[np.float32]

# The kernel's width, on a scale where ranks run from 0 to 1. Tuned as the constants in search.py:
# 0.07 was worse on the real tables, and 0.2 on the simulations.
_BANDWIDTH = 0.12
_FINAL_SHARE = 0.5  # of the bandwidth, in the last steps, which only sharpen the borders
MANY_FEATURES = 8  # fewer need less smoothing, and would blur the borders between clusters


class Histograms(NamedTuple):
    """The features' bins lie side by side."""

    flags: Singles  # [row, bin]: 1 for the row's own bins
    smoothed: Singles  # the same, spread over the neighbouring intervals
    starts: Integers  # of each feature's bins
    owners: Integers  # each bin's feature
    overall: Singles  # each bin's share of its feature's rows
    powers: Singles  # for each bin, how many columns its feature counts as
    row_weights: Singles | None  # with a mean of 1; `smoothed` is multiplied by them

    @classmethod
    def of(
        cls,
        features: list[Feature],
        codes: Codes,
        powers: Floats,
        row_weights: Floats | None,
        is_final: bool = False,
    ) -> "Histograms":
        bins = np.array([feature.bins for feature in features])
        starts, owners = np.cumsum(bins) - bins, np.repeat(np.arange(len(bins)), bins)
        flags = one_hot(codes, bins)
        weights = None if row_weights is None else row_weights.astype(np.float32)
        counts = weighed(flags, weights).sum(axis=0) + 0.01  # so that no bin has a share of 0
        overall = (counts / np.add.reduceat(counts, starts)[owners]).astype(np.float32)
        smoothed, bandwidth = flags.copy(), _BANDWIDTH * min(1, len(bins) / MANY_FEATURES) ** 0.5
        bandwidth *= _FINAL_SHARE if is_final else 1
        for feature, start in zip(features, starts, strict=True):
            if type(feature) is Intervals and feature.bins > 2:
                own = slice(start, start + feature.bins)
                smoothed[:, own] = flags[:, own] @ _kernel(
                    overall[own], bandwidth, bool(feature.period)
                )
        own_powers = powers.astype(np.float32)[owners]
        return cls(flags, weighed(smoothed, weights), starts, owners, overall, own_powers, weights)

    @property
    def effective_rows(self) -> float:
        return (
            len(self.flags)
            if self.row_weights is None
            else effective_rows(self.row_weights.astype(float))
        )

    def totals(self, cells: NDArray[Any]) -> NDArray[Any]:
        """For each bin on the last axis, the sum over its feature's bins."""
        return np.add.reduceat(cells, self.starts, -1).take(self.owners, -1)

    @property
    def freedom(self) -> float:
        """The effective number of free shares in one set of histograms, weighed by their powers."""
        counts = weighed(self.flags, self.row_weights).sum(axis=0)
        kept = np.einsum("ij,ij->j", self.flags, self.smoothed) / counts.clip(1)
        return float(self.powers @ kept - self.powers[self.starts].sum())


def weighed(cells: NDArray[Any], row_weights: Singles | None) -> NDArray[Any]:
    """[row, column] times the rows' weights."""
    return cells if row_weights is None else cells * row_weights[:, None]


def _kernel(shares: Singles, bandwidth: float, is_cyclic: bool) -> Singles:
    """How a row in each bin is spread over all. Sinkhorn's scaling keeps the overall shares."""
    ranks = np.cumsum(shares) - shares / 2
    apart = np.abs(ranks[:, None] - ranks)
    kernel = np.exp(
        -0.5 * np.square((np.minimum(apart, 1 - apart) if is_cyclic else apart) / bandwidth)
    )
    scales = np.ones_like(shares)
    for _ in range(8):
        scales = np.sqrt(scales / (kernel @ (scales * shares)))
    return np.asarray(scales[:, None] * kernel * (scales * shares), np.float32)
