"""A run's folder: starting one, undoing that, and keeping a second writer out."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from castle_agents.advice import option
from castle_agents.networks.weights_file import BEST_WEIGHTS, LAST_WEIGHTS
from castle_agents.runs.config import RunConfig, changed, listed, renamed
from castle_agents.runs.record import PACKAGE, RECORD_FILE, RunRecord, read_record, write_record
from castle_agents.teams.names import RUN_FILES
from castle_env.documents import dump_document
from castle_env.errors import CastleError
from castle_env.files import UNFINISHED, write_atomically, writing
from castle_env.packs.generator import expand
from castle_env.packs.loading import dump_pack, load_pack

CONFIG_FILE = "config.yaml"
_PACK_FILES = ("pack.yaml", "pack-*.yaml", "evaluation_pack.yaml", "evaluation_pack-*.yaml")
CHECKPOINT_FILE = "checkpoint.safetensors"
PROGRESS_FILE = "progress.csv"
CURVE_FILE = "curve.png"
EVENTS_FILES = "events.out.tfevents.*"  # one for each time that the run was started or resumed
# In the order that they are written. A folder holds a run once it has the last.
FIRST_FILES = (RECORD_FILE, *_PACK_FILES, CONFIG_FILE)
# What a save writes, in its order.
SAVED_FILES = (EVENTS_FILES, RECORD_FILE, CHECKPOINT_FILE, PROGRESS_FILE, LAST_WEIGHTS, BEST_WEIGHTS, CURVE_FILE)
_RUNS = Path("runs")
_LOCK_FILE = ".lock"


@dataclass(frozen=True)
class Run:
    """A run's folder, settings and record. Once it has started, its config names its own copies of the packs."""

    folder: Path
    config: RunConfig
    record: RunRecord

    def within(self, folder: Path) -> Run:
        """The run as this folder holds it."""
        return Run(folder, _with_packs_in(folder.absolute(), self.config), self.record)

    def recording(self, **facts: object) -> Run:
        """The run with other values in its record."""
        return Run(self.folder, self.config, self.record.model_copy(update=facts))


def holds_run(folder: Path) -> bool:
    """Whether a run was started there, whether or not it has trained."""
    return all((folder / name).is_file() for name in RUN_FILES)


def has_trained(folder: Path) -> bool:
    """Whether a run has come as far as its first checkpoint, and so has something to lose."""
    saved = any((folder / name).exists() for name in (CHECKPOINT_FILE, LAST_WEIGHTS, BEST_WEIGHTS))
    return saved or ((table := folder / PROGRESS_FILE).is_file() and table.stat().st_size > 0)


def files_in(folder: Path, patterns: Collection[str]) -> list[Path]:
    """Those that exist, in the order of the patterns."""
    return [path for pattern in patterns for path in sorted(folder.glob(pattern))]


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
            raise CastleError(
                f"{folder}: already holds a run; continue it with {option('resume')}, or choose another {option('out')}"
            )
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
    with suppress(CastleError):
        if PACKAGE in read_record(folder, seed=0).versions:
            ours |= {path.name for end in ("", UNFINISHED) for name in FIRST_FILES for path in folder.glob(name + end)}
    if names - ours:
        raise CastleError(f"{folder}: is not empty, and holds no run; choose another {option('out')}")


def start_run(run: Run) -> Run:
    """Write a new run's first files. One that the folder holds but that never trained gives way."""
    folder = run.folder
    contents = {name: dump_pack(load_pack(source)).encode() for source, name in _copies(run.config).items()}
    contents[CONFIG_FILE] = dump_document(_with_packs_in(Path(), run.config)).encode()
    with locked(folder), writing(folder):
        refuse_if_taken(folder, resume=False)  # again, because another process may have come first
        present = {path.name: path.read_bytes() for path in files_in(folder, FIRST_FILES[1:])}
        if present == contents and holds_run(folder):  # it is the same run, and another command may be waiting for it
            first = read_record(folder, run.config.seed).model_dump(include={"id", "command", "started"})
            run = run.recording(**first)
            contents = {}
        for path in files_in(folder, (EVENTS_FILES, CONFIG_FILE, *_PACK_FILES) if contents else [EVENTS_FILES]):
            path.unlink()
        write_record(folder, run.record)
        for name, content in contents.items():
            write_atomically(folder / name, content)
    return run.within(folder)


def discard(folder: Path) -> None:
    """Undo the start of a run, unless it has trained or another process has taken it up."""
    with suppress(OSError, CastleError):
        with locked(folder):
            if has_trained(folder):
                return
            for path in files_in(folder, (EVENTS_FILES, *reversed(FIRST_FILES))):
                path.unlink()
        (folder / _LOCK_FILE).unlink()


@contextmanager
def claimed(run: Run) -> Iterator[None]:
    """Lock a started run's folder, which must still hold that run."""
    with locked(run.folder):
        if not holds_run(run.folder) or read_record(run.folder, run.config.seed).id != run.record.id:
            raise CastleError(f"{run.folder}: another process has removed or replaced this run")
        yield


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other writers out. The system lets go of the lock when its process dies, however that happens."""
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


def _copies(config: RunConfig) -> dict[str, str]:
    """The file in which a run keeps each of its packs. A generated one never changes, so its name is enough."""
    copies: dict[str, str] = {}
    for stem, names in {"pack": config.game.pack, "evaluation_pack": config.evaluation.pack}.items():
        sources = dict.fromkeys(name for name in listed(names) if name not in copies and not expand(name))
        copies |= {name: f"{stem}-{n}.yaml" if n > 1 else f"{stem}.yaml" for n, name in enumerate(sources, start=1)}
    return copies


def _with_packs_in(folder: Path, config: RunConfig) -> RunConfig:
    copies = _copies(config)

    def kept(name: str) -> str:
        return str(folder / copies[name]) if name in copies else name

    return changed(
        config,
        game=changed(config.game, pack=renamed(config.game.pack, kept)),
        evaluation=changed(config.evaluation, pack=renamed(config.evaluation.pack, kept)),
    )
