"""Chooses, for each product, between sweeping columns, scoring pairs and stored distances."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np

from .._util.machine import free_memory
from ..engine.layout import Packed, assign_slots, pack
from ..engine.passes import by_rows
from ..engine.plan import plan_for
from ..engine.scheduler import Scheduler, spans
from ..engine.terms import Floats, Integers, Term
from .columnwise import ROW_COST, WIDEST, Columnwise
from .patterns import Patterns
from .tiles import VECTOR_COST, tile_product
from .triangle import Triangle

# Rules of thumb, in the units of Plan.cost. Storing pays on `ames` and `credit_data`.
_SORTING_COST = 10 * ROW_COST
_STORED_COST = 6  # of a pair in a stored matrix, beside the estimates for sweeps
_MOST_STORED_BYTES = 2**30  # all pairs of 16,000 rows
_ALWAYS_STORED_BYTES = 2**24  # asking what is free would take longer than the work


class Sums:
    """Weighted sums of each row's distances, or of their squares or square roots.

    With `first_new`, sums are wanted only for the rows from there on. Undefined pairs are
    refused in the name of `job`, unless `undefined` gives them a value, and by the rows'
    `positions` if those are not their own.
    """

    def __init__(
        self,
        terms: list[Term],
        undefined: float | None,
        job: str,
        squared: bool = False,
        first_new: int | None = None,
        positions: Integers | None = None,
        rooted: bool = False,
    ) -> None:
        self._power = 2 if squared else 0.5 if rooted else 1
        self._terms, self.squared, self._first = terms, squared, first_new or 0
        self.rows, self.patterns = terms[0].rows, Patterns(terms)
        self.undefined = undefined or 0.0
        if undefined is None:
            self.patterns.refuse_undefined(job, first_new, positions)
        self._columnwise: list[Columnwise | None] = []  # planned when first worth it

    def times(
        self, vectors: Floats, scheduler: Scheduler, sources: Integers | None = None
    ) -> Floats:
        """The matrix times vectors, which have a row for each of `sources`, or for every row."""
        work = (self.rows - self._first) * len(vectors) * self._pair_cost
        columnwise = self._plan(work, scheduler)
        if columnwise and columnwise.cost < work:
            out = self._by_columns(columnwise, self._for_all_rows(vectors, sources), scheduler)
        else:
            y = self.all_rows if sources is None else pack(self._terms, sources)
            out = self._by_tiles(self._wanted_rows, y, vectors, scheduler)
        if not self._first and (own := self.own_distances) is not None:
            if sources is None:

                def leave_out(rows: slice) -> None:
                    out[rows] -= own[rows, None] * vectors[rows]

                by_rows(leave_out, self.rows, scheduler)
            else:
                out[sources] -= own[sources, None] * vectors
        return out

    def by_group(
        self, groups: Integers, scheduler: Scheduler, weights: Floats | None = None
    ) -> Iterator[tuple[Floats, slice, Integers, Integers]]:
        """For a batch of groups at a time: each row's sum to each, the batch, the rows that are in
        it, and their places in it."""
        batches = spans(int(groups.max()) + 1, WIDEST)
        for stage, (start, stop) in zip(scheduler.stages(len(batches)), batches, strict=True):
            members = np.flatnonzero((start <= groups) & (groups < stop))
            places = groups[members] - start
            own_weights = None if weights is None else weights[members]
            indicators = _indicators(places, stop - start, own_weights, scheduler)
            totals = self.times(indicators, stage, members if len(batches) > 1 else None)
            yield totals, slice(start, stop), members, places

    @cached_property
    def own_distances(self) -> Floats | None:
        """What the formula puts on the diagonal, where a row's distance is 0; None if nothing."""
        filled = [term for term in self._terms if term.fill and term.missing().any()]
        if not (filled or self.undefined):
            return None
        own, denominators = np.zeros(self.rows), self.patterns.own_denominators()
        for term in filled:
            own += term.missing() * (term.weight * (term.fill or 0) / term.cap)
        own = np.divide(
            own, denominators, out=np.full(self.rows, self.undefined), where=denominators > 0
        )
        return own**self._power if own.any() else None

    def for_many_products(self, scheduler: Scheduler, reserved: int) -> Callable[[Floats], Floats]:
        """`times` for all rows, by sweeps or from stored distances, whichever is faster.

        What is stored takes at most half of the memory that is free beside `reserved` bytes.
        """
        pairs = self.rows**2
        scored_again = max(0, pairs / 2 - _MOST_STORED_BYTES / 8)
        work = _STORED_COST * pairs + scored_again * self._pair_cost
        if self.sweeps_beat(work, scheduler):
            return partial(self.times, scheduler=scheduler)
        room = _MOST_STORED_BYTES
        if 8 * pairs > _ALWAYS_STORED_BYTES:
            room = min(room, (free_memory() - reserved) // 2)
        triangle = Triangle(self.all_rows, self.undefined, self._power, room)
        return partial(triangle.times, scheduler=scheduler.for_work(work))

    def sweeps_beat(self, work: float, scheduler: Scheduler) -> bool:
        """Whether a product by sweeps is less than that much work."""
        if work < ROW_COST * self.rows * len(self._terms):
            return False
        columnwise = self._plan(self.rows**2 * self._pair_cost, scheduler)
        return columnwise is not None and columnwise.cost < work

    def _plan(self, work: float, scheduler: Scheduler) -> Columnwise | None:
        if not self._columnwise:
            if self._power != 1 or work < _SORTING_COST * self.rows * len(self._terms):
                return None
            self._columnwise.append(
                Columnwise.plan(self._terms, self.patterns, self._pair_cost, scheduler)
            )
        return self._columnwise[0]

    def _by_columns(self, columnwise: Columnwise, vectors: Floats, scheduler: Scheduler) -> Floats:
        out, rare = columnwise.times(vectors, self.undefined, scheduler), columnwise.rare
        if len(rare):
            packed = self._rare_rows
            out += self._by_tiles(self.all_rows, packed, vectors[rare], scheduler)
            out[rare] = self._by_tiles(packed, self.all_rows, vectors, scheduler.quiet())
        return out[self._first :]

    def _by_tiles(self, x: Packed, y: Packed, vectors: Floats, scheduler: Scheduler) -> Floats:
        return tile_product(x, y, vectors, self.undefined, self._power, scheduler)

    def _for_all_rows(self, vectors: Floats, sources: Integers | None) -> Floats:
        if sources is None:
            return vectors
        whole = np.zeros((self.rows, vectors.shape[1]))
        whole[sources] = vectors
        return whole

    @cached_property
    def _pair_cost(self) -> float:
        slots = assign_slots(self._terms)[0]
        return plan_for(slots, slots).cost() + VECTOR_COST * WIDEST / 2

    @cached_property
    def all_rows(self) -> Packed:
        return pack(self._terms)

    @cached_property
    def _wanted_rows(self) -> Packed:
        if not self._first:
            return self.all_rows
        return pack(self._terms, np.arange(self._first, self.rows))

    @cached_property
    def _rare_rows(self) -> Packed:
        assert self._columnwise[0]
        return pack(self._terms, self._columnwise[0].rare)


def _indicators(
    places: Integers, count: int, weights: Floats | None, scheduler: Scheduler
) -> Floats:
    """A row for each place, with its weight in that column."""
    out = np.empty((len(places), count))

    def mark(rows: slice) -> None:
        np.eye(count).take(places[rows], axis=0, out=out[rows], mode="clip")
        if weights is not None:
            out[rows] *= weights[rows, None]

    by_rows(mark, len(places), scheduler)
    return out
