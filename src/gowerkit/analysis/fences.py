"""Bounds on a column's usual numbers, in the manner of Tukey's fences, for winsorising."""

from typing import NamedTuple

import numpy as np

from ..engine.terms import Floats

# Rules of thumb, tried on wild values planted in public tables.
_TAIL, _MOST_WILD = 0.01, 0.05  # of the rows, at each end
_FEW, _FEWEST_ROWS = 5, 5
_FAR = 2  # spreads beyond the usual numbers
_MOST_CODED = 0.25  # of the rows; a value that more have is usual, however far out


class Fences(NamedTuple):
    """Nearly all numbers lie between `low` and `high`. Those `reach` further out are wild."""

    low: float
    high: float
    reach: float

    @classmethod
    def around(cls, values: Floats) -> "Fences | None":
        """For values without gaps; None if they are too few, or nearly all the same."""
        return cls.around_sorted(np.sort(values))

    @classmethod
    def around_sorted(cls, values: Floats) -> "Fences | None":
        if len(values) < _FEWEST_ROWS:
            return None
        known = _without_codes(values / 4)  # so that no difference overflows
        outer = max(int(_TAIL * len(known)), min(_FEW, len(known) // 8), 1)
        inner = max(outer, int(_MOST_WILD * len(known)))
        low, high = known[outer], known[-1 - outer]
        # Many wild values would reach past the tail, and move the fence out to them.
        if bulk := known[-1 - inner] - known[inner]:
            inside = _between(known, known[inner] - 2 * bulk, known[-1 - inner] + 2 * bulk)
            low, high = max(low, inside[0]), min(high, inside[-1])
        # Where many different values lie far out, the tail is long by nature.
        tails = np.unique(np.append(low - known[known < low], known[known > high] - high))
        spread = max(high - low, tails[len(tails) // 4] if len(tails) > _FEW else 0)
        return (
            cls(4 * float(low), 4 * float(high), 4 * _FAR * float(spread)) if low < high else None
        )

    def winsorised(self, values: Floats, typical: Floats | None = None) -> Floats:
        """With the wild values moved in. A fence gives way for a row whose `typical` value, that
        of the rows like it, is itself beyond the usual ones."""
        if typical is None:
            return values.clip(self.low - self.reach, self.high + self.reach)
        below, above = (self.low - typical).clip(0), (typical - self.high).clip(0)
        return values.clip(
            self.low - self.reach - (1 + _FAR) * below, self.high + self.reach + (1 + _FAR) * above
        )


def _between(ordered: Floats, low: float, high: float) -> Floats:
    return ordered[ordered.searchsorted(low) : ordered.searchsorted(high, "right")]


def _without_codes(ordered: Floats) -> Floats:
    """Without a value such as -999 at either end, which lies far from all the others."""
    for end in 0, -1:
        same = len(_between(ordered, ordered[end], ordered[end]))
        rest = ordered[: len(ordered) - same] if end else ordered[same:]
        if len(rest) >= max(_FEWEST_ROWS, (1 - _MOST_CODED) * len(ordered)):
            spread = rest[-1 - len(rest) // 100] - rest[len(rest) // 100]
            if abs(rest[end] - ordered[end]) / _FAR > spread > 0:
                ordered = rest
    return ordered
