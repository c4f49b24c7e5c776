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
    name: str
    effect: str  # in words
    hands: int


@dataclass(frozen=True)
class Prisoner:
    name: str
    die: tuple[str, ...]
    health: int | None  # None where the observer cannot see this seat's health, items or rolls
    full_health: int
    hands: tuple[ShownItem, ...]
    incoming: tuple[ShownItem, ...]  # sent here in this trade, and not yet taken
    roll: str  # the latest face, or ""
    shielded: bool  # in the round of that roll
    resting: bool
    status: str  # the three above, and more, in words
    you: bool
    asked: bool


@dataclass(frozen=True)
class LegalAction:
    action: int
    name: str
    words: str


@dataclass(frozen=True)
class Scene:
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
    question: str  # or how the game ended
    choices: tuple[LegalAction, ...]
    events: tuple[str, ...]
    outcome: Ending | None
