"""Weights for the variables that go with others, as only those can share a grouping of the rows.

Each variable's balanced weight is multiplied by the square root of its mutual information with the
rest. Variables that all but repeat each other, as a city does its country, are no evidence for
each other, and share one weight.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._util.sampling import fixed_sample
from ..columns import Kind
from ..engine.scheduler import spans
from ..engine.terms import Floats, Integers, Mask
from ..table import Name
from .binning import Codes, Feature, HasTag, Intervals, Modes, choose_features, codes_of, one_hot
from .encoding import Values
from .weights import Weights, summing_to_one

SAMPLED_ROWS = 5000

# Standard errors of shared information that chance does not reach. Rules of thumb.
_ALL_PAIRS, _MEAN_PAIR, _ONE_PAIR = 4, 0.5, 10
# Tuned on two thirds of 38 labelled UCI tables, and on the simulations in benchmarks/mixtures.py.
_COARSE_BINS = 6
# The share of the lesser entropy that repeating columns have in common. Cutting numbers into bins
# loses some, so for them it is lower: it stands for a correlation of about 0.96.
_REPEATED_NUMBERS, _REPEATED_LABELS = 0.6, 0.9
_SHARING = 0.8  # below 1, so that repeated columns still win where there is nothing else
_REPEATS_COUNT = 0.02  # of their information, for the same reason
_FLOOR = 0.002  # nats, so that a table without structure gets about balanced weights
_MOST_PARTNERS = 256  # features, against which all are measured


class Structure(NamedTuple):
    features: list[Feature]
    codes: Codes
    information: Floats  # that each feature shares with the others, beyond chance
    shares: Floats  # how many columns each counts as: less than 1 if others repeat it
    is_dependent: bool  # whether any columns go together, beyond doubt

    @classmethod
    def of(cls, kinds: Mapping[Name, Kind], sample: Values) -> "Structure":
        """From the values of at most `SAMPLED_ROWS` rows."""
        first = next(iter(sample))
        features = choose_features(kinds, sample, rows := len(kinds[first].gaps(sample[first])))
        if not features:
            return cls([], np.empty((0, rows), np.int8), np.empty(0), np.empty(0), False)
        fine = codes = codes_of(features, kinds, sample)
        numbers = {name: at for at, name in enumerate({each.name: 0 for each in features})}
        variables = np.array([numbers[each.name] for each in features])
        is_mode = np.array([isinstance(each, Modes) for each in features])
        is_number = np.array([type(each) is Intervals and each.bins > 3 for each in features])
        codes = np.array(
            [_coarse(own) if cut else own for own, cut in zip(codes, is_number, strict=True)]
        )
        partners = np.flatnonzero(~is_mode)
        partners = partners[np.sort(fixed_sample(len(partners), _MOST_PARTNERS))]
        shared, errors = _mutual_information(codes, partners)
        entropies = np.array([_entropy(own) for own in codes])
        limits = np.where(
            is_number[:, None] | is_number[partners], _REPEATED_NUMBERS, _REPEATED_LABELS
        )
        is_other = (variables[:, None] != variables[partners]) & ~is_mode[:, None]
        repeats = is_other & (shared > limits * np.minimum(entropies[:, None], entropies[partners]))
        evidence = shared.clip(0) * is_other * np.where(repeats, _REPEATS_COUNT, 1)
        strengths = np.array([f.depth**2 if isinstance(f, Modes) else 1 for f in features])
        parts = np.bincount(variables, ~is_mode)[variables]
        is_dependent = _is_beyond_chance(shared[is_other], errors[is_other])
        if not is_dependent:
            # Only now may a column's words vouch for each other, or one text could outvote all.
            vouch = (shared > _ONE_PAIR * errors) & _found_together(features, codes, partners)
            evidence += shared * vouch
            parts[vouch.any(axis=1)] = 1
        return cls(
            features,
            fine,
            np.where(is_mode, entropies * strengths, evidence.sum(axis=1)),
            (1 + repeats.sum(axis=1)) ** -_SHARING / np.sqrt(parts) * strengths,
            is_dependent,
        )

    @property
    def parts(self) -> Counter[Name]:
        """Each variable's number of features, other than its modes."""
        return Counter(each.name for each in self.features if not isinstance(each, Modes))

    @property
    def factors(self) -> Weights:
        """What each variable's balanced weight is multiplied by."""
        information, squares = defaultdict[Name, float](float), defaultdict[Name, float](float)
        for feature, own, share in zip(self.features, self.information, self.shares, strict=True):
            information[feature.name] += own
            squares[feature.name] += share**2 * (not isinstance(feature, Modes))
        return {
            name: math.sqrt((own + _FLOOR) * squares[name]) for name, own in information.items()
        }

    def weights(self, balanced: Weights) -> Weights:
        factors = self.factors
        return summing_to_one(
            {name: own * factors.get(name, math.sqrt(_FLOOR)) for name, own in balanced.items()}
        )


def _found_together(features: list[Feature], codes: Codes, partners: Integers) -> Mask:
    """[feature, partner]: two words or tags that more rows share than chance would have it."""
    is_tag = np.array([isinstance(each, HasTag) for each in features])
    held = ((codes == 1) & is_tag[:, None]).astype(np.float32)
    expected = np.outer(held.mean(axis=1), held[partners].sum(axis=1))
    is_self = np.arange(len(features))[:, None] == partners
    return np.asarray((held @ held[partners].T > expected) & ~is_self)


def _coarse(codes: Codes) -> Codes:
    counts = np.bincount(codes + 1)[1:]
    middles = (np.cumsum(counts) - counts / 2) / max(1, counts.sum())
    merged = np.unique((middles * _COARSE_BINS).astype(int), return_inverse=True)[1]
    return np.append(merged, -1).astype(np.int8)[codes]


def _entropy(codes: Codes) -> float:
    counts = np.bincount(codes + 1)[1:]
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))


def _mutual_information(codes: Codes, partners: Integers) -> tuple[Floats, Floats]:
    """[feature, partner], over the rows that have both and less what chance gives (Miller, 1955);
    and its standard error if the two are unrelated."""
    bins = codes.max(axis=1).clip(0).astype(np.intp) + 1
    theirs, their_bins = one_hot(codes[partners], bins[partners]), bins[partners]
    shared, errors = np.empty((2, len(codes), len(partners)))
    for start, stop in spans(len(codes), _MOST_PARTNERS // 4):
        own_bins = bins[start:stop]

        def by_feature(cells: Any, axis: int, own_bins: Integers = own_bins) -> Floats:
            sizes = (own_bins, their_bins)[axis]
            return np.add.reduceat(cells, np.cumsum(sizes) - sizes, axis, float)

        joint = one_hot(codes[start:stop], own_bins).T @ theirs
        down, across = by_feature(joint, 1), by_feature(joint, 0)
        rows = by_feature(down, 0).clip(1)
        total = by_feature(by_feature(_x_log_x(joint), 1), 0) + _x_log_x(rows)
        total -= by_feature(_x_log_x(down), 0) + by_feature(_x_log_x(across), 1)
        freedom = (by_feature(down > 0, 0) - 1).clip(0) * (by_feature(across > 0, 1) - 1).clip(0)
        shared[start:stop] = (total - freedom / 2) / rows
        errors[start:stop] = np.sqrt(freedom / 2) / rows
    return shared, errors


def _x_log_x(counts: Any) -> Floats:
    return np.asarray(counts * np.log(counts.clip(1), dtype=float))


def _is_beyond_chance(shared: Floats, errors: Floats) -> bool:
    """In all pairs together, each listed twice, or in one. The limits allow for sparse counts."""
    scores = shared[errors > 0] / errors[errors > 0]
    together = scores.sum() / np.sqrt(2 * max(1, len(scores)))
    return bool(
        len(scores)
        and ((together > _ALL_PAIRS and scores.mean() > _MEAN_PAIR) or scores.max() > _ONE_PAIR)
    )
