"""The least constant that makes distances Euclidean, found from products with their matrix.

Lingoes (1971), "Some boundary conditions for a monotone analysis of symmetric matrices", adds
twice the constant to the squared distances. Cailliez (1983), "The analytical solution of the
additive constant problem", adds it to the distances.
"""

from typing import Literal, NamedTuple

import numpy as np

from ..engine.scheduler import Scheduler
from ..engine.terms import Floats
from .lanczos import Product, leading

Method = Literal["cailliez", "lingoes"]

EUCLIDEAN = 1e-7  # a negative eigenvalue below this share of the largest is none, as in ade4
_TOLERANCE = 1e-8  # of a residual; an eigenvalue's error is about its square
_MOST_STEPS = 30


class Correction(NamedTuple):
    method: Method | None = None
    constant: float = 0.0

    @property
    def slope(self) -> float:
        """A corrected square is d² + slope * d + offset."""
        return 2 * self.constant if self.method == "cailliez" else 0.0

    @property
    def offset(self) -> float:
        return self.constant**2 if self.method == "cailliez" else 2 * self.constant

    def applied(self, squares: Product, distances: Product, roots: Floats) -> Product:
        """The product with the corrected squares. A row stays at 0 from itself."""

        def times(vectors: Floats) -> Floats:
            product = squares(vectors) + self.offset * (np.outer(roots, roots @ vectors) - vectors)
            return product + self.slope * distances(vectors) if self.slope else product

        return times if self.constant else squares


def least_correction(
    method: Method, squares: Product, distances: Product, roots: Floats, scheduler: Scheduler
) -> Correction:
    """Its constant is 0 if the distances are Euclidean already.

    Both products have each entry times the `roots` of its two rows' weights.
    """

    def lowest(correction: Correction, guess: Floats | None) -> tuple[float, Floats, float]:
        """The lowest eigenvalue of Gower's centred matrix, its vector, and the highest."""
        times = correction.applied(squares, distances, roots)
        found = leading(times, 0.5, roots, 1, scheduler, tolerance=_TOLERANCE, guess=guess)
        return -float(found.values[0]), found.vectors[0], -float(found.lowest)

    value, vector, highest = lowest(Correction(), None)
    if value >= -EUCLIDEAN * highest:
        return Correction(method)
    if method == "lingoes":
        return Correction(method, -value)
    # Each step takes the constant at which the worst direction stops being negative. That is never
    # too much, and converges quadratically.
    constant = 0.0
    for _ in range(_MOST_STEPS):
        slope = constant - float(vector @ distances(vector[:, None])[:, 0])
        step = np.sqrt(slope**2 - 2 * value) - slope
        constant += float(step)
        if step <= _TOLERANCE * constant:
            break
        value, vector, highest = lowest(Correction(method, constant), vector[:, None])
        if value >= -1e-15 * highest:
            break
    return Correction(method, constant)
