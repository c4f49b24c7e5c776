"""The fast path: it builds each large part once, and overrides private methods of Numba's to do so.

Only the releases of Numba that `decorators.MET_RELEASES` lists may import this.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import register_jitable

from castle_env.compiler.kernel_cache import KernelCache
from castle_env.compiler.linking import call_by_address

Function = Callable[..., Any]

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


def compiled(function: Function, **options: Any) -> None:
    """Register a function that is copied into each kernel that calls it."""
    vars(function)["options"] = _OPTIONS | options  # the cache's key reads them here
    register_jitable(pipeline_class=_PartCompiler, no_cpython_wrapper=True, **_OPTIONS, **options)(function)


def kernel(function: Function) -> Function:
    """Numba's dispatcher for a function, with our cache."""
    vars(function)["options"] = _OPTIONS
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return dispatcher


def shared(function: Function) -> None:
    """Register a function that is built on its own, and called by its address."""
    call_by_address(function, kernel(function))
