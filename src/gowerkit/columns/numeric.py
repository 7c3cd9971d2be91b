"""Numbers, dates and durations, compared as a share of a range."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ..engine import forms
from ..engine.layout import extent
from ..engine.terms import Floats, Term
from ..errors import GowerError, Option, Part, Place
from ..meanings.dates import from_iso_text
from ..table import Column, Name, Numbers, Table
from ..table.arrays import PLAIN_NUMBERS
from ..table.values import DURATION, EXACT_INTEGERS, NUMBER, Moment, exact, to_label
from .kind import Coder, Kind
from .logarithms import NARROW, logarithms
from .nominal import label_term, mismatch
from .phrases import median, telling_shift

GIVEN, OBSERVED, IQR, ZERO_IQR = "given", "observed", "iqr", "zero iqr"
_EXTREME = 2**200
_MOST_CODES = 3
_FEWEST_ROWS, _GLANCE, _SQUEEZED = 10, 12, 0.2  # rules of thumb


@dataclass(frozen=True, repr=False)
class Numeric(Kind):
    """Numbers, dates or durations. The partial distance is `min(1, |a - b| / range)`.

    Parameters
    ----------
    range : number, timedelta or "iqr", optional
        By default, max - min of the fitted rows.
    log : bool
        Take natural logarithms first. A given range is then on that scale.

    Examples
    --------
    >>> gk.condensed({"x": [0, 1, 9]}, columns={"x": gk.Numeric(range=4)})
    array([0.25, 1.  , 1.  ])
    """

    is_quantity = True

    range: Any = None
    log: bool = False
    basis: str = field(default=GIVEN, kw_only=True)

    def checked(self, place: Place) -> Self:
        if self.log not in (True, False):
            raise GowerError(place, f": log must be True or False, not {self.log!r}.")
        if self.range is None or (isinstance(self.range, str) and self.range == IQR):
            return replace(self, log=bool(self.log))
        size = to_size(self.range)
        if size is None or exact(size) < 0:
            raise GowerError(
                place,
                f": range must be a positive number, a timedelta for dates, or 'iqr', "
                f"not {self.range!r}.",
            )
        return replace(self, range=size, log=bool(self.log))

    def read(self, table: Table, name: Name) -> Numbers:
        column = table[name]
        column = (from_iso_text(column) if isinstance(self.range, Moment) else column).numbers()
        if not self.log:
            return column
        return logarithms(column, None if self.lacks() else float(exact(self.range)))

    def fit(self, parts: Sequence[Numbers]) -> Self:
        if not self.lacks():
            for part in parts:
                check_size(part, self.range, "range")
            return self
        parts = [part for part in parts if not part.is_empty()]
        if not parts:
            return replace(self, range=0, basis=OBSERVED)
        for part in parts:
            check_unit(part, parts[0])
        if self.log and np.ptp([extent(part.values)[:2] for part in parts]) >= NARROW:
            parts = [replace(part, rest=None) for part in parts]
        values, factor, (low, high) = _comparable(parts)
        width, basis = high - low, OBSERVED
        if self.range == IQR:
            first, third = np.quantile(values[~np.isnan(values)] - low, [0.25, 0.75]).tolist()
            width, basis = (third - first, IQR) if third > first else (width, ZERO_IQR)
        size: Any = width if factor == 1 else int(width) * factor
        if parts[0].unit != NUMBER:
            size = Moment(DURATION, int(width) * 1000 + round(width % 1 * 1000))
        return type(self)(size, self.log, basis=basis)

    def refit(self, values: Numbers) -> Self:
        return replace(self, range=None).fit([values]) if self.basis == OBSERVED else self

    def digest(self, column: Column) -> Column:
        if self.range == IQR:
            raise GowerError(
                column.place, ": an IQR cannot be learnt piece by piece. Give the range."
            )
        numbers = column.numbers()
        if numbers.is_empty():
            return super().digest(column)
        values = _comparable([numbers])[0]
        return numbers.take(np.array([np.nanargmin(values), np.nanargmax(values)]))

    def lacks(self) -> str | None:
        return "a range, as in Numeric(range=100)" if self.range in (None, IQR) else None

    def encode(self, values: Numbers, reference: Numbers | None = None) -> list[Term]:
        if reference is not None:
            check_unit(values, reference)
        width = exact(self.range)
        if not width:
            return [label_term(values.labels(), None if reference is None else reference.labels())]
        check_size(values, self.range, "range")
        planes: tuple[Floats, ...]
        rest = None if self.log and width >= NARROW else values.rest
        planes = (values.values,) if rest is None else (values.values, rest)
        if not 1 / _EXTREME < width < _EXTREME:
            # A power of two keeps the range and its inverse finite, and changes no ratio.
            width, factor = (
                (width / _EXTREME, 1 / _EXTREME) if width > 1 else (width * _EXTREME, _EXTREME)
            )
            with np.errstate(over="ignore"):
                planes = tuple((plane * float(factor)).clip(-1e308, 1e308) for plane in planes)
        return [
            Term(forms.Interval if len(planes) == 1 else forms.Precise, planes, cap=float(width))
        ]

    def coder(self) -> Coder | None:
        if self.log or isinstance(self.range, Moment):
            return None
        (term,) = self.encode(Numbers(Place(None), np.ones(1)))
        return Coder(term, _plain_numbers) if term.planes[0][0] == 1 else None  # not rescaled

    def scale(self) -> str:
        size = f"{self.range:.6g}" if isinstance(self.range, float) else f"{self.range!r:.24}"
        text = {
            GIVEN: f"range {size} (given)",
            IQR: f"IQR {size}",
            ZERO_IQR: f"range {size} (IQR is 0)",
        }.get(self.basis, f"range {size}")
        return f"log {text}" if self.log else text

    def contrast(self, group: Table, everyone: Table, name: Name) -> str | None:
        own, overall = group[name].numbers(), everyone[name].numbers()
        return telling_shift(own, own.values, overall, overall.values)

    def typical(self, group: Table, table: Table, sample: Table, name: Name) -> str | None:
        own, overall = group[name].numbers(), sample[name].numbers()
        if own.is_empty():
            return None
        is_coded = len(overall.labels().values) <= _MOST_CODES
        return "about " * (not is_coded) + median(own, own.values, overall)

    def remarks(self, values: Numbers) -> list[str]:
        if (share := self.squeezed(values)) is None:
            return []
        return [
            f"has its range set by a few outliers: the other rows span {share:.1%} of it; "
            "consider its ranks, or an IQR, given or log range"
        ]

    def squeezed(self, values: Numbers) -> float | None:
        if self.basis not in (OBSERVED, ZERO_IQR) or len(values) < _FEWEST_ROWS:
            return None
        # Every job asks, and the middle of a few rows clears most columns.
        few, whole = 1 if len(values) < 400 else 3, exact(self.range)
        spaced = values.values[:: 1 + len(values) // (few * _GLANCE)].tolist()
        some = sorted([value for value in spaced if value == value])
        if len(some) > 2 * few and (some[-1 - few] - some[few]) / _SQUEEZED >= whole:
            return None
        known = _comparable([values])[0]
        known = known[known == known]
        if len(known) < _FEWEST_ROWS:
            return None
        few = max(1, len(known) // 200)
        known.partition(few)
        known[few + 1 :].partition(-1 - few)
        bulk, span = known[-1 - few] - known[few], known[-1 - few :].max() - known[:few].min()
        return float(bulk / span) if bulk < span * _SQUEEZED else None


def _plain_numbers(a: Any, b: Any) -> tuple[float, float]:
    a, b = math.nan if a is None else a, math.nan if b is None else b
    if type(a) not in PLAIN_NUMBERS or type(b) not in PLAIN_NUMBERS:
        raise KeyError
    if abs(a) >= EXACT_INTEGERS or abs(b) >= EXACT_INTEGERS:
        raise KeyError
    return a, b


def to_size(value: Any) -> int | float | Moment | None:
    """A range or period as a finite number or a duration, None if it is neither."""
    size = to_label(value) if np.ndim(value) == 0 else None
    if isinstance(size, Moment):
        return size if size.unit == DURATION else None
    if isinstance(size, str | bool) or (isinstance(size, float) and not math.isfinite(size)):
        return None
    return size


def check_size(column: Numbers, size: Any, called: str) -> None:
    """A range or period must be a duration for dates and a number for numbers."""
    if isinstance(size, Moment) == (column.unit == NUMBER) and size and not column.is_empty():
        needed: Part = "a number"
        if column.unit != NUMBER:
            needed = Option(called, "30d", column.place.column, "a timedelta")
        raise GowerError(
            column.place,
            f" holds {column.unit}, but its {called} is {size!r}. Give the {called} as ",
            needed,
            ", or convert the column.",
        )


def check_unit(column: Numbers, reference: Numbers) -> None:
    if column.unit != reference.unit and not column.is_empty() and not reference.is_empty():
        raise mismatch(column.place, column.unit, reference.unit)


def _comparable(parts: Sequence[Numbers]) -> tuple[Floats, int, tuple[float, float]]:
    """All values as floats whose differences are accurate, their divisor, and their extent."""
    values = parts[0].values if len(parts) == 1 else np.concatenate([p.values for p in parts])
    low, high, _ = extent(values)
    if high - low == math.inf:
        return values / 4, 4, (low / 4, high / 4)
    if all(part.rest is None for part in parts):
        return values, 1, (low, high)
    rests = [np.zeros(len(part)) if part.rest is None else part.rest for part in parts]
    values = (values - low) + np.concatenate(rests)
    return values, 1, extent(values)[:2]
