"""Numbers the distinct values of arrays."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]

MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, with no pattern in its bits


def distinct_values(values: NDArray[Any]) -> tuple[NDArray[Any], Integers]:
    """The sorted distinct values, and each value's position among them, -1 for NaN."""
    missing = np.isnan(values)
    if values.dtype.kind == "f" and not missing.all() and not _has_fractions(values[:16]):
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


def _has_fractions(values: NDArray[Any]) -> bool:
    return bool((np.floor(values) < values).any())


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


def row_hashes(planes: Iterable[NDArray[np.float64]], seeds: Integers) -> NDArray[np.uint64]:
    """A number for each row that depends on all its bits, and on its seed."""
    keys = seeds.astype(np.uint64)
    for plane in planes:
        keys *= MIXER
        keys ^= keys >> np.uint64(32)
        keys ^= plane.view(np.uint64)
    return (keys ^ keys >> np.uint64(32)) * MIXER


def _first_copies(planes: Sequence[NDArray[np.float64]], keys: NDArray[np.uint64]) -> Integers:
    """For each row, the first with the same bits. Rows whose hashes collide stay separate."""
    rows = np.arange(len(planes[0]))
    ordered = np.sort(keys)
    if (ordered[1:] != ordered[:-1]).all():
        return rows
    numbers = np.unique(keys, return_inverse=True)[1]
    leaders = one_row_each(numbers)[numbers]
    copies = np.flatnonzero(leaders != rows)
    originals, differ = leaders[copies], np.zeros(len(copies), bool)
    for plane in planes:
        differ |= plane[copies].view(np.uint64) != plane[originals].view(np.uint64)
    leaders[copies[differ]] = copies[differ]
    return leaders


def unique_rows(
    planes: Sequence[NDArray[np.float64]], hashes: NDArray[np.uint64] | None = None
) -> tuple[Integers, Integers]:
    """The first row of each set with the same bits, and each row's set."""
    if hashes is None:
        hashes = row_hashes(planes, np.zeros(len(planes[0]), np.uint64))
    firsts = _first_copies(planes, hashes)
    is_first = firsts == np.arange(len(firsts))
    if is_first.all():
        return firsts, firsts.copy()
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[firsts]
