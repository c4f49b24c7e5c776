"""A review as one HTML page that needs nothing else."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from castle_agents.replay.observations import last_decisions, seat_names
from castle_agents.replay.review import Moment, Review
from castle_agents.replay.verdict import mistake, remark, verdict
from castle_env.render import art
from castle_env.render.scene import ShownCard
from castle_env.render.words.cards import dice_words, need_words

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = ("dom.js", "table.js", "decision.js", "observation.js", "verdict.js", "timeline.js", "controls.js")
_INKS = f":root {{ --black: {art.BLACK}; --white: {art.WHITE}; --accent: {art.ACCENT}; }}\n"


def page_html(review: Review, first_step: int = 0) -> str:
    parts = {
        "style": _INKS + _asset("page.css"),
        "art": "".join(_symbols()),
        # With no "<" in it, nothing in the data can end its script element.
        "data": json.dumps(_data(review, first_step), separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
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


def _data(review: Review, first_step: int) -> dict[str, Any]:
    cards: dict[ShownCard, int] = {}  # each is stored once
    layout = review.games.version.layout
    moments = [
        _moment(moment, cards) | {"lastDecision": last}
        for moment, last in zip(review.moments, last_decisions(review), strict=True)
    ]
    return {
        "title": review.title,
        "summary": review.summary,
        "firstStep": first_step,
        "judged": review.judge is not None,
        "verdict": asdict(verdict(review)),
        "mistakes": [asdict(mistake(review, step)) for step in review.mistakes],
        "cardStarts": review.card_starts,
        "fields": list(zip(layout.names, layout.meanings, layout.units.tolist(), strict=True)),
        "cards": [asdict(card) for card in cards],
        "moments": moments,
    }


def _moment(moment: Moment, cards: dict[ShownCard, int]) -> dict[str, Any]:
    scene, card, best = moment.scene, moment.scene.card, moment.best_actions
    shown = card and ShownCard(card.name, card.text, card.excerpt(), card.cleared)
    return {
        **vars(scene),
        "card": None if shown is None else cards.setdefault(shown, len(cards)),
        "caption": f"needs {need_words(scene.need)}" if scene.need else dice_words(scene.enemy),
        "drawn": [asdict(item) for item in scene.drawn],
        "prisoners": [asdict(prisoner) for prisoner in scene.prisoners],
        "choices": [
            asdict(action)
            | {
                "taken": action == moment.taken,
                "best": action in best,
                "probability": _number(moment.probabilities.get(action.name)),
                "win": moment.win_after.get(action.name),
            }
            for action in scene.choices
        ],
        "value": _number(moment.value),
        "nonFinite": moment.non_finite,
        "chance": moment.chance,
        "cost": moment.cost,
        "isMistake": moment.is_mistake,
        "remark": remark(moment),
        "seats": seat_names(moment),
        "observation": {index: float(f"{each:.6g}") for index, each in enumerate(moment.observation.tolist()) if each},
    }


def _number(number: float | None) -> float | str | None:
    """JSON has no NaN or Infinity, so they travel as their names."""
    return number if number is None or math.isfinite(number) else json.dumps(number)
