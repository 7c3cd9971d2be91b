"""Single values far outside their column's usual ones."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...columns import Kind, Numeric
from ...engine.terms import Floats
from ...table import Labels, Numbers

_TAIL, _MOST_WILD = 0.01, 0.05  # of the rows, at each end
_FEW, _FEWEST_ROWS = 5, 5
_FAR = 2  # steps beyond a fence
_MOST_CODED = 0.25  # of the rows; a value that more have is usual, however far out
_RARE = 0.002  # of the rows, below which labels count as slips
_LABEL_WEIGHT = 0.5  # for each tenfold rarity, as a rare label is often just that


@dataclass(frozen=True)
class Fences:
    """Nearly all of a column's numbers lie between these."""

    low: float
    high: float
    step: float  # in which values beyond them are measured; a quarter, so as not to overflow

    @classmethod
    def around(cls, column: Numbers) -> "Fences | None":
        known = np.sort(column.values)[: np.count_nonzero(column.values == column.values)] / 4
        if len(known) < _FEWEST_ROWS or known[0] == known[-1]:
            return None
        known = _without_codes(known)
        outer = max(int(_TAIL * len(known)), min(_FEW, len(known) // 8), 1)
        inner = max(outer, int(_MOST_WILD * len(known)))
        low, high = known[outer], known[-1 - outer]
        # Many wild values would reach past the tail, and move the fence out to them.
        if bulk := known[-1 - inner] - known[inner]:
            inside = known[
                (known >= known[inner] - 2 * bulk) & (known <= known[-1 - inner] + 2 * bulk)
            ]
            low, high = max(low, inside[0]), min(high, inside[-1])
        # Where many different values lie far out, the tail is long by nature.
        tails = np.unique(np.append(low - known[known < low], known[known > high] - high))
        tail = tails[len(tails) // 4] if len(tails) > _FEW else 0
        step = max(high - low, tail) or max(abs(high), 1 / 4)
        return cls(4 * float(low), 4 * float(high), float(step))

    def tame(self, column: Numbers) -> Numbers:
        if self.low == self.high:
            return column
        return replace(column, values=column.values.clip(self.low, self.high), rest=None)

    def limited(self, values: Floats) -> Floats:
        """With only the very wildest values moved in."""
        reach = 4 * _FAR * self.step if self.low < self.high else np.inf
        return values.clip(self.low - reach, self.high + reach)

    def wildness(self, column: Numbers) -> Floats:
        found, values = np.zeros(len(column)), column.values
        rows = np.flatnonzero((values < self.low) | (values > self.high))
        beyond = np.maximum(self.low / 4 - values[rows] / 4, values[rows] / 4 - self.high / 4)
        found[rows] = np.log(beyond + self.step) - np.log(self.step)
        return found


def _without_codes(ordered: Floats) -> Floats:
    """Without a value such as -999 at either end, which lies far from all the others."""
    for end in 0, -1:
        rest = ordered[ordered != ordered[end]]
        if len(rest) >= max(_FEWEST_ROWS, (1 - _MOST_CODED) * len(ordered)):
            spread = rest[-1 - len(rest) // 100] - rest[len(rest) // 100]
            if abs(rest[end] - ordered[end]) / _FAR > spread > 0:
                ordered = rest
    return ordered


@dataclass(frozen=True)
class Usual:
    """What a variable's values are like in the table."""

    kind: Kind
    values: Any
    fences: Fences | None

    @classmethod
    def of(cls, kind: Kind, values: Any) -> "Usual":
        return cls(kind, values, Fences.around(values) if isinstance(kind, Numeric) else None)

    def tame(self, values: Any) -> Any:
        """Wild numbers moved in to the fences, so that they do not set the column's scale."""
        return self.fences.tame(values) if self.fences else values

    def wildness(self, values: Any) -> Floats | None:
        """0 for a usual value or a gap, 0.7 for a number a whole spread beyond the usual ones,
        and 2.3 more for each tenfold of that. None if no value can be wild."""
        if self.fences:
            return self.fences.wildness(values)
        if not isinstance(values, Labels):
            return None
        counts, known = np.sort(self.values.counts), self.values.counts.sum()
        own = np.append(self.values.counts, 0)[values.find(self.values.positions, -1)]
        as_rare = np.append(0, np.cumsum(counts))[np.searchsorted(counts, own, "right")]
        singles = np.count_nonzero(counts == 1)  # how often a new label is to be expected
        share = np.where(own, as_rare, singles + 0.1) / max(known, 1)
        rarity = _LABEL_WEIGHT * np.log10(_RARE / share).clip(0)
        return np.nan_to_num(values.spread(rarity)) if rarity[values.counts > 0].any() else None
