"""Numbers the distinct values of arrays."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]


def distinct_values(values: NDArray[Any]) -> tuple[NDArray[Any], Integers]:
    """The sorted distinct values, and each value's position among them, -1 for NaN."""
    missing = np.isnan(values)
    if values.dtype.kind == "f" and not missing.all():
        low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
        if high - low < len(values):
            # Whole numbers in a short range need no sort.
            offsets = (np.fmax(values, low) - low).astype(np.intp)
            if ((offsets + low == values) | missing).all():
                seen = np.bincount(offsets) > 0
                codes = (np.cumsum(seen) - 1)[offsets]
                codes[missing] = -1
                return np.flatnonzero(seen) + low, codes
    distinct, codes = np.unique(values, return_inverse=True)
    codes[missing] = -1
    return distinct[~np.isnan(distinct)], codes


def distinct_rows(columns: Iterable[tuple[Integers, int]], rows: int) -> Integers:
    """A number from 0 for each combination of codes. Each column comes with its count of codes."""
    keys, size = np.zeros(rows), 1
    for codes, count in columns:
        if size * count > 2**53:
            seen, numbers = distinct_values(keys)
            keys, size = numbers.astype(float), len(seen)
        keys *= count
        keys += codes
        size *= count
    return distinct_values(keys)[1]


def one_row_each(numbers: Integers) -> Integers:
    """The first row that has each number, for numbers from 0 with none left out."""
    rows = np.empty(numbers.max() + 1, np.intp)
    rows[numbers[::-1]] = np.arange(len(numbers))[::-1]
    return rows
