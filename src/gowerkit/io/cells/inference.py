"""Gives each column of text its type, from every row, and refuses what is ambiguous."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import NoReturn

import polars as pl

from ..._util.machine import usable_cpus
from ...errors import GowerError, Option, Part
from ...table.values import BOOLEAN, TEXT
from ..options import ReadOptions
from ..source import Source
from . import dates, numbers

MEASURED = "numbers or dates"

MISSING = ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NaT", "null", "NULL", "Null"]
_TRUTH = {"true": True, "false": False, "yes": True, "no": False}
_INITIALS = {"t": True, "f": False, "y": True, "n": False}


def typed(source: Source, wanted: Mapping[str, str | None], options: ReadOptions) -> pl.DataFrame:
    """The source's table. A column that is wanted as None stays as it is; one that is wanted as
    TEXT, BOOLEAN or MEASURED must be that; others become what they look like."""
    if not source.is_text:
        return source.cells
    typist = _Typist(source, wanted, options)
    with ThreadPoolExecutor(usable_cpus()) as pool:
        return pl.DataFrame(list(pool.map(typist.column, source.cells.columns)))


class _Typist:
    def __init__(self, source: Source, wanted: Mapping[str, str | None], options: ReadOptions):
        self.source, self.wanted, self.options = source, wanted, options

    def column(self, name: str) -> pl.Series:
        wanted = self.wanted.get(name, "")
        if wanted is None or self.source.cells.schema[name] != pl.String:
            return self.source.cells[name]
        if wanted != TEXT and (plain := self._plain(name, wanted == MEASURED)) is not None:
            return plain
        text = self._present(name)
        if text.null_count() == len(text):
            return text
        if wanted == TEXT or (wanted != MEASURED and numbers.has_leading_zeros(text)):
            return self._labels(text)
        if (plain := self._numbers(text)) is not None:
            return plain
        distinct = text.drop_nulls().unique(maintain_order=True)
        values = _booleans(distinct, wanted == BOOLEAN)
        if values is None:
            values = self._measured(text, distinct, wanted == MEASURED)
        if values is None:
            return self._labels(text)
        return text.replace_strict(distinct, values, default=None, return_dtype=values.dtype)

    def _plain(self, name: str, needed: bool) -> pl.Series | None:
        """The numbers of a column that needs no cleaning, as most do not."""
        text = self.source.cells[name]
        if self.options.na or text.null_count() == len(text):
            return None
        plain = self._numbers(text)
        if plain is None or (plain.dtype.is_float() and plain.is_nan().any()):
            return None
        return None if not needed and numbers.has_leading_zeros(text) else plain

    def _numbers(self, text: pl.Series) -> pl.Series | None:
        plain = numbers.parse_plain(text)
        if plain is not None and (plain.dtype.is_integer() or self._point_is_decimal(text)):
            return plain
        return None

    def _present(self, name: str) -> pl.Series:
        """The cells without the space around them, null where missing."""
        text = self.source.cells[name].str.strip_chars()
        spellings = ["", *self.options.na, *([] if name in self.options.keep_na else MISSING)]
        missing = text.is_in(spellings)
        return text.set(missing, None) if missing.any() else text

    def _labels(self, text: pl.Series) -> pl.Series:
        """The text, with the same code points for what looks the same."""
        self._check_codes(text)
        if text.str.len_bytes().sum() == text.str.len_chars().sum():
            return text
        return text.str.normalize("NFC").str.replace_all("[\u00a0\u202f]", " ")

    def _check_codes(self, text: pl.Series) -> None:
        """Refuse NA among two-letter codes, unless other columns use it for missing."""
        name = text.name
        if not text.has_nulls() or name in self.options.keep_na or "NA" in self.options.na:
            return
        if (
            not text.head(50).str.contains("^[A-Z]{2}$").all()
            or not text.str.contains("^[A-Z]{2}$").all()
        ):
            return
        holders = self.source.cells.select((pl.col(pl.String).str.strip_chars() == "NA").any())
        if holders[name].item() and sum(holders.row(0)) == 1:
            self._refuse(
                self.source.cells[name].str.strip_chars(),
                "NA",
                "could be a code like the others, or missing. Use ",
                Option("keep_na", name),
                " or ",
                Option("na", "NA"),
                ".",
            )

    def _point_is_decimal(self, text: pl.Series) -> bool:
        if self.options.decimal:
            return bool(self.options.decimal == numbers.POINT)
        # In a file that commas do not divide, 1.234 could be a thousand and more.
        grouped = r"^[-+]?[1-9]\d{0,2}(?:\.\d{3})?$|^0$"
        return self.source.separator == "," or not text.str.contains(grouped).all()

    def _measured(self, text: pl.Series, distinct: pl.Series, needed: bool) -> pl.Series | None:
        """The distinct values as numbers or dates; None if most cells are neither."""
        if not needed and not distinct.head(1000).str.contains(r"\d").any():
            return None
        choices = numbers.readings(distinct), dates.readings(distinct)
        given = self.options.decimal, self.options.dates
        options = [
            {key: values for key, values in readings.items() if key == chosen} or readings
            for readings, chosen in zip(choices, given, strict=True)
        ]
        fewest = [
            min((each.null_count() for each in found.values()), default=len(distinct))
            for found in options
        ]
        is_date = fewest[1] < fewest[0]
        best = {
            key: each
            for key, each in options[is_date].items()
            if each.null_count() == fewest[is_date]
        }
        values = next(iter(best.values()))
        if values.has_nulls():
            strays = distinct.filter(values.is_null())
            if not needed and 2 * text.is_in(strays.implode()).sum() >= text.count():
                return None
            self._refuse(
                text,
                strays[0],
                f"is not a {'date' if is_date else 'number'} like the others. Correct it, use ",
                Option("na", strays[0]),
                " if it means missing, or ",
                Option("kind", "nominal", text.name, f"text={text.name!r}"),
                ".",
            )
        other = list(best.values())[-1]
        if not values.equals(other):
            unclear = distinct.filter(values.ne_missing(other))[0]
            if is_date:
                self._refuse(
                    text,
                    unclear,
                    "could have the day or the month first. Use ",
                    Option("dates", dates.DAY_FIRST),
                    " or ",
                    Option("dates", dates.MONTH_FIRST),
                    ".",
                )
            if self._decimal_mark is None:
                self._refuse(
                    text,
                    unclear,
                    "could have decimals or thousands. Use ",
                    Option("decimal", numbers.POINT),
                    " or ",
                    Option("decimal", numbers.COMMA),
                    ".",
                )
            values = best[self._decimal_mark]
        return values if is_date else numbers.parse_plain(values)

    @cached_property
    def _decimal_mark(self) -> str | None:
        """The mark that the file's other numbers, or its separator, leave possible."""
        marks: set[str] = set()
        for name in self.source.cells.select(pl.col(pl.String)).columns:
            found = numbers.readings(self._present(name).drop_nulls().head(10_000))
            fitting = [mark for mark, values in found.items() if not values.has_nulls()]
            marks.update(fitting if len(fitting) == 1 else ())
        if not marks and self.source.separator == ",":
            return numbers.POINT
        return marks.pop() if len(marks) == 1 else None

    def _refuse(self, text: pl.Series, value: str, *problem: Part) -> NoReturn:
        row = (text == value).arg_true()[0]
        raise GowerError(self.source.place(text.name, row), f": {value!r} ", *problem)


def _booleans(distinct: pl.Series, needed: bool) -> pl.Series | None:
    if len(distinct) > 20:
        return None
    words = distinct.str.to_lowercase().to_list()
    # A lone F or N is more likely a label than a truth value.
    initials = needed or set(words) in ({"t", "f"}, {"y", "n"})
    meanings = _TRUTH | _INITIALS if initials else _TRUTH
    return pl.Series([meanings[word] for word in words]) if set(words) <= set(meanings) else None
