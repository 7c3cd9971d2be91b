"""The encoded forms that every kind of variable reduces to.

A table is encoded as a list of terms. For a pair of rows each term has a gap between 0 and its
`cap`, or no gap if it cannot be compared, and

    distance = sum(weight * gap / cap) / sum(presence)     over the terms that have a gap.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]

# Each form lists its planes. NaN in the first plane marks a missing value.
INTERVAL = 0  # the number
PRECISE = 1  # the nearest float, and the remainder of a number that no float holds
LABEL = 2  # a code from 1 up; 0 stands for absence in an asymmetric term
SPAN = 3  # the first and last rank of the value's ties
ARC = 4  # a position on a circle of length 2 * cap
BIT_SET = 5  # the size of a set, then words with one bit a member
LIST_SET = 6  # the size of a set, then its members' codes, padded with NaN


@dataclass
class Term:
    form: int
    planes: tuple[Floats, ...]
    cap: float = 1.0
    weight: float = 1.0
    presence: float = 1.0
    asymmetric: bool = False  # two rows with 0 in the first plane cannot be compared
    codes: int = 1  # the highest code that a label can have, here or in a table compared with this

    def copy(self) -> "Term":
        """A term to keep: planes can be views of the caller's table, which may change."""
        return replace(self, planes=tuple(plane.copy() for plane in self.planes))

    @property
    def is_counted(self) -> bool:
        """Whether the term adds 0 or 1 to both sums.

        Such terms come first in an encoded table. Their sum is then a whole number, so the
        kernel may count them in bytes or add them as floats and get the same bits.
        """
        return self.form == LABEL and self.weight == self.presence == 1


def stack_terms(first: list[Term], second: list[Term]) -> list[Term]:
    """The rows of two comparable encodings, one below the other."""
    stacked = []
    for a, b in zip(first, second, strict=True):
        wider = max(a, b, key=lambda term: len(term.planes))
        planes = np.full(
            (len(wider.planes), len(a.planes[0]) + len(b.planes[0])),
            np.nan if wider.form == LIST_SET else 0.0,
        )
        planes[: len(a.planes), : len(a.planes[0])] = a.planes
        planes[: len(b.planes), len(a.planes[0]) :] = b.planes
        stacked.append(replace(wider, planes=tuple(planes)))
    return stacked
