"""Habits that override some of a policy's answers, to make a partner that is awkward in one way."""

from __future__ import annotations

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from castle_agents.policies.base import Question
from castle_agents.policies.random_policy import game_hashes, mix_arrays, pick_legal, uniform_draws
from castle_env.games import PASS
from castle_env.games.positions import as_masks

Habit = Literal["hoards", "never_volunteers", "always_volunteers", "careless"]

_VOLUNTEERING = "turn_card", "step_forward"
_CARELESS_SHARE = 0.1  # of its answers, symbols included, which are drawn at random
_CARELESS_KEY = 0xCA2E


def with_habit(habit: Habit, question: Question, actions: NDArray[np.int64]) -> NDArray[np.int64]:
    """The answers to a question, after the habit has had its way. It never picks an illegal action."""
    batch, names = question.batch, question.batch.actions
    masks = as_masks(batch.legal_by_seat()[np.arange(len(batch)), question.seats], len(names))

    def replaced(where: NDArray[np.bool_], action: int) -> NDArray[np.int64]:
        return np.where(where & masks[:, action], action, actions)

    if habit == "hoards":
        gives = np.isin(actions, [action for action, name in enumerate(names) if name.startswith("give_")])
        actions = replaced(gives, PASS)
        return replaced(gives, names.index("take_offered"))
    if habit == "never_volunteers":
        return replaced(np.isin(actions, [names.index(name) for name in _VOLUNTEERING]), PASS)
    if habit == "always_volunteers":
        for name in _VOLUNTEERING:
            actions = replaced(actions == PASS, names.index(name))
        return actions
    keys = mix_arrays(mix_arrays(game_hashes(batch, _CARELESS_KEY), batch.episodes["steps"]), question.seats)
    slips, picks = uniform_draws(keys, 2).T
    return np.where(slips < _CARELESS_SHARE, pick_legal(masks, picks), actions)
