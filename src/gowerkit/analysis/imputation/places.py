"""Filled places. One coordinate from a donor and one of the row's own could lie anywhere."""

import math

import numpy as np

from ...engine.forms import Sphere
from ...engine.forms.sphere import LATITUDE, LONGITUDE
from ...engine.terms import Floats, Integers
from ...table import Name, Table
from ...table.filling import Change, cells_at
from .donors import Donors
from .encoded import Fills

_MOST_CANDIDATES = 32  # a rule of thumb


def filled_places(donors: Donors, table: Table, fills: Fills) -> dict[Name, Change]:
    """A row with no coordinate takes its donor's place. A row with one keeps it, and takes the
    other from a place that all but shares it: of those, the nearest to its donor's."""
    sources, planes = donors.kind.sources(donors.name), donors.terms[0].planes
    own = np.array([table[source].numbers().values[fills.rows] for source in sources])
    gaps, chosen = np.isnan(own), fills.donors.copy()
    for at, plane in enumerate((LATITUDE, LONGITUDE)):
        if len(halves := np.flatnonzero(~gaps[at])):
            candidates = _closest_in(planes[plane], own[at, halves])
            voted = chosen[halves, None]
            chords = sum(
                np.square(axis[candidates] - axis[voted]) for axis in planes[: Sphere.axes]
            )
            chosen[halves] = candidates[np.arange(len(halves)), np.argmin(chords, axis=1)]
    return {
        source: (fills.rows[gap], cells_at(donors.pool.raw(source), donors.rows[chosen[gap]]))
        for source, gap in zip(sources, gaps, strict=True)
        if gap.any()
    }


def _closest_in(degrees: Floats, wanted: Floats) -> Integers:
    """For each wanted angle, the positions of the few that are closest to it round the circle."""
    count = min(_MOST_CANDIDATES, math.isqrt(len(degrees)))
    order = np.argsort(degrees % 360)
    starts = np.searchsorted(degrees[order] % 360, wanted % 360)
    around = order.take(starts[:, None] + np.arange(-count, count), mode="wrap")
    apart = abs((degrees[around] - wanted[:, None] + 180) % 360 - 180)
    closest = np.argsort(apart, axis=1, kind="stable")[:, :count]
    return np.take_along_axis(around, closest, axis=1)
