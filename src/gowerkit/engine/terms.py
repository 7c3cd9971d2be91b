"""What every kind of variable reduces to.

A table is encoded as a list of terms. For a pair of rows each term has a gap between 0 and its
`cap`, or no gap if it cannot be compared, and

    distance = sum(weight * gap / cap) / sum(presence)     over the terms that have a gap.

This is one minus the coefficient of Gower (1971), "A general coefficient of similarity and some of
its properties". His delta, which says whether a pair can be compared, is our presence.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats as Floats
from .arrays import Integers as Integers
from .arrays import Mask as Mask
from .forms import Form
from .passes import by_column
from .scheduler import Scheduler

# A value's states. Two can be compared if neither is missing and not both are absent.
ABSENT, PRESENT, MISSING = 0, 1, 255

FILL_STEPS = 2**24  # a counted term's fill is a whole number of these parts of 1


@dataclass
class Term:
    form: type[Form]
    planes: tuple[Floats, ...]  # NaN in the first marks a missing value
    cap: float = 1.0
    weight: float = 1.0
    presence: float = 1.0
    asymmetric: bool = False  # 0 in the first plane marks an absence
    codes: int = 1  # the highest code that a label can have, here or in a table compared with this
    fill: float | None = None  # the gap beside a missing value; None if that is not compared
    # Values too long for planes, end to end. The second plane then has their starts.
    lists: NDArray[np.int32] | None = None

    @property
    def rows(self) -> int:
        return len(self.planes[0])

    def copy(self) -> "Term":
        """A term to keep: planes can be views of the caller's table, which may change."""
        return replace(self, planes=tuple(plane.copy() for plane in self.planes))

    def take(self, rows: Integers | Mask) -> "Term":
        return replace(self, planes=tuple(plane[rows] for plane in self.planes))

    def binned(self) -> "Term":
        """With its values moved to the nearest of a bounded number of bins."""
        planes, cap = self.form.binned(self)
        return replace(self, planes=planes, cap=cap)

    def missing(self) -> Mask:
        return np.isnan(self.planes[0])

    def states(self, values: Floats) -> NDArray[np.uint8]:
        """The states of values of the first plane. One that is filled in counts as present."""
        states = (values != 0).view(np.uint8) if self.asymmetric else np.uint8(PRESENT)
        return states | np.isnan(values) * np.uint8(MISSING if self.fill is None else PRESENT)

    @property
    def is_counted(self) -> bool:
        """Whether the term adds 0, 1 or its fill to the sum, and 1 to the denominator.

        Such terms come first in an encoded table. Their sum is then exact, so the kernel may
        count them in integers or add them as floats and get the same bits.
        """
        return self.form.is_label and self.weight == self.presence == 1


def take_terms(terms: list[Term], rows: Integers, scheduler: Scheduler | None) -> list[Term]:
    taken = by_column(lambda at: terms[at].take(rows), range(len(terms)), len(rows), scheduler)
    return list(taken.values())


def blank_rows(terms: list[Term], even_if_skipped: bool = False) -> Integers:
    """The rows with no value at all; by default, only if fills would give them distances."""
    if not even_if_skipped and all(term.fill is None for term in terms):
        return np.empty(0, np.intp)
    rows = np.flatnonzero(terms[0].missing())
    for term in terms[1:]:
        if not len(rows):
            break
        rows = rows[np.isnan(term.planes[0][rows])]
    return rows


def stack_terms(first: list[Term], second: list[Term]) -> list[Term]:
    """The rows of two comparable encodings, one below the other."""
    stacked = []
    for a, b in zip(first, second, strict=True):
        wider = max(a, b, key=lambda term: len(term.planes))
        planes = np.zeros((len(wider.planes), a.rows + b.rows))
        planes[: len(a.planes), : a.rows] = a.planes
        planes[: len(b.planes), a.rows :] = b.planes
        lists = None
        if a.lists is not None and b.lists is not None:
            planes[1, a.rows :] += len(a.lists)
            lists = np.append(a.lists, b.lists)
        stacked.append(replace(wider, planes=tuple(planes), lists=lists))
    return stacked
