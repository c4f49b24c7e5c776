"""How compiled code finds the pack that a game plays, among the places of a pool."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from castle_env.compiler.decorators import inlined, named_for, pasted
from castle_env.compiler.records import fetch, fetch_start, rows_at
from castle_env.engine.episode import Episode
from castle_env.engine.state import Game, PackRecord
from castle_env.engine.streams import pack_draw
from castle_env.packs.codes import NO_ITEM
from castle_env.versions import EnvVersion

Places = Any  # `Pool.places`, or `EnvVersion.places` where the estimates are needed too

# A large pool does not fit the processor's caches, so a loop over games fetches for the one so many rows ahead.
# Another thread may be changing that game, so a fetcher really reads only the pack's record and its tables' addresses.
LOOK_AHEAD = 2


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


@inlined
def fetch_for_rules(places: Places, episodes: Any, row: int) -> None:
    """In a loop that has come to `row`, start fetching what the rules will read of a later game's pack."""
    if len(places) > 1 and row + LOOK_AHEAD < len(episodes):
        game = episodes[row + LOOK_AHEAD].game
        pack = pack_of(places, game)
        fetch_start(pack)
        fetch_start(pack.cards[0])
        fetch_start(pack.steps[max(game.step - 3, 0)])  # a card's rows lie together
        fetch_start(pack.boss_slots)  # and the item deck's, which follow
        fetch(pack.characters[0])
        fetch(pack.items[game.hands[0, 0]])


@cache
def view_fetcher(version: EnvVersion) -> Callable[..., None]:
    """As `fetch_for_rules`, for a loop that observes. Where the estimates lie must be fetched before they can be."""
    fetch_estimates = version.observer.fetch

    @named_for(version.name, inlined)
    def fetch_for_views(places: Places, episodes: Any, row: int) -> None:
        if len(places) > 1 and row + 2 * LOOK_AHEAD < len(episodes):
            later = episodes[row + 2 * LOOK_AHEAD].game
            fetch_start(estimates_of(places, later))
            pack = pack_of(places, later)
            fetch_start(pack)
            fetch_start(pack.boss_slots)
            fetch(pack.steps[later.step])
            fetch(pack.items[NO_ITEM])
            game = episodes[row + LOOK_AHEAD].game
            fetch_estimates(game, pack_of(places, game), estimates_of(places, game))

    return fetch_for_views
