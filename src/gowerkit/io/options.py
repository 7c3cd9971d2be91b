"""What a user can say about a file that is ambiguous."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from ..errors import GowerError, Option, check_count, listing

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy"]
EVERY_COLUMN = "*"  # which no column can be named


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Each field is an argument of `gowerkit.read`, and the command's option of that name."""

    sheet: str | int | None = None
    na: Sequence[str] = ()  # each a value, or COLUMN=VALUE
    separator: str | None = None
    header: int | None = None
    header_rows: int | None = None
    footer: int | None = None
    encoding: str | None = None
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    keep_na: Sequence[str] = ()
    keep_case: Sequence[str] = ()
    row_weights: str | None = None  # a name for those that a file keeps beside its columns

    def __post_init__(self) -> None:
        for name, least in ("header", 0), ("header_rows", 1), ("footer", 0):
            if (count := getattr(self, name)) is not None:
                check_count(name, count, least)
        _check_choice("decimal", self.decimal, get_args(DecimalMark))
        _check_choice("dates", self.dates, get_args(DateOrder))

    def na_in(self, column: str) -> list[str]:
        """The values that the user has declared missing there."""
        return [entry.removeprefix(f"{column}=").strip() for entry in self.na]

    def keeps_na(self, column: str) -> bool:
        return column in self.keep_na or EVERY_COLUMN in self.keep_na

    def keeps_case(self, column: str) -> bool:
        return column in self.keep_case or EVERY_COLUMN in self.keep_case

    def columns_named(self, known: Collection[str]) -> list[str]:
        """The columns that the options refer to, given those that the file has."""
        names = [name for name in (*self.keep_na, *self.keep_case) if name != EVERY_COLUMN]
        for entry in self.na:
            if re.match(r"\w.*=", entry) and not entry.startswith(tuple(f"{n}=" for n in known)):
                names.append(entry.partition("=")[0])
        return names


def _check_choice(name: str, value: str | None, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise GowerError(Option(name), f" must be one of {listing(choices)}, not {value!r}.")
