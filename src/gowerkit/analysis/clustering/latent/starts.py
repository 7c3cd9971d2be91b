"""First guesses for the mixture: k-means on the rows' principal coordinates."""

from collections.abc import Mapping

import numpy as np

from ....columns import Kind
from ....engine.terms import Floats, Integers
from ....metric.binning import Codes, Feature, Intervals
from ....metric.encoding import Values
from ....table import Name
from .histograms import Histograms, Singles, weighed

_POWER_STEPS, _SPARE_AXES = 3, 8  # as Halko, Martinsson and Tropp (2011) advise


def bin_places(
    feature: Feature, kinds: Mapping[Name, Kind], values: Values, codes: Codes
) -> Singles:
    """A point for each bin, with squared distances in proportion to Gower's partial ones."""
    if type(feature) is not Intervals:
        return np.eye(feature.bins, dtype=np.float32)
    points = feature.points(kinds[feature.name], values[feature.name])[codes >= 0]
    ends = np.cumsum(sizes := np.bincount(codes[codes >= 0], minlength=feature.bins))
    medians = np.sort(points)[(ends - 1 - sizes // 2).clip(0)]
    if feature.period:
        angles = 2 * np.pi * medians / feature.period
        return np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
    steps = np.diff(medians / 2)
    return np.asarray(
        np.tri(feature.bins, len(steps), -1) * np.sqrt(steps / steps.max()), np.float32
    )


def principal_coordinates(
    data: Histograms,
    places: list[Singles],
    weights: Floats,
    count: int,
    random: np.random.Generator,
) -> Singles:
    """[row, axis], for the binned rows. Each feature adds its weight to the mean distance."""
    parts = []
    for start, own, weight in zip(data.starts, places, weights, strict=True):
        bins = slice(start, start + len(own))
        centred = own - data.overall[bins] @ own
        spread = data.overall[bins] @ np.square(centred).sum(axis=1)
        parts.append(
            data.flags[:, bins] @ (centred * np.float32(np.sqrt(weight / max(spread, 1e-4))))
        )
    points = np.hstack(parts)
    if points.shape[1] > count + _SPARE_AXES:
        basis = random.standard_normal((points.shape[1], count + _SPARE_AXES), np.float32)
        for _ in range(_POWER_STEPS):
            basis = np.linalg.qr(points.T @ weighed(points @ basis, data.row_weights))[0]
        points = points @ basis
    scatter = points.T @ weighed(points, data.row_weights)
    return np.asarray(points @ np.linalg.eigh(scatter)[1][:, ::-1][:, :count])


def k_means(
    points: Singles,
    row_weights: Singles | None,
    k: int,
    starts: int,
    steps: int,
    random: np.random.Generator,
) -> Integers:
    """Labels [start, row], the tightest first, by Lloyd's method from k-means++ seeds."""
    points = np.ascontiguousarray(points)
    weights = np.ones(len(points), np.float32) if row_weights is None else row_weights
    lengths, centres = (
        np.square(points).sum(axis=1),
        np.empty((starts, k, points.shape[1]), np.float32),
    )
    nearest = np.ones((starts, len(points)), np.float32)
    for at in range(k):
        ends = np.cumsum(nearest * weights, axis=1)
        seeds = (
            (ends < random.random((starts, 1)) * ends[:, -1:]).sum(axis=1).clip(max=len(points) - 1)
        )
        centres[:, at] = points[seeds]
        squares = (lengths[seeds, None] + lengths - 2 * points[seeds] @ points.T).clip(0)
        nearest = np.minimum(nearest, squares) if at else squares
    for _ in range(steps):
        squares = (-2 * centres.reshape(starts * k, -1) @ points.T).reshape(starts, k, -1)
        squares += np.square(centres).sum(axis=2, keepdims=True)
        members = (squares == (least := squares.min(axis=1, keepdims=True))) * weights
        sums = (members.reshape(starts * k, -1) @ points).reshape(centres.shape)
        centres = sums / members.sum(axis=2, keepdims=True).clip(1e-30)
    losses = (least * weights).sum(axis=(1, 2))
    return np.asarray(squares.argmin(axis=1)[np.argsort(losses, kind="stable")])


def residual_axis(points: Singles, row_weights: Singles | None, memberships: Singles) -> Singles:
    """Each row's place along the direction in which rows differ most within their clusters."""
    counts = weighed(memberships.T, row_weights).T
    centres = counts @ points / counts.sum(axis=1, keepdims=True).clip(1e-3)
    residuals = points - memberships.T @ centres
    scatter = residuals.T @ weighed(residuals, row_weights)
    return np.asarray(residuals @ np.linalg.eigh(scatter)[1][:, -1])
