"""The rows that have a variable and a weight above 0, and what they can give."""

from decimal import Decimal
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np

from ...columns import Kind
from ...engine.terms import Floats
from ...table import Name, Table
from ...table.filling import cells_at
from ...table.values import NANOSECONDS, NUMBER
from ..fences import Fences
from ..learning.targets import Target
from .encoded import Fills

_MOST_LEVELS = 16  # of an ordinal that is predicted as labels are
_FEWEST_COUNTS = 4  # whole floats, to show that a column has no others
_TIME_STEPS = [NANOSECONDS[unit] / 1000 for unit in ("D", "s", "ms", "us")]


class Donors:
    def __init__(
        self, kind: Kind, name: Name, pool: Table, weights: Floats | None, learn: bool
    ) -> None:
        self.kind, self.name, self.pool, self._learn = kind, name, pool, learn
        values = kind.read(pool, name)
        self.has_value = ~kind.gaps(values)
        self.rows = np.flatnonzero(self.has_value if weights is None else self.has_value * weights)
        self.weights = None if weights is None else weights[self.rows]
        self.terms = [term.take(self.rows) for term in kind.encode(values)]
        self.is_ordered = len(self.terms) == 1 and self.terms[0].form.is_ordered
        self.points = self.terms[0].form.points(self.terms[0])
        column = pool[name].numbers() if kind.is_quantity else None
        if column is not None and column.unit == NUMBER and column.rest is not None:
            column = None  # floats cannot stand for such large integers
        self.unit = None if column is None else column.unit
        self.quantities = None if column is None else column.values[self.rows]

    @cached_property
    def example(self) -> Any:
        """One of the cells. In a list, whole numbers may stand among others, so not such a one."""
        assert self.quantities is not None
        fractional = self.rows[np.argmax(self.quantities % 1 != 0, keepdims=True)]
        return cells_at(self.pool.raw(self.name), fractional)[0]

    @cached_property
    def numbers(self) -> Floats | None:
        """The values, if they are plain numbers of which a mean can be written."""
        is_plain = self.unit == NUMBER and isinstance(self.example, Real | Decimal)
        return self.quantities if is_plain else None

    @cached_property
    def step(self) -> float:
        """What all the quantities are multiples of, such as 1 or a day; 0 if there is none."""
        assert self.quantities is not None
        if self.unit != NUMBER:
            return next((step for step in _TIME_STEPS if not (self.quantities % step).any()), 0.0)
        # pandas holds counts as floats once they have a gap.
        are_many = len(self.rows) >= _FEWEST_COUNTS and not isinstance(self.example, Decimal)
        is_count = isinstance(self.example, Integral) or are_many
        return float(is_count and not (self.quantities % 1).any())

    @cached_property
    def fences(self) -> Fences | None:
        return None if self.numbers is None else Fences.around(self.numbers)

    @cached_property
    def target(self) -> Target:
        """What weights or a regression should predict."""
        if self.is_ordered:
            highest = self.points == self.points.max()
            if (highest | (self.points == self.points.min())).all():
                return Target.of_labels(highest.astype(np.intp))
            if self._learn and not self.kind.is_quantity:
                levels, codes = np.unique(self.points, return_inverse=True)
                if len(levels) <= _MOST_LEVELS:
                    return Target.of_labels(codes)
            if self.numbers is not None:
                return Target(_with_short_tails(self.points)[:, None])
        return Target.of(self.terms)

    @cached_property
    def keys(self) -> Floats | None:
        """One number for each value, in which rules about the values can be stated."""
        return self.keys_in(self.pool, self.rows)

    def keys_in(self, table: Table, rows: Any = slice(None)) -> Floats | None:
        """The same for another table's rows, with NaN for a gap."""
        if self.unit:
            return np.asarray(table[self.name].numbers().values[rows])
        if len(self.terms) > 1 or not self.terms[0].form.on_a_line:
            return None
        if table is self.pool and rows is self.rows:
            return self.terms[0].planes[0]
        reference = None if table is self.pool else self.kind.read(self.pool, self.name)
        (term,) = self.kind.encode(self.kind.read(table, self.name), reference)
        return np.asarray(term.planes[0][rows])

    def keys_of(self, fills: Fills) -> Floats:
        assert self.keys is not None
        return np.where(np.isnan(fills.numbers), self.keys[fills.donors], fills.numbers)


def _with_short_tails(values: Floats) -> Floats:
    """Values beyond the fences keep their order but not their size, or a few would decide all."""
    fences, short = Fences.around(values), values.astype(float)
    if fences:
        short = fences.winsorised(values)
        for side in -1, 1:
            beyond = np.flatnonzero(side * values > side * short)
            distinct, ranks = np.unique(side * values[beyond], return_inverse=True)
            short[beyond] += side * fences.reach / 2 * ranks / max(1, len(distinct))
    return np.asarray(short / 2 - short.min() / 2)  # halved, so that no difference overflows
