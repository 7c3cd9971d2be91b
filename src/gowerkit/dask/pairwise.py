"""The matrix as a lazy array."""

from typing import Any, Unpack

import dask.array as da
import numpy as np
from numpy.typing import DTypeLike

from .. import pairwise
from ..engine.scheduler import spans
from ..errors import check_count
from ..metric.fitting import Options
from ..metric.gower import Gower
from .metric import metric_for
from .partitions import Pieces


def matrix(
    x: Any,
    y: Any = None,
    dtype: DTypeLike | None = None,
    *,
    chunks: int = 2048,
    metric: Gower | None = None,
    threads: int = 1,
    **options: Unpack[Options],
) -> Any:
    """`gowerkit.matrix` as a Dask array of square `chunks`, which `to_zarr` can store."""
    size, dtype = check_count("chunks", chunks), pairwise.checked_precision(dtype)
    tables = [Pieces.of(x)] if y is None or y is x else [Pieces.of(x), Pieces.of(y)]
    metric = metric_for(tables, metric, options)
    blocks = [_blocks(table, size) for table in tables]
    places = [da.arange(table.rows, chunks=size) for table in tables]
    return da.blockwise(
        _tile,
        "ij",
        *(blocks[0], "i", blocks[-1], "j", places[0], "i", places[-1], "j"),
        meta=np.empty((0, 0), dtype),
        one_table=len(tables) == 1,
        options={"dtype": dtype, "metric": metric, "threads": threads},
    )


def _blocks(table: Pieces, size: int) -> Any:
    """Frames of `size` rows in the guise of an array's chunks, for Dask to pair lazily."""
    return da.concatenate(
        [
            da.from_delayed(table.taken(range(start, stop)), (stop - start,), object)
            for start, stop in spans(table.rows, size)
        ]
    )


def _tile(x: Any, y: Any, rows: Any, columns: Any, one_table: bool, options: Any) -> Any:
    # On the diagonal, a row is at 0 from itself even if it has nothing to compare.
    if one_table and rows[0] == columns[0]:
        return pairwise.matrix(x, **options)
    return pairwise.matrix(x, y, **options)
