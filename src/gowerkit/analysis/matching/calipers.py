"""Calipers: the greatest distance of a pair, and its greatest difference in single columns."""

import numbers
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...columns.numeric import check_size, check_unit, to_size
from ...engine.forms import Interval
from ...engine.terms import Term
from ...errors import GowerError, Option, Place
from ...meanings.dates import from_iso_text
from ...metric.definition import Definition
from ...table import Labels, Name, Numbers, Table
from ...table.values import TEXT, Moment, exact


class Calipers(NamedTuple):
    overall: float
    columns: dict[Name, int | float | Moment]

    @classmethod
    def of(cls, given: Any) -> "Calipers":
        """From a distance, or from a mapping of columns in which None stands for the distance."""
        columns = dict(given) if isinstance(given, Mapping) else {None: given}
        overall = _checked_distance(columns.pop(None, None))
        return cls(overall, {name: _checked_size(name, size) for name, size in columns.items()})

    def __bool__(self) -> bool:
        return self.overall < 1 or bool(self.columns)

    def terms(self, definition: Definition, tables: list[Table]) -> list[list[Term]]:
        """For each table, each limited column as a term whose cap is the caliper."""
        pairs = [_terms(name, size, definition, tables) for name, size in self.columns.items()]
        return [[pair[side] for pair in pairs] for side in range(2)]


def _checked_distance(caliper: Any) -> float:
    if caliper is None or (isinstance(caliper, float) and caliper == np.inf):
        return 1.0
    if isinstance(caliper, bool) or not (
        isinstance(caliper, numbers.Real) and 0 <= float(caliper) <= 1
    ):
        raise GowerError(
            Option("caliper"),
            f" must be a distance from 0 to 1, over all the columns, not {caliper!r:.60}. For one "
            "column in its own units, write ",
            column_caliper("age", 3),
            ".",
        )
    return float(caliper)


def column_caliper(name: Name, size: Any) -> Option:
    return Option("caliper", size, name, f"caliper={{{name!r}: {size}}}")


def _checked_size(name: Name, given: Any) -> int | float | Moment:
    if (size := to_size(given)) is None or exact(size) < 0:
        raise GowerError(
            Place(name),
            f": its caliper must be a number of at least 0, or a duration, not {given!r:.60}.",
        )
    return size


def _terms(name: Name, size: Any, definition: Definition, tables: list[Table]) -> list[Term]:
    columns = [_measurements(table, name, size, definition) for table in tables]
    check_unit(columns[1], columns[0])
    for column in columns:
        check_size(column, size, "caliper")
    planes, width = [column.values for column in columns], float(exact(size))
    if any(column.rest is not None for column in columns):  # only their differences fit in floats
        origin = np.fmin.reduce(planes[0])
        planes = [c.values - origin + (0 if c.rest is None else c.rest) for c in columns]
    if any((plane % 1 > 0).any() for plane in planes):
        # As floats, 22.3 and 22.1 are a little over 0.2 apart.
        width += 2 * np.spacing(max(width, *(np.fmax.reduce(abs(p), initial=0) for p in planes)))
    return [Term(Interval, (plane,), cap=width) for plane in planes]


def _measurements(table: Table, name: Name, size: Any, definition: Definition) -> Numbers:
    kind = definition.kinds.get(name)
    if kind is None or name in table:
        column = from_iso_text(table[name]) if isinstance(size, Moment) else table[name]
        is_text = isinstance(column, Labels) and TEXT in column.units
        if not is_text and (kind is None or kind.covariates(table, name).keys() == {None}):
            return column.numbers()
    raise GowerError(
        Place(name),
        " can have no caliper, which needs numbers or dates on a straight scale. Convert it, "
        "require the same value with ",
        Option("by", name),
        ", or limit the whole distance with ",
        Option("caliper", 0.1),
        ".",
    )
