"""v0's global state, for centralised critics: the first seat's observation, and the one thing that it lacks."""

from typing import Any

from castle_env.compiler.decorators import inlined
from castle_env.compiler.vectors import scale
from castle_env.engine.episode import Episode
from castle_env.engine.state import HANDS, PackRecord
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.versions.layout import Field, Layout
from castle_env.versions.v0.estimates import Estimates, item_of
from castle_env.versions.v0.layout import FIELDS, ITEM
from castle_env.versions.v0.observation import observe

STATE_FIELDS = [
    Field("table", "The open game's observation for the first seat.", parts=FIELDS),
    Field("hands", "Each later seat's first and second item.", parts=ITEM, repeats=HANDS * (MAX_PLAYERS - 1)),
]
STATE = Layout(STATE_FIELDS)
_ITEM_SCALES = 1 / Layout(ITEM).units
_ITEM_HIGHS = Layout(ITEM).highs


@inlined
def observe_state(episode: Episode, pack: PackRecord, estimates: Estimates, state: Any) -> None:
    observe(episode, pack, estimates, 0, state.table)
    for seat in range(1, MAX_PLAYERS):
        for hand in range(HANDS):
            shown = state.hands[(seat - 1) * HANDS + hand].values
            item = item_of(estimates, episode.game.hands[seat, hand]).values
            scale(shown, item, _ITEM_SCALES, _ITEM_HIGHS)
