"""The probability that a pair is a duplicate, learnt by expectation-maximisation (EM).

With only duplicates and strangers, EM calls the most alike pairs duplicates even if there are
none. So there are further classes of look-alikes, such as households. Each agrees on some
variables as duplicates do, and on the others as strangers do. And there can only be so many
duplicates for each anchor.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._util.distinct import distinct_rows, one_row_each
from ...engine.terms import Floats, Integers, Mask
from .evidence import Pairs, Variables
from .levels import LEVELS, MISSING, Levels

# Tuned on the same lists as the constants of evidence.py.
_PRIOR_PAIRS, _PRIOR_PAIRS_A_RECORD = 10, 0.01  # what the rates before learning count as
_OTHERS_AN_ANCHOR = 3
_SUPPORT_QUANTILES = (0.1, 0.3, 0.6)  # of the anchors, for the edges of the bands of support
_MOST_CLASSES = 40
_AGREEING = 0.5  # evidence
_LEAST_CLASS = 0.2  # as a share of the duplicates; fewer look-alikes are damaged duplicates
_ROUNDS = 10
_NEVER = -1e4  # a log-odds


class Posteriors(NamedTuple):
    log_odds: Floats  # of being duplicates
    support: Floats  # the evidence apart from names
    class_sizes: Floats  # how many of the pairs each class of look-alikes has


@dataclass(frozen=True)
class Model:
    variables: Variables
    rates: Floats  # m, [variable, level]
    log_priors: Floats  # of being duplicates, within a table and across the two
    shared: Mask  # [class, variable]: what each class of look-alikes agrees on
    class_log_priors: Floats
    support_edges: Floats
    discounts: Floats  # in each band, of the pairs that are no anchors

    def evidence(self, pairs: Pairs) -> Floats:
        return self.variables.evidence(self.rates, pairs.levels, pairs.rarities)

    def posteriors(self, pairs: Pairs) -> Posteriors:
        evidence, are_names = self.evidence(pairs), self.variables.are_names
        others = np.zeros((1 + len(self.shared), len(pairs.first)), np.float32)
        for own, shared, prior in zip(others[1:], self.shared, self.class_log_priors, strict=True):
            own[:] = evidence[shared].sum(axis=0) + prior
            if shared[are_names].all():  # such an anchor has moved house
                own[pairs.are_anchors] = _NEVER
        largest = others.max(axis=0)
        others = np.exp(others - largest)
        total = others.sum(axis=0)
        prior = self.log_priors.take(pairs.are_across)
        log_odds = evidence.sum(axis=0) + prior - largest - np.log(total)
        sizes = (others[1:] * (probability(-log_odds) / total)).sum(axis=1)
        return Posteriors(log_odds, evidence[~are_names].sum(axis=0), sizes)

    def probabilities(self, pairs: Pairs, log_odds: Floats, support: Floats) -> Floats:
        discounts = self.discounts[_bands(self.support_edges, support, pairs.are_across)]
        return probability(log_odds) * np.where(pairs.are_anchors, 1, discounts)


def probability(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * log_odds))


def fit_model(variables: Variables, pairs: Pairs, all_pairs: Floats, share: float) -> Model:
    """`pairs` are that share of the candidates, among `all_pairs` within and across the tables."""
    log_pairs = np.log(np.maximum(1, all_pairs) * share)
    prior = (_PRIOR_PAIRS + _PRIOR_PAIRS_A_RECORD * variables.records) * variables.prior_rates
    weights = pairs.are_anchors.astype(float)
    shared, sizes = _look_alikes(variables, _rates(pairs.levels, weights, share * prior), pairs)
    for _ in range(_ROUNDS):
        # Without names to hold it, EM would drift from duplicates to near neighbours.
        learnt = weights * pairs.are_anchors if variables.are_names.all() else weights
        model = Model(
            variables,
            _rates(pairs.levels, learnt, share * prior),
            np.log(np.bincount(pairs.are_across, weights, 2) + share / 2) - log_pairs,
            shared[sizes > 0],
            np.log(sizes[sizes > 0]) - np.logaddexp(*log_pairs),
            support_edges=np.empty(0),
            discounts=np.ones(2),
        )
        log_odds, support, sizes = model.posteriors(pairs)
        weights = probability(log_odds)
        model = _discounted(model, pairs, weights, support)
        shared, sizes = model.shared, sizes - _LEAST_CLASS * weights.sum()
        weights = model.probabilities(pairs, log_odds, support)
    return model


def _rates(levels: Levels, weights: Floats, prior: Floats) -> Floats:
    counts = prior + np.array([np.bincount(own, weights, LEVELS) for own in levels])
    counts[:, MISSING] = 0
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def _look_alikes(variables: Variables, rates: Floats, pairs: Pairs) -> tuple[Mask, Floats]:
    """The sets of variables that the most pairs agree on, and how many pairs that is."""
    evidence = variables.evidence(rates, pairs.levels, pairs.rarities)
    agree = evidence > _AGREEING
    if not agree.size:
        return agree.T, np.empty(0)
    patterns = distinct_rows(((own, 2) for own in agree), agree.shape[1])
    plausible = probability(evidence.clip(-1).sum(axis=0) - np.log(variables.records))
    shared = agree[:, one_row_each(patterns)].T
    sizes = np.bincount(patterns, plausible * ~pairs.are_anchors).astype(float)
    sizes[(shared.sum(axis=1) < 2) | shared.all(axis=1)] = 0
    commonest = np.argsort(-sizes, kind="stable")[:_MOST_CLASSES]
    return shared[commonest], sizes[commonest]


def _discounted(model: Model, pairs: Pairs, weights: Floats, support: Floats) -> Model:
    """Duplicates with a damaged name have the same support as anchors, and look-alikes have less.
    So a band of support is discounted if it has too few anchors for its other pairs."""
    anchored = weights * pairs.are_anchors
    sure = support[anchored > 0.5]
    edges = np.quantile(sure, _SUPPORT_QUANTILES) if len(sure) else np.empty(0)
    bands, count = _bands(edges, support, pairs.are_across), 2 * len(edges) + 2
    allowed = _OTHERS_AN_ANCHOR * (np.bincount(bands, anchored, count) + 0.5 * (len(sure) > 1))
    others = np.bincount(bands, weights - anchored, count).clip(1e-9)
    # Squared, since a large excess is a sign that none of them is a duplicate.
    return replace(model, support_edges=edges, discounts=np.minimum(1, allowed / others) ** 2)


def _bands(edges: Floats, support: Floats, are_across: Mask) -> Integers:
    return 2 * edges.searchsorted(support, "right") + are_across
