"""Reads the arrays of a `state_dict` that `torch.save` wrote, without unpickling it.

Such a file is a zip of raw numbers, with a pickle that says where each tensor lies in them. That pickle is only
disassembled here. Nothing that it names is imported or called.
"""

from __future__ import annotations

import io
import math
import pickletools
import zipfile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from castle_env.file_kinds import ZIP_FAULTS

_DTYPES = {"torch FloatStorage": "<f4", "torch DoubleStorage": "<f8", "torch HalfStorage": "<f2"}
_LITERALS = "BINUNICODE", "BININT", "BININT1", "BININT2", "GLOBAL"  # a global stays the text of its name
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_SHORT_TUPLES = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_LARGEST_INDEX = 1 << 20  # in bytes; a hundred layers take a hundredth of it


class _Call(NamedTuple):
    """A call that the pickle asks for, which is noted and never made."""

    function: str
    arguments: tuple[Any, ...]


def read_state_dict(content: bytes) -> dict[str, NDArray[np.float32]]:
    """Each tensor, by its name.

    Raises:
        ValueError: If the content is anything but a dict of floating-point tensors.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            (index,) = (each for each in archive.infolist() if each.filename.endswith("/data.pkl"))
            if index.file_size > _LARGEST_INDEX or sum(each.file_size for each in archive.infolist()) > len(content):
                raise ValueError("torch stores its numbers as they are, and these would unpack to more")
            folder, tensors = index.filename.removesuffix(".pkl"), _as_data(archive.read(index)).items()
            arrays, room = {}, 2 * len(content)
            for name, call in tensors:
                arrays[str(name)] = array = _array(archive, folder, call)
                if (room := room - array.nbytes) < 0:
                    raise ValueError("its tensors hold more numbers than the file does")
            return arrays
    except (AttributeError, LookupError, TypeError, OverflowError, *ZIP_FAULTS) as error:
        raise ValueError(str(error)) from None


def _array(archive: zipfile.ZipFile, folder: str, call: _Call) -> NDArray[np.float32]:
    if call.function != "torch._utils _rebuild_tensor_v2":
        raise ValueError("it holds something that is not a tensor")
    (_, kind, key, *_), offset, shape, strides, *_ = call.arguments
    stored, dtype = archive.read(f"{folder}/{key}"), np.dtype(_DTYPES[kind])
    if not all(type(size) is int for size in (offset, *shape, *strides)) or math.prod(shape) > len(stored):
        raise ValueError("a tensor is larger than its storage")
    in_bytes = [stride * dtype.itemsize for stride in strides]
    # NumPy refuses a view that reaches outside the buffer.
    return np.ndarray(shape, dtype, stored, offset * dtype.itemsize, in_bytes).astype(np.float32, order="C")


def _as_data(index: bytes) -> Any:
    """What a pickle describes, as dicts, tuples and `_Call`s. It knows only the opcodes that a `state_dict` needs."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[int, Any] = {}

    def taken(start: int) -> tuple[Any, ...]:
        items, stack[start:] = tuple(stack[start:]), []
        return items

    for opcode, argument, _ in pickletools.genops(index):
        name = opcode.name
        if name in _LITERALS or name in _CONSTANTS:
            stack.append(_CONSTANTS.get(name, argument))
        elif name == "MARK":
            marks.append(len(stack))
        elif name == "TUPLE" or name in _SHORT_TUPLES:
            stack.append(taken(marks.pop() if name == "TUPLE" else -_SHORT_TUPLES[name]))
        elif name == "EMPTY_DICT":
            stack.append({})
        elif name in ("SETITEM", "SETITEMS"):
            items = taken(marks.pop() if name == "SETITEMS" else -2)
            if not all(isinstance(key, str) for key in items[::2]):
                raise ValueError("it has a key that is not text")
            stack[-1].update(zip(items[::2], items[1::2], strict=True))
        elif name == "REDUCE":
            call = _Call(*taken(-2))
            stack.append({} if call == ("collections OrderedDict", ()) else call)
        elif name in ("BINPUT", "LONG_BINPUT"):
            memo[int(argument or 0)] = stack[-1]
        elif name in ("BINGET", "LONG_BINGET"):
            stack.append(memo[int(argument or 0)])
        elif name == "BUILD":  # the modules' version numbers
            stack.pop()
        elif name not in ("PROTO", "BINPERSID", "STOP"):  # a storage's id is all that is needed of it
            raise ValueError(f"it uses the opcode {name}")
    return stack.pop()
