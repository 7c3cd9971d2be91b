"""What the tests mean, in sentences."""

import math

from ..._util.result_table import counted
from ...errors import listing
from ...table import Name
from .anova import Partition
from .checks import Checks
from .linear_model import Hypothesis
from .permutations import LEVEL, Significance


def for_groups(found: Significance, r2: float, spread_p_value: float) -> str:
    if found.least > LEVEL:
        return _too_few(found)
    uneven = spread_p_value <= LEVEL
    if found.p_value > LEVEL:
        none = "No difference between the groups' centres was found"
        return none + (", but their spreads differ." if uneven else ".")
    differ = f"The groups differ, and account for {r2:.1%} of the variation."
    return differ + " Their spreads differ too, which can be the cause." * uneven


def for_terms(
    names: list[Name], partition: Partition, tests: dict[Hypothesis, Checks]
) -> list[str]:
    sentences, absent = [], []
    for test in tests:
        sentence = _for_term(names, partition, test, tests[test])
        sentences += [sentence] if sentence else []
        absent += [] if sentence else [names[test.tested[0]]]
    if absent:
        beyond = " beyond the other terms" * all(
            len(test.given) == len(names) - 1 > 0 for test in tests
        )
        sentences.append(f"No effect{beyond} was found for {listing(absent, len(absent))}.")
    tested = {test.tested[0] for test in tests}
    if skipped := [name for at, name in enumerate(names) if at not in tested]:
        sentences.append(f"Parts of an interaction get no marginal test: {listing(skipped)}.")
    if partition.residual < 0:
        sentences.append(
            "The residual is negative, as these distances fit no map, so F and the shares mislead: "
            "test the distances' square roots."
        )
    return sentences


def _for_term(names: list[Name], partition: Partition, test: Hypothesis, checks: Checks) -> str:
    """Nothing, if the term was tested and no effect was found."""
    name, effect = repr(names[test.tested[0]]), partition.effects[test]
    found, given = effect.significance, listing(names[at] for at in test.given)
    if not effect.df:
        return (
            f"{name} {f'adds nothing to {given}' if given else 'does not vary'}, and has no test."
        )
    if math.isnan(found.p_value):
        return f"{name} has no test, as the strata leave nothing to compare it with."
    if found.least > LEVEL:
        return _too_few(found, f" for {name}")
    later = listing(names[at] for at in checks.adjusted.given if at not in test.given)
    holds = partition.effects[checks.adjusted].significance.p_value <= LEVEL
    if found.p_value > LEVEL:
        is_hidden = later and holds and not checks.curved
        return f"{name} shows an effect only after allowing for {later}." if is_hidden else ""
    share = f"{partition.r2(effect.sum_of_squares):.1%} of the variation"
    if checks.curved or (later and not holds):
        cause = f"a curved effect of {listing(checks.curved)}" if checks.curved else later
        return f"{name} goes with {share}, but no effect was found after allowing for {cause}."
    claim = f"{name} has an effect, and accounts for {share}{f' beyond {given}' * bool(given)}"
    if checks.uneven:
        return f"{claim}; its groups' spreads differ too, which can be the cause."
    if checks.strong_parts:
        return f"{claim}; its parts have effects too, which can be the cause."
    return f"{claim}."


def _too_few(found: Significance, subject: str = "") -> str:
    if not found.exact:
        return f"With so few permutations no p-value{subject} can be below {found.least:.2g}."
    return (
        f"The {'strata' if found.of_strata else 'rows'} have only "
        f"{counted(found.permutations + 1, 'arrangement')}, so no p-value{subject} smaller than "
        f"{found.least:.2g} is possible."
    )
