"""Counts what happens in public. A seat's counts run from its own last decision, so it misses nothing between two."""

from typing import Any

from castle_env.compiler.decorators import compiled, inlined
from castle_env.engine.bits import has
from castle_env.engine.events import LOG_SIZE, Event, Log
from castle_env.engine.state import Game, PackRecord
from castle_env.packs.codes import Kind
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.turns.private.record import PARTY_NEWS_SIZE, SEAT_NEWS_SIZE, PartyNews, SeatNews

News = Any  # an array of NEWS, by observer

_MOST = 1000  # far above what an observation shows, and far below an overflow


@inlined
def forget(news: News, observers: int) -> None:
    for observer in range(MAX_PLAYERS):
        if has(observers, observer):
            own = news[observer]
            for seat in range(MAX_PLAYERS):
                for place in range(SEAT_NEWS_SIZE):
                    own.seats[seat, place] = 0
            for place in range(PARTY_NEWS_SIZE):
                own.party[place] = 0


@inlined
def _of_seat(news: News, seat: int, place: int, amount: int) -> None:
    for observer in range(MAX_PLAYERS):
        news[observer].seats[seat, place] = min(news[observer].seats[seat, place] + amount, _MOST)


@inlined
def _of_party(news: News, place: int) -> None:
    for observer in range(MAX_PLAYERS):
        news[observer].party[place] = min(news[observer].party[place] + 1, _MOST)


@compiled
def take_note(news: News, game: Game, pack: PackRecord, log: Log, first: int) -> None:
    """Count the log's entries from `first` on. Rolls, wounds and the names of items are left out."""
    for number in range(max(first, log.count - LOG_SIZE), log.count):
        entry = log.entries[number % LOG_SIZE]
        event, seat = entry.event, entry.seat
        if event == Event.AIMED:
            step = pack.steps[entry.what]
            place = SeatNews.TENDED.value if step.kind == Kind.HEAL else SeatNews.THREATENED.value
            for target in range(game.size):
                _of_seat(news, target, place, step.amount * has(entry.amount, target))
        elif event == Event.ROUND_BEGAN:
            _of_party(news, PartyNews.ROUNDS.value)
        elif event == Event.RESTED:
            _of_seat(news, seat, SeatNews.RESTED.value, 1)
        elif event == Event.CLEARED:
            _of_party(news, PartyNews.CLEARED.value)
        elif event == Event.ENEMY_FELL:
            _of_party(news, PartyNews.ENEMIES.value)
        elif event == Event.CHOSE:
            _of_party(news, PartyNews.CHOSE + entry.amount)
        elif event == Event.STEPPED_FORWARD or event == Event.MENDED:
            _of_seat(news, seat, SeatNews.CHOSEN.value, 1)
        elif event == Event.PASSED:
            _of_seat(news, seat, SeatNews.PASSED.value, 1)
        elif event == Event.FAILED:
            _of_seat(news, seat, SeatNews.FAILED.value, 1)
        elif event == Event.TALLIED:
            place = SeatNews.FAILED.value if entry.amount else SeatNews.PASSED.value
            for roller in range(game.size):
                _of_seat(news, roller, place, 1 * has(entry.what, roller))
        elif event == Event.SPENT:
            _of_seat(news, seat, SeatNews.USED.value, 1)
        elif event == Event.PAID or event == Event.DISCARDED:
            _of_seat(news, seat, SeatNews.GAVE_UP.value, 1)
        elif event == Event.GAVE:
            _of_seat(news, seat, SeatNews.GAVE_TO + (entry.amount - seat) % game.size, 1)
