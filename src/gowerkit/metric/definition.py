"""Everything that a metric knows, and the steps from a table to its encoded terms."""

import math
import numbers
from dataclasses import dataclass, field
from typing import Any

from ..columns import Kind
from ..engine.terms import Term
from ..errors import UNDEFINED, GowerError, Place
from ..table import Name, Table
from .encoding import Values, variable_terms, weigh
from .summary import Summary
from .weights import Groups, Weights

MISSING = ("skip", "distinct")


@dataclass(frozen=True)
class Definition:
    kinds: dict[Name, Kind]
    weights: Weights
    groups: Groups
    missing: str
    undefined: float | None
    names: tuple[Name, ...]  # the fitted table's columns in order, used or not
    positional: bool = False  # it was an array
    summaries: dict[Name, Summary] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        if not self.kinds:
            raise GowerError("Every column is ignored. Keep at least one.")
        if not (isinstance(self.missing, str) and self.missing in MISSING):
            raise GowerError(f"missing must be 'skip' or 'distinct', not {self.missing!r}.")
        for name, kind in self.kinds.items():
            if lacking := kind.lacks():
                raise GowerError(
                    Place(name), f" needs {lacking}. Give that, or learn it with gowerkit.fit."
                )

    @property
    def fill_value(self) -> float:
        return math.nan if self.undefined is None else self.undefined

    @property
    def sources(self) -> list[Name]:
        """The columns that the variables are made from."""
        return [source for name, kind in self.kinds.items() for source in kind.sources(name)]

    @property
    def weighed_sources(self) -> list[Name]:
        weighed = (name for name in self.kinds if self.weights[name])
        return [source for name in weighed for source in self.kinds[name].sources(name)]

    def align(self, table: Table) -> Table:
        """The table under the metric's column names, by position if either is an array."""
        if not (table.positional or self.positional):
            return table
        used = self.sources
        if not table.positional and all(source in table for source in used):
            return table
        if len(table.names) == len(used):
            return table.renamed([name for name in self.names if name in set(used)])
        return table.renamed(self.names)

    def read(self, table: Table) -> Values:
        """The values of the variables that have weight."""
        table = self.align(table)
        return {
            name: kind.read(table, name) for name, kind in self.kinds.items() if self.weights[name]
        }

    def variables(self, values: Values, reference: Values | None = None) -> dict[Name, list[Term]]:
        """Each variable's terms at weight 1, comparable with those of `reference`."""
        return {
            name: variable_terms(self.kinds[name], own, reference and reference[name], self.missing)
            for name, own in values.items()
        }

    def encode(self, values: Values, reference: Values | None = None) -> list[Term]:
        return weigh(self.variables(values, reference), self.weights)


def checked_undefined(value: Any) -> float | None:
    if isinstance(value, numbers.Real):
        if math.isnan(value):
            return None
        if 0 <= float(value) <= 1:
            return float(value)
    raise GowerError(UNDEFINED, f" must be a distance from 0 to 1, or NaN, not {value!r}.")
