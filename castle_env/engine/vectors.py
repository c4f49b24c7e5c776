"""Whole-array operations on a record's short float32 arrays, as single vector instructions.

A plain loop stays one number at a time, since the compiler cannot know that the arrays do not overlap.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def _elementwise(combine: Callable[..., Any], target: Any, *sources: Any) -> Any:
    vector = ir.VectorType(ir.FloatType(), target.nitems)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arrays = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, values, strict=True)
        )
        into, *others = (builder.bitcast(array.data, vector.as_pointer()) for array in arrays)
        builder.store(combine(builder, *(builder.load(other, align=4) for other in others)), into, align=4)

    if all(isinstance(array, types.Array) and array.dtype == types.float32 for array in (target, *sources)):
        return types.void(target, *sources), generate
    return None


@intrinsic
def copy(typing_context: Any, target: Any, source: Any) -> Any:
    """`target[:] = source`. The source must be at least as long."""
    return _elementwise(lambda builder, values: values, target, source)


@intrinsic
def add(typing_context: Any, target: Any, first: Any, second: Any) -> Any:
    """`target[:] = first + second`."""
    return _elementwise(lambda builder, left, right: builder.fadd(left, right), target, first, second)
