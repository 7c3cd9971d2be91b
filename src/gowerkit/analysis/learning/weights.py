"""Learns a weight for each variable, so that a row's neighbours predict its target.

In each round some anchor rows find their neighbours under the weights so far, and the weights are
then fitted to those neighbours. The loss is that of neighbourhood components analysis (Goldberger,
Roweis, Hinton and Salakhutdinov, 2004), as Weinberger and Tesauro (2007) adapt it to regression.
"""

from typing import NamedTuple

import numpy as np

from ...engine.partials import Partials
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers
from ...metric.encoding import Variables, weighed_copy
from ...metric.weights import Groups, Weights
from ...neighbors.searcher import Searcher
from .loss import Neighbourhoods, loss
from .ridge import Axis
from .targets import WIDEST, choose_anchors

# Tuned on the tables that benchmarks/learning.py lists as such.
# A unit's size is its weight times its mean partial distance.
_ANCHORS = 200, 400, 1000, 2400  # in each round
_FEWEST_FOR_LAST_ROUND = 8001  # rows
_NEIGHBOURS, _NEGATIVES, _MOST_CROWD = 32, 8, 4
_STEPS = 10
_RIDGE = 0.4
_START, _AXIS_START = (
    2.0,
    4.0,
)  # the length of the first sizes, and a ridge feature's against the others
_LEAST_SHARE = 0.02  # of the largest size, below which one becomes 0
_FEWEST_PAIRS, _MOST_CLOSENESS = 20, 10_000
_NEGLIGIBLE = 1e-4  # of the target's variance


class Sample(NamedTuple):
    """Rows to learn from."""

    variables: Variables
    as_queries: Variables  # in which nothing depends on a row's own target
    targets: Floats  # standardised
    strata: Integers
    row_weights: Floats | None  # none below 1


def learn_weights(
    sample: Sample, means: Weights, units: Groups, random: np.random.Generator, scheduler: Scheduler
) -> Weights:
    """Those above 0. A unit's members add the same to the mean distance, given their `means`."""
    names = [name for members in units.values() for name in members]
    owners = np.repeat(np.arange(len(units)), list(map(len, units.values())))
    scales = 1 / (np.array([means[name] for name in names]) * np.bincount(owners)[owners])
    partials = Partials(
        *([each[name] for name in names] for each in (sample.as_queries, sample.variables))
    )
    sizes = np.array([_AXIS_START if isinstance(unit, Axis) else 1.0 for unit in units])
    sizes *= _START / np.sqrt(len(units))
    if sample.targets.shape[1] >= WIDEST:
        closeness = _within_label_closeness(
            sample, partials, np.array([means[name] for name in names]), scheduler
        )
        scales *= (np.bincount(owners, closeness) / np.bincount(owners))[owners]
    for count in _ANCHORS[: None if len(sample.targets) >= _FEWEST_FOR_LAST_ROUND else -1]:
        weights = dict(zip(names, (sizes[owners] * scales).tolist(), strict=True))
        neighbourhoods = _neighbourhoods(
            sample,
            weights,
            partials,
            *choose_anchors(sample.targets, count, random, sample.row_weights),
            random,
            scheduler,
        )
        sizes = _minimised(neighbourhoods, sizes, owners, scales)
        if not sizes.any():
            return {}
    sizes[sizes < _LEAST_SHARE * sizes.max()] = 0
    found = zip(names, (sizes[owners] * scales).tolist(), strict=True)
    return {name: weight for name, weight in found if weight}


def _within_label_closeness(
    sample: Sample, partials: Partials, means: Floats, scheduler: Scheduler
) -> Floats:
    """How many times nearer than usual, in each variable, rows with the same target are.

    Among very many labels, the first neighbours would seldom share one and show the way.
    """
    order = np.lexsort(sample.targets.T)
    same = (sample.targets[order[1:]] == sample.targets[order[:-1]]).all(axis=1)
    if same.sum() < _FEWEST_PAIRS:
        return np.ones(len(means))
    apart = np.nan_to_num(partials.between(order[1:][same], order[:-1][same], scheduler)).mean(
        axis=1
    )
    return np.asarray((1 / (apart / means + 1 / _MOST_CLOSENESS)).clip(1))


def _neighbourhoods(
    sample: Sample,
    weights: Weights,
    partials: Partials,
    anchors: Integers,
    importances: Floats,
    random: np.random.Generator,
    scheduler: Scheduler,
) -> Neighbourhoods:
    strata = sample.strata.astype(float) if sample.strata.any() else None
    searcher = Searcher(weighed_copy(sample.variables, weights), scheduler, strata, len(anchors))
    asked = [term.take(anchors) for term in weighed_copy(sample.as_queries, weights)]
    queries = searcher.queries(asked, scheduler, None if strata is None else strata[anchors])
    width = min(_NEIGHBOURS, len(sample.targets))
    near = searcher.nearest(queries, width, scheduler).indices
    # Neighbours all agree on the best variables, which would then look useless. Negative samples,
    # rows from anywhere that each stand for several, show what losing those would cost.
    far = random.integers(len(sample.targets), size=(len(anchors), _NEGATIVES))
    is_far = (far[:, :, None] != near[:, None]).all(axis=2)
    is_far &= sample.strata[far] == sample.strata[anchors, None]
    crowd = min(_MOST_CROWD, len(sample.targets) / _NEGATIVES)
    sizes, near = np.hstack([near >= 0, is_far * crowd]), np.hstack([near, far])
    sizes[near == anchors[:, None]] = 0
    if sample.row_weights is not None:
        sizes = sizes * sample.row_weights[near]
    cells = partials.between(
        anchors.repeat(near.shape[1]), near.clip(0).ravel(), scheduler, np.float32
    )
    targets = sample.targets.astype(np.float32)
    return Neighbourhoods.of(np.fmax(cells, 0), sizes, targets[near], targets[anchors], importances)


def _minimised(
    neighbourhoods: Neighbourhoods, sizes: Floats, owners: Integers, scales: Floats
) -> Floats:
    from scipy.optimize import minimize

    ridge = _RIDGE / len(neighbourhoods.truths)

    def objective(sizes: Floats) -> tuple[float, Floats]:
        error, slopes, _ = loss(neighbourhoods, sizes[owners] * scales)
        error += _NEGLIGIBLE
        # With the logarithm, the penalty weighs more where the target is hard to predict.
        slopes = np.bincount(owners, slopes * scales) / error + 2 * ridge * sizes
        return float(np.log(error) + ridge * sizes @ sizes), slopes

    bounds, limits = [(0, None)] * len(sizes), {"maxiter": _STEPS, "ftol": 1e-5}
    return np.asarray(
        minimize(objective, sizes, jac=True, method="L-BFGS-B", bounds=bounds, options=limits).x
    )
