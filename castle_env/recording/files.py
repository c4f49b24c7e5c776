"""Writing a file without harming one that is there."""

from __future__ import annotations

import os
import secrets
from contextlib import suppress
from pathlib import Path

from castle_env.errors import CastleError


def refuse_existing(path: str | os.PathLike[str]) -> None:
    if os.path.lexists(Path(path).expanduser()):
        raise CastleError(f"{os.fspath(path)}: already exists; choose another name, or remove it")


def write_new(path: str | os.PathLike[str], content: bytes, *, overwrite: bool = False) -> Path:
    """Write all of a file or none of it, making its folder if need be."""
    target = Path(path).expanduser()
    draft = target.parent / f".{secrets.token_hex(8)}.partial"
    if not overwrite:
        refuse_existing(target)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        if not overwrite:
            target.touch(exist_ok=False)  # claims the name, in case another process wants it too
        draft.replace(target)
    except OSError as error:
        raise CastleError(f"{target}: cannot be written: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
    return target
