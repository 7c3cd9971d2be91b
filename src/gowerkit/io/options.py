"""What a user can say about a file that is ambiguous."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from ..errors import GowerError, Option, check_count, listing

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Each field is an argument of `gowerkit.read`, and the command's option of that name."""

    sheet: str | int | None = None
    na: Sequence[str] = ()
    separator: str | None = None
    header: int | None = None
    footer: int | None = None
    encoding: str | None = None
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    keep_na: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name, count in ("header", self.header), ("footer", self.footer):
            if count is not None:
                check_count(name, count, 0)
        _check_choice("decimal", self.decimal, get_args(DecimalMark))
        _check_choice("dates", self.dates, get_args(DateOrder))


def _check_choice(name: str, value: str | None, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise GowerError(Option(name), f" must be one of {listing(choices)}, not {value!r}.")
