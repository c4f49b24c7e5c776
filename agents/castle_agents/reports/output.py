"""The folder that a command's results go to."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from castle_agents.advice import IN_COMMAND
from castle_env.errors import CastleError
from castle_env.files import write_atomically, writing

PLOT_FORMATS = ("png", "pdf", "svg")
REPLAYS = "results-replays"
_WORKSPACE = ".results.partial"
_FILES = (
    *(f"results.{ending}" for ending in ("json", "csv", "md", "tex", "html")),
    *(f"results-*.{ending}" for ending in ("csv", *PLOT_FORMATS)),
    REPLAYS,
)


def as_json(report: Mapping[str, Any]) -> str:
    """A report as every command prints and stores it."""
    return json.dumps(report, indent=1, allow_nan=False) + "\n"


@contextmanager
def claimed(folder: Path) -> Iterator[Path]:
    """Keep a folder for one report, from before its first game. Gives a draft folder to write in and then `publish`.

    Whatever is not published is removed. The system ends the claim when its process dies, however that happens.
    """
    workspace = folder / _WORKSPACE
    draft = workspace / "draft"
    is_new = not folder.exists()
    advice = f"choose another {'--out' if IN_COMMAND.get() else 'folder'}"
    lock = FileLock(workspace / "lock", timeout=0)
    with writing(folder):
        workspace.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise CastleError(f"{folder}: another command is about to write its results here; {advice}") from None
    try:
        with writing(folder):
            if taken := [path.name for pattern in _FILES for path in folder.glob(pattern)]:
                raise CastleError(f"{folder}: already holds {taken[0]}; {advice}")
            shutil.rmtree(draft, ignore_errors=True)  # a process that was killed leaves its own
            draft.mkdir()
        yield draft
    finally:
        lock.release()
        shutil.rmtree(workspace, ignore_errors=True)
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # only if it is empty


def publish(draft: Path) -> Path:
    """Move all of a draft into the folder that was `claimed`, or none of it. Returns that folder."""
    folder = draft.parents[1]
    names = [path.name for path in draft.iterdir()]
    with writing(folder):
        try:
            for name in names:
                (draft / name).rename(folder / name)
        except BaseException:
            for name in (name for name in names if not (draft / name).exists()):
                (folder / name).rename(draft / name)
            raise
    return folder


def write_texts(folder: Path, texts: Mapping[str, str]) -> None:
    """Write a file for each name."""
    for name, text in texts.items():
        write_atomically(folder / name, text.encode())
