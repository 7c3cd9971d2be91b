"""The edits and skip patterns that a pool of donors shows, each found when it is first needed."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ...engine.passes import LONG, by_column
from ...engine.scheduler import Scheduler
from ...engine.terms import Mask
from ...table import Name
from .donors import Donors
from .edits import Combinations, Edit, InverseRanges, Order, Ranges
from .encoded import Encoded
from .inapplicable import SkipPattern, skip_patterns
from .keys import Keys


class Rules:
    def __init__(self, pool: Encoded, donors: Callable[[Name], Donors]) -> None:
        self.pool, self.donors = pool, donors
        self._keys: dict[Name, Keys | None] = {}
        self._skips: dict[Name, list[SkipPattern]] = {}
        self._edits: dict[Name, dict[Name, Edit]] = {}
        self._ranges: dict[Name, dict[Name, Ranges]] = {}
        self._orders: dict[Name, dict[Name, Order]] = {}

    def find_ahead(self, names: list[Name], scheduler: Scheduler) -> None:
        """For a long table, find side by side the rules that filling these variables needs."""
        if (rows := self.pool.table.rows) >= LONG:
            by_column(self.keys, dict.fromkeys([*names, *self.pool.values]), rows, scheduler)
            filled = [name for name in names if self.keys(name)]
            # Those of labels use the ranges of numbers.
            by_column(lambda n: (self._ranges_of(n), self.orders(n)), filled, rows, scheduler)
            by_column(self.edits, filled, rows, scheduler)

    def keys(self, name: Name) -> Keys | None:
        if name not in self._keys:
            donors, keys = self.donors(name), None
            if len(donors.rows) and donors.keys is not None:
                values = np.full(self.pool.table.rows, np.nan)
                values[donors.rows] = donors.keys
                keys = Keys.of(values, donors.terms[0].form.is_label, donors.is_ordered)
            self._keys[name] = keys
        return self._keys[name]

    @cached_property
    def compared(self) -> dict[Name, Keys]:
        """The variables that have weight, and so may decide about others."""
        return {name: keys for name in self.pool.values if (keys := self.keys(name))}

    def has_value(self, name: Name) -> Mask:
        return self.donors(name).has_value

    def skips(self, name: Name) -> list[SkipPattern]:
        if name not in self._skips:
            self._skips[name] = skip_patterns(name, self.has_value(name), self.compared)
        return self._skips[name]

    def takes_labels(self, name: Name) -> bool:
        """Whether the variable is filled only with a few values that occur."""
        keys, donors = self.keys(name), self.donors(name)
        return bool(keys and keys.codes is not None and (not donors.unit or len(keys.levels) < 3))

    def edits(self, name: Name) -> dict[Name, Edit]:
        """What each other variable rules out. The one with the most labels comes first."""
        if name not in self._edits:
            target = self.keys(name)
            found: dict[Name, Edit | None] = dict(self._ranges_of(name))
            for other, keys in self.compared.items():
                if target and other != name and self.takes_labels(name):
                    if keys.codes is not None:
                        found[other] = Combinations.of(keys, target)
                    elif ranges := self._ranges_of(other).get(name):
                        found[other] = InverseRanges(ranges)
            finest_first = sorted(found, key=lambda other: -len(self.compared[other].levels))
            self._edits[name] = {other: edit for other in finest_first if (edit := found[other])}
        return self._edits[name]

    def _ranges_of(self, name: Name) -> dict[Name, Ranges]:
        """Within the labels of each other variable."""
        if name not in self._ranges:
            donors, found = self.donors(name), {}
            labels = {n: k for n, k in self.compared.items() if k.codes is not None and n != name}
            if (
                labels
                and donors.keys is not None
                and donors.is_ordered
                and not self.takes_labels(name)
            ):
                order = np.argsort(donors.keys)
                rows, ordered = donors.rows[order], donors.keys[order]
                found = {other: Ranges.of(keys, rows, ordered) for other, keys in labels.items()}
            self._ranges[name] = {other: ranges for other, ranges in found.items() if ranges}
        return self._ranges[name]

    def orders(self, name: Name) -> dict[Name, Order]:
        if name not in self._orders:
            unit, target = self.donors(name).unit, self.keys(name)
            self._orders[name] = {
                other: order
                for other, keys in self.compared.items()
                if target and unit and other != name and self.donors(other).unit == unit
                if (order := Order.of(target.values, keys.values))
            }
        return self._orders[name]
