"""How compiled code finds the pack that a game plays, among the places of a pool."""

from typing import Any

import numpy as np

from castle_env.compiler.decorators import inlined, pasted
from castle_env.compiler.records import rows_at
from castle_env.engine.episode import Episode
from castle_env.engine.state import Game, PackRecord
from castle_env.engine.streams import pack_draw

Places = Any  # `Pool.places`, or `EnvVersion.places` where the estimates are needed too


@inlined
def drawn_pack(places: Places, episode: Episode) -> int:
    """The number of the pack that the episode's seed, index and number draw."""
    draw = pack_draw(episode.seed, episode.index, episode.number)
    first = 0
    last = len(places) - 1
    while first < last:
        middle = (first + last) // 2
        if draw < places[middle].bound:
            last = middle
        else:
            first = middle + 1
    return first


@inlined
def _place_of(places: Places, game: Game) -> Any:
    """A record that comes from a larger pool must not lead to an address that is none."""
    return places[min(np.uint64(game.pack), np.uint64(len(places) - 1))]


@inlined
def pack_of(places: Places, game: Game) -> PackRecord:
    return rows_at(_place_of(places, game).pack)[0]


@pasted
def estimates_of(places: Places, game: Game) -> Any:
    return rows_at(_place_of(places, game).estimates)
