"""The space that a model's columns span, and the part of it that each hypothesis is about."""

from typing import NamedTuple

import numpy as np

from ..._util.distinct import unique_rows
from ...engine.arrays import Floats, Integers

# What is left of a column of length 1 that repeats others. It is the tolerance of R's qr.
_ALIASED = 1e-7


class Hypothesis(NamedTuple):
    """That the `tested` terms add nothing to the `given` ones. Terms are numbered in order."""

    tested: tuple[int, ...]
    given: tuple[int, ...]


class LinearModel:
    """`columns` are by term, and centred. `basis` has orthonormal columns that span them all."""

    def __init__(self, columns: dict[int, Floats]) -> None:
        self._columns = columns
        self.basis = _span(np.hstack(list(columns.values())))
        self.rank = self.basis.shape[1]
        self._coordinates = {term: self.basis.T @ own for term, own in columns.items()}

    def space(self, hypothesis: Hypothesis) -> Floats:
        """Orthonormal combinations of the basis, one for each degree of freedom."""
        tested, given = (
            np.hstack([np.empty((self.rank, 0)), *(self._coordinates[term] for term in terms)])
            for terms in hypothesis
        )
        known = _span(given)
        return _span(tested - known @ (known.T @ tested))

    def freedom(self, hypothesis: Hypothesis) -> int:
        return int(self.space(hypothesis).shape[1])

    def distinct_rows(self) -> tuple[Floats, Integers]:
        """The basis with equal rows once, and each row's place among those."""
        planes = [plane + 0.0 for own in self._columns.values() for plane in own.T]
        firsts, places = unique_rows(planes)
        return self.basis[firsts], places


def centred(columns: Floats) -> Floats:
    return np.asarray(columns - columns.mean(axis=0))


def _span(columns: Floats) -> Floats:
    directions, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return np.ascontiguousarray(directions[:, lengths > _ALIASED])
