"""One pair's distance, variable by variable."""

import math
from collections.abc import Mapping
from typing import Any

from .._util.result_table import ResultTable
from ..table import Name


class Explanation(ResultTable):
    """Why two records are as far apart as they are: a row for each variable.

    It prints as a table, iterates as dicts, gives a column by ``[field]``, and has `to_pandas`,
    `to_polars` and `to_dict`. The fields are column, a, b, partial, weight and contribution.

    Attributes
    ----------
    distance, similarity : float
        The contributions sum to `distance`.
    averaged : float or None
        Under "auto", the distance that searches and clusters use, if gaps make it another.

    Examples
    --------
    >>> metric = gk.fit({"x": [0, 10], "y": [0, 1]})
    >>> explained = metric.explain({"x": 0, "y": 0}, {"x": 2, "y": None})
    >>> explained["contribution"], explained.distance, explained.averaged
    ([0.2, 0.0], 0.2, 0.6)
    """

    formats = {"partial": ".4f", "weight": ".4g", "contribution": ".4f"}

    def __init__(
        self,
        cells: Mapping[Name, list[Any]],
        partials: Mapping[Name, float],
        weights: Mapping[Name, float],
        distance: float,
        averaged: float | None = None,
    ) -> None:
        self.averaged = None if averaged == distance or averaged != averaged else averaged
        self.distance, self.similarity = distance, 1 - distance
        counted = {name: weights[name] for name, part in partials.items() if not math.isnan(part)}
        total = sum(counted.values())
        super().__init__(
            [
                {
                    "column": name,
                    "a": cells[name][0],
                    "b": cells[name][1],
                    "partial": partial,
                    "weight": weights[name],
                    "contribution": partial * counted[name] / total if counted.get(name) else 0.0,
                }
                for name, partial in partials.items()
            ]
        )

    def _footer(self) -> list[str]:
        line = f"distance {self.distance:.4f}, similarity {self.similarity:.4f}"
        if self.averaged is None:
            return [line]
        return [
            f"{line}, with gaps skipped as in R",
            f"distance {self.averaged:.4f}, with gaps averaged as in searches and clusters",
        ]
