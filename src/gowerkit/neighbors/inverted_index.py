"""An inverted index for a column with so many labels that few rows share one, such as a postcode.

No box can rule such a label out, so no bound counts the mismatch that nearly every row has. The
tree is therefore searched as if all rows mismatched. Each query's matches, which are the few rows
with its own label, are scored afterwards.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.jit import inline, kernel
from ..engine.kernel import score
from ..engine.lanes import LANES, lane, lowest_bit, to_bits
from ..engine.layout import Panels, pack, take_lanes
from ..engine.plan import Plan, make_plan
from ..engine.scheduler import Scheduler, spans
from ..engine.terms import MISSING, Floats, Integers, Mask, Term
from .components import Components, outgoing_edges
from .eligibility import eligible
from .heaps import ANY_DISTANCE, Heaps, is_worse
from .tree import Arranged, PackedRows, Tree

# Rules of thumb. The index pays on `flights`, whose tail numbers are such labels.
_FEWEST_ROWS = 8192
_MOST_MATCHES = 1500  # for the mean row; with more, the tree had better divide the labels
_LEAST_SHARE = 0.002  # of the weight
_MOST_TERMS = 4  # as each takes a copy of the table
_QUERIES_A_TASK = 16_384


class InvertedIndex(NamedTuple):
    """The table in the order of one term's labels. A label's rows lie between two `starts`."""

    term: int
    rows: PackedRows
    starts: Integers

    @classmethod
    def of(
        cls, terms: list[Term], at: int, strata: Floats | None, scheduler: Scheduler
    ) -> "InvertedIndex":
        codes = _codes(terms[at])
        order, counts = np.argsort(codes), np.bincount(codes, minlength=terms[at].codes + 1)
        spare = np.full(-len(order) % LANES, np.nan)
        own_strata = np.empty(0) if strata is None else np.append(strata[order], spare)
        rows = PackedRows(pack(terms, order, scheduler).panels, np.append(order, spare), own_strata)
        return cls(at, rows, np.append(0, np.cumsum(counts)))

    def looking_up(self, allowed: NDArray[np.uint8]) -> "InvertedIndex":
        return self._replace(rows=self.rows._replace(allowed=allowed))

    def gathered(self, mask: Mask) -> "InvertedIndex":
        """Of only the rows that a mask allows."""
        panels, positions, strata, _ = self.rows
        places = np.flatnonzero(mask[positions[: len(mask)].astype(np.intp)])
        spare = np.full(-len(places) % LANES, np.nan)
        rows = PackedRows(
            Panels(take_lanes(panels.floats, places), take_lanes(panels.bytes, places)),
            np.append(positions[places], spare),
            np.append(strata[places], spare) if len(strata) else strata,
        )
        return self._replace(rows=rows, starts=np.searchsorted(places, self.starts))

    def improve(
        self, heaps: Heaps, queries: Arranged, table: Arranged, scheduler: Scheduler
    ) -> None:
        """Put the queries' matches among their sorted neighbours."""
        self._run(_try_matches, queries, table, scheduler, heaps, queries is table)

    def improve_outgoing_edges(
        self,
        heaps: Heaps,
        components: Components,
        queries: Arranged,
        table: Arranged,
        scheduler: Scheduler,
    ) -> None:
        """Where a match in another component is within a query's limit, keep its place."""
        places = table.places[np.nan_to_num(self.rows.positions).astype(np.intp)]
        own = components._replace(of_rows=components.of_rows.take(places, axis=1))
        self._run(_try_outgoing_edges, queries, table, scheduler, heaps, own, places)

    def _run(
        self, visit: Any, queries: Arranged, table: Arranged, scheduler: Scheduler, *rest: Any
    ) -> None:
        plane = queries.packed.slots[self.term].first_float
        codes = np.nan_to_num(queries.packed.panels.floats[:, plane]).astype(np.intp).ravel()
        first, stop = self.starts.take((codes, codes + 1), mode="clip")
        has_matches = (
            (stop - first > (queries is table)) & (codes > 0) & (queries.rows.positions >= 0)
        )
        places = np.flatnonzero(has_matches)
        places = places[np.argsort(codes[places])]  # so that matches stay in the cache
        visits = np.column_stack((places, first[places] // LANES, -(-stop[places] // LANES)))
        search = make_plan(queries.packed, table.packed), queries.rows, self.rows
        scheduler.run(
            lambda span: visit(*search, visits[slice(*span)], *rest),
            spans(len(visits), _QUERIES_A_TASK),
        )


def _codes(term: Term) -> Integers:
    """0 for a gap."""
    return np.nan_to_num(term.planes[0]).astype(np.intp)


def high_cardinality_terms(terms: list[Term]) -> list[int]:
    rows, least = terms[0].rows, _LEAST_SHARE * sum(term.weight for term in terms)

    def is_high_cardinality(term: Term) -> bool:
        if not (term.form.is_label and term.codes >= MISSING and term.weight > least):
            return False
        counts = np.bincount(_codes(term))[1:]
        return bool(counts @ counts < rows * min(_MOST_MATCHES, rows / LANES))

    found = [
        at for at, term in enumerate(terms) if rows >= _FEWEST_ROWS and is_high_cardinality(term)
    ]
    return sorted(found, key=lambda at: -terms[at].weight)[:_MOST_TERMS]


def only_gaps(term: Term) -> Term:
    """All that the tree should split such a term by."""
    return replace(term, planes=(term.planes[0] * 0,))


def assuming_mismatch(tree: Tree, indexed: list[int]) -> Tree:
    boxes = tree.boxes.copy()
    boxes["lacking"][:, indexed] = -1
    return tree._replace(boxes=boxes)


@kernel
def _try_matches(
    plan: Plan,
    queries: PackedRows,
    table: PackedRows,
    visits: Integers,
    heaps: Heaps,
    same_rows: bool,
) -> None:
    """A visit is a query's place, and the range of leaves that hold its matches."""
    for visit in visits:
        query = int(queries.positions[visit[0]])
        start, stop = heaps.starts[query], heaps.starts[query + 1]
        for leaf in range(visit[1], visit[2]):
            distances = score(plan, queries.panels, visit[0], table.panels, leaf)
            limit = heaps.distances[stop - 1] if heaps.rows[stop - 1] >= 0 else ANY_DISTANCE
            near = to_bits(distances <= limit)
            near &= eligible(queries, visit[0], table, leaf, same_rows)
            while near:
                at = lowest_bit(near)
                near &= near - 1
                row = int(table.positions[leaf * LANES + at])
                _insert(heaps, start, stop, lane(distances, at), row)


@kernel
def _try_outgoing_edges(
    plan: Plan,
    queries: PackedRows,
    table: PackedRows,
    visits: Integers,
    heaps: Heaps,
    components: Components,
    places: Integers,
) -> None:
    for visit in visits:
        query = visit[0]
        for leaf in range(visit[1], visit[2]):
            distances = score(plan, queries.panels, query, table.panels, leaf)
            lengths, near = outgoing_edges(
                components, query, leaf, distances, components.limits[query]
            )
            near &= eligible(queries, query, table, leaf, False)
            while near:
                at = lowest_bit(near)
                near &= near - 1
                if lane(lengths, at) < components.limits[query]:
                    components.limits[query] = heaps.distances[query] = lane(lengths, at)
                    heaps.rows[query] = places[leaf * LANES + at]


@inline
def _insert(heaps: Heaps, start: int, stop: int, distance: float, row: int) -> None:
    """Into a sorted list, unless it is there already or worse than all."""
    at = stop
    while at > start and (
        heaps.rows[at - 1] < 0
        or is_worse(heaps.distances[at - 1], heaps.rows[at - 1], distance, row)
    ):
        at -= 1
    if at < stop and (at == start or heaps.rows[at - 1] != row):
        for later in range(stop - 1, at, -1):
            heaps.distances[later] = heaps.distances[later - 1]
            heaps.rows[later] = heaps.rows[later - 1]
        heaps.distances[at], heaps.rows[at] = distance, row
