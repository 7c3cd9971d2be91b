"""Richness and divergence, from the convex hull of a community's species.

Villéger, Mason and Mouillot (2008), "New multidimensional functional diversity indices for a
multifaceted framework in functional ecology".
"""

from math import comb, nan
from typing import Any

import numpy as np

from ...engine.terms import Floats, Integers

# Work is facets times the square of the axes. Qhull did 6 to 60 million a second on random points.
_MOST_WORK, _MOST_WORK_IN_ALL = 20_000_000, 20_000_000_000
_FLAT = 1e-9  # a hull's thickness, as a share of its length; far above the axes' rounding


def hull_indices(
    axes: Floats, species: Integers, distinct: Integers, shares: Floats
) -> tuple[float, float]:
    """A community's richness and divergence. `distinct` are its species less their twins."""
    if axes.shape[1] == 1:
        return float(np.ptp(axes[distinct])), nan
    if len(distinct) <= axes.shape[1]:
        return nan, nan
    if (hull := _hull(axes[distinct])) is None:
        return nan, nan
    offsets = axes[species] - hull.points[hull.vertices].mean(axis=0)
    lengths = np.sqrt((offsets**2).sum(axis=1))
    mean = lengths.mean()
    return hull.volume, float(shares @ lengths / (shares @ abs(lengths - mean) + mean))


def is_affordable(points: Floats, hulls: int) -> bool:
    """Whether a hull like this takes at most seconds, and that many of them under an hour.

    The bound on the facets is far too high for many points, so it only says how fast they can
    grow, from the hull of some points to that of a few more.
    """
    count, dims = points.shape
    limit = min(_MOST_WORK, _MOST_WORK_IN_ALL // hulls) // max(dims, 1) ** 2
    size = facets = dims + 1
    while dims > 1 and size < count:
        known = _most_facets(size, dims)
        if facets * _most_facets(count, dims) <= limit * known:
            break
        size = min(count, size + 1 + (size - dims) // 6)
        facets = facets * _most_facets(size, dims) // known
        if facets > limit:
            return False
        if hull := _hull(points[np.arange(size) * count // size]):
            facets = len(hull.simplices)
    return True


def _most_facets(points: int, dims: int) -> int:
    """The upper bound theorem of McMullen (1970)."""
    low, high = dims // 2, (dims + 1) // 2
    return comb(points - high, low) + comb(points - low - 1, high - 1)


def _hull(points: Floats) -> Any:
    """None if the points are flat, or too nearly so for Qhull."""
    from scipy.spatial import ConvexHull, QhullError

    extents = np.linalg.svd(points[1:] - points[0], compute_uv=False)
    try:
        return ConvexHull(points) if extents[-1] > _FLAT * extents[0] else None
    except QhullError:
        return None
