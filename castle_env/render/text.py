"""A scene as plain text, with no colours or cursor movement."""

from __future__ import annotations

import sys
import textwrap
from collections.abc import Iterator

from castle_env.render.scene import Prisoner, Scene, ShownItem
from castle_env.render.words.cards import dice_words, need_words

WIDTH = 100
_BAR = 18


def say(text: str, end: str = "\n") -> None:
    """Print, spelling out whatever the console's encoding lacks."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), end=end, flush=True)


def scene_text(scene: Scene) -> str:
    """What has happened, the table, and the question with its legal actions."""
    choices = [f"  {choice.action:>2} {choice.name}: {choice.words}" for choice in scene.choices]
    return "\n".join([*event_lines(scene), *table_lines(scene), *choices])


def event_lines(scene: Scene) -> list[str]:
    """A line for each thing that has happened since the last action."""
    return [f"* {event}" for event in scene.events]


def table_lines(scene: Scene) -> Iterator[str]:
    """The card, what the party faces, the prisoners and the question."""
    yield f"== {scene.place} ".ljust(WIDTH * 2 // 3, "=")
    if (card := scene.card) and (not card.cleared or scene.outcome):
        yield card.name
        yield from textwrap.wrap(card.text, WIDTH, initial_indent="  ", subsequent_indent="  ")
        for line in card.excerpt():
            yield f"  {'>' if line.current else ' '} {'  ' * line.depth}{line.text}"
        yield ""
    yield from _challenge_lines(scene)
    labels = [f"{prisoner.name} ({prisoner.agent})" for prisoner in scene.prisoners]
    width = max(map(len, labels))
    for label, prisoner in zip(labels, scene.prisoners, strict=True):
        notes = ", ".join(filter(None, ["YOU" * prisoner.you, prisoner.status]))
        yield f"{'>' if prisoner.asked else ' '} {label:<{width}}  {_health(prisoner)}  {notes}".rstrip()
        yield f"      die: {', '.join(prisoner.die)}"
        yield from (f"      holds {_item(item)}" for item in prisoner.hands)
        yield from (f"      is sent {_item(item)}" for item in prisoner.incoming)
    yield ""
    yield scene.question


def brief_lines(scene: Scene) -> Iterator[str]:
    """For someone who has seen the table already: the prisoners in a line, what the party faces, and the question."""
    yield f"== {scene.place}: {' | '.join(map(_in_brief, scene.prisoners))}"
    yield from _challenge_lines(scene)
    yield scene.question


def _challenge_lines(scene: Scene) -> Iterator[str]:
    if scene.enemy:
        yield f"Enemy dice: {dice_words(scene.enemy)}" + (f". {scene.headline}" if scene.situation == "fight" else "")
    if scene.need:
        yield f"{scene.headline}; needs {need_words(scene.need)}"
    yield from (f"Drawn: {_item(item)}" for item in scene.drawn)


def _health(prisoner: Prisoner) -> str:
    if prisoner.health is None:
        return f"[{'hidden':^{_BAR}}]  ?/{prisoner.full_health}"
    filled = -(-_BAR * prisoner.health // prisoner.full_health)
    return f"[{'#' * filled:.<{_BAR}}] {prisoner.health:>2}/{prisoner.full_health}"


def _in_brief(prisoner: Prisoner) -> str:
    health = f"{'?' if prisoner.health is None else prisoner.health}/{prisoner.full_health}"
    notes = [f"signal {prisoner.signal}"] * bool(prisoner.signal) + [item.name for item in prisoner.hands]
    return ", ".join([f"{prisoner.name} {health}", *notes])


def _item(item: ShownItem) -> str:
    return f"{item.name} ({item.effect})"
