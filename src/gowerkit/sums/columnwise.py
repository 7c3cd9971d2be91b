"""Products among the rows of the common patterns, column by column."""

from dataclasses import replace
from typing import Self

import numpy as np

from .._util.distinct import distinct_rows, one_row_each
from ..engine.forms import Line
from ..engine.layout import aligned, pack
from ..engine.passes import by_rows
from ..engine.scheduler import Scheduler, spans
from ..engine.terms import Floats, Integers, Term
from .patterns import Patterns
from .sweeps import add_to_rows, cell_sums, to_cells
from .tiles import tile_product

WIDEST = 8  # vectors in one sweep

# Rules of thumb, in units of Plan.cost: for a row and term, and for a pattern at a value or cell.
ROW_COST, _PATTERN_COST = 100, 25
_GROUP_COST = 1.5  # of a pair of groups, in pairs of rows

_MOST_PATTERNS = 2048
_CELLS_A_THREAD = 2**21  # whose sums are held at once


class Columnwise:
    """The commonest patterns are swept. The `rare` rows are left to be scored pair by pair."""

    @classmethod
    def plan(
        cls, terms: list[Term], patterns: Patterns, pair_cost: float, scheduler: Scheduler
    ) -> Self | None:
        """The cheapest choice of patterns to sweep, or None if scoring all pairs is cheaper."""
        rows = len(patterns.of_row)
        scheduler = scheduler.for_work(10 * ROW_COST * rows * len(terms))
        lines = scheduler.map(lambda term: term.form.line(term), terms)
        swept = [line for line in lines if line and (len(line[0].first) or line[0].fill)]
        others = [at for at, line in enumerate(lines) if line is None]
        groups = _group_rows([terms[at] for at in others], patterns) if others else None

        common = np.cumsum(patterns.counts[:_MOST_PATTERNS], dtype=float)
        count = np.arange(1.0, len(common) + 1)
        costs = (rows**2 - common**2) * pair_cost + ROW_COST * rows * len(swept)
        for line, _ in swept:
            cells = np.cumsum(patterns.counts[:_MOST_PATTERNS].clip(max=len(line.first)))
            costs += _PATTERN_COST * count * (cells + len(line.first))
        if groups is not None:
            costs += np.minimum(common, groups.max() + 1) ** 2 * _GROUP_COST * pair_cost
        best = int(costs.argmin())
        if costs[best] >= rows**2 * pair_cost:
            return None
        self = cls(patterns, best + 1, float(costs[best]), swept, scheduler)
        if groups is not None:
            self._add_groups(terms, others, groups)
        return self

    def __init__(
        self,
        patterns: Patterns,
        count: int,
        cost: float,
        lines: list[tuple[Line, Integers]],
        scheduler: Scheduler,
    ) -> None:
        self.cost, self.rare = cost, np.flatnonzero(patterns.of_row >= count)
        self._patterns = np.minimum(patterns.of_row, count)
        denominators = patterns.denominators(slice(count), slice(count))
        self._undefined = denominators == 0
        self._inverses = 1 / np.where(self._undefined, np.inf, denominators)
        self._sweeps = scheduler.map(
            lambda each: (each[0], to_cells(*each, patterns.of_row, count)), lines
        )
        self._groups: Integers | None = None
        self._spare: dict[int, Floats] = {}  # room for the cells' totals, by its width

    def _add_groups(self, terms: list[Term], others: list[int], groups: Integers) -> None:
        """Terms that lie on no line are scored among one row of each group of equal rows."""
        self._groups = groups
        alone = [t if at in others else replace(t, weight=0.0) for at, t in enumerate(terms)]
        examples = one_row_each(groups)
        self._common_groups = np.flatnonzero(self._patterns[examples] < len(self._inverses))
        self._examples = pack(alone, examples[self._common_groups])

    def times(self, vectors: Floats, undefined: float, scheduler: Scheduler) -> Floats:
        """The product, in which the rare rows neither give nor get anything."""
        parts = [
            self._swept(vectors[:, start:stop], scheduler.for_work(self.cost))
            for start, stop in spans(vectors.shape[1], WIDEST)
        ]
        out = parts[0] if len(parts) == 1 else np.hstack(parts)
        if self._groups is not None:
            totals = _totals(self._groups, vectors)
            sums, chosen, examples = np.zeros_like(totals), self._common_groups, self._examples
            sums[chosen] = tile_product(examples, examples, totals[chosen], 0.0, 1, scheduler)
            out += sums[self._groups]
        if undefined and self._undefined.any():
            count = len(self._undefined)
            sums = np.zeros((count + 1, vectors.shape[1]))
            sums[:count] = undefined * (self._undefined @ _totals(self._patterns, vectors)[:count])
            out += sums[self._patterns]
        return out

    def _swept(self, vectors: Floats, scheduler: Scheduler) -> Floats:
        rows, count = vectors.shape
        width = (0,) * next(lanes for lanes in (1, WIDEST // 2, WIDEST) if lanes >= count)
        padded, out = vectors, np.empty((rows, len(width)))
        by_rows(lambda at: out[at].fill(0), rows, scheduler)
        if count < len(width) or not vectors.flags.carray:
            padded = np.zeros(out.shape)
            by_rows(lambda at: np.copyto(padded[at, :count], vectors[at]), rows, scheduler)

        sizes = np.array([len(cells.patterns) + 1 for _, cells in self._sweeps], int)
        batches = _batches(sizes, scheduler.threads)
        most = max((int(sizes[batch].sum()) for batch in batches), default=0)
        # Fresh pages would take a sixth of the time. A product on another thread gets its own.
        room = self._spare.pop(len(width), None)
        if room is None or len(room) < most:
            room = aligned((most, len(width)), np.float64)

        def add(batch: list[int]) -> None:
            totals = dict(zip(batch, np.split(room, np.cumsum(sizes[batch])), strict=False))
            order = sorted(batch, key=lambda at: -sizes[at])

            def sweep(at: int) -> Floats:
                return cell_sums(*self._sweeps[at], self._inverses, padded, totals[at])

            sums = dict(zip(order, scheduler.map(sweep, order), strict=True))

            def add_terms(chunk: slice) -> None:
                for at in batch:  # in their own order, so the bits do not depend on the threads
                    of_row, own = self._sweeps[at][1].of_row[chunk], sums[at]
                    add_to_rows(of_row, own, own.view(np.uint8), out[chunk], width)

            by_rows(add_terms, rows, scheduler)

        for batch in batches:
            add(batch)
        self._spare = {len(width): room}
        return out[:, :count]


def _batches(sizes: Integers, threads: int) -> list[list[int]]:
    """The terms in order. A batch has room for the same number of the largest on each thread."""
    largest = int(sizes.max(initial=1))
    room = (max(1, _CELLS_A_THREAD // largest) * threads + 0.5) * largest
    batches: list[list[int]] = []
    held = room
    for at, size in enumerate(sizes.tolist()):
        if held + size > room:
            batches.append([])
            held = 0
        batches[-1].append(at)
        held += size
    return batches


def _group_rows(terms: list[Term], patterns: Patterns) -> Integers:
    planes = (plane.view(np.int64) for term in terms for plane in term.planes)
    numbered = (np.unique(plane, return_inverse=True) for plane in planes)
    columns = [(patterns.of_row, len(patterns.counts))]
    columns += [(codes, len(seen)) for seen, codes in numbered]
    return distinct_rows(columns, len(patterns.of_row))


def _totals(groups: Integers, vectors: Floats) -> Floats:
    return np.column_stack([np.bincount(groups, vector) for vector in vectors.T])
