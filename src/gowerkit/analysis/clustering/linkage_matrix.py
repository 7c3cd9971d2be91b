"""SciPy's linkage matrix, from the edges of a tree over the rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...engine.jit import kernel
from ...engine.passes import by_rows, stable_order
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats
from ...neighbors.components import root
from ...neighbors.graphs import Edges

_SIZE, _NAME = range(2)


def to_merges(edges: Edges, scheduler: Scheduler | None = None) -> Floats:
    """Of equal edges, the earlier is merged first."""
    order = stable_order(edges[2], scheduler)
    merges = np.empty((len(order), 4))

    def fill(part: slice) -> None:
        for column, values in enumerate(edges):
            merges[part, column] = values[order[part]]

    by_rows(fill, len(order), scheduler)
    rows = np.arange(len(merges) + 1, dtype=np.uint32)
    _name_clusters(merges, rows, np.column_stack((np.ones_like(rows), rows)))
    return merges


@kernel
def _name_clusters(merges: Floats, parents: NDArray[Any], roots: NDArray[np.uint32]) -> None:
    """Turn edges between rows, shortest first, into merges of clusters with their sizes.

    `roots` has each cluster's size and name. The arrays are narrow, as the time goes on cache
    misses.
    """
    for at in range(len(merges)):
        merge = merges[at]
        a, b = root(parents, int(merge[0])), root(parents, int(merge[1]))
        if roots[a, _SIZE] < roots[b, _SIZE]:
            a, b = b, a
        first, second = roots[a, _NAME], roots[b, _NAME]
        parents[b], roots[a, _NAME] = a, len(parents) + at
        roots[a, _SIZE] += roots[b, _SIZE]
        merge[0], merge[1], merge[3] = min(first, second), max(first, second), roots[a, _SIZE]
