"""The p-value of each term's F, from shuffles of what the rest of the model leaves unexplained.

Shuffling the rows themselves would mix the other terms' effects into the noise. Freedman and Lane
(1983), "A nonstochastic interpretation of reported significance levels".

With Q the model's basis, shuffling the residuals is the same as shuffling Q's rows into V. A term's
residuals have the matrix (I - QNQ')G(I - QNQ'), where N projects on the rest of the model, so all
terms' statistics follow from V'GV, V'GQ and V'Q.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...engine.arrays import Floats
from ...engine.scheduler import Scheduler, spans
from .gram import Gram, StrataGram
from .linear_model import Hypothesis, LinearModel
from .permutations import Permutations, Significance

_TIE = 1e-11  # of the total sum of squares; well above the rounding of the sums
_FEWEST_CELLS = 2**16  # in a task, so that small tables are not all overhead; a rule of thumb


class FreedmanLane:
    """`total` is the sum of squares that the model and its residual share."""

    def __init__(
        self, gram: Gram | StrataGram, total: float, model: LinearModel, tests: list[Hypothesis]
    ) -> None:
        self._gram, self._total, self._basis = gram, total, model.basis
        self._rows_of_cells, self.cells = model.distinct_rows()
        self._spaces = [model.space(test) for test in tests]
        self._products = gram.times(model.basis)
        self._fitted = model.basis.T @ self._products

    def test(self, shuffles: Permutations, scheduler: Scheduler) -> list[Significance]:
        found = [self._of_batch(*batch) for batch in shuffles.batches(scheduler)]
        tie, results = _TIE * abs(self._total), []
        for explained, residual in np.concatenate(found, axis=-1):
            # The angle rises with F, and goes on rising if nothing is left as a residual.
            highs = np.arctan2(explained + tie, residual - tie)
            lows = np.arctan2(explained - tie, residual + tie)
            results.append(shuffles.significance(highs >= lows[0], highs >= lows.max()))
        return results

    def _of_batch(self, shuffled: NDArray[Any], scheduler: Scheduler) -> Floats:
        width = max(self._gram.width, _FEWEST_CELLS // self._gram.rows)
        tasks = spans(len(shuffled), max(1, width // self._basis.shape[1]))

        def work(span: tuple[int, int]) -> Floats:
            return self._sums_of_squares(shuffled[slice(*span)], scheduler.shared_by(len(tasks)))

        return np.concatenate(scheduler.map(work, tasks), axis=-1)

    def _sums_of_squares(self, shuffled: NDArray[Any], scheduler: Scheduler) -> Floats:
        """Indexed [test, the term's or the residual, shuffle]."""
        contrasts = self._rows_of_cells.take(shuffled.T, axis=0)
        forms, flat = self._gram.forms(contrasts, scheduler), contrasts.reshape(len(contrasts), -1)
        overlaps, products = (
            (flat.T @ each).reshape(forms.shape) for each in (self._basis, self._products)
        )
        found = np.empty((len(self._spaces), 2, len(shuffled)))
        for at, space in enumerate(self._spaces):
            rest = np.eye(len(space)) - space @ space.T
            removed = overlaps @ rest
            # Only traces are taken, so the two cross terms may be one of them twice.
            own = forms + (removed @ self._fitted - 2 * products) @ removed.transpose(0, 2, 1)
            found[at, 0] = ((own @ space) * space).sum(axis=(1, 2))
            found[at, 1] = self._total - np.vdot(rest, self._fitted) - own.trace(axis1=1, axis2=2)
        return found
