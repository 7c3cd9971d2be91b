"""All that the engine, the searcher and the sums need to know of a form."""

import math
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..._util.distinct import distinct_values
from ..arrays import Floats, Integers
from ..jit import inline
from ..lanes import Lanes, spread, where

_BINS = 2**16  # at least, across a cap


class Values(Protocol):
    """What a form reads of a `Term`."""

    planes: tuple[Floats, ...]
    cap: float
    weight: float
    fill: float | None


class Extent(Protocol):
    """The lowest and highest of a term's values in one table, and whether any is missing."""

    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...
    @property
    def gaps(self) -> bool: ...


class Line(NamedTuple):
    """A term's distinct values in order. Each covers the stretch from `first` to `last`."""

    first: Floats
    last: Floats
    cap: float
    weight: float
    bend: float  # the change in the gap's slope at the cap
    fill: float  # as a share of the cap


class Form:
    """A way to hold values in planes of floats, and the gap between two of them.

    A form is used as a class. It must define the two compiled functions

        gap(x, i, y, j, run, factor, lists)
            the gaps between the planes at two flat offsets, which are `factor.if_missing` where a
            value is missing
        least_gap(value, box, rule)
            no more than the gap from a value (first, last, words) to any in a box, before it is
            clipped to 0 and the cap

    The rest suits values that lie along a line.
    """

    gap: ClassVar[Any]
    least_gap: ClassVar[Any]

    is_label = False  # values are equal or not, and have no order
    is_number = False  # the gap is the capped difference of the first plane's values
    is_ordered = False  # the values have a median
    has_last = False  # the second plane is where a value's stretch ends
    on_a_line = True  # else sums and means must score pairs
    # The first planes that boxes bound. With several, they are coordinates in space, and the
    # `first` that `least_gap` gets is the straight distance to the box.
    axes = 1
    bend = -1.0
    summed_as: ClassVar[type["Form"] | None] = None  # if the values choose between two forms

    @staticmethod
    @inline
    def words(first: Lanes, floats: Floats, start: int, planes: int) -> Lanes:
        """A bit, modulo 64, for each label that a value holds."""
        return spread(0)

    @classmethod
    def cheapest(cls, term: Values, other: type["Form"], a: Extent, b: Extent) -> type["Form"]:
        """The form that gives this one's bits in the least time, between a table with extent `a`
        and one with extent `b`, which holds the term in the `other` form."""
        return cls

    @staticmethod
    def cost(x_planes: int, y_planes: int) -> float:
        """A rough time for one pair, in units of one complete numeric column."""
        return 1.4 * y_planes

    @staticmethod
    def slack(a: Extent, b: Extent) -> float:
        """What `least_gap` must allow for the digits that boxes do not hold."""
        return 0.0

    @staticmethod
    def points(term: Values) -> NDArray[Any]:
        """Each row's value as one number that sorts along the line."""
        return term.planes[0]

    @staticmethod
    def coordinates(term: Values) -> list[tuple[Floats, float]]:
        """The planes to split rows by, each with the difference in it that reaches the cap."""
        return [(term.planes[0], term.cap)]

    @classmethod
    def binned(cls, term: Values) -> tuple[tuple[Floats, ...], float]:
        """The planes and the cap for `Term.binned`."""
        if not cls.on_a_line:
            return term.planes, term.cap
        scale = math.ldexp(_BINS, 1 - math.frexp(term.cap)[1])  # a power of two changes no digit
        largest = 1e308 / max(scale, 1)
        bins = [np.minimum(plane, largest) for plane in term.planes]
        for plane in bins:
            np.maximum(plane, -largest, out=plane)
            plane *= scale
            np.rint(plane, out=plane)
        return tuple(bins), term.cap * scale

    @classmethod
    def line(cls, term: Values) -> tuple[Line, Integers] | None:
        """The term's line and each row's place on it, -1 for a missing value."""
        return cls.line_through(term.planes, term) if cls.on_a_line else None

    @classmethod
    def line_through(cls, planes: tuple[Floats, ...], term: Values) -> tuple[Line, Integers]:
        first, places = distinct_values(planes[0])
        last = first
        if cls.has_last:
            last = np.empty(len(first) + 1)
            last[places] = planes[1]
        fill = (term.fill or 0.0) / term.cap
        return Line(first, last[: len(first)], term.cap, term.weight, cls.bend, fill), places

    @classmethod
    def sum_of_gaps(cls, term: Values, counts: Floats | None) -> float:
        """The sum of gap / cap over all pairs. No value is missing, and `counts` repeats rows."""
        points = cls.points(term)
        if counts is None:
            points, below = np.sort(points), np.arange(1.0, len(points) + 1)
        else:
            order = np.argsort(points)
            points, below = points[order], np.cumsum(counts[order])
        with np.errstate(over="ignore"):
            steps = points[1:] - points[:-1]
            if steps.dtype.kind == "c":
                steps = steps.real + steps.imag
            steps /= term.cap
        if cls.bend == -1:  # shortening steps to the cap then keeps all gaps and all digits
            np.minimum(steps, 1.0, out=steps)
        total = float(np.einsum("i,i,i", steps, below[:-1], below[-1] - below[:-1]))
        if steps.sum() <= 1 + 1e-15:
            return total
        line, sizes = np.append(0.0, np.cumsum(steps)), np.diff(below, prepend=0)
        far = np.searchsorted(line, line - 1)
        beyond = (
            np.append(0.0, below)[far] * (line - 1) - np.append(0.0, np.cumsum(sizes * line))[far]
        )
        return total + cls.bend * float(np.sum(sizes * beyond))


@inline
def or_fill(gap: Lanes, factor: Any) -> Lanes:
    """The gaps, with the fill in place of the NaN that a missing value gave."""
    return where(gap == gap, gap, factor.if_missing)


@inline
def outside(value: Any, box: Any) -> Lanes:
    """How far a stretch lies outside a box; negative if they overlap."""
    return max(box.low - value[1], value[0] - box.high)
