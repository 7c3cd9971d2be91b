"""Neighbours as a sparse matrix."""

from typing import TYPE_CHECKING

import numpy as np

from .heaps import Heaps

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


def to_graph(heaps: Heaps, columns: int, include_self: bool) -> "csr_matrix":
    # Built from its three arrays, since SciPy's operations sort by column and drop zeros.
    from scipy.sparse import csr_matrix

    distances, rows, starts = heaps
    found = rows >= 0
    if not found.all():
        starts = np.concatenate(([0], np.cumsum(found)))[starts]
        distances, rows = distances[found], rows[found]
    if include_self:
        own = np.arange(len(starts))
        distances, rows = (
            np.insert(distances, starts[:-1], 0),
            np.insert(rows, starts[:-1], own[:-1]),
        )
        starts = starts + own
    return csr_matrix((distances, rows, starts), shape=(len(starts) - 1, columns))
