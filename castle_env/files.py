"""Writes that either finish or leave the old file as it was."""

from __future__ import annotations

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from castle_env.errors import CastleError

UNFINISHED = ".partial"
_CACHE_NAME = "dark-castle-env"
_PAUSES_FOR_A_READER = (0.01, 0.05, 0.2, 0.5, 1.0)  # seconds


class WriteRefusedError(CastleError):
    """The system does not allow a write. On Windows, that may only mean that another program has the file open."""


def cache_folder() -> Path:
    """Where what can be made again is kept."""
    if home := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(home, _CACHE_NAME).expanduser()
    return platformdirs.user_cache_path(_CACHE_NAME, appauthor=False)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write `path`, such as a full disk, into one message."""
    try:
        yield
    except OSError as error:
        kind = WriteRefusedError if isinstance(error, PermissionError) else CastleError
        raise kind(f"{path}: cannot be written: {error.strerror or error}") from None


def refuse_existing(path: str | os.PathLike[str]) -> None:
    if os.path.lexists(Path(path).expanduser()):
        raise CastleError(f"{os.fspath(path)}: already exists; choose another name, or remove it")


def write_atomically(path: Path, content: bytes) -> None:
    """Write or replace a file that has one writer, such as a run's. It reuses one draft, so kills leave no litter."""
    _write_through(path.parent / (path.name + UNFINISHED), path, content, overwrite=True)


def write_new(path: str | os.PathLike[str], content: bytes, *, overwrite: bool = False) -> Path:
    """Write a file, making its folder if need be. Each call has a draft of its own, so writers may overlap."""
    target = Path(path).expanduser()
    if not overwrite:
        refuse_existing(target)
    with writing(target):
        target.parent.mkdir(parents=True, exist_ok=True)
    _write_through(target.parent / (secrets.token_hex(8) + UNFINISHED), target, content, overwrite=overwrite)
    return target


def _write_through(draft: Path, path: Path, content: bytes, *, overwrite: bool) -> None:
    with writing(path):
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if not overwrite:
                path.touch(exist_ok=False)  # claims the name, in case another process wants it too
            _replace(draft, path)
        finally:
            with suppress(OSError):
                draft.unlink()


def _replace(draft: Path, path: Path) -> None:
    """Windows refuses while either file is open, as it may be for a moment in a benchmark or a virus scanner."""
    for seconds in _PAUSES_FOR_A_READER:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(seconds)
    draft.replace(path)
