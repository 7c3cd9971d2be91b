"""The distance matrix as a linear operator."""

from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ..engine.scheduler import Progress, Scheduler
from ..metric.fitting import Options, prepare_formula
from ..metric.gower import Gower
from ..table import read_table
from .sums import Sums

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator


def operator(
    table: Any,
    *,
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> "LinearOperator":
    """The table's distance matrix as a SciPy LinearOperator: exact, and never stored."""
    from scipy.sparse.linalg import LinearOperator

    scheduler = Scheduler(threads, progress)
    definition, (values,) = prepare_formula([read_table(table)], metric, options, scheduler)
    terms = [term.copy() for term in definition.encode(values)]
    sums = Sums(terms, definition.undefined, "The operator")

    def times(vectors: Any) -> Any:
        if np.iscomplexobj(vectors):
            return times(vectors.real) + 1j * times(vectors.imag)
        dense = vectors.toarray() if hasattr(vectors, "toarray") else vectors
        columns = np.asarray(dense, float).reshape(sums.rows, -1)
        (product,) = (sums.times(columns, stage) for stage in scheduler.stages(1))
        return product

    return LinearOperator((sums.rows, sums.rows), times, times, times, np.float64, times)
