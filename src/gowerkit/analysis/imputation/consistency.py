"""Makes the fills of each row agree with its other cells, and with each other."""

from typing import Any, NamedTuple

import numpy as np

from ..._util.distinct import distinct_rows
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers, Mask
from ...table import Name
from .edits import Edit, Presence
from .encoded import Encoded, Filler, Fills, Request
from .inapplicable import SkipPattern
from .rules import Rules

_MOST_SHARED = 4  # conditions that a row's donors may be made to share with it


class _Condition(NamedTuple):
    edit: Edit
    of_pool: Floats
    of_table: Floats


class Editor:
    """Goes through one table's variables, each given its row's cells and the earlier fills."""

    def __init__(self, rules: Rules, table: Encoded, random: np.random.Generator | None) -> None:
        """With `random`, the fills are draws."""
        self._rules, self._table, self._random = rules, table, random
        self._presences: dict[Name, list[tuple[SkipPattern, _Condition]]] = {}
        self._values: dict[Name, Floats] = {}  # the table's keys, with the fills settled so far
        is_keyed = table is rules.pool and table.weights is None  # rows of weight 0 have no keys
        for name, keys in rules.compared.items():
            own = keys.values if is_keyed else rules.donors(name).keys_in(table.table)
            self._values[name] = np.array(own)

    def is_skipped(self, name: Name, rows: Integers) -> Mask:
        """Whether no value applies in these rows, as far as their cells are settled."""
        skipped = np.zeros(len(rows), bool)
        for pattern in self._rules.skips(name):
            skipped |= pattern.holds(self._values[pattern.column][rows])
        return skipped

    def use_presence(self, name: Name, gaps: Integers) -> None:
        """Let the variable's gaps tell of the columns that decide whether it applies: a row with a
        leaving date is not active."""
        has_value = np.ones(self._table.table.rows)
        has_value[gaps] = 0
        condition = _Condition(Presence(), self._rules.has_value(name).astype(float), has_value)
        for pattern in self._rules.skips(name):
            self._presences.setdefault(pattern.column, []).append((pattern, condition))

    def settle(
        self, fills: dict[Name, Fills], filler: Filler, scheduler: Scheduler
    ) -> dict[Name, Fills]:
        """Columns with few labels go first, as a city is easier to fit to a country. Labels give
        way to the first guesses of numbers where they can, which costs the fewest errors."""
        rules, settled = self._rules, dict(fills)
        keys = {name: keys for name in fills if (keys := rules.keys(name))}
        labels = sorted(filter(rules.takes_labels, keys), key=lambda name: len(keys[name].levels))
        numbers = [name for name in keys if name not in labels]
        guesses = [name for name in numbers if keys[name].codes is None]
        for name in guesses:
            self._hold(name, fills[name].rows, rules.donors(name).keys_of(fills[name]))
        for names in labels, numbers:
            for name in names:
                own = self._within_conditions(name, fills[name], filler, scheduler)
                settled[name] = own = self._in_order(name, own)
                self._hold(name, own.rows, rules.donors(name).keys_of(own))
            for name in guesses if names is labels else ():
                self._hold(name, fills[name].rows, np.nan)
        return settled

    def _hold(self, name: Name, rows: Integers, keys: Floats | float) -> None:
        if name in self._values:
            self._values[name][rows] = keys

    def _within_conditions(
        self, name: Name, fills: Fills, filler: Filler, scheduler: Scheduler
    ) -> Fills:
        """A row that fails an edit is filled again, from the donors that share its condition."""
        presences, parts = self._presences_for(name, fills)
        conditions = presences + [
            _Condition(edit, self._rules.compared[other].values, self._values[other])
            for other, edit in self._rules.edits(name).items()
        ]
        waiting: list[tuple[list[int], Fills]] = [([], part) for part in parts]
        while waiting:
            shared, some = waiting.pop()
            rows, values = some.rows, self._rules.donors(name).keys_of(some)
            for at, condition in enumerate(conditions):
                failing = condition.edit.fails(condition.of_table[rows], values)
                if at in shared or not failing.any():
                    continue
                sharing = [conditions[each] for each in (*shared, at)]
                if request := self._request(name, rows[failing], sharing):
                    fills = fills.replaced(again := filler.fill(request, scheduler))
                    if len(sharing) < _MOST_SHARED:
                        waiting.append(([*shared, at], again))
                    others = ~np.isin(rows, again.rows)
                    rows, values = rows[others], values[others]
        return fills

    def _presences_for(self, name: Name, fills: Fills) -> tuple[list[_Condition], list[Fills]]:
        """The conditions on a column that decides whether others apply, and its fills in parts.

        A row without any of those others may have skipped them all, which says nothing. Draws are
        first made blind to them, and so tell to how many rows they should apply. As far as the
        rows with a value fall short of that number, the blind draws stand.
        """
        own = self._presences.get(name, [])
        conditions = [condition for _, condition in own[: _MOST_SHARED // 2]]
        if not own or not self._random:
            return conditions, [fills]
        keys = self._rules.donors(name).keys_of(fills)
        applies = ~np.logical_and.reduce([pattern.holds(keys) for pattern, _ in own])
        has_value = np.any([condition.of_table[fills.rows] for _, condition in own], axis=0)
        doubtful = self._random.permutation(np.flatnonzero(applies & ~has_value))
        stands = ~has_value
        stands[doubtful[max(0, applies.sum() - has_value.sum()) :]] = False
        is_free = np.isin(np.arange(self._table.table.rows), fills.rows[stands])
        return (
            [c._replace(of_table=np.where(is_free, np.nan, c.of_table)) for c in conditions],
            [fills.take(np.flatnonzero(part)) for part in (has_value, ~has_value) if part.any()],
        )

    def _request(self, name: Name, rows: Integers, conditions: list[_Condition]) -> Request | None:
        """For the rows whose conditions some donor shares, with a stratum for each combination."""
        pool = self._rules.pool
        columns = [np.append(pool.strata, self._table.strata[rows]) + 1]
        for edit, of_pool, of_table in conditions:
            columns.append(edit.strata(np.append(of_pool, of_table[rows])) + 1)
        numbers = distinct_rows(((each, int(each.max()) + 1) for each in columns), len(columns[0]))
        in_pool, in_rows = np.split(numbers, [pool.table.rows])
        wanted = np.intersect1d(in_rows, in_pool[self._rules.donors(name).rows])
        if not len(wanted):
            return None
        strata = np.full(numbers.max() + 1, -1)
        strata[wanted] = np.arange(len(wanted))
        served = strata[in_rows] >= 0
        return Request(name, rows[served], strata[in_rows[served]], strata[in_pool])

    def _in_order(self, name: Name, fills: Fills) -> Fills:
        """A value on the wrong side of another column moves to the nearest that is allowed. If it
        always stays close to that column, it takes a usual difference from it."""
        donors, orders = self._rules.donors(name), self._rules.orders(name)
        if not orders:
            return fills
        values = before = donors.keys_of(fills)
        lows, highs = np.full((2, len(values)), [[-np.inf], [np.inf]])
        for other, order in orders.items():
            own = self._values[other][fills.rows]
            lows, highs = np.fmax(lows, own + order.low), np.fmin(highs, own + order.high)
            if order.is_tight:
                outside = (values < own + order.low) | (values > own + order.high)
                places: Any = len(order.differences) // 2
                if self._random:
                    places = self._random.integers(len(order.differences), size=len(values))
                values = np.where(outside, own + order.differences[places], values)
        if step := donors.step:
            values = np.rint(values / step) * step
            lows, highs = np.ceil(lows / step) * step, np.floor(highs / step) * step
        values = np.where(lows <= highs, values.clip(lows, highs), values)
        if self._random and not any(order.is_tight for order in orders.values()):
            # A draw should be a value that occurs, so it moves on to the next such.
            occurring = np.sort(np.asarray(donors.keys))
            above = occurring.take(np.searchsorted(occurring, values), mode="clip")
            below = occurring.take(np.searchsorted(occurring, values, "right") - 1, mode="clip")
            further = np.where(values > before, above, below)
            values = np.where((lows <= further) & (further <= highs), further, values)
        return fills._replace(numbers=np.where(values != before, values, fills.numbers))
