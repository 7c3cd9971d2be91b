"""What `permanova` returns."""

from typing import Any, NamedTuple

import numpy as np

from ..._util.result_table import ResultTable, counted
from ...engine.arrays import Floats
from ...engine.scheduler import Progress, Scheduler
from ...errors import check_count, listing
from ...metric.gower import Gower
from . import verdict
from .anova import Effect, Partition, Study
from .checks import Checks
from .linear_model import Hypothesis
from .pairwise import Pairwise, compare_pairs
from .permutations import Significance

_MOST_SHOWN = 12


class Spread(ResultTable):
    """How far each group's rows lie from its centre, and a test that this is the same for all.

    It prints as a table, iterates as dicts, gives a column by ``[field]``, and has `to_pandas`,
    `to_polars` and `to_dict`. The fields are group, size and spread.

    Attributes
    ----------
    means : dict
        Each group's mean distance to its centre.
    distances : ndarray
        Each row's; NaN for a row with no value at all.
    statistic, p_value : float
        The F of an analysis of variance of those, and its p-value by permutation. Both are NaN if
        nothing varies within the groups.

    Examples
    --------
    >>> gk.permanova({"x": [0, 2, 4, 10]}, ["a", "a", "b", "b"]).spread
    group  size  spread
    a         2  0.1000
    b         2  0.3000
    """

    formats = {"size": ",", "spread": ".4f"}

    def __init__(
        self, rows: list[dict[str, Any]], distances: Floats, statistic: float, p_value: float
    ) -> None:
        super().__init__(rows)
        self.means = {row["group"]: row["spread"] for row in rows}
        self.distances, self.statistic, self.p_value = distances, statistic, p_value


class Terms(ResultTable):
    """A row for each term that was tested, as in the table of vegan's adonis2.

    It prints as a table, iterates as dicts, gives a column by ``[field]``, and has `to_pandas`,
    `to_polars` and `to_dict`. The fields are term, df, sum_of_squares, r2, statistic and p_value.
    The last two are NaN for a term that cannot be tested.

    Examples
    --------
    >>> table = {"x": [0, 2, 4, 10], "dose": [1, 2, 3, 4]}
    >>> gk.permanova(table, terms=["dose"]).terms
    term  df  sum_of_squares      r2  statistic  p_value
    dose   1           0.512  0.9143     21.333  0.08333
    """

    formats = {
        "df": ",",
        "sum_of_squares": ".5g",
        "r2": ".4f",
        "statistic": ".5g",
        "p_value": ".4g",
    }


class Findings(NamedTuple):
    partition: Partition
    whole: Hypothesis  # that no term has an effect
    tests: list[Hypothesis]  # a row of the table each
    checks: dict[Hypothesis, Checks]
    spread: Spread | None


class Permanova(ResultTable):
    """The result of `permanova`. It prints its tests, and what they mean together.

    It has `to_pandas`, `to_polars` and `to_dict`. For `labels`, their fields are test, statistic,
    r2 and p_value. For `terms`, they give the rows of `terms`, then the residual and the total.

    Attributes
    ----------
    terms : Terms
    statistic : float
        The pseudo-F of the groups, or of all terms together.
    r2 : float
        Their share of the sum of squares.
    p_value : float
        The share of the shuffles, and of the rows as given, that reach the statistic.
    spread : Spread or None
        Only for one grouping, whose groups can be shuffled within the strata.
    rows : int
        How many took part.
    permutations : int
    exact : bool
        Whether those were all the other arrangements that there are.
    verdict : str
        The tests in words, each at the 5% level.
    metric : Gower
        The metric that was used.

    Examples
    --------
    >>> round(gk.permanova({"x": [0, 2, 4, 10]}, ["a", "a", "b", "b"]).r2, 3)
    0.643
    """

    formats = Terms.formats

    def __init__(
        self, study: Study, findings: Findings, metric: Gower, notes: list[str] | None
    ) -> None:
        """`notes` say how terms were read. Without them, it is laid out as a test of labels."""
        partition, names, spread = findings.partition, study.design.names, findings.spread
        whole = partition.effects[findings.whole]
        self._study, self._notes, self.metric, self.spread = study, notes, metric, spread
        self._tests = [
            (names[t.tested[0]], partition.effects[t].significance) for t in findings.tests
        ]
        self._whole, self.rows = whole.significance, len(study.rows)
        self.statistic, self.r2 = partition.statistic(whole), partition.r2(whole.sum_of_squares)
        self.p_value, _, self.permutations, self.exact, _ = whole.significance
        self.terms = Terms(
            [_row(names[t.tested[0]], partition.effects[t], partition) for t in findings.tests]
        )
        if spread is None:
            self._sentences = verdict.for_terms(names, partition, findings.checks)
        else:
            self._sentences = [verdict.for_groups(self._whole, self.r2, spread.p_value)]
        self.verdict = " ".join(self._sentences)
        if notes is None and spread is not None:
            tests = (
                ("groups differ", self.statistic, self.r2, self.p_value),
                ("spreads differ", spread.statistic, None, spread.p_value),
            )
            fields = "test", "statistic", "r2", "p_value"
            super().__init__([dict(zip(fields, test, strict=True)) for test in tests])
        else:
            rest = {
                "Residual": Effect(partition.residual_df, partition.residual, Significance()),
                "Total": Effect(self.rows - 1, partition.total, Significance()),
            }
            last = [_row(*each, partition) | {"statistic": np.nan} for each in rest.items()]
            super().__init__([*self.terms, *last])

    def pairwise(
        self,
        term: Any = None,
        *,
        adjust: str = "holm",
        permutations: int | None = None,
        threads: int | None = None,
        progress: Progress = False,
    ) -> Pairwise:
        """Test each two groups on their own rows, within the strata and given the other terms.

        A p-value also allows for curves in the effects of the terms that are numbers.

        Parameters
        ----------
        term : a term's name, optional
            Whose groups to compare; those of an interaction of labels are its cells. By default,
            each main effect that is made of labels, unless it gives the strata.
        adjust : {"holm", "bonferroni", "fdr", "none"}
            How the p-values are adjusted, over all the pairs together. The first two limit the
            chance of any false difference, and "fdr" the expected share of false ones.
        permutations : int, optional
            For each pair. By default, as many as were asked of `permanova`, or more if the pairs
            are so many that none could then be found to differ.
        threads, progress
            As for `permanova`.

        Returns
        -------
        Pairwise

        Examples
        --------
        >>> x = [0, 1, 2, 3, 4, 1, 2, 3, 4, 5, 7, 8, 9, 9, 10]
        >>> gk.permanova({"x": x}, list("aaaaabbbbbccccc")).pairwise().verdict
        "These differ: 'a' and 'c'; 'b' and 'c'."
        """
        if permutations is not None:
            permutations = check_count("permutations", permutations)
        return compare_pairs(self._study, term, adjust, permutations, Scheduler(threads, progress))

    def _footer(self) -> list[str]:
        shuffles = counted(self.permutations, "permutation")
        if self.exact:
            shuffles = f"exact, from all {self.permutations + 1:,} arrangements"
        design, lines = counted(self.rows, "row"), list(self._notes or ())
        if self.spread is not None:
            groups = len(self.spread)
            freedom = f"{groups - 1:,} and {self.rows - groups:,} degrees of freedom"
            design += f" in {groups:,} groups; {freedom}"
            lines.append(f"Mean distance to the centre: {_widest_first(self.spread)}.")
        if whole := [name for name, found in self._tests if found.of_strata]:
            lines.append(f"Tested by shuffling whole strata: {listing(whole)}.")
        return [f"{design}; {shuffles}.", *lines, *self._sentences]


def _row(name: Any, effect: Effect, partition: Partition) -> dict[str, Any]:
    return {
        "term": name,
        "df": effect.df,
        "sum_of_squares": effect.sum_of_squares,
        "r2": partition.r2(effect.sum_of_squares),
        "statistic": partition.statistic(effect),
        "p_value": effect.significance.p_value,
    }


def _widest_first(spread: Spread) -> str:
    widest = sorted(spread.means.items(), key=lambda item: -item[1])
    shown = [f"{mean:.4g} for {group!r}" for group, mean in widest]
    if len(shown) > _MOST_SHOWN:
        shown[_MOST_SHOWN // 2 : -_MOST_SHOWN // 2] = ["..."]
    return ", ".join(shown)
