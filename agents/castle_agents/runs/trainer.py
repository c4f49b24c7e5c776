"""All that a run asks of an algorithm."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from castle_agents.policies.network import Weights
from castle_agents.runs.checkpoint import Checkpoint, TrainerState
from castle_env.packs.schema import Pack


class Update(NamedTuple):
    """What one update did.

    Attributes:
        steps: The decisions that it learned from, which count against the run's budget.
        games: How many games ended in it.
        wins: How many of those were won.
        next_episode: An episode number that no env has reached, where a resumed run's games begin.
        figures: Numbers to log, by name.
    """

    steps: int
    games: int
    wins: int
    next_episode: int
    figures: dict[str, float]


class Trainer(Protocol):
    """An algorithm. The run calls `update` until the budget is spent, and evaluates, logs and saves in between."""

    def update(self, steps_done: int) -> Update:
        """Play a rollout and learn from it. Schedules follow `steps_done`."""

    def weights(self) -> Weights:
        """A copy that later updates leave alone, to evaluate and to save."""

    def state(self) -> TrainerState:
        """What a checkpoint must keep for this trainer to go on."""


StartTrainer = Callable[[Any, Pack, Checkpoint | None], AbstractContextManager[Trainer]]
"""Takes the algorithm's own config, the run's pack, and the checkpoint to go on from, if there is one."""


class DivergedError(Exception):
    """Raised by a trainer, with the sign of it. The run adds the step, and what to lower."""
