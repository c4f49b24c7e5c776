"""The value network of `search`: the chance of escaping from between two cards.

It is a tiny network over a few features of the party, fitted by `scripts/tuning/fit_value_network.py`.
Each prisoner adds the same function of their own features, so the seating cannot matter.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np

from castle_env.compiler.decorators import compiled, inlined
from castle_env.engine.state import Game, PackRecord, Phase, is_over
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.versions.v0.estimates import Estimates
from castle_env.versions.v0.layout import NAMES, UNITS
from castle_env.versions.v0.observation import View, look

ValueNetwork = Any  # VALUE_NETWORK

FILE = Path(__file__).with_name("value_network.json")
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
VALUE_NETWORK = np.dtype(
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


def load_network() -> Any:
    network: Any = np.zeros(1, VALUE_NETWORK)
    for name, values in json.loads(FILE.read_text(encoding="utf-8"))["layers"].items():
        network[name] = values
    network["first"] /= UNITS[FEATURES[0], None]  # it is fitted to observations, and shown plain values
    return network


@inlined
def _add_scaled(target: Any, source: Any, scale: Any) -> None:
    for unit in range(HIDDEN):
        target[unit] += source[unit] * scale


@compiled
def value_of(game: Game, pack: PackRecord, estimates: Estimates, network: ValueNetwork, view: View) -> float:
    if is_over(game):
        return 1.0 if game.phase == Phase.WON else 0.0
    look(game, pack, estimates, 0, view)
    own, team = network.working[0], network.working[1]
    for unit in range(HIDDEN):
        team[unit] = network.second_bias[unit]
    for seat in range(game.size):
        for unit in range(HIDDEN):
            own[unit] = network.first_bias[unit]
        for feature in range(FEATURE_COUNT):
            _add_scaled(own, network.first[feature], view.values[FEATURES[seat, feature]])
        for unit in range(HIDDEN):
            _add_scaled(team, network.second[unit], max(own[unit], np.float32(0)))
    logit = network.last_bias + 0.0
    for unit in range(HIDDEN):
        logit += network.last[unit] * max(team[unit], np.float32(0))
    return 1 / (1 + np.exp(-logit))
