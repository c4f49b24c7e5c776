"""Where a record lies in memory: on the stack, at an address, or on its way into the processor's cache."""

from collections.abc import Iterable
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


def _prefetching(record: Any, offsets: Iterable[int], *, for_writing: bool) -> Any:
    """An intrinsic's signature and code. A prefetch changes nothing but the time that later code takes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        number = cgutils.int32_t
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        hint = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        intent = number(int(for_writing))
        into_every_cache, as_data = number(3), number(1)
        is_array = isinstance(record, types.Array)
        address = context.make_array(record)(context, builder, values[0]).data if is_array else values[0]
        start = builder.bitcast(address, cgutils.voidptr_t)
        for offset in offsets:
            builder.call(hint, [cgutils.gep(builder, start, offset), intent, into_every_cache, as_data])

    return types.void(record), generate


@intrinsic
def prefetch(typing_context: Any, record: Any) -> Any:
    """Start fetching a record that will soon be written."""
    return _prefetching(record, range(0, record.size, _CACHE_LINE), for_writing=True)


@intrinsic
def fetch(typing_context: Any, record: Any) -> Any:
    """Start fetching a record that will soon be read."""
    return _prefetching(record, [*range(0, record.size, _CACHE_LINE), record.size - 1], for_writing=False)


@intrinsic
def fetch_start(typing_context: Any, record: Any) -> Any:
    """Start fetching the four cache lines at which a record or an array begins, whatever its size."""
    return _prefetching(record, range(0, 4 * _CACHE_LINE, _CACHE_LINE), for_writing=False)
