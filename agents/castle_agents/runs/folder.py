"""A run's folder: starting one, taking one up again, and keeping a second writer out."""

from __future__ import annotations

import json
import platform
import secrets
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from importlib import metadata
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from castle_agents.networks.weights_file import BEST_WEIGHTS, LAST_WEIGHTS
from castle_agents.runs.config import RunConfig, changed
from castle_agents.teams.loading import RUN_FILES
from castle_env.documents import dump_document
from castle_env.errors import CastleError
from castle_env.files import UNFINISHED, write_atomically, writing
from castle_env.packs.loading import dump_pack, load_pack
from castle_env.packs.schema import Pack

RECORD_FILE, CONFIG_FILE = RUN_FILES
PACK_FILE = "pack.yaml"
CHECKPOINT_FILE = "checkpoint.safetensors"
PROGRESS_FILE = "progress.csv"
EVENTS_FILE = "events.out.tfevents.castle"
CURVE_FILE = "curve.png"
_RUNS = Path("runs")
_LOCK_FILE = ".lock"
# In the order that they are written. A folder holds a run once it has the last.
FIRST_FILES = (RECORD_FILE, PACK_FILE, CONFIG_FILE)
# What a save writes, in its order.
SAVED_FILES = (EVENTS_FILE, CHECKPOINT_FILE, PROGRESS_FILE, LAST_WEIGHTS, BEST_WEIGHTS, CURVE_FILE)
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


@dataclass(frozen=True)
class Run:
    """A folder that holds a run, with its settings and its own copy of the pack."""

    folder: Path
    config: RunConfig
    pack: Pack
    identity: str  # which its checkpoints carry


def holds_run(folder: Path) -> bool:
    """Whether a run was started there, whether or not it has trained."""
    return all((folder / name).is_file() for name in RUN_FILES)


def has_trained(folder: Path) -> bool:
    """Whether a run has come as far as its first checkpoint, and so has something to lose."""
    saved = any((folder / name).exists() for name in (CHECKPOINT_FILE, LAST_WEIGHTS, BEST_WEIGHTS))
    return saved or ((table := folder / PROGRESS_FILE).is_file() and table.stat().st_size > 0)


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
    """Refuse a folder in which training would overwrite something."""
    if holds_run(folder):
        if has_trained(folder) and not resume:
            raise CastleError(f"{folder}: already holds a run; add --resume to continue it, or choose another --out")
        if has_trained(folder) and not (folder / CHECKPOINT_FILE).exists():
            raise CastleError(
                f"{folder}: has been trained, but its {CHECKPOINT_FILE} is gone, so it cannot be resumed; "
                f"to train on from its weights, begin another run with `start_from: {folder}`"
            )
        return
    with writing(folder):
        names = {path.name for path in folder.iterdir()} if folder.exists() else set()
    # What a start that was killed leaves behind. The record comes first, so a pack without one is the user's.
    ours = {_LOCK_FILE, RECORD_FILE + UNFINISHED}
    if _is_record(folder / RECORD_FILE):
        ours |= {name + ending for name in FIRST_FILES for ending in ("", UNFINISHED)} | {EVENTS_FILE}
    if names - ours:
        raise CastleError(f"{folder}: is not empty, and holds no run; choose another --out")


@contextmanager
def open_run(
    folder: Path,
    config: RunConfig,
    load_config: Callable[[Path], RunConfig],
    *,
    resume: bool = False,
    afresh: bool = False,
    bundled: str | None = None,
) -> Iterator[Run]:
    """Lock the folder, and start a run there or take up the one that it holds.

    Args:
        folder: The run's.
        config: The settings that it must have.
        load_config: Reads the folder's own.
        resume: Whether a run that has trained may go on.
        afresh: Whether one that has not trained gives way, even with `resume`.
        bundled: The bundled config that a new run begins from, for its record.
    """
    refuse_if_taken(folder, resume=resume)
    with _locked(folder):
        # Again, because another process may have come first.
        refuse_if_taken(folder, resume=resume)
        if not holds_run(folder) or ((afresh or not resume) and not has_trained(folder)):
            _start(folder, config, bundled)
        yield take_up(folder, load_config(folder / CONFIG_FILE), config)


def discard(folders: Collection[Path]) -> None:
    """Undo the start of these runs, unless one has trained or another process has taken one up."""
    started = [folder for folder in folders if holds_run(folder)]
    with suppress(OSError, CastleError), ExitStack() as locks:
        for folder in started:
            locks.enter_context(_locked(folder))
        for folder in () if any(map(has_trained, started)) else started:
            for name in (EVENTS_FILE, *reversed(FIRST_FILES)):
                (folder / name).unlink(missing_ok=True)
    for folder in started:
        with suppress(OSError):
            if not holds_run(folder):
                (folder / _LOCK_FILE).unlink()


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


def _start(folder: Path, config: RunConfig, bundled: str | None) -> None:
    record = {
        "format": 1,
        "id": secrets.token_hex(8),
        "command": sys.argv,
        "started": datetime.now().astimezone().isoformat(timespec="seconds"),
        "bundled_config": bundled,
        "pack": config.game.pack,
        "python": platform.python_version(),
        "platform": platform.platform(),
        "versions": {name: _version(name) for name in _PACKAGES},
    }
    own_config = changed(config, game=changed(config.game, pack=PACK_FILE))
    texts = (json.dumps(record, indent=2) + "\n", dump_pack(load_pack(config.game.pack)), dump_document(own_config))
    with writing(folder):
        (folder / CONFIG_FILE).unlink(missing_ok=True)  # until all three are new, the folder holds no run
    for name, text in zip(FIRST_FILES, texts, strict=True):
        write_atomically(folder / name, text.encode())


def take_up(folder: Path, own: RunConfig, wanted: RunConfig) -> Run:
    """The run that a folder holds, if its `own` config is the `wanted` one. Its copy of the pack stands."""
    pack = load_pack(own.game.pack)
    if refused := differences(own, wanted):
        raise CastleError(f"{folder}: cannot resume with other settings: {'; '.join(refused)}")
    wanted = changed(wanted, game=changed(wanted.game, pack=own.game.pack))
    try:
        record = json.loads((folder / RECORD_FILE).read_bytes())
        return Run(folder, wanted, pack, str(record.get("id") or f"{record['started']}, seed {own.seed}"))
    except (OSError, ValueError, LookupError, AttributeError) as error:
        raise CastleError(
            f"{folder / RECORD_FILE}: is damaged, so the run cannot be told from others: {error}"
        ) from None


def differences(own: RunConfig, wanted: RunConfig) -> list[str]:
    """In words, each setting that would make a run with its `own` config another run. The pack's path is none."""
    if type(own) is not type(wanted):
        return [f"its {CONFIG_FILE} chooses another algorithm"]
    return [
        f"{key} is {was} in the run, not {new}"
        for key, was, new in _differences(own.model_dump(mode="json"), wanted.model_dump(mode="json"))
        if key not in (*own.may_change, "game.pack")
    ]


def began_from(folder: Path, bundled_names: Collection[str]) -> str | None:
    """The bundled config that a run began from, if its record tells. The first records have only the command."""
    try:
        record = json.loads((folder / RECORD_FILE).read_bytes())
        if "bundled_config" in record:
            return record["bundled_config"]
        command = record["command"]
        return command[2] if command[1] in ("train", "sweep") and command[2] in bundled_names else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _differences(own: Any, wanted: Any, place: str = "") -> Iterator[tuple[str, str, str]]:
    if isinstance(own, dict) and isinstance(wanted, dict):
        for key in own | wanted:
            yield from _differences(own.get(key), wanted.get(key), f"{place}.{key}" if place else key)
    elif own != wanted:
        yield place, json.dumps(own), json.dumps(wanted)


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
