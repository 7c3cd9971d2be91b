"""One variable, ready to say how far any two rows agree on it."""

from abc import ABC, abstractmethod

import numpy as np

from ...engine.terms import Floats, Integers, Term
from ...table import Name
from .levels import EQUAL, FIRST_BAND, MISSING, Levels

# A shorter list cannot show how rare its texts are, so it is taken as part of one of this length.
SHORT_LIST = 200
_LEAST_REPEAT, _LEAST_BY_PARTS = 0.01, 2e-4  # rules of thumb


class Comparison(ABC):
    """`codes` number the variable's distinct values in some order, with -1 for a gap."""

    is_text = False
    name: Name
    codes: Integers
    counts: Integers  # of each value
    chance: float  # that two rows with values have the same one
    rarities: Floats  # [whether the other row has another value, value]

    def count(self, rows: Integers) -> None:
        """Set how common each value is, from these rows alone."""
        codes = self.codes[rows]
        counts = np.bincount(codes[codes >= 0], minlength=self.codes.max() + 1)
        known = max(1.0, counts.sum())
        self.counts = counts = counts.clip(1)
        self.chance = min(1.0, (float(counts @ (counts - 1)) + 1) / max(1.0, known * (known - 1)))
        # How often a value that only one row has will recur (Good 1953).
        repeat = np.clip(2 * (counts == 2).sum() / max(1, (counts == 1).sum()), _LEAST_REPEAT, 1)
        by_parts = (known * self._value_chances()).clip(_LEAST_BY_PARTS)
        third_rows = (counts - 2).clip(0) + np.minimum(repeat, by_parts)
        own_rows = counts - 1 + (min(1, known / SHORT_LIST) if self.is_text else 1)
        self.rarities = np.log(known / np.array([third_rows, own_rows]), dtype=np.float32)

    @property
    def is_serial(self) -> bool:
        """Whether it gives each row a code of its own, which a duplicate would not share."""
        return False

    def _value_chances(self) -> Floats:
        """For each value, a bound on the chance that a row has it, from the parts it is made of."""
        return np.ones(len(self.counts))

    def levels(self, first: Integers, second: Integers) -> Levels:
        """For each pair of rows."""
        x, y = self.codes[first], self.codes[second]
        levels = np.where(x == y, np.uint8(EQUAL), np.uint8(FIRST_BAND))
        levels[np.minimum(x, y) < 0] = MISSING
        self._grade(x, y, levels)
        return levels

    @abstractmethod
    def _grade(self, x: Integers, y: Integers, levels: Levels) -> None:
        """Refine the levels of the pairs of unequal values, which start in the first band."""

    @abstractmethod
    def sketch(self) -> list[Term]:
        """Cheap terms, of weight 1 in all, under which similar values are near."""

    def blocking_keys(self, turn: int) -> Integers:
        """Numbers that sort similar values together, in a way that may differ at each turn."""
        return self.codes
