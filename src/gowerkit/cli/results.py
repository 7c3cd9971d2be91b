"""The tables that subcommands write."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from .. import Neighbors
from ..errors import GowerError
from ..io.cells.spelling import as_written
from ..io.formats import parquet
from ..io.source import UNNAMED, UNNAMED_INDEXES, Source
from ..io.writing import writer_for
from .job import Job


def require_free(source: Source, names: Iterable[str]) -> None:
    for name in names:
        if name in source.cells:
            raise GowerError(
                f"{source.name} already has a column {name!r}. Choose another with --column."
            )


def input_rows(job: Job, filled: pl.DataFrame | None = None) -> pl.DataFrame:
    """FILE's rows as the output should have them, with the gaps that `filled` has filled."""
    filled = job.table if filled is None else filled
    return rows_as_given(job, job.source, job.table, filled)


def rows_as_given(
    job: Job, source: Source, read: pl.DataFrame, filled: pl.DataFrame
) -> pl.DataFrame:
    rows = as_written(source, read, filled, writer_for(job.options.output).is_text)
    if source.index[:1] and (index := source.index[0]) in (UNNAMED, *UNNAMED_INDEXES):
        title = row_names_title(job)
        return rows.select(
            pl.col(index).alias(index if title in rows else title), pl.exclude(index)
        )
    return rows


def row_names_title(job: Job) -> str:
    """The name under which the output's first column will be read as row names again."""
    is_parquet = writer_for(job.options.output) is parquet.WRITER
    return UNNAMED_INDEXES[0] if is_parquet else ""


def neighbor_table(distances: Any, indices: Any, names: pl.Series, neighbours: Any) -> pl.DataFrame:
    """A line for each neighbour, from the queries' names and those of the neighbours found."""
    table = Neighbors(distances, indices).to_polars()
    return table.with_columns(row=names.gather(table["row"]), neighbor=pl.Series(neighbours))
