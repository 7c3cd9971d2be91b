"""The results of `diversity`."""

from functools import cached_property

import numpy as np

from ..._util.result_table import ResultTable, Row
from ...engine.terms import Floats
from ...metric.gower import Gower
from .communities import Communities

INDICES = "rao", "dispersion", "richness", "evenness", "divergence"
_CORRECTIONS = {
    "sqrt": ", made Euclidean by square roots",
    "cailliez": ", made Euclidean by Cailliez's correction",
    "lingoes": ", made Euclidean by Lingoes's correction",
}


class Distinctiveness(ResultTable):
    """Each species' mean distance to the others, as R's funrar defines it.

    It prints as a table, iterates as dicts, gives a column by ``[field]``, and has `to_pandas`,
    `to_polars` and `to_dict`. The fields are species and distinctiveness, and within communities
    also community and abundance.

    Examples
    --------
    >>> traits = {"name": ["ash", "elm", "yew"], "leaf": ["compound", "simple", "needle"]}
    >>> gk.diversity(traits, {"ash": 1, "elm": 1, "yew": 2}).distinctiveness["distinctiveness"]
    [1.0, 1.0, 1.0]
    """

    formats = {"abundance": ",.6g", "distinctiveness": ".4f"}


class Diversity(ResultTable):
    """The result of `diversity`: a row for each community.

    It prints as a table, iterates as dicts, gives a column by ``[field]``, and has `to_pandas`,
    `to_polars` and `to_dict`. The fields are community, species (their number), rao, dispersion,
    richness, evenness and divergence. An index is NaN where there are too few species for it.

    Attributes
    ----------
    distinctiveness : Distinctiveness
        Each species' mean distance to all the others that occur.
    local_distinctiveness : Distinctiveness
        The same within each community, with the others weighted by their abundance.
    dims : int
        The axes on which richness and divergence were measured. It is 0 if richness is a count.
    explained : float
        The share of the space that those axes hold, or NaN if there are none.
    distance : {"gower", "euclidean"}
    correction : {"sqrt", "cailliez", "lingoes", None}
        What made the distances Euclidean, if they were not.
    metric : Gower
        The traits that were compared and, for Gower's distance, how.

    Examples
    --------
    >>> traits = {"name": ["ash", "elm", "yew"], "leaf": ["compound", "simple", "needle"]}
    >>> gk.diversity(traits, {"ash": 1, "elm": 1, "yew": 2})["rao"]
    [0.3125]
    """

    formats = {"species": ",", **dict.fromkeys(INDICES, "#.4g")}

    def __init__(
        self,
        found: Communities,
        indices: list[Floats],
        distinctiveness: tuple[Floats, Floats],
        explained: Floats,
        distance: str,
        correction: str | None,
        metric: Gower,
    ) -> None:
        columns = found.names, np.diff(found.starts).tolist(), *(each.tolist() for each in indices)
        super().__init__(_rows(("community", "species", *INDICES), *columns))
        self.dims, self.explained = len(explained), float(explained.sum() or np.nan)
        self.distance, self.correction, self.metric = distance, correction, metric
        overall, self._local = distinctiveness
        fields, self._found = ("species", "distinctiveness"), found
        self.distinctiveness = Distinctiveness(_rows(fields, found.species, overall.tolist()))

    @cached_property
    def local_distinctiveness(self) -> Distinctiveness:
        found = self._found
        sites = np.repeat(np.arange(len(self)), self["species"])
        rows = _rows(
            ("community", "species", "abundance", "distinctiveness"),
            [found.names[at] for at in sites],
            [found.species[at] for at in found.members],
            found.abundances.tolist(),
            self._local.tolist(),
        )
        return Distinctiveness(rows)

    @property
    def method(self) -> str:
        """How the indices were measured, in words for a paper."""
        distance = "Gower's distance"
        if self.distance == "euclidean":
            distance = "Euclidean distance on standardised traits"
        richness = "Richness is the number of different combinations of traits."
        if self.dims:
            axes = "1 axis" if self.dims == 1 else f"{self.dims} axes"
            richness = f"Richness uses {axes}, with {self.explained:.0%} of the variation."
        distance += _CORRECTIONS.get(self.correction or "", "")
        return f"{len(self.distinctiveness):,} species; {distance}. {richness}"

    def _footer(self) -> list[str]:
        return [self.method]


def _rows(fields: tuple[str, ...], *columns: list[object]) -> list[Row]:
    return [dict(zip(fields, row, strict=True)) for row in zip(*columns, strict=True)]
