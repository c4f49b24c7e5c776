"""A review as one HTML page that needs nothing else."""

from __future__ import annotations

import json
import math
from dataclasses import asdict
from typing import Any

from castle_agents.replay.drawing import ASSETS, filled_page, right_to_left_names, scene_data
from castle_agents.replay.observations import place_of, seat_names
from castle_agents.replay.review import Moment, Review
from castle_agents.replay.verdict import mistake, news_heading, provenance, remark, verdict

_SCRIPTS = ("moments.js", "decision.js", "observation.js", "verdict.js", "timeline.js", "address.js", "controls.js")


def page_html(review: Review, first_step: int = 0, report: str | None = None) -> str:
    """The page, which opens at `first_step` unless its address names another, as in `game.html#42`.

    `report` is the address of the benchmark's page that leads here, for a link back.
    """
    scripts = [ASSETS / name for name in _SCRIPTS]
    data = _data(review, first_step) | {"report": report}
    return filled_page(ASSETS / "page.html", ASSETS / "page.css", scripts, data)


def _data(review: Review, first_step: int) -> dict[str, Any]:
    layout = review.games.version.layout
    moments = list(map(_moment, review.moments))
    cards: dict[str, tuple[int, Any]] = {}  # each is stored once
    for moment in moments:
        moment["card"] = cards.setdefault(repr(moment["card"]), (len(cards), moment["card"]))[0]
    fields = layout.names, layout.meanings, layout.units.tolist(), map(place_of, layout.names)
    return {
        "title": review.title,
        "summary": review.summary,
        "rightToLeft": right_to_left_names(review.games.settings),
        "firstStep": first_step,
        "judged": review.judge is not None,
        "verdict": asdict(verdict(review)),
        "mistakes": [asdict(mistake(review, step)) for step in review.mistakes],
        "cardStarts": review.card_starts,
        "fields": list(zip(*fields, strict=True)),
        "cards": [card for _, card in cards.values()],
        "moments": moments,
    }


def _moment(moment: Moment) -> dict[str, Any]:
    best, scene = moment.best_actions, scene_data(moment.scene)
    for prisoner in scene["prisoners"]:
        del prisoner["choices"]
    return scene | {
        "happenings": [asdict(each) | {"isHidden": each.is_hidden_from(moment.seat)} for each in moment.news],
        "lastDecision": moment.last_decision,
        "newsHeading": news_heading(moment),
        "choices": [
            asdict(action)
            | {
                "taken": action == moment.taken,
                "best": action in best,
                "probability": _number(moment.probabilities.get(action.name)),
                "win": moment.win_after.get(action.name),
            }
            for action in moment.scene.choices
        ],
        "otherAnswers": moment.other_answers,
        "settlement": moment.settlement,
        "provenance": provenance(moment),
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
