"""run.json: who began a run, on what, and with which code and weights."""

from __future__ import annotations

import json
import platform
import secrets
import subprocess
import sys
from contextlib import suppress
from datetime import datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError, field_serializer

from castle_env.errors import CastleError
from castle_env.files import write_atomically
from castle_env.packs.generator import POOLS
from castle_env.packs.schema import Pack

RECORD_FILE = "run.json"
FORMAT = 2
PACKAGE = "dark-castle-env"
_LIBRARIES = "gymnasium numba numpy pettingzoo ray pytorch-optimizer sb3-contrib stable-baselines3 torch"


def card_names(pack: Pack) -> frozenset[str]:
    """Those of its chapters and bosses, by which a pack is known even in a renamed or partial copy.

    Generated packs share card names though their cards differ, so such a pack's own name stands for them.
    """
    if pack.name.partition(":")[0] in POOLS:
        return frozenset([pack.name])
    return frozenset(card.name for card in (*pack.chapters, *pack.bosses))


class Experience(BaseModel, frozen=True):
    """What some weights have met, so that a test on any of it can be marked."""

    trained_cards: frozenset[str] = frozenset()
    tuned_cards: frozenset[str] = frozenset()
    """The cards of the evaluations, which chose the best weights."""
    test_partners: frozenset[str] = frozenset()
    """The teams of the test set that were among their teammates, under whichever name."""

    @field_serializer("*")
    def _in_order(self, names: frozenset[str]) -> list[str]:
        return sorted(names)

    def trained_on(self, pack: Pack) -> bool:
        """Whether they have learned from any of this pack's cards."""
        return not self.trained_cards.isdisjoint(card_names(pack))

    def tuned_on(self, pack: Pack) -> bool:
        """Whether they were chosen by their score on any of this pack's cards."""
        return not self.tuned_cards.isdisjoint(card_names(pack))


@cache
def _versions() -> dict[str, str | None]:
    versions: dict[str, str | None] = dict.fromkeys([PACKAGE, *_LIBRARIES.split()])
    for name in versions:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


@cache
def package_commit() -> str | None:
    """That of the checkout, with `-dirty` if it has been edited, or the one that pip installed from."""
    checkout = Path(__file__).resolve().parents[3]
    with suppress(OSError, subprocess.CalledProcessError, metadata.PackageNotFoundError, LookupError):
        if (checkout / ".git").exists() and (checkout / "castle_env").is_dir():
            describe = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
            return subprocess.run(describe, cwd=checkout, capture_output=True, text=True, check=True).stdout.strip()
        return json.loads(metadata.distribution(PACKAGE).read_text("direct_url.json") or "{}")["vcs_info"]["commit_id"]
    return None


class RunRecord(BaseModel, frozen=True):
    """All that a run knows of itself beyond its config. The defaults are those of a run that begins here and now."""

    format: Literal[2] = 2
    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    """Its checkpoints carry this."""
    command: list[str] = Field(default_factory=lambda: sys.argv)
    started: str = Field(default_factory=lambda: datetime.now().astimezone().isoformat(timespec="seconds"))
    python: str = Field(default_factory=platform.python_version)
    platform: str = Field(default_factory=platform.platform)
    versions: dict[str, str | None] = Field(default_factory=_versions)
    commit: str | None = Field(default_factory=package_commit)
    bundled_config: str | None = None
    """The one that its config is, or extends."""
    task: str | None = None
    departures: list[str] = []
    """In words, each way in which it does not keep to that task."""
    pack: str | tuple[str, ...]
    """The name or path of the original, from which it took its copy."""
    evaluation_pack: str | tuple[str, ...] | None = None
    digests: dict[str, str] | None = None
    """Of the user's modules and of its teammates' weights. None where they are not known."""
    was_changed: bool = False
    """Whether it has also trained with other modules or teammates than those."""
    first_weights_digest: str | None = None
    inherited: Experience | None = None
    """That of the runs which it started from, which may since have gone. None where it is not known."""


def write_record(folder: Path, record: RunRecord) -> None:
    """Replace the folder's record whole."""
    text = json.dumps(record.model_dump(), indent=2) + "\n"
    write_atomically(folder / RECORD_FILE, text.encode())


def read_record(folder: Path, seed: int) -> RunRecord:
    """The record of a run with this seed, from any release."""
    path = folder / RECORD_FILE
    try:
        data = json.loads(path.read_bytes())
        if data["format"] <= FORMAT:
            return RunRecord.model_validate(_from_format_1(data, seed) if data["format"] == 1 else data)
    except ValidationError as error:
        problem = error.errors()[0]
        raise CastleError(f"{path}: is damaged: {'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise CastleError(f"{path}: is damaged: {error!r}") from None
    raise CastleError(f"{path}: has format {data['format']}, and this release reads up to {FORMAT}; upgrade {PACKAGE}")


def _from_format_1(data: dict[str, Any], seed: int) -> dict[str, Any]:
    return {"id": f"{data['started']}, seed {seed}", **data, "format": FORMAT, "commit": None}
