"""Other causes of a term's small p-value, looked for before the verdict claims an effect."""

from dataclasses import replace
from typing import NamedTuple

from ...engine.scheduler import Scheduler
from ...table import Name
from .anova import Anova, Partition, Study, one_way
from .linear_model import Hypothesis
from .permutations import LEVEL
from .strata import Strata

# So many shuffles settle most checks. With a true p-value of 5%, they give one as low as the first
# bound, or above the second, less than once in a hundred times.
_FIRST_LOOK, _UNSETTLED = 99, (0.01, 0.12)


class Checks(NamedTuple):
    adjusted: Hypothesis  # the same term, given the later terms too
    curved: tuple[Name, ...] = ()  # numbers whose curves leave the term no effect
    uneven: bool = False  # its groups' spreads differ
    strong_parts: bool = False  # two or more parts of an interaction have effects of their own


def check(
    study: Study,
    partition: Partition,
    adjusted: list[Hypothesis],
    tests: list[Hypothesis],
    scheduler: Scheduler,
) -> dict[Hypothesis, Checks]:
    """`adjusted` has a hypothesis for every term, tested or not."""
    design = study.design
    holds = [partition.effects[each].significance.p_value <= LEVEL for each in adjusted]
    found = {test: Checks(adjusted[test.tested[0]]) for test in tests}
    claims = {test: found[test].adjusted for test in tests if holds[test.tested[0]]}
    first = replace(study, permutations=min(_FIRST_LOOK, study.permutations))
    p_values = given_curves(first, list(claims.values()), scheduler)
    if study.permutations > _FIRST_LOOK:
        again = [each for each, p in p_values.items() if _UNSETTLED[0] < p <= _UNSETTLED[1]]
        p_values |= given_curves(study, again, scheduler)
    doubted = [each for each, p_value in p_values.items() if p_value > LEVEL]
    for test, own in claims.items():
        term = test.tested[0]
        curved = [design.names[at] for at in design.numbers if at in own.given and own in doubted]
        parts = [at for at in range(len(holds)) if holds[at] and design.is_part(at, term)]
        found[test] = Checks(own, tuple(curved), _is_uneven(study, term, scheduler), len(parts) > 1)
    return found


def given_curves(
    study: Study, tests: list[Hypothesis], scheduler: Scheduler
) -> dict[Hypothesis, float]:
    """The p-values of the tests that are given a number, if its effect may be a curve.

    Gower's distance bends even a straight effect. A slope leaves the bend in the residual, where
    any term that goes with the number would take it for its own.
    """
    design, curves = study.design.with_curves()
    wider = {
        test: test._replace(given=(*test.given, *own))
        for test in tests
        if (own := [curves[at] for at in test.given if at in curves])
    }
    if not wider:
        return {}
    effects = Anova(replace(study, design=design), scheduler).partition([*wider.values()]).effects
    return {test: effects[own].significance.p_value for test, own in wider.items()}


def _is_uneven(study: Study, term: int, scheduler: Scheduler) -> bool:
    variables = study.design.terms[term]
    if len(variables) > 1 or not study.design.is_grouping(variables):
        return False
    groups = study.design.cells(variables)
    return (
        Strata(study.strata).span_groups(groups) and one_way(study, groups, scheduler)[2] <= LEVEL
    )
