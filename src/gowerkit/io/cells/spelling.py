"""The input's cells on their way to the output, spelt as they came."""

import re

import polars as pl

from ..source import Source
from . import numbers


def as_written(
    source: Source, read: pl.DataFrame, filled: pl.DataFrame, is_text: bool
) -> pl.DataFrame:
    """The source's cells for a text format. Another format gets numbers and dates as such.

    `read` is the source's typed table, and `filled` is that with any of its gaps filled.
    """
    if not source.is_text:
        return filled
    columns = [_with_fills(text, read[text.name], filled[text.name]) for text in source.cells]
    if not is_text:
        columns = [_typed(text, filled[text.name]) for text in columns]
    return pl.DataFrame(columns)


def words_for_truths(source: Source, read: pl.DataFrame) -> dict[str, dict[bool, str]]:
    """For each column that was read as true or false, the file's first words for those."""
    words = {}
    for column in read.select(pl.col(pl.Boolean)):
        if (text := source.cells[column.name]).dtype == pl.String:
            firsts = column.arg_unique()
            words[column.name] = dict(
                zip(column[firsts], text[firsts].str.strip_chars(), strict=True)
            )
    return words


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
    if new.dtype.is_float():  # an estimate needs no more decimals than the measurements have
        places = next((n for n in range(1, 7) if values.round(n).equals(values)), None)
        new = new.round_sig_figs(15) if places is None else new.round(places)
    text = new.cast(pl.String)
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
