"""A column's usual numbers, and how far others lie outside them."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..engine.terms import Floats
from ..table import Numbers
from .fences import Fences

_REACH = 0.5  # steps outside up to which a number keeps its value; tuned with the outlier score
# Rules of thumb
_COMMON = 0.05  # of the rows; a value that more have is usual however far out, unless it is a code
_CODE = re.compile(r"-9{2,}|9{4,}")  # 99 and 999 are too often prices
_FEWEST_ROWS = 5
_LARGEST = 1e307  # beyond which differences could overflow


@dataclass(frozen=True)
class UsualRange:
    low: float
    high: float
    steps: tuple[float, float]  # in which numbers below and above are measured

    @classmethod
    def of(cls, column: Numbers) -> Self | None:
        """None if the column has very few numbers, or only two different ones."""
        ordered = np.sort(column.values)
        return cls.of_sorted(ordered[: ordered.searchsorted(np.nan)])

    @classmethod
    def of_sorted(cls, known: Floats) -> Self | None:
        known = known.clip(-_LARGEST, _LARGEST)
        distinct = known[np.append(True, known[1:] != known[:-1])] if len(known) else known
        if len(known) < _FEWEST_ROWS or len(distinct) < 3:
            return None
        if fences := Fences.around_sorted(known):
            low, high, spread = fences.low, fences.high, fences.reach / 2
        else:  # nearly all are the same, as where most rows have none of something
            low = high = known[len(known) // 2]
            others = np.sort(abs(distinct[distinct != low] - low))
            spread = others[len(others) // 4] if len(others) > _FEWEST_ROWS else max(abs(low), 1)
        common = max(int(_COMMON * len(known)), 2 * _FEWEST_ROWS)
        for end, inner in (0, common), (-1, -1 - common):
            is_common = len(known) > common and known[end] == known[inner]
            if is_common and not _CODE.fullmatch(f"{known[end]:.15g}"):
                low, high = min(low, known[end]), max(high, known[end])
        # A normal column's outer tenth spans a quarter of its spread. A long tail takes longer
        # steps. An abrupt end, as of years of birth, takes shorter ones, but of several values.
        inside = int(((distinct >= low) & (distinct <= high)).sum())
        spread, tenth = max(spread, high - low), len(known) // 10
        least = spread * min(1, max(1 / 4, 4 / max(inside - 1, 1)))
        tails = 4 * np.array([known[tenth] - low, high - known[-1 - tenth]])
        below, above = tails.clip(least, 2 * spread).tolist()
        return cls(float(low), float(high), (below, above))

    def winsorise(self, column: Numbers) -> Numbers:
        below, above = self.steps
        values = column.values.clip(self.low - _REACH * below, self.high + _REACH * above)
        rest = None if column.rest is None else column.rest * (values == column.values)
        return replace(column, values=values, rest=rest)

    def excess(self, column: Numbers) -> Floats:
        """For the numbers that winsorising moves, the logarithm of how far out they lie; else 0."""
        found, values = np.zeros(len(column)), column.values.clip(-_LARGEST, _LARGEST)
        for beyond, step in zip((self.low - values, values - self.high), self.steps, strict=True):
            rows = np.flatnonzero(beyond > _REACH * step)
            found[rows] = np.log(beyond[rows] + step) - np.log((1 + _REACH) * step)
        return found
