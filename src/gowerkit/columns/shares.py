"""Several columns that divide a whole: diet, land use, fuzzy traits."""

from collections.abc import Set
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..engine import forms
from ..engine.terms import Floats, Mask, Term
from ..errors import GowerError, Place
from ..table import Name, Table
from ..table.column import refuse
from ..table.values import DURATION, NUMBER
from .kind import Kind
from .phrases import percent, shares_compared

_LEAST_CONTRAST = 0.03


@dataclass(frozen=True, repr=False)
class Shares(Kind):
    """One variable in place of several columns that divide a whole.

    Rows are scaled to sum 1, and the partial distance is half the sum of their absolute
    differences. A row of zeros, or with a gap, is missing.

    Parameters
    ----------
    columns : sequence
        Their names; at least two.

    Examples
    --------
    >>> table = {"sand": [10, 1], "clay": [30, 1]}
    >>> gk.condensed(table, columns={"soil": gk.Shares(["sand", "clay"])})
    array([0.25])
    """

    columns: Any

    def checked(self, place: Place) -> Self:
        listed = hasattr(self.columns, "__iter__") and not isinstance(self.columns, str | Set)
        columns = tuple(self.columns) if listed else ()
        if len(columns) < 2:
            raise GowerError(
                place, f": Shares needs a list of at least two columns, not {self.columns!r}."
            )
        return replace(self, columns=columns)

    def sources(self, name: Name) -> tuple[Name, ...]:
        return tuple(self.columns)

    def read(self, table: Table, name: Name) -> Floats:
        amounts = np.empty((len(self.columns), table.rows))
        for amount, source in zip(amounts, self.columns, strict=True):
            column = table[source].numbers()
            if column.unit not in (NUMBER, DURATION):
                raise GowerError(column.place, f" holds {column.unit}, which cannot be shares.")
            if (negative := column.values < 0).any():
                row = int(negative.argmax())
                problem = f"the share {column.cell(row)!r} is negative. Shares must be 0 or more."
                refuse(column.place, row, problem)
            amount[:] = column.values
        with np.errstate(invalid="ignore"):
            amounts /= amounts.max(axis=0)  # so that the sum cannot overflow
        # Added in turn, since NumPy's order of summing depends on the number of rows.
        amounts /= sum(amounts)
        return amounts

    def gaps(self, values: Floats) -> Mask:
        return np.asarray(np.isnan(values[0]))

    def encode(self, values: Floats, reference: Floats | None = None) -> list[Term]:
        return [
            Term(forms.Interval, (plane,), weight=0.5, presence=float(number == 0))
            for number, plane in enumerate(values)
        ]

    def contrast(self, group: Table, everyone: Table, name: Name) -> str | None:
        own, overall = self._mean(group, name), self._mean(everyone, name)
        at = abs(own - overall).argmax()
        if not own.any() or abs(own - overall)[at] < _LEAST_CONTRAST:
            return None
        return shares_compared(f"{self.columns[at]} makes up", own[at], overall[at])

    def typical(self, group: Table, table: Table, sample: Table, name: Name) -> str | None:
        own = self._mean(group, name)
        return f"{percent(own.max())} {self.columns[own.argmax()]}" if own.any() else None

    def _mean(self, table: Table, name: Name) -> Floats:
        totals = np.nansum(self.read(table, name), axis=1)
        return np.asarray(totals / (totals.sum() or 1))

    def scale(self) -> str:
        return ", ".join(map(str, self.columns))
