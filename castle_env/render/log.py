"""Reads the engine's log of events, and says how much of it each seat of a private game may be told.

A seat is told its own rolls, wounds and items, and what its observation counts as news. It is not told anything from
which it could work out more of another seat's side than its observation shows.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from castle_env.engine.events import LOG_SIZE, Event, Log

ROLLS = (Event.ROLLED, Event.ROLLED_AND_HIT, Event.KEPT_AND_HIT, Event.ROLLED_AND_COUNTED, Event.KEPT_AND_COUNTED)
ITEM_EVENTS = (Event.DREW, Event.GAVE, Event.SPENT, Event.DISCARDED, Event.PAID)
UNTOLD = -1  # in place of an amount that the observer may not know

# Told to every seat. An event that is in none of these lists is told only to the seat that it happens to.
_PUBLIC = (
    *(Event.TURNED, Event.CLEARED, Event.CHOSE, Event.STEPPED_FORWARD, Event.ENEMY_APPEARED, Event.RESTED),
    *(Event.ROUND_BEGAN, Event.ENEMY_FELL, Event.TESTED, Event.PASSED, Event.FAILED, Event.WON, Event.LOST),
    *(Event.AIMED, Event.MENDED, Event.TALLYING, Event.TALLIED, Event.TALLY_FAILED, Event.SIGNALLED, *ITEM_EVENTS),
)
# Set beside the dice that are left, the enemy's own rolls would give away how many the others hit.
_OF_THE_ENEMY = (Event.ENEMY_DIE, Event.FALLEN_DIE)
# Whether a roll stayed open for a while depends on whether the earlier seats' rolls left anything to hit.
_KEPT = (Event.KEPT_AND_HIT, Event.KEPT_AND_COUNTED)
# The wounds themselves say more than where a blow was aimed.
_ONLY_FOR_SEATS = (Event.AIMED, Event.MENDED)


class LoggedEvent(NamedTuple):
    """An entry of the log. `engine/events.py` says what the last two hold."""

    event: Event
    seat: int
    what: int
    amount: int


def entries_of(log: Log | None) -> list[LoggedEvent]:
    """The log's entries, oldest first."""
    if log is None:
        return []
    count = int(log["count"])
    kept = log["entries"][[place % LOG_SIZE for place in range(max(0, count - LOG_SIZE), count)]]
    return [LoggedEvent(Event(event), *rest) for event, *rest in kept[list(LoggedEvent._fields)].tolist()]


def witnesses(entry: LoggedEvent) -> tuple[int, ...] | None:
    """The only seats that learn of an event, or which item it was about. None if all do."""
    if entry.event == Event.GAVE:
        return tuple(sorted({entry.seat, entry.amount}))
    if entry.event in _OF_THE_ENEMY:
        return ()
    if entry.event == Event.PICKED:
        # Answers are secret, but a seat can tell if it passed and was picked, or volunteered and was not.
        volunteers = [seat for seat in range(entry.amount.bit_length()) if entry.amount >> seat & 1]
        return tuple(seat for seat in volunteers if seat != entry.seat) if entry.amount else (entry.seat,)
    return None if entry.event in _PUBLIC and entry.event not in ITEM_EVENTS else (entry.seat,)


def told_to(observer: int | None, entries: Sequence[LoggedEvent]) -> list[LoggedEvent]:
    """The entries that a seat is told, with what it may not know taken out. With no observer, nothing is secret."""
    if observer is None:
        return [entry for entry in entries if entry.event not in _ONLY_FOR_SEATS]
    told: list[LoggedEvent] = []
    for entry in entries:
        if entry.event in _KEPT or (entry.event not in _PUBLIC and observer not in (witnesses(entry) or ())):
            continue
        # A shield comes before the extra die or after it, by whether the roll stayed open.
        goes_earlier = entry.event == Event.SHIELDED and bool(told) and told[-1].event == Event.EXTRA_DIE
        told.insert(len(told) - goes_earlier, _without_secrets(entry))
    return told


def _without_secrets(entry: LoggedEvent) -> LoggedEvent:
    """How many dice a roll fells depends on the rolls before it, and a tally's gap on all of them."""
    if entry.event in ROLLS:
        return entry._replace(event=Event.ROLLED, amount=0)
    if entry.event in (Event.EXTRA_DIE, Event.TALLIED, Event.PICKED) and (
        entry.amount or entry.event == Event.EXTRA_DIE
    ):
        return entry._replace(amount=UNTOLD)
    return entry
