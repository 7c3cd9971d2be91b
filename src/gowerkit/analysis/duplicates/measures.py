"""How far two numbers, dates, or values of any other kind agree."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..._util.distinct import distinct_rows, distinct_values, one_row_each
from ..._util.sampling import fixed_generator
from ...engine import forms
from ...engine.terms import Floats, Integers, Term
from ...metric.encoding import pair_distances
from ...table import Name, Numbers
from ...table.values import DATE, NUMBER, ZONED_DATE
from .comparison import Comparison
from .levels import FIRST_BAND, Levels
from .spellings import Spellings, mark_slips

# The bands' edges, as the share of random pairs that lie closer. They are even on a log scale.
_CLOSER = np.array([3e-5, 2e-4, 1.2e-3, 6e-3, 0.03, 0.15])
_RANDOM_PAIRS = 100_000
_MOST_DECIMALS = 6
_NEAR_RANKS = 0.02  # for the candidate search, the share of rows within which numbers are near


class GapComparison(Comparison):
    """Any kind, by its own partial distance, in bands of how seldom random rows are as close."""

    def __init__(self, name: Name, terms: list[Term], prints: list[Integers]) -> None:
        """`prints` number the values of each term."""
        known = np.flatnonzero(~terms[0].missing())
        numbers = distinct_rows(((own[known], own.max() + 1) for own in prints), len(known))
        self.name, self.codes = name, np.full(terms[0].rows, -1)
        self.codes[known] = numbers
        self._terms = [term.take(known[one_row_each(numbers)]) for term in terms]

    def _gaps(self, x: Integers, y: Integers) -> Floats:
        return pair_distances(self._terms, self._terms, x, y)

    @cached_property
    def _edges(self) -> Floats:
        known = np.sort(self.codes[self.codes >= 0])
        count = min(_RANDOM_PAIRS, 4 * len(known) ** 2)
        gaps = self._gaps(*fixed_generator().choice(known, (2, count)))
        return np.quantile(gaps[gaps > 0], _CLOSER) if (gaps > 0).any() else np.zeros(len(_CLOSER))

    def _grade(self, x: Integers, y: Integers, levels: Levels) -> None:
        if len(unequal := np.flatnonzero(levels == FIRST_BAND)):
            bands = self._edges.searchsorted(self._gaps(x[unequal], y[unequal]), "right")
            levels[unequal] += bands.astype(np.uint8)

    def sketch(self) -> list[Term]:
        terms = [term.take(self.codes) for term in self._terms]
        for term in terms:
            term.planes[0][self.codes < 0] = np.nan
        return terms


class NumberComparison(GapComparison):
    """Numbers and dates, by how many rows lie between them, and by slips in their digits."""

    def __init__(self, name: Name, numbers: Numbers) -> None:
        values = numbers.values if numbers.rest is None else numbers.values + 1j * numbers.rest
        distinct, self.codes = distinct_values(values)
        counts = np.bincount(self.codes + 1)[1:]
        ranks = (np.cumsum(counts) - counts / 2) / counts.sum()
        self.name, self._terms = name, [Term(forms.Interval, (ranks,))]
        self._digits = _digits(distinct, numbers.unit)

    def _gaps(self, x: Integers, y: Integers) -> Floats:
        ranks = self._terms[0].planes[0]
        return np.abs(ranks[x] - ranks[y])

    def _grade(self, x: Integers, y: Integers, levels: Levels) -> None:
        if self._digits:
            mark_slips(x, y, self._digits, levels)
        super()._grade(x, y, levels)

    def sketch(self) -> list[Term]:
        return [replace(term, cap=_NEAR_RANKS) for term in super().sketch()]


def _digits(distinct: Floats, unit: str) -> Spellings | None:
    """The values as they were typed, if they have few enough digits to have been typed."""
    values, typed = distinct.real, None
    if unit in (DATE, ZONED_DATE):
        days = (values // 86_400e6).astype("M8[D]")
        if np.array_equal(days.astype(float) * 86_400e6, values):
            typed = np.char.replace(days.astype(str), "-", "")
    elif unit == NUMBER and np.abs(values).max() < 1e18:
        for decimals in range(_MOST_DECIMALS + 1):
            whole = np.rint(values * 10.0**decimals)
            if np.abs(whole).max() < 1e18 and np.array_equal(whole / 10.0**decimals, values):
                typed = (whole.astype(np.int64) + distinct.imag.astype(np.int64)).astype(str)
                break
    if typed is None:
        return None
    starts = np.arange(len(typed)) * (typed.itemsize // 4)
    return Spellings(typed.view(np.uint32), starts, starts + np.char.str_len(typed))
