"""Lays out the table: progress, the card, what the party faces, the events and the question."""

from __future__ import annotations

from collections.abc import Sequence

from castle_env.render.art import ACCENT, BLACK, WHITE
from castle_env.render.picture.canvas import Box, Canvas, Paragraph, fits
from castle_env.render.picture.party import draw_party
from castle_env.render.scene import Scene, ShownCard
from castle_env.render.words.cards import dice_words, need_words

SIZE = (1024, 720)  # multiples of 16, which video encoders want
_PLACE = Box(16, 12, 290, 36)
_PROGRESS = Box(312, 14, 696, 32)
_CARD = Box(16, 60, 384, 408)
_STAGE = Box(416, 60, 592, 196)
_EVENTS = Box(416, 264, 592, 142)
_QUESTION = Box(416, 410, 592, 58)
_PARTY = Box(16, 480, 992, 228)
_EMBLEM = 140
_READABLE = 11


def draw_table(scene: Scene) -> Canvas:
    canvas = Canvas(SIZE)
    canvas.text(_PLACE, 20, Paragraph(scene.place, bold=True), middle=True)
    _draw_progress(canvas, scene)
    if scene.card:
        _draw_card(canvas, scene.card)
    else:
        _draw_card_back(canvas)
    _draw_stage(canvas, scene)
    _draw_events(canvas, scene.events)
    canvas.rectangle(_QUESTION, ACCENT)
    canvas.text(_QUESTION.inset(4).beside(10), 21, Paragraph(scene.question, BLACK, bold=True), middle=True)
    draw_party(canvas, _PARTY, scene.prisoners)
    return canvas


def _draw_progress(canvas: Canvas, scene: Scene) -> None:
    """A castle wall with a merlon for each card, and a tower for the boss."""
    pitch = min(40, _PROGRESS.width // scene.length)
    for number in range(scene.length):
        height = _PROGRESS.height if number == scene.length - 1 else _PROGRESS.height * 5 // 8
        left = _PROGRESS.right - (scene.length - number) * pitch + max(1, pitch // 5)
        merlon = Box(left, _PROGRESS.bottom - height, pitch - max(1, pitch // 5), height)
        if number > scene.cleared:
            canvas.rectangle(merlon if pitch > 6 else merlon.below(height - 4), outline=WHITE)
        else:
            canvas.rectangle(merlon, ACCENT if number == scene.cleared else WHITE)


def _draw_card(canvas: Canvas, card: ShownCard) -> None:
    ink, paper = (WHITE, BLACK) if card.cleared else (BLACK, WHITE)
    canvas.rectangle(_CARD, paper, WHITE)
    canvas.rectangle(_CARD.inset(6), outline=ink, width=2)
    room = _CARD.inset(20)
    if card.cleared:
        canvas.text(room.below(room.height - 18), 14, Paragraph("CLEARED", ACCENT, bold=True), centre=True)
        room = room.first(room.height - 20)
    room = room.below(canvas.text(room.first(70), 28, Paragraph(card.name, ink, bold=True), centre=True) + 10)
    if card.text:
        room = room.below(canvas.text(room.first(128), 19, Paragraph(card.text, ink), centre=True) + 10)
    canvas.rectangle(room.first(2), ink)
    room = room.below(12)
    for most in range(room.height // _READABLE, 1, -1):
        lines = [
            Paragraph(
                "• " * (line.depth % 2 == 0) + line.text, ACCENT if line.current else ink, line.current, line.depth
            )
            for line in card.excerpt(most)
        ]
        if fits(room, _READABLE - 1, *lines):
            break
    canvas.text(room, 20, *lines)


def _draw_card_back(canvas: Canvas) -> None:
    canvas.rectangle(_CARD, outline=WHITE)
    canvas.rectangle(_CARD.inset(6), outline=WHITE, width=2)
    side = _CARD.width * 2 // 3
    canvas.art("door", _CARD.left + (_CARD.width - side) // 2, _CARD.top + (_CARD.height - side) // 2, side)


def _draw_stage(canvas: Canvas, scene: Scene) -> None:
    canvas.rectangle(_STAGE, outline=WHITE)
    canvas.art(scene.situation, _STAGE.left + 14, _STAGE.top + (_STAGE.height - _EMBLEM) // 2, _EMBLEM)
    room = _STAGE.inset(12).beside(_EMBLEM + 18)
    details = [Paragraph(f"{number}. {option}") for number, option in enumerate(scene.options, 1)]
    for item in scene.drawn:
        details += [Paragraph(item.name, bold=True), Paragraph(item.effect, depth=1)]
    dice = scene.enemy or scene.need
    if not details and not dice:
        canvas.text(room, 52 if scene.outcome else 30, Paragraph(scene.headline, bold=True), middle=True, centre=True)
        return
    canvas.text(room.first(30), 22, Paragraph(scene.headline, bold=True), middle=True)
    room = room.below(38)
    if details:
        canvas.text(room, 19, *details)
        return
    caption = dice_words(dice) if scene.enemy else f"needs {need_words(dice)}"
    canvas.text(room.below(room.height - 20), 15, Paragraph(caption))
    _draw_dice(canvas, room.first(room.height - 24), dice)


def _draw_dice(canvas: Canvas, room: Box, faces: Sequence[str]) -> None:
    pitch = next(p for p in range(80, 0, -1) if (room.width // p) * (room.height // p) >= len(faces))
    across = room.width // pitch
    top = room.top + (room.height - -(-len(faces) // across) * pitch) // 2
    for number, face in enumerate(faces):
        canvas.art(face, room.left + number % across * pitch, top + number // across * pitch, pitch * 7 // 8)


def _draw_events(canvas: Canvas, events: Sequence[str]) -> None:
    """The latest events, as many as can be read."""
    for shown in range(min(len(events), _EVENTS.height // _READABLE), 0, -1):
        lines = [Paragraph(event) for event in events[-shown:]]
        if shown < len(events):
            lines.insert(0, Paragraph(f"({len(events) - shown} more before these)"))
        if shown == 1 or fits(_EVENTS, _READABLE + 1, *lines):
            canvas.text(_EVENTS, 17, *lines)
            return
