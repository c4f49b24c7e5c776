"""The scripted team of the private game. A seat guesses what it cannot see, and then plays as the open heuristic.

Its signal is the band that its health is in, among bands round what is usual at this depth.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import ArrayLike, NDArray

from castle_agents.policies.heuristic.policy import PLAIN_UNITS, decide_all
from castle_agents.policies.heuristic.weights import as_record, tuned_weights
from castle_env.errors import CastleError
from castle_env.turns.private.record import SIGNAL
from castle_env.versions import PRIVATE_V0, V0
from castle_env.versions.v0.vocabulary import Decision

FILE = Path(__file__).with_name("private.yaml")
Guesses = dict[str, float]
_OWN, _OPEN = PRIVATE_V0.layout, V0.layout
# For each number of the open view that a seat knows: where it is in its own.
_KNOWN = {
    place: _OWN.names.index(own)
    for place, name in enumerate(_OPEN.names)
    for own in (name.removeprefix("seats[0]."), name)
    if own in _OWN.names
}


@cache
def tuned_guesses() -> dict[str, Guesses]:
    """For `silence` and for `signals`. `scripts/tuning/tune_private.py` writes them."""
    return yaml.safe_load(FILE.read_text(encoding="utf-8"))["guesses"]


class PrivateHeuristic:
    """The built-in policy `heuristic` of the private game."""

    version, plays_any_pack = PRIVATE_V0, True

    def __init__(self, code: Sequence[int] = (), guesses: dict[str, Guesses] | None = None) -> None:
        """`code` lists the symbols, from the weakest band's to the healthiest's. By default they rise."""
        self._code, self._guesses = tuple(code), guesses or tuned_guesses()

    def act(self, observations: ArrayLike, masks: ArrayLike) -> NDArray[np.int64]:
        """An action or a symbol for each of the private game's observations."""
        allowed, seen = (
            np.atleast_2d(masks),
            _OWN.views_of(np.multiply(np.atleast_2d(observations), _OWN.units, dtype="f4")),
        )
        actions = np.zeros(len(seen), np.int64)
        for symbols in np.unique(seen["signals"]).astype(int).tolist():
            rows = np.flatnonzero(seen["signals"] == symbols)
            actions[rows] = self._act(_OWN.views_of(seen["values"][rows]), allowed[rows], symbols)
        return actions

    def _act(self, seen: Any, masks: NDArray[Any], symbols: int) -> NDArray[np.int64]:
        if self._code and symbols and len(self._code) != symbols:
            raise CastleError(f"its code has {len(self._code)} signals, and this game has {symbols}")
        code = np.array(self._code, int) - 1 if self._code and symbols else np.arange(symbols)
        guesses = self._guesses["signals" if symbols else "silence"]
        weights = tuned_weights() | {name: value for name, value in guesses.items() if name in tuned_weights()}
        left = seen["cards_left"] / (seen["cards_left"] + seen["depth"])
        usual = seen["full_health"] * (guesses["usual_at_end"] + guesses["usual_fall"] * left ** guesses["usual_curve"])
        hands = seen["hands"]
        stores = (hands["heal"] * weights["food_as_health"] + hands["ward"] * weights["ward_as_health"]).sum(axis=1)
        own = seen["health"] + stores
        if not symbols:
            healths = np.repeat((usual + guesses["likeness"] * (own - usual))[:, None], len(seen["seats"][0]), axis=1)
            healths[:, 0] = own
            views = _as_open(seen, healths, stores, guesses)
            return decide_all(views, PLAIN_UNITS, masks[:, :SIGNAL], as_record(weights))

        width = seen["full_health"] * (guesses["range_at_start"] + guesses["range_growth"] * (1 - left)) / symbols
        heard = np.argsort(code)[seen["seats"]["signal"][:, :, :symbols].argmax(axis=2)]
        healths = usual[:, None] + (heard - (symbols - 1) / 2) * width[:, None]
        # Seats that each go by what all have heard agree on who volunteers; its own health tells a seat more.
        healths[:, 0] = np.where(seen["seats"]["asked"].sum(axis=1) > 1, healths[:, 0], own)
        healths[:, 0] += guesses["self_trust"] * (own - healths[:, 0])
        actions, showing = np.zeros(len(seen), np.int64), masks[:, SIGNAL] > 0
        bands = np.floor((own - usual) / width + symbols / 2).clip(0, symbols - 1).astype(int)
        actions[showing] = SIGNAL + code[bands[showing]]
        views = _as_open(_OWN.views_of(seen["values"][~showing]), healths[~showing], stores[~showing], guesses)
        actions[~showing] = decide_all(views, PLAIN_UNITS, masks[~showing, :SIGNAL], as_record(weights))
        return actions


def _as_open(seen: Any, healths: NDArray[Any], stores: NDArray[Any], guesses: Guesses) -> Any:
    """The open game's view, in plain units, with guesses for what is hidden. `healths` count stored food and wards."""
    numbers = np.zeros((len(seen), _OPEN.size), np.float32)
    numbers[:, list(_KNOWN)] = seen["values"][:, list(_KNOWN.values())]
    view = _OPEN.views_of(numbers)
    seats, others, asked = view["seats"], view["seats"][:, 1:], seen["decision"]
    # Seeing the others as healthier than they are makes a seat quicker to rest, and slower to face a danger.
    shift = asked[:, Decision.REST] * guesses["shift_to_rest"] + asked[:, Decision.TURN] * guesses["shift_to_turn"]
    others["health"] = (healths[:, 1:] + shift[:, None]).clip(1, seen["full_health"][:, None]) * others["present"]
    seats["health"][:, 0] = np.where(seats["asked"].sum(axis=1) > 1, (healths[:, 0] - stores).clip(1), seen["health"])
    seats["waiting"] = seats["asked"]
    seats["kit"]["values"][:, 0] = seen["hands"]["values"].sum(axis=1)
    # Unknown items count as transmutations, which have a worth and change nothing else.
    others["kit"]["hands"], others["kit"]["transmute"] = guesses["hands_held"], guesses["items_worth"]
    others["blow"] = seen["amount"][:, None] * (seen["blow"][:, None] > 0)
    view["amount"] = np.maximum(seen["amount"], asked[:, Decision.MEND])
    view["items_left"][:, 0] = seen["items_left"]
    return numbers
