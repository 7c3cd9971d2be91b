"""Gower's centred matrix G, which is never stored: its trace, and its products with contrasts.

A contrast sums to 0, so between two of them G is -1/2 times the squared distances. McArdle and
Anderson (2001), "Fitting multivariate models to community data: a comment on distance-based
redundancy analysis".
"""

from functools import cached_property

import numpy as np

from ...engine.arrays import Floats
from ...engine.fill import fill
from ...engine.scheduler import Scheduler, spans
from ...engine.terms import Term
from ...sums import Sums
from ...sums.columnwise import WIDEST
from .strata import Strata

# Rules of thumb. A tile's distances are scored once for many contrasts, and multiplied by BLAS.
_TILE, _MOST_FOR_TILES, _CELLS_AT_ONCE = 512, 256, 2**23
_TILE_COST = 0.6  # of a pair and a contrast, in the units of Plan.cost
_STRATA_AT_ONCE = 64


class Gram:
    """Of rows. `sums` give the squares of the distances that are tested."""

    def __init__(self, sums: Sums, scheduler: Scheduler) -> None:
        self.sums, self.rows, self._scheduler = sums, sums.rows, scheduler
        self._is_swept = sums.sweeps_beat(sums.rows**2 * _TILE_COST * WIDEST, scheduler)
        for_tiles = int(np.clip(_CELLS_AT_ONCE // sums.rows, _MOST_FOR_TILES // 4, _MOST_FOR_TILES))
        self.width = 2 * WIDEST if self._is_swept else for_tiles  # of a call of `forms`

    @cached_property
    def total(self) -> float:
        return float(-self.times(np.ones((self.rows, 1))).mean())

    def times(self, contrasts: Floats) -> Floats:
        """Right but for a constant in each column, which another contrast cancels."""
        return -0.5 * self.sums.times(contrasts, self._scheduler)

    def forms(self, contrasts: Floats, scheduler: Scheduler) -> Floats:
        """V'GV for each V in `contrasts`, which is indexed [row, V, column]."""
        flat = contrasts.reshape(self.rows, -1)
        if self._is_swept:
            return -0.5 * _inner(contrasts, self.sums.times(flat, scheduler))
        bounds = spans(self.rows, _TILE)
        parts = [self.sums.all_rows.part(*span) for span in bounds]

        def up_to_diagonal(at: int) -> Floats:
            own = slice(*bounds[at])
            product = np.zeros_like(flat[own])
            for other, span in zip(parts[: at + 1], bounds, strict=False):
                tile = np.empty((parts[at].rows, other.rows))
                fill(parts[at], other, tile, self.sums.undefined, Scheduler(1))
                if self.sums.squared:
                    tile *= tile
                if other is parts[at]:
                    tile /= 2
                product += tile @ flat[slice(*span)]
            return _inner(contrasts[own], product)

        half = np.sum(scheduler.map(up_to_diagonal, range(len(parts))), axis=0)
        return np.asarray(-0.5 * (half + half.transpose(0, 2, 1)))


class StrataGram:
    """Of the strata's centres, and what lies within the strata."""

    def __init__(self, gram: Gram, terms: list[Term], strata: Strata, scheduler: Scheduler) -> None:
        self._gram, self._strata, self.rows, self.width = gram, strata, gram.rows, gram.width
        batches = spans(len(strata), _STRATA_AT_ONCE)
        stages = [(batch, scheduler.shared_by(len(batches))) for batch in batches]
        inside = np.concatenate(scheduler.map(lambda each: self._inside(terms, *each), stages))
        self.within = float((inside / strata.sizes).sum() / 2)
        mean = self.times(np.ones((len(strata), 1))).mean()
        self.total = float(-(inside / strata.sizes**2).sum() / 2 - mean)

    def times(self, contrasts: Floats) -> Floats:
        return self._strata.means(self._gram.times(self._for_rows(contrasts)))

    def forms(self, contrasts: Floats, scheduler: Scheduler) -> Floats:
        return self._gram.forms(self._for_rows(contrasts), scheduler)

    def _for_rows(self, contrasts: Floats) -> Floats:
        return np.asarray((contrasts.T / self._strata.sizes).T[self._strata.of_row])

    def _inside(self, terms: list[Term], batch: tuple[int, int], scheduler: Scheduler) -> Floats:
        """For some strata, the sum of the squared distances between each one's rows."""
        members = np.arange(*np.searchsorted(self._strata.of_row, batch))
        places, whole = self._strata.of_row[members] - batch[0], self._gram.sums
        own = [term.take(members) for term in terms]
        sums = Sums(own, whole.undefined, "PERMANOVA", whole.squared)
        totals = sums.times(np.eye(batch[1] - batch[0])[places], scheduler)
        return np.bincount(places, totals[np.arange(len(places)), places]).astype(float)


def _inner(contrasts: Floats, products: Floats) -> Floats:
    products = products.reshape(contrasts.shape)
    return np.asarray(contrasts.transpose(1, 2, 0) @ products.transpose(1, 0, 2))
