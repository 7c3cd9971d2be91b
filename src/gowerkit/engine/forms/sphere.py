"""Places on the Earth, whose gap is the great-circle distance in kilometres.

The planes are the unit vector (x, y, z), the latitude and the longitude in degrees, and the cosine
of the latitude. The haversine formula on differences of degrees keeps all digits between near
places, and the sum of the vectors keeps them between antipodes.

Sines are polynomials, which run in lanes and give the same bits on a GPU. Each product that is
added goes through `multiply_add`, or the GPU's compiler would fuse it unasked.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..jit import inline
from ..lanes import LANES, Lanes, magnitude, multiply_add, read, spread_part, square_root, where
from .form import Form, Values, or_fill

EARTH_RADIUS = 6371.0088  # the mean radius of the WGS 84 ellipsoid, in kilometres
HALF_WAY_ROUND = math.pi * EARTH_RADIUS
LATITUDE, LONGITUDE, _COSINE = 3, 4, 5
_ROUNDING = 1e-14  # of a chord of the unit sphere, with room to spare

# Chebyshev approximations by mpmath's `chebyfit`, highest power first, with errors under 2e-16.
# This is sin(d / 2) / d as a function of d * d, for d up to 180 degrees.
_SINE = (
    -9.559529852616514e-44,
    2.731752226790519e-37,
    -5.599657284001516e-31,
    8.088412156821732e-25,
    -7.647175666814937e-19,
    4.217505072359574e-13,
    -1.107620194626583e-07,
    0.008726646259971648,
)
# This is asin(s) / s as a function of s * s, which is at most a half.
_ARCSINE = (
    0.7052735073244606,
    -2.4213345116985456,
    3.9651660247789384,
    -3.974232006625551,
    2.733327968715509,
    -1.3361380175788322,
    0.4950065878219168,
    -0.12408231204352452,
    0.03675841815436629,
    0.007444628520337835,
    0.014425198539078435,
    0.01731559954431618,
    0.022374245713577247,
    0.03038186720347429,
    0.04464285887635292,
    0.07499999997954958,
    0.166666666666762,
    0.9999999999999999,
)


class Sphere(Form):
    on_a_line = False
    axes = 3

    @staticmethod
    def planes(latitudes: Floats, longitudes: Floats) -> tuple[Floats, ...]:
        """Longitudes are from -180 to 180."""
        cosines = np.sin(np.radians(90 - np.abs(latitudes)))  # keeps its digits at the poles
        turns = np.radians(longitudes)
        vector = cosines * np.cos(turns), cosines * np.sin(turns), np.sin(np.radians(latitudes))
        return *vector, latitudes, longitudes, cosines

    @staticmethod
    @inline
    def gap(x: Any, i: int, y: Any, j: int, run: Any, factor: Any, lists: Any) -> Lanes:
        north = _sine_of_half(read(x, i + LATITUDE * LANES) - read(y, j + LATITUDE * LANES))
        a, b = read(x, i + LONGITUDE * LANES), read(y, j + LONGITUDE * LANES)
        over_the_date_line = (180.0 - magnitude(a)) + (180.0 - magnitude(b))
        east = _sine_of_half(min(magnitude(a - b), over_the_date_line))
        cosines = read(x, i + _COSINE * LANES) * read(y, j + _COSINE * LANES)
        haversine = multiply_add(east * east, cosines, north * north)
        to_antipode = spread_part(0.0)  # 1 less the haversine
        for at in range(0, 3 * LANES, LANES):
            middle = (read(x, i + at) + read(y, j + at)) * 0.5
            to_antipode = multiply_add(middle, middle, to_antipode)
        shorter = min(to_antipode, haversine)  # NaN if the first plane is
        half_angle = square_root(shorter) * _polynomial(_ARCSINE, shorter)
        gap = where(
            to_antipode < haversine,
            multiply_add(half_angle, -2 * EARTH_RADIUS, HALF_WAY_ROUND),
            half_angle * (2 * EARTH_RADIUS),
        )
        return or_fill(min(gap, factor.cap), factor)

    @staticmethod
    @inline
    def least_gap(value: Any, box: Any, rule: Any) -> Lanes:
        """The first terms of the arc's series in its chord, which are all positive."""
        chord = value[0] - _ROUNDING
        square = chord * chord
        return chord * (1.0 + square * (1 / 24 + square * (3 / 640))) * EARTH_RADIUS

    @staticmethod
    def cost(x_planes: int, y_planes: int) -> float:
        return 25.0

    @staticmethod
    def points(term: Values) -> NDArray[Any]:
        return term.planes[LATITUDE] + 1j * term.planes[LONGITUDE]

    @staticmethod
    def coordinates(term: Values) -> list[tuple[Floats, float]]:
        return [(plane, term.cap / EARTH_RADIUS) for plane in term.planes[: Sphere.axes]]


@inline
def _sine_of_half(degrees: Lanes) -> Lanes:
    return degrees * _polynomial(_SINE, degrees * degrees)


@inline
def _polynomial(coefficients: Any, at: Lanes) -> Lanes:
    total = spread_part(coefficients[0])
    for power in range(1, len(coefficients)):
        total = multiply_add(total, at, coefficients[power])
    return total
