"""Words for what a group of rows has. They never quote a value that only a few rows hold."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..table import Labels, Numbers
from ..table.column import Floats, Integers
from ..table.values import DATE, DURATION, NANOSECONDS, NUMBER, ZONED_DATE, Moment

_FEWEST_HOLDERS = 5
_LEAST_SHIFT = 0.15  # Cliff's delta: how much likelier a member is above a row than below it
_LEAST_ARC = 0.25  # Cohen's h, between two shares
_CLEARLY = 1.25  # times
_LEAST_CONCENTRATION = 0.3  # the share of a group in its own range, less that of all rows
_STEPS_OF_TIME = [NANOSECONDS[unit] for unit in ("D", "h", "m", "s", "ms")]


def fewest_holders(rows: int) -> int:
    """The rows of a table that must share a value before it may be quoted."""
    return min(_FEWEST_HOLDERS, max(2, math.ceil(rows / 4)))


def is_quotable(label: Any, everyone: Labels) -> bool:
    holders = _unrepeated(everyone).labels()
    return holders.count_of(label) >= fewest_holders(len(holders))


def _unrepeated(column: Numbers | Labels) -> Numbers | Labels:
    """A heavy row's copies are still one holder of its value."""
    return column if column.unrepeated is None else column.unrepeated


def shares_compared(what: str, own: float, overall: float) -> str:
    return f"{what} {percent(own)} (all rows: {percent(overall)})"


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def telling_label(group: Labels, everyone: Labels, group_rows: int, all_rows: int) -> str | None:
    """The label, or the gap, that the group has in greatest excess; or a label that it lacks, if
    that is the clearly greater difference."""
    held = np.append(everyone.counts, 0)[group.find(everyone.positions, -1)]
    own, overall = _shares(group.counts, group, group_rows), _shares(held, everyone, all_rows)
    arcs = 2 * (np.arcsin(np.sqrt(own.clip(0, 1))) - np.arcsin(np.sqrt(overall.clip(0, 1))))
    holders = _unrepeated(group).labels(), _unrepeated(everyone).labels()
    counts = [np.append(each.counts, 0)[group.find(each.positions, -1)] for each in holders]
    quotable = np.append(np.maximum(*counts) >= fewest_holders(all_rows), own[-1] > 0.5)
    judged = max(1, round(group_rows * (1 - own[-1])))
    least = 2 / np.sqrt([judged] * len(group.values) + [group_rows])
    telling = quotable & (arcs >= least.clip(_LEAST_ARC))
    lacking = quotable & (arcs <= -least.clip(_LEAST_ARC)) & (own < overall / 4)
    if not (telling | lacking).any():
        return None
    best = int(np.where(telling, own - overall, lacking * (overall - own) / _CLEARLY).argmax())
    if best == len(group.values):
        return shares_compared("missing in", own[best], overall[best])
    if set(map(repr, everyone.used())) == {"0", "1"}:
        ones = (each[best] if group.values[best] else 1 - each[best] for each in (own, overall))
        return shares_compared("value 1 in", *ones)
    return shares_compared(f"{group.word(group.values[best])} in", own[best], overall[best])


def _shares(counts: Integers, labels: Labels, rows: int) -> Floats:
    """Of the rows that have a value; and last, the share of the rows that have none."""
    gaps = int(np.count_nonzero(labels.codes < 0))
    return np.append(counts / max(1, rows - gaps), gaps / rows)


def telling_shift(
    group: Numbers | Labels, keys: Floats, everyone: Numbers | Labels, all_keys: Floats
) -> str | None:
    """How the group's values are higher or lower than all rows', in the order of the keys."""
    ordered, own = np.sort(all_keys[all_keys == all_keys]), keys[keys == keys]
    if 2 * len(own) < len(keys) or not len(ordered) or np.count_nonzero(np.diff(ordered)) < 2:
        return telling_label(group.labels(), everyone.labels(), len(keys), len(all_keys))
    places = np.searchsorted(ordered, own) + np.searchsorted(ordered, own, "right")
    shift = places.mean() / len(ordered) - 1
    if abs(shift) < _LEAST_SHIFT:
        return _middle_range(group, keys, everyone, ordered)
    typical, usual = median(group, keys, everyone), median(everyone, all_keys, everyone)
    if typical != usual:
        return f"median {typical} (all rows: {usual})"
    middle = ordered[(len(ordered) - 1) // 2]
    sides = {
        f"{word} {usual} in": [
            float((np.sign(each - middle) == sign).mean()) for each in (own, ordered)
        ]
        for word, sign in (("above", 1), ("below", -1))
    }
    side = max(sides, key=lambda side: abs(sides[side][0] - sides[side][1]))
    return shares_compared(side, *sides[side])


def _middle_range(
    group: Numbers | Labels, keys: Floats, everyone: Numbers | Labels, ordered: Floats
) -> str | None:
    """For a group that is neither high nor low, where most of it lies if few other rows do."""
    rows = np.argsort(keys)[: np.count_nonzero(keys == keys)]
    first, last = rows[len(rows) // 10], rows[-1 - len(rows) // 10]
    own, overall = (
        np.mean((each >= keys[first]) & (each <= keys[last])) for each in (keys[rows], ordered)
    )
    if len(rows) < 2 * _FEWEST_HOLDERS or own - overall < _LEAST_CONCENTRATION:
        return None
    low, high = (rounded(group, int(row), everyone) for row in (first, last))
    return shares_compared(f"{low}{f' to {high}' * (low != high)} in", float(own), float(overall))


def commonest(group: Labels, everyone: Labels) -> str | None:
    """The group's commonest label, if it may be quoted."""
    if not group.counts.any():
        return None
    label = group.values[group.counts.argmax()]
    return group.word(label) if is_quotable(label, everyone) else None


def median(column: Numbers | Labels, keys: Floats, everyone: Numbers | Labels) -> str:
    """The lower median in the order of `keys`, of which one at least is known."""
    row = np.argsort(keys)[(np.count_nonzero(keys == keys) - 1) // 2]
    return rounded(column, int(row), everyone)


def rounded(column: Numbers | Labels, row: int, everyone: Numbers | Labels) -> str:
    """A cell, to about a hundredth of all rows' spread unless many of them share it."""
    cell: Any = column.exact_cell(row)
    if isinstance(column, Labels) and isinstance(cell, str | bool):
        return column.word(cell) if is_quotable(cell, everyone.labels()) else "a rare level"
    numbers = _unrepeated(everyone).numbers()
    known = numbers.values[~numbers.gaps()]
    own = column.take(np.array([row])).numbers().values[0]
    if not len(known) or (known == own).sum() >= fewest_holders(len(numbers)):
        return f"{cell:.10g}" if isinstance(cell, float) else str(cell)
    low, high = np.quantile(known / 2, [0.1, 0.9]).tolist()
    fine = ((high - low) or np.ptp(known / 2) or abs(own) or 1) / 10
    fine = max(fine, max(low - own / 2, own / 2 - high) / 5)  # far out, fewer figures tell as much
    if numbers.unit != NUMBER:
        return _rounded_moment(cell, fine * 1000)
    digits = -math.floor(math.log10(fine))
    # A small value among large ones keeps two figures.
    digits = max(digits, 1 - math.floor(math.log10(abs(cell)))) if cell else digits
    return f"{round(cell, digits):.12g}"


def _rounded_moment(moment: Moment, fine: float) -> str:
    days = fine / NANOSECONDS["D"]
    if moment.unit in (DATE, ZONED_DATE) and days >= 28:  # the year, or the month
        return "-".join(str(moment).split("-")[: 1 if days >= 365 else 2])
    step = next((step for step in _STEPS_OF_TIME if step <= fine), 1)
    half = step // 2 if moment.unit == DURATION else 0  # a date stays on its own day
    return str(replace(moment, nanoseconds=(moment.nanoseconds + half) // step * step))
