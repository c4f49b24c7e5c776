"""The decorators that compile this project's code.

They build each large part once, and override private methods of Numba's to do so. That is why pyproject.toml caps
Numba at the release that is tested.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, cast

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import register_jitable

from castle_env.compiler.kernel_cache import KernelCache
from castle_env.compiler.linking import call_by_address
from castle_env.errors import CastleError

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
    """Make a function callable from compiled code, which copies it in. The options are those of `numba.njit`."""
    vars(function)["options"] = _OPTIONS | options  # the cache's key reads them here
    register_jitable(pipeline_class=_PartCompiler, no_cpython_wrapper=True, **_OPTIONS, **options)(function)
    return function


def inlined(function: Function) -> Function:
    """Like `compiled`, for a small function on a hot path."""
    return compiled(function, forceinline=True)


def pasted(function: Function) -> Function:
    """Like `inlined`, for one that returns an array of its own making, which Numba lets no called function do."""
    return cast(Function, numba.njit(inline="always")(function))


def kernel(function: Function) -> Function:
    """Compile an entry point for Python to call. It releases the GIL, and is cached on disk where that is possible."""
    if numba.config.DISABLE_JIT:
        return cast(Function, _refuse_to_run)
    vars(function)["options"] = _OPTIONS
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return dispatcher


def shared(function: Function) -> Function:
    """Like `compiled`, for a large part that several kernels call. It is built once, and called by its address."""
    call_by_address(function, kernel(function))
    return function


def named_for(owner: str, decorator: Callable[..., Any]) -> Callable[..., Any]:
    """Numba links cached code by its name, so each owner's copy of a function needs its own."""

    def decorate(function: Callable[..., Any]) -> Any:
        function.__qualname__ = f"{owner}.{function.__name__}"
        return decorator(function)

    return decorate


def takes(seconds: int, what: str) -> Callable[[Function], Function]:
    """Goes under `kernel` or `shared`, where compiling is a pause. The seconds leave out the shared parts it calls."""

    def mark(function: Function) -> Function:
        vars(function)["pause"] = seconds, what
        return function

    return mark


def _refuse_to_run(*arguments: Any, **keywords: Any) -> NoReturn:
    """Stands for a kernel, so that a job that measures coverage can still import what it never plays."""
    raise CastleError("NUMBA_DISABLE_JIT is set, but the game runs only as compiled code; unset it to play")
