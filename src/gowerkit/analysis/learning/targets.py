"""Any kind of target as a few numbers a row, whose squared differences say how far rows differ."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._util.sampling import fixed_generator
from ...engine.partials import Partials
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers, Term

WIDEST = 16
_LANDMARKS = 8


class Target:
    """Codes of labels from 0, or columns of numbers. Features are made for samples only."""

    def __init__(self, values: NDArray[Any]) -> None:
        self.values, self.is_label = values, values.dtype.kind in "iu"

    @classmethod
    def of(cls, terms: list[Term]) -> "Target":
        """From a variable's terms, in which nothing is missing."""
        first = terms[0]
        if first.form.is_label:
            return cls.of_labels(first.planes[0].astype(np.intp))
        if all(term.form.is_ordered for term in terms):
            return cls(np.column_stack([_from_lowest(term) for term in terms]))
        if first.form.axes > 1:  # coordinates in space, on one scale
            points = np.column_stack(first.planes[: first.form.axes])
            points -= points.min(axis=0) / 2 + points.max(axis=0) / 2
            return cls(points / (points.max() or 1))
        # Values with no order are placed by their distances to some of them.
        partials, rows = Partials([terms]), np.arange(first.rows)
        landmarks = fixed_generator().integers(first.rows, size=_LANDMARKS)
        columns = [partials.between(rows, np.full_like(rows, at), Scheduler(1)) for at in landmarks]
        return cls(np.nan_to_num(np.vstack(columns).T))

    @classmethod
    def of_labels(cls, codes: Integers) -> "Target":
        return cls((np.cumsum(np.bincount(codes) > 0) - 1)[codes])

    @property
    def width(self) -> int:
        """The number of labels, or of columns."""
        return int(self.values.max()) + 1 if self.is_label else int(self.values.shape[1])

    def features(self, rows: Integers | slice = slice(None)) -> Floats:
        """For labels, one-hot columns; or for many, random signs, which are much the same."""
        if not self.is_label:
            return np.asarray(self.values[rows], float)
        count = int(self.values.max()) + 1
        codes = np.eye(count)[:, count == 2 :] if count <= WIDEST else _signs(count)
        return np.asarray(codes[self.values[rows]])

    def varies(self) -> bool:
        return bool((self.values != self.values[0]).any())


def _from_lowest(term: Term) -> Floats:
    points = term.form.points(term)
    points = points / 2 - points.min() / 2  # halved, so that no difference overflows
    return np.asarray(points.real + points.imag)


def _signs(count: int) -> Floats:
    return fixed_generator().choice([-1.0, 1.0], (count, WIDEST))


def standardised(features: Floats, strata: Integers, weights: Floats | None = None) -> Floats:
    """Less the mean of each row's stratum, and with a mean squared length of 1 unless all are 0."""
    features = features / np.where(features.any(axis=0), np.abs(features).max(axis=0), 1)
    sizes = np.bincount(strata, weights).clip(1)
    columns = features.T if weights is None else features.T * weights
    means = np.column_stack([np.bincount(strata, column) / sizes for column in columns])
    centred = features - means[strata]
    squares = centred**2 if weights is None else centred**2 * (weights / weights.mean())[:, None]
    spread = np.sqrt(np.mean(squares) * centred.shape[1])
    return np.asarray(centred / spread if spread > 1e-13 else np.zeros_like(centred))


def choose_anchors(
    targets: Floats, count: int, random: np.random.Generator, weights: Floats | None
) -> tuple[Integers, Floats]:
    """About so many rows, and their importances, which sum to 1.

    Heavy rows and those with rare targets are likelier to be chosen, and then count for less.
    """
    chances = np.ones(len(targets))
    weights = chances.copy() if weights is None else weights
    if count < len(targets):
        chances += np.sqrt(np.einsum("ij,ij->i", targets, targets))
        chances *= weights
        chances = np.minimum(1, chances * count / chances.sum())
    rows = np.flatnonzero(random.random(len(targets)) < chances)
    importances = weights[rows] / chances[rows]
    return rows, importances / importances.sum()
