"""Identical rows, which a hierarchy joins first and then treats as one heavier row."""

import math
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers, Term, blank_rows
from ...metric.encoding import pair_distances
from ...neighbors.graphs import Edges
from ...sums import Patterns
from ..rows import Rows


class UniqueRows(NamedTuple):
    """The first of each set of identical rows, and the distances that a hierarchy needs of them."""

    terms: list[Term]
    firsts: Integers  # their positions among all rows
    inverse: Integers  # for each of all rows, its unique row
    counts: Integers
    sizes: Floats  # the counts, or the sums of the rows' weights
    self_distances: Floats  # between a row and its copies: not 0 if it has averaged gaps
    undefined: float  # the distance between rows with nothing to compare
    searchable: bool  # False if some pair may take `undefined`, since a search skips such pairs

    @classmethod
    def of(
        cls,
        terms: list[Term],
        undefined: float,
        weights: Floats | None = None,
        scheduler: Scheduler | None = None,
    ) -> Self:
        """Copies that could be nearer to another row than to each other stay separate.

        No weight may be below 1.
        """
        rows = Rows.of(terms, None, weights)
        unique, inverse = rows.unique(scheduler)
        own = np.zeros(len(unique))
        if len(repeated := unique.positions[np.bincount(inverse, weights) > 1]):
            own[inverse[repeated]] = pair_distances(terms, terms, repeated, repeated)
        # Beside an absence, a gap adds to the denominator, and so can lower the distance.
        diluted = any(t.asymmetric and t.fill is not None and t.missing().any() for t in terms)
        separate = (np.isnan(own) & (undefined != 0)) | (diluted & (own > 0))
        own[np.isnan(own)] = 0.0
        if separate.any():
            own = np.where(separate, 0.0, own)[inverse]
            strata = np.where(separate[inverse], rows.positions, -1.0)
            unique, inverse = replace(rows, strata=strata).unique()
            own = own[unique.positions]
        searchable = math.isnan(undefined) or (
            Patterns(unique.terms).constant > 0 and not len(blank_rows(unique.terms))
        )
        counts, sizes = np.bincount(inverse), np.bincount(inverse, weights).astype(float)
        return cls(
            unique.terms, unique.positions, inverse, counts, sizes, own, undefined, searchable
        )

    def expand(self, edges: Edges, copy_lengths: Floats) -> Edges:
        """From edges between the unique rows to edges that join all: each copy to its first."""
        copies = np.flatnonzero(self.firsts[self.inverse] != np.arange(len(self.inverse)))
        originals, (a, b, lengths) = self.inverse[copies], edges
        return (
            self.firsts[np.append(originals, a)],
            np.append(copies, self.firsts[b]),
            np.append(copy_lengths[originals], lengths),
        )
