"""A quick guess at the chance of escaping from between two cards, for the planner.

It is a tiny network over a few features of the party, fitted by `scripts/tuning/fit_prospects.py`.
Each prisoner adds the same function of their own features, so the seating cannot matter.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np

from castle_env.engine.compiling import compiled, inlined
from castle_env.engine.episode import Episode
from castle_env.engine.state import Pack, Phase, is_over
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.versions.v0.layout import NAMES, UNITS
from castle_env.versions.v0.observation import Outlooks, View, look

Judge = Any  # JUDGE

FILE = Path(__file__).with_name("prospects.json")
HIDDEN = 16
_OWN = ("health", "peril", "die.", "kit.")
_SHARED = (
    "full_health",
    "least_health",
    "cards_left",
    "last_card",
    "toll_ahead",
    *(f"seats[{n}].present" for n in (1, 2, 3)),
)
# For each seat, the places in the observation that its features come from.
FEATURES = np.array(
    [
        [place for place, name in enumerate(NAMES) if name in _SHARED]
        + [place for place, name in enumerate(NAMES) if name.startswith(tuple(f"seats[{seat}].{own}" for own in _OWN))]
        for seat in range(MAX_PLAYERS)
    ]
)
FEATURE_COUNT = FEATURES.shape[1]
JUDGE = np.dtype(
    [
        ("first", "f4", (FEATURE_COUNT, HIDDEN)),
        ("first_bias", "f4", HIDDEN),
        ("second", "f4", (HIDDEN, HIDDEN)),
        ("second_bias", "f4", HIDDEN),
        ("last", "f4", HIDDEN),
        ("last_bias", "f4"),
        ("working", "f4", (2, HIDDEN)),  # room for the layers' values
    ]
)


def load_judge() -> Any:
    judge: Any = np.zeros(1, JUDGE)
    for name, values in json.loads(FILE.read_text(encoding="utf-8"))["layers"].items():
        judge[name] = values
    judge["first"] /= UNITS[FEATURES[0], None]  # it is fitted to observations, and shown plain values
    return judge


@inlined
def _add_scaled(target: Any, source: Any, scale: Any) -> None:
    for unit in range(HIDDEN):
        target[unit] += source[unit] * scale


@compiled
def prospects(episode: Episode, pack: Pack, outlooks: Outlooks, judge: Judge, view: View) -> float:
    if is_over(episode.game):
        return 1.0 if episode.game.phase == Phase.WON else 0.0
    look(episode, pack, outlooks, 0, view)
    own, team = judge.working[0], judge.working[1]
    for unit in range(HIDDEN):
        team[unit] = judge.second_bias[unit]
    for seat in range(episode.game.size):
        for unit in range(HIDDEN):
            own[unit] = judge.first_bias[unit]
        for feature in range(FEATURE_COUNT):
            _add_scaled(own, judge.first[feature], view.values[FEATURES[seat, feature]])
        for unit in range(HIDDEN):
            _add_scaled(team, judge.second[unit], max(own[unit], np.float32(0)))
    logit = judge.last_bias + 0.0
    for unit in range(HIDDEN):
        logit += judge.last[unit] * max(team[unit], np.float32(0))
    return 1 / (1 + np.exp(-logit))
