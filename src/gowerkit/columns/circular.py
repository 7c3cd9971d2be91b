"""Values on a circle: hours, months, angles."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..engine import forms
from ..engine.terms import Term
from ..errors import GowerError, Place
from ..table import Name, Numbers, Table
from ..table.values import exact
from .kind import Kind
from .numeric import check_size, check_unit, to_size


@dataclass(frozen=True, repr=False)
class Circular(Kind):
    """Values on a circle. The partial distance is the shorter arc over half the period.

    Parameters
    ----------
    period : number or timedelta
        Such as 24 for hours, or a timedelta for times.

    Examples
    --------
    >>> gk.condensed({"hour": [23, 2, 11]}, columns={"hour": gk.Circular(24)})
    array([0.25, 1.  , 0.75])
    """

    period: Any

    def checked(self, place: Place) -> Self:
        period = to_size(self.period)
        if period is None or not exact(period) > 0:
            raise GowerError(
                place,
                f": the period must be positive, such as 24 for hours or 360 for degrees, "
                f"not {self.period!r}.",
            )
        return replace(self, period=period)

    def read(self, table: Table, name: Name) -> Numbers:
        column = table[name].numbers()
        check_size(column, self.period, "period")
        return column

    def encode(self, values: Numbers, reference: Numbers | None = None) -> list[Term]:
        if reference is not None:
            check_unit(values, reference)
        period = float(exact(self.period))
        positions = values.values if values.rest is None else values.values % period + values.rest
        if np.fmin.reduce(positions) < 0 or np.fmax.reduce(positions) >= period:
            positions = positions % period
        return [Term(forms.Arc, (positions,), cap=period / 2)]

    def contrast(self, group: Table, everyone: Table, name: Name) -> str:
        column = self.read(group, name)
        (term,) = self.encode(column)
        points = np.exp(1j * np.pi * term.planes[0] / term.cap)
        if np.isnan(points).all():
            return super().contrast(group, everyone, name)
        return f"around {column.cell(int(np.nanargmin(abs(points - np.nanmean(points)))))}"

    def scale(self) -> str:
        return f"period {self.period!r}"
