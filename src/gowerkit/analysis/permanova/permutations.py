"""The rows' groups, shuffled within strata: in every way if those are few, or else at random."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._util.distinct import distinct_rows, one_row_each
from ...engine.arrays import Floats, Integers, Mask
from ...engine.jit import kernel
from ...engine.lanes import LANES
from ...engine.scheduler import Scheduler, spans

LEVEL = 0.05  # of every verdict
_MOST_BLOCKS, _CELLS_AT_ONCE = 16, 2**24  # bound the memory for a batch of permutations
_CHEAP = 250_000  # arrangements times rows; a rule of thumb that admits two groups of eight


class Significance(NamedTuple):
    p_value: float = math.nan
    least: float = math.nan  # the smallest p-value that the test could have given
    permutations: int = 0
    exact: bool = False
    of_strata: bool = False  # whole strata were shuffled


class Permutations:
    """The rows are in the order of their strata. Shuffle 0 leaves the groups as they are.

    If each element of `groups` stands for several rows, `rows` is the number of those.
    """

    def __init__(
        self, groups: Integers, strata: Integers, wanted: int, seed: int, rows: int = 0
    ) -> None:
        self._seed = seed
        self.groups = groups.astype(np.uint8 if groups.max() < 256 else np.uint32)
        self._starts = np.searchsorted(strata, strata)
        ways = _count_arrangements(groups, strata)
        self.exact = ways <= max(wanted + 1, _CHEAP // max(rows, len(groups)))
        self.count = int(ways) - 1 if self.exact else wanted

    def batches(self, scheduler: Scheduler) -> Iterator[tuple[NDArray[Any], Scheduler]]:
        """Shuffles indexed [shuffle, row], with the stage of the progress in which to use them."""
        size = LANES * min(_MOST_BLOCKS, _CELLS_AT_ONCE // LANES // len(self.groups) + 1)
        batches, latest = spans(self.count + 1, size), self.groups.copy()
        for stage, (first, stop) in zip(scheduler.stages(len(batches)), batches, strict=True):
            shuffled = np.tile(self.groups, (stop - first, 1))
            if self.exact:
                _enumerate(latest, self._starts, shuffled)
            else:
                self._draw(shuffled, first, stage)
            yield shuffled, stage

    def significance(self, as_extreme: Mask, most_extreme: Mask) -> Significance:
        """From the shuffles that reach the observed statistic, and those that reach the highest."""
        least = float(most_extreme.mean()) if self.exact else 1 / (self.count + 1)
        return Significance(float(as_extreme.mean()), least, self.count, self.exact)

    def _draw(self, shuffled: NDArray[Any], first: int, scheduler: Scheduler) -> None:
        def work(numbers: range) -> None:
            random = np.random.default_rng([self._seed, numbers.start])
            for number in filter(None, numbers):
                _shuffle(shuffled[number - first], self._starts, random.random(len(self._starts)))

        stop = first + len(shuffled)
        tasks = [range(at, min(stop, at + 8)) for at in range(first, stop, 8)]
        scheduler.for_work(100 * shuffled.size).run(work, tasks)


def _count_arrangements(groups: Integers, strata: Integers) -> float:
    """The product of each stratum's multinomial coefficient; infinite if far too many to list."""
    cells = distinct_rows([(each, int(each.max()) + 1) for each in (strata, groups)], len(groups))
    sizes, owners = np.bincount(cells).tolist(), strata[one_row_each(cells)].tolist()
    ways, placed = 1, Counter[int]()
    for stratum, size in zip(owners, sizes, strict=True):
        placed[stratum] += size
        # Choosing more than 64 of twice as many is beyond any list, and slow to count.
        ways *= math.comb(placed[stratum], min(size, placed[stratum] - size, 64))
        if ways > 2**53:
            return math.inf
    return ways


@kernel
def _shuffle(groups: NDArray[Any], starts: Integers, draws: Floats) -> None:
    """Fisher and Yates's method, from each stratum's start."""
    for row in range(len(groups)):
        other = np.uintp(starts[row] + int(draws[row] * (row + 1 - starts[row])))
        groups[row], groups[other] = groups[other], groups[row]


@kernel
def _enumerate(groups: NDArray[Any], starts: Integers, out: NDArray[Any]) -> None:
    """Write the next arrangements in lexicographic order, going round from the last to the first.

    As in an odometer, a stratum that goes round moves the one before it on.
    """
    for at in range(len(out)):
        for row in range(len(groups)):
            out[at, row] = groups[row]
        stop = len(groups)
        while stop:
            start, tail = starts[stop - 1], stop - 1
            while tail > start and groups[tail - 1] >= groups[tail]:
                tail -= 1
            for step in range((stop - tail) // 2):
                low, high = tail + step, stop - 1 - step
                groups[low], groups[high] = groups[high], groups[low]
            if tail > start:
                larger = tail
                while groups[larger] <= groups[tail - 1]:
                    larger += 1
                groups[tail - 1], groups[larger] = groups[larger], groups[tail - 1]
                break
            stop = start
