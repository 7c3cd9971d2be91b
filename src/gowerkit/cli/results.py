"""The tables that subcommands write."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from ..errors import GowerError
from ..io.cells.spelling import as_written
from ..io.writing import writer_for
from .job import Job


def require_free(job: Job, names: Iterable[str]) -> None:
    for name in names:
        if name in job.source.cells:
            raise GowerError(
                f"{job.source.name} already has a column {name!r}. Choose another with --column."
            )


def input_rows(job: Job, filled: pl.DataFrame | None = None) -> pl.DataFrame:
    """FILE's rows as the output should have them, with the gaps that `filled` has filled."""
    filled = job.table if filled is None else filled
    return as_written(job.source, job.table, filled, writer_for(job.options.output).is_text)


def neighbor_table(distances: Any, indices: Any, names: pl.Series, neighbours: Any) -> pl.DataFrame:
    """A line for each neighbour, from the queries' names and those of the neighbours found."""
    found = indices >= 0
    rows, ranks = found.nonzero()
    columns = names.gather(rows), ranks + 1, neighbours, distances[found]
    return pl.DataFrame(dict(zip(("row", "rank", "neighbor", "distance"), columns, strict=True)))
