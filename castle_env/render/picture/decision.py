"""Draws the question, and the legal actions by number."""

from __future__ import annotations

from collections.abc import Sequence

from castle_env.render.art import ACCENT, BLACK, GREY, WHITE
from castle_env.render.picture.canvas import Box, Canvas, Paragraph, fits
from castle_env.render.scene import LegalAction, Scene

_QUESTION_HEIGHT = 54
_TALLEST_ROW = 116
_OTHER_SEAT_HEIGHT = 18
_NUMBER_WIDTH = 42
_READABLE = 11


def draw_decision(canvas: Canvas, room: Box, scene: Scene, taken: int | None) -> None:
    """Fill `room` with the question and its answers. The action `taken`, if any, is lit."""
    canvas.rectangle(room, outline=ACCENT)
    canvas.rectangle(room.first(_QUESTION_HEIGHT), ACCENT)
    question = Paragraph(scene.question, BLACK, bold=True)
    canvas.text(room.first(_QUESTION_HEIGHT).inset(4).beside(4), 19, question, middle=True)
    room = room.below(_QUESTION_HEIGHT).inset(6)
    if others := _other_seats(scene):
        height = _OTHER_SEAT_HEIGHT * len(others)
        canvas.text(room.below(room.height - height), 14, *others)
        room = room.first(room.height - height - 4)
    if scene.choices:
        _draw_choices(canvas, room, scene.choices, taken)
    else:
        side = min(room.width, room.height) * 4 // 5
        left, top = room.left + (room.width - side) // 2, room.top + (room.height - side) // 2
        canvas.art(scene.situation, left, top, side)


def _other_seats(scene: Scene) -> list[Paragraph]:
    """In a simultaneous step: what the others have answered, or may."""
    lines = []
    for seat, prisoner in enumerate(scene.prisoners):
        if prisoner.answer:
            lines.append(f"{prisoner.agent} answered {prisoner.answer}, in secret")
        elif prisoner.choices and seat != scene.seat:
            lines.append(f"{prisoner.agent} answers too: {', '.join(str(each.action) for each in prisoner.choices)}")
    return [Paragraph(line, GREY) for line in lines]


def _draw_choices(canvas: Canvas, room: Box, choices: Sequence[LegalAction], taken: int | None) -> None:
    pitch = min(_TALLEST_ROW, room.height // len(choices))
    for place, choice in enumerate(choices):
        row = Box(room.left, room.top + place * pitch, room.width, pitch - (4 if pitch > 30 else 1))
        ink, paper = (BLACK, WHITE) if choice.action == taken else (WHITE, BLACK)
        canvas.rectangle(row, paper, GREY if pitch > 30 else None)
        number = Paragraph(str(choice.action), ACCENT, bold=True)
        canvas.text(row._replace(width=_NUMBER_WIDTH), 22, number, middle=True, centre=True)
        # Where room is short, an action's words go before its name. Where they are too long, its name stands alone.
        words, name = Paragraph(choice.words, ink, bold=True), Paragraph(choice.name, ink)
        beside = row._replace(width=row.width - 4).beside(_NUMBER_WIDTH + 2)
        lines = next((form for form in ([words, name], [words]) if fits(beside, _READABLE, *form)), [name])
        canvas.text(beside, 20 if pitch > 80 else 16, *lines, middle=True)
