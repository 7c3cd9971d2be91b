"""The mean distance over all pairs of rows, from sorted values instead of pairs."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .fill import fill
from .layout import pack
from .scheduler import Scheduler, spans
from .terms import PRESENT, Floats, Integers, Term

Sampler = Callable[[Integers], Integers]  # from the rows with a value, some in random order

_SAMPLED_PAIRS = 4_000_000  # a rule of thumb


def mean_distance(terms: list[Term], sample: Sampler, counts: Floats | None = None) -> float:
    """One variable's mean partial distance over the pairs that it can compare, else NaN.

    `counts`, indexed [term, row], is how many rows each stands for.
    """
    total = compared = 0.0
    for at, term in enumerate(terms):
        own, missing = None if counts is None else counts[at], term.missing()
        known = term.take(~missing) if missing.any() else term
        if own is not None:
            own = own[~missing]
        absent = _count(known.planes[0] == 0, own) if term.asymmetric else 0
        present = (known.rows if own is None else own.sum()) - absent
        compared += term.presence * (_pairs(present) + present * absent)
        if not term.form.on_a_line:
            among = _sampled_mean(
                term, sample(np.flatnonzero(term.states(term.planes[0]) == PRESENT))
            )
            total += term.weight * (present * absent + _pairs(present) * among)
        elif present + absent > 1:
            total += term.weight * term.form.sum_of_gaps(known, own)
    return float(total / compared) if compared else np.nan


def _count(chosen: Any, counts: Floats | None) -> float:
    return float(np.count_nonzero(chosen) if counts is None else counts[chosen].sum())


def _pairs(rows: float) -> float:
    return rows * (rows - 1.0) / 2


def _sampled_mean(term: Term, rows: Integers) -> float:
    """The mean gap among all pairs of few rows, or within stretches of many."""
    if len(rows) < 2:
        return 0.0
    packed = pack([replace(term, weight=1.0, presence=1.0)], rows)
    total = pairs = 0.0
    for start, stop in spans(len(rows), 64 * -(-2 * _SAMPLED_PAIRS // (64 * len(rows)))):
        part, gaps = packed.part(start, stop), np.empty(int(_pairs(stop - start)))
        fill(part, part, gaps, np.nan, Scheduler(1))
        total, pairs = total + gaps.sum(), pairs + len(gaps)
    return total / pairs
