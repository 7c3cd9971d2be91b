"""Expectation maximisation for a mixture of histograms, from several starts at once.

Within a cluster the columns are independent, as in latent class analysis (Goodman, 1974), or
independent given one factor that tilts every cluster's histograms in the same way. That is the
mixture of latent trait analysers with common slopes of Gollini and Murphy (2014). Without it,
columns that rise together, as body sizes do, make clusters that are only slices of size.
"""

from typing import NamedTuple

import numpy as np

from ....engine.terms import Floats, Integers
from .histograms import Histograms, Singles

# The factor is close to a standard normal, on five nodes. With three, clusters stood in for more.
_NODES = np.array([[-2], [-1], [0], [1], [2]], np.float32)
_CHANCES = np.array([[1], [4], [6], [4], [1]], np.float32) / np.float32(16)

# Tuned on two thirds of 38 labelled UCI tables, and on the simulations in benchmarks/mixtures.py.
_PRIOR_ROWS = 1.0
_SLOPE_PENALTY = 0.5
_TOLERANCE = 1e-4  # nats a row


class Mixtures(NamedTuple):
    """One for each start. A component is a cluster at one node of the factor, if there is one."""

    posteriors: Singles  # [start, cluster, node, row]
    log_ratios: Singles  # [start, cluster, node, bin]: of a bin's share to that among all rows
    log_priors: Singles  # [start, cluster, node, 1]
    slopes: Singles  # [start, 1, 1, bin]
    gains: Floats  # the mean log-likelihood, less that of independent columns

    def take(self, starts: Integers | list[int]) -> "Mixtures":
        return Mixtures._make(each[starts] for each in self)

    @property
    def memberships(self) -> Singles:
        """[start, cluster, row]"""
        return np.asarray(self.posteriors.sum(axis=2))

    @property
    def labels(self) -> Integers:
        """[start, row]"""
        return np.asarray(self.memberships.argmax(axis=1))

    @property
    def cluster_counts(self) -> Integers:
        """How many of its clusters are the likeliest for some row."""
        return np.array([np.count_nonzero(np.bincount(each)) for each in self.labels])

    def entropies(self, data: Histograms) -> Floats:
        """The mean doubt about a row's cluster."""
        chances = self.memberships
        doubts = -(chances * np.log(chances.clip(1e-9))).sum(axis=1)
        return np.asarray(_by_weight(doubts, data).mean(axis=1))


def from_labels(labels: Integers, k: int) -> Singles:
    """Posteriors without a factor, from labels [start, row]."""
    return np.asarray(labels[:, None, None] == np.arange(k)[:, None, None], np.float32)


def with_factor(posteriors: Singles, scores: Singles) -> Singles:
    """Posteriors with a factor, from a first guess at each row's value of it, [start, row]."""
    scores = scores / scores.std(axis=1, keepdims=True).clip(1e-9)
    nodes = _CHANCES * np.exp(-np.square(scores.clip(-3, 3)[:, None] - _NODES))
    return np.asarray(posteriors * (nodes / nodes.sum(axis=1, keepdims=True))[:, None], np.float32)


def fit(
    data: Histograms, posteriors: Singles, steps: int, slopes: Singles | None = None
) -> Mixtures:
    """At most so many steps, until no start gains any more."""
    starts, k, nodes, rows = posteriors.shape
    chances = _CHANCES if nodes > 1 else np.ones((1, 1), np.float32)
    slopes = np.zeros((starts, 1, 1, len(data.overall)), np.float32) if slopes is None else slopes
    prior, shares, gains = (
        np.float32(_PRIOR_ROWS) * chances * data.overall,
        None,
        np.full(starts, np.inf),
    )
    for _ in range(steps):
        counts = (posteriors.reshape(-1, rows) @ data.smoothed).reshape(
            starts, k, nodes, -1
        ) + prior
        if nodes == 1:
            shares = counts / data.totals(counts)
        else:
            shares, slopes = _tilted(data, counts, shares, slopes)
        sizes = _by_weight(posteriors, data).reshape(starts, k, -1).sum(axis=2)[..., None, None]
        log_ratios = np.log(shares.clip(1e-30) / data.overall) * data.powers
        log_priors = np.log((sizes + 1) / (rows + k) * chances)
        before, (posteriors, gains) = gains, expect(data, log_ratios, log_priors)
        if np.abs(gains - before).max() < _TOLERANCE:
            break
    return Mixtures(posteriors, log_ratios, log_priors, slopes, gains)


def expect(data: Histograms, log_ratios: Singles, log_priors: Singles) -> tuple[Singles, Floats]:
    """The posteriors and the gains."""
    starts, k, nodes, bins = log_ratios.shape
    logs = (log_ratios.reshape(-1, bins) @ data.flags.T).reshape(starts, k * nodes, -1)
    logs += log_priors.reshape(starts, -1, 1)
    gains = _by_weight(normalise(logs), data).mean(axis=(1, 2), dtype=float)
    return logs.reshape(starts, k, nodes, -1), gains


def _by_weight(cells: Singles, data: Histograms) -> Singles:
    """[..., row] times the rows' weights."""
    return cells if data.row_weights is None else cells * data.row_weights


def normalise(logs: Singles) -> Singles:
    """Turn logs [..., component, row] into shares, in place. Returns the log of their sums."""
    highest = logs.max(axis=-2, keepdims=True)
    logs -= highest
    np.exp(np.maximum(logs, -40, out=logs), out=logs)  # smaller floats would be slow denormals
    totals = logs.sum(axis=-2, keepdims=True)
    logs /= totals
    return np.asarray(highest + np.log(totals))


def _tilted(
    data: Histograms, counts: Singles, shares: Singles | None, slopes: Singles
) -> tuple[Singles, Singles]:
    """Shares of the form height[cluster, bin] * exp(slope[bin] * node) that fit the counts better:
    one step of iterative scaling for the heights, and one of Newton's method for the slopes."""
    totals, observed = data.totals(counts), counts.sum(axis=2, keepdims=True)
    if shares is None:
        shares = observed * np.exp(slopes * _NODES)
        shares /= data.totals(shares)
    shares = shares * (observed / (shares * totals).sum(axis=2, keepdims=True))
    expected = shares * (totals / data.totals(shares))
    pulls = ((counts - expected) * _NODES).sum(axis=(1, 2), keepdims=True)
    curvatures = (expected * _NODES**2).sum(axis=(1, 2), keepdims=True)
    steps = ((pulls - _SLOPE_PENALTY * slopes) / (curvatures + _SLOPE_PENALTY)).clip(-1, 1)
    shares *= np.exp(steps * _NODES)
    return shares / data.totals(shares), slopes + steps
