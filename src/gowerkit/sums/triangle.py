"""Repeated products with the matrix's lower triangle, kept as far as there is room.

A block is scored once for the rows on both its sides. Kept or scored again, it gives the same bits,
so results do not depend on the memory that is free.
"""

import numpy as np

from ..engine.fill import fill
from ..engine.jit import kernel
from ..engine.lanes import load_few, multiply_add, store
from ..engine.layout import Packed
from ..engine.scheduler import Scheduler, spans
from ..engine.terms import Floats
from .sweeps import Width

# A block of 8 MB stays in the cache from scoring to multiplying. The height divides the width.
_HEIGHT, _WIDTH = 512, 2048
_BLOCKS_A_THREAD = 32  # whose products are held at once
_FOUR = (0,) * 4  # the usual number of vectors

Block = tuple[int, int, int, int]  # top, bottom, left, right


class Triangle:
    def __init__(self, rows: Packed, undefined: float, power: float, room: int) -> None:
        """The distances are raised to `power`. At most `room` bytes of them are kept."""
        self._rows, self._undefined, self._power = rows, undefined, power
        self._padded_rows = -(-rows.rows // len(_FOUR)) * len(_FOUR)
        self._blocks: list[Block] = [
            (*down, *across)
            for down in spans(self._padded_rows, _HEIGHT)
            for across in spans(down[1], _WIDTH)
        ]
        sizes = [8 * (bottom - top) * (right - left) for top, bottom, left, right in self._blocks]
        fitting = np.searchsorted(np.cumsum(sizes), room, "right")
        self._kept: dict[Block, Floats | None] = dict.fromkeys(self._blocks[:fitting])

    def times(self, vectors: Floats, scheduler: Scheduler) -> Floats:
        def multiply(block: Block) -> tuple[Floats, Floats]:
            top, bottom, left, right = block
            distances, down, across = self._distances(block), padded[top:bottom], padded[left:right]
            if count != len(_FOUR):
                return distances @ across, (down.T @ distances[:, : top - left]).T
            own, mirrored = np.zeros(down.shape), np.zeros(across.shape)
            _multiply_both_ways(distances, across, down, own, mirrored, _FOUR)
            return own, mirrored[: top - left]

        rows, count = vectors.shape
        if len(self._blocks) == 1:  # which is the whole matrix
            return self._distances(self._blocks[0])[:rows, :rows] @ vectors
        padded, out = np.zeros((2, self._padded_rows, count))
        padded[:rows] = vectors
        for start, stop in spans(len(self._blocks), _BLOCKS_A_THREAD * scheduler.threads):
            blocks = self._blocks[start:stop]
            for block, (own, mirrored) in zip(blocks, scheduler.map(multiply, blocks), strict=True):
                top, bottom, left, _ = block
                out[top:bottom] += own
                out[left : left + len(mirrored)] += mirrored
        return out[:rows]

    def _distances(self, block: Block) -> Floats:
        if (kept := self._kept.get(block)) is not None:
            return kept
        top, bottom, left, right = block
        distances = np.empty((bottom - top, right - left))
        sides = self._rows.part(top, bottom), self._rows.part(left, right)
        fill(*sides, distances, self._undefined, Scheduler(1))
        if right == bottom:
            np.fill_diagonal(distances[:, top - left :], 0)
        if self._power != 1:
            distances **= self._power
        if block in self._kept:
            self._kept[block] = distances
        return distances


@kernel
def _multiply_both_ways(
    block: Floats, across: Floats, down: Floats, own: Floats, mirrored: Floats, width: Width
) -> None:
    """The block times `across` and its transpose times `down`, in a third of the time of BLAS.

    Four rows at a time keep the processor busy, and their sums stay in registers.
    """
    lanes = len(width)
    for row in range(0, len(block), 4):
        at = row * lanes
        a, b, c, d = block[row], block[row + 1], block[row + 2], block[row + 3]
        down_a, down_b = load_few(down, at, width), load_few(down, at + lanes, width)
        down_c = load_few(down, at + 2 * lanes, width)
        down_d = load_few(down, at + 3 * lanes, width)
        sum_a = sum_b = sum_c = sum_d = load_few(own, at, width)  # zeros
        for j in range(len(a)):
            vector, total = load_few(across, j * lanes, width), load_few(mirrored, j * lanes, width)
            sum_a, total = multiply_add(vector, a[j], sum_a), multiply_add(down_a, a[j], total)
            sum_b, total = multiply_add(vector, b[j], sum_b), multiply_add(down_b, b[j], total)
            sum_c, total = multiply_add(vector, c[j], sum_c), multiply_add(down_c, c[j], total)
            sum_d, total = multiply_add(vector, d[j], sum_d), multiply_add(down_d, d[j], total)
            store(mirrored, j * lanes, total)
        for offset, found in enumerate((sum_a, sum_b, sum_c, sum_d)):
            store(own, at + offset * lanes, found)
