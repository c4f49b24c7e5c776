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


def _elementwise(kind: Any, combine: Callable[..., Any], target: Any, *sources: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arrays = [
            context.make_array(array)(context, builder, value).data
            for array, value in zip(signature.args, values, strict=True)
        ]
        for first in range(0, target.nitems, LANES):
            vector = ir.VectorType(context.get_data_type(kind), min(LANES, target.nitems - first))
            into, *others = (builder.bitcast(cgutils.gep(builder, each, first), vector.as_pointer()) for each in arrays)
            result = combine(builder, *(builder.load(other, align=2) for other in others))
            builder.store(result, builder.bitcast(into, result.type.as_pointer()), align=4)

    if all(isinstance(array, types.Array) and array.dtype == kind for array in sources) and target.dtype.bitwidth == 32:
        return types.void(target, *sources), generate
    return None


@intrinsic
def copy(typing_context: Any, target: Any, source: Any) -> Any:
    """`target[:] = source`. The source must be at least as long."""
    return _elementwise(types.float32, lambda builder, values: values, target, source)


@intrinsic
def add(typing_context: Any, target: Any, first: Any, second: Any) -> Any:
    """`target[:] = first + second`."""
    return _elementwise(types.float32, lambda builder, left, right: builder.fadd(left, right), target, first, second)


@intrinsic
def subtract(typing_context: Any, target: Any, first: Any, second: Any) -> Any:
    """`target[:] = first - second`. Unlike the others, it takes int32 and not float32."""
    return _elementwise(types.int32, lambda builder, left, right: builder.sub(left, right), target, first, second)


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
    """A copy on the stack, of an array whose length is a constant. Never return it: it ends with its function."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = ir.VectorType(context.get_data_type(source.dtype), length.literal_value)
        array, room = context.make_array(source)(context, builder, values[0]), cgutils.alloca_once(builder, vector)
        builder.store(builder.load(builder.bitcast(array.data, vector.as_pointer()), align=4), room)
        array.data = builder.bitcast(room, array.data.type)
        return array._getvalue()

    return types.NestedArray(source.dtype, (length.literal_value,))(source, length), generate
