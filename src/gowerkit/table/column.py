"""The three shapes a column takes once read: numbers, labels, or lists of labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import repeat
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from .._util.distinct import distinct_values
from ..errors import GowerError, Part, Place, declaration
from .values import BOOLEAN, NUMBER, TEXT, Label, Moment, exact, to_python, unit_of

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]


def refuse(place: Place, row: Any, *problem: Part) -> NoReturn:
    raise GowerError(place.at(row), ": ", *problem)


@dataclass
class Numbers:
    """Numbers, dates or durations. A value is exactly `values + rest`; NaN is missing."""

    place: Place
    values: Floats
    unit: str = NUMBER
    rest: Floats | None = None
    unrepeated: Any = None  # the column whose rows these repeat, to stand for their weights

    def __len__(self) -> int:
        return len(self.values)

    def cell(self, row: int) -> Any:
        return to_python(self.exact_cell(row))

    def exact_cell(self, row: int) -> Label | None:
        return self._label(self.values[row], 0 if self.rest is None else self.rest[row])

    def take(self, rows: Integers) -> "Numbers":
        rest = None if self.rest is None else self.rest[rows]
        return Numbers(self.place, self.values[rows], self.unit, rest, self.unrepeated)

    def _label(self, value: float, rest: float) -> Label | None:
        if value != value:
            return None
        if self.unit != NUMBER:
            return Moment(self.unit, round((Fraction(value) + Fraction(rest)) * 1000))
        return int(value) + int(rest) if abs(value) < 1e30 and value % 1 == 0 else float(value)

    def is_empty(self) -> bool:
        return bool(self.values[0] != self.values[0] and np.isnan(self.values).all())

    def compact(self) -> "Numbers":
        return self

    def gaps(self) -> NDArray[np.bool_]:
        return np.isnan(self.values)

    def numbers(self) -> "Numbers":
        return self

    def labels(self) -> "Labels":
        return self._as_labels

    @cached_property
    def _as_labels(self) -> "Labels":
        keys = self.values if self.rest is None else self.values + 1j * self.rest
        distinct, codes = distinct_values(keys)
        if self.unit == NUMBER and self.rest is None:
            whole = (np.abs(distinct) < 2**63).all() and not (distinct % 1).any()
            labels: list[Any] = distinct.astype(int if whole else float).tolist()
        else:
            labels = [self._label(key.real, key.imag) for key in distinct.tolist()]
        return Labels(self.place, codes, labels, unrepeated=self.unrepeated)


@dataclass
class Labels:
    """Positions in a list of distinct labels; -1 is missing. Some labels may be unused."""

    place: Place
    codes: Integers
    values: list[Label]
    ordered: bool = False
    categorical: bool = False  # the source's type says that these are labels
    words: Any = None  # a file's own spellings of some labels, by label
    unrepeated: Any = None  # as for `Numbers`

    def __len__(self) -> int:
        return len(self.codes)

    def cell(self, row: int) -> Any:
        return to_python(self.exact_cell(row))

    def exact_cell(self, row: int) -> Label | None:
        return self.values[self.codes[row]] if self.codes[row] >= 0 else None

    def word(self, label: Any) -> str:
        text = f"{label:.6g}" if isinstance(label, float) else str(label)
        return self.words.get(label, text) if self.words else text

    def take(self, rows: Integers) -> "Labels":
        return replace(self, codes=self.codes[rows])

    def is_empty(self) -> bool:
        return bool(self.codes[0] < 0 and self.codes.max() < 0)

    def compact(self) -> "Labels":
        """Without the labels that no row has."""
        codes = np.append(np.cumsum(self.counts > 0) - 1, -1)[self.codes]
        return replace(self, codes=codes, values=self.used())

    def tally(self) -> "Labels":
        """One row for each label in use, which still reports the `counts` of all rows."""
        tally = replace(self, codes=np.append(np.flatnonzero(self.counts), -1))
        tally.counts = self.counts
        return tally

    def gaps(self) -> NDArray[np.bool_]:
        return self.codes < 0

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.codes.astype(np.intp) + 1, minlength=len(self.values) + 1)[1:]

    def count_of(self, label: Any) -> int:
        return int(self.counts[self.positions[label]]) if label in self.positions else 0

    def used(self) -> list[Label]:
        return [self.values[code] for code in np.flatnonzero(self.counts).tolist()]

    @cached_property
    def units(self) -> set[str]:
        by_type = dict(zip(map(type, self.values), self.values, strict=True))
        if Moment in by_type:
            return set(map(unit_of, self.values))
        return set(map(unit_of, by_type.values()))

    @cached_property
    def positions(self) -> dict[Label, int]:
        return dict(zip(self.values, range(len(self.values)), strict=True))

    def find(self, positions: dict[Label, int], absent: int) -> Integers:
        """Each label's entry in `positions`, or `absent`."""
        found = map(positions.get, self.values, repeat(absent))
        return np.fromiter(found, np.intp, len(self.values))

    def spread(self, per_label: Any) -> Floats:
        """One number a label as one number a row, NaN where missing."""
        lookup = np.empty(len(self.values) + 1)
        lookup[:-1], lookup[-1] = per_label, np.nan
        return lookup.take(self.codes)

    def first_of(self, labels: Iterable[Label]) -> tuple[int, Label] | None:
        """The first row that holds one of the labels, and that label."""
        wanted = self.find(dict.fromkeys(labels, 1), 0)
        rows = np.flatnonzero(self.spread(wanted) == 1)
        return (int(rows[0]), self.values[self.codes[rows[0]]]) if len(rows) else None

    def labels(self) -> "Labels":
        return self

    def numbers(self) -> Numbers:
        units = {NUMBER if unit == BOOLEAN else unit for unit in map(unit_of, self.used())}
        if TEXT in units or len(units) > 1:
            self._refuse_as_numbers()
        usable = [0 if isinstance(label, str) else label for label in self.values]
        values, rest = split_exactly(usable)
        return finite(
            Numbers(
                self.place,
                self.spread(values),
                units.pop() if units else NUMBER,
                np.nan_to_num(self.spread(rest)) if any(rest) else None,
            )
        )

    def _refuse_as_numbers(self) -> NoReturn:
        used = self.used()
        text = [label for label in used if isinstance(label, str)]
        words = [label for label in text if not reads_as_number(label)]
        unlike = [label for label in used if unit_of(label) != unit_of(used[0])]
        found = self.first_of(words or text or unlike)
        assert found
        problem = "is text, not a number" if text else f"cannot be measured against {used[0]!r}"
        refuse(
            self.place,
            found[0],
            f"{found[1]!r} {problem}. Correct or convert the values, or use ",
            declaration("nominal", self.place.column),
            ".",
        )


def reads_as_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def split_exactly(labels: Sequence[Label]) -> tuple[list[float], list[float]]:
    """Each number's nearest float, and what that leaves over."""
    values, rests = [], []
    for label in labels:
        number = exact(label)
        if isinstance(label, Moment):  # split as arrays of times are, to get the same bits
            whole, nanoseconds = divmod(label.nanoseconds, 1000)
            value, rest = float(whole), whole - int(float(whole)) + nanoseconds / 1000
        elif isinstance(number, int) and abs(number) < 2**1023:
            value, rest = float(number), float(number - int(float(number)))
        else:
            value, rest = np.inf if isinstance(number, int) else float(number), 0.0
        values.append(value)
        rests.append(rest)
    return values, rests


def finite(column: Numbers) -> Numbers:
    infinite = np.isinf(column.values)
    if np.count_nonzero(infinite):
        refuse(
            column.place,
            infinite.argmax(),
            "infinity has no distance. Replace it with a number, or with NaN for missing.",
        )
    return column


@dataclass
class Lists:
    """A list of labels in each row, end to end in `members`. A size of -1 is missing."""

    place: Place
    sizes: Integers
    members: Labels

    def __len__(self) -> int:
        return len(self.sizes)

    def cell(self, row: int) -> Any:
        members = self.exact_cell(row)
        return members and list(map(to_python, members))

    def exact_cell(self, row: int) -> list[Label | None] | None:
        start = int(self._starts[row])
        members = range(start, start + int(self.sizes[row]))
        return None if self.sizes[row] < 0 else list(map(self.members.exact_cell, members))

    @cached_property
    def _starts(self) -> Integers:
        return np.append(0, np.cumsum(self.sizes.clip(0)))[:-1]

    def take(self, rows: Integers) -> "Lists":
        sizes = self.sizes[rows].clip(0)
        members = np.repeat(self._starts[rows], sizes) + count_within(sizes)
        return Lists(self.place, self.sizes[rows], self.members.take(members))

    def distinct_members(self) -> tuple[Integers, Labels]:
        """Each member's row, and the members: by row, without repeats and missing ones."""
        count, codes = max(1, len(self.members.values)), self.members.codes
        rows = np.repeat(np.arange(len(self)), self.sizes.clip(0))
        keys = np.sort((rows * count + codes)[codes >= 0])
        rows, codes = np.divmod(keys[np.diff(keys, prepend=-1) > 0], count)
        return rows, replace(self.members, codes=codes)

    def is_empty(self) -> bool:
        return bool(self.sizes.max() < 0)

    def compact(self) -> "Lists":
        return replace(self, members=self.members.compact())

    def gaps(self) -> NDArray[np.bool_]:
        return self.sizes < 0

    def labels(self) -> NoReturn:
        problem = "found a list. Declare the column as tags, or ignore it."
        refuse(self.place, (self.sizes >= 0).argmax(), problem)

    numbers = labels


def count_within(sizes: Integers) -> Integers:
    """0, 1, 2, ... afresh for each group."""
    starts: Integers = np.repeat(np.cumsum(sizes) - sizes, sizes)
    return np.arange(len(starts)) - starts


Column = Numbers | Labels | Lists
