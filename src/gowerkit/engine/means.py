"""The mean distance over all pairs of rows, from sorted values instead of pairs."""

from dataclasses import replace
from typing import Any

import numpy as np

from .fill import fill
from .layout import pack
from .scheduler import Scheduler
from .terms import ARC, BIT_SET, LABEL, LIST_SET, PRECISE, SPAN, Term

SAMPLED_SETS = 2000


def mean_distance(terms: list[Term]) -> float:
    """One variable's mean partial distance over the pairs that it can compare, else NaN."""
    total = compared = 0.0
    for term in terms:
        first = term.planes[0]
        known = len(first) - int(np.count_nonzero(np.isnan(first)))
        absent = int(np.count_nonzero(first == 0)) if term.asymmetric else 0
        compared += term.presence * (_pairs(known) - _pairs(absent))
        if known > 1:
            total += term.weight * _sum_of_gaps(term, known, absent)
    return float(total / compared) if compared else np.nan


def _pairs(rows: Any) -> Any:
    return rows * (rows - 1.0) / 2


def _sum_of_gaps(term: Term, known: int, absent: int) -> float:
    """The sum of gap / cap over all pairs of the `known` rows that have a value."""
    first = term.planes[0]
    if term.form == LABEL:
        counts = np.bincount(first[first == first].astype(np.intp)).astype(float)
        return float(_pairs(known) - np.sum(_pairs(counts)))
    if term.form in (BIT_SET, LIST_SET):
        return float(absent * (known - absent) + _pairs(known - absent) * _mean_of_sets(term))
    if term.form == PRECISE:
        points = np.sort(first + 1j * term.planes[1])[:known]
        steps = np.diff(points.real) + np.diff(points.imag)
    else:
        points = np.sort(first)[:known]
        with np.errstate(over="ignore"):
            steps = np.diff(points)
    if term.form == SPAN:
        lows, counts = np.unique(points, return_counts=True)
        highs = np.unique(term.planes[1])[: len(lows)]
        lower = np.cumsum(counts) - counts
        return float(counts @ (lows * lower - highs * (known - lower - counts)) / term.cap)
    # Steps beyond the cap count as the cap, so shortening them keeps all gaps and all digits.
    steps /= term.cap
    if term.form != ARC:
        np.minimum(steps, 1.0, out=steps)
    below = np.arange(1.0, known)
    total = float(np.einsum("i,i,i", steps, below, below[::-1]))
    if steps.sum() <= 1 + 1e-15:
        return total
    line = np.concatenate(([0.0], np.cumsum(steps)))
    far = np.searchsorted(line, line - 1)
    excess = float(np.sum(far * (line - 1) - np.concatenate(([0.0], np.cumsum(line)))[far]))
    return total - excess * (2 if term.form == ARC else 1)


def _mean_of_sets(term: Term) -> float:
    """The mean gap between non-empty sets: exact for few, else from a seeded sample."""
    rows = np.flatnonzero(term.planes[0] > 0)
    if len(rows) < 2:
        return 0.0
    if len(rows) > SAMPLED_SETS:
        rows = np.random.default_rng(0).choice(rows, SAMPLED_SETS, replace=False)
    packed = pack([replace(term, weight=1.0, presence=1.0)], rows)
    gaps = np.empty(int(_pairs(len(rows))))
    fill(packed, packed, gaps, np.nan, Scheduler(1))
    return float(gaps.mean())
