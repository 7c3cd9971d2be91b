"""Values that stand for a gap: the usual spellings, those that a user names, and sentinels."""

from typing import Any

import polars as pl

from ...errors import GowerError, Option
from ..source import Source
from . import dates, numbers

SPELLINGS = (
    *("NA", "N/A", "n/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NAN", "NaT"),
    *("null", "NULL", "Null", "\\N", "?", "??", "???", "."),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)
# In any letter case. Among labels, these further ones may be labels themselves.
AMONG_NUMBERS = frozenset(
    ("", "-", "--", "---", "\u2013", "\u2014", "..", "...", "missing", *map(str.lower, SPELLINGS))
)

_NINES = [10**digits - less for digits in range(2, 11) for less in (1, 2, 3, 0.1, 0.01)]
_REPEATED = [int(digit * times) for digit in "78" for times in range(3, 9)]
_SENTINELS = [-9.0, *(sign * code for code in _NINES + _REPEATED for sign in (1.0, -1.0))]
_ROUGHLY = {float(f"{code:.7g}") for code in _SENTINELS}  # as a float32 holds them


def without(column: pl.Series, declared: list[str]) -> pl.Series:
    """The column with a gap for each declared value: -99 also matches -99.00."""
    if not declared:
        return column
    text, dtype = pl.Series(declared), column.dtype
    if dtype.is_numeric():
        values = _as_numbers(text)
        if dtype.is_integer():  # exactly, beyond the reach of floats
            whole = values.filter((values % 1 == 0) & (values.abs() < 2**53))
            values = pl.concat([each.cast(dtype, strict=False) for each in (text, whole)])
        compared = column.cast(float) if dtype.is_decimal() else column
        missing = compared.is_in(values.cast(compared.dtype).drop_nulls().implode())
    elif dtype in (pl.Date, pl.Datetime):
        moments = dates.readings(text).get(dates.DAY_FIRST, pl.Series(dtype=pl.Datetime))
        local = column.cast(pl.Datetime("us")) if dtype == pl.Date else column
        ticks = local.dt.replace_time_zone(None).dt.epoch()
        missing = ticks.is_in(moments.dt.epoch().drop_nulls().implode())
    elif dtype in (pl.String, pl.Categorical, pl.Enum):
        labels = column.cast(pl.String).str.strip_chars()
        values = _as_numbers(text)
        missing = labels.is_in(declared)
        if len(values):
            missing |= labels.cast(float, strict=False).is_in(values.implode()).fill_null(False)
    else:
        return column
    return pl.select(pl.when(~missing).then(column)).to_series().alias(column.name)


def _as_numbers(text: pl.Series) -> pl.Series:
    """With a decimal point if that is possible, and else with a comma."""
    readings = [text, *numbers.readings(text).values()]
    parsed = pl.select(pl.coalesce(each.cast(float, strict=False) for each in readings))
    return parsed.to_series().drop_nulls()


def refuse_sentinel(source: Source, column: pl.Series) -> None:
    """Stop at a code such as -999 that recurs far outside the other numbers."""
    if not (column.dtype.is_integer() or column.dtype.is_float()):
        return
    ends: list[Any] = [column.min(), column.max()]
    if not any(end is not None and float(f"{end:.7g}") in _ROUGHLY for end in ends):
        return
    values = column.cast(float).fill_nan(None)
    values = values.round_sig_figs(7) if column.dtype == pl.Float32 else values
    # Codes come in families, such as 98 for "refused" beside 99.
    is_code = values.is_in(_SENTINELS)
    rest, codes = values.filter(~is_code).to_numpy(), values.filter(is_code)
    far = [c for c in codes.unique(maintain_order=True) if len(rest) and _is_far(c, rest)]
    if recurring := [code for code in far if (codes == code).sum() > 1]:
        raise GowerError(
            source.place(column.name, (values == recurring[0]).arg_true()[0]),
            f": {recurring[0]:.12g} recurs far outside the other values, as a code for missing "
            "does. Use ",
            na_option(column.name, [f"{code:.12g}" for code in far]),
            " if it is one, or else ",
            Option("keep_na", column.name),
            ".",
        )


def _is_far(code: float, rest: Any) -> bool:
    low, high = rest.min(), rest.max()
    return bool(code < 0 <= low or max(low - code, code - high) > 3 * (high - low))


def na_option(column: str, values: list[str]) -> Option:
    """For this column alone, since the same value may be real in another."""
    listed = values[0] if len(values) == 1 else values
    return Option("na", listed, column, f"na={{{column!r}: {listed!r}}}")
