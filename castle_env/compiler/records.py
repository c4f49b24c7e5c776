"""Where a record lies in memory: on the stack, at an address, or on its way into the processor's cache."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

_CACHE_LINE = 64  # bytes


@intrinsic
def local_like(typing_context: Any, record: Any) -> Any:
    """A record of the same type on the stack, with nothing in it yet. Never return it: it ends with its function."""
    if not isinstance(record, types.Record):
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        with builder.goto_entry_block():  # `cgutils.alloca_once` would clear it
            room = builder.alloca(context.get_data_type(record))
        room.align = _CACHE_LINE
        return room

    return record(record), generate


@intrinsic
def rows_at(typing_context: Any, address: Any) -> Any:
    """The array that a record of `packs.memory.address_type` points at."""
    if not isinstance(address, types.Record):
        return None
    kind = types.Array(address.typeof("kind").dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(kind)(context, builder)
        start, count = (
            builder.load(cgutils.get_record_member(builder, values[0], address.offset(name), field))
            for name, field in (("start", array.data.type), ("count", cgutils.intp_t))
        )
        size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
        populate_array(array, start, [count], [cgutils.intp_t(size)], size, None)
        return array._getvalue()

    return kind(address), generate


@intrinsic
def prefetch(typing_context: Any, record: Any) -> Any:
    """Start fetching a record that will soon be written. It changes nothing but the time that this then takes."""
    if not isinstance(record, types.Record):
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        number = cgutils.int32_t
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        hint = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        for_writing, into_every_cache, as_data = number(1), number(3), number(1)
        start = builder.bitcast(values[0], cgutils.voidptr_t)
        for offset in range(0, record.size, _CACHE_LINE):
            builder.call(hint, [cgutils.gep(builder, start, offset), for_writing, into_every_cache, as_data])

    return types.void(record), generate
