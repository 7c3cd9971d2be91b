"""Skewed numbers again as ranks, since a few large values leave the others hardly apart."""

from dataclasses import dataclass

import numpy as np

from ...engine.forms import Interval
from ...engine.passes import from_stretches
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Term
from ...metric.encoding import Variables
from ...table import Name

_KNOTS = 33
# Or less: the values' mean partial distance over that of their ranks. Tuned on the benchmark's
# tables; a bell curve has about 0.5, and an even spread 1.
_SKEWED = 0.9


@dataclass(frozen=True, eq=False)
class Rank:
    """The name of a variable of ranks, and how they follow from a column's values."""

    source: Name
    knots: Floats
    ranks: Floats
    mean: float  # partial distance

    @classmethod
    def of(cls, source: Name, terms: list[Term], mean: float) -> "Rank | None":
        """From a sample of the rows; None unless they are skewed numbers."""
        values = np.sort(terms[0].planes[0][~terms[0].missing()])
        if len(terms) > 1 or not terms[0].form.is_number or not len(values):
            return None
        knots = np.unique(values[np.linspace(0, len(values) - 1, _KNOTS).astype(np.intp)])
        ranks = (
            (np.searchsorted(values, knots) + np.searchsorted(values, knots, "right"))
            / 2
            / len(values)
        )
        spread = float(
            np.linspace(-2, 2, len(values)) @ np.interp(values, knots, ranks) / len(values)
        )
        return (
            cls(source, knots, ranks, spread)
            if len(knots) > 2 and mean < _SKEWED * spread
            else None
        )

    def terms(self, variables: Variables, scheduler: Scheduler | None = None) -> list[Term]:
        values = variables[self.source][0].planes[0]
        ranks = from_stretches(
            lambda rows: np.interp(values[rows], self.knots, self.ranks), len(values), scheduler
        )
        return [Term(Interval, (ranks,), fill=self.mean)]
