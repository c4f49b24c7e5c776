"""A run's folder: starting one, taking one up again, and keeping a second writer out. Any trainer can use it."""

from __future__ import annotations

import json
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from importlib import metadata
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from castle_agents.runs.config import Config, changed, load_config
from castle_env.documents import dump_document
from castle_env.errors import CastleError
from castle_env.files import UNFINISHED, write_atomically, writing
from castle_env.packs.loading import dump_pack, load_pack
from castle_env.packs.schema import Pack
from castle_env.plain_text import printable

CONFIG_FILE = "config.yaml"
PACK_FILE = "pack.yaml"
RECORD_FILE = "run.json"
CHECKPOINT_FILE = "checkpoint.safetensors"
PROGRESS_FILE = "progress.csv"
EVENTS_FILE = "events.out.tfevents.castle"
_RUNS = Path("runs")
_LOCK_FILE = ".lock"
# In the order that they are written. A folder holds a run once it has the last.
_FIRST_FILES = (RECORD_FILE, PACK_FILE, CONFIG_FILE)
_PACKAGES = (
    "dark-castle-env",
    "gymnasium",
    "numba",
    "numpy",
    "pettingzoo",
    "ray",
    "pytorch-optimizer",
    "sb3-contrib",
    "stable-baselines3",
    "torch",
)
# These say how a run is carried out, not what it is, so they may change when it resumes.
_MAY_CHANGE = ("device", "threads", "precision", "checkpoint_seconds")


@dataclass(frozen=True)
class Run:
    folder: Path
    config: Config
    pack: Pack

    @property
    def checkpoint(self) -> Path:
        return self.folder / CHECKPOINT_FILE


def holds_run(folder: Path) -> bool:
    return all((folder / name).is_file() for name in (RECORD_FILE, CONFIG_FILE))


def fresh_folder(name: str) -> Path:
    """Make a folder under runs/ that nobody else has."""
    for number in count(1):
        folder = _RUNS / f"{name}-{number}"
        with writing(folder):
            folder.parent.mkdir(exist_ok=True)
            with suppress(FileExistsError):
                folder.mkdir()
                break
    return folder


def refuse_if_taken(folder: Path, *, resume: bool) -> None:
    if holds_run(folder):
        if not resume:
            raise CastleError(f"{folder}: already holds a run; add --resume to continue it, or choose another --out")
        return
    with writing(folder):
        names = {path.name for path in folder.iterdir()} if folder.exists() else set()
    # What a start that was killed leaves behind. The record comes first, so a pack without one is the user's.
    ours = {_LOCK_FILE, RECORD_FILE + UNFINISHED}
    if _is_record(folder / RECORD_FILE):
        ours |= {name + ending for name in _FIRST_FILES for ending in ("", UNFINISHED)}
    if names - ours:
        raise CastleError(f"{folder}: is not empty, and holds no run; choose another --out")


@contextmanager
def open_run(folder: Path, config: Config, *, resume: bool = False) -> Iterator[Run]:
    """Lock the folder, and start a run there or take up the one that it holds."""
    refuse_if_taken(folder, resume=resume)
    with _locked(folder):
        # Again, because another process may have come first.
        refuse_if_taken(folder, resume=resume)
        if not holds_run(folder):
            _start(folder, config)
        yield _take_up(folder, config)


def discard(run: Run) -> None:
    """Undo the start of a run that has trained nothing, so that a mended command can use its folder."""
    with suppress(OSError):
        for name in (PROGRESS_FILE, EVENTS_FILE, *reversed(_FIRST_FILES), _LOCK_FILE):
            (run.folder / name).unlink(missing_ok=True)
        if run.folder.parent == _RUNS:
            run.folder.rmdir()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system lets go of the lock when its process dies, however that happens."""
    lock = FileLock(folder / _LOCK_FILE, timeout=0)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise CastleError(f"{folder}: another process is training this run") from None
    try:
        yield
    finally:
        lock.release()


def _start(folder: Path, config: Config) -> None:
    record = {
        "format": 1,
        "command": sys.argv,
        "started": datetime.now().astimezone().isoformat(timespec="seconds"),
        "pack": config.game.pack,
        "python": platform.python_version(),
        "platform": platform.platform(),
        "versions": {name: _version(name) for name in _PACKAGES},
    }
    own_config = changed(config, game=changed(config.game, pack=PACK_FILE))
    texts = (json.dumps(record, indent=2) + "\n", dump_pack(load_pack(config.game.pack)), dump_document(own_config))
    for name, text in zip(_FIRST_FILES, texts, strict=True):
        write_atomically(folder / name, text.encode())


def _take_up(folder: Path, wanted: Config) -> Run:
    """The run as its own files describe it. Its copy of the pack stands, whatever became of the original."""
    own = load_config(folder / CONFIG_FILE)
    pack = load_pack(own.game.pack)
    with suppress(CastleError):
        if load_pack(wanted.game.pack) != pack:
            print(printable(f"note: {folder} keeps to its own pack; {wanted.game.pack} differs"), file=sys.stderr)
    own = changed(own, **{name: getattr(wanted, name) for name in _MAY_CHANGE})
    if own.rllib and wanted.rllib:  # and so may where its games are played
        own = changed(own, rllib=changed(own.rllib, runners=wanted.rllib.runners, address=wanted.rllib.address))
    wanted = changed(wanted, game=changed(wanted.game, pack=own.game.pack))
    if differences := list(_differences(own.model_dump(mode="json"), wanted.model_dump(mode="json"))):
        raise CastleError(f"{folder}: cannot resume with other settings: {'; '.join(differences)}")
    return Run(folder, own, pack)


def _differences(own: Any, wanted: Any, place: str = "") -> Iterator[str]:
    if isinstance(own, dict) and isinstance(wanted, dict):
        for key in own:
            yield from _differences(own[key], wanted[key], f"{place}.{key}" if place else key)
    elif own != wanted:
        yield f"{place} is {json.dumps(own)} in the run, not {json.dumps(wanted)}"


def _is_record(path: Path) -> bool:
    try:
        return "dark-castle-env" in json.loads(path.read_bytes())["versions"]
    except (OSError, ValueError, LookupError, TypeError):
        return False


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None
