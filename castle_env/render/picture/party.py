"""Draws a panel for each prisoner."""

from __future__ import annotations

from collections.abc import Sequence

from castle_env.render.art import ACCENT, BLACK, WHITE
from castle_env.render.picture.canvas import Box, Canvas, Paragraph, fits
from castle_env.render.scene import Prisoner
from castle_env.render.words.cards import counted

_GAP = 10
_WIDEST = 491
_ICON = 44
_FACE = 28
_FACE_INK = "#a6a6a6"  # dimmer than the face that was rolled
_PIP = 7  # the narrowest pitch at which health is drawn point by point


def draw_party(canvas: Canvas, room: Box, prisoners: Sequence[Prisoner]) -> None:
    pitch = min(_WIDEST + _GAP, (room.width + _GAP) // len(prisoners))
    left = room.left + (room.width + _GAP - pitch * len(prisoners)) // 2
    for seat, prisoner in enumerate(prisoners):
        panel = Box(left + seat * pitch, room.top, pitch - _GAP, room.height)
        canvas.rectangle(panel, outline=ACCENT if prisoner.asked else WHITE, width=4 if prisoner.asked else 1)
        inside = panel.inset(10)
        _draw_head(canvas, inside.first(_ICON), prisoner)
        _draw_die(canvas, inside.below(_ICON + 4), prisoner)
        inside = inside.below(_FACE + 4)
        _draw_health(canvas, inside.below(_ICON + 5).first(20), prisoner)
        _draw_status(canvas, inside.below(_ICON + 28).first(26), prisoner)
        canvas.rectangle(inside.below(_ICON + 57).first(1), WHITE)
        _draw_hands(canvas, inside.below(_ICON + 61), prisoner)


def _draw_head(canvas: Canvas, room: Box, prisoner: Prisoner) -> None:
    name = Paragraph(prisoner.name, ACCENT if prisoner.asked else WHITE, bold=True)
    if prisoner.roll:
        canvas.art(prisoner.roll, room.right - _ICON, room.top, _ICON)
        room = room._replace(width=room.width - _ICON - 4)
    if fits(room.beside(_ICON + 8), 10, name):  # a long name takes the portrait's place
        canvas.art("lost" if prisoner.health == 0 else "prisoner", room.left, room.top, _ICON)
        room = room.beside(_ICON + 8)
    canvas.text(room, 22, name, middle=True)


def _draw_die(canvas: Canvas, room: Box, prisoner: Prisoner) -> None:
    canvas.text(room._replace(width=28, height=_FACE), 13, Paragraph("die"), middle=True)
    for place, face in enumerate(prisoner.die):
        canvas.art(face, room.left + 32 + place * (_FACE + 3), room.top, _FACE, _FACE_INK)


def _draw_health(canvas: Canvas, room: Box, prisoner: Prisoner) -> None:
    if prisoner.health is None:
        canvas.text(room, 15, Paragraph(f"?/{prisoner.full_health}", bold=True), middle=True)
        return
    colour = ACCENT if prisoner.health * 3 <= prisoner.full_health else WHITE
    figure = Paragraph(f"{prisoner.health}/{prisoner.full_health}", colour, bold=True)
    canvas.text(room._replace(width=56), 15, figure, middle=True)
    bar = room.beside(58).below(2).first(16)
    pitch = min(24, bar.width // prisoner.full_health)
    if pitch < _PIP:
        canvas.rectangle(bar, outline=WHITE)
        if prisoner.health:
            canvas.rectangle(bar._replace(width=max(2, bar.width * prisoner.health // prisoner.full_health)), colour)
        return
    for point in range(prisoner.full_health):
        pip = Box(bar.left + point * pitch, bar.top, pitch - 3, bar.height)
        canvas.rectangle(*((pip, colour) if point < prisoner.health else (pip.below(pip.height - 2), WHITE)))


def _draw_status(canvas: Canvas, room: Box, prisoner: Prisoner) -> None:
    if prisoner.you:
        badge = Box(room.left, room.top + 3, 42, 20)
        canvas.rectangle(badge, WHITE)
        canvas.text(badge, 13, Paragraph("YOU", BLACK, bold=True), middle=True, centre=True)
        room = room.beside(48)
    for icon, shown in (("shield", prisoner.shielded), ("rest", prisoner.resting)):
        if shown:
            canvas.art(icon, room.left, room.top + 1, 24, ACCENT)
            room = room.beside(28)
    canvas.text(room, 14, Paragraph(prisoner.status), middle=True)


def _draw_hands(canvas: Canvas, room: Box, prisoner: Prisoner) -> None:
    """As much about the items as can be read: what they do, their names alone, or just a count of those on the way."""
    names = [Paragraph(item.name + " (both hands)" * (item.hands > 1), bold=True) for item in prisoner.hands]
    told = [line for item in prisoner.hands for line in (Paragraph(item.name, bold=True), Paragraph(item.effect))]
    sent = [Paragraph(f"is sent {item.name}", ACCENT) for item in prisoner.incoming]
    count = [Paragraph(f"is sent {counted(len(sent), 'item')}", ACCENT)] if sent else []
    forms = (told + sent, names + sent)
    lines = next((form for form in forms if fits(room, 11, *form)), names + count)
    canvas.text(room, 14, *lines or [Paragraph("hidden hands" if prisoner.health is None else "empty hands")])
