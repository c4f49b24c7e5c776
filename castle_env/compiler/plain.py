"""The plain path, on Numba's public API alone. Each kernel is built with all that it calls, which takes longer."""

from __future__ import annotations

import hashlib
import inspect
import sys
import warnings
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core import event
from numba.extending import overload, register_jitable

from castle_env.compiler.pruning import mark_used, prune
from castle_env.compiler.reach import reach_of, toolchain

Function = Callable[..., Any]

_OPTIONS = {"error_model": "numpy"}


def compiled(function: Function, **options: Any) -> None:
    """Register a function that is copied into each kernel that calls it."""
    vars(function)["options"] = _OPTIONS | options  # the cache's key reads them here
    register_jitable(**_OPTIONS, **options)(function)


shared = compiled


def kernel(function: Function) -> Function:
    """A function that compiles `function` when it is first called. By then, all that it reaches has been defined."""
    compiled(function)

    @cache
    def build() -> Any:
        return _cached_dispatcher(function)

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        if keywords:
            arguments = inspect.signature(function).bind(*arguments, **keywords).args
        if (dispatcher := build()).signatures:
            return dispatcher(*arguments)
        with event.install_listener("numba:compile", _Notice(dispatcher, function)):
            return dispatcher(*arguments)

    overload(call, jit_options=_OPTIONS, strict=False)(lambda *arguments, **keywords: function)  # for other kernels
    vars(call)["py_func"] = function
    return call


def _entry(*arguments: Any) -> Any:
    return target(*arguments)  # type: ignore[name-defined]  # noqa: F821 (each copy has globals of its own)


def _cached_dispatcher(function: Function) -> Any:
    """Numba's cache knows a function by its name and file. So the name is made to hold all that it depends on."""
    digest = hashlib.sha256(repr((toolchain(), list(reach_of(function)))).encode()).hexdigest()[:20]
    entry = FunctionType(_entry.__code__, {"__name__": __name__, "target": function})
    entry.__qualname__ = f"{function.__name__}_{digest}"
    try:
        dispatcher = numba.njit(nogil=True, cache=True, **_OPTIONS)(entry)
    except RuntimeError:  # Numba found no folder that it can write to
        advice = "Every start will compile again, until NUMBA_CACHE_DIR names a folder that can be written to"
        warnings.warn(f"compiled code cannot be kept. {advice}", stacklevel=1)
        return numba.njit(nogil=True, **_OPTIONS)(entry)
    folder = Path(dispatcher.stats.cache_path)
    mark_used(folder.glob(f"*_{digest}*"))
    prune(folder, f"{Path(__file__).stem}.*.nb[ci]")
    return dispatcher


class _Notice(event.Listener):
    """Says what the pause is for, if a kernel turns out not to be in the cache."""

    def __init__(self, dispatcher: Any, function: Function) -> None:
        self._dispatcher, self._function = dispatcher, function

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"] is self._dispatcher and (pause := vars(self._function).get("pause")):
            notice = f"Compiling {pause[1]} the plain way, which may take a minute or two. It is kept for next time."
            print(notice, file=sys.stderr, flush=True)

    def on_end(self, ended: Any) -> None:
        """Numba requires this method."""
