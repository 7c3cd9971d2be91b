"""Logarithms of a column, with further digits where its values lie close together."""

from decimal import Context, Decimal

import numpy as np

from ..engine.terms import Floats
from ..errors import GowerError
from ..table import Numbers
from ..table.column import refuse
from ..table.values import DURATION, NUMBER

NARROW = 0.01  # a smaller range of logarithms would show their rounding
_ANCHOR_BITS = 16


def logarithms(column: Numbers, width: float | None) -> Numbers:
    """`width` is the range of the logarithms, if it is known."""
    if column.unit not in (NUMBER, DURATION):
        raise GowerError(column.place, f" holds {column.unit}, which have no logarithm.")
    values = column.values if column.rest is None else column.values + column.rest
    invalid = values <= 0
    if invalid.any():
        row = int(invalid.argmax())
        refuse(
            column.place,
            row,
            f"{column.cell(row)!r} has no logarithm. Shift the values above 0, or do without log.",
        )
    logs = np.log(values)
    if width is None:
        width = float(np.fmax.reduce(logs) - np.fmin.reduce(logs))
    return Numbers(column.place, logs, rest=_remainders(column, logs) if width < NARROW else None)


def _remainders(column: Numbers, logs: Floats) -> Floats:
    """What rounding took from the logarithms, by way of a few round numbers near the values."""
    fractions, exponents = np.frexp(np.nan_to_num(column.values, nan=1))
    anchors = np.ldexp(np.floor(fractions * 2**_ANCHOR_BITS), exponents - _ANCHOR_BITS)
    distinct, codes = np.unique(anchors, return_inverse=True)
    precise = [Decimal(anchor).ln(Context(40)) for anchor in distinct.tolist()]
    high, low = np.array([(log, log - Decimal(float(log))) for log in precise], float)[codes].T
    beyond = column.values - anchors + (0 if column.rest is None else column.rest)
    return np.asarray(np.nan_to_num((high - logs) + np.log1p(beyond / anchors) + low))
