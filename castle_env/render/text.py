"""A scene as plain text, with no colours or cursor movement."""

from __future__ import annotations

import sys
import textwrap
from collections.abc import Iterator

from castle_env.render.scene import Scene, ShownItem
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
    return [f"* {event}" for event in scene.events]


def table_lines(scene: Scene) -> Iterator[str]:
    yield f"== {scene.place} ".ljust(WIDTH * 2 // 3, "=")
    if (card := scene.card) and (not card.cleared or scene.outcome):
        yield card.name
        yield from textwrap.wrap(card.text, WIDTH, initial_indent="  ", subsequent_indent="  ")
        for line in card.excerpt():
            yield f"  {'>' if line.current else ' '} {'  ' * line.depth}{line.text}"
        yield ""
    if scene.enemy:
        yield f"Enemy dice: {dice_words(scene.enemy)}" + (f". {scene.headline}" if scene.situation == "fight" else "")
    if scene.need:
        yield f"{scene.headline}; needs {need_words(scene.need)}"
    yield from (f"Drawn: {_item(item)}" for item in scene.drawn)
    width = max(len(prisoner.name) for prisoner in scene.prisoners)
    for prisoner in scene.prisoners:
        health = f"[{'hidden':^{_BAR}}]  ?/{prisoner.full_health}"
        if prisoner.health is not None:
            filled = -(-_BAR * prisoner.health // prisoner.full_health)
            health = f"[{'#' * filled:.<{_BAR}}] {prisoner.health:>2}/{prisoner.full_health}"
        notes = ", ".join(filter(None, ["YOU" * prisoner.you, prisoner.status]))
        yield f"{'>' if prisoner.asked else ' '} {prisoner.name:<{width}}  {health}  {notes}".rstrip()
        yield f"      die: {', '.join(prisoner.die)}"
        yield from (f"      holds {_item(item)}" for item in prisoner.hands)
        yield from (f"      is sent {_item(item)}" for item in prisoner.incoming)
    yield ""
    yield scene.question


def _item(item: ShownItem) -> str:
    return f"{item.name} ({item.effect})"
