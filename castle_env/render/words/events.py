"""Words for what has happened."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from castle_env.engine.events import LOG_SIZE, Event, Log
from castle_env.packs.codes import FACES, TRAITS
from castle_env.packs.encoding import EncodedPack
from castle_env.plain_text import printable
from castle_env.render.log import ITEM_EVENTS, ROLLS, UNTOLD, LoggedEvent, entries_of, told_to, witnesses
from castle_env.render.scene import Happening
from castle_env.render.words.cards import fight_terms, listed, need_words

_FALLEN = ("no die falls", "one die falls", "two dice fall")
_ITEM_VERBS = {Event.DREW: "draws", Event.DISCARDED: "discards", Event.PAID: "pays with"}


class Narrator:
    """Tells the events of one game, to one seat or to someone who sees the whole table."""

    def __init__(self, encoded: EncodedPack, names: Sequence[str], is_private: bool, observer: int | None) -> None:
        """`names` are the prisoners', by seat. Only a private game has an `observer`."""
        self._encoded, self._names, self._observer = encoded, names, observer
        self._marks_secrets = is_private and observer is None and len(names) > 1

    def story(self, log: Log | None) -> tuple[Happening, ...]:
        """A sentence for each event in the log, oldest first. An event may only complete the last sentence."""
        entries, story = told_to(self._observer, entries_of(log)), []
        if log is not None and log["count"] > LOG_SIZE:
            how_many = log["count"] - LOG_SIZE if self._observer is None else "Some"  # the count has hidden ones too
            story.append(Happening(f"({how_many} earlier events are left out)"))
        for last, entry in zip([None, *entries], entries, strict=False):
            if last and (ending := self._ending(last, entry)):
                story[-1] = replace(story[-1], text=story[-1].text + ending)
                if last.event == Event.RESTED:
                    story[-1] = self._marked(story[-1], entry, "the gain")
                continue
            is_about_an_item = entry.event in ITEM_EVENTS
            text = self._item_sentence(entry) if is_about_an_item else self._sentence(entry)
            happening = Happening(text, is_pick=entry.event == Event.PICKED)
            if entry.event in ROLLS:
                happening = replace(happening, roller=entry.seat, face=FACES[entry.what])
            story.append(self._marked(happening, entry, "which" if is_about_an_item else "this"))
        return tuple(story)

    def _marked(self, happening: Happening, entry: LoggedEvent, secret: str) -> Happening:
        seats = witnesses(entry) if self._marks_secrets else None
        if seats is None or len(seats) == len(self._names):
            return happening
        if not seats or entry.event == Event.PICKED:
            return replace(happening, known_to=(), secrecy="no seat is shown this")
        who = listed(self._names[seat] for seat in seats)
        return replace(happening, known_to=seats, secrecy=f"only {who} {'see' if seats[1:] else 'sees'} {secret}")

    def _ending(self, last: LoggedEvent, entry: LoggedEvent) -> str:
        if entry.event == last.event == Event.SIGNALLED:
            return f", {self._names[entry.seat]} {entry.what}"
        if entry.event == Event.SHIELDED and last.event in ROLLS:
            return ", shielded"
        if entry.event == last.event == Event.ENEMY_DIE:
            return f", {TRAITS[entry.what]}"
        ate = last.event == Event.SPENT and self._encoded.items[last.what].effect == "heal"
        if entry.event == Event.HEALED and entry.seat == last.seat and (ate or last.event == Event.RESTED):
            return f" and gains {entry.amount} health"
        return ""

    def _sentence(self, entry: LoggedEvent) -> str:
        event, seat, what, amount = entry
        who, cards = self._names[seat], self._encoded.cards
        sources: Any = self._encoded.sources
        match event:
            case Event.TURNED:
                return f"{who} turns the card: {printable(cards[what].name)}"
            case Event.CLEARED:
                return f"Cleared: {printable(cards[what].name)}"
            case Event.CHOSE:
                return f"{who} chooses: {printable(sources[what].label)}"
            case Event.STEPPED_FORWARD:
                return f"{who} steps forward"
            case Event.HURT:
                return f"{who} loses {amount} health"
            case Event.HEALED:
                return f"{who} gains {amount} health"
            case Event.ENEMY_APPEARED:
                return f"A fight begins for {self._named(amount)}: {fight_terms(sources[what].fight)}"
            case Event.AIMED:
                step = self._encoded.record[0]["steps"][what]
                among = "the weakest of " if step["strikes_weakest"] and amount.bit_count() > 1 else ""
                aimed = "Healing" if sources[what].heal else "A blow"
                return f"{aimed} of {step['amount']} is aimed at {among}{self._named(amount)}"
            case Event.MENDED:
                return f"{who} is mended"
            case Event.SIGNALLED:
                return f"Signals: {who} {what}"
            case Event.PICKED if amount == UNTOLD:
                return f"Several volunteer, and chance picks {who}"
            case Event.PICKED:
                return (
                    f"{f'{self._named(amount)} volunteer' if amount else 'Nobody volunteers'}, and chance picks {who}"
                )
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
                return f"{who}'s extra die shows {TRAITS[what]}" + ("" if amount == UNTOLD else f": {_FALLEN[amount]}")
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
                return f"An attempt at the tally of {sources[what].tally.need}, by {self._named(amount)}"
            case Event.ROLLED_AND_COUNTED | Event.KEPT_AND_COUNTED:
                verb = "keeps" if event == Event.KEPT_AND_COUNTED else "rolls"
                return f"{who} {verb} {FACES[what]}: it counts {amount or 'for nothing'}"
            case Event.TALLIED if amount == UNTOLD:
                return "The tally is short"
            case Event.TALLIED:
                return f"The tally is {amount} short" if amount else "The tally is reached"
            case Event.TALLY_FAILED:
                return "No attempt is left, so the tally fails"
            case Event.WON:
                return "The last gate opens"
            case Event.LOST:
                return f"{who if self._observer in (None, seat) else 'Another prisoner'} dies"
        return f"{who}: {event.name.lower().replace('_', ' ')}"  # an event that has no words of its own yet

    def _named(self, seats: int) -> str:
        return listed(name for place, name in enumerate(self._names) if seats >> place & 1)

    def _item_sentence(self, entry: LoggedEvent) -> str:
        item, who = self._encoded.items[entry.what], self._names[entry.seat]
        is_known = self._observer in (None, *(witnesses(entry) or ()))
        name = printable(item.name) if is_known else "an item"
        if entry.event == Event.GAVE:
            is_kept = entry.amount == entry.seat
            return f"{who} takes {name}" if is_kept else f"{who} gives {name} to {self._names[entry.amount]}"
        spends = "uses" if not is_known else "eats" if item.effect == "heal" else "spends"
        return f"{who} {_ITEM_VERBS.get(entry.event, spends)} {name}"
