"""The decorators that compile this project's code, by whichever of two paths suits the installed Numba.

`fast` reaches into Numba, so it serves only the releases that it has been tested with. `plain` serves any other, and
`CASTLE_COMPILER=plain` asks for it. Both give the same games.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from importlib import import_module
from typing import Any, NoReturn, TypeVar, cast

import numba

from castle_env.arguments import one_of
from castle_env.errors import CastleError

Function = TypeVar("Function", bound=Callable[..., Any])

# To add one, run the tests under it with CASTLE_COMPILER=fast.
MET_RELEASES = [(0, 68)]


def chosen_path() -> str:
    """`fast` or `plain`."""
    usual = "fast" if tuple(numba.version_info.short) in MET_RELEASES else "plain"
    return one_of("the variable CASTLE_COMPILER", os.environ.get("CASTLE_COMPILER") or usual, ["fast", "plain"])


_path = import_module(f"castle_env.compiler.{chosen_path()}")


def compiled(function: Function, **options: Any) -> Function:
    """Make a function callable from compiled code. The options are those of `numba.njit`."""
    _path.compiled(function, **options)
    return function


def inlined(function: Function) -> Function:
    """Like `compiled`, for a small function on a hot path."""
    return compiled(function, forceinline=True)


def kernel(function: Function) -> Function:
    """Compile an entry point for Python to call. It releases the GIL, and is cached on disk where that is possible."""
    return cast(Function, _refuse_to_run if numba.config.DISABLE_JIT else _path.kernel(function))


def shared(function: Function) -> Function:
    """Like `compiled`, for a large part that several kernels call. The fast path builds and caches it on its own."""
    if not numba.config.DISABLE_JIT:
        _path.shared(function)
    return function


def takes(seconds: int, what: str) -> Callable[[Function], Function]:
    """Goes under `kernel` or `shared`, where compiling is a pause. The seconds leave out the shared parts it calls."""

    def mark(function: Function) -> Function:
        vars(function)["pause"] = seconds, what
        return function

    return mark


def _refuse_to_run(*arguments: Any, **keywords: Any) -> NoReturn:
    """Stands for a kernel, so that a job that measures coverage can still import what it never plays."""
    raise CastleError("NUMBA_DISABLE_JIT is set, but the game runs only as compiled code; unset it to play")
