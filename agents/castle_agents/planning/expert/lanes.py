"""A row of float32 numbers as one value in compiled code, so that a layer's sums stay in vector registers."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

_CACHE_LINE = 64
_HALF_BITS, _HALF_UNIT, _SIGN = 16, 1 << 15, 1 << 31


class Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Lanes({width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(ir.FloatType(), lanes.width))


def row_of(width: int) -> np.dtype[Any]:
    """The record that `load` and `store` take."""
    return np.dtype([("numbers", "f4", (width,))])


def row_pair_of(width: int) -> np.dtype[Any]:
    """The record that `load_pair` takes: two rows at half precision, in the room of one of float32."""
    return np.dtype([("numbers", "u4", (width,))])


def paired(rows: NDArray[np.float32]) -> NDArray[np.uint32]:
    """Each two rows, along the last axis but one, as the numbers of a pair.

    The second row's upper bits become the first row's lower ones. They stay there when it is loaded, which saves an
    instruction, so the first row is rounded to allow for them.
    """
    bits = rows.astype(np.float32).view(np.uint32).astype(np.int64)
    first, lower = bits[..., 0::2, :], bits[..., 1::2, :] + _HALF_UNIT >> _HALF_BITS
    size = np.maximum((first & ~_SIGN) - lower + _HALF_UNIT, 0) >> _HALF_BITS << _HALF_BITS
    return (first & _SIGN | size | lower).astype(np.uint32)


def unpaired(pairs: NDArray[np.uint32]) -> NDArray[np.float32]:
    """The rows as `load_pair` gives them."""
    *outer, count, width = pairs.shape
    return np.stack([pairs, pairs << _HALF_BITS], axis=-2).reshape(*outer, 2 * count, width).view(np.float32)


def aligned_record(dtype: np.dtype[Any]) -> Any:
    """`np.zeros(1, dtype)` at the start of a cache line: a load that straddles two takes twice as long."""
    memory = np.zeros(dtype.itemsize + _CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % _CACHE_LINE :][: dtype.itemsize].view(dtype)


def _lanes_of(row: Any) -> Lanes:
    return Lanes(row.typeof("numbers").nitems)


def _spread(builder: Any, number: Any, vector: Any) -> Any:
    first = builder.insert_element(ir.Constant(vector, None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), vector.count), None))


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    vector = vectors[0].type
    kind = ir.FunctionType(vector, [vector] * len(vectors))
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{vector.count}f32"), vectors
    )


@intrinsic
def load(typing_context: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(builder.bitcast(values[0], vector.as_pointer()), align=4)

    return _lanes_of(row)(row), generate


@intrinsic
def load_pair(typing_context: Any, pair: Any) -> Any:
    """Both rows, as float32."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        floats = context.get_value_type(signature.return_type.dtype)
        words = ir.VectorType(ir.IntType(32), floats.count)
        bits = builder.load(builder.bitcast(values[0], words.as_pointer()), align=4)
        second = builder.shl(bits, _spread(builder, ir.IntType(32)(_HALF_BITS), words))
        return context.make_tuple(
            builder, signature.return_type, [builder.bitcast(each, floats) for each in (bits, second)]
        )

    return types.UniTuple(_lanes_of(pair), 2)(pair), generate


@intrinsic
def store(typing_context: Any, row: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[1], builder.bitcast(values[0], values[1].type.as_pointer()), align=4)

    return types.void(row, _lanes_of(row)), generate


@intrinsic
def zeros_like(typing_context: Any, lanes: Any) -> Any:
    return lanes(lanes), lambda context, builder, signature, values: ir.Constant(values[0].type, None)


@intrinsic
def plus(typing_context: Any, total: Any, lanes: Any, factor: Any) -> Any:
    """`total + lanes * factor`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, "fmuladd", values[1], _spread(builder, values[2], values[0].type), values[0])

    return total(total, total, types.float32), generate


@intrinsic
def dot(typing_context: Any, first: Any, second: Any) -> Any:
    """The sum of the lanes' products. Their number must be a power of two."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        terms = builder.fmul(*values)
        while (half := terms.type.count // 2) > 0:
            places = (ir.Constant(ir.VectorType(ir.IntType(32), half), list(range(n, n + half))) for n in (0, half))
            terms = builder.fadd(*(builder.shuffle_vector(terms, terms, each) for each in places))
        return builder.extract_element(terms, ir.IntType(32)(0))

    return types.float32(first, first), generate


@intrinsic
def hardswish(typing_context: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zero, sixth, half, one = (_spread(builder, ir.FloatType()(n), values[0].type) for n in (0, 1 / 6, 0.5, 1))
        gate = _call(builder, "fmuladd", values[0], sixth, half)
        gate = builder.select(builder.fcmp_ordered(">", gate, zero), gate, zero)
        return builder.fmul(values[0], builder.select(builder.fcmp_ordered("<", gate, one), gate, one))

    return lanes(lanes), generate
