"""What a seat sees of the private game. Only `_show_own` reads health, hands or rolls, and only the observer's."""

from typing import Any

from castle_env.compiler.decorators import compiled, inlined
from castle_env.compiler.vectors import copy, scale, widen
from castle_env.engine import actions
from castle_env.engine.bits import deck_size, has, lowest, nth
from castle_env.engine.episode import Episode
from castle_env.engine.fight import mend_amount
from castle_env.engine.state import HANDS, Game, PackRecord, Phase, asked, is_over, seat_after
from castle_env.engine.trade import offered
from castle_env.packs.codes import NO_FACE
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.turns.private.record import MAX_SIGNALS
from castle_env.turns.private.steps import asked_seats
from castle_env.versions.private_v0.layout import HIGHS, OBSERVATION_SIZE, PUBLIC_SIZE, SCALES
from castle_env.versions.v0 import observation as open_view
from castle_env.versions.v0 import state as open_state
from castle_env.versions.v0.estimates import Estimates

View = Any  # LAYOUT.view


@inlined
def observe(episode: Episode, pack: PackRecord, estimates: Estimates, seat: int, view: View) -> None:
    _show_to(episode, pack, estimates, seat, _show_public(episode, pack, estimates, view), view)
    scale(view.values, view.values, SCALES, HIGHS)


@inlined
def observe_seats(episode: Episode, pack: PackRecord, estimates: Estimates, seats: int, views: Any) -> None:
    need, public = _show_public(episode, pack, estimates, views[0]), views[0].values
    for seat in range(1, len(views)):
        values = views[seat].values
        for place in range(PUBLIC_SIZE):
            values[place] = public[place]
    for seat in range(len(views)):
        _show_to(episode, pack, estimates, nth(seats, seat), need, views[seat])
    for seat in range(len(views)):
        scale(views[seat].values, views[seat].values, SCALES, HIGHS)


@inlined
def observe_state(episode: Episode, pack: PackRecord, estimates: Estimates, state: Any) -> None:
    open_state.observe_state(episode, pack, estimates, state)
    private, answering = episode.private, _answering(episode)
    state.signalling = private.signalling
    for seat in range(MAX_PLAYERS):
        state.seats[seat].asked = has(answering, seat)
        for symbol in range(MAX_SIGNALS):
            state.seats[seat].signal[symbol] = private.signals[seat] == symbol + 1


@inlined
def _answering(episode: Episode) -> int:
    return 0 if is_over(episode.game) else asked_seats(episode)


@compiled
def _show_public(episode: Episode, pack: PackRecord, estimates: Estimates, view: View) -> int:
    """Returns what a roll must show to do any good now."""
    game, private, values = episode.game, episode.private, view.values
    for place in range(PUBLIC_SIZE):
        values[place] = 0
    open_view.show_cards_ahead(game, pack, estimates, view)
    view.signalling, view.signals = private.signalling, private.symbols
    view.depth, view.items_left = game.cleared, deck_size(game.item_deck)
    if game.phase == Phase.CHOOSE:
        for option in range(pack.steps[game.step].branch_count):
            view.closed[option] = not has(private.open_legal, actions.OPTION + option)
    return open_view.show_step(game, pack, estimates, view)


@compiled
def _show_to(episode: Episode, pack: PackRecord, estimates: Estimates, observer: int, need: int, view: View) -> None:
    """Add all that depends on the observer to a view that holds the public part."""
    game, private, values = episode.game, episode.private, view.values
    for place in range(PUBLIC_SIZE, OBSERVATION_SIZE):
        values[place] = 0
    _show_own(game, pack, estimates, observer, view)
    news, answering = private.news[observer], _answering(episode)
    widen(view.news.values, news.party)
    for place in range(game.size):
        seat, shown = seat_after(game, observer, place), view.seats[place]
        open_view.show_in_public(game, estimates, seat, need, view, shown)
        shown.asked = has(answering, seat)
        if private.signals[seat]:
            shown.signal[private.signals[seat] - 1] = 1
        widen(shown.news.values, news.seats[seat])


@inlined
def _show_own(game: Game, pack: PackRecord, estimates: Estimates, seat: int, view: View) -> None:
    view.seat[seat] = 1
    open_view.show_in_private(game, pack, estimates, seat, view, view)
    for hand in range(HANDS):
        copy(view.hands[hand].values, estimates[game.hands[seat, hand]].item)
    is_asked = seat == asked(game)
    item = offered(game, seat) if is_asked else game.inbox[seat, 0]
    copy(view.offered.values, estimates[item].item)
    if game.phase == Phase.MEND:
        view.amount = mend_amount(game, pack) if lowest(game.mending) == seat else 0
    if is_asked and game.attempts:
        view.attempts = game.attempts
    if is_asked and game.new_face != NO_FACE:
        open_view.show_face(game.new_face, view.new_roll)
