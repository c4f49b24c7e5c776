"""What a judge made of each decision of a series, kept compactly, and spelt out as a table for pandas."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.evaluation.action_words import gists_of, words_for
from castle_env.games import Phase, Settings

if TYPE_CHECKING:
    from castle_agents.planning.luck_and_regret import JudgedDecisions

SIGNAL = -1  # in place of a phase, where the decision is which symbol to show
NO_GIST = -1

DECISION = np.dtype(
    [
        ("episode", "i4"),
        ("step", "i4"),  # as a recording counts them
        ("seat", "i1"),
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
_SPELT_OUT = np.dtype(
    [
        *[("game", "i4"), ("players", "i1"), ("episode", "i4"), ("step", "i4"), ("seat", "i1")],
        *[(name, object) for name in ("card", "decision", "action", "best_action")],
        *[("cost", "f4"), ("regret", "f4"), ("is_mistake", "?"), ("played", object), ("better", object)],
    ]
)


def decisions_of(judged: JudgedDecisions, *, costly_only: bool) -> NDArray[Any]:
    """A DECISION for each action, or with `costly_only` for each that gave something up."""
    from castle_agents.planning.luck_and_regret import NO_KIND

    before, decisions = judged.before, np.zeros(len(judged.action), DECISION)
    for name in ("step", "seat", "action", "best_action", "cost", "regret", "marked_cost"):
        decisions[name] = getattr(judged, name)
    decisions["episode"], decisions["card"] = before.episodes["number"], before.positions().card_numbers
    decisions["depth"] = before.games["cleared"]
    decisions["phase"] = np.where(judged.kind == NO_KIND, SIGNAL, before.games["phase"])
    is_costly = (judged.action != judged.best_action) | (np.abs(judged.regret) > np.finfo(np.float32).eps)
    costly = before.select(is_costly)
    for name, actions in (("played", judged.action), ("better", judged.best_action)):
        decisions[name] = NO_GIST
        decisions[name][is_costly] = gists_of(costly, actions[is_costly])
    return decisions[is_costly] if costly_only else decisions


def card_names(decisions: NDArray[Any], settings: Settings) -> NDArray[np.object_]:
    """The card of each DECISION, or None between cards."""
    return np.array([*(card.name for card in settings.encoded.cards), None], object)[decisions["card"]]


def decision_names(decisions: NDArray[Any]) -> NDArray[np.object_]:
    """The kind of each DECISION as `Position.decision` names it, or `signal`."""
    return np.array([*(phase.name.lower() for phase in sorted(Phase)), "signal"], object)[decisions["phase"]]


def action_words(decisions: NDArray[Any], settings: Settings) -> tuple[NDArray[np.object_], NDArray[np.object_]]:
    """Words for what was played and for what was better, or None for a DECISION that cost nothing."""
    gists, places = np.unique([decisions["played"], decisions["better"]], return_inverse=True)
    words = np.array([None if gist == NO_GIST else words_for(gist, settings) for gist in gists.tolist()], object)
    played, better = words[places.reshape(2, len(decisions))]
    is_costly = decisions["played"] != NO_GIST
    better[is_costly & (played == better)] = "does the like in another way"
    # In a simultaneous step the answers can fit badly, though no one seat could have done better.
    better[is_costly & (decisions["action"] == decisions["best_action"])] = "has several seats answer otherwise"
    return played, better


def spelt_out(decisions: NDArray[Any], settings: Settings, first_game: int) -> NDArray[Any]:
    """The rows that `Results.decisions` shows. `first_game` is the row of episode 0 in `Results.games`."""
    table, actions = np.zeros(len(decisions), _SPELT_OUT), np.array(settings.actions, object)
    for name in ("episode", "step", "seat", "cost", "regret"):
        table[name] = decisions[name]
    table["game"], table["players"] = first_game + decisions["episode"], settings.sizes[0]
    table["card"], table["decision"] = card_names(decisions, settings), decision_names(decisions)
    table["action"], table["best_action"] = actions[decisions["action"]], actions[decisions["best_action"]]
    table["is_mistake"] = decisions["marked_cost"] > 0
    table["played"], table["better"] = action_words(decisions, settings)
    return table
