"""The artwork, as a few shapes in a square of 100 units. The picture rasterises it, and the page makes SVG of it."""

from __future__ import annotations

import math
from typing import Literal, NamedTuple

BLACK, WHITE, GREY, ACCENT = "#0c0c0c", "#f4f4f4", "#a6a6a6", "#e8452c"
SIDE = 100


class Polygon(NamedTuple):
    """A filled shape. Later ones are drawn over earlier ones."""

    points: tuple[tuple[float, float], ...]
    ink: Literal["fore", "back", "accent"] = "fore"


Points = tuple[tuple[float, float], ...]


def _path(*numbers: float) -> Points:
    return tuple(zip(numbers[::2], numbers[1::2], strict=True))


def _mirrored(*numbers: float) -> Points:
    """A left half, and its reflection."""
    return _path(*numbers) + _flipped(_path(*numbers))[::-1]


def _flipped(points: Points) -> Points:
    return tuple((SIDE - x, y) for x, y in points)


def _pair(points: Points, ink: Literal["fore", "back", "accent"] = "fore") -> list[Polygon]:
    return [Polygon(points, ink), Polygon(_flipped(points), ink)]


def _arc(x: float, y: float, radius: float, start: int = 0, stop: int = 360) -> Points:
    turns = map(math.radians, range(start, stop + 1, 10))
    return tuple((round(x + radius * math.cos(turn), 1), round(y + radius * math.sin(turn), 1)) for turn in turns)


def _box(left: float, top: float, right: float, bottom: float) -> Points:
    return _path(left, top, right, top, right, bottom, left, bottom)


def _arch(radius: float, bottom: float = 98) -> Points:
    return (*_arc(50, 44, radius, 180, 360), (50 + radius, bottom), (50 - radius, bottom))


def _wedge(x: float, y: float, degrees: float, length: float, spread: float) -> Points:
    edges = (math.radians(degrees + side * spread) for side in (-1, 1))
    return ((x, y), *((round(x + length * math.cos(e), 1), round(y + length * math.sin(e), 1)) for e in edges))


def _moved(shapes: list[Polygon], scale: float, right: float, down: float) -> list[Polygon]:
    def move(points: Points) -> Points:
        return tuple((round(x * scale + right, 1), round(y * scale + down, 1)) for x, y in points)

    return [Polygon(move(shape.points), shape.ink) for shape in shapes]


_GATE = [
    Polygon(_arch(42)),
    *(Polygon(_wedge(50, 44, degrees, 45, 1.3), "back") for degrees in range(180, 361, 30)),
    *(Polygon(_box(0, top, 100, top + 1.6), "back") for top in (61, 79)),
    Polygon(_arch(30, 100), "back"),
]
_TRAITS = {
    "might": [  # a hammer
        Polygon(_mirrored(44, 12, 30, 12, 12, 6, 12, 50, 30, 44, 42, 44, 42, 84, 37, 96)),
    ],
    "cunning": [  # an eye
        Polygon(_arc(50, 76, 55, 210, 330) + _arc(50, 24, 55, 30, 150)),
        Polygon(_arc(50, 50, 21), "back"),
        Polygon(_mirrored(50, 31, 42, 50, 50, 69)),
    ],
    "wisdom": [  # a star
        Polygon(_mirrored(50, 0, 37, 37, 0, 50, 37, 63, 50, 100)),
    ],
}
_DIE = Polygon(_mirrored(12, 0, 4, 4, 0, 12, 0, 88, 4, 96, 12, 100))
_SHIELD = _mirrored(50, 2, 32, 11, 10, 13, 11, 50, 24, 78, 50, 98)


def _face(*symbols: list[Polygon]) -> list[Polygon]:
    swapped: dict[str, Literal["fore", "back"]] = {"fore": "back", "back": "fore"}
    return [_DIE, *(Polygon(shape.points, swapped[shape.ink]) for symbol in symbols for shape in symbol)]


def _double(symbol: list[Polygon]) -> list[Polygon]:
    """Both symbols stand on a shield, which is what a double gives its roller."""
    shield = Polygon(_mirrored(50, 5, 6, 9, 6, 56, 18, 79, 50, 96), "back")
    return [_DIE, shield, *_moved(symbol, 0.42, 11, 14), *_moved(symbol, 0.42, 44, 38)]


_SHOULDERS = Polygon(_mirrored(50, 72, 36, 73, 10, 84, 3, 100))
_HEAD = [_SHOULDERS, Polygon(_arc(50, 52, 28), "back"), Polygon(_arc(50, 52, 24))]
_EYES = _pair(_arc(41, 51, 3.5), "back")
_MOUTH = Polygon(_box(43, 64, 57, 66.5), "back")
# Each of the standard six has its own. A pack's own characters take those that are free.
_PORTRAITS = {
    "abbot": [  # a mitre and a stole
        *_HEAD, *_EYES, _MOUTH,
        Polygon(_box(20, 22, 80, 42), "back"),
        Polygon(_mirrored(50, 0, 32, 14, 26, 27, 29, 39)),
        Polygon(_box(47, 10, 53, 36), "accent"), Polygon(_box(39, 18, 61, 24), "accent"),
        *_pair(_path(28, 77, 37, 80, 39, 100, 29, 100), "accent"),
    ],
    "cook": [  # a tall hat, a moustache and a neckerchief
        *_HEAD, *_EYES,
        Polygon(_box(20, 22, 80, 43), "back"),
        *_pair(_arc(29, 17, 13)), Polygon(_arc(50, 14, 14)), Polygon(_box(28, 18, 72, 40)),
        Polygon(_box(28, 31, 72, 33), "back"),
        *_pair(_path(50, 59, 41, 59, 31, 63, 37, 68, 50, 64), "back"),
        Polygon(_mirrored(50, 81, 33, 76, 38, 86, 50, 98), "accent"),
    ],
    "miller": [  # a cap that hangs to one side, and an ear of wheat in the mouth
        *_HEAD, *_EYES, _MOUTH,
        Polygon(_path(23, 42, 28, 22, 46, 9, 68, 9, 87, 24, 92, 50, 79, 34, 77, 42)),
        Polygon(_box(22, 41, 78, 44), "back"),
        Polygon(_box(24, 32, 76, 37), "back"), Polygon(_path(92, 48, 98, 66, 84, 66), "accent"),
        Polygon(_path(44, 64, 44, 67, 16, 70, 16, 68), "accent"),
        Polygon(_path(20, 69, 12, 62, 0, 68, 11, 76), "accent"),
        *(Polygon(_arc(50, top, 2.5), "back") for top in (86, 95)),
    ],
    "smith": [  # a bare head, heavy brows and a great beard
        Polygon(_mirrored(50, 62, 26, 64, 3, 74, 0, 100)),
        Polygon(_arc(50, 38, 33), "back"), Polygon(_arc(50, 38, 28)),
        *_pair(_path(30, 28, 47, 34, 46, 38, 29, 33), "back"), *_pair(_arc(39, 41, 3.2), "back"),
        Polygon(_mirrored(50, 56, 18, 46, 20, 74, 34, 92, 50, 100), "back"),
        Polygon(_mirrored(50, 50, 36, 53, 22, 44, 24, 72, 36, 88, 50, 96), "accent"),
        Polygon(_mirrored(50, 60, 41, 61, 43, 66), "back"),
    ],
    "tailor": [  # a needle through a bun, and spectacles
        *_HEAD, _MOUTH,
        Polygon(_path(18, 20, 84, 3, 85, 7)),
        Polygon(_arc(50, 14, 12), "accent"),
        Polygon(_arc(50, 50, 27, 180, 360) + _path(64, 40, 50, 32, 36, 40), "accent"),
        *_pair(_arc(39, 52, 9), "back"), *_pair(_arc(39, 52, 6)), *_pair(_arc(39, 52, 2.5), "back"),
        Polygon(_box(46, 50, 54, 53), "back"),
        *(Polygon(_box(left, 89, left + 7, 92), "back") for left in range(16, 80, 12)),
    ],
    "tanner": [  # a broad hat, and a cloth against the smell
        *_HEAD, *_EYES,
        Polygon(_box(0, 22, 100, 45), "back"),
        Polygon(_mirrored(50, 12, 34, 8, 29, 31, 0, 36, 8, 42)),
        Polygon(_mirrored(50, 25, 30, 25, 29, 31), "back"),
        Polygon(_mirrored(50, 56, 25, 58, 30, 76, 50, 94), "accent"),
    ],
}  # fmt: skip
PORTRAITS = tuple(_PORTRAITS)

ART: dict[str, list[Polygon]] = {
    **{trait: _face(_moved(symbol, 0.72, 14, 14)) for trait, symbol in _TRAITS.items()},
    **{f"double {trait}": _double(symbol) for trait, symbol in _TRAITS.items()},
    "double": _double([Polygon(_arc(50, 50, 40))]),
    **_PORTRAITS,
    "hidden": [  # a padlock
        Polygon(_arc(50, 34, 28, 180, 360) + _path(78, 50, 22, 50)),
        Polygon(_arc(50, 34, 16, 180, 360) + _path(66, 50, 34, 50), "back"),
        Polygon(_box(12, 46, 88, 98)),
        Polygon(_mirrored(50, 58, 42, 66, 47, 72, 45, 88), "back"),
    ],
    "shield": [Polygon(_SHIELD), Polygon(_mirrored(50, 22, 45, 40, 26, 45, 45, 50, 50, 80), "back")],
    "rest": [Polygon(_arc(50, 50, 44)), Polygon(_arc(68, 38, 36), "back")],
    "door": [
        *_GATE,
        Polygon(_arch(27)),
        *(Polygon(_box(left, 14, left + 1.5, 100), "back") for left in (35, 49.2, 63.5)),
        *(Polygon(_box(22, top, 78, top + 3), "back") for top in (38, 82)),
        Polygon(_arc(57, 58, 6), "accent"),
        Polygon(_path(55, 58, 59, 58, 62, 74, 52, 74), "accent"),
    ],
    "fight": [
        *_pair(_path(30, 40, 12, 34, 3, 19, 9, 1, 13, 17, 22, 24, 38, 25)),
        Polygon(_mirrored(50, 20, 34, 23, 22, 36, 19, 54, 28, 68, 33, 88, 42, 98)),
        *_pair(_path(26, 42, 46, 53, 41, 60, 30, 56), "back"),
        *_pair(_path(32, 49, 41, 54, 39, 57, 33, 55), "accent"),
        Polygon(_mirrored(50, 59, 45, 69), "back"),
        Polygon(_mirrored(50, 80, 46, 74, 41, 85, 35, 72, 38, 91, 43, 87, 46, 93, 50, 87), "back"),
    ],
    "test": [
        *(Polygon(_box(16, top, 84, top + 7)) for top in (2, 91)),
        Polygon(_mirrored(23, 12, 26, 32, 45, 50, 26, 68, 23, 88)),
        Polygon(_mirrored(28, 16, 31, 30, 49, 50, 31, 70, 28, 84), "back"),
        Polygon(_mirrored(34, 29, 49, 46, 49, 68, 32, 82), "accent"),
    ],
    "choice": [
        Polygon(_mirrored(50, 0, 45, 7, 45, 90, 26, 99)),
        Polygon(_path(16, 13, 72, 13, 72, 35, 16, 35, 2, 24)),
        Polygon(_path(28, 44, 84, 44, 98, 55, 84, 66, 28, 66), "accent"),
        Polygon(_box(20, 22.5, 62, 25.5), "back"),
        Polygon(_box(38, 53.5, 80, 56.5), "back"),
    ],
    "trade": [
        Polygon(_mirrored(22, 18, 10, 26, 5, 44, 5, 88)),
        Polygon(_box(0, 46, 100, 50), "back"),
        *_pair(_box(23, 10, 26, 92), "back"),
        Polygon(_mirrored(39, 38, 39, 62, 50, 70), "accent"),
        Polygon(_mirrored(50, 46, 46, 50, 48.5, 53, 47, 61), "back"),
    ],
    "peril": [
        Polygon(_path(8, 98, 8, 78, 24, 30, 34, 78, 50, 40, 66, 78, 76, 30, 92, 78, 92, 98)),
        Polygon(_arc(50, 23, 9, -30, 210) + _path(50, 2), "accent"),
        Polygon(_box(0, 84, 100, 87), "back"),
    ],
    "won": [
        *_GATE,
        *(Polygon(_wedge(50, 76, degrees, 26 + 26 * math.sin(math.radians(degrees - 180)) ** 6, 4), "accent")
          for degrees in range(198, 343, 24)),
        Polygon(_arc(50, 76, 16, 180, 360), "back"),
        Polygon(_arc(50, 76, 13, 180, 360), "accent"),
        Polygon(_mirrored(45, 79, 26, 98)),
    ],
    "lost": [
        Polygon(_arc(50, 42, 38, 140, 400) + _path(71, 74, 69, 94, 31, 94, 29, 74)),
        *_pair(_arc(34, 49, 11), "back"),
        Polygon(_mirrored(50, 58, 44, 72), "back"),
        *(Polygon(_box(left, 81, left + 2.5, 96), "back") for left in (39, 48.8, 58.5)),
        Polygon(_path(56, 4, 62, 5, 56, 17, 62, 24, 51, 36, 55, 25, 50, 18), "accent"),
    ],
}  # fmt: skip
ART["truncated"] = ART["test"]
