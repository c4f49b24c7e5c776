"""Lays out the table: progress, the card, what the party faces, the decision, the events and the prisoners."""

from __future__ import annotations

from collections.abc import Sequence

from castle_env.render.art import ACCENT, BLACK, GREY, WHITE
from castle_env.render.picture.canvas import Box, Canvas, Paragraph, fits
from castle_env.render.picture.decision import draw_decision
from castle_env.render.picture.party import draw_party
from castle_env.render.scene import Happening, Scene, ShownCard
from castle_env.render.words.cards import dice_words, need_words

SIZE = (1024, 720)  # multiples of 16, which video encoders want
_STEP = Box(12, 8, 130, 34)
_PLACE = Box(146, 8, 300, 34)
_PROGRESS = Box(452, 10, 560, 28)
_CARD = Box(12, 48, 316, 420)
_STAGE = Box(338, 48, 674, 116)
_EVENTS = Box(338, 172, 322, 296)
_DECISION = Box(668, 172, 344, 296)
_PARTY = Box(12, 476, 1000, 236)
_EMBLEM = 96
_SMALLEST_ILLUSTRATION = 64
_LEGEND = ("might", "cunning", "wisdom", "double")
_LEGEND_HEIGHT = 50
_READABLE = 11


def draw_table(scene: Scene, taken: int | None = None) -> Canvas:
    """The picture of a scene. The action `taken`, if one is given, is lit among the legal ones."""
    canvas = Canvas(SIZE)
    canvas.text(
        _STEP, 21, Paragraph("Position" if scene.step is None else f"Step {scene.step}", ACCENT, bold=True), middle=True
    )
    seen_by = "" if scene.observer is None else f", as {scene.prisoners[scene.observer].agent} sees it"
    canvas.text(_PLACE, 19, Paragraph(scene.place + seen_by, bold=True), middle=True)
    _draw_progress(canvas, scene)
    if scene.card:
        _draw_card(canvas, scene.card, "door" if scene.card.cleared else scene.situation)
    else:
        _draw_card_back(canvas)
    _draw_stage(canvas, scene)
    _draw_events(canvas, scene.happenings)
    draw_decision(canvas, _DECISION, scene, taken)
    draw_party(canvas, _PARTY, scene)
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


def _draw_card(canvas: Canvas, card: ShownCard, emblem: str) -> None:
    """The emblem fills whatever room the words leave."""
    ink, paper = (WHITE, BLACK) if card.cleared else (BLACK, WHITE)
    canvas.rectangle(_CARD, paper, WHITE)
    canvas.rectangle(_CARD.inset(6), outline=ink, width=2)
    room = _CARD.inset(18)
    if card.cleared:
        canvas.text(room.below(room.height - 18), 14, Paragraph("CLEARED", ACCENT, bold=True), centre=True)
        room = room.first(room.height - 20)
    room = room.below(canvas.text(room.first(64), 26, Paragraph(card.name, ink, bold=True), centre=True) + 10)
    if card.text:
        room = room.below(canvas.text(room.first(140), 17, Paragraph(card.text, ink), centre=True) + 10)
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
    room = room.below(canvas.text(room, 18, *lines) + 10)
    if (side := min(room.height, room.width * 2 // 3)) >= _SMALLEST_ILLUSTRATION:
        canvas.art(emblem, room.left + (room.width - side) // 2, room.top + (room.height - side) // 2, side, ink, paper)


def _draw_card_back(canvas: Canvas) -> None:
    canvas.rectangle(_CARD, outline=WHITE)
    canvas.rectangle(_CARD.inset(6), outline=WHITE, width=2)
    side = _CARD.width * 2 // 3
    canvas.art("door", _CARD.left + (_CARD.width - side) // 2, _CARD.top + (_CARD.height - side) // 2, side)


def _draw_stage(canvas: Canvas, scene: Scene) -> None:
    canvas.rectangle(_STAGE, outline=WHITE)
    room = _STAGE.inset(8).beside(4)
    details = [Paragraph(f"{item.name}: {item.effect}") for item in scene.drawn]
    details += [Paragraph(f"{number}. {option}") for number, option in enumerate(scene.options, 1)]
    dice = scene.enemy or scene.need
    if details or not dice:
        canvas.art(scene.situation, room.left, room.top + (room.height - _EMBLEM) // 2, _EMBLEM)
        headline = Paragraph(scene.headline, bold=True)
        canvas.text(room.beside(_EMBLEM + 18), 20 if details else 36, headline, *details, middle=True)
        return
    caption = dice_words(dice) if scene.enemy else f"needs {need_words(dice)}"
    words = room._replace(width=room.width * 2 // 5)
    canvas.text(words, 19, Paragraph(scene.headline, bold=True), Paragraph(caption), middle=True)
    _draw_dice(canvas, room.beside(words.width + 10), dice)


def _draw_dice(canvas: Canvas, room: Box, faces: Sequence[str]) -> None:
    pitch = next(p for p in range(96, 0, -1) if (room.width // p) * (room.height // p) >= len(faces))
    across = room.width // pitch
    top = room.top + (room.height - -(-len(faces) // across) * pitch) // 2
    for number, face in enumerate(faces):
        canvas.art(face, room.left + number % across * pitch, top + number // across * pitch, pitch * 7 // 8)


def _draw_events(canvas: Canvas, happenings: Sequence[Happening]) -> None:
    """The latest events, as many as can be read. What some seat does not see is grey, and says who does."""
    canvas.text(_EVENTS.first(18), 13, Paragraph("SINCE THE LAST DECISION", GREY, bold=True))
    room = _EVENTS.below(22)
    told = [
        Paragraph(f"{each.text} ({each.secrecy})", GREY) if each.secrecy else Paragraph(each.text)
        for each in happenings
    ]
    lines = [Paragraph("Nothing has happened.", GREY)]
    for shown in range(min(len(told), room.height // _READABLE), 0, -1):
        lines = [Paragraph(f"({len(told) - shown} more before these)")] * (shown < len(told)) + told[-shown:]
        if fits(room, _READABLE, *lines):
            break
    if room.height - canvas.text(room, 18, *lines) > _LEGEND_HEIGHT:
        _draw_legend(canvas, room.below(room.height - _LEGEND_HEIGHT))


def _draw_legend(canvas: Canvas, room: Box) -> None:
    pitch = room.width // len(_LEGEND)
    for place, face in enumerate(_LEGEND):
        cell = Box(room.left + place * pitch, room.top, pitch, room.height)
        canvas.art(face, cell.left + (pitch - 30) // 2, cell.top, 30, GREY)
        canvas.text(cell.below(33), 13, Paragraph(face, GREY), centre=True)
