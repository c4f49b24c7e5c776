"""The table in few words. With the rulebook, it says all that the seat's observation does, in any version.

A `Scene` already leaves out the other seats' secrets. Whatever is read from the record here is public, but for what
stands under `_is_open`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from castle_env.engine.actions import OPTION
from castle_env.engine.state import Phase
from castle_env.games import Batch
from castle_env.packs.codes import BETWEEN_CARDS, FACES, TRAITS
from castle_env.render.prompts.news import news_words
from castle_env.render.prompts.rulebook import card_in_a_line
from castle_env.render.scene import Prisoner, Scene, ShownItem
from castle_env.render.words.cards import counted, dice_words

_TALLYING = Phase.TALLY_ROLL, Phase.TALLY_REROLL, Phase.TALLY_STRIKE


def table_of(game: Batch, scene: Scene, seat: int) -> str:
    """The table of a batch's only game, for the seat whose `scene` this is."""
    return "\n".join(filter(None, _Table(game, scene, seat).lines()))


class _Table:
    def __init__(self, one: Batch, scene: Scene, seat: int) -> None:
        self._scene, self._seat, self._names = scene, seat, [prisoner.name for prisoner in scene.prisoners]
        self._game, self._encoded, self._is_open = one.games[0], one.settings.encoded, not scene.is_private
        self._private: Any = None if self._is_open else one.episodes[0]["private"]
        self._pack = self._encoded.record[0]
        self._step = self._pack["steps"][self._game["step"]]

    def lines(self) -> Iterator[str]:
        """What changes least comes first, so that one prompt shares as long a beginning with the next as it can."""
        yield self._chapters_gone()
        yield self._items_gone()
        yield f"{self._scene.place}."
        if self._game["step"] != BETWEEN_CARDS:
            yield card_in_a_line(self._encoded, int(self._step["card"]), int(self._game["step"]))
        yield from self._fight()
        yield from self._tally()
        yield from self._tests()
        yield from self._sharing()
        yield from map(self._prisoner, range(len(self._names)), self._scene.prisoners)
        if not self._is_open:
            yield news_words(self._private["news"][self._seat], self._names)
        yield from self._question()

    def _chapters_gone(self) -> str:
        if not (self._encoded.pack.castle.shuffle and self._game["chapter_deck"].any()):
            return ""  # the place in the castle says what comes next
        slots = self._pack["chapter_slots"][: self._pack["chapter_count"]]
        return _labelled("Chapters turned", (f"C{card + 1}" for card in _gone(slots, self._game["chapter_deck"])), " ")

    def _items_gone(self) -> str:
        slots = self._pack["item_slots"]
        gone = _gone(slots[: np.count_nonzero(slots)], self._game["item_deck"])
        if self._is_open:
            return _labelled("Items drawn", (f"I{item}" for item in gone), " ")
        return f"Items drawn: {len(gone)} of {np.count_nonzero(slots)}" if gone else ""

    def _fight(self) -> Iterator[str]:
        if self._game["fighters"]:
            yield f"Enemy dice: {dice_words(self._scene.enemy) or 'none'}"
            if self._is_open and self._game["to_draw"]:
                yield f"Fallen dice that may rise: {self._game['to_draw']}"

    def _tally(self) -> Iterator[str]:
        game = self._game
        if game["tally_rollers"]:
            # Once an attempt has fallen short, a private seat is not told by how much until the next begins.
            missing = f"{game['tally_missing']} missing, " * (self._is_open or game["phase"] in _TALLYING)
            left = counted(game["tally_attempts"], "attempt")
            yield f"Tally by {', '.join(self._named(game['tally_rollers']))}: {missing}{left} left"

    def _tests(self) -> Iterator[str]:
        """The tests that are under way, the outermost first."""
        game = self._game
        for level in range(self._step["level"] + (game["attempts"] > 0)):
            roller = int(game["roller"][level])
            knows_attempts = level == self._step["level"] and (self._is_open or roller == self._seat)
            left = f": {counted(game['attempts'], 'attempt')} left" * bool(knows_attempts)
            yield f"Test by {', then '.join([self._names[roller], *self._named(game['to_roll'][level])])}{left}"

    def _sharing(self) -> Iterator[str]:
        if count := np.count_nonzero(self._game["drawn"]):
            yield f"To share out: {_names(self._scene.drawn) or counted(int(count), 'item')}"

    def _prisoner(self, seat: int, prisoner: Prisoner) -> str:
        game, is_seen = self._game, prisoner.health is not None
        notes = [
            f"health {prisoner.health if is_seen else 'hidden'}/{prisoner.full_health}",
            "YOU" * (seat == int(game["you"])),
            prisoner.status,
        ]
        if is_seen and prisoner.asked and game["new_face"]:
            notes.append(f"new roll {FACES[game['new_face']]}")
        menders = _bits(game["mending"])
        if not self._is_open:
            menders = menders[:1] * bool(is_seen and game["phase"] == Phase.MEND)
        notes.append("yet to mend" * (seat in menders))
        if self._is_open:
            notes += [f"second chance used on {TRAITS[trait]}" for trait in _bits(game["chances_taken"][seat])]
        items = [f"holds {_names(prisoner.hands)}"] * bool(prisoner.hands)
        items += [f"is sent {_names(prisoner.incoming)}"] * bool(prisoner.incoming)
        return f"{prisoner.name}: {'; '.join([', '.join(filter(None, notes)), *items])}"

    def _question(self) -> Iterator[str]:
        scene, own = self._scene, self._names[self._seat]
        asked = [prisoner.name for prisoner in scene.prisoners if prisoner.asked]
        if self._is_open:
            yield _labelled("Asked next", (name for name in self._in_turn() if name not in asked and asked))
        elif len(asked) > 1:
            yield _labelled("Asked at once", asked)
        if scene.prisoners[self._seat].choices or scene.outcome:
            question = scene.question.removeprefix(f"{own}: ")
            yield f"You play {own}. {question[0].upper()}{question[1:]}"
            return
        phase = Phase(self._game["phase"])
        if phase == Phase.CHOOSE and not self._is_open:
            closed = set(range(len(scene.options))) - set(_bits(self._private["open_legal"] >> OPTION))
            yield _labelled("Nobody can pay for option", (str(option + 1) for option in sorted(closed)))
        signals = "signals before " * (not self._is_open and bool(self._private["signalling"]))
        yield f"You play {own}. Waiting for {', '.join(asked)} ({signals}{phase.name.lower().replace('_', ' ')})."

    def _in_turn(self) -> list[str]:
        """The seats that this lap has yet to reach, from the one that is asked."""
        size, first = len(self._names), self._scene.seat or 0
        return [self._names[seat] for seat in sorted(_bits(self._game["waiting"]), key=lambda s: (s - first) % size)]

    def _named(self, seats: int) -> list[str]:
        return [self._names[seat] for seat in _bits(seats)]


def _bits(members: int) -> list[int]:
    return [place for place in range(int(members).bit_length()) if members >> place & 1]


def _gone(slots: Any, deck: Any) -> list[int]:
    """The cards in those slots that a deck, which is a set of bits, no longer has."""
    present = np.unpackbits(np.array(deck, "<i8").view(np.uint8), count=len(slots), bitorder="little")
    return slots[present == 0].tolist()


def _names(items: Sequence[ShownItem]) -> str:
    return ", ".join(item.name for item in items)


def _labelled(label: str, words: Iterable[str], joint: str = ", ") -> str:
    """A line, or none where there are no words."""
    listed = joint.join(words)
    return listed and f"{label}: {listed}"
