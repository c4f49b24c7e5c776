"""Finds the expert's weights for a game: those that ship, those of an earlier fit, or a new fit."""

from __future__ import annotations

import hashlib
import json
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from castle_agents.planning.expert.network import Parameters, shapes_for
from castle_agents.policies.tensor_file import read_tensors, write_tensors
from castle_env.errors import CastleError
from castle_env.files import cache_folder, writing
from castle_env.games import Settings
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.versions import V0

SHIPPED = Path(__file__).with_name("standard.safetensors")
FIT_SECONDS = 140
_KIND = "expert"
_FEATURES_VERSION = 1  # raise it with any change to what the weights mean
_ROUNDS_A_CARD = 100
_PROSE = {"name", "text", "label"}


def is_shipped(settings: Settings) -> bool:
    """Whether the expert can play all of these games without first fitting itself."""
    first, setup = Settings(), settings.record[0]
    healths = all(setup["health"][size] == first.record[0]["health"][size] for size in settings.sizes)
    return healths and setup["chapters"] == first.record[0]["chapters"] and _rules(settings) == _rules(first)


def weights_for(settings: Settings, length: int, size: int, health: int) -> Parameters:
    """For the games of a pack with this many cards, prisoners and health. A position may outlive its settings' own."""
    games = games_to_fit(settings, length, size, health)
    if is_shipped(games):
        return read_weights(SHIPPED, games)
    path = cache_folder() / "experts" / f"{_digest(games)}.safetensors"
    with suppress(CastleError):  # missing or damaged
        return read_weights(path, games)
    from castle_agents.planning.expert.fitting import fit  # torch is slow to import

    start = read_weights(SHIPPED, Settings()) if _rules(games) == _rules(Settings()) else None
    weights = fit(games, _ROUNDS_A_CARD * length, seconds=FIT_SECONDS, start=start)
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        write_weights(path, games, weights)
    except CastleError as error:
        warnings.warn(f"{error}. The expert will have to fit itself again next time.", stacklevel=2)
    return weights


def games_to_fit(settings: Settings, length: int, size: int, health: int) -> Settings:
    """One fit serves every party, unless the pack names its own and that is the one that plays."""
    pack = settings.pack
    own = Settings(pack=pack)
    sizes = None if own.party and own.party == settings.party else range(1, MAX_PLAYERS + 1)
    chapters = length - 1 - (pack.start is not None)
    changed_health = None if pack.castle.health[size] == health else health
    return Settings(pack=pack, num_players=sizes, chapters=chapters, health=changed_health)


def read_weights(path: Path, games: Settings) -> Parameters:
    weights = read_tensors(path, _KIND).arrays
    if {name: array.shape for name, array in weights.items()} != shapes_for(games.encoded):
        raise CastleError(f"{path}: does not hold the expert's network for the pack {games.pack.name!r}")
    return weights


def write_weights(path: Path, games: Settings, weights: Parameters, **details: Any) -> None:
    write_tensors(path, _KIND, V0, weights, {"games": _digest(games), **details})


def _rules(settings: Settings) -> Any:
    """The pack without its words, so that a new name or text needs no new fit."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(part) for key, part in value.items() if key not in _PROSE}
        return [plain(part) for part in value] if isinstance(value, list) else value

    return plain(settings.pack.model_dump(mode="json", exclude_defaults=True))


def _digest(games: Settings) -> str:
    return hashlib.sha256(json.dumps([_FEATURES_VERSION, _rules(games), games.arguments()]).encode()).hexdigest()[:32]
