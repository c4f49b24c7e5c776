"""A review as one HTML page that needs nothing else."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from castle_agents.replay.review import Moment, Review, points
from castle_env.render import art
from castle_env.render.scene import ShownCard
from castle_env.render.words.cards import dice_words, need_words
from castle_env.versions.v0.layout import FIELDS, NAMES, Field

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = ("dom.js", "table.js", "thoughts.js", "timeline.js", "controls.js")
_INKS = f":root {{ --black: {art.BLACK}; --white: {art.WHITE}; --accent: {art.ACCENT}; }}\n"


def page_html(review: Review) -> str:
    parts = {
        "style": _INKS + _asset("page.css"),
        "art": "".join(_symbols()),
        # With no "<" in it, nothing in the data can end its script element.
        "data": json.dumps(_data(review), separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
        "script": "\n".join(map(_asset, _SCRIPTS)),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda found: parts[found[1]], _asset("page.html"))


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _symbols() -> Iterator[str]:
    for name, shapes in art.ART.items():
        yield f'<symbol id="art-{name.replace(" ", "-")}" viewBox="0 0 {art.SIDE} {art.SIDE}">'
        for shape in shapes:
            corners = " ".join(f"{x:g},{y:g}" for x, y in shape.points)
            yield f'<polygon style="fill:var(--{shape.ink})" points="{corners}"/>'
        yield "</symbol>"


def _data(review: Review) -> dict[str, Any]:
    cards: dict[ShownCard, int] = {}  # each is stored once
    places = {name: place for place, name in enumerate(NAMES)}
    moments = [_moment(moment, cards, places) for moment in review.moments]
    return {
        "title": review.title,
        "summary": review.summary,
        "solved": review.solved,
        "mistakes": review.mistakes,
        "cardStarts": review.card_starts,
        "fields": list(zip(NAMES, _meanings(FIELDS), strict=True)),
        "cards": [asdict(card) for card in cards],
        "moments": moments,
    }


def _moment(moment: Moment, cards: dict[ShownCard, int], places: dict[str, int]) -> dict[str, Any]:
    scene, card = moment.scene, moment.scene.card
    shown = card and ShownCard(card.name, card.text, card.excerpt(), card.cleared)
    return {
        **vars(scene),
        "card": None if shown is None else cards.setdefault(shown, len(cards)),
        "caption": f"needs {need_words(scene.need)}" if scene.need else dice_words(scene.enemy),
        "drawn": [asdict(item) for item in scene.drawn],
        "prisoners": [asdict(prisoner) for prisoner in scene.prisoners],
        "choices": [
            asdict(choice)
            | {
                "taken": choice == moment.taken,
                "probability": moment.probabilities.get(choice.name),
                "win": moment.win_after.get(choice.name),
            }
            for choice in scene.choices
        ],
        "value": moment.value,
        "best": {"won": 1, "lost": 0}.get(scene.outcome or "", moment.best),
        "cost": moment.cost,
        "costWords": points(moment.cost) if moment.cost else "",
        "observation": {places[name]: value for name, value in moment.fields().items()},
    }


def _meanings(fields: Sequence[Field]) -> Iterator[str]:
    """The meaning of each number of the observation."""
    for field in fields:
        for _ in range(field.repeats or 1):
            yield from _meanings(field.parts) if field.parts else [field.meaning] * (len(field.labels) or 1)
