"""Words for what an action does, general enough that like actions in different games get the same ones.

An action's number says little: `give_first_to_1` is another gift in every position. So an action is first reduced to a
gist, a number that holds what matters about it, which is cheap for millions of rows. Only distinct gists get words.
"""

from __future__ import annotations

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_env.games import Batch, Phase, Settings
from castle_env.packs.limits import MAX_PLAYERS

_PLACES = ("first", "second", "offered")  # of an item, as the actions' names have them
# A gist's parts: the phase, the action, the item, how the seat and whoever receives the item stand, and a choice's row.
_GIST_SHAPE = 64, 64, 2**16, 4, 4, 2**24


class Standing(IntEnum):
    """A prisoner beside the others: by health, or by how much of an item's trait their die shows."""

    LEVEL = 0
    WEAKEST = 1
    STRONGEST = 2
    BETWEEN = 3


_STANDINGS = "a prisoner", "the weakest", "the strongest", "a middling prisoner"
# Where an item with a trait should go is a matter of dice, and not of health.
_STANDINGS_BY_DIE = "a prisoner", "the worst at its trait", "the best at its trait", "one middling at its trait"
_ITEMS = {
    "heal": "food",
    "armour": "armour",
    "extra_die": "an extra die",
    "echo": "an echo",
    "second_chance": "a second-chance item",
    "transmute": "a transmuting item",
    "mend": "a mending item",
}
_PASSING = {
    Phase.TURN: "has {who} leave the card to another",
    Phase.TRADE: "has {who} keep everything",
    Phase.PAY: "has {who} leave the paying to another",
    Phase.DISCARD: "does not eat before an item is lost",
    Phase.STEP_FORWARD: "holds {who} back",
    Phase.TEST: "spends nothing on a test",
    Phase.TRANSMUTE: "leaves the enemy's dice as they are",
    Phase.REST: "has {who} fight",
    Phase.REROLL: "keeps a roll",
    Phase.KEEP: "keeps the first face",
    Phase.STRIKE: "saves a strike",
    Phase.MEND: "does not mend {who}",
    Phase.BLOW: "lets {who} take a blow",
    Phase.TALLY_REROLL: "keeps a roll in a tally",
    Phase.TALLY_STRIKE: "saves a strike in a tally",
}
# By how the action's name begins. One that is listed with a phase is worded so only there.
_DOING: dict[str | tuple[str, Phase], str] = {
    "turn": "has {who} turn the card",
    "rest": "rests {who}",
    "step": "sends {who} forward",
    ("step", Phase.MEND): "mends {who}",
    "eat": "has {who} eat",
    "ward": "spends a ward on {who}",
    "reroll": "spends a reroll",
    ("reroll", Phase.TEST): "spends a reroll on a test",
    "second": "takes a second chance",
    "keep": "keeps the new face",
    "strike": "spends a strike",
    ("strike", Phase.TEST): "spends a strike on a test",
    "transmute": "transmutes an enemy die",
    "discard": "discards {item}",
    ("discard", Phase.PAY): "pays with {item}",
    "take": "has {who} keep {item}",
    ("take", Phase.SHARE): "hands {item} to {who}",
    "give": "gives {item} from {who} to {whom}",
    ("give", Phase.SHARE): "hands {item} to {whom}",
    "signal": "shows a symbol",
}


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
    return np.ravel_multi_index((games["phase"], actions, items, own, receiver, games["step"] * is_option), _GIST_SHAPE)


def words_for(gist: int, settings: Settings) -> str:
    """What the team does, such as `rests the strongest` or `gives armour from the weakest to the strongest`."""
    phase_number, action, item, own, receiver, step = map(int, np.unravel_index(gist, _GIST_SHAPE))
    phase, encoded = Phase(phase_number), settings.encoded
    verb, _, rest = settings.actions[action].partition("_")
    if verb == "option":
        card = encoded.cards[encoded.record[0]["steps"]["card"][step]]
        return f'picks "{getattr(encoded.sources[step], "choice", ())[int(rest) - 1].label}" on {card.name}'
    if verb == "pass":
        phrase = _PASSING.get(phase, "passes")
    else:
        phrase = _DOING.get((verb, phase)) or _DOING.get(verb, f"plays {settings.actions[action]}")
    if not item:
        return phrase.format(who=_STANDINGS[own])
    effect, trait = encoded.items[item].effect, encoded.items[item].trait
    standings = _STANDINGS_BY_DIE if trait else _STANDINGS
    whom = "an equal" if own == receiver and phase != Phase.SHARE else standings[receiver]
    if trait or whom == "an equal":
        phrase = phrase.replace(" from {who}", "")
    return phrase.format(who=standings[own], whom=whom, item=_ITEMS.get(effect, f"a {effect.replace('_', ' ')}"))


def _standings(measures: NDArray[Any], sizes: NDArray[np.int8]) -> NDArray[np.int64]:
    """The Standing of each seat of each game."""
    present = np.where(np.arange(MAX_PLAYERS) < sizes[:, None], measures, measures[:, :1])
    is_least, is_most = measures == present.min(axis=1, keepdims=True), measures == present.max(axis=1, keepdims=True)
    choices = Standing.LEVEL, Standing.WEAKEST, Standing.STRONGEST
    return np.select([is_least & is_most, is_least, is_most], choices, Standing.BETWEEN)
