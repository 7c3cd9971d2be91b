"""A test for each two groups of a term, on their rows alone, with p-values adjusted together."""

from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from ..._util.blas import one_blas_thread
from ..._util.result_table import ResultTable, counted
from ...engine.arrays import Floats
from ...engine.scheduler import Scheduler
from ...errors import GowerError, Option, listing, suggestion
from .anova import Anova, Effect, Partition, Study, one_way
from .checks import given_curves
from .formula import columns_in, parse_terms
from .permutations import LEVEL
from .strata import Strata

_ADJUSTMENTS = {
    "holm": "adjusted by Holm's method",
    "bonferroni": "adjusted by Bonferroni's method",
    "fdr": "adjusted by Benjamini and Hochberg's method",
    "none": "not adjusted",
}
_MOST_NAMED = 8
# 40 shuffles a pair put the least adjusted p-value at half the level. The cap bounds the time.
_FOR_EACH_PAIR, _MOST_PERMUTATIONS = 40, 10_000


class Pairwise(ResultTable):
    """The result of `Permanova.pairwise`, with a row for each two groups.

    It prints as a table, iterates as dicts, gives a column by ``[field]``, and has `to_pandas`,
    `to_polars` and `to_dict`. The fields are term, first, second, rows, r2, statistic, p_value and
    p_adjusted. The p-values are NaN for a pair that cannot be tested.

    Attributes
    ----------
    verdict : str
        Which groups differ, by the adjusted p-values at the 5% level.

    Examples
    --------
    >>> table = {"x": [0, 1, 2, 3, 1, 2, 3, 4, 7, 8, 9, 9], "site": list("aaaabbbbcccc")}
    >>> [round(p, 3) for p in gk.permanova(table, "site").pairwise()["p_adjusted"]]
    [0.457, 0.086, 0.086]
    """

    formats = {"rows": ",", "r2": ".4f", "statistic": ".5g", "p_value": ".4g", "p_adjusted": ".4g"}

    def __init__(self, rows: list[dict[str, Any]], verdict: str, method: str) -> None:
        super().__init__(rows)
        self.verdict, self._method = verdict, method

    def _footer(self) -> list[str]:
        return [f"{counted(len(self), 'pair')}; {_ADJUSTMENTS[self._method]}.", self.verdict]


def compare_pairs(
    study: Study, term: Any, method: str, permutations: int | None, scheduler: Scheduler
) -> Pairwise:
    if not isinstance(method, str) or method not in _ADJUSTMENTS:
        raise GowerError(Option("adjust"), f" is {method!r}. {suggestion(method, _ADJUSTMENTS)}")
    design = study.design
    groups = {at: design.groups(design.terms[at]) for at in _chosen_terms(study, term)}
    pairs = [(at, *two) for at in groups for two in combinations(range(len(groups[at][1])), 2)]
    if not pairs:
        raise GowerError("All rows are in one group, so there is no pair to test.")
    enough = min(_FOR_EACH_PAIR * len(pairs), _MOST_PERMUTATIONS) - 1
    study = replace(study, permutations=permutations or max(study.permutations, enough))

    def compare(pair: tuple[int, int, int]) -> tuple[dict[str, Any], Effect]:
        at, (cells, names) = pair[0], groups[pair[0]]
        own = study.take(np.flatnonzero(np.isin(cells, pair[1:])))
        partition, p_value = _test_pair(own, at, scheduler.shared_by(len(pairs)))
        (effect,) = partition.effects.values()
        row = {"term": design.names[at], "first": names[pair[1]], "second": names[pair[2]]}
        return row | {
            "rows": len(own.rows),
            "r2": partition.r2(effect.sum_of_squares),
            "statistic": partition.statistic(effect),
            "p_value": p_value,
        }, effect

    with one_blas_thread():
        rows, effects = zip(*scheduler.map(compare, pairs), strict=True)
    adjusted = adjust(np.array([row["p_value"] for row in rows]), method)
    listed = [row | {"p_adjusted": p} for row, p in zip(rows, adjusted.tolist(), strict=True)]
    return Pairwise(listed, _verdict(listed, effects, method), method)


def adjust(p_values: Floats, method: str) -> Floats:
    """As R's p.adjust, which leaves NaN out of the count."""
    count = np.count_nonzero(~np.isnan(p_values))
    order, ranks = np.argsort(p_values)[:count], np.arange(1, count + 1)
    rising, adjusted = p_values[order], p_values.copy()
    if method == "holm":
        adjusted[order] = np.maximum.accumulate(rising * ranks[::-1])
    elif method == "fdr":
        adjusted[order] = np.minimum.accumulate((rising * count / ranks)[::-1])[::-1]
    elif method == "bonferroni":
        adjusted *= count
    return np.minimum(adjusted, 1)


def _chosen_terms(study: Study, given: Any) -> list[int]:
    design = study.design
    groupings = [at for at, term in enumerate(design.terms) if design.is_grouping(term)]
    if not groupings:
        raise GowerError(
            "No term is made of labels, so there are no groups to compare. To take a column's "
            "numbers for groups, write its term as 'factor(name)'."
        )
    if given is None:
        strata = Strata(study.strata).of_row
        wanted = [at for at in groupings if not _is_same(design.cells(design.terms[at]), strata)]
        fewest = min(len(design.terms[at]) for at in wanted or groupings)
        return [at for at in wanted or groupings if len(design.terms[at]) == fewest]
    columns = columns_in(design.terms)
    wanted_columns = [set(columns_in([term])) for term in parse_terms([given], columns)]
    found = [at for at in groupings if set(columns_in([design.terms[at]])) in wanted_columns]
    if not found:
        names = listing(design.names[at] for at in groupings)
        raise GowerError(f"{given!r} is no term made of labels. Choose from {names}.")
    return found


def _is_same(groups: Any, strata: Any) -> bool:
    return bool(groups.max() == strata.max() and not Strata(strata).span_groups(groups))


def _test_pair(study: Study, term: int, scheduler: Scheduler) -> tuple[Partition, float]:
    groups = study.groups()
    if groups is not None and len(groups) > 2:
        partition = one_way(study, groups, scheduler)[0]
    else:
        anova = Anova(study, scheduler)
        partition = anova.partition([anova.adjusted(term)])
    ((test, effect),) = partition.effects.items()
    p_value = effect.significance.p_value
    curved = given_curves(study, [test] if p_value <= LEVEL else [], scheduler.quiet())
    return partition, float(np.fmax(p_value, curved.get(test, p_value)))


def _verdict(rows: list[dict[str, Any]], effects: tuple[Effect, ...], method: str) -> str:
    differ = [row for row in rows if row["p_adjusted"] <= LEVEL]
    named = [f"{row['first']!r} and {row['second']!r}" for row in differ[:_MOST_NAMED]]
    sentences = ["No two groups were found to differ."]
    if differ:
        more = f"; and {len(differ) - len(named):,} more" * (len(differ) > len(named))
        sentences = [f"These differ: {'; '.join(named)}{more}."]
    floors = adjust(np.array([effect.significance.least for effect in effects]), method)
    if (hopeless := np.flatnonzero(floors > LEVEL)).size:
        is_exact = all(effects[at].significance.exact for at in hopeless)
        sentences.append(
            f"For {counted(len(hopeless), 'pair')} no adjusted p-value below "
            f"{floors[hopeless].min():.2g} is possible; that takes more "
            + ("rows." if is_exact else "permutations.")
        )
    if untested := int(np.isnan(floors).sum()):
        sentences.append(
            f"{counted(untested, 'pair')} cannot be tested, as the other terms or the strata leave "
            "nothing to compare."
        )
    return " ".join(sentences)
