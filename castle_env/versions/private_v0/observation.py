"""What a seat sees of the private game. Only `_show_own` reads health, hands or rolls, and only the observer's.

What all seats share is worked out once, in a draft. That is in plain units, and has the seats in the table's order.
"""

from typing import Any

import numpy as np

from castle_env.compiler.decorators import compiled, inlined
from castle_env.compiler.records import local_like, prefetch
from castle_env.compiler.vectors import copy, local_copy, scale, widen
from castle_env.engine import actions
from castle_env.engine.bits import deck_size, has, lowest, without_lowest
from castle_env.engine.episode import Episode
from castle_env.engine.fight import mend_amount
from castle_env.engine.state import HANDS, Game, PackRecord, Phase, asked, is_over, seat_after
from castle_env.engine.trade import offered
from castle_env.packs.codes import NO_FACE, TRAIT_COUNT
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.turns.private.steps import asked_seats
from castle_env.versions.private_v0.layout import (
    HEAD_HIGHS,
    HEAD_SCALES,
    HEAD_SIZE,
    NEWS_HIGHS,
    NEWS_SCALES,
    PUBLIC_SIZE,
    SEAT_HIGHS,
    SEAT_SCALES,
)
from castle_env.versions.v0 import observation as open_view
from castle_env.versions.v0 import state as open_state
from castle_env.versions.v0.estimates import Estimates, item_of

View = Any  # LAYOUT.view

_ZEROS = np.zeros(HEAD_SIZE, np.float32)


@inlined
def observe(episode: Episode, pack: PackRecord, estimates: Estimates, seat: int, view: View) -> None:
    draft = local_like(view)
    _show_public(episode, pack, estimates, draft)
    _show_to(episode, pack, estimates, seat, draft, view)


@inlined
def observe_seats(episode: Episode, pack: PackRecord, estimates: Estimates, seats: int, views: Any) -> None:
    draft = local_like(views[0])
    prefetch(views[0])
    _show_public(episode, pack, estimates, draft)
    for place in range(len(views)):
        if place + 1 < len(views):
            prefetch(views[place + 1])
        _show_to(episode, pack, estimates, lowest(seats), draft, views[place])
        seats = without_lowest(seats)


@inlined
def observe_state(episode: Episode, pack: PackRecord, estimates: Estimates, state: Any) -> None:
    open_state.observe_state(episode, pack, estimates, state)
    state.signalling = episode.private.signalling
    answering = _answering(episode)
    for seat in range(MAX_PLAYERS):
        copy(state.seats[seat].values, _ZEROS)
        _show_part_in_step(episode, answering, seat, state.seats[seat])


@inlined
def _show_part_in_step(episode: Episode, answering: int, seat: int, shown: Any) -> None:
    shown.asked = has(answering, seat)
    if episode.private.signals[seat]:
        shown.signal[episode.private.signals[seat] - 1] = 1


@inlined
def _answering(episode: Episode) -> int:
    return 0 if is_over(episode.game) else asked_seats(episode)


@compiled
def _show_public(episode: Episode, pack: PackRecord, estimates: Estimates, draft: View) -> None:
    game, private = episode.game, episode.private
    copy(draft.earlier.values, _ZEROS)
    open_view.show_cards_ahead(game, pack, estimates, draft)
    draft.signalling, draft.signals = private.signalling, private.symbols
    draft.depth, draft.items_left = game.cleared, deck_size(game.item_deck)
    if game.phase == Phase.CHOOSE:
        for option in range(pack.steps[game.step].branch_count):
            draft.closed[option] = not has(private.open_legal, actions.OPTION + option)
    need = open_view.show_step(game, pack, estimates, draft)
    answering = _answering(episode)
    for seat in range(game.size):
        copy(draft.seats[seat].values, _ZEROS)
        open_view.show_in_public(game, estimates, seat, need, draft, draft.seats[seat])
        _show_part_in_step(episode, answering, seat, draft.seats[seat])


@compiled
def _show_to(episode: Episode, pack: PackRecord, estimates: Estimates, observer: int, draft: View, view: View) -> None:
    """Write a whole view, scaled. The draft is left as it was, with nothing of this observer's for the next to see."""
    game, news = episode.game, episode.private.news[observer]
    # The three public fields that `_show_own` may change.
    amount, attempts, enemy_after = draft.amount, draft.attempts, local_copy(draft.enemy_after, TRAIT_COUNT)
    _show_own(game, pack, estimates, observer, draft)
    widen(draft.news.values, news.party)
    for place in range(game.size):
        seat, shown = seat_after(game, observer, place), view.seats[place]
        scale(shown.values, draft.seats[seat].values, SEAT_SCALES, SEAT_HIGHS)
        widen(shown.news.values, news.seats[seat])
        scale(shown.news.values, shown.news.values, NEWS_SCALES, NEWS_HIGHS)
    for place in range(game.size, MAX_PLAYERS):
        copy(view.seats[place].values, _ZEROS)
    scale(view.earlier.values, draft.earlier.values, HEAD_SCALES, HEAD_HIGHS)
    draft.amount, draft.attempts = amount, attempts
    copy(draft.enemy_after, enemy_after)
    for place in range(PUBLIC_SIZE, HEAD_SIZE):
        draft.values[place] = 0


@inlined
def _show_own(game: Game, pack: PackRecord, estimates: Estimates, seat: int, view: View) -> None:
    view.seat[seat] = 1
    open_view.show_in_private(game, pack, estimates, seat, view, view)
    for hand in range(HANDS):
        copy(view.hands[hand].values, item_of(estimates, game.hands[seat, hand]).values)
    is_asked = seat == asked(game)
    item = offered(game, seat) if is_asked else game.inbox[seat, 0]
    copy(view.offered.values, item_of(estimates, item).values)
    if game.phase == Phase.MEND:
        view.amount = mend_amount(game, pack) if lowest(game.mending) == seat else 0
    if is_asked and game.attempts:
        view.attempts = game.attempts
    if is_asked and game.new_face != NO_FACE:
        open_view.show_face(game.new_face, view.new_roll)
