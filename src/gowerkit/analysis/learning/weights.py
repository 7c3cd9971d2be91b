"""Learns a weight for each variable, so that a row's neighbours predict its target.

In each round some anchor rows find their neighbours under the weights so far, and the weights are
then fitted to those neighbours.
"""

from typing import NamedTuple

import numpy as np

from ...engine.partials import Partials
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers
from ...metric.encoding import Variables, weighed_copy
from ...metric.weights import Groups, Weights
from ...neighbors.searcher import Searcher
from .guide import Axis
from .loss import Trial, loss
from .targets import WIDEST, choose_anchors

# Found by trial on real tables. A unit's size is its weight times its mean partial distance.
_ANCHORS = 250, 500, 1200  # in each round
_NEIGHBOURS, _STRANGERS, _MOST_CROWD = 32, 8, 4
_STEPS = 10
_RIDGE = 0.4
_START, _AXIS_START = 2.0, 4.0  # the length of the first sizes, and a guide's against the others
_LEAST_SHARE = 0.02  # of the largest size, below which one becomes 0
_FEWEST_KIN, _MOST_KINSHIP = 20, 10_000
_NEGLIGIBLE = 1e-4  # of the target's variance


class Sample(NamedTuple):
    """Rows to learn from."""

    variables: Variables
    as_queries: Variables  # in which nothing depends on a row's own target
    targets: Floats  # standardised
    classes: Integers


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
        kinship = _kinship(sample, partials, np.array([means[name] for name in names]), scheduler)
        scales *= (np.bincount(owners, kinship) / np.bincount(owners))[owners]
    for count in _ANCHORS:
        weights = dict(zip(names, (sizes[owners] * scales).tolist(), strict=True))
        trial = _trial(
            sample,
            weights,
            partials,
            *choose_anchors(sample.targets, count, random),
            random,
            scheduler,
        )
        sizes = _minimised(trial, sizes, owners, scales)
        if not sizes.any():
            return {}
    sizes[sizes < _LEAST_SHARE * sizes.max()] = 0
    found = zip(names, (sizes[owners] * scales).tolist(), strict=True)
    return {name: weight for name, weight in found if weight}


def _kinship(sample: Sample, partials: Partials, means: Floats, scheduler: Scheduler) -> Floats:
    """How many times nearer than usual, in each variable, rows with the same target are.

    Among very many labels, the first neighbours would seldom share one and show the way.
    """
    order = np.lexsort(sample.targets.T)
    same = (sample.targets[order[1:]] == sample.targets[order[:-1]]).all(axis=1)
    if same.sum() < _FEWEST_KIN:
        return np.ones(len(means))
    apart = np.nan_to_num(partials.between(order[1:][same], order[:-1][same], scheduler)).mean(
        axis=1
    )
    return np.asarray((1 / (apart / means + 1 / _MOST_KINSHIP)).clip(1))


def _trial(
    sample: Sample,
    weights: Weights,
    partials: Partials,
    anchors: Integers,
    importances: Floats,
    random: np.random.Generator,
    scheduler: Scheduler,
) -> Trial:
    classes = sample.classes.astype(float) if sample.classes.any() else None
    searcher = Searcher(weighed_copy(sample.variables, weights), scheduler, classes, len(anchors))
    asked = [term.take(anchors) for term in weighed_copy(sample.as_queries, weights)]
    queries = searcher.queries(asked, scheduler, None if classes is None else classes[anchors])
    width = min(_NEIGHBOURS, len(sample.targets))
    near = searcher.nearest(queries, width, scheduler).indices
    # Neighbours all agree on the best variables, which would then look useless. Some rows from
    # anywhere, each standing for several, show what losing those would cost.
    far = random.integers(len(sample.targets), size=(len(anchors), _STRANGERS))
    is_stranger = (far[:, :, None] != near[:, None]).all(axis=2)
    is_stranger &= sample.classes[far] == sample.classes[anchors, None]
    crowd = min(_MOST_CROWD, len(sample.targets) / _STRANGERS)
    sizes, near = np.hstack([near >= 0, is_stranger * crowd]), np.hstack([near, far])
    sizes[near == anchors[:, None]] = 0
    cells = partials.between(
        anchors.repeat(near.shape[1]), near.clip(0).ravel(), scheduler, np.float32
    )
    targets = sample.targets.astype(np.float32)
    return Trial.of(np.fmax(cells, 0), sizes, targets[near], targets[anchors], importances)


def _minimised(trial: Trial, sizes: Floats, owners: Integers, scales: Floats) -> Floats:
    from scipy.optimize import minimize

    ridge = _RIDGE / len(trial.truths)

    def objective(sizes: Floats) -> tuple[float, Floats]:
        error, slopes, _ = loss(trial, sizes[owners] * scales)
        error += _NEGLIGIBLE
        # With the logarithm, the penalty weighs more where the target is hard to predict.
        slopes = np.bincount(owners, slopes * scales) / error + 2 * ridge * sizes
        return float(np.log(error) + ridge * sizes @ sizes), slopes

    bounds, limits = [(0, None)] * len(sizes), {"maxiter": _STEPS, "ftol": 1e-5}
    return np.asarray(
        minimize(objective, sizes, jac=True, method="L-BFGS-B", bounds=bounds, options=limits).x
    )
