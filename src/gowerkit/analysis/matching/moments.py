"""One covariate's means, standardised differences and variance ratios, as MatchIt computes them.

The measures are those of Austin (2009), "Balance diagnostics for comparing the distribution of
baseline covariates between treatment groups in propensity-score matched samples".
"""

import math
from typing import NamedTuple

import numpy as np

from ..._util.result_table import Row
from ...engine.terms import Floats, Integers, Mask

MEANS = "recipients", "donors", "served", "matched"
_ROUNDING = 1e-14  # of the largest value; means that are closer count as equal


class Group(NamedTuple):
    """Rows of the two tables laid end to end. Each stands for so many `copies`, at least one."""

    rows: Integers | slice
    weights: Floats
    copies: Floats


class Design(NamedTuple):
    """The groups of `MEANS`, or the first two; and a recipient, donor and weight for each pair."""

    groups: list[Group]
    recipients: Integers
    donors: Integers
    weights: Floats

    @classmethod
    def of(cls, ours: Floats, theirs: Floats, indices: Integers | None) -> "Design":
        """From the row weights. A recipient's donors share its weight, whatever their own."""
        cut, copies = len(ours), ours.clip(1)
        groups = [Group(slice(cut), ours, copies), Group(slice(cut, None), theirs, theirs.clip(1))]
        if indices is None:
            return cls(groups, np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))
        made = indices >= 0
        counts, recipients, donors = made.sum(axis=1), made.nonzero()[0], indices[made]
        weights = ours[recipients] / counts[recipients]
        used, numbers = np.unique(donors, return_inverse=True)
        groups.append(Group(slice(cut), ours * (counts > 0), copies))
        uses = np.bincount(numbers, weights).astype(float)
        groups.append(Group(used + cut, uses, np.ones(len(used))))
        return cls(groups, recipients, donors + cut, weights)


class _Moments(NamedTuple):
    weight: float
    mean: float
    spread: float  # the mean square about the mean
    freedom: float  # (n - 1) / n, or its equal for weights

    @classmethod
    def of(cls, values: Floats, known: Mask, group: Group) -> "_Moments":
        values, weights = values[group.rows], group.weights * known[group.rows]
        if not (total := float(weights.sum())):
            return cls(0.0, math.nan, math.nan, math.nan)
        shares = weights / total
        mean = float((shares * values).sum())
        spread = float((shares * (values - mean) ** 2).sum())
        return cls(total, mean, spread, 1 - float((shares**2 / group.copies).sum()))


def compare(values: Floats, known: Mask, design: Design, is_binary: bool) -> Row:
    """`values` have 0 where they are not `known`."""
    groups = [_Moments.of(values, known, group) for group in design.groups]
    rounding = _ROUNDING * float(abs(values).max())
    spreads = np.array([0.0 if each.spread <= rounding**2 else each.spread for each in groups])
    row: Row = {}
    with np.errstate(invalid="ignore", divide="ignore"):
        variances = spreads / [1.0 if is_binary else each.freedom for each in groups]
        unit = np.sqrt(variances[0] if variances[0] > 0 else _pooled(groups[:2], is_binary))
        for at, stage in zip(range(0, len(groups), 2), ("before", "after"), strict=False):
            row[MEANS[at]], row[MEANS[at + 1]] = groups[at].mean, groups[at + 1].mean
            difference = groups[at].mean - groups[at + 1].mean
            row[stage] = 0.0 if abs(difference) <= rounding else float(difference / unit)
        for at, stage in zip(range(0, len(groups), 2), ("before", "after"), strict=False):
            ratio = math.nan if is_binary else float(variances[at] / variances[at + 1])
            row[f"ratio_{stage}"] = ratio
    return row


def _pooled(groups: list[_Moments], is_binary: bool) -> np.float64:
    """The variance within both groups, which serves where the recipients have none."""
    weights, _, spreads, freedoms = np.transpose(groups)
    shares = weights / weights.sum()
    freedom = 1.0 if is_binary else 1 - (shares**2 * (1 - freedoms)).sum()
    return np.float64((shares * spreads).sum() / freedom)


def paired_z(values: Floats, known: Mask, design: Design) -> float:
    """The sum of the recipients' differences from their donors, in standard deviations of that sum
    if each difference were as likely to have the other sign."""
    ours, theirs = design.recipients, design.donors
    gaps = (values[ours] - values[theirs]) * known[ours] * known[theirs] * design.weights
    return float(gaps.sum() / (np.sqrt((np.bincount(ours, gaps) ** 2).sum()) or 1))
