"""Weights under which every variable correlates equally with the distance.

This is the analytic solution of de Bello et al. (2021). With R the correlations between the
variables' partial distances and s their standard deviations, it is u / s where R u = 1.
"""

import numpy as np

from ..engine.partials import Partials
from ..engine.scheduler import Scheduler
from ..engine.terms import Floats, Integers
from ..table import Name
from .encoding import Variables, joined, taken
from .weights import Groups, Weights, summing_to_one

MOST_PAIRS = 500_000
_MOST_CELLS = 10_000_000  # pairs times variables
_FEWEST_PAIRS = 20_000
_RIDGE = 1e-10  # lets duplicated variables share a weight


def correlation_weights(
    terms: Variables, units: Groups, rows: int, scheduler: Scheduler
) -> tuple[Weights, list[Name]]:
    """The weights, and the varying units that were dropped to keep them from being negative."""
    first, second = _pairs(rows, max(_FEWEST_PAIRS, min(MOST_PAIRS, _MOST_CELLS // len(units))))
    weights = dict.fromkeys(terms, 0.0)
    if rows < 3:
        return summing_to_one(weights), []
    used, places = np.unique(np.append(first, second), return_inverse=True)
    joint = Partials(joined(taken(terms, used), units).values())
    partials = joint.between(places[: len(first)], places[len(first) :], scheduler)
    varying = np.fmax.reduce(partials, axis=1) - np.fmin.reduce(partials, axis=1) > 1e-14
    names = [name for name, varies in zip(units, varying, strict=True) if varies]
    solved = _solve(partials[varying]).tolist() if names else []
    for unit, weight in zip(names, solved, strict=True):
        weights.update(dict.fromkeys(units[unit], weight / len(units[unit])))
    return summing_to_one(weights), [unit for unit in names if not weights[units[unit][0]]]


def _pairs(rows: int, most: int) -> tuple[Integers, Integers]:
    """All pairs of rows, or a seeded sample if there are more than `most`."""
    if rows * (rows - 1) // 2 <= most:
        first, second = np.triu_indices(rows, 1)
        return first, second
    random = np.random.default_rng(0)
    first = np.sort(random.integers(rows, size=most))
    return first, (first + random.integers(1, rows, size=most)) % rows


def _solve(partials: Floats) -> Floats:
    from scipy.linalg import solve_triangular
    from scipy.optimize import nnls

    gaps = np.isnan(partials)
    counts = partials.shape[1] - gaps.sum(axis=1)
    partials[gaps] = 0
    scores = partials - (partials.sum(axis=1) / counts)[:, None]
    scores[gaps] = 0
    lengths = np.linalg.norm(scores, axis=1)
    scores /= lengths[:, None]
    root = np.linalg.cholesky(scores @ scores.T + _RIDGE * np.eye(len(scores)))

    def weights_for(targets: Floats) -> Floats:
        # Non-negative least squares solves R u = targets where it can. Otherwise the variables
        # that it keeps still correlate equally, and those that it drops correlate more.
        solution = nnls(root.T, solve_triangular(root, targets, lower=True))[0]
        return np.asarray(solution * np.sqrt(counts) / lengths)

    targets = np.ones(len(scores))
    best = weights = weights_for(targets)
    if not gaps.any():
        return best
    # With gaps the distance is no longer linear in the partial distances, so adjust the
    # targets until the correlations that really result are equal.
    present, least_error = (~gaps).astype(float), np.inf
    for _ in range(60):
        found = _correlations(weights, partials, present, scores)
        level = found[weights > 0].mean()
        shortfall = np.where(weights > 0, level - found, np.maximum(level - found, 0))
        error = np.abs(shortfall).max()
        if error < least_error:
            best, least_error = weights, error
        if not error > 1e-7 or not level > 0:
            break
        targets = np.maximum(targets + 0.7 * shortfall / level * targets.mean(), 1e-3)
        weights = weights_for(targets)
    return best


def _correlations(weights: Floats, partials: Floats, present: Floats, scores: Floats) -> Floats:
    """Each variable's correlation with the distance, over the pairs that it compares."""
    with np.errstate(invalid="ignore", divide="ignore"):
        distances = (weights @ partials) / (weights @ present)
        distances = np.nan_to_num(distances - np.nanmean(distances))
        spread = present @ distances**2 - (present @ distances) ** 2 / present.sum(axis=1)
        return np.asarray(scores @ distances / np.sqrt(spread))
