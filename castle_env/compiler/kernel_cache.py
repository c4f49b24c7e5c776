"""Keeps compiled kernels on disk.

Numba's own cache misses an edit to any file but the kernel's, and raises on a damaged or unwritable file. Here the key
is all the code and every constant that a kernel can reach, wherever they live, and a bad file is compiled again.
"""

from __future__ import annotations

import hashlib
import pickle
import sys
import warnings
from collections.abc import Callable, Iterator
from enum import EnumType
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

from castle_env.compiler.linking import link, needs_of
from castle_env.errors import CastleError
from castle_env.files import cache_folder, write_new

_LIBRARIES = {"numba", "numpy", "llvmlite", *sys.stdlib_module_names}  # their versions stand for their code
_FORMAT = 2
_CHECKSUM_SIZE = hashlib.sha256().digest_size


class KernelCache(NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        try:
            content = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, code = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
        if hashlib.sha256(code).digest() != checksum:
            return None
        needs, parts = pickle.loads(code)
        for need in needs:
            link(*need)
        return CompileResult._rebuild(context, *parts)

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses, which hold in this process alone
            return
        code = serialize.dumps((needs_of(result.library), result._reduce()))
        try:
            write_new(self._path(signature, result.codegen), hashlib.sha256(code).digest() + code, overwrite=True)
        except CastleError as error:
            cause = str(error).rpartition(": ")[2]
            advice = "Every start will compile again, until there is room there or NUMBA_CACHE_DIR names another folder"
            warnings.warn(f"compiled code cannot be kept in {cache_folder()}: {cause}. {advice}", stacklevel=1)

    def _path(self, signature: Any, codegen: Any) -> Path:
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        setting = _FORMAT, versions, numba.config.BOUNDSCHECK, str(numba.config.OPT)
        types = [(str(kind), getattr(getattr(kind, "dtype", None), "dtype", None)) for kind in signature]
        key = repr((setting, codegen.magic_tuple(), types, list(reach_of(self._function))))
        return cache_folder() / f"{self._function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:20]}.nbc"


def reach_of(value: Any, names: tuple[str, ...] = (), seen: set[Any] | None = None) -> Iterator[Any]:
    """What a function's compiled code depends on. Of a module, that is the `names` that its user mentions."""
    seen = set() if seen is None else seen
    if isinstance(value, ModuleType):
        yield value.__name__
        if value.__name__.partition(".")[0] not in _LIBRARIES and (value, names) not in seen:
            seen.add((value, names))
            for name in filter(vars(value).__contains__, names):
                yield from reach_of(vars(value)[name], names, seen)
    elif isinstance(value := getattr(value, "py_func", getattr(value, "_defn", value)), FunctionType):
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
