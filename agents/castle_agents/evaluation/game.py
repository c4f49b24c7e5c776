"""Which game a command plays: that of the runs which it is given, but for what its options say."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from pydantic import BaseModel, ValidationError

from castle_agents.advice import option
from castle_agents.networks.weights_file import read_origin, read_version
from castle_agents.teams.names import RUN_FILES, read_name
from castle_env.errors import CastleError
from castle_env.games import Settings
from castle_env.packs.generator import expand
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.packs.loading import bundled_packs, load_pack, pack_from_data
from castle_env.packs.pools import Pool, PoolSource, load_pool
from castle_env.packs.schema import Pack
from castle_env.turns import turns_named
from castle_env.versions import V0, EnvVersion, default_version, find_version

_StoredPack = str | dict[str, Any]  # a generated name, a file beside the config, or the pack itself


@dataclass(frozen=True)
class Game:
    """A game as a command has resolved it."""

    settings: Settings
    version: EnvVersion  # the one that all the runs read, and otherwise the default
    pack_name: str  # a bundled pack's name, a file's path, or else the name that the pack gives itself
    health: int | None  # these two are None where the pack's own hold
    chapters: int | None
    has_runs: bool  # whether any run told its game

    def describe(self) -> str:
        """The line with which a command begins."""
        return self.settings.describe(self.version.name)


class GamesDifferError(CastleError):
    """The runs trained on different games."""

    def __init__(self, part: str, found: str) -> None:
        super().__init__(part, found)
        self.part = part  # the option of `resolve_game` that would settle it
        self.difference = f"the runs trained on different games ({part}: {found})"
        self._advice = f"say which game is meant with {option(part)}"

    def __str__(self) -> str:
        return f"{self.difference}; {self._advice}"


class RunGame(NamedTuple):
    """A run's game. A large pool is slow to make and may not be the one that is played, so only its first pack is."""

    first: Settings
    source: Any  # as `Pool.source`
    version: EnvVersion
    pack_name: str
    health: int | None
    chapters: int | None


class _StoredGame(BaseModel):
    """The section `game` of a run's config.yaml, or its copy in the run's weights."""

    version: str = V0.name  # the first runs name none
    pack: _StoredPack | list[_StoredPack]
    num_players: list[int] | None = None
    characters: list[str] | None = None
    health: int | None = None
    chapters: int | None = None
    signals: int | None = None


def resolve_game(
    policies: Iterable[Any],
    *,
    env: str | None = None,
    pack: PoolSource | None = None,
    players: int | Sequence[int] | None = None,
    characters: str | Sequence[str] | None = None,
    health: int | None = None,
    chapters: int | None = None,
    signals: int | None = None,
    seats: int = 1,
) -> Game:
    """The game that the runs among `policies` trained on. Each option that is not None replaces its part.

    A run plays its own copy of its pack. One that trained on a pool plays the packs of its evaluations. Weights that no
    run wrote tell only `env`. Another `pack` that names its party brings that party and its own difficulty.

    Args:
        policies: Specs and policy objects, each for one seat. A folder of runs stands for them all.
        env: `open` or `private`.
        pack: A bundled pack's name, a YAML file, a loaded pack, a pool's name, or a list of those.
        players: The party's size, or several sizes.
        characters: A fixed party, in seat order.
        health: The starting health.
        chapters: How many chapters are dealt.
        signals: The private game's number of signals.
        seats: How many seats the user has named one by one. The party has that many, unless a run's is larger.

    Raises:
        GamesDifferError: If the runs differ in a part that no option gives. The message asks for that option.
    """
    names = [each for name in map(read_name, policies) for each in name.pool() or [name]]
    paths = [name.path for name in names if name.path]
    runs = {path: game for path in paths if (game := game_of(path))}
    has_runs = bool(runs)
    versions = {path: version for path in paths if (version := runs[path].version if path in runs else _version(path))}
    if env is None:
        env = _agreed("env", {path: version.turns.name for path, version in versions.items()})
    turns = turns_named(env if env is not None else "private" if any(name.is_private for name in names) else "open")

    if pack is None and runs:
        first, *others = runs.values()
        if any(other.source != first.source for other in others):
            _agreed("pack", {path: game.pack_name for path, game in runs.items()})
        pool = load_pool(first.source)
        pack_name = first.pack_name
    else:
        pack = "standard" if pack is None else pack
        pool = load_pool(pack)
        pack_name = os.fspath(pack) if isinstance(pack, str | os.PathLike) else pool.name

    if signals is None and turns.is_private:
        signals = _agreed("signals", {path: game.first.signals for path, game in runs.items() if game.first.is_private})
    if all(each.castle.party for each in pool.packs):
        runs = {path: game for path, game in runs.items() if game.source == pool.source}
    if players is None and characters is None:
        players = _agreed("players", {path: game.first.sizes for path, game in runs.items()})
        if seats > 1 and not (players and (seats < min(players) or players == (seats,))):
            players = min(seats, MAX_PLAYERS)
        else:
            characters = _agreed("characters", {path: _party(game, pool) for path, game in runs.items()})
    if health is None:
        health = _agreed("health", {path: game.health for path, game in runs.items()})
    if chapters is None:
        chapters = _agreed("chapters", {path: game.chapters for path, game in runs.items()})

    settings = Settings(
        turns, pack=pool, num_players=players, characters=characters, health=health, chapters=chapters, signals=signals
    )
    read = {version.name for version in versions.values() if version.turns is turns}
    version = find_version(read.pop()) if len(read) == 1 else default_version(turns, pool)
    return Game(settings, version, pack_name, health, chapters, has_runs)


def run_folder(path: Path) -> Path | None:
    """The run that a folder is, or that a weights file lies in."""
    folder = path.parent if path.suffix == ".safetensors" else path
    return folder if all((folder / name).is_file() for name in RUN_FILES) else None


def game_of(weights: Path) -> RunGame | None:
    """The game that a run, or weights that were copied out of one, trained on."""
    folder = run_folder(weights)
    if not (folder or (origin := read_origin(weights))):
        return None
    file = folder / "config.yaml" if folder else weights
    try:
        # As plain YAML, since a config that names files which have moved no longer loads, though its weights do.
        config = yaml.safe_load(file.read_bytes()) if folder else origin
        stored = _StoredGame.model_validate(config["game"])
        version = find_version(stored.version)
        given = stored.pack
        if isinstance(given, list) or (isinstance(given, str) and len(expand(given) or ()) > 1):
            given = config.get("evaluation", {}).get("pack") or given
        entries = [_stored_pack(each, file.parent) for each in (given if isinstance(given, list) else [given])]
        sources, names, firsts = zip(*entries, strict=True)
        first = Settings(version.turns, pack=firsts[0], **stored.model_dump(exclude={"version", "pack"}))
    except ValidationError as error:
        place = ".".join(map(str, ("game", *error.errors()[0]["loc"])))
        raise CastleError(f"{file}: {place}: {error.errors()[0]['msg']}") from None
    except (OSError, yaml.YAMLError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise CastleError(f"{file}: does not tell the run's game: {error}") from None
    source = list(sources) if isinstance(given, list) else sources[0]
    return RunGame(first, source, version, " + ".join(names), stored.health, stored.chapters)


def _stored_pack(stored: _StoredPack, folder: Path) -> tuple[Pack | str, str, Pack | str]:
    """What `load_pool` takes for it, its name, and its first pack."""
    if isinstance(stored, str) and (generated := expand(stored)):
        return stored, stored, generated[0]
    file = None if isinstance(stored, dict) else folder / stored
    pack = load_pack(file) if file else pack_from_data(stored, "pack")
    name = pack.name.lower().replace(" ", "_")
    is_bundled = name in bundled_packs() and load_pack(name) == pack
    return pack, name if is_bundled else str(file or pack.name), pack


def _version(weights: Path) -> EnvVersion | None:
    with suppress(CastleError):  # which is told when the policy is loaded
        return read_version(weights)
    return None


def _party(game: RunGame, pool: Pool) -> tuple[str, ...] | None:
    """A run's fixed party. One that came with the run's pack stays behind when another pack is played."""
    names = tuple(game.first.arguments()["characters"] or ())
    return None if game.source != pool.source and names == tuple(game.first.pack.castle.party or ()) else names or None


def _agreed(name: str, values: dict[Path, Any]) -> Any:
    """The one value that the runs have for an option, or None if there are no runs."""
    paths = {value: path for path, value in reversed(values.items())}
    if len(paths) > 1:
        found = " and ".join(f"{_words(value)} in {path}" for value, path in reversed(paths.items()))
        raise GamesDifferError(name, found)
    return next(iter(paths), None)


def _words(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return "the default" if value is None else str(value)
