"""The input's rows on their way to the output."""

import re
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


def passed_through(job: Job, table: pl.DataFrame | None = None) -> pl.DataFrame:
    """The cells as they were written. A format with types gets numbers and dates as such.

    `table` is the job's table with some of its gaps filled.
    """
    table = job.table if table is None else table
    if not job.source.is_text:
        return table
    columns = [
        _with_fills(text, job.table[text.name], table[text.name]) for text in job.source.cells
    ]
    if format_of(job.options.output) not in TEXT_FORMATS:
        columns = [_typed(text, table[text.name]) for text in columns]
    return pl.DataFrame(columns)


def _with_fills(text: pl.Series, before: pl.Series, after: pl.Series) -> pl.Series:
    """A filled cell is spelt as the file spells that value elsewhere."""
    if text.dtype != pl.String:
        return after
    if after.null_count() == before.null_count():
        return text
    rows = (before.is_null() & after.is_not_null()).arg_true()
    known = before.arg_unique()
    plain = after[rows].cast(pl.String)
    if after.dtype.is_numeric():
        examples = known.filter(before[known].is_not_null()).head(10_000)
        plain = _spelt_like(after[rows], text[examples].str.strip_chars(), before[examples])
    spelt = after[rows].replace_strict(before[known], text[known], default=plain)
    return text.clone().scatter(rows, spelt)


def _spelt_like(new: pl.Series, examples: pl.Series, values: pl.Series) -> pl.Series:
    """New numbers with the decimal mark and the symbol or unit that the examples have."""
    text = (new.round_sig_figs(15) if new.dtype.is_float() else new).cast(pl.String)
    if not numbers.readings(examples)[numbers.POINT].cast(float).equals(values.cast(float)):
        text = text.str.replace(".", ",", literal=True)
    around = re.fullmatch(r"[-+(]?([^\d.,]*?)[-+]?[\d.,].*?([^\d.,)-]*)", examples[0])
    return around[1] + text + around[2] if around else text


def _typed(text: pl.Series, read: pl.Series) -> pl.Series:
    if text.dtype != pl.String or read.dtype.is_numeric() or read.dtype.is_temporal():
        return read
    plain = numbers.parse_plain(text)
    if plain is not None and plain.cast(pl.String).equals(text):
        return plain
    return text.set(read.is_null(), None)
