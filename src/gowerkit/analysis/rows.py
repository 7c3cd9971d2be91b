"""Encoded rows as the jobs hold them: with their positions in the table, strata and weights."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._util.distinct import unique_rows
from ..engine.passes import hash_rows
from ..engine.scheduler import Scheduler
from ..engine.terms import Floats, Integers, Term, blank_rows, take_terms
from ..errors import GowerError


@dataclass(frozen=True)
class Rows:
    terms: list[Term]
    positions: Integers  # in the table, for results and messages
    strata: Floats | None = None  # rows are compared only within their own
    weights: Floats | None = None  # how many rows each stands for; None if each is one

    @classmethod
    def of(
        cls, terms: list[Term], strata: Floats | None = None, weights: Floats | None = None
    ) -> Self:
        """All rows of a table."""
        return cls(terms, np.arange(terms[0].rows), strata, weights)

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, places: Integers, scheduler: Scheduler | None = None) -> Self:
        strata, weights = (
            None if each is None else each[places] for each in (self.strata, self.weights)
        )
        terms = take_terms(self.terms, places, scheduler)
        return type(self)(terms, self.positions[places], strata, weights)

    def sample(self, most: int, random: np.random.Generator) -> Self:
        """At most so many of the rows, in random order."""
        return self.take(random.choice(len(self), min(len(self), most), replace=False))

    def without_blanks(self, even_if_skipped: bool = False) -> Self:
        """Without the rows that have no value at all, as `blank_rows` finds them."""
        blank = blank_rows(self.terms, even_if_skipped)
        if len(blank) == len(self):
            raise GowerError("No row has a value in the columns that are compared.")
        return self.take(np.delete(np.arange(len(self)), blank)) if len(blank) else self

    def counting(self) -> Self:
        """Without the rows of weight 0."""
        if self.weights is None or self.weights.all():
            return self
        if not self.weights.any():
            raise GowerError("No row has both a weight above 0 and a value that is compared.")
        return self.take(np.flatnonzero(self.weights))

    def unique(self, scheduler: Scheduler | None = None) -> tuple[Self, Integers]:
        """The first of each set of identical rows, with their weight; and each row's set."""
        planes = [plane for term in self.terms for plane in term.planes]
        planes = planes if self.strata is None else [self.strata, *planes]
        firsts, inverse = unique_rows(planes, hash_rows(planes, scheduler))
        kept = self if len(firsts) == len(self) else self.take(firsts, scheduler)
        return replace(kept, weights=np.bincount(inverse, self.weights).astype(float)), inverse

    def scatter(self, values: NDArray[Any], rows: int, filler: float) -> NDArray[Any]:
        """A value for each of these rows as one for each of the table's."""
        whole = np.full((rows, *values.shape[1:]), filler, values.dtype)
        whole[self.positions] = values
        return whole
