"""Finds the expert's weights for a game: those that ship, those of an earlier fit, or a new fit."""

from __future__ import annotations

import threading
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from castle_agents.networks.tensor_file import read_plain_tensors, tensor_bytes
from castle_agents.planning.expert.network import Parameters, shapes_for
from castle_agents.planning.expert.transfer import transferred
from castle_agents.planning.rules_digest import game_digest, rules_digest
from castle_env.errors import CastleError
from castle_env.files import cache_folder, write_new
from castle_env.games import Settings
from castle_env.packs.limits import MAX_PLAYERS

SHIPPED = Path(__file__).with_name("standard.safetensors")
_KIND = "expert"
_FIT_VERSION = 2  # raise it with any change to what the weights mean, or to how they are fitted
_ROUNDS_A_CARD, _MOST_ROUNDS = 100, 400

_fitting = threading.Lock()
_unkept: dict[Path, Parameters] = {}  # the fits that could not be written, so that this process needs them only once


class Deal(NamedTuple):
    """What a position says of how its game was dealt, which may differ from its settings' way by now."""

    length: int  # cards in the castle
    size: int
    health: int


def is_shipped(settings: Settings) -> bool:
    """Whether the expert can play all of these games without first fitting itself."""
    standard, setup = _standard_game(), settings.record[0]
    healths = all(setup["health"][size] == standard.record[0]["health"][size] for size in settings.sizes)
    same_length = setup["chapters"] == standard.record[0]["chapters"]
    return healths and same_length and rules_digest(settings.encoded) == rules_digest(standard.encoded)


def weights_for(settings: Settings, deal: Deal, rounds: int | None = None) -> Parameters:
    """For such games of the settings' pack. Unless they ship or are kept, they are fitted for so many `rounds`."""
    games = games_to_fit(settings, deal)
    if is_shipped(games):
        return shipped_weights()
    rounds = min(_ROUNDS_A_CARD * deal.length, _MOST_ROUNDS) if rounds is None else rounds
    if not rounds:
        return _first_guess(games)
    path = cache_folder() / "experts" / f"{game_digest(games, _FIT_VERSION, rounds)}.safetensors"
    with _fitting:
        with suppress(CastleError):  # missing or damaged
            return _unkept.get(path) or read_weights(path, games)
        from castle_agents.planning.expert.fitting import fit  # torch is slow to import

        weights = fit(games, rounds, _first_guess(games))
        try:
            write_weights(path, weights, rounds=rounds)
        except CastleError as error:
            _unkept[path] = weights
            warnings.warn(f"{error}. The expert will have to fit itself again next time.", stacklevel=2)
        return weights


def games_to_fit(settings: Settings, deal: Deal) -> Settings:
    """One fit serves every party, unless the pack names its own and that is the one that plays."""
    pack = settings.pack
    own = Settings(pack=pack)
    sizes = None if own.party and own.party == settings.party else range(1, MAX_PLAYERS + 1)
    chapters = deal.length - 1 - (pack.start is not None)
    changed_health = None if pack.castle.health[deal.size] == deal.health else deal.health
    return Settings(pack=pack, num_players=sizes, chapters=chapters, health=changed_health)


@cache
def shipped_weights() -> Parameters:
    """Those for the standard game. They are shared, so leave them as they are."""
    return read_weights(SHIPPED, _standard_game())


def read_weights(path: Path, games: Settings) -> Parameters:
    """Raises CastleError unless the file is whole, and fits the games' pack."""
    weights = read_plain_tensors(path, _KIND)
    if {name: array.shape for name, array in weights.items()} != shapes_for(games.encoded):
        raise CastleError(f"{path}: does not hold the expert's network for the pack {games.pack.name!r}")
    return weights


def write_weights(path: Path, weights: Parameters, **details: Any) -> None:
    """`details` say how they were fitted."""
    write_new(path, tensor_bytes(_KIND, weights, details), overwrite=True)


@cache
def _standard_game() -> Settings:
    return Settings()


def _first_guess(games: Settings) -> Parameters:
    standard = _standard_game().encoded
    if rules_digest(games.encoded) == rules_digest(standard):
        return shipped_weights()
    return transferred(shipped_weights(), standard, games.encoded)
