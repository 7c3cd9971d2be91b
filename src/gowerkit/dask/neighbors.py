"""Exact neighbours: every partition of queries searches every partition's index."""

from typing import Any, Unpack

import numpy as np

from ..metric.fitting import Options
from ..metric.gower import Gower
from ..neighbors import Index, Neighbors
from ..neighbors.index import check_k
from ..table import read_table
from .metric import metric_for
from .partitions import Pieces, opaque, reduced, task

Found = tuple[Any, Any]  # distances and global positions


def nearest(
    table: Any,
    queries: Any = None,
    k: int = 5,
    *,
    by: Any = None,
    metric: Gower | None = None,
    threads: int = 1,
    **options: Unpack[Options],
) -> Neighbors:
    """`gowerkit.nearest` as two Dask arrays. Compute them together, so that they share the work."""
    pieces = Pieces.of(table)
    asked = pieces if queries is None else Pieces.of(queries)
    check_k(k, pieces.rows, queries is None)
    fitted = opaque(metric_for([pieces], metric, options))
    indexes = [task(_index)(piece.frame, piece.title, by, fitted, threads) for piece in pieces]
    results = []
    for query in asked:
        searches = [
            task(_search)(
                index,
                piece.start,
                None if queries is None and query is piece else query.frame,
                query.title,
                k,
            )
            for index, piece in zip(indexes, pieces, strict=True)
        ]
        results.append(reduced(_merge, searches, k))
    return Neighbors(
        asked.stacked([found[0] for found in results], np.float64, k),
        asked.stacked([found[1] for found in results], np.int64, k),
    )


def _index(frame: Any, title: str, by: Any, metric: Gower, threads: int) -> Index:
    return Index(read_table(frame, title), by=by, metric=metric, threads=threads)


def _search(index: Index, start: int, frame: Any, title: str, k: int) -> Found:
    if not (k := min(k, len(index) - (frame is None))):
        return np.empty((1, 0)), np.empty((1, 0), np.int64)
    distances, rows = index.nearest(None if frame is None else read_table(frame, title), k)
    return distances, np.where(rows < 0, -1, rows + start)


def _merge(parts: list[Found], k: int) -> Found:
    # The parts come in the table's order, so a stable sort gives ties to the lower position.
    distances, rows = (np.hstack(arrays) for arrays in zip(*parts, strict=True))
    best = np.argsort(distances, kind="stable")[:, :k]
    return np.take_along_axis(distances, best, 1), np.take_along_axis(rows, best, 1)
