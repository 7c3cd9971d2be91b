"""From a table to the weighted terms that the engine scores."""

from collections import Counter
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from ..engine.fill import fill_pairs
from ..engine.forms import FORMS, Label
from ..engine.layout import pack
from ..engine.passes import by_column
from ..engine.scheduler import Scheduler
from ..engine.terms import FILL_STEPS, Floats, Integers, Term
from ..table import Name

Values = dict[Name, Any]  # what each variable's kind has read from one table
Variables = dict[Name, list[Term]]  # each variable's terms, at weight 1


def averaged(terms: list[Term], mean: float | None) -> list[Term]:
    """A variable's terms, filled in place so that a gap counts at `mean` if there is one."""
    if mean is not None:
        share = mean / sum(term.weight for term in terms)
        for term in terms:
            term.fill = share * term.cap
            if term.form.is_label:
                term.fill = round(term.fill * FILL_STEPS) / FILL_STEPS
    return terms


def distinct(terms: list[Term]) -> list[Term]:
    """A variable's terms, under which a gap is a value of its own."""
    first = terms[0]
    gaps = first.missing()
    if first.form.is_label:
        code = first.codes + 1
        return [replace(first, planes=(np.where(gaps, code, first.planes[0]),), codes=code)]
    # A further term compares "is missing". It takes over the denominator where it can, since a
    # constant denominator is cheaper.
    if first.asymmetric:
        return [*terms, Term(Label, (gaps.astype(float),), asymmetric=True)]
    return [
        *(replace(term, presence=0.0) for term in terms),
        Term(Label, (gaps.astype(float) + 1,), codes=2),
    ]


def weigh(variables: Mapping[Name, list[Term]], weights: Mapping[Name, float]) -> list[Term]:
    """Scale the variables' terms in place, and put them in their order of summing."""
    # Only ratios of weights matter. Taking the labels' usual one as 1 lets the kernel count them.
    heaviest = max(weights[name] for name in variables)
    usual = Counter(
        weights[name]
        for name, terms in variables.items()
        if terms[-1].form.is_label and weights[name] > heaviest * 1e-6
    )
    unit = max(usual, key=usual.__getitem__, default=heaviest)
    for name, terms in variables.items():
        for term in terms:
            term.weight *= weights[name] / unit
            term.presence *= weights[name] / unit
    return sorted(
        (term for terms in variables.values() for term in terms),
        key=lambda term: (not term.is_counted, FORMS.index(term.form.summed_as or term.form)),
    )


def pair_distances(
    x: list[Term], y: list[Term], x_rows: Integers | None = None, y_rows: Integers | None = None
) -> Floats:
    """Distances between the listed rows of two encoded tables, pair by pair."""
    return fill_pairs(pack(x, x_rows), pack(y, y_rows), Scheduler(1))


def taken(variables: Variables, rows: Integers, scheduler: Scheduler | None = None) -> Variables:
    def take(name: Name) -> list[Term]:
        return [term.take(rows) for term in variables[name]]

    return by_column(take, variables, len(rows), scheduler)


def weighed_copy(variables: Variables, weights: Mapping[Name, float]) -> list[Term]:
    """`weigh` for the variables that have a weight, which leaves their terms as they are."""
    copies = {name: [copy(term) for term in variables[name]] for name in weights if weights[name]}
    return weigh(copies, weights) if copies else []


def joined(variables: Variables, units: Mapping[Name, tuple[Name, ...]]) -> Variables:
    """Each group as one variable, whose members count alike."""
    return {
        unit: weighed_copy(variables, dict.fromkeys(members, 1.0))
        for unit, members in units.items()
    }
