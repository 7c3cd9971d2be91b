"""Fills as cells of the table's own types."""

import datetime as dt
from decimal import MAX_PREC, Context, Decimal
from numbers import Integral
from typing import Any

import numpy as np

from ...columns import Location
from ...engine.terms import Floats, Integers
from ...meanings.dates import later_in_digits
from ...table import Name, Table
from ...table.filling import Change, cells_at
from ...table.values import NUMBER, is_interval
from .donors import Donors
from .encoded import Fills
from .places import filled_places

_EXACT = Context(MAX_PREC)


def changes(donors: Donors, table: Table, fills: Fills) -> dict[Name, Change]:
    """For each of the variable's columns in the table."""
    if isinstance(donors.kind, Location):
        return filled_places(donors, table, fills)
    name, pool, given = donors.name, donors.pool, donors.rows[fills.donors]
    if (sources := donors.kind.sources(name)) != (name,):
        return _parts_of_a_whole(sources, pool, given, table, fills.rows)
    computed = np.flatnonzero(~np.isnan(fills.numbers))
    if not len(computed):
        return {name: (fills.rows, given if pool is table else cells_at(pool.raw(name), given))}
    if len(computed) == len(given) and donors.unit == NUMBER:
        return {name: (fills.rows, _numbers_like(donors, fills.numbers))}
    cells, numbers = cells_at(pool.raw(name), given), fills.numbers[computed]
    if donors.unit == NUMBER:
        new = _numbers_like(donors, numbers)
    else:
        assert donors.quantities is not None
        shifts = np.rint(numbers - donors.quantities[fills.donors[computed]]).tolist()
        new = [_later(cells[at], int(shift)) for at, shift in zip(computed, shifts, strict=True)]
    for at, cell in zip(computed, new, strict=True):
        cells[at] = cell
    return {name: (fills.rows, cells)}


def _numbers_like(donors: Donors, values: Floats) -> list[Any]:
    if isinstance(donors.example, Decimal):
        finest = _finest(cells_at(donors.pool.raw(donors.name), donors.rows))
        return [Decimal(value).quantize(finest, context=_EXACT) for value in values.tolist()]
    is_whole = isinstance(donors.example, Integral)
    return list(map(round, values.tolist())) if is_whole else values.tolist()


def _finest(cells: list[Any]) -> Decimal:
    """The last digit of the decimal that has the most places."""
    exponents = (Decimal(str(cell)).as_tuple().exponent for cell in cells)
    return Decimal(1).scaleb(min(each for each in exponents if isinstance(each, int)))


def _later(cell: Any, microseconds: int) -> Any:
    if isinstance(cell, int | float | str):
        return later_in_digits(cell, dt.timedelta(microseconds=microseconds))
    if isinstance(cell, np.generic):
        return np.add(cell, np.timedelta64(microseconds, "us")).astype(cell.dtype)
    if is_interval(type(cell)):
        return type(cell)((cell.months, cell.days, cell.nanoseconds + 1000 * microseconds))
    span = dt.timedelta(microseconds=microseconds)
    if isinstance(cell, dt.time):
        return (dt.datetime.combine(dt.date(2000, 1, 1), cell) + span).timetz()
    if isinstance(cell, dt.datetime) and cell.tzinfo:  # or a change of the clocks would count
        return (cell.astimezone(dt.UTC) + span).astimezone(cell.tzinfo)
    return cell + span


def _parts_of_a_whole(
    sources: tuple[Name, ...], pool: Table, chosen: Integers, table: Table, rows: Integers
) -> dict[Name, Change]:
    """The donor's parts, on the scale of those that the row already has."""
    own = np.array([table[name].numbers().values[rows] for name in sources])
    given = np.array([pool[name].numbers().values[chosen] for name in sources])
    gaps = np.isnan(own)
    ours, theirs = (np.where(gaps, 0, parts).sum(axis=0) for parts in (own, given))
    factors = np.divide(ours, theirs, out=np.ones(len(rows)), where=(ours > 0) & (theirs > 0))
    found: dict[Name, Change] = {}
    for name, gap in zip(sources, gaps, strict=True):
        pairs = zip(cells_at(pool.raw(name), chosen[gap]), factors[gap].tolist(), strict=True)
        if cells := [_scaled(*pair) for pair in pairs]:
            found[name] = rows[gap], cells
    return found


def _scaled(cell: Any, factor: float) -> Any:
    if isinstance(cell, Decimal):
        return (cell * Decimal(factor)).quantize(cell)
    return round(int(cell) * factor) if isinstance(cell, Integral) else cell * factor
