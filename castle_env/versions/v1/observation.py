"""What a seat sees: v0's observer writes its own fields, and this writes the rest.

The rest is written already scaled, since a second pass over it would cost a tenth of a step.
"""

from typing import Any

import numpy as np

from castle_env.compiler.decorators import inlined
from castle_env.compiler.records import fetch, rows_at
from castle_env.compiler.vectors import add, copy, local_copy, subtract
from castle_env.engine.bits import first_slots, has, lowest, nth, without_lowest
from castle_env.engine.episode import Episode
from castle_env.engine.state import Game, PackRecord, Phase, is_trading, seat_after
from castle_env.packs.codes import BETWEEN_CARDS, NO_ITEM
from castle_env.packs.encoding import WORD_BITS
from castle_env.packs.limits import MAX_DRAW, MAX_PLAYERS
from castle_env.versions.v0 import observation as v0
from castle_env.versions.v0.estimates import Estimates
from castle_env.versions.v1.layout import CHAPTER_DECK_SIZE, PILE_SIZE, scales_of

View = Any  # LAYOUT.view
Tables = Any  # ESTIMATES

_ZEROS = np.zeros(PILE_SIZE, np.float32)
_CHANCES = scales_of("more_seats[0].chances_used")[0]
_FALLEN, _MISSING, _ATTEMPTS, _DEPTH = (
    scales_of(field)[0] for field in ("fallen", "tally_missing", "tally_attempts", "depth")
)


@inlined
def observe(episode: Episode, pack: PackRecord, estimates: Estimates, seat: int, view: View) -> None:
    """Write a seat's observation."""
    v0.observe(episode, pack, rows_at(estimates[0].earlier), seat, view.earlier)
    _look_further(episode.game, pack, estimates[0], seat, view)


@inlined
def observe_seats(episode: Episode, pack: PackRecord, estimates: Estimates, seats: int, views: Any) -> None:
    for place in range(len(views)):
        observe(episode, pack, estimates, nth(seats, place), views[place])


@inlined
def observe_state(episode: Episode, pack: PackRecord, estimates: Estimates, state: View) -> None:
    """One seat's observation lacks nothing, so the global state is the first seat's."""
    observe(episode, pack, estimates, 0, state)


@inlined
def fetch_estimates(game: Game, pack: PackRecord, estimates: Estimates) -> None:
    """Start fetching most of what `observe` will read."""
    tables = estimates[0]
    v0.fetch_estimates(game, pack, rows_at(tables.earlier))
    fetch(rows_at(tables.steps)[game.step])
    fetch(rows_at(tables.dice)[0])
    for seat in range(game.size):
        for item in game.hands[seat]:
            fetch(rows_at(tables.piles)[item])
    fetch(rows_at(tables.piles)[NO_ITEM])
    _fetch_slots(game.chapter_deck, rows_at(tables.chapter_slots))
    _fetch_slots(game.item_deck, rows_at(tables.item_slots))


@inlined
def _fetch_slots(deck: Any, slots: Any) -> None:
    fetch(slots[-1])
    gone = first_slots(len(slots) - 1, 0) & ~deck[0]
    while gone:
        fetch(slots[lowest(gone)])
        gone = without_lowest(gone)


@inlined
def _look_further(game: Game, pack: PackRecord, tables: Tables, seat: int, view: View) -> None:
    steps = rows_at(tables.steps)
    only_loot_is_left = is_trading(game) or game.phase == Phase.DRAW_ITEM
    copy(view.terms.values, steps[BETWEEN_CARDS if only_loot_is_left else game.step].terms)
    copy(view.ahead.values, steps[game.step].ahead)
    view.fallen = _FALLEN * np.float32(game.to_draw * (game.fighters != 0) * (game.phase != Phase.ENEMY_DIE))
    view.tally_missing, view.tally_attempts = _MISSING * game.tally_missing, _ATTEMPTS * game.tally_attempts
    view.depth = _DEPTH * game.cleared
    _show_decks(game, tables, view)
    copy(view.drawn.values, rows_at(tables.piles)[game.drawn[1]].values)
    for place in range(MAX_PLAYERS):
        copy(view.more_seats[place].values, _ZEROS)
    for place in range(game.size):
        _show_seat(game, tables, seat_after(game, seat, place), view.more_seats[place])
    if game.tally_rollers or game.mending or _any_chance_taken(game):
        _show_round(game, seat, view)
    if only_loot_is_left:
        _show_trade(game, tables, seat, view)
    step = pack.steps[game.step]
    for level in range(step.level + (game.attempts > 0)):
        _show_test(game, level, seat, view)


@inlined
def _show_decks(game: Game, tables: Tables, view: View) -> None:
    chapters, items = rows_at(tables.chapter_slots), rows_at(tables.item_slots)
    _add_up(game.chapter_deck, chapters, local_copy(chapters[-1].values, CHAPTER_DECK_SIZE), view.chapter_deck)
    _add_up(game.item_deck, items, local_copy(items[-1].values, PILE_SIZE), view.item_deck)


@inlined
def _add_up(deck: Any, slots: Any, total: Any, shown: Any) -> None:
    """The whole deck less the cards that are gone. Every such sum is exact."""
    for word in range((len(slots) + WORD_BITS - 2) // WORD_BITS):
        gone = first_slots(len(slots) - 1, word) & ~deck[word]
        while gone:
            subtract(total, total, slots[np.uint64(word * WORD_BITS + lowest(gone))].values)
            gone = without_lowest(gone)
    copy(shown.values, total)


@inlined
def _show_seat(game: Game, tables: Tables, seat: int, shown: Any) -> None:
    shown.first = seat == 0
    piles = rows_at(tables.piles)
    held = piles[game.hands[seat, 0]].values[-1] + piles[game.hands[seat, 1]].values[-1]
    shown.own_fingerprint = rows_at(tables.dice)[game.character[seat]].fingerprint + held


@inlined
def _any_chance_taken(game: Game) -> bool:
    taken = 0
    for seat in range(MAX_PLAYERS):
        taken |= game.chances_taken[seat]
    return taken != 0


@inlined
def _show_round(game: Game, observer: int, view: View) -> None:
    """What only a tally, a mend or a second chance leaves behind."""
    for place in range(game.size):
        seat, shown = seat_after(game, observer, place), view.more_seats[place]
        shown.tallying, shown.mending = has(game.tally_rollers, seat), has(game.mending, seat)
        shown.chances_used = _CHANCES * game.chances_taken[seat]


@inlined
def _show_trade(game: Game, tables: Tables, observer: int, view: View) -> None:
    for place in range(2, MAX_DRAW):
        add(view.drawn.values, view.drawn.values, rows_at(tables.piles)[game.drawn[place]].values)
    for place in range(game.size):
        for item in game.inbox[seat_after(game, observer, place)]:
            if item == NO_ITEM:
                break
            view.more_seats[place].incoming_fingerprint += rows_at(tables.piles)[item].values[-1]


@inlined
def _show_test(game: Game, level: int, observer: int, view: View) -> None:
    """Add a test that lies inside those shown so far."""
    for place in range(game.size):
        seat, shown = seat_after(game, observer, place), view.more_seats[place]
        shown.roller = shown.roller / 2 + (game.roller[level] == seat)
        shown.yet_to_roll = shown.yet_to_roll / 2 + has(game.to_roll[level], seat)
