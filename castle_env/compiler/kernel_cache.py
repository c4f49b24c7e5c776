"""Keeps kernels on disk.

Numba's own cache raises on a damaged or unwritable file, and knows nothing of the shared parts that a kernel needs.
"""

from __future__ import annotations

import hashlib
import os
import pickle
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

from castle_env.compiler.linking import link, needs_of
from castle_env.compiler.reach import reach_of, toolchain
from castle_env.errors import CastleError
from castle_env.files import UNFINISHED, cache_folder, write_new

KEPT_SECONDS = 30 * 24 * 3600
_FORMAT = 2
_SUFFIX = ".nbc"
_CHECKSUM_SIZE = hashlib.sha256().digest_size


class KernelCache(NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        """A kernel's compiled code, or None. Numba then compiles it, so this is where a long pause is announced."""
        code = _read(self._path(signature, context.codegen()))
        if code is None:
            if pause := vars(self._function).get("pause"):
                seconds, what = pause
                print(
                    f"Compiling {what}, for about {seconds} s. It is kept for next time.", file=sys.stderr, flush=True
                )
            return None
        # Numba's own cache always does this, which takes half a second. Only code that calls its runtime needs it.
        if b"NRT_" in code:
            context.refresh()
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
        prune(cache_folder())

    def _path(self, signature: Any, codegen: Any) -> Path:
        setting = _FORMAT, *toolchain()
        types = [(str(kind), getattr(getattr(kind, "dtype", None), "dtype", None)) for kind in signature]
        key = repr((setting, codegen.magic_tuple(), types, list(reach_of(self._function))))
        return cache_folder() / f"{self._function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:20]}{_SUFFIX}"


def _read(path: Path) -> bytes | None:
    """The code in a file, unless it is missing or damaged. Reading marks it as used, which keeps it from `prune`."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    with suppress(OSError):  # the folder may be read-only
        os.utime(path)
    checksum, code = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
    return code if hashlib.sha256(code).digest() == checksum else None


@cache  # once in a process is enough
def prune(folder: Path) -> None:
    """Remove code that nothing has used for a month. Checkouts share the folder, so only age shows that it is dead."""
    for path in [*folder.glob(f"*{_SUFFIX}"), *folder.glob(f"*{UNFINISHED}")]:
        with suppress(OSError):  # another process may be pruning too
            if time.time() - path.stat().st_mtime > KEPT_SECONDS:
                path.unlink()
