"""Words for what has happened."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from castle_env.engine.events import LOG_SIZE, Event, Log
from castle_env.packs.codes import FACES, TRAITS
from castle_env.packs.encoding import EncodedPack
from castle_env.plain_text import printable
from castle_env.render.words.cards import fight_terms, listed, need_words

_FALLEN = ("no die falls", "one die falls", "two dice fall")
_OWN = (Event.HURT, Event.HEALED, Event.SHIELDED, Event.STRUCK, Event.EXTRA_DIE, Event.SECOND_CHANCE)
ROLLS = (Event.ROLLED, Event.ROLLED_AND_HIT, Event.KEPT_AND_HIT, Event.ROLLED_AND_COUNTED, Event.KEPT_AND_COUNTED)
_ITEM_VERBS = {Event.DREW: "draws", Event.DISCARDED: "discards", Event.PAID: "pays with"}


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


def seen_by(observer: int | None, entry: LoggedEvent) -> bool:
    """With no observer all is seen, and the wounds themselves say more than where a blow was aimed."""
    if observer is None:
        return entry.event not in (Event.AIMED, Event.MENDED)
    return entry.event != Event.PICKED and (entry.seat == observer or entry.event not in (*_OWN, *ROLLS))


def story(log: Log | None, encoded: EncodedPack, names: Sequence[str], observer: int | None = None) -> tuple[str, ...]:
    """A sentence for each event, or each that one seat of a private game sees. One may only complete the last."""
    entries = [entry for entry in entries_of(log) if seen_by(observer, entry)]
    lines = []
    if log is not None and log["count"] > LOG_SIZE:
        lines.append(f"({log['count'] - LOG_SIZE} earlier events are left out)")
    for last, entry in zip([None, *entries], entries, strict=False):
        if last and (ending := _ending(last, entry, encoded, names)):
            lines[-1] += ending
        elif entry.event in (Event.GAVE, Event.SPENT, *_ITEM_VERBS):
            lines.append(_item_sentence(entry, encoded, names, observer))
        else:
            lines.append(_sentence(entry, encoded, names))
    return tuple(lines)


def _ending(last: LoggedEvent, entry: LoggedEvent, encoded: EncodedPack, names: Sequence[str]) -> str:
    if entry.event == last.event == Event.SIGNALLED:
        return f", {names[entry.seat]} {entry.what}"
    if entry.event == Event.SHIELDED:
        return ", shielded"
    if entry.event == last.event == Event.ENEMY_DIE:
        return f", {TRAITS[entry.what]}"
    ate = last.event == Event.SPENT and encoded.items[last.what].effect == "heal"
    if entry.event == Event.HEALED and entry.seat == last.seat and (ate or last.event == Event.RESTED):
        return f" and gains {entry.amount} health"
    return ""


def _sentence(entry: LoggedEvent, encoded: EncodedPack, names: Sequence[str]) -> str:
    event, seat, what, amount = entry
    who = names[seat]
    sources: Any = encoded.sources
    match event:
        case Event.TURNED:
            return f"{who} turns the card: {printable(encoded.cards[what].name)}"
        case Event.CLEARED:
            return f"Cleared: {printable(encoded.cards[what].name)}"
        case Event.CHOSE:
            return f"{who} chooses: {printable(sources[what].label)}"
        case Event.STEPPED_FORWARD:
            return f"{who} steps forward"
        case Event.HURT:
            return f"{who} loses {amount} health"
        case Event.HEALED:
            return f"{who} gains {amount} health"
        case Event.ENEMY_APPEARED:
            return f"A fight begins for {_named(amount, names)}: {fight_terms(sources[what].fight)}"
        case Event.AIMED:
            size = encoded.record[0]["steps"][what]["amount"]
            among = "the weakest of " * bool(
                encoded.record[0]["steps"][what]["strikes_weakest"] and amount & amount - 1
            )
            return (
                f"{'Healing' if sources[what].heal else 'A blow'} of {size} is aimed at {among}{_named(amount, names)}"
            )
        case Event.TALLY_FAILED:
            return "The tally fails"
        case Event.MENDED:
            return f"{who} is mended"
        case Event.SIGNALLED:
            return f"Signals: {who} {what}"
        case Event.PICKED:
            return f"{_named(amount, names) + ' volunteer' if amount else 'Nobody volunteers'}, and chance picks {who}"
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
        case Event.FALLEN_DIE:
            return f"A fallen die shows {TRAITS[what]}, and {'stands again' if amount else 'stays down'}"
        case Event.TALLYING:
            return f"An attempt at the tally of {sources[what].tally.need}, by {_named(amount, names)}"
        case Event.ROLLED_AND_COUNTED | Event.KEPT_AND_COUNTED:
            verb = "keeps" if event == Event.KEPT_AND_COUNTED else "rolls"
            return f"{who} {verb} {FACES[what]}: it counts {amount or 'for nothing'}"
        case Event.TALLIED:
            return f"The tally is {amount} short" if amount else "The tally is reached"
        case Event.WON:
            return "The last gate opens"
    return f"{who} dies"


def _named(seats: int, names: Sequence[str]) -> str:
    return listed(name for place, name in enumerate(names) if seats >> place & 1)


def _item_sentence(entry: LoggedEvent, encoded: EncodedPack, names: Sequence[str], observer: int | None) -> str:
    item, who = encoded.items[entry.what], names[entry.seat]
    is_known = observer in (None, entry.seat) or (entry.event == Event.GAVE and entry.amount == observer)
    name = printable(item.name) if is_known else "an item"
    if entry.event == Event.GAVE:
        return f"{who} takes {name}" if entry.amount == entry.seat else f"{who} gives {name} to {names[entry.amount]}"
    spends = "uses" if not is_known else "eats" if item.effect == "heal" else "spends"
    return f"{who} {_ITEM_VERBS.get(entry.event, spends)} {name}"
