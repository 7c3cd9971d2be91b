"""The width of the votes' kernel, and how far to trust it, from predicting some of the voters."""

from functools import partial
from typing import Any

import numpy as np

from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers, Term
from ..weighting import effective_rows
from .loss import Neighbourhoods, loss
from .voters import Voters, VoteRule

# Tuned on the tables that benchmarks/learning.py lists as such.
_WIDTH = 39  # groups that vote; with an anchor's own, a whole number of vectors
_CROWDED = 0.2  # of the vote, in the farther half of the neighbours
_SHARPNESSES = 2 ** np.arange(9.0)  # across the neighbours' usual spread of distances


def softmax(sharpness: float, distances: Floats) -> Floats:
    return np.exp(-sharpness * (distances - distances[:, :1]))


def fit_rule(
    voters: Voters,
    targets: Floats,
    anchors: Integers,
    importances: Floats,
    asked: list[Term],
    freedom: int,
    scheduler: Scheduler,
) -> VoteRule:
    """`targets` are the voters', standardised, and `asked` are the anchors as queries.

    `freedom` counts the numbers that were fitted to these rows before.
    """
    # An anchor's whole weight is left out, and a heavy one's would leave little of single floats.
    precision: Any = np.float32 if voters.weights is None else np.float64
    sums = np.column_stack([voters.totals(column) for column in targets.T]).astype(precision)
    truths = targets[anchors].astype(precision)
    width = _WIDTH
    distances, groups = voters.nearest(asked, voters.strata[anchors], width + 1, scheduler)
    own = groups == voters.of_row[anchors, None]
    own = own if voters.weights is None else own * voters.weights[anchors, None]
    sizes = np.where(groups >= 0, voters.sizes[groups] - own, 0).astype(precision)
    means = (sums[groups] - own[..., None] * truths[:, None]) / sizes.clip(1)[..., None]
    nearest = np.fmin.reduce(np.where(sizes > 0, distances, np.nan), axis=1, keepdims=True)
    distances = np.fmax(distances - nearest, 0)
    neighbourhoods = Neighbourhoods.of(distances.reshape(1, -1), sizes, means, truths, importances)
    spread = np.mean(distances.max(axis=1)) or 1
    best = max(_tried(neighbourhoods, each / spread) for each in _SHARPNESSES)
    gain, sharpness, trust = max(
        best, *(_tried(neighbourhoods, best[1] * each) for each in (0.71, 1.41))
    )
    # If the farther half still has a large say, more neighbours will steady the vote.
    votes = sizes * np.exp(-sharpness * distances)
    if np.mean(votes[:, width // 2 :].sum(axis=1) / votes.sum(axis=1).clip(1e-30)) > _CROWDED:
        width *= 3
    # As in James and Stein's estimator, a gain that chance could give earns no trust.
    evidence = len(anchors) if voters.weights is None else effective_rows(importances)
    chance = 2 * (freedom + 1) * (1 - gain) / evidence
    trust *= max(0.0, 1 - chance / gain) if gain > 0 else 0.0
    return VoteRule(width, False, partial(softmax, sharpness), trust)


def _tried(neighbourhoods: Neighbourhoods, sharpness: float) -> tuple[float, float, float]:
    """The share of the error that goes at the best trust; the sharpness; and that trust."""
    error, _, square = loss(neighbourhoods, np.array([sharpness]))
    whole = float(neighbourhoods.importances @ np.square(neighbourhoods.truths).sum(axis=1))
    agreement = (whole + square - error) / 2
    if not (agreement > 0 and square > 0):
        return 0.0, sharpness, 0.0
    trust = min(1.0, agreement / square)
    return (2 * trust * agreement - trust**2 * square) / whole, sharpness, trust
