"""What the steps of imputation pass to each other."""

from typing import NamedTuple, Protocol

import numpy as np

from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers
from ...metric.encoding import Values
from ...table import Name, Table


class Encoded(NamedTuple):
    """The pool of donors or a table to fill, under the metric's names. Often they are the same."""

    table: Table
    values: Values
    strata: Integers  # -1 for one that the pool lacks
    weights: Floats | None = None  # of the pool's rows: 0, or 1 and more
    counts: Floats | None = None  # the same in the user's own units


class Request(NamedTuple):
    """Some gaps of one variable. Each takes its value from the donors of its own stratum."""

    name: Name
    rows: Integers
    strata: Integers  # of those rows
    pool_strata: Integers  # of all the pool's rows; -1 for those that may not give


class Fills(NamedTuple):
    """For the gaps of one variable that found a donor."""

    rows: Integers
    donors: Integers  # places among the variable's `Donors`
    numbers: Floats  # NaN where the donor's own cell is taken

    @classmethod
    def copying(cls, rows: Integers, donors: Integers) -> "Fills":
        return cls(rows, donors, np.full(len(rows), np.nan))

    @classmethod
    def joined(cls, parts: list["Fills"]) -> "Fills":
        """In the order of the rows."""
        empty = cls.copying(np.empty(0, np.intp), np.empty(0, np.intp))
        fills = cls(*(np.concatenate(each) for each in zip(empty, *parts, strict=True)))
        return fills.take(np.argsort(fills.rows))

    def take(self, places: Integers) -> "Fills":
        return Fills._make(each[places] for each in self)

    def replaced(self, new: "Fills") -> "Fills":
        """With other fills for some of the same rows."""
        donors, numbers, places = self.donors.copy(), self.numbers.copy(), self.places(new.rows)
        donors[places], numbers[places] = new.donors, new.numbers
        return Fills(self.rows, donors, numbers)

    def places(self, rows: Integers) -> Integers:
        return np.searchsorted(self.rows, rows)


class Filler(Protocol):
    """A way to fill one table's gaps."""

    def fill_all(self, requests: list[Request], scheduler: Scheduler) -> list[Fills]: ...

    def fill(self, request: Request, scheduler: Scheduler) -> Fills:
        """After `fill_all`: some of the same gaps again, from other strata."""
