"""The table at one moment, in plain values. Text, pictures, the replay page and `castle play` all draw from this.

Every string is already printable: control characters in a pack's names are spelled out.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Ending = Literal["won", "lost", "truncated"]
Situation = Literal["door", "fight", "test", "choice", "trade", "peril", "won", "lost", "truncated"]


@dataclass(frozen=True)
class Line:
    """A step of a card, or the head of an option or a test's outcome."""

    text: str
    depth: int = 0
    current: bool = False


@dataclass(frozen=True)
class ShownCard:
    """A card that lies face up. One that is `cleared` stays in view until the next is turned."""

    name: str
    text: str
    lines: tuple[Line, ...] = ()
    cleared: bool = False

    def excerpt(self, most: int = 40) -> tuple[Line, ...]:
        """All of the lines, or where they are too many, those around the current one and a count of the rest."""
        if len(self.lines) <= most:
            return self.lines
        current = next((place for place, line in enumerate(self.lines) if line.current), 0)
        first = max(0, min(current - most // 3, len(self.lines) - most + 1))
        shown = self.lines[first : first + most - 1]
        return (*shown, Line(f"(lines {first + 1} to {first + len(shown)} of {len(self.lines)})", 1))


@dataclass(frozen=True)
class ShownItem:
    """An item, with its effect in words."""

    name: str
    effect: str
    hands: int


@dataclass(frozen=True)
class LegalAction:
    """An answer to the question, by its number, by its name, and in words."""

    action: int
    name: str
    words: str
    # What on the table it is about: card, option-N, hand-N, offered, seat-N or die-TRAIT. A page makes them buttons.
    targets: tuple[str, ...] = ()


@dataclass(frozen=True)
class Prisoner:
    """One seat, or as much of it as the observer sees."""

    name: str
    agent: str  # as the PettingZoo envs call the seat
    portrait: str  # a name in `art.ART`
    die: tuple[str, ...]
    health: int | None  # None where the observer cannot see this seat's health, items or rolls
    full_health: int
    hands: tuple[ShownItem, ...]
    incoming: tuple[ShownItem, ...]  # sent here in this trade, and not yet taken
    roll: str  # the latest face, or ""
    shielded: bool  # in the round of that roll
    resting: bool
    bystander: bool  # a fight goes on without it
    signal: int  # the symbol that it last showed, or 0
    status: str  # the five above, in words
    you: bool
    asked: bool
    choices: tuple[LegalAction, ...]  # while it has yet to answer
    answer: str  # the name of the action that it gave, in a simultaneous step that others have yet to answer


@dataclass(frozen=True)
class Happening:
    """One sentence of the story."""

    text: str
    # Where the whole of a private game is shown: the only seats that learn all of this, and that in words.
    known_to: tuple[int, ...] | None = None
    secrecy: str = ""
    # Where it tells of a roll.
    roller: int | None = None
    face: str = ""
    is_pick: bool = False  # it tells of chance picking a seat for a team decision

    def is_hidden_from(self, seat: int) -> bool:
        """Whether the seat misses any of it."""
        return self.known_to is not None and seat not in self.known_to


@dataclass(frozen=True)
class Scene:
    """Everything that is drawn or told of one step."""

    step: int | None  # actions taken so far, as a recording counts them. A bare position has no count
    is_private: bool
    observer: int | None  # the one seat whose view this is, or None for the whole table
    situation: Situation
    headline: str
    place: str
    cleared: int
    length: int
    card: ShownCard | None  # None while nothing is face up
    enemy: tuple[str, ...]  # a trait for each die
    need: tuple[str, ...]
    options: tuple[str, ...]
    drawn: tuple[ShownItem, ...]
    prisoners: tuple[Prisoner, ...]
    seat: int | None  # to whom the question is put
    question: str  # or how the game ended, or who is waited for
    happenings: tuple[Happening, ...]  # since the last action
    outcome: Ending | None

    @property
    def choices(self) -> tuple[LegalAction, ...]:
        """The answers to the question."""
        return () if self.seat is None else self.prisoners[self.seat].choices

    @property
    def events(self) -> tuple[str, ...]:
        """The sentences of `happenings`."""
        return tuple(happening.text for happening in self.happenings)
