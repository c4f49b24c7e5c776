"""Words for the decisions of a series, general enough that like actions in different games get the same ones."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.evaluation.decisions import GIST_SHAPE, NO_GIST
from castle_env.games import Phase, Settings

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
    "signal": "shows a signal",
}
_SPELT_OUT = np.dtype(
    [
        *[("game", "i4"), ("players", "i1"), ("episode", "i4"), ("step", "i4"), ("seat", "i1")],
        *[(name, object) for name in ("card", "decision", "action", "best_action")],
        *[("cost", "f4"), ("regret", "f4"), ("is_mistake", "?"), ("played", object), ("better", object)],
    ]
)


def words_for(gist: int, settings: Settings) -> str:
    """What the team does, such as `rests the strongest` or `gives armour from the weakest to the strongest`."""
    phase_number, action, item, own, receiver, step = map(int, np.unravel_index(gist, GIST_SHAPE))
    phase, encoded = Phase(phase_number), settings.encoded
    verb, _, rest = settings.actions[action].partition("_")
    if verb == "option":
        card = encoded.cards[encoded.steps["card"][step]]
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


def spelt_out(decisions: NDArray[Any], settings: Settings, first_game: int = 0) -> NDArray[Any]:
    """Each DECISION as `Results.decisions` shows it. `first_game` is the row of episode 0 in `Results.games`."""
    table = np.zeros(len(decisions), _SPELT_OUT)
    for name in ("players", "episode", "step", "seat", "cost", "regret"):
        table[name] = decisions[name]
    for name in ("action", "best_action"):
        table[name] = np.array(settings.actions, object)[decisions[name]]
    table["game"] = first_game + decisions["episode"]
    table["decision"] = np.array([*(phase.name.lower() for phase in sorted(Phase)), "signal"], object)[
        decisions["phase"]
    ]
    table["is_mistake"] = decisions["marked_cost"] > 0
    for pack in np.unique(decisions["pack"]):
        rows = decisions["pack"] == pack
        game = settings.of_pack(pack)
        table["card"][rows] = np.array([*(card.name for card in game.encoded.cards), None])[decisions["card"][rows]]
        table["played"][rows], table["better"][rows] = _action_words(decisions[rows], game)
    return table


def _action_words(decisions: NDArray[Any], settings: Settings) -> tuple[NDArray[np.object_], NDArray[np.object_]]:
    """Words for what was played and for what was better, or None for a DECISION that cost nothing."""
    gists, places = np.unique([decisions["played"], decisions["better"]], return_inverse=True)
    words = np.array([None if gist == NO_GIST else words_for(gist, settings) for gist in gists.tolist()], object)
    played, better = words[places.reshape(2, len(decisions))]
    is_costly = decisions["played"] != NO_GIST
    better[is_costly & (played == better)] = "does the like in another way"
    # In a simultaneous step the answers can fit badly, though no one seat could have done better.
    better[is_costly & (decisions["action"] == decisions["best_action"])] = "has several seats answer otherwise"
    return played, better
