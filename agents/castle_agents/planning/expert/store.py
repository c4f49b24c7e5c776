"""Finds the expert's weights for a game: those that ship, those of an earlier fit, or a new fit."""

from __future__ import annotations

import threading
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.networks.tensor_file import read_plain_tensors, tensor_bytes
from castle_agents.planning.expert.mind import new_mind
from castle_agents.planning.expert.network import Parameters, compile_network
from castle_agents.planning.rules_digest import game_digest, rules_digest
from castle_env.errors import CastleError
from castle_env.files import cache_folder, write_new
from castle_env.games import Settings
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.packs.pools import Pool

STANDARD = Path(__file__).with_name("standard.safetensors")  # fitted to the standard cards
READER = Path(__file__).with_name("reader.safetensors")  # knows no card, and so serves any pack
FITTING_ROUNDS = 200
_KIND = "expert"
_FIT_VERSION = 4  # raise it with any change to the reader, to what the weights mean, or to how they are fitted

_fitting = threading.Lock()
_unkept: dict[Path, Parameters] = {}  # the fits that could not be written, so that this process needs them only once


class Thinkers:
    """A mind and a network for each set of weights, and for each thread that asks at once. Packs take turns in them."""

    def __init__(self, fitting_rounds: int | None = None) -> None:
        """With 0 rounds, and in any pool, the reader serves as it is."""
        self._fitting_rounds = FITTING_ROUNDS if fitting_rounds is None else fitting_rounds
        self._idle: dict[Path, list[tuple[Any, Any]]] = defaultdict(list)

    def __reduce__(self) -> tuple[Any, ...]:
        return Thinkers, (self._fitting_rounds,)

    def share_out(self, settings: Settings, games: Any) -> Iterator[tuple[NDArray[np.intp], Any, Any]]:
        """Rows of an array of games, with a mind and a network for them. Those of one pack and size stand together."""
        order = np.lexsort([games["size"], games["pack"]])
        is_standard = settings.pool.worked_out(_are_standard)[games["pack"][order]]
        for rows, shipped in ((order[is_standard], STANDARD), (order[~is_standard], READER)):
            if not len(rows):
                continue
            path = shipped
            weights = partial(shipped_weights, shipped)
            if shipped == READER and self._fitting_rounds and not settings.is_of_a_pool:
                path, weights = self._fit_for(settings)
            try:
                thinker = self._idle[path].pop()
            except IndexError:
                thinker = new_mind(), compile_network(weights())
            yield rows, *thinker
            self._idle[path].append(thinker)

    def _fit_for(self, settings: Settings) -> tuple[Path, partial[Parameters]]:
        """Where the fit for these games is kept, and what reads or makes it."""
        games = _games_to_fit(settings)
        path = cache_folder() / "experts" / f"{game_digest(games, _FIT_VERSION, self._fitting_rounds)}.safetensors"
        return path, partial(_fitted, games, self._fitting_rounds, path)


def has_standard_cards(settings: Settings) -> bool:
    """Whether every pack's cards, items and characters do what those of `standard` do."""
    return bool(settings.pool.worked_out(_are_standard).all())


def _are_standard(pool: Pool) -> NDArray[np.bool_]:
    return np.array([encoded.worked_out(rules_digest) == _standard_digest() for encoded in pool.encoded])


@cache
def _standard_digest() -> str:
    return rules_digest(Settings().encoded)


def _games_to_fit(settings: Settings) -> Settings:
    """One fit serves every party, unless the pack names its own and that is the one that plays."""
    own = Settings(pack=settings.pool)
    sizes = None if own.party and own.party == settings.party else range(1, MAX_PLAYERS + 1)
    setup = settings.record[0]
    health = dict(settings.pack.castle.health) | {size: int(setup["health"][size]) for size in settings.sizes}
    return Settings(pack=settings.pool, num_players=sizes, health=health, chapters=int(setup["chapters"]))


def _fitted(games: Settings, rounds: int, path: Path) -> Parameters:
    with _fitting:
        with suppress(CastleError):  # missing or damaged
            return _unkept.get(path) or read_weights(path)
        from castle_agents.planning.expert.fitting import refine  # torch is slow to import

        weights = refine(games, rounds, shipped_weights(READER))
        try:
            write_weights(path, weights, rounds=rounds)
        except CastleError as error:
            _unkept[path] = weights
            warnings.warn(f"{error}. The expert will have to fit itself again next time.", stacklevel=2)
        return weights


@cache
def shipped_weights(path: Path) -> Parameters:
    """STANDARD or READER. They are shared, so leave them as they are."""
    return read_weights(path)


def read_weights(path: Path) -> Parameters:
    """Raises CastleError unless the file is whole."""
    return read_plain_tensors(path, _KIND)


def write_weights(path: Path, weights: Parameters, **details: Any) -> None:
    """`details` say how they were fitted."""
    write_new(path, tensor_bytes(_KIND, weights, details), overwrite=True)
