"""Terms laid out in memory for the kernel."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .forms import Form
from .jit import kernel
from .lanes import LANES
from .passes import by_column, by_rows
from .scheduler import Scheduler, spans
from .terms import MISSING, PRESENT, Floats, Integers, Term

_ROWS_A_TASK = 512 * LANES
_FEWEST_TRAITS = 8  # to be packed as bits: one byte of them


class Panels(NamedTuple):
    """Rows in groups of LANES, as arrays indexed [panel, plane, lane].

    The bytes hold the codes of counted labels that fit, then one plane that is present throughout,
    then the traits again as bits, then the states of each other term that needs them. Codes serve
    as their own states. Traits are asymmetric labels, whose codes come first, if there are many.
    """

    floats: Floats
    bytes: NDArray[np.uint8]


class Slot(NamedTuple):
    """Where a term is kept, and what a plan needs to know of its values."""

    term: Term  # without its planes, and with the lists of all terms if it has any
    first_float: int
    floats: int  # 0 if the term is kept in bytes
    codes: int  # the plane of its bytes, if it is
    states: int  # the plane of its states
    low: float
    high: float
    gaps: bool
    is_trait: bool
    first_list: int  # where its own lists start

    def cheapest_form(self, other: "Slot") -> type[Form]:
        """For comparing this term with the same of another table."""
        return self.term.form.cheapest(self.term, other.term.form, self, other)


@dataclass(frozen=True)
class Packed:
    rows: int
    panels: Panels
    slots: list[Slot]

    def part(self, start: int, stop: int) -> "Packed":
        """Some of the rows, without copying. `start` is a multiple of LANES."""
        panels = slice(start // LANES, -(-stop // LANES))
        floats, codes = self.panels
        return Packed(stop - start, Panels(floats[panels], codes[panels]), self.slots)

    def rows_within(self, size: int) -> int:
        """How many rows fit in that many bytes, as whole panels and at least one."""
        return max(1, size // sum(array[0].nbytes for array in self.panels)) * LANES

    def take(self, rows: Integers, scheduler: Scheduler | None = None) -> "Packed":
        """A copy of the listed rows."""
        floats, codes = (take_lanes(array, rows, scheduler) for array in self.panels)
        return Packed(len(rows), Panels(floats, codes), self.slots)


def take_lanes(
    array: NDArray[Any], rows: Integers, scheduler: Scheduler | None = None
) -> NDArray[Any]:
    """The listed rows of an array indexed [panel, plane, lane], padded with the last of them."""
    rows = np.require(rows, np.intp, ("C", "W"))  # or it would need a kernel of its own
    taken = aligned((-(-len(rows) // LANES), *array.shape[1:]), array.dtype.type)

    def copy(part: slice) -> None:
        _take_lanes(array, rows[part], taken[part.start // LANES : -(-part.stop // LANES)])

    by_rows(copy, len(rows), scheduler)
    return taken


@kernel
def _take_lanes(array: NDArray[Any], rows: Integers, out: NDArray[Any]) -> None:
    for place in range(len(out) * LANES):
        panel, lane = divmod(np.uintp(rows[min(place, len(rows) - 1)]), np.uintp(LANES))
        for plane in range(array.shape[1]):
            out[place // LANES, plane, place % LANES] = array[panel, plane, lane]


def pack(
    terms: list[Term], order: Integers | None = None, scheduler: Scheduler | None = None
) -> Packed:
    """Lay out the terms' rows, or those that `order` lists, repeating the last as padding."""
    slots, float_planes, byte_planes = assign_slots(terms, scheduler)
    rows = terms[0].rows if order is None else len(order)
    count = -(-rows // LANES)
    panels = Panels(
        aligned((count, float_planes, LANES), np.float64),
        aligned((count, byte_planes, LANES), np.uint8),
    )
    all_present = sum(not slot.floats for slot in slots)
    traits = sum(slot.is_trait for slot in slots)

    def copy(span: tuple[int, int]) -> None:
        start, stop = span
        floats, codes = (array[start // LANES : -(-stop // LANES)] for array in panels)
        codes.fill(PRESENT)
        padded = np.empty((len(floats), LANES))
        taken, padding = padded.reshape(-1)[: stop - start], padded.reshape(-1)[stop - start :]
        for term, slot in zip(terms, slots, strict=True):
            for number, plane in enumerate(term.planes):
                if order is None:
                    taken[:] = plane[start:stop]
                elif number == 0 and slot.low == slot.high and not slot.gaps:
                    taken.fill(slot.low)
                else:
                    plane.take(order[start:stop], out=taken, mode="clip")
                padding.fill(taken[-1])
                if slot.floats:
                    floats[:, slot.first_float + number] = padded
                else:
                    codes[:, slot.codes] = np.fmin(padded, MISSING) if slot.gaps else padded
                if number == 0 and slot.states > all_present:
                    codes[:, slot.states] = term.states(padded)
        if traits:
            _pack_traits(codes, traits, all_present + 1)

    if rows <= _ROWS_A_TASK:
        copy((0, rows))
    else:
        (scheduler.quiet() if scheduler else Scheduler(1)).run(copy, spans(rows, _ROWS_A_TASK))
    return Packed(rows, panels, slots)


def _pack_traits(codes: NDArray[Any], traits: int, first_plane: int) -> None:
    bits = codes[:, first_plane : first_plane + -(-traits // 8)]
    bits.fill(0)
    for bit in range(8):
        own = codes[:, bit:traits:8]
        bits[:, : own.shape[1]] |= (own & 1) << bit


def assign_slots(
    terms: list[Term], scheduler: Scheduler | None = None
) -> tuple[list[Slot], int, int]:
    """The terms' slots, and the numbers of float and byte planes that they take."""
    in_bytes = [term.is_counted and term.codes < MISSING for term in terms]
    all_present = sum(in_bytes)
    are_traits = [small and term.asymmetric for term, small in zip(terms, in_bytes, strict=True)]
    traits = sum(are_traits) if sum(are_traits) >= _FEWEST_TRAITS else 0
    next_codes = {True: 0, False: traits}
    held = [term.lists for term in terms if term.lists is not None]
    lists, next_list = np.concatenate(held) if held[1:] else next(iter(held), None), 0
    slots, next_float, next_state = [], 0, all_present + 1 + -(-traits // 8)
    extents = by_column(
        lambda at: extent(terms[at].planes[0]), range(len(terms)), terms[0].rows, scheduler
    )
    for at, (term, small, is_trait) in enumerate(zip(terms, in_bytes, are_traits, strict=True)):
        low, high, gaps = extents[at]
        states, floats = all_present, 0 if small else len(term.planes)
        filled, is_trait = gaps and term.fill is not None, is_trait and traits > 0
        if small and not filled:
            states = next_codes[is_trait]
        elif term.asymmetric or (gaps and not filled):
            states, next_state = next_state, next_state + 1
        bare = Term(
            term.form,
            (),
            term.cap,
            term.weight,
            term.presence,
            term.asymmetric,
            0,
            term.fill,
            None if term.lists is None else lists,
        )
        code = next_codes[is_trait]
        slots.append(
            Slot(bare, next_float, floats, code, states, low, high, gaps, is_trait, next_list)
        )
        next_list += 0 if term.lists is None else len(term.lists)
        next_codes[is_trait] += small
        next_float += floats
    return slots, next_float, next_state


def extent(values: Floats) -> tuple[float, float, bool]:
    """The lowest and highest value, NaN if there is none, and whether any is missing."""
    if len(values) > _ROWS_A_TASK:
        if (low := float(values.min())) == low:
            return low, float(values.max()), False
    elif (low := values.item(values.argmin())) == low:  # several times quicker than min
        return low, values.item(values.argmax()), False
    return float(np.fmin.reduce(values)), float(np.fmax.reduce(values)), True


def aligned(shape: tuple[int, ...], dtype: type[np.generic]) -> NDArray[Any]:
    """An empty array that starts on a cache line, so that no SIMD load straddles two."""
    memory = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.__array_interface__["data"][0] % 64)
