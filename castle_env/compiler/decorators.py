"""The decorators that compile this project's code."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import register_jitable

from castle_env.compiler.kernel_cache import KernelCache
from castle_env.compiler.linking import call_by_address

Function = TypeVar("Function", bound=Callable[..., Any])

# Nothing compiled here allocates, so reference counting (`_nrt`) would be pure cost.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _UnbuiltLibrary(JITCodeLibrary):
    """Holds a function's code for its callers to link, neither optimised nor turned into machine code."""

    def _optimize_final_module(self) -> None:
        """The kernel does this, once."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _PartCompiler(Compiler):
    """Numba would build each function with all that it calls, so the rules would be built again at every depth."""

    def compile_extra(self, function: Any) -> Any:
        context = self.state.targetctx
        self.state.library = _UnbuiltLibrary(context.codegen(), function.__qualname__)
        # Python never calls a part, but Numba wants a distinct built-in function to know it by.
        self.state.targetctx = context.subtarget(get_executable=lambda *_: [].copy)
        return super().compile_extra(function)


def compiled(function: Function, **options: Any) -> Function:
    """Make a function callable from compiled code."""
    vars(function)["options"] = _OPTIONS | options  # the cache's key reads them here
    return register_jitable(pipeline_class=_PartCompiler, no_cpython_wrapper=True, **_OPTIONS, **options)(function)


def inlined(function: Function) -> Function:
    """Like `compiled`, for a small function on a hot path."""
    return compiled(function, forceinline=True)


def kernel(function: Function) -> Function:
    """Compile an entry point for Python to call. It releases the GIL, and is cached on disk where that is possible."""
    vars(function)["options"] = _OPTIONS
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return dispatcher


def shared(function: Function) -> Function:
    """Like `compiled`, for a large part that several kernels call. It is built once, and cached on its own."""
    call_by_address(function, kernel(function))
    return function


def takes(seconds: int, what: str) -> Callable[[Function], Function]:
    """Goes under `kernel` or `shared`, where compiling is a pause. The seconds leave out the shared parts it calls."""

    def mark(function: Function) -> Function:
        vars(function)["notice"] = f"Compiling {what}, for about {seconds} s. It is kept for next time."
        return function

    return mark


class _Notice(event.Listener):
    def on_start(self, started: Any) -> None:
        dispatcher = started.data["dispatcher"]
        if isinstance(dispatcher._cache, KernelCache) and (notice := vars(dispatcher.py_func).get("notice")):
            print(notice, file=sys.stderr, flush=True)

    def on_end(self, ended: Any) -> None:
        """Numba requires this method."""


event.register("numba:compile", _Notice())
