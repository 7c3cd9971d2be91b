"""Solves R u = t as far as u may not be negative, for one matrix and many similar targets."""

from typing import Any

import numpy as np

from ..engine.terms import Floats

_PATIENCE = 3  # rounds without fewer faults, before they are mended one at a time


class NonNegative:
    """Block principal pivoting. Each solution starts from the last, whose factor often serves."""

    def __init__(self, matrix: Floats) -> None:
        """The matrix is positive definite."""
        self._matrix, self._free = matrix, np.ones(len(matrix), bool)
        self._factor: Any = None

    def solve(self, targets: Floats) -> Floats:
        """The u that is 0 wherever R u exceeds the targets, and meets them elsewhere."""
        from scipy.linalg import cho_factor, cho_solve

        free, fewest, patience = self._free, len(targets) + 1, _PATIENCE
        while True:
            if self._factor is None:
                self._factor = cho_factor(self._matrix[np.ix_(free, free)].T, True, True, False)
            solution = np.zeros(len(targets))
            solution[free] = cho_solve(self._factor, targets[free], check_finite=False)
            short = self._matrix @ solution < targets * (1 - 1e-9)
            faults = np.flatnonzero(np.where(free, solution < 0, short))
            if not len(faults):
                return solution
            patience = _PATIENCE if len(faults) < fewest else patience - 1
            fewest, self._factor = min(fewest, len(faults)), None
            free[faults if patience >= 0 else faults[-1:]] ^= True
