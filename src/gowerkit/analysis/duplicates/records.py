"""A table's distinct rows, with a comparison for each variable."""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._util.distinct import distinct_rows, one_row_each
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers, Mask
from .comparison import Comparison
from .levels import EQUAL, FIRST_BAND, SWAPPED, Levels
from .texts import TextComparison

PAIRS_A_TASK = 32_768
_FEW_ANSWERS = 0.1  # the chance that two records agree; a rule of thumb
_UNLIKE = FIRST_BAND + 3  # the band from which a value is looked for in other columns


@dataclass
class Records:
    """Rows that agree throughout, and are in the same table, are one record.

    Records are sorted by their values, so that nothing depends on the order of the rows.
    """

    comparisons: list[Comparison]
    of_rows: Integers  # each row's record
    are_other: Mask  # for each record, whether it is in the second table
    counted: Integers  # those that show how common a value is; one for a row that both tables have

    @classmethod
    def of(cls, comparisons: list[Comparison], are_other: Mask, scheduler: Scheduler) -> "Records":
        columns = [(own.codes + 1, int(own.codes.max()) + 2) for own in comparisons]
        contents = of_rows = distinct_rows(columns, len(are_other))
        if are_other.any():
            sided = (contents, len(contents)), (are_other.astype(int), 2)
            of_rows = distinct_rows(sided, len(are_other))
        firsts = one_row_each(of_rows)
        for own in comparisons:
            own.codes = own.codes[firsts]
        records = cls(comparisons, of_rows, are_other[firsts], one_row_each(contents[firsts]))
        records.count_only(records.counted, scheduler)
        return records

    def count_only(self, counted: Integers, scheduler: Scheduler) -> None:
        self.counted = counted
        scheduler.run(lambda comparison: comparison.count(counted), self.comparisons)

    def __len__(self) -> int:
        return len(self.are_other)

    @cached_property
    def copies(self) -> Integers:
        return np.bincount(self.of_rows)

    def levels(self, first: Integers, second: Integers) -> Levels:
        """[variable, pair]"""
        levels = np.array([comparison.levels(first, second) for comparison in self.comparisons])
        for own, other, as_other in self._translations:
            unlike = np.flatnonzero((levels[own] >= _UNLIKE) & (levels[other] != EQUAL))
            ours, theirs = self.comparisons[own].codes, self.comparisons[other].codes
            a, b = first[unlike], second[unlike]
            crossed = (as_other[ours[a]] == theirs[b]) | (as_other[ours[b]] == theirs[a])
            levels[own, unlike[crossed]] = SWAPPED
        return levels

    @cached_property
    def _translations(self) -> list[tuple[int, int, Integers]]:
        """For two columns of text that share values: each code of the one as a code of the other,
        or -2."""
        found = []
        for (i, own), (j, other) in itertools.combinations(enumerate(self.comparisons), 2):
            if isinstance(own, TextComparison) and isinstance(other, TextComparison):
                _, ours, theirs = np.intersect1d(own.hashes, other.hashes, True, True)
                # Columns of the same few answers share them without any swap.
                if len(ours) and max(own.chance, other.chance) < _FEW_ANSWERS + 3 / len(self):
                    as_other, as_own = (np.full(len(c.hashes), -2) for c in (own, other))
                    as_other[ours], as_own[theirs] = theirs, ours
                    found += [(i, j, as_other), (j, i, as_own)]
        return found

    def rarities(self, first: Integers, second: Integers) -> Floats:
        """[variable, pair]: minus the log of the chance that a third record has the pair's value,
        or the commoner of its two (Winkler's frequency-based weights)."""
        rarities: NDArray[Any] = np.empty((len(self.comparisons), len(first)), np.float32)
        for own, comparison in zip(rarities, self.comparisons, strict=True):
            (if_equal, if_not), codes = comparison.rarities, comparison.codes
            x, y = codes[first], codes[second]
            own[:] = np.where(x == y, if_equal[x], np.minimum(if_not[x], if_not[y]))
        return rarities
