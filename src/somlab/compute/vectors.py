"""Short vectors that live in registers, as a Numba type with arithmetic.

A vector is several registers wide and LLVM splits it to suit the host, so one source serves AVX-512, AVX2 and Arm.
Positions are offsets into a C-ordered array, counted in elements. A plain number beside a vector fills every lane.
`a += b * c` is one fused multiply-add, where the host has that; no other operator is fused.
"""

import math
import operator
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.extending import lower_builtin, models, register_model, type_callable

from somlab.compute.compiler import Array, inline


def _target_features() -> str:
    try:
        host = binding.get_host_cpu_features().flatten() if config.ENABLE_AVX else ""
        return str(host if config.CPU_FEATURES is None else config.CPU_FEATURES)
    except RuntimeError:  # LLVM cannot tell on some hosts
        return ""


_FEATURES = _target_features()
# Six float32 vectors must fit the registers with room to spare: 24 of AVX-512's 32, 12 of AVX2's 16, 24 of Arm's 32.
LANES = 64 if "+avx512f" in _FEATURES and not config.CPU_NAME else 16
LANES64 = 16
MULTIPLIES_PAIRS = "+avx2" in _FEATURES  # of 16-bit integers, in one instruction
SQUARE = 8

Vector = Any
_INT32 = ir.IntType(32)


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> Array:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.__array_interface__["data"][0] % 64
    return memory[start : start + size].view(dtype).reshape(shape)


class _VectorType(types.Type):  # type: ignore[misc]
    mutable = True  # or Numba would compile += as +

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.lanes = LANES64 if dtype.bitwidth == 64 else LANES
        super().__init__(f"Vector({dtype} x {self.lanes})")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.lanes))


def _shuffle(builder: Any, left: Any, right: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(_INT32, len(picks)), picks))


def _as_vector(context: Any, builder: Any, value: Any, given: Any, vector: _VectorType) -> Any:
    if isinstance(given, _VectorType):
        return value
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, given, vector.dtype), _INT32(0))
    return _shuffle(builder, first, empty, [0] * vector.lanes)


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any, lanes: int) -> Any:
    start = builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])
    return builder.bitcast(start, ir.VectorType(context.get_data_type(array_type.dtype), lanes).as_pointer())


def _primitive(result: Callable[..., Any], name: Any = None) -> Callable[[Callable[..., Any]], Any]:
    """Teach Numba a function: `result` gives its type from the arguments' types; the decorated one emits its code."""

    def register(emit: Callable[..., Any]) -> Any:
        function = name or emit
        type_callable(function)(lambda _: result)
        arity = result.__code__.co_argcount
        if name is None:
            lower_builtin(function, *[types.Any] * arity)(emit)
        else:
            for kinds in set(product((_VectorType, types.Number), repeat=arity)) - {(types.Number,) * arity}:
                lower_builtin(function, *kinds)(emit)
        return function

    return register


def _lanewise(arity: int, emit: Callable[..., Any], name: Any = None) -> Any:
    """An operation on each lane. The first vector among its arguments sets the type of the result."""

    def first(*arguments: Any) -> Any:
        return next((each for each in arguments if isinstance(each, _VectorType)), None)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair, signature.return_type) for pair in pairs))

    typers = [lambda a: first(a), lambda a, b: first(a, b), lambda a, b, c: first(a), lambda a, b, c, d: first(a, b)]
    return _primitive(typers[arity - 1], name)(lower)  # type: ignore[arg-type]


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        vector = values[0].type
        full_name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
        signature = ir.FunctionType(vector, [vector] * len(values))
        return builder.call(builder.module.declare_intrinsic(full_name, fnty=signature), values)

    return emit


def _by_type(whole: Callable[..., Any], real: Callable[..., Any]) -> Callable[..., Any]:
    return lambda builder, a, *rest: (whole if isinstance(a.type.element, ir.IntType) else real)(builder, a, *rest)


def _if_less(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    whole = isinstance(left.type.element, ir.IntType)
    return builder.select((builder.icmp_signed if whole else builder.fcmp_ordered)("<", left, right), then, otherwise)


def _whole_abs(builder: Any, values: Any) -> Any:
    negated = builder.sub(values.type(None), values)
    return _if_less(builder, values, negated, negated, values)


def _multiply_add_pairs(builder: Any, left: Any, right: Any, total: Any) -> Any:
    """An int32 lane is a pair of int16, and both products are added. LLVM knows the pattern as one instruction."""
    count = 2 * left.type.count
    halves = (builder.bitcast(pairs, ir.VectorType(ir.IntType(16), count)) for pairs in (left, right))
    products = builder.mul(*(builder.sext(half, ir.VectorType(_INT32, count)) for half in halves))
    firsts, seconds = (_shuffle(builder, products, products, list(range(start, count, 2))) for start in (0, 1))
    return builder.add(builder.add(firsts, seconds), total)


def _tally(builder: Any, counts: Any, values: Any, bounds: Any) -> Any:
    return builder.sub(counts, builder.sext(builder.fcmp_unordered("<=", values, bounds), counts.type))


_lanewise(2, _by_type(ir.IRBuilder.add, ir.IRBuilder.fadd), operator.add)
_lanewise(2, _by_type(ir.IRBuilder.sub, ir.IRBuilder.fsub), operator.sub)
_lanewise(2, _by_type(ir.IRBuilder.mul, partial(ir.IRBuilder.fmul, flags=["contract"])), operator.mul)
_lanewise(2, _by_type(ir.IRBuilder.add, partial(ir.IRBuilder.fadd, flags=["contract"])), operator.iadd)
_lanewise(2, ir.IRBuilder.fdiv, operator.truediv)
_lanewise(1, _by_type(_whole_abs, _llvm("fabs")), abs)
root = _lanewise(1, _llvm("sqrt"))
multiply_add = _lanewise(3, _by_type(_multiply_add_pairs, _llvm("fmuladd")))
if_less = _lanewise(4, _if_less)  # (a, b, then, otherwise); a NaN is never less
tally = _lanewise(3, _tally)  # (counts, values, bounds): one more where a value is not above its bound, as NaN is not
lesser = _lanewise(2, lambda builder, a, b: _if_less(builder, a, b, a, b))
greater = _lanewise(2, lambda builder, a, b: _if_less(builder, b, a, a, b))


@_primitive(lambda array, offset: _VectorType(array.dtype))
def load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """load(array, offset)"""
    array, offset = values
    address = _address(context, builder, signature.args[0], array, offset, signature.return_type.lanes)
    return builder.load(address, align=4)


@_primitive(lambda array, offset, vector: types.void)
def store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """store(array, offset, vector)"""
    array, offset, vector = values
    builder.store(vector, _address(context, builder, signature.args[0], array, offset, vector.type.count), align=4)
    return context.get_dummy_value()


@_primitive(lambda number: _VectorType(number))
def filled(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """filled(number): a vector of the number's own type."""
    return _as_vector(context, builder, values[0], signature.args[0], signature.return_type)


@_primitive(lambda vector, lane: vector.dtype)
def _lane(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_element(*values)


@_primitive(lambda vector, lane, number: vector)
def _with_lane(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.insert_element(values[0], values[2], values[1])


class _Probe:
    """Takes +, -, * and abs, which vectors have and which make no NaN. Anything else raises a TypeError."""

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __abs__ = lambda self, *_: self
    __bool__ = __eq__ = __ne__ = __isub__ = __imul__ = __array_ufunc__ = None  # type: ignore[assignment]


def on_vectors(function: Callable[[Any, Any], Any]) -> Callable[[Vector, Vector], Vector]:
    """A plain function of two numbers as an `inline` function of two float64 vectors, with 0 where it gives NaN."""
    compiled = inline(function)
    with suppress(TypeError):
        if isinstance(function(_Probe(), _Probe()), _Probe):
            return compiled

    @inline
    def lane_by_lane(first: Vector, second: Vector) -> Vector:
        result = first
        for lane in range(LANES64):
            value = np.float64(compiled(_lane(first, lane), _lane(second, lane)))
            result = _with_lane(result, lane, value if value == value else 0.0)
        return result

    return lane_by_lane


@_primitive(lambda first, second: _VectorType(types.int32))
def rounded_pair(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """rounded_pair(first, second): two float32 vectors, rounded to int16 and paired lane by lane."""
    whole = context.get_value_type(signature.return_type)
    # Adding 1.5 * 2^23 leaves the nearest integer in a float's low bits.
    first, second = (builder.bitcast(builder.fadd(v, v.type([1.5 * 2**23] * LANES)), whole) for v in values)
    return builder.or_(builder.and_(first, whole([0xFFFF] * LANES)), builder.shl(second, whole([16] * LANES)))


@_primitive(lambda vector: _VectorType(types.float32))
def as_floats(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """as_floats(vector): from int32 or float32."""
    floats = context.get_value_type(signature.return_type)
    return values[0] if values[0].type == floats else builder.sitofp(values[0], floats)


@_primitive(lambda array, offset: types.void)
def prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """prefetch(array, offset): ask for a cache line ahead of its use. Past the array's end, nothing happens."""
    array, offset = values
    return _prefetch(context, builder, _address(context, builder, signature.args[0], array, offset, 1))


def _prefetch(context: Any, builder: Any, pointer: Any) -> Any:
    address = builder.bitcast(pointer, ir.IntType(8).as_pointer())
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
    read, second_level, data = _INT32(0), _INT32(2), _INT32(1)
    builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), [address, read, second_level, data])
    return context.get_dummy_value()


def _folded(builder: Any, vector: Any, join: Callable[[Any, Any], Any]) -> Any:
    while (half := vector.type.count // 2) > 0:
        vector = join(*(_shuffle(builder, vector, vector, list(range(start, start + half))) for start in (0, half)))
    return builder.extract_element(vector, _INT32(0))


@_primitive(lambda vector: vector.dtype)
def total(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """total(vector): the sum of its lanes, added in pairs."""
    return _folded(builder, values[0], builder.fadd)


@_primitive(lambda vector: vector.dtype)
def least_lane(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """least_lane(vector): the least of its lanes."""
    return _folded(builder, values[0], lambda a, b: _if_less(builder, a, b, a, b))


@_primitive(lambda: _VectorType(types.float64))
def lane_numbers(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """lane_numbers(): 0, 1, 2 and so on, in float64."""
    return ir.Constant(context.get_value_type(signature.return_type), [float(lane) for lane in range(LANES64)])


@_primitive(lambda bits: types.int64)
def first_lane(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """first_lane(bits): the lowest lane that `lanes_below` has marked."""
    return builder.cttz(values[0], ir.IntType(1)(0))


@_primitive(lambda left, right: types.int64)
def lanes_below(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """lanes_below(left, right): a bit for each lane in which left < right."""
    below = builder.fcmp_ordered("<", *values)
    return builder.zext(builder.bitcast(below, ir.IntType(below.type.count)), ir.IntType(64))


@_primitive(lambda source, offset, stride, centre, scale, column, target, target_offset: types.void)
def transpose_square(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Read 8 rows of 8 values, `stride` apart, and write (value - centre) * scale as 8 float32 columns, LANES apart."""
    source, offset, stride, centre, scale, column, target, target_offset = values

    def read(argument: int, array: Any, at: Any) -> Any:
        return builder.load(_address(context, builder, signature.args[argument], array, at, SQUARE), align=4)

    def read_as_source(argument: int, array: Any) -> Any:
        vector = read(argument, array, column)
        convert = builder.fpext if signature.args[0].dtype == types.float64 else builder.fptrunc
        return convert(vector, rows[0].type)  # of the same type, it is left as it is

    rows = [read(0, source, builder.add(offset, builder.mul(stride, stride.type(row)))) for row in range(SQUARE)]
    shift, factor = read_as_source(3, centre), read_as_source(4, scale)
    rows = [builder.fmul(builder.fsub(row, shift), factor) for row in rows]
    if signature.args[0].dtype == types.float64:
        rows = [builder.fptrunc(row, ir.VectorType(ir.FloatType(), SQUARE)) for row in rows]
    for index, row in enumerate(_transposed(builder, rows)):
        at = builder.add(target_offset, target_offset.type(index * LANES))
        builder.store(row, _address(context, builder, signature.args[6], target, at, SQUARE), align=4)
    return context.get_dummy_value()


@_primitive(lambda addresses, column, first, target, offset, stride: types.void)
def copy_square(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Read 8 values from each of 8 columns, which start at `addresses`, and write them as 8 rows, `stride` apart."""
    addresses, column, first, target, offset, stride = values
    columns, vector = [], ir.VectorType(context.get_data_type(signature.args[3].dtype), SQUARE)
    for index in range(SQUARE):
        cell = _cell(context, builder, signature, [addresses, builder.add(column, column.type(index)), first])
        columns.append(builder.load(builder.bitcast(cell, vector.as_pointer()), align=4))
    for index, row in enumerate(_transposed(builder, columns)):
        at = builder.add(offset, builder.mul(stride, stride.type(index)))
        builder.store(row, _address(context, builder, signature.args[3], target, at, SQUARE), align=4)
    return context.get_dummy_value()


@_primitive(lambda addresses, column, row, like: like.dtype)
def value_at(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """value_at(addresses, column, row, like): from columns that start at `addresses`, and hold the type of `like`."""
    return builder.load(_cell(context, builder, signature, values))


@_primitive(lambda addresses, column, row, like: types.void)
def prefetch_at(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """As `prefetch`, for what `value_at` would read."""
    return _prefetch(context, builder, _cell(context, builder, signature, values))


def _cell(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """For arguments that start with (addresses, column, row, like)."""
    addresses, column, row = values[:3]
    start = builder.load(builder.gep(context.make_array(signature.args[0])(context, builder, addresses).data, [column]))
    return builder.gep(builder.inttoptr(start, context.get_data_type(signature.args[3].dtype).as_pointer()), [row])


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """Each round interleaves pairs of rows, in runs of 1, 2 and then 4 values. x86 has an instruction for each."""
    for apart, picks in (
        (1, (0, 8, 1, 9, 4, 12, 5, 13)),
        (2, (0, 1, 8, 9, 4, 5, 12, 13)),
        (4, (0, 1, 2, 3, 8, 9, 10, 11)),
    ):
        halves = list(picks), [pick + max(apart, 2) for pick in picks]
        rows = [
            _shuffle(builder, rows[row & ~apart], rows[row | apart], halves[bool(row & apart)]) for row in range(SQUARE)
        ]
    return [rows[index] for index in (0, 2, 1, 3, 4, 6, 5, 7)]
