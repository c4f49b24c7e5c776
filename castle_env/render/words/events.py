"""Words for what has happened."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from castle_env.engine.events import LOG_SIZE, Event, Log
from castle_env.packs.codes import FACES, TRAITS
from castle_env.packs.tables import Tables
from castle_env.plain_text import printable
from castle_env.render.words.cards import fight_terms, listed, need_words

_FALLEN = ("no die falls", "one die falls", "two dice fall")


class LoggedEvent(NamedTuple):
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


def story(log: Log | None, tables: Tables, names: Sequence[str]) -> tuple[str, ...]:
    """A sentence for each event. One that only completes the last is joined to it."""
    entries = entries_of(log)
    lines = []
    if log is not None and log["count"] > LOG_SIZE:
        lines.append(f"({log['count'] - LOG_SIZE} earlier events are left out)")
    for last, entry in zip([None, *entries], entries, strict=False):
        if last and (ending := _ending(last, entry, tables)):
            lines[-1] += ending
        else:
            lines.append(_sentence(entry, tables, names))
    return tuple(lines)


def _ending(last: LoggedEvent, entry: LoggedEvent, tables: Tables) -> str:
    if entry.event == Event.SHIELDED:
        return ", shielded"
    if entry.event == last.event == Event.ENEMY_DIE:
        return f", {TRAITS[entry.what]}"
    ate = last.event == Event.SPENT and tables.items[last.what].effect == "heal"
    if entry.event == Event.HEALED and entry.seat == last.seat and (ate or last.event == Event.RESTED):
        return f" and gains {entry.amount} health"
    return ""


def _sentence(entry: LoggedEvent, tables: Tables, names: Sequence[str]) -> str:
    event, seat, what, amount = entry
    who = names[seat]
    sources: Any = tables.sources
    match event:
        case Event.TURNED:
            return f"{who} turns the card: {printable(tables.cards[what].name)}"
        case Event.CLEARED:
            return f"Cleared: {printable(tables.cards[what].name)}"
        case Event.CHOSE:
            return f"{who} chooses: {printable(sources[what].label)}"
        case Event.STEPPED_FORWARD:
            return f"{who} steps forward"
        case Event.HURT:
            return f"{who} loses {amount} health"
        case Event.HEALED:
            return f"{who} gains {amount} health"
        case Event.DREW | Event.GAVE | Event.DISCARDED | Event.PAID | Event.SPENT:
            return _item_sentence(entry, tables, names)
        case Event.ENEMY_APPEARED:
            fighters = listed(name for place, name in enumerate(names) if amount >> place & 1)
            return f"A fight begins for {fighters}: {fight_terms(sources[what].fight)}"
        case Event.ENEMY_DIE:
            return f"The enemy rolls {TRAITS[what]}"
        case Event.TRANSMUTED:
            return f"An enemy die turns from {TRAITS[what]} to {TRAITS[amount]}"
        case Event.RESTED:
            return f"{who} rests"
        case Event.ROUND_BEGAN:
            return "The prisoners attack"
        case Event.ROLLED:
            return f"{who} rolls {FACES[what]}"
        case Event.ROLLED_AND_HIT:
            return f"{who} rolls {FACES[what]}: {_FALLEN[amount]}"
        case Event.KEPT_AND_HIT:
            return f"{who} keeps {FACES[what]}: {_FALLEN[amount]}"
        case Event.SHIELDED:
            return f"{who} is shielded"
        case Event.EXTRA_DIE:
            return f"{who}'s extra die shows {TRAITS[what]}: {_FALLEN[amount]}"
        case Event.SECOND_CHANCE:
            return f"{who} takes a second chance and rolls {FACES[what]}"
        case Event.STRUCK:
            return f"{who} strikes down a {TRAITS[what]} die"
        case Event.ENEMY_FELL:
            return "The enemy falls"
        case Event.TESTED:
            return f"{who} must roll {need_words(sources[what].test.need)}"
        case Event.PASSED:
            return f"{who} passes the test"
        case Event.FAILED:
            return f"{who} fails the test"
        case Event.WON:
            return "The last gate opens"
        case Event.LOST:
            return f"{who} dies"


def _item_sentence(entry: LoggedEvent, tables: Tables, names: Sequence[str]) -> str:
    item, who = tables.items[entry.what], names[entry.seat]
    name = printable(item.name)
    if entry.event == Event.GAVE:
        return f"{who} takes {name}" if entry.amount == entry.seat else f"{who} gives {name} to {names[entry.amount]}"
    verbs = {Event.DREW: "draws", Event.DISCARDED: "discards", Event.PAID: "pays with"}
    return f"{who} {verbs.get(entry.event, 'eats' if item.effect == 'heal' else 'spends')} {name}"
