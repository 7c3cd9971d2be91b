"""Neighbours as a sparse matrix.

It is built from its three arrays, since SciPy's operations sort by column and drop zeros.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.terms import Floats, Integers
from ..errors import GowerError, Option

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

Edges = tuple[Integers, Integers, Floats]  # from, to, distance


class Adjacency(NamedTuple):
    """Query q's neighbours, nearest first, lie from starts[q] to starts[q + 1]."""

    distances: Floats
    rows: NDArray[np.int64]
    starts: NDArray[np.int64]


def without_padding(distances: Floats, rows: Any) -> Adjacency:
    found = rows >= 0
    if found.all():
        return Adjacency(distances.ravel(), rows.ravel(), np.arange(len(rows) + 1) * rows.shape[1])
    return Adjacency(distances[found], rows[found], np.append(0, np.cumsum(found.sum(axis=1))))


def to_matrix(lists: Adjacency, columns: int, include_self: bool = False) -> "csr_matrix":
    from scipy.sparse import csr_matrix

    distances, rows, starts = lists
    if include_self:
        own = np.arange(len(starts))
        distances = np.insert(distances, starts[:-1], 0)
        rows, starts = np.insert(rows, starts[:-1], own[:-1]), starts + own
    return csr_matrix((distances, rows, starts), shape=(len(starts) - 1, columns))


def both_ways(lists: Adjacency, more: Sequence[Edges] = ()) -> Adjacency:
    count = len(lists.starts) - 1
    edges = np.repeat(np.arange(count), np.diff(lists.starts)), lists.rows, lists.distances
    a, b, distances = (np.concatenate(parts) for parts in zip(edges, *more, strict=True))
    keys, firsts = np.unique(np.append(a * count + b, b * count + a), return_index=True)
    (a, b), distances = np.divmod(keys, count), distances.take(firsts, mode="wrap")
    order = np.lexsort((distances, a))
    return Adjacency(distances[order], b[order], np.searchsorted(a, np.arange(count + 1)))


def joining_edges(lists: Adjacency, nearest_among: Callable[[Integers, Any], Any]) -> list[Edges]:
    """The shortest edge out of each part but the largest, until one part is left (Boruvka)."""
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    rows = len(lists.starts) - 1
    graph = to_matrix(lists._replace(distances=np.ones(len(lists.rows))), rows)
    count, parts = connected_components(graph, directed=False)
    edges: list[Edges] = []
    while count > 1:
        outside = parts != np.bincount(parts).argmax()
        distances, partners = np.full(rows, np.inf), np.full(rows, -1)
        # Any two parts differ in some bit of their numbers, so a few searches cover them all.
        for bit in range(int(count - 1).bit_length()):
            for side in (parts >> bit & 1 == 0), (parts >> bit & 1 == 1):
                if len(queries := np.flatnonzero(side & outside)):
                    lengths, found = (each[:, 0] for each in nearest_among(queries, ~side))
                    shorter = lengths < distances[queries]
                    distances[queries[shorter]] = lengths[shorter]
                    partners[queries[shorter]] = found[shorter]
        order = np.argsort(distances, kind="stable")[: np.count_nonzero(partners >= 0)]
        if not len(order):
            raise GowerError(
                f"The graph cannot be connected: the part with row {outside.argmax()} can be "
                "matched with no other. Do without ",
                Option("by", python="by="),
                ", or drop the rows that have nothing to compare.",
            )
        best = order[np.unique(parts[order], return_index=True)[1]]
        edges.append((best, partners[best], distances[best]))
        links = np.ones(len(best)), (parts[best], parts[partners[best]])
        count, merged = connected_components(coo_matrix(links, (count, count)), directed=False)
        parts = merged[parts]
    return edges
