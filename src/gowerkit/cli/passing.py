"""The input's rows on their way to the output."""

from collections.abc import Iterable

import polars as pl

from ..errors import GowerError
from .job import Job
from .reading import numbers
from .writing import TEXT_FORMATS, format_of


def require_free(job: Job, names: Iterable[str]) -> None:
    for name in names:
        if name in job.source.cells:
            raise GowerError(
                f"{job.source.name} already has a column {name!r}. Choose another with --column."
            )


def passed_through(job: Job) -> pl.DataFrame:
    """The cells as they were written. A format with types gets numbers and dates as such."""
    cells = job.source.cells
    if not job.source.is_text or format_of(job.options.output) in TEXT_FORMATS:
        return cells
    return pl.DataFrame([_typed(text, job.table[text.name]) for text in cells])


def _typed(text: pl.Series, read: pl.Series) -> pl.Series:
    if read.dtype.is_numeric() or read.dtype.is_temporal():
        return read
    plain = numbers.parse_plain(text)
    return plain if plain is not None and plain.cast(pl.String).equals(text) else text
