"""A Numba type for LANES values side by side, which LLVM keeps in SIMD registers.

Numba's own vectoriser cannot hold running sums in registers across a loop over columns.
With this type a kernel reads like scalar code. Scalars mix freely with lanes, and every
operation is plain IEEE arithmetic, so results do not depend on the width of the registers.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 64
BLOCK = 16  # codes of a list that are compared at once: one cache line
NO_CODE = 2**31 - 1


def _cpu_features() -> str:
    if config.CPU_FEATURES is not None:
        return str(config.CPU_FEATURES)
    try:
        return str(binding.get_host_cpu_features().flatten()) if config.ENABLE_AVX else ""
    except RuntimeError:  # LLVM cannot tell on this platform
        return ""


# Without AVX-512, that many floats would take every register, so the kernel works on halves.
PART = LANES if "+avx512f" in _cpu_features() else LANES // 2

Lanes = Any  # for annotations: Numba's types mean nothing to a type checker
Emit = Callable[..., ir.Value]


class OneRow(NamedTuple):
    """An array from which `read` gives every lane the same element."""

    array: Any


class LanesType(types.Type):
    def __init__(self, element: types.Type, count: int = LANES) -> None:
        self.element, self.count = element, count
        super().__init__(f"Lanes({count} x {element})")

    def of(self, element: types.Type) -> "LanesType":
        return LanesType(element, self.count)


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.element).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


_I32, _I64 = ir.IntType(32), ir.IntType(64)


def _spread(context: Any, builder: Any, value: Any, source: Any, target: LanesType) -> ir.Value:
    """Repeat a scalar in every lane; lanes pass through."""
    if isinstance(source, LanesType):
        return value
    empty = ir.Constant(context.get_value_type(target), ir.Undefined)
    scalar = context.cast(builder, value, source, target.element)
    first = builder.insert_element(empty, scalar, _I32(0))
    zeros = ir.Constant(ir.VectorType(_I32, target.count), None)
    return builder.shuffle_vector(first, empty, zeros)


def _call(builder: Any, name: str, result: ir.Type, *values: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _is_float(value: ir.Value) -> bool:
    return not isinstance(value.type.element, ir.IntType)


def _first_lanes(arguments: Any) -> LanesType | None:
    return next((each for each in arguments if isinstance(each, LanesType)), None)


def _define_operator(function: Any, emit: Emit, result: types.Type | None = None) -> None:
    def typer(a: Any, b: Any) -> LanesType | None:
        lanes = _first_lanes((a, b))
        return lanes and lanes.of(result or lanes.element)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        lanes = _first_lanes(signature.args)
        assert lanes
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *pair, lanes) for pair in pairs))

    type_callable(function)(lambda context: typer)
    for operands in (LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType):
        lower_builtin(function, *operands)(lower)


def _arithmetic(on_floats: str, on_integers: str) -> Emit:
    return lambda builder, a, b: getattr(builder, on_floats if _is_float(a) else on_integers)(a, b)


def _comparison(symbol: str) -> Emit:
    def emit(builder: Any, a: ir.Value, b: ir.Value) -> ir.Value:
        if not _is_float(a):
            return builder.icmp_unsigned(symbol, a, b)
        compare = builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered
        return compare(symbol, a, b)

    return emit


def _extreme(symbol: str) -> Emit:
    """`min` or `max`. As in Python, the first operand is the result if either is NaN."""
    return lambda builder, a, b: builder.select(_comparison(symbol)(builder, b, a), b, a)


_define_operator(operator.add, _arithmetic("fadd", "add"))
_define_operator(operator.sub, _arithmetic("fsub", "sub"))
_define_operator(operator.mul, _arithmetic("fmul", "mul"))
_define_operator(operator.truediv, _arithmetic("fdiv", "udiv"))
_define_operator(operator.and_, lambda builder, a, b: builder.and_(a, b))
_define_operator(operator.or_, lambda builder, a, b: builder.or_(a, b))
_define_operator(operator.xor, lambda builder, a, b: builder.xor(a, b))
_define_operator(operator.rshift, lambda builder, a, b: builder.lshr(a, b))
_define_operator(operator.eq, _comparison("=="), types.boolean)
_define_operator(operator.ne, _comparison("!="), types.boolean)
_define_operator(operator.lt, _comparison("<"), types.boolean)
_define_operator(operator.le, _comparison("<="), types.boolean)
_define_operator(min, _extreme("<"))
_define_operator(max, _extreme(">"))


@intrinsic
def magnitude(typing: Any, lanes: Any) -> Any:
    """Absolute values. Integers are taken as signed."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        (value,) = values
        if _is_float(value):
            return _call(builder, f"llvm.fabs.v{lanes.count}f64", value.type, value)
        name = f"llvm.abs.v{lanes.count}i{lanes.element.bitwidth}"
        return _call(builder, name, value.type, value, cgutils.false_bit)

    return lanes(lanes), lower


@intrinsic
def square_root(typing: Any, lanes: Any) -> Any:
    return lanes(lanes), lambda context, builder, _, values: _call(
        builder, f"llvm.sqrt.v{lanes.count}f64", values[0].type, *values
    )


@intrinsic
def previous(typing: Any, lanes: Any) -> Any:
    """Unsigned integers less 1, so that 0 wraps round to the highest."""
    return lanes(lanes), lambda context, builder, _, values: builder.sub(
        values[0], values[0].type([1] * lanes.count)
    )


@intrinsic
def multiply_add(typing: Any, lanes: Any, factor: Any, addend: Any) -> Any:
    """lanes * factor + addend, in one instruction where the processor has one."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        pairs = zip(values, signature.args, strict=True)
        operands = [_spread(context, builder, *pair, lanes) for pair in pairs]
        return _call(builder, f"llvm.fmuladd.v{lanes.count}f64", values[0].type, *operands)

    return lanes(lanes, factor, addend), lower


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """As `numpy.where`."""
    lanes = _first_lanes((chosen, otherwise)) or mask.of(types.unliteral(chosen))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        pairs = zip(values[1:], signature.args[1:], strict=True)
        return builder.select(values[0], *(_spread(context, builder, *p, lanes) for p in pairs))

    return lanes(mask, chosen, otherwise), lower


def _converter(element: types.Float) -> Any:
    @intrinsic
    def convert(typing: Any, lanes: Any) -> Any:
        return lanes.of(element)(lanes), lambda context, builder, call, values: builder.uitofp(
            values[0], context.get_value_type(call.return_type)
        )

    return convert


# From unsigned integers.
to_floats, to_singles = _converter(types.float64), _converter(types.float32)


@intrinsic
def to_shorts(typing: Any, lanes: Any) -> Any:
    """The low 16 bits of the whole part of floats from 0 to 2**31."""
    shorts = LanesType(types.uint16)
    return shorts(lanes), lambda context, builder, _, values: builder.trunc(
        builder.fptosi(values[0], ir.VectorType(_I32, LANES)), context.get_value_type(shorts)
    )


@intrinsic
def widened(typing: Any, lanes: Any) -> Any:
    """Unsigned integers of 8 or 16 bits in 16."""
    return lanes.of(types.uint16)(lanes), lambda context, builder, call, values: builder.zext(
        values[0], context.get_value_type(call.return_type)
    )


@intrinsic
def as_words(typing: Any, lanes: Any) -> Any:
    """The bits of floats as 64-bit integers."""
    return lanes.of(types.int64)(lanes), lambda context, builder, call, values: builder.bitcast(
        values[0], context.get_value_type(call.return_type)
    )


@intrinsic
def count_ones(typing: Any, words: Any) -> Any:
    """The number of set bits in each lane."""
    return words(words), lambda context, builder, _, values: _call(
        builder, f"llvm.ctpop.v{words.count}i{words.element.bitwidth}", values[0].type, *values
    )


@intrinsic
def to_bits(typing: Any, mask: Any) -> Any:
    """A mask as an integer with one bit a lane."""
    return types.int64(mask), lambda context, builder, _, values: builder.zext(
        builder.bitcast(values[0], ir.IntType(mask.count)), _I64
    )


@intrinsic
def lane(typing: Any, lanes: Any, at: Any) -> Any:
    """One lane's value."""
    return lanes.element(
        lanes, types.intp
    ), lambda context, builder, _, values: builder.extract_element(*values)


@intrinsic
def with_lane(typing: Any, lanes: Any, at: Any, value: Any) -> Any:
    """Lanes of integers with another value in one of them."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        """By a mask, since inserting at an unknown place would go through memory."""
        at, new = (_spread(context, builder, each, lanes.element, lanes) for each in values[1:])
        is_chosen = builder.icmp_unsigned("==", at, at.type(list(range(lanes.count))))
        return builder.select(is_chosen, new, values[0])

    return lanes(lanes, lanes.element, lanes.element), lower


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest set bit of a non-zero integer."""
    return types.int64(types.int64), lambda context, builder, _, values: _call(
        builder, "llvm.cttz.i64", _I64, values[0], cgutils.true_bit
    )


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    """The number of set bits in an integer."""
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctpop(values[0])


@intrinsic
def one_bit(typing: Any, codes: Any) -> Any:
    """Words with the bit at each code modulo 64, or no bit for NaN."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        words = context.get_value_type(signature.return_type)
        known = builder.fcmp_ordered("ord", values[0], values[0])
        whole = builder.fptosi(builder.select(known, values[0], values[0].type(None)), words)
        return builder.shl(builder.zext(known, words), builder.and_(whole, words([63] * LANES)))

    return codes.of(types.int64)(codes), lower


def _reduction(name: str, element: str) -> Any:
    @intrinsic
    def reduce(typing: Any, lanes: Any) -> Any:
        return lanes.element(lanes), lambda context, builder, _, values: _call(
            builder, f"llvm.vector.reduce.{name}.v{LANES}{element}", values[0].type.element, *values
        )

    return reduce


# Across the lanes. The first two pass over NaN.
least = _reduction("fmin", "f64")
greatest = _reduction("fmax", "f64")
union = _reduction("or", "i64")
highest_short = _reduction("umax", "i16")
greatest_single = _reduction("fmax", "f32")


@intrinsic
def add_up(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes, added in a fixed order by halves."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        vector, count = values[0], lanes.count
        while count := count // 2:
            halves = (ir.VectorType(_I32, count)(list(range(at, at + count))) for at in (0, count))
            vector = builder.fadd(*[builder.shuffle_vector(vector, vector, h) for h in halves])
        return builder.extract_element(vector, _I32(0))

    return types.float64(lanes), lower


def _element(context: Any, builder: Any, array: Any, value: Any, offset: Any, count: int) -> Any:
    """The address of the first of `count` elements, which NUMBA_BOUNDSCHECK checks too."""
    fields = context.make_array(array)(context, builder, value)
    if config.BOUNDSCHECK and count:
        for index in offset, builder.add(offset, offset.type(count - 1)):
            cgutils.do_boundscheck(context, builder, index, fields.nitems)
    return builder.gep(fields.data, [offset])


def _address(context: Any, builder: Any, array: Any, value: Any, offset: Any, count: int) -> Any:
    vector = context.get_value_type(LanesType(array.dtype, count))
    start = _element(context, builder, array, value, offset, count)
    return builder.bitcast(start, vector.as_pointer())


def _loading(array: Any, count: int) -> Emit:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        address = _address(context, builder, array, values[0], values[1], count)
        return builder.load(address, typ=context.get_value_type(signature.return_type), align=1)

    return lower


def _repeating(array: Any) -> Emit:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        wrapped = signature.args[0] != array
        value = builder.extract_value(values[0], 0) if wrapped else values[0]
        element = builder.load(_element(context, builder, array, value, values[1], 1))
        return _spread(context, builder, element, array.dtype, signature.return_type)

    return lower


def _spreader(count: int) -> Any:
    @intrinsic
    def spread(typing: Any, scalar: Any) -> Any:
        """The scalar in every lane."""
        lanes = LanesType(types.unliteral(scalar), count)
        return lanes(scalar), lambda context, builder, _, values: _spread(
            context, builder, values[0], scalar, lanes
        )

    return spread


spread, spread_part = _spreader(LANES), _spreader(PART)


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """Elements of a contiguous array, from a flat offset."""
    return LanesType(array.dtype)(array, types.intp), _loading(array, LANES)


@intrinsic
def repeat(typing: Any, array: Any, offset: Any) -> Any:
    """The element at a flat offset of a contiguous array, in every lane."""
    return LanesType(array.dtype)(array, types.intp), _repeating(array)


@intrinsic
def read(typing: Any, source: Any, offset: Any) -> Any:
    """PART lanes: as `repeat` from a `OneRow`, and as `load` from a plain array."""
    if isinstance(source, types.Array):
        return LanesType(source.dtype, PART)(source, types.intp), _loading(source, PART)
    return LanesType(source[0].dtype, PART)(source, types.intp), _repeating(source[0])


@intrinsic
def in_lane(typing: Any, source: Any, offset: Any, at: Any) -> Any:
    """The array and the flat offset from which `read` would fill one lane."""
    is_plain = isinstance(source, types.Array)
    result = types.Tuple((source if is_plain else source[0], types.intp))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        if is_plain:
            return context.make_tuple(builder, result, (values[0], builder.add(*values[1:])))
        return context.make_tuple(builder, result, (builder.extract_value(values[0], 0), values[1]))

    return result(source, types.intp, types.intp), lower


@intrinsic
def join_parts(typing: Any, first: Any, last: Any) -> Any:
    """LANES lanes from two halves, or the last part alone if it is the whole."""
    order = ir.VectorType(_I32, LANES)(list(range(2 * PART - LANES, 2 * PART)))
    return LanesType(last.element)(
        first, last
    ), lambda context, builder, _, values: builder.shuffle_vector(*values, order)


@intrinsic
def load_few(typing: Any, array: Any, offset: Any, width: Any) -> Any:
    """As `load`, but only as many lanes as the tuple `width` is long."""
    return LanesType(array.dtype, len(width))(array, types.intp, width), _loading(array, len(width))


@intrinsic
def count_common(typing: Any, x: Any, i: Any, y: Any, j: Any) -> Any:
    """How many of the BLOCK codes from y[j] on are among those from x[i] on, but for NO_CODE."""
    block = LanesType(x.dtype, BLOCK)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        codes = _loading(y, BLOCK)(context, builder, block(y, j), values[2:])
        found = ir.VectorType(ir.IntType(1), BLOCK)(None)
        for at in range(BLOCK):
            place = values[0], builder.add(values[1], _I64(at))
            code = _repeating(x)(context, builder, block(x, i), place)
            found = builder.or_(found, builder.icmp_signed("==", codes, code))
        found = builder.and_(found, builder.icmp_signed("!=", codes, codes.type([NO_CODE] * BLOCK)))
        return builder.ctpop(builder.zext(builder.bitcast(found, ir.IntType(BLOCK)), _I64))

    return types.int64(x, types.intp, y, types.intp), lower


@intrinsic
def load_column(typing: Any, square: Any, column: Any) -> Any:
    """One column of a contiguous array with LANES rows and columns."""
    lanes = LanesType(square.dtype)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        top = builder.gep(context.make_array(square)(context, builder, values[0]).data, values[1:])
        result = ir.Constant(context.get_value_type(lanes), ir.Undefined)
        for lane in range(LANES):
            element = builder.load(builder.gep(top, [_I64(lane * LANES)]))
            result = builder.insert_element(result, element, _I32(lane))
        return result

    return lanes(square, types.intp), lower


@intrinsic
def store(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Write all lanes at a flat offset, rounding floats to the array's precision."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, array, values[0], values[1], lanes.count)
        vector = context.get_value_type(LanesType(array.dtype, lanes.count))
        value = values[2] if values[2].type == vector else builder.fptrunc(values[2], vector)
        builder.store(value, address, align=1)

    return types.none(array, types.intp, lanes), lower


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start bringing LANES elements into the cache. The offset may lie outside the array."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        start = builder.bitcast(
            _element(context, builder, array, values[0], values[1], 0), cgutils.voidptr_t
        )
        for line in range(0, LANES * array.dtype.bitwidth // 8, 64):
            address = builder.gep(start, [_I64(line)])
            _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(1), _I32(3), _I32(1))

    return types.none(array, types.intp), lower
