"""One term's share of a product, from a sweep over its sorted values instead of from pairs.

Moving up the values, the sum of gaps to the rows below grows at a rate that is their total
weight, until they fall beyond the cap. A sum and a rate are kept for each pattern, since
the denominator is the same for all rows of a pattern. A second sweep covers the rows above.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._util.distinct import distinct_values
from ..engine.forms import Line
from ..engine.jit import inline, kernel
from ..engine.lanes import load_few, multiply_add, prefetch, store
from ..engine.layout import aligned
from ..engine.terms import Floats, Integers

Bytes = NDArray[np.uint8]
Width = tuple[int, ...]  # only its length counts: Numba compiles for each length

_STRETCH = 256  # values whose sums fit the first-level cache
_AHEAD = 48  # rows, by which a cell is fetched early; 32 and 96 took about the same time


class Cells(NamedTuple):
    """The combinations of a value and a pattern that occur, by value, with gaps as the last."""

    of_row: NDArray[np.int32]  # one past the last for a row that takes no part
    patterns: NDArray[np.int32]
    starts: NDArray[np.int32]  # of each value's cells


def to_cells(line: Line, places: Integers, patterns: Integers, count: int) -> Cells:
    """Cells for the rows whose pattern is among the first `count`. Gaps need them for a fill."""
    values = len(line.first) + 1
    if count == 1:
        of_row = places.astype(np.int32)
        of_row[of_row < 0] = values - 1 if line.fill else values
        if patterns.any():
            of_row[patterns > 0] = values
        return Cells(of_row, np.zeros(values, np.int32), np.arange(values + 1, dtype=np.int32))
    if line.fill:
        places = np.where(places < 0, values - 1, places)
    keys = np.where((places < 0) | (patterns >= count), np.nan, places * count + patterns)
    keys, cells = distinct_values(keys)
    keys = keys.astype(np.int64)
    starts = np.zeros(values + 1, np.int32)
    np.cumsum(np.bincount(keys // count, minlength=values), out=starts[1:])
    of_row = cells.astype(np.int32)
    of_row[of_row < 0] = len(keys)
    return Cells(of_row, (keys % count).astype(np.int32), starts)


def cell_sums(
    line: Line, cells: Cells, inverses: Floats, vectors: Floats, totals: Floats
) -> Floats:
    """The term's share for each cell. `inverses` has 1 / denominator for each two patterns.

    `totals` is room to work in, with a row for each cell and one more. It may hold the result.
    """
    lanes, values = vectors.shape[1], len(line.first)
    width = (0,) * lanes
    _add_to_cells(cells.of_row, vectors, totals, totals.view(np.uint8), width)
    is_uncapped = values > _STRETCH and line.first[-1] - line.first[0] <= line.cap
    if is_uncapped and len(inverses) == 1 and np.shares_memory(line.first[:1], line.last[:1]):
        scratch = np.zeros((_STRETCH + 2 * (values // _STRETCH + 2), lanes))
        _sweep_in_place(line, line.weight * inverses[0, 0], totals, scratch, width)
        return totals
    out, running = aligned(totals.shape, np.float64), np.empty((2, len(inverses), lanes))
    _sweep(line, cells, inverses, totals, out, running, width)
    return out


@kernel
def _add_to_cells(
    of_row: NDArray[np.int32], vectors: Floats, totals: Floats, as_bytes: Bytes, width: Width
) -> None:
    totals.fill(0)
    for row in range(len(vectors)):
        _fetch_ahead(of_row, row, as_bytes)
        _add(totals, of_row[row], load_few(vectors, row * len(width), width), 1.0, width)
    totals[-1] = 0


@kernel
def _sweep_in_place(
    line: Line, factor: float, totals: Floats, scratch: Floats, width: Width
) -> None:
    """`_sweep` for the usual case of many numbers: one pattern, and no gap beyond the cap.

    Memory sets the pace here. So the sweep down only notes its state before each stretch of
    values, and is run again from there when the sweep up arrives.
    """
    lanes, points, count = len(width), line.first, len(line.first)
    scale, zero = factor / line.cap, load_few(scratch, 0, width)
    stretches, notes = (count - 1) // _STRETCH + 1, scratch[_STRETCH:]
    total = rate = zero
    for stretch in range(stretches - 1, -1, -1):
        store(notes, 2 * stretch * lanes, total)
        store(notes, (2 * stretch + 1) * lanes, rate)
        total, rate = _sweep_down(points, scale, totals, stretch, total, rate, scratch, width)
    gaps = load_few(totals, count * lanes, width)
    store(totals, count * lanes, (rate + gaps) * (factor * line.fill))
    total, rate = gaps * (factor * line.fill), zero
    for stretch in range(stretches):
        above = load_few(notes, 2 * stretch * lanes, width)
        rate_above = load_few(notes, (2 * stretch + 1) * lanes, width)
        _sweep_down(points, scale, totals, stretch, above, rate_above, scratch, width)
        start = stretch * _STRETCH
        for at in range(start, min(start + _STRETCH, count)):
            step = points[np.uintp(at)] - points[np.uintp(max(at - 1, 0))]
            total = multiply_add(rate, step * scale, total)
            rate = rate + load_few(totals, at * lanes, width)
            store(totals, at * lanes, total + load_few(scratch, (at - start) * lanes, width))


@inline
def _sweep_down(
    points: Floats,
    scale: float,
    totals: Floats,
    stretch: int,
    total: Any,
    rate: Any,
    out: Floats,
    width: Width,
) -> tuple[Any, Any]:
    """Write the sums to the values above for one stretch, and return the state below it."""
    start, last = stretch * _STRETCH, len(points) - 1
    for at in range(min(start + _STRETCH - 1, last), start - 1, -1):
        step = points[np.uintp(min(at + 1, last))] - points[np.uintp(at)]
        total = multiply_add(rate, step * scale, total)
        rate = rate + load_few(totals, at * len(width), width)
        store(out, (at - start) * len(width), total)
    return total, rate


@kernel
def _sweep(
    line: Line,
    cells: Cells,
    inverses: Floats,
    totals: Floats,
    out: Floats,
    running: Floats,
    width: Width,
) -> None:
    lanes, values = len(width), len(line.first)
    out.fill(0)
    sums, rates = running[0], running[1]
    for direction in 1, -1:
        running.fill(0)
        near, far = (line.first, line.last) if direction == 1 else (line.last, line.first)
        begin = tail = 0 if direction == 1 else values - 1
        for value in range(begin, begin + direction * values, direction):
            before = value if value == begin else value - direction
            step = min(abs(near[value] - far[before]) / line.cap, 2.0)
            _advance(sums, rates, step, width)
            while tail != value:
                excess = abs(far[before] - far[tail]) / line.cap + (step - 1)
                if excess < 0:
                    break
                for cell in range(cells.starts[tail], cells.starts[tail + 1]):
                    total = load_few(totals, cell * lanes, width)
                    _add(sums, cells.patterns[cell], total, line.bend * excess, width)
                    _add(rates, cells.patterns[cell], total, line.bend, width)
                tail += direction
            _collect(out, cells, value, value + 1, sums, inverses, line.weight, width)
            if far[value] != near[value]:
                _advance(sums, rates, abs(far[value] - near[value]) / line.cap, width)
            for cell in range(cells.starts[value], cells.starts[value + 1]):
                _add(rates, cells.patterns[cell], load_few(totals, cell * lanes, width), 1.0, width)
    if line.fill:
        # Values get the fill from the gaps, and gaps get it from all rows.
        running.fill(0)
        known, gaps = (0, values), (values, values + 1)
        for sources, targets in (gaps, known), (known, gaps):
            for cell in range(cells.starts[sources[0]], cells.starts[sources[1]]):
                _add(sums, cells.patterns[cell], load_few(totals, cell * lanes, width), 1.0, width)
            _collect(
                out, cells, targets[0], targets[1], sums, inverses, line.weight * line.fill, width
            )


@inline
def _collect(
    out: Floats,
    cells: Cells,
    first: int,
    stop: int,
    sums: Floats,
    inverses: Floats,
    factor: float,
    width: Width,
) -> None:
    """Give the cells of some values each pattern's sum, over the denominator that they share."""
    for cell in range(cells.starts[first], cells.starts[stop]):
        factors = inverses[np.uintp(cells.patterns[cell])]
        found = load_few(sums, 0, width) * factors[0]
        for other in range(1, len(inverses)):
            found = multiply_add(load_few(sums, other * len(width), width), factors[other], found)
        _add(out, cell, found, factor, width)


@inline
def _add(array: Floats, row: int, addend: Any, factor: float, width: Width) -> None:
    at = row * len(width)
    store(array, at, multiply_add(addend, factor, load_few(array, at, width)))


@inline
def _fetch_ahead(of_row: NDArray[np.int32], row: int, cells: Bytes) -> None:
    """Of bytes, `prefetch` takes just one line of the cache."""
    prefetch(cells, of_row[np.uintp(min(row + _AHEAD, len(of_row) - 1))] * cells.shape[1])


@inline
def _advance(sums: Floats, rates: Floats, step: float, width: Width) -> None:
    for pattern in range(len(sums)):
        _add(sums, pattern, load_few(rates, pattern * len(width), width), step, width)


@kernel
def add_to_rows(
    of_row: NDArray[np.int32], sums: Floats, as_bytes: Bytes, out: Floats, width: Width
) -> None:
    for row in range(len(out)):
        _fetch_ahead(of_row, row, as_bytes)
        _add(out, row, load_few(sums, of_row[row] * len(width), width), 1.0, width)
