"""What every clustering method takes and gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers
from ...metric.definition import Definition
from ...metric.encoding import Values
from ...table import Table
from ..rows import Rows


class Data(NamedTuple):
    """A table under its metric's names, and the values of the variables that have weight."""

    definition: Definition
    table: Table
    values: Values
    weights: Floats | None = None  # of the rows, and none below 1

    @classmethod
    def of(cls, definition: Definition, table: Table) -> Self:
        table = definition.align(table)
        return cls(definition, table, definition.read(table))

    def take(self, rows: Integers) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        return self.of(self.definition, self.table.take(rows))._replace(weights=weights)

    def encoded(self) -> Rows:
        return Rows.of(self.definition.encode(self.values), None, self.weights)

    def has_value(self) -> np.ndarray:
        gaps = (self.definition.kinds[name].gaps(own) for name, own in self.values.items())
        return np.asarray(~np.logical_and.reduce(list(gaps)))


@dataclass(frozen=True)
class Settings:
    counts: list[int]  # the numbers of clusters to try, in order
    is_choice: bool  # between those, so that each needs a score
    seed: int
    options: dict[str, int] = field(default_factory=dict)  # the method's own
    is_trial: bool = False  # on a resample: a method with several starts may make fewer


class Model(Protocol):
    """A method's rule for new rows."""

    def likeliest(self, data: Data, scheduler: Scheduler) -> tuple[Integers, Floats]:
        """Each row's cluster and its probability; -1 and 0 for a row in none."""

    def memberships(self, data: Data, scheduler: Scheduler) -> Floats:
        """Each row's probability of each cluster, [row, cluster]."""

    def to_json(self) -> Any: ...


def as_certain(labels: Integers) -> tuple[Integers, Floats]:
    """`Model.likeliest`, for a rule that has no degrees."""
    return labels.astype(np.int64, copy=False), (labels >= 0).astype(float)


def certain_memberships(labels: Integers, k: int) -> Floats:
    return np.asarray(labels[:, None] == np.arange(k), float)


class Fit(NamedTuple):
    """Clusters are numbered from the largest down, and -1 is no cluster."""

    definition: Definition  # with any weights that the method chose
    labels: Integers
    scores: dict[int, float]
    model: Callable[[], Model]  # made on demand, as a trial needs none
    probabilities: Floats | None = None
    medoids: Integers | None = None  # if the method itself chooses them
    loss: float | None = None


class Method(NamedTuple):
    fit: Callable[[Data, Settings, Scheduler], Fit]
    load: Callable[[Any, Table], Model]  # from `to_json` and the medoids
    options: Mapping[str, int | None] = {}  # its own, with their defaults
    takes_k: bool = True
