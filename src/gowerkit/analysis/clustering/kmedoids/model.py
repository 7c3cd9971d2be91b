"""The rule for new rows under k-medoids."""

from typing import Any, NamedTuple

import numpy as np

from ....engine.layout import Packed, pack
from ....engine.plan import make_plan
from ....engine.scheduler import Scheduler
from ....engine.terms import Floats, Integers, blank_rows
from ....table import Table
from ..method import Data, as_certain, certain_memberships
from .assignment import Assignment, assign, keep_own


class NearestMedoid(NamedTuple):
    centers: Table

    @classmethod
    def from_json(cls, content: Any, centers: Table) -> "NearestMedoid":
        return cls(centers)

    def likeliest(self, data: Data, scheduler: Scheduler) -> tuple[Integers, Floats]:
        return as_certain(self.assign(data, scheduler))

    def memberships(self, data: Data, scheduler: Scheduler) -> Floats:
        return certain_memberships(self.assign(data, scheduler), self.centers.rows)

    def assign(self, data: Data, scheduler: Scheduler, own: Integers | None = None) -> Integers:
        """`own` is as for `assign_table`."""
        nearest = assign_table(self.centers, np.arange(self.centers.rows), data, own, scheduler)[2]
        return nearest.labels[: data.table.rows].astype(np.int64)

    def to_json(self) -> None:
        """The medoids are saved with every clustering."""


def assign_table(
    candidates: Table, medoids: Integers, data: Data, own: Integers | None, scheduler: Scheduler
) -> tuple[Packed, Packed, Assignment]:
    """The candidates and the table packed, and its rows assigned to the `medoids` among them.

    `own` are the medoids' positions from the table's first row, if it may hold some of them.
    """
    definition = data.definition
    values = definition.read(candidates)
    terms = definition.encode(data.values, values)
    x, y = pack(definition.encode(values)), pack(terms, None, scheduler)
    found = assign(make_plan(x, y), x, medoids, y, definition.fill_value, scheduler)
    if own is not None:
        held = np.flatnonzero((own >= 0) & (own < data.table.rows))
        keep_own(found, own[held], held)
    blank = blank_rows(terms)
    found.labels[blank], found.nearest[blank], found.second[blank] = -1, 0, 0
    return x, y, found
