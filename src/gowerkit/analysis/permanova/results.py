"""What `permanova` returns."""

from typing import Any

from ..._util.result_table import ResultTable
from ...engine.terms import Floats
from ...metric.gower import Gower

_LEVEL = 0.05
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


class Permanova(ResultTable):
    """The result of `permanova`. It prints its two tests, and what they mean together.

    It has `to_pandas`, `to_polars` and `to_dict`, with the fields test, statistic, r2 and p_value.

    Attributes
    ----------
    statistic : float
        The pseudo-F.
    r2 : float
        The share of the sum of squares that lies between the groups.
    p_value : float
        The share of the shuffles, and of the groups as given, that reach the statistic.
    spread : Spread
    permutations : int
    verdict : str
        Both tests in words, at the 5% level.
    metric : Gower
        The metric that was used.

    Examples
    --------
    >>> round(gk.permanova({"x": [0, 2, 4, 10]}, ["a", "a", "b", "b"]).r2, 3)
    0.643
    """

    formats = {"statistic": ".5g", "r2": ".4f", "p_value": ".4g"}

    def __init__(
        self,
        statistic: float,
        r2: float,
        p_value: float,
        spread: Spread,
        permutations: int,
        metric: Gower,
    ) -> None:
        tests = (
            ("groups differ", statistic, r2, p_value),
            ("spreads differ", spread.statistic, None, spread.p_value),
        )
        super().__init__([dict(zip(("test", *self.formats), test, strict=True)) for test in tests])
        self.statistic, self.r2, self.p_value = statistic, r2, p_value
        self.spread, self.permutations, self.metric = spread, permutations, metric

    @property
    def verdict(self) -> str:
        if (least := 1 / (self.permutations + 1)) > _LEVEL:
            return f"With so few permutations no p-value can be below {least:.2g}."
        uneven = self.spread.p_value <= _LEVEL
        if self.p_value > _LEVEL:
            found = "No difference between the groups' centres was found"
            return found + (", but their spreads differ." if uneven else ".")
        found = f"The groups differ, and account for {self.r2:.1%} of the variation."
        return found + " Their spreads differ too, which can be the cause." * uneven

    def _footer(self) -> list[str]:
        widest = sorted(self.spread.means.items(), key=lambda item: -item[1])
        shown = [f"{mean:.4g} for {group!r}" for group, mean in widest]
        if len(shown) > _MOST_SHOWN:
            shown[_MOST_SHOWN // 2 : -_MOST_SHOWN // 2] = ["..."]
        groups, rows = len(self.spread), sum(self.spread["size"])
        design = (
            f"{rows:,} rows in {groups:,} groups; {groups - 1:,} and {rows - groups:,} degrees of "
            f"freedom; {self.permutations:,} permutations."
        )
        return [design, f"Mean distance to the centre: {', '.join(shown)}.", self.verdict]
