"""The decorators that compile this project's code, and the cache that keeps the result."""

from __future__ import annotations

import hashlib
import inspect
import os
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Nothing compiled here allocates, so reference counting (`_nrt`) would be pure cost.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_ENGINE = Path(__file__).parent
_TABLE_MODULES = ("codes", "limits", "outlook", "steps", "tables")
_NEVER_COMPILED = ("batch", "settings", "threads")
_kernels: set[Any] = set()


def compiled(function: Function) -> Function:
    """Make a function callable from compiled code."""
    return register_jitable(**_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """Like `compiled`, for a small function on a hot path."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def kernel(function: Function) -> Function:
    """Compile an entry point for Python to call. It releases the GIL, and is cached on disk where that is possible."""
    folder = _cache_folder(_source_digest(function))
    users_setting = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder)  # Numba reads it as it decorates
    try:
        dispatcher = numba.njit(cache=folder is not None, nogil=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_setting
    _kernels.add(dispatcher)
    return dispatcher


def _source_digest(function: Callable[..., Any]) -> str:
    """Numba's own cache key misses edits to other files and the bounds check, so cover all that a kernel can call."""
    files = {file for file in _ENGINE.glob("*.py") if file.stem not in _NEVER_COMPILED}
    files |= {_ENGINE.parent / "packs" / f"{name}.py" for name in _TABLE_MODULES}
    modules = [inspect.getmodule(function)]
    seen = set()
    while modules:
        module = modules.pop()
        if module is None or module in seen or not module.__name__.startswith("castle_agents"):
            continue
        seen.add(module)
        files.add(Path(inspect.getfile(module)))
        modules += [inspect.getmodule(value) for value in vars(module).values()]
    parts = [*sorted(map(_file_digest, files)), str(numba.config.BOUNDSCHECK), numba.__version__]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]


@cache
def _file_digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


@cache
def _cache_folder(digest: str) -> Path | None:
    homes = [os.environ.get(name) for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "LOCALAPPDATA")]
    for home in [*filter(None, homes), "~/.cache", str(_ENGINE / "__pycache__")]:
        try:
            folder = Path(home).expanduser() / "dark-castle-env" / digest
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except (OSError, RuntimeError):
            continue
        return folder
    return None


class _Notice(event.Listener):
    """Explains the pause, once."""

    given = False

    def on_start(self, started: Any) -> None:
        if not self.given and started.data["dispatcher"] in _kernels:
            self.given = True
            print(
                "Compiling with Numba. Each part takes a moment the first time, and is cached.",
                file=sys.stderr,
                flush=True,
            )

    def on_end(self, ended: Any) -> None:
        """Numba requires this method."""


event.register("numba:compile", _Notice())
