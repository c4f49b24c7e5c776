"""Writes that either finish or leave the old file as it was."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from castle_env.errors import CastleError

UNFINISHED = ".partial"


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write `path`, such as a full disk, into one message."""
    try:
        yield
    except OSError as error:
        raise CastleError(f"{path}: cannot be written: {error.strerror or error}") from None


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(path.name + UNFINISHED)
    with writing(path):
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            with suppress(OSError):
                draft.unlink()
