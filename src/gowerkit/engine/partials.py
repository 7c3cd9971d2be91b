"""Each variable's partial distance for listed pairs of rows."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .fill import score_pairs
from .lanes import LANES
from .layout import Packed, pack
from .plan import plan_for
from .scheduler import Scheduler, spans
from .terms import MISSING, Integers, Term

_CELLS_A_TASK = 2**18  # so that the gathered rows stay in the cache
_FEWEST_PAIRS_A_TASK = 2048


class Partials:
    """x and y hold the terms of each variable, for two tables or the same one."""

    def __init__(self, x: Iterable[list[Term]], y: Iterable[list[Term]] | None = None) -> None:
        x = list(x)
        self._x = _pack(x)
        self._y = self._x if y is None else _pack(y)
        ends = pairwise(accumulate(map(len, x), initial=0))
        self._plans = [plan_for(self._x.slots[a:b], self._y.slots[a:b]) for a, b in ends]

    def between(
        self, x_rows: Integers, y_rows: Integers, scheduler: Scheduler, dtype: type = np.float64
    ) -> NDArray[Any]:
        """Indexed [variable, pair]; NaN where the variable is not compared."""
        out: NDArray[Any] = np.empty((len(self._plans), -(-len(x_rows) // LANES) * LANES), dtype)

        def work(span: tuple[int, int]) -> None:
            x, y = self._x.take(x_rows[slice(*span)]), self._y.take(y_rows[slice(*span)])
            doubles = np.empty(len(x.panels.bytes) * LANES)  # or each dtype would compile a kernel
            for plan, own in zip(self._plans, out, strict=True):
                score_pairs(plan, x.panels, y.panels, doubles, 0, len(x.panels.bytes))
                own[span[0] : span[0] + len(doubles)] = doubles

        size = max(_FEWEST_PAIRS_A_TASK, _CELLS_A_TASK // len(self._plans)) // LANES * LANES
        scheduler.run(work, spans(len(x_rows), size))
        return out[:, : len(x_rows)]


def _pack(variables: Iterable[list[Term]]) -> Packed:
    """All in floats, so that a plan can take any of the terms alone."""
    return pack([replace(term, codes=MISSING) for terms in variables for term in terms])
