"""A surface on which text is fitted to a box, so that it cannot run into anything else."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from castle_env.render.art import ACCENT, ART, BLACK, SIDE, WHITE

SMALLEST = 7
_LEADING = 1.25
_OVERSAMPLING = 4
_INDENT = 0.9  # in ems


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    def inset(self, by: int) -> Box:
        return Box(self.left + by, self.top + by, self.width - 2 * by, self.height - 2 * by)

    def below(self, taken: int) -> Box:
        return Box(self.left, self.top + taken, self.width, self.height - taken)

    def beside(self, taken: int) -> Box:
        return Box(self.left + taken, self.top, self.width - taken, self.height)

    def first(self, height: int) -> Box:
        return self._replace(height=height)


class Paragraph(NamedTuple):
    text: str
    colour: str = WHITE
    bold: bool = False
    depth: int = 0


class Canvas:
    def __init__(self, size: tuple[int, int]) -> None:
        self.image = Image.new("RGB", size, BLACK)
        self._draw = ImageDraw.Draw(self.image)
        self.occupied: list[Box] = []  # by text and art
        self.shortened: list[str] = []  # texts that did not fit even at the smallest size

    def rectangle(self, box: Box, fill: str | None = None, outline: str | None = None, width: int = 1) -> None:
        self._draw.rectangle((box.left, box.top, box.right - 1, box.bottom - 1), fill, outline, width)

    def art(self, name: str, left: int, top: int, side: int, fore: str = WHITE, back: str = BLACK) -> None:
        self.image.paste(_sprite(name, side, fore, back), (left, top))
        self.occupied.append(Box(left, top, side, side))

    def text(self, box: Box, size: int, *paragraphs: Paragraph, middle: bool = False, centre: bool = False) -> int:
        """Write at the largest size, up to `size`, at which all of it fits. Returns the height taken."""
        size = next((each for each in range(size, SMALLEST, -1) if fits(box, each, *paragraphs)), SMALLEST)
        rows, pitch = list(_rows(paragraphs, size, box.width)), _pitch(size)
        if len(rows) * pitch > box.height:
            self.shortened.append(paragraphs[-1].text)
            rows = rows[: box.height // pitch]
            rows[-1] = rows[-1]._replace(text=rows[-1].text[:-3] + "…")
        top = box.top + middle * (box.height - len(rows) * pitch) // 2
        for number, row in enumerate(rows):
            mask = _lettering(row.text, size, row.bold)
            left = box.left + (max(0, box.width - mask.width) // 2 if centre else _indent(row.depth, size))
            self.image.paste(row.colour, (left, top + number * pitch), mask)
            self.occupied.append(Box(left, top + number * pitch, mask.width, pitch))
        return len(rows) * pitch


def fits(box: Box, size: int, *paragraphs: Paragraph) -> bool:
    return sum(1 for _ in _rows(paragraphs, size, box.width)) * _pitch(size) <= box.height


def _pitch(size: int) -> int:
    return round(size * _LEADING)


def _indent(depth: int, size: int) -> int:
    return round(depth * size * _INDENT)


def _rows(paragraphs: tuple[Paragraph, ...], size: int, width: int) -> Iterator[Paragraph]:
    for paragraph in paragraphs:
        for line in _wrap(paragraph.text, size, paragraph.bold, width - _indent(paragraph.depth, size) - 2):
            yield paragraph._replace(text=line)


@cache
def _font(size: int, bold: bool) -> ImageFont.FreeTypeFont:
    """Oversampled, since glyphs set at their own small size are spaced to whole pixels."""
    file = Path(__file__).parent / "fonts" / f"DejaVuSerif{'-Bold' * bold}.ttf"
    return ImageFont.truetype(file, size * _OVERSAMPLING, layout_engine=ImageFont.Layout.BASIC)


@lru_cache(maxsize=8192)
def _wrap(text: str, size: int, bold: bool, width: int) -> tuple[str, ...]:
    length, width = _font(size, bold).getlength, width * _OVERSAMPLING
    lines: list[str] = []
    for word in text.split():
        if lines and length(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        elif length(word) <= width:
            lines.append(word)
        else:
            lines.append("")
            for letter in word:
                if length(lines[-1] + letter) > width:
                    lines.append("")
                lines[-1] += letter
    return tuple(lines)


@lru_cache(maxsize=2048)
def _lettering(text: str, size: int, bold: bool) -> Image.Image:
    font = _font(size, bold)
    mask = Image.new("L", (int(font.getlength(text)) + _OVERSAMPLING, _pitch(size) * _OVERSAMPLING))
    ImageDraw.Draw(mask).text((0, size * _OVERSAMPLING), text, 255, font, anchor="ls")
    return mask.reduce(_OVERSAMPLING)


@lru_cache(maxsize=256)
def _sprite(name: str, side: int, fore: str, back: str) -> Image.Image:
    large = side * _OVERSAMPLING
    image = Image.new("RGB", (large, large), back)
    inks = {"fore": fore, "back": back, "accent": ACCENT}
    for shape in ART[name]:
        ImageDraw.Draw(image).polygon([(x * large / SIDE, y * large / SIDE) for x, y in shape.points], inks[shape.ink])
    return image.reduce(_OVERSAMPLING)
