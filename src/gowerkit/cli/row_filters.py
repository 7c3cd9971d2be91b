"""The rows of a file that --where chooses."""

import datetime as dt
import operator
import re
from collections.abc import Collection
from typing import Any, NamedTuple

import polars as pl

from ..errors import GowerError, suggestion
from .declarations import names_in

_ORDERS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_SIGN = re.compile(r"<=|>=|!=|[<>=]")


class Condition(NamedTuple):
    column: str
    sign: str
    text: str

    @classmethod
    def read(cls, text: str, names: Collection[str]) -> "Condition":
        """A column's name may itself hold a sign, so the longest name that exists counts."""
        cuts = [cls(text[: at.start()], at[0], text[at.end() :]) for at in _SIGN.finditer(text)]
        if not cuts:
            raise GowerError(f"--where {text}: give a condition, such as type=flat or 'age<=30'.")
        cuts = [
            cut if cut.column in names else cut._replace(column=cut.column.strip()) for cut in cuts
        ]
        return next((cut for cut in reversed(cuts) if cut.column in names), cuts[0])


def rows_where(
    cells: pl.DataFrame, typed: pl.DataFrame, conditions: list[Condition]
) -> pl.Series | None:
    """Those that meet all the conditions. A gap meets none."""
    mask = None
    for name, sign, text in conditions:
        if sign in _ORDERS:
            meets = _ORDERS[sign](*_comparable(typed[name], text.strip()))
        else:
            meets = _is_listed(cells[name], text).set(typed[name].is_null() & (sign == "!="), None)
            meets = meets if sign == "=" else ~meets
        mask = meets.fill_null(False) if mask is None else mask & meets.fill_null(False)
    return mask


def _is_listed(column: pl.Series, text: str) -> pl.Series:
    """Cells are compared as text, whatever their case."""
    if column.dtype.is_nested():
        raise GowerError(f"--where {column.name}: it holds lists. Name a column of plain values.")
    cells = column.cast(pl.String).str.strip_chars().str.to_lowercase()
    held = set(cells.drop_nulls().unique())
    wanted = names_in(text.lower(), held)
    for value in wanted:
        if value not in held:
            hint = suggestion(value, sorted(held))
            raise GowerError(f"--where {column.name}: no row has the value {value!r}. {hint}")
    return cells.is_in(wanted)


def _comparable(column: pl.Series, text: str) -> tuple[pl.Series, Any]:
    """The column and a bound of its type. A time of day is compared by its date."""
    is_date = column.dtype in (pl.Date, pl.Datetime)
    if not (is_date or column.dtype.is_numeric()):
        raise GowerError(
            f"--where {column.name}: only numbers and dates have an order. List the values after =."
        )
    try:
        if is_date:
            return column.dt.date(), dt.date.fromisoformat(text)
        return column.cast(pl.Float64).fill_nan(None), float(text)
    except ValueError:
        wanted = "date, such as 2024-12-31" if is_date else "number"
        raise GowerError(f"--where {column.name}: {text!r} is not a {wanted}.") from None
