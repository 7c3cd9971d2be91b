"""Ridge features: an additive model's estimate of the target, searched as further variables.

Neighbours alone cannot add up many weak effects, as near rows are too few to show them. Rows that
are near in the estimate have them in common, and still vote with their own targets.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...engine.forms import Interval
from ...engine.passes import by_rows
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Term
from ...metric.encoding import Variables
from ...table import Name
from .splines import Splines

Basis = dict[tuple[Name, int], Splines]  # by variable and term

_PENALTIES = 10 ** np.arange(-1.5, 4, 0.5)
_MOST_AXES = 3


@dataclass(frozen=True)
class Axis:
    """The name of a variable of estimates, which no column can have."""

    number: int


def design(basis: Basis, variables: Variables) -> NDArray[Any]:
    return np.hstack(
        [splines.at(variables[name][at].planes[0]) for (name, at), splines in basis.items()]
    )


class RidgeFeatures(NamedTuple):
    parts: Basis  # which add up to the estimates, with a spline for each axis
    caps: Floats
    means: Floats  # of the estimates' partial distances

    @classmethod
    def fit(
        cls, basis: Basis, variables: Variables, targets: Floats, row_weights: Floats | None
    ) -> tuple["RidgeFeatures", Floats] | None:
        """By ridge regression; None if that predicts nothing.

        Also gives what to add to each row's estimates for those that the other rows alone give.
        """
        if not sum(splines.count for splines in basis.values()):
            return None
        inputs = design(basis, variables)
        # Weighted least squares are plain ones on rows times the roots of their weights.
        shares = np.ones(len(inputs)) if row_weights is None else row_weights / row_weights.mean()
        shares = shares.astype(np.float32)
        roots = np.sqrt(shares)[:, None]
        if row_weights is None:
            inputs -= inputs.mean(axis=0)
        else:
            inputs, targets = (inputs - shares @ inputs / len(inputs)) * roots, targets * roots
        spreads, turn = np.linalg.eigh((inputs.T @ inputs).astype(float))
        turned = inputs @ turn.astype(np.float32)
        pulls, goals = (turned.T @ targets.astype(np.float32)), targets[None].astype(np.float32)
        shrinks = (1 / (spreads.clip(0) + _PENALTIES[:, None])).astype(np.float32)
        leverages = shrinks @ np.square(turned).T + shares / len(inputs)
        leverages = leverages.clip(max=0.999)[..., None]
        fits = np.tensordot(shrinks[:, :, None] * pulls, turned, (1, 1)).transpose(0, 2, 1)
        misses = (goals - fits) / (1 - leverages)  # each row's, if it were left out
        errors = np.square(misses).sum(axis=2).mean(axis=1)
        best = int(errors.argmin())
        if not errors[best] < 1:
            return None
        sizes, axes = np.linalg.eigh((fits[best].T @ fits[best]).astype(float))
        axes = axes[:, sizes > 1e-4 * sizes[-1]][:, ::-1][:, :_MOST_AXES]
        coefficients = turn @ (shrinks[best, :, None] * pulls) @ axes
        ends = np.cumsum([splines.count for splines in basis.values()])[:-1]
        parts = {
            key: splines.combined(own)
            for (key, splines), own in zip(basis.items(), np.split(coefficients, ends), strict=True)
        }
        estimates = np.sort(fits[best] @ axes / roots, axis=0)
        caps = 2 * (estimates[-1] - estimates[0])  # with room for rows beyond the sample
        ranks = np.linspace(-2, 2, len(estimates))
        return cls(parts, caps, ranks @ estimates / len(estimates) / caps), (
            targets - misses[best] - fits[best]
        ) @ axes / roots

    @property
    def reads(self) -> set[Name]:
        return {name for name, _ in self.parts}

    def variables(self, variables: Variables, scheduler: Scheduler | None = None) -> Variables:
        """The estimates, which are missing for a row that has none of the values."""
        planes = [variables[name][at].planes[0] for name, at in self.parts]
        estimates = np.zeros((len(planes[0]), len(self.caps)))

        def estimate(rows: slice) -> None:
            own = estimates[rows]
            blank = np.ones(len(own), bool)
            for plane, splines in zip(planes, self.parts.values(), strict=True):
                own += splines.at(plane[rows])
                blank &= np.isnan(plane[rows])
            own[blank] = np.nan

        by_rows(estimate, len(estimates), scheduler)
        return {
            Axis(at): [Term(Interval, (plane.copy(),), cap, fill=cap * mean)]
            for at, (plane, cap, mean) in enumerate(
                zip(estimates.T, self.caps, self.means, strict=True)
            )
        }


def shifted(variables: Variables, shifts: Floats) -> Variables:
    """With the estimates moved, [row, axis]."""
    moved = dict(variables)
    for name, (term, *_) in variables.items():
        if isinstance(name, Axis):
            moved[name] = [replace(term, planes=(term.planes[0] + shifts[:, name.number],))]
    return moved
