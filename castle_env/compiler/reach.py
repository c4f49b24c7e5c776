"""What compiled code depends on: all the code and every constant that a function can reach, wherever they live.

Numba's own cache misses an edit to any file but the kernel's, so ours is keyed on this.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from enum import EnumType
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np

_LIBRARIES = {"numba", "numpy", "llvmlite", *sys.stdlib_module_names}  # their versions stand for their code


def toolchain() -> tuple[Any, ...]:
    """The versions and Numba's settings that change what is compiled."""
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    return versions, numba.config.BOUNDSCHECK, str(numba.config.OPT)


def reach_of(value: Any, names: tuple[str, ...] = (), seen: set[Any] | None = None) -> Iterator[Any]:
    """What a function's compiled code depends on. Of a module, that is the `names` that its user mentions."""
    seen = set() if seen is None else seen
    if isinstance(value, ModuleType):
        yield value.__name__
        if value.__name__.partition(".")[0] not in _LIBRARIES and (value, names) not in seen:
            seen.add((value, names))
            for name in filter(vars(value).__contains__, names):
                yield from reach_of(vars(value)[name], names, seen)
    elif isinstance(value := _function_behind(value), FunctionType):
        yield value.__module__, value.__qualname__
        if value.__module__.partition(".")[0] not in _LIBRARIES and value not in seen:
            seen.add(value)
            yield from _reach_of_body(value, seen)
    elif isinstance(value, EnumType):
        yield repr(value.__members__)
    elif isinstance(value, tuple):  # its repr would round or cut short the arrays in it
        yield getattr(value, "_fields", len(value))
        for member in value:
            yield from reach_of(member, names, seen)
    elif isinstance(value, np.ndarray):
        yield repr(value.dtype), value.shape, value.tobytes()
    else:
        yield repr(value)


def _function_behind(value: Any) -> Any:
    """The Python function of a kernel or an intrinsic. Anything else is returned as it is."""
    return getattr(value, "py_func", value if isinstance(value, FunctionType) else getattr(value, "__wrapped__", value))


def _reach_of_body(function: FunctionType, seen: set[Any]) -> Iterator[Any]:
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        yield code.co_code, code.co_names, [each for each in code.co_consts if not isinstance(each, CodeType)]
    yield vars(function).get("options")
    names = tuple(dict.fromkeys(name for code in codes for name in code.co_names))
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    for each in [*used, function.__defaults__, *(cell.cell_contents for cell in function.__closure__ or ())]:
        yield from reach_of(each, names, seen)
