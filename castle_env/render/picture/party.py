"""Draws a panel for each prisoner."""

from __future__ import annotations

from castle_env.render.art import ACCENT, BLACK, GREY, WHITE
from castle_env.render.picture.canvas import Box, Canvas, Paragraph, fits
from castle_env.render.scene import Prisoner, Scene
from castle_env.render.words.cards import counted

_GAP = 10
_PORTRAIT = 52
_FACE = 26
_PIP = 7  # the narrowest pitch at which health is drawn point by point
_WIDE = 440  # from this width on, a panel has its private side beside its public one


def draw_party(canvas: Canvas, room: Box, scene: Scene) -> None:
    """Share `room` among the prisoners. In a private game, a padlock marks the side that only its owner sees."""
    pitch = (room.width + _GAP) // len(scene.prisoners)
    for seat, prisoner in enumerate(scene.prisoners):
        panel = Box(room.left + seat * pitch, room.top, pitch - _GAP, room.height)
        canvas.rectangle(panel, outline=ACCENT if prisoner.asked else WHITE, width=4 if prisoner.asked else 1)
        inside = panel.inset(9)
        if panel.width >= _WIDE:
            public, own = inside._replace(width=inside.width * 9 // 20), inside.beside(inside.width * 9 // 20 + 16)
        else:
            public, own = inside.first(_PORTRAIT + _FACE + 30), inside.below(_PORTRAIT + _FACE + 35)
            canvas.rectangle(inside.below(public.height + 1).first(1), GREY)
        _draw_public_side(canvas, public, prisoner)
        _draw_own_side(canvas, own, prisoner, scene.is_private and len(scene.prisoners) > 1)


def _draw_public_side(canvas: Canvas, room: Box, prisoner: Prisoner) -> None:
    face = min(room.width // len(prisoner.die) - 3, room.height // 5 + 5)
    head = room.first(min(room.height - face - 30, room.width * 3 // 5))
    name = Paragraph(prisoner.name, ACCENT if prisoner.asked else WHITE, bold=True)
    side = min(head.height, head.width // 2)
    if fits(head.beside(side + 8).below(18), 10, name):  # a long name takes the portrait's place
        canvas.art("lost" if prisoner.health == 0 else prisoner.portrait, head.left, head.bottom - side, side)
        head = head.beside(side + 8)
    head = head.below(max(0, head.height - 80) // 2).first(min(head.height, 80))
    taken = canvas.text(head.first(head.height - 18), 24, name)
    canvas.text(head.below(taken).first(18), 14, Paragraph(prisoner.agent, GREY))
    for place, each in enumerate(prisoner.die):
        canvas.art(each, room.left + place * (face + 3), room.bottom - face - 26, face, GREY)
    _draw_notes(canvas, room.below(room.height - 22), prisoner)


def _draw_notes(canvas: Canvas, room: Box, prisoner: Prisoner) -> None:
    for badge in ["YOU"] * prisoner.you + [f"signal {prisoner.signal}"] * bool(prisoner.signal):
        box = Box(room.left, room.top + 1, 18 + 7 * len(badge), 20)
        canvas.rectangle(box, WHITE)
        canvas.text(box, 13, Paragraph(badge, BLACK, bold=True), middle=True, centre=True)
        room = room.beside(box.width + 5)
    if prisoner.resting:
        canvas.art("rest", room.left, room.top + 1, 20, ACCENT)
        canvas.text(room.beside(22), 14, Paragraph("rests"), middle=True)
    elif prisoner.bystander:
        canvas.text(room, 14, Paragraph("not fighting", GREY), middle=True)


def _draw_own_side(canvas: Canvas, room: Box, prisoner: Prisoner, is_secret: bool) -> None:
    if prisoner.health is None:
        side = min(56, room.height - 28)
        canvas.art(
            "hidden", room.left + (room.width - side) // 2, room.top + (room.height - side - 24) // 2, side, GREY
        )
        words = Paragraph("health, hands and rolls are hidden", GREY)
        canvas.text(room.below((room.height + side - 16) // 2).first(20), 13, words, centre=True)
        return
    if is_secret:
        canvas.art("hidden", room.left, room.top, 13, GREY)
        canvas.text(room.beside(17).first(15), 12, Paragraph(f"only {prisoner.agent} sees this side", GREY))
        room = room.below(17)
    _draw_health(canvas, room.first(20), prisoner.health, prisoner.full_health)
    room = room.below(24)
    if prisoner.roll:
        side = min(76, room.height // 2 + 4, room.width // 4)
        canvas.art(prisoner.roll, room.right - side, room.top, side)
        if prisoner.shielded:
            canvas.art("shield", room.right - side // 2 - 12, room.top + side + 2, 24, ACCENT)
        room = room._replace(width=room.width - side - 5)
    _draw_hands(canvas, room, prisoner)


def _draw_health(canvas: Canvas, room: Box, health: int, full: int) -> None:
    colour = ACCENT if health * 3 <= full else WHITE
    canvas.text(room._replace(width=56), 15, Paragraph(f"{health}/{full}", colour, bold=True), middle=True)
    bar = room.beside(58).below(2).first(16)
    pitch = min(24, bar.width // full)
    if pitch < _PIP:
        canvas.rectangle(bar, outline=WHITE)
        if health:
            canvas.rectangle(bar._replace(width=max(2, bar.width * health // full)), colour)
        return
    for point in range(full):
        pip = Box(bar.left + point * pitch, bar.top, pitch - 3, bar.height)
        canvas.rectangle(*((pip, colour) if point < health else (pip.below(pip.height - 2), WHITE)))


def _draw_hands(canvas: Canvas, room: Box, prisoner: Prisoner) -> None:
    """As much about the items as can be read: what they do, their names alone, or just a count of those on the way."""
    names = [Paragraph(item.name, bold=True) for item in prisoner.hands]
    told = [line for item in prisoner.hands for line in (Paragraph(item.name, bold=True), Paragraph(item.effect))]
    sent = [Paragraph(f"is sent {item.name}", ACCENT) for item in prisoner.incoming]
    count = [Paragraph(f"is sent {counted(len(sent), 'item')}", ACCENT)] if sent else []
    lines = next((form for form in (told + sent, names + sent) if fits(room, 11, *form)), names + count)
    canvas.text(room, 18, *lines or [Paragraph("empty hands", GREY)])
