"""Decisions that a judge has priced."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from castle_agents.algorithms.games.groups import Array
from castle_agents.planning.judge import Judge
from castle_agents.planning.step_values import step_values
from castle_env.games import Batch


class Decisions(NamedTuple):
    """Steps that wait for their labels. Each field has a row for each, and the first three a column for each seat."""

    observations: Array  # float16, which halves the buffer and loses nothing that a network could use
    masks: Array
    at_last_signal: Array  # the observations from which the latest symbols were chosen; it is empty without signals
    weights: Array  # how many decisions each stands for
    episodes: Array  # the engine's records, as plain bytes: NumPy joins records a field at a time


class Examples(NamedTuple):
    """Steps with their labels, in win probability. The columns are those of `Decisions`. A minibatch holds tensors."""

    observations: Any
    masks: Any
    at_last_signal: Any
    weights: Any
    sizes: Any  # of the party
    costs: Any  # if that seat's action is carried out
    is_team_decision: Any  # then a pass is not carried out: chance picks among those who volunteer
    nobody_costs: Any  # if nobody does


def labelled(judge: Judge, like: Batch, decisions: Decisions) -> Examples:
    """Ask the judge about decisions from the games of `like`."""
    batch = Batch(like.settings, decisions.episodes.view(like.episodes.dtype)[:, 0])
    step = step_values(judge, batch)
    values: Any = step.values
    if not batch.settings.is_private:  # whose one column is the seat that is asked
        values = np.take_along_axis(values, batch.seats[:, None, None], axis=1)
    costs: Any = np.zeros(decisions.masks.shape, np.float32)
    costs[:, : values.shape[1]] = np.nan_to_num(step.best[:, None, None] - values[..., : costs.shape[2]])
    nobody_costs = np.nan_to_num(step.best - step.nobody).astype(np.float32)
    labels = batch.games["size"].astype(np.int64), costs, step.is_team_decision, nobody_costs
    return Examples(*decisions[:-1], *labels)
