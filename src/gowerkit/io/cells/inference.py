"""Gives each column of text its type, from every row, and refuses what is ambiguous."""

import re
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import NamedTuple, NoReturn

import polars as pl

from ...engine.scheduler import Scheduler
from ...errors import GowerError, Option, Part, listing
from ...meanings.bands import is_scale
from ...meanings.identifiers import is_named_as_key, is_named_as_phone
from ...table.truth import INITIALS, WORDS
from ...table.values import BOOLEAN, TEXT
from ..options import ReadOptions
from ..source import Categories, Source
from . import dates, gaps, labels, numbers

MEASURED = "numbers or dates"
CODES = "labels, in the type that they look like if they have one"
LENIENT = "what they look like, or text if some cells do not"

_AMONG_NUMBERS = list(gaps.AMONG_NUMBERS)
_CODE = r"^\pL.*\d"
_AMOUNT = r"^[<>≤≥~]|^[-+]?[\d.,]+ ?[\pL%]{1,3}$"
_MOST_LISTED = 5
_LONG, _FEW = 100_000, 4  # rows, and labels
_NO_LABELS = {*gaps.AMONG_NUMBERS, "inf", "infinity"}
_VALUE_START = re.compile(r"\W*\d|[a-z]{3,9} \d")  # a number, or a date


class Wanted(NamedTuple):
    """What a column must be read as."""

    unit: str = ""  # TEXT, BOOLEAN, MEASURED, CODES or LENIENT; "" for whatever it looks like
    labels: Collection[str] = ()  # that it will be compared with, and which stay as they are
    is_trusted: bool = False  # any number is taken as it stands, even a code such as -999


def typed(
    source: Source, wanted: Mapping[str, Wanted | None], options: ReadOptions
) -> pl.DataFrame:
    """The source's table. A column that is wanted as None stays as it is."""
    typist = _Typist(source, wanted, options)
    table = pl.DataFrame(Scheduler().map(typist.column, source.cells.columns))
    if lost := [name for name in table.columns if name in typist.mostly_na]:
        keeping = Option("keep_na", ",".join(lost), python=f"keep_na={lost!r}")
        source.remark(
            f"NA is in most rows of {listing(lost)}, and is read as a gap; if it is a label, as "
            'for "none", use ',
            keeping,
        )
    if source.is_text and table.width == 1 and table.columns[0] not in wanted:
        _refuse_undivided(source, table.to_series())
    return table


def _refuse_undivided(source: Source, column: pl.Series) -> None:
    if column.dtype == pl.String and column.n_unique() > 0.9 * len(column) > 1:
        raise GowerError(
            f"{source.name} gives one column, {column.name!r:.60}, in which the rows differ. Use ",
            Option("separator", python="separator="),
            " to name what divides its cells, or ",
            _as_labels(column.name),
            " if it is one column.",
        )


def _as_labels(name: str) -> Option:
    return Option("kind", "nominal", name, f"text={name!r}")


class _Typist:
    def __init__(self, source: Source, wanted: Mapping[str, Wanted | None], options: ReadOptions):
        self.source, self.wanted, self.options = source, wanted, options
        self.mostly_na: set[str] = set()  # columns of labels

    def column(self, name: str) -> pl.Series:
        wanted, column = self.wanted.get(name, Wanted()), self.source.cells[name]
        if wanted is not None:
            if self.source.is_text and column.dtype == pl.String:
                column = self._from_text(column, wanted)
            column = gaps.without(column, self.options.na_in(name))
        if categories := self._categories(name):
            column = labels.as_categories(column, categories)
            return gaps.without(column, self.options.na_in(name)) if wanted else column
        is_doubted = wanted and not wanted.is_trusted and wanted.unit in ("", MEASURED)
        if is_doubted and not self.options.keeps_na(name):
            gaps.refuse_sentinel(self.source, column)
        return column

    def _categories(self, name: str) -> Categories | None:
        """What the file declares, unless a declared kind needs the codes or their order."""
        categories, wanted = self.source.categories.get(name), self.wanted.get(name)
        if categories is None or wanted is None or wanted.unit in (TEXT, CODES, LENIENT):
            return categories
        return None if wanted.unit or not categories.labels else categories._replace(ordered=True)

    def _from_text(self, text: pl.Series, wanted: Wanted) -> pl.Series:
        if wanted.unit == CODES:
            return self._codes(text, wanted)
        if wanted.unit == LENIENT:
            return self._leniently(text, wanted)
        if not wanted.unit and numbers.are_phone_numbers(text, is_named_as_phone(text.name)):
            wanted = wanted._replace(unit=TEXT)
        may_be_plain = wanted.unit != TEXT and not _starts_with_words(text)
        if may_be_plain and (plain := self._plain(text, wanted.unit)) is not None:
            return plain
        # All else is done once for each distinct cell.
        distinct = _distinct(text)
        are_labels = wanted.unit == TEXT or (not wanted.unit and _are_words(distinct))
        values = None if are_labels else self._values(text, distinct, wanted.unit)
        if values is None:
            values = self._labels(text, distinct, wanted)
        if values.dtype == pl.String and values.equals(distinct):
            return text
        if values.dtype == pl.Boolean and len(values) == values.count() == values.n_unique() == 2:
            return text == str(distinct.filter(values).item())
        return text.replace_strict(distinct, values, default=None, return_dtype=values.dtype)

    def _codes(self, text: pl.Series, wanted: Wanted) -> pl.Series:
        as_text = self._from_text(text, wanted._replace(unit=TEXT))
        values = self._leniently(text, wanted)
        return values if values.n_unique() == as_text.n_unique() else as_text

    def _leniently(self, text: pl.Series, wanted: Wanted) -> pl.Series:
        try:
            return self._from_text(text, wanted._replace(unit=""))
        except GowerError:
            return self._from_text(text, wanted._replace(unit=TEXT))

    def _plain(self, text: pl.Series, unit: str) -> pl.Series | None:
        """The numbers of a column that has them as a program writes them, as most do."""
        plain = self._numbers(text)
        if plain is None and numbers.parse_plain(self._present(text.head(50))) is not None:
            plain = self._numbers(text := self._present(text))
        if plain is None or not plain.count():
            return None
        if unit != MEASURED and numbers.has_leading_zeros(text):
            return None
        return plain.fill_nan(None) if plain.dtype.is_float() else plain

    def _numbers(self, text: pl.Series) -> pl.Series | None:
        plain = numbers.parse_plain(text)
        if plain is not None and (plain.dtype.is_integer() or self._point_is_decimal(text)):
            return plain
        return None

    def _present(self, text: pl.Series) -> pl.Series:
        """Cells of numbers, dates or booleans without the space around them, null where missing."""
        text = gaps.without(text.str.strip_chars(), self.options.na_in(text.name))
        missing = text.str.to_lowercase().is_in(_AMONG_NUMBERS)
        return text.set(missing, None) if missing.any() else text

    def _values(self, text: pl.Series, distinct: pl.Series, unit: str) -> pl.Series | None:
        """What the distinct cells stand for, unless they are labels."""
        cells = self._present(distinct)
        known = cells.drop_nulls().unique(maintain_order=True)
        if known.is_empty() or (unit != MEASURED and numbers.has_leading_zeros(known)):
            return None
        values = _booleans(known, unit == BOOLEAN)
        if values is not None and cells.has_nulls():
            # Beside yes and no, a third answer is a gap only if it would be one among labels.
            others = self._labels(text, distinct.filter(cells.is_null()), Wanted())
            values = None if others.count() else values
        elif values is None and (unit == MEASURED or not _are_words(known)):
            values = self._measured(text, known, unit == MEASURED)
        if values is None:
            return None
        return cells.replace_strict(known, values, default=None, return_dtype=values.dtype)

    def _labels(self, text: pl.Series, distinct: pl.Series, wanted: Wanted) -> pl.Series:
        """The label of each distinct cell, with the same code points for what looks the same."""
        name, known = text.name, pl.Series(wanted.labels, dtype=pl.String)
        cells = distinct.str.strip_chars()
        if distinct.str.contains(r"[^\x00-\x7f]").any():
            cells = cells.str.normalize("NFC").str.replace_all("[\u00a0\u202f]", " ")
        spellings = [] if self.options.keeps_na(name) else gaps.SPELLINGS
        missing = cells.is_in(["", *set(spellings).difference(wanted.labels)])
        if missing.any():
            cells, lost = cells.set(missing, None), cells.filter(missing)
            if "NA" in lost and "NA" not in self.options.na_in(name):
                self._check_codes(cells)
                if cells.count() and 2 * (text == "NA").sum() > len(text):
                    self.mostly_na.add(name)
        return cells if self.options.keeps_case(name) else labels.unified(cells, text, known)

    def _check_codes(self, text: pl.Series) -> None:
        """Refuse NA among two-letter codes, unless other columns use it for missing."""
        name = text.name
        if not text.count() or not text.str.contains("^[A-Z]{2}$").all():
            return
        holders = self.source.cells.select((pl.col(pl.String).str.strip_chars() == "NA").any())
        if holders[name].item() and sum(holders.row(0)) == 1:
            self._refuse(
                self.source.cells[name],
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
            if not needed and self._are_labels(text, strays, values.drop_nulls(), is_date):
                return None
            self._refuse_strays(text, strays, "date" if is_date else "number")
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

    def _are_labels(
        self, text: pl.Series, words: pl.Series, values: pl.Series, is_date: bool
    ) -> bool:
        """Whether words among values make the column one of labels, and are not slips or gaps."""
        are_whole = not is_date and values.str.contains(r"^\d+$").all()
        if are_whole and is_scale([*values, *words]):
            return True  # numbers with open ends: 10 or younger, 11, 12
        cells = self._present(text.gather_every(1 + len(text) // 10_000))
        count = cells.is_in(words.implode()).sum()
        if 2 * count >= cells.count():
            return len(words) > 2 or len(values) < 10
        if not are_whole:
            return False
        if is_named_as_key(text.name):
            return True
        if (
            len(values) < 10
            and count > len(words)
            and words.str.contains(r"^\d+(?:\+|\D{4,})$").all()
        ):
            return True  # the open end of a short scale: 0, 1, 2, 3+
        words = words.filter(~words.str.contains(_AMOUNT))
        are_many = words.str.contains(_CODE).sum() >= 3 or len(words) >= 10
        return are_many and 10 * len(words) >= len(values)

    def _refuse_strays(self, text: pl.Series, strays: pl.Series, unit: str) -> NoReturn:
        remedies: list[Part] = ["Correct it, use "]
        if len(strays) <= _MOST_LISTED:
            remedies += [gaps.na_option(text.name, strays.to_list()), " if that means missing, "]
        rows = text.str.strip_chars().is_in(strays.implode()).arg_true()
        if rows.to_list() == [0] and not self.options.header_rows and self.options.header != 0:
            remedies += [Option("header_rows", 2), " if the row is part of the header, "]
        remedies += ["or "] * (len(remedies) > 1) + [_as_labels(text.name), " for labels."]
        self._refuse(text, strays[0], f"is not a {unit} like the others. ", *remedies)

    @cached_property
    def _decimal_mark(self) -> str | None:
        """The mark that the file's other numbers, or its separator, leave possible."""
        marks = {numbers.POINT for dtype in self.source.cells.dtypes if dtype == pl.Float64}
        for name in self.source.cells.select(pl.col(pl.String)).columns:
            found = numbers.readings(
                self._present(self.source.cells[name].head(10_000)).drop_nulls()
            )
            fitting = [mark for mark, values in found.items() if not values.has_nulls()]
            marks.update(fitting if len(fitting) == 1 else ())
        if not marks and self.source.separator in (",", ""):
            return numbers.POINT
        return marks.pop() if len(marks) == 1 else None

    def _refuse(self, text: pl.Series, value: str, *problem: Part) -> NoReturn:
        row = (text.str.strip_chars() == value).arg_true()[0]
        raise GowerError(self.source.place(text.name, row), f": {value!r} ", *problem)


def _distinct(text: pl.Series) -> pl.Series:
    if len(text) > _LONG:
        # Comparing every cell with a few labels is faster than hashing it.
        some = text.gather_every(len(text) // 500).unique(maintain_order=True).drop_nulls()
        if len(some) <= _FEW and sum((text == each).sum() for each in some) == text.count():
            return some
    return text.unique(maintain_order=True).drop_nulls()


def _starts_with_words(text: pl.Series) -> bool:
    cells = (cell.strip().lower() for cell in text.head(5).to_list() if cell)
    return any(cell[:1].isalpha() and cell not in _NO_LABELS for cell in cells)


def _are_words(distinct: pl.Series) -> bool:
    """Whether the first cells rule out numbers, dates and booleans, without parsing any."""
    cells = {cell.strip().lower() for cell in distinct.head(1000).to_list()} - gaps.AMONG_NUMBERS
    return not (cells <= {*WORDS, *INITIALS} or any(map(_VALUE_START.match, cells)))


def _booleans(distinct: pl.Series, needed: bool) -> pl.Series | None:
    if len(distinct) > 20:
        return None
    words = distinct.str.to_lowercase().to_list()
    # A lone F or N is more likely a label than a truth value.
    initials = needed or set(words) >= {"t", "f"} or set(words) >= {"y", "n"}
    meanings = WORDS | INITIALS if initials else WORDS
    return pl.Series([meanings[word] for word in words]) if set(words) <= set(meanings) else None
