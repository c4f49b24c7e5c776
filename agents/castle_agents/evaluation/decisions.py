"""What a judge made of each decision of a series, kept compactly.

An action's number says little: `give_first_to_1` is another gift in every position. So an action is reduced to a gist,
a number that holds what matters about it, which is cheap for millions of rows.
"""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from castle_env.games import Batch, Phase
from castle_env.packs.limits import MAX_PLAYERS

if TYPE_CHECKING:
    from castle_agents.planning.luck_and_regret import JudgedDecisions

SIGNAL = -1  # in place of a phase, where the decision is which symbol to show
NO_GIST = -1

DECISION = np.dtype(
    [
        ("episode", "i4"),
        ("step", "i4"),  # as a recording counts them
        ("seat", "i1"),
        ("players", "i1"),
        ("pack", "i2"),  # an index in `Pool.packs`
        ("card", "i2"),  # an index in `EncodedPack.cards`, or -1 between cards
        ("depth", "i2"),  # the cards cleared before it
        ("phase", "i1"),
        ("action", "i1"),
        ("best_action", "i1"),
        ("cost", "f4"),  # these three are as in JudgedDecisions
        ("regret", "f4"),
        ("marked_cost", "f4"),
        ("played", "i8"),  # the gists of the two actions, where the decision is costly, and otherwise NO_GIST
        ("better", "i8"),
    ]
)
_PLACES = ("first", "second", "offered")  # of an item, as the actions' names have them
# A gist's parts: the phase, the action, the item, how the seat and whoever receives the item stand, and a choice's row.
GIST_SHAPE = 64, 64, 2**16, 4, 4, 2**24


class Standing(IntEnum):
    """A prisoner beside the others: by health, or by how much of an item's trait their die shows."""

    LEVEL = 0
    WEAKEST = 1
    STRONGEST = 2
    BETWEEN = 3


def decisions_of(judged: JudgedDecisions, pack: int, *, costly_only: bool) -> NDArray[Any]:
    """A DECISION for each action in games of one pack, or with `costly_only` for each that gave something up."""
    from castle_agents.planning.luck_and_regret import NO_KIND

    before, decisions = judged.before, np.zeros(len(judged.action), DECISION)
    for name in ("step", "seat", "action", "best_action", "cost", "regret", "marked_cost"):
        decisions[name] = getattr(judged, name)
    decisions["episode"], decisions["card"] = before.episodes["number"], before.positions().card_numbers
    decisions["depth"] = before.games["cleared"]
    decisions["players"] = before.games["size"]
    decisions["pack"] = pack
    decisions["phase"] = np.where(judged.kind == NO_KIND, SIGNAL, before.games["phase"])
    is_costly = (judged.action != judged.best_action) | (np.abs(judged.regret) > np.finfo(np.float32).eps)
    costly = before.select(is_costly)
    for name, actions in (("played", judged.action), ("better", judged.best_action)):
        decisions[name] = NO_GIST
        decisions[name][is_costly] = gists_of(costly, actions[is_costly])
    return decisions[is_costly] if costly_only else decisions


def gists_of(batch: Batch, actions: NDArray[np.int64]) -> NDArray[np.int64]:
    """The gist of one legal action in each game, for the seat that is asked next."""
    games, seats, rows = batch.games, batch.seats, np.arange(len(batch))
    words = [name.split("_") for name in batch.actions]
    place = np.array([next((_PLACES.index(word) for word in name if word in _PLACES), -1) for name in words])[actions]
    seats_after = np.array([int(name[-1]) if name[0] == "give" else 0 for name in words])[actions]
    is_option = np.array([name[0] == "option" for name in words])[actions]

    offered = np.where(games["phase"] == Phase.SHARE, games["drawn"][:, 0], games["inbox"][rows, seats, 0])
    items = np.column_stack([games["hands"][rows, seats], offered])[rows, place] * (place >= 0)
    encoded = batch.settings.encoded
    traits = [None, *(item.trait for item in encoded.items.values())]  # by the item's number
    dice = [" ".join(character.die).split() for character in encoded.pack.cast]
    symbols = np.array([[die.count(trait) if trait else 0 for die in dice] for trait in traits])
    has_trait = np.array([trait is not None for trait in traits])[items, None]
    measures = np.where(has_trait, symbols[items[:, None], games["character"]], games["health"])
    standings = _standings(measures, games["size"])
    own, receiver = standings[rows, seats], standings[rows, (seats + seats_after) % games["size"]]
    return np.ravel_multi_index((games["phase"], actions, items, own, receiver, games["step"] * is_option), GIST_SHAPE)


def _standings(measures: NDArray[Any], sizes: NDArray[np.int8]) -> NDArray[np.int64]:
    """The Standing of each seat of each game."""
    present = np.where(np.arange(MAX_PLAYERS) < sizes[:, None], measures, measures[:, :1])
    is_least, is_most = measures == present.min(axis=1, keepdims=True), measures == present.max(axis=1, keepdims=True)
    choices = Standing.LEVEL, Standing.WEAKEST, Standing.STRONGEST
    return np.select([is_least & is_most, is_least, is_most], choices, Standing.BETWEEN)
