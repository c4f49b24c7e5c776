"""Whole-array operations on a record's arrays, as vector instructions.

A plain loop stays one number at a time, since the compiler cannot know that the arrays do not overlap.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16  # in the widest registers


def _numbers_of(context: Any, builder: Any, array_type: Any, value: Any, count: int) -> Any:
    """The address of an array's first `count` numbers. The check costs nothing where the length is a constant."""
    array = context.make_array(array_type)(context, builder, value)
    is_long_enough = builder.icmp_signed(">=", array.nitems, array.nitems.type(count))
    cgutils.guard_null(context, builder, is_long_enough, (IndexError, "a vector operation's source is too short"))
    return array.data


def _is_packed(array_type: Any) -> bool:
    return isinstance(array_type, types.Array) and array_type.layout == "C"


def _elementwise(source_dtype: Any, combine: Callable[..., Any], target: Any, *sources: Any) -> Any:
    """An intrinsic's signature and code, for `target[:] = combine(builder, *sources)`; or None for the wrong types.

    The target is an array inside a record, so that its length is a constant. A source may be longer.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arrays = [
            _numbers_of(context, builder, array_type, value, target.nitems)
            for array_type, value in zip(signature.args, values, strict=True)
        ]
        for first in range(0, target.nitems, LANES):
            vector = ir.VectorType(context.get_data_type(source_dtype), min(LANES, target.nitems - first))
            into, *others = (builder.bitcast(cgutils.gep(builder, each, first), vector.as_pointer()) for each in arrays)
            result = combine(builder, *(builder.load(other, align=2) for other in others))
            builder.store(result, builder.bitcast(into, result.type.as_pointer()), align=4)

    target_dtype = types.float32 if source_dtype == types.int16 else source_dtype
    if not (isinstance(target, types.NestedArray) and target.dtype == target_dtype):
        return None
    if not all(_is_packed(array_type) and array_type.dtype == source_dtype for array_type in sources):
        return None
    return types.void(target, *sources), generate


@intrinsic
def copy(typing_context: Any, target: Any, source: Any) -> Any:
    """`target[:] = source`."""
    return _elementwise(types.float32, lambda builder, values: values, target, source)


@intrinsic
def add(typing_context: Any, target: Any, first: Any, second: Any) -> Any:
    """`target[:] = first + second`."""
    return _elementwise(types.float32, lambda builder, left, right: builder.fadd(left, right), target, first, second)


@intrinsic
def subtract(typing_context: Any, target: Any, first: Any, second: Any) -> Any:
    """`target[:] = first - second`. Unlike the others, it takes int32 too."""
    if target.dtype == types.int32:
        return _elementwise(types.int32, lambda builder, left, right: builder.sub(left, right), target, first, second)
    return _elementwise(types.float32, lambda builder, left, right: builder.fsub(left, right), target, first, second)


@intrinsic
def widen(typing_context: Any, target: Any, source: Any) -> Any:
    """`target[:] = source`, from int16."""

    def combine(builder: Any, values: Any) -> Any:
        return builder.sitofp(values, ir.VectorType(ir.FloatType(), values.type.count))

    return _elementwise(types.int16, combine, target, source)


@intrinsic
def scale(typing_context: Any, target: Any, source: Any, factors: Any, highs: Any) -> Any:
    """`target[:] = minimum(source * factors, highs)`. A loop would get masked stores, which are slow on some CPUs."""

    def combine(builder: Any, values: Any, factors: Any, highs: Any) -> Any:
        scaled = builder.fmul(values, factors)
        return builder.select(builder.fcmp_ordered("<", scaled, highs), scaled, highs)

    return _elementwise(types.float32, combine, target, source, factors, highs)


@intrinsic(prefer_literal=True)
def local_copy(typing_context: Any, source: Any, length: Any) -> Any:
    """The first `length` numbers, a constant, copied to the stack. Never return them: they end with their function."""
    if not (_is_packed(source) and isinstance(length, types.IntegerLiteral)):
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = ir.VectorType(context.get_data_type(source.dtype), length.literal_value)
        array, room = context.make_array(source)(context, builder, values[0]), cgutils.alloca_once(builder, vector)
        numbers = _numbers_of(context, builder, source, values[0], vector.count)
        builder.store(builder.load(builder.bitcast(numbers, vector.as_pointer()), align=4), room)
        array.data = builder.bitcast(room, array.data.type)
        return array._getvalue()

    return types.NestedArray(source.dtype, (length.literal_value,))(source, length), generate
