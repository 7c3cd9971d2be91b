"""From a table to the weighted terms that the engine scores."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..columns import Kind
from ..engine.fill import fill_pairs
from ..engine.layout import pack
from ..engine.scheduler import Scheduler
from ..engine.terms import BIT_SET, INTERVAL, LABEL, LIST_SET, PRECISE, Floats, Integers, Term
from ..table import Name

Values = dict[Name, Any]  # what each variable's kind has read from one table

# The order of summing must follow from the metric alone, and these forms depend on the values.
_SAME_PLACE = {PRECISE: INTERVAL, LIST_SET: BIT_SET}


def variable_terms(kind: Kind, values: Any, reference: Any, missing: str) -> list[Term]:
    """One variable's terms, at weight 1."""
    terms = kind.encode(values, reference)
    if missing == "skip":
        return terms
    first = terms[0]
    gaps = np.isnan(first.planes[0])
    if first.form == LABEL:
        code = first.codes + 1
        return [replace(first, planes=(np.where(gaps, code, first.planes[0]),), codes=code)]
    # A further term compares "is missing". It takes over the denominator where it can, since a
    # constant denominator is cheaper.
    if first.asymmetric:
        return [*terms, Term(LABEL, (gaps + 0.0,), asymmetric=True)]
    return [*(replace(term, presence=0.0) for term in terms), Term(LABEL, (gaps + 1.0,), codes=2)]


def weigh(variables: Mapping[Name, list[Term]], weights: Mapping[Name, float]) -> list[Term]:
    """Scale the variables' terms in place, and put them in their order of summing."""
    # Only ratios of weights matter. Taking the labels' usual one as 1 lets the kernel count them.
    heaviest = max(weights[name] for name in variables)
    usual = Counter(
        weights[name]
        for name, terms in variables.items()
        if terms[-1].form == LABEL and weights[name] > heaviest * 1e-6
    )
    unit = max(usual, key=usual.__getitem__, default=heaviest)
    for name, terms in variables.items():
        for term in terms:
            term.weight *= weights[name] / unit
            term.presence *= weights[name] / unit
    return sorted(
        (term for terms in variables.values() for term in terms),
        key=lambda term: (not term.is_counted, _SAME_PLACE.get(term.form, term.form)),
    )


def pair_distances(
    x: list[Term], y: list[Term], x_rows: Integers | None = None, y_rows: Integers | None = None
) -> Floats:
    """Distances between the listed rows of two encoded tables, pair by pair."""
    return fill_pairs(pack(x, x_rows), pack(y, y_rows), Scheduler(1))
