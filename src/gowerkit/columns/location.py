"""Places on the Earth, from a column of latitudes and one of longitudes."""

import itertools
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..engine import forms
from ..engine.fill import fill
from ..engine.forms.sphere import EARTH_RADIUS, LATITUDE, LONGITUDE
from ..engine.layout import pack
from ..engine.scheduler import Scheduler
from ..engine.terms import Floats, Integers, Mask, Term
from ..errors import GowerError, Place
from ..table import Column, Name, Numbers, Table
from ..table.column import refuse
from ..table.values import NUMBER
from .kind import Kind
from .numeric import to_size

# The 49 lines through the Earth's centre along which the outermost places are sought.
_DIRECTIONS = np.array(
    [d for d in itertools.product(range(-2, 3), repeat=3) if d > (0, 0, 0) and math.gcd(*d) == 1],
    float,
)
_STEPS = 2.0**48  # in the radius; sums of a few whole steps are exact, in any order
_NO_CAP = 2.0**15  # kilometres; a power of two, so that dividing by it loses nothing
_LEAST_CAP = 1e-30  # stands for a range of 0, under which any other place is at 1

# Rules of thumb, in units of all rows' spread: a group stands out if it has moved or is compact.
_LEAST_SHIFT, _MOST_SPREAD = 0.3, 0.5
# Rules of thumb: the rows to look at, the fewest to judge by, and too small a share of the range.
_GLANCE, _FEWEST_ROWS, _SQUEEZED = 2000, 20, 0.2


@dataclass(frozen=True, repr=False)
class Location(Kind):
    """One variable in place of a latitude and a longitude, both in degrees.

    The partial distance is min(1, kilometres / range), along a great circle of a sphere with the
    Earth's mean radius, 6,371.0088 km. A row that lacks either coordinate is missing.

    Parameters
    ----------
    latitude, longitude : name
        The two columns. Longitudes may run from -180 to 180 or from 0 to 360.
    range : number, optional
        In kilometres. By default, the distance between the farthest two of the fitted rows'
        outermost places.

    Examples
    --------
    >>> table = {"lat": [0, 0, 45], "lon": [179.5, -179.5, 0]}
    >>> gk.condensed(table, columns={"place": gk.Location("lat", "lon", range=1000)}).round(4)
    array([0.1112, 1.    , 1.    ])
    """

    latitude: Any
    longitude: Any
    range: Any = None

    def checked(self, place: Place) -> Self:
        names = self.latitude, self.longitude
        if not all(isinstance(name, Hashable) for name in names) or names[0] == names[1]:
            raise GowerError(
                place,
                ": Location needs the names of two columns, as in Location('lat', 'lon'), not "
                f"{names!r:.60}.",
            )
        size = to_size(self.range)
        if self.range is not None and not (isinstance(size, int | float) and size >= 0):
            raise GowerError(
                place, f": range must be a positive number of kilometres, not {self.range!r}."
            )
        return replace(self, range=size)

    def sources(self, name: Name) -> tuple[Name, ...]:
        return self.latitude, self.longitude

    def read(self, table: Table, name: Name) -> tuple[Floats, ...]:
        """The planes of a `Sphere`, in which each place has only one spelling."""
        swapped = f"Are {self.latitude!r} and {self.longitude!r} swapped? Latitude comes first."
        north = _degrees(table[self.latitude], "latitude", 90, swapped)
        east = _degrees(table[self.longitude], "longitude", 360, "Correct it, or make it a gap.")
        east = (east - 360.0 * (east >= 180) + 360.0 * (east < -180)) * (np.abs(north) != 90)
        gaps = 0 * (north + east) + 0.0  # NaN where either is, and adding it turns -0 into 0
        return forms.Sphere.planes(north + gaps, east + gaps)

    def gaps(self, values: tuple[Floats, ...]) -> Mask:
        return np.isnan(values[0])

    def fit(self, parts: Sequence[tuple[Floats, ...]]) -> Self:
        if self.range is not None:
            return self
        planes = parts[0] if len(parts) == 1 else tuple(np.hstack(parts))
        if not len(rows := _outermost(planes)):
            return replace(self, range=0)
        places = pack([Term(forms.Sphere, planes, _NO_CAP)], rows)
        distances = np.empty((places.rows, places.rows))
        fill(places, places, distances, np.nan, Scheduler(1))
        return replace(self, range=float(distances.max() * _NO_CAP))

    def digests(self, table: Table, name: Name) -> dict[Name, Column]:
        rows = _outermost(self.read(table, name))
        rows = rows if len(rows) else np.zeros(1, np.intp)
        return {source: table[source].numbers().take(rows) for source in self.sources(name)}

    def lacks(self) -> str | None:
        if self.range is not None:
            return None
        return f"a range in kilometres, as in {replace(self, range=100)!r}"

    def encode(self, values: tuple[Floats, ...], reference: Any = None) -> list[Term]:
        return [Term(forms.Sphere, values, max(float(self.range), _LEAST_CAP))]

    def lines(self, values: tuple[Floats, ...]) -> list[Term]:
        return [
            Term(forms.Interval, (values[LATITUDE],), 180.0),
            Term(forms.Arc, (values[LONGITUDE],), 180.0),
        ]

    def covariates(self, table: Table, source: Name) -> dict[str | None, Column]:
        """Longitudes run from 0 to 360 if that keeps the places closer together."""
        values = self.read(table, source)
        degrees = values[LATITUDE if source == self.latitude else LONGITUDE]
        known = degrees[~self.gaps(values)]
        if source == self.longitude and len(known) and (known % 360).var() < known.var() - 1:
            degrees = degrees % 360
        return {None: Numbers(table[source].place, degrees)}

    def contrast(self, group: Table, everyone: Table, name: Name) -> str | None:
        own, overall = self._vectors(group, name), self._vectors(everyone, name)
        if 2 * len(own) < group.rows or not len(overall):
            return super().contrast(group, everyone, self.latitude)  # tells of the gaps
        shift = np.linalg.norm(own.mean(axis=0) - overall.mean(axis=0))
        spread, usual = (math.sqrt(each.var(axis=0).sum()) for each in (own, overall))
        if shift <= max(_LEAST_SHIFT, 2 / math.sqrt(len(own))) * usual and not (
            len(own) > 2 and spread < _MOST_SPREAD * usual
        ):
            return None
        return self.typical(group, everyone, everyone, name)

    def typical(self, group: Table, table: Table, sample: Table, name: Name) -> str | None:
        """The place nearest to the group's mean, to about a hundredth of all rows' extent."""
        own, overall = self._vectors(group, name), self._vectors(sample, name)
        if not len(own):
            return None
        x, y, z = own[np.square(own - own.mean(axis=0)).sum(axis=1).argmin()].tolist()
        extent = math.degrees(np.ptp(overall, axis=0).max()) if len(overall) else 0
        digits = min(5, max(0, round(2 - math.log10(extent or 1))))
        north, east = math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x))
        return (
            f"around {abs(north):.{digits}f}°{'S' if north < 0 else 'N'} "
            f"{abs(east):.{digits}f}°{'W' if east < 0 else 'E'}"
        )

    def _vectors(self, table: Table, name: Name) -> Floats:
        """Of the rows that have a place, [row, axis]."""
        values = self.read(table, name)
        return np.column_stack(values[: forms.Sphere.axes])[~self.gaps(values)]

    def squeezed(self, values: tuple[Floats, ...]) -> float | None:
        """Judged by the circle about the middle that holds all but one place in 200."""
        step = 1 + len(values[0]) // _GLANCE
        some = np.column_stack([axis[::step] for axis in values[: forms.Sphere.axes]])
        some = some[~np.isnan(some[:, 0])]
        if len(some) < _FEWEST_ROWS or not self.range:
            return None
        chords = np.sort(np.linalg.norm(some - np.median(some, axis=0), axis=1))
        share = 2 * EARTH_RADIUS * chords[-1 - max(1, len(some) // 200)] / self.range
        return float(share) if share < _SQUEEZED else None

    def scale(self) -> str:
        return f"{self.latitude}, {self.longitude}; range {self.range:.6g} km"


def _degrees(column: Column, called: str, limit: int, remedy: str) -> Floats:
    numbers = column.numbers()
    if numbers.unit != NUMBER:
        raise GowerError(numbers.place, f" holds {numbers.unit}, but a {called} is in degrees.")
    if (beyond := np.abs(numbers.values) > limit).any():
        row = int(beyond.argmax())
        problem = f"the {called} {numbers.cell(row)!r} is not from -{limit} to {limit} degrees. "
        refuse(numbers.place, row, problem + remedy)
    return numbers.values


def _outermost(planes: tuple[Floats, ...]) -> Integers:
    """The rows that lie farthest along each direction, either way. Ties go to the lowest
    coordinates, so the same places are found in any order of the rows, and piece by piece."""
    rows = np.flatnonzero(~np.isnan(planes[0]))
    if not len(rows):
        return rows
    vectors = np.rint(np.array([plane[rows] for plane in planes[: forms.Sphere.axes]]) * _STEPS)
    points = planes[LATITUDE][rows] + 1j * planes[LONGITUDE][rows]
    found = []
    for direction in _DIRECTIONS:
        along = direction @ vectors
        for end in along.min(), along.max():
            tied = np.flatnonzero(along == end)
            found.append(tied[points[tied].argmin()])
    return np.asarray(rows[np.unique(found)])
