"""What the replay page and the game in a browser share: their look, their artwork, and a scene as JSON."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from castle_env.games import Settings
from castle_env.packs import schema
from castle_env.plain_text import printable
from castle_env.render import art
from castle_env.render.scene import Scene
from castle_env.render.words.cards import dice_words, need_words

ASSETS = Path(__file__).parent / "assets"
_INKS = f":root {{ --black: {art.BLACK}; --white: {art.WHITE}; --grey: {art.GREY}; --accent: {art.ACCENT}; }}\n"
_RIGHT_TO_LEFT = ("R", "AL")  # Unicode's bidirectional classes


def base_style() -> str:
    """The CSS that every page starts from: inks, type, links, buttons, tables, `.quiet` and `.label`."""
    return _INKS + _read([ASSETS / "base.css"])


def filled_page(template: Path, style: Path, scripts: Iterable[Path], data: dict[str, Any]) -> str:
    """One HTML file that draws the table. Its style and scripts follow the shared ones. They find `data` as `game`."""
    parts = {
        "style": base_style() + _read([ASSETS / "table.css", style]),
        "art": "".join(_symbols()),
        # With no "<" in it, nothing in the data can end its script element.
        "data": json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
        "script": _read([ASSETS / "dom.js", ASSETS / "table.js", *scripts]),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda found: parts[found[1]], _read([template]))


def scene_data(scene: Scene) -> dict[str, Any]:
    """A scene as `table.js` draws it."""
    card = scene.card and replace(scene.card, lines=scene.card.excerpt())
    caption = f"needs {need_words(scene.need)}" if scene.need else dice_words(scene.enemy)
    return asdict(replace(scene, card=card)) | {"caption": caption}


def right_to_left_names(settings: Settings) -> list[str]:
    """The pack's names that a page must isolate, lest they reorder the words and figures around them. Longest first."""
    pack, encoded = settings.pack, settings.encoded
    named: list[schema.Character | schema.Item | schema.Card] = [*pack.cast, *pack.items, *encoded.cards]
    names = [pack.name, *(each.name for each in named)]
    names += [source.label for source in encoded.sources if isinstance(source, schema.Option)]
    found = {name for name in names if any(unicodedata.bidirectional(letter) in _RIGHT_TO_LEFT for letter in name)}
    return sorted(map(printable, found), key=lambda name: (-len(name), name))


def _read(paths: Iterable[Path]) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def _symbols() -> Iterator[str]:
    for name, shapes in art.ART.items():
        yield f'<symbol id="art-{name.replace(" ", "-")}" viewBox="0 0 {art.SIDE} {art.SIDE}">'
        for shape in shapes:
            corners = " ".join(f"{x:g},{y:g}" for x, y in shape.points)
            yield f'<polygon style="fill:var(--{shape.ink})" points="{corners}"/>'
        yield "</symbol>"
