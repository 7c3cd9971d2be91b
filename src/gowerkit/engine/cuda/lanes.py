"""`engine.lanes` for a GPU, where a lane is a thread, so that lanes are plain scalars."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from llvmlite import ir

from ..lanes import BLOCK, NO_CODE
from .runtime import SIMULATED, device_function


@device_function
def read(source: Any, offset: int) -> Any:
    return source.flat[offset]


@device_function
def spread_part(scalar: Any) -> Any:
    return scalar


@device_function
def where(mask: bool, chosen: Any, otherwise: Any) -> Any:
    return chosen if mask else otherwise


@device_function
def lesser(a: Any, b: Any) -> Any:
    """As with lanes, the first operand is the result if either is NaN."""
    return b if b < a else a


@device_function
def greater(a: Any, b: Any) -> Any:
    return b if b > a else a


@device_function
def magnitude(value: float) -> float:
    return math.fabs(value)


@device_function
def square_root(value: float) -> float:
    return math.sqrt(value)


@device_function
def previous(byte: int) -> Any:
    return (np.int32(byte) - 1) & 255


@device_function
def to_floats(count: int) -> Any:
    return np.float64(count)


@device_function
def as_words(value: float) -> Any:
    return np.float64(value).view(np.uint64)


@device_function
def count_ones(word: int) -> Any:
    return np.int64(_count_bits(np.uint64(word)))


@device_function
def to_bits(mask: bool) -> int:
    return 1 if mask else 0


@device_function
def lowest_bit(bits: int) -> int:
    return 0


@device_function
def in_lane(source: Any, offset: int, at: int) -> Any:
    return source, offset


@device_function
def with_lane(old: Any, at: int, value: Any) -> Any:
    return value


@device_function
def count_common(x: Any, i: int, y: Any, j: int) -> int:
    """Both blocks are in order, so a thread merges them."""
    count, x_end, y_end = 0, i + BLOCK, j + BLOCK
    while i < x_end and j < y_end and x[i] != NO_CODE and y[j] != NO_CODE:
        a, b = x[i], y[j]
        count, i, j = count + int(a == b), i + int(a <= b), j + int(b <= a)
    return count


@device_function
def multiply_add(a: float, b: float, addend: float) -> Any:
    return _fused(a, b, addend)


def _simulated_fused(a: float, b: float, addend: float) -> Any:
    if not math.isfinite(a * b + addend):
        return np.float64(a * b + addend)
    return np.float64(Fraction(a) * Fraction(b) + Fraction(addend))  # rounded once


def _simulated_differences(a: int, b: int, total: int) -> Any:
    pairs = zip(int(a).to_bytes(4), int(b).to_bytes(4), strict=True)
    return np.uint32(total + sum(abs(one - other) for one, other in pairs))


def _differences(typing: Any, a: Any, b: Any, total: Any) -> Any:
    """The total plus the absolute differences of two words' four bytes, in one instruction."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        shape = ir.FunctionType(ir.IntType(32), [ir.IntType(32)] * 3)
        instruction = "vabsdiff4.u32.u32.u32.add $0, $1, $2, $3;"
        return builder.asm(shape, instruction, "=r,r,r,r", values, side_effect=False)

    return a(a, a, a), lower


_fused: Any = _simulated_fused
_count_bits: Any = np.bitwise_count
add_differences: Any = _simulated_differences
if not SIMULATED:
    from numba.cuda import libdevice
    from numba.cuda.extending import intrinsic

    _fused, _count_bits, add_differences = libdevice.fma, libdevice.popcll, intrinsic(_differences)
