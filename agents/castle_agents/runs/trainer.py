"""All that a run asks of an algorithm."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from castle_agents.networks.weights_file import Weights
from castle_agents.runs.checkpoint import Checkpoint, TrainerState
from castle_env.packs.pools import Pool


class Update(NamedTuple):
    """What one update did.

    Attributes:
        steps: The steps of the game that it played, which count against the run's budget. Where `make_env` or
            `make_games` asks a private game's seats in turn, the run counts those itself.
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
    """An algorithm. The run calls `update` until the budget is spent, and evaluates, logs and saves in between.

    A class needs only these three methods, and need not inherit from this one. If it has a `close()` too, that is
    called when the run ends.
    """

    def update(self, steps_done: int) -> Update:
        """Play a rollout and learn from it.

        Args:
            steps_done: How much of the budget is spent, for schedules to follow.

        Returns:
            What the update did.
        """

    def weights(self) -> Weights:
        """A copy of the network, from its `export()`, for the run to evaluate and save.

        The copy plays the legal action with the highest output, so the outputs may be logits or Q-values.
        """

    def state(self) -> TrainerState:
        """What a checkpoint must keep for this trainer to go on. `TrainingSetup.state_of` makes the usual one."""


StartTrainer = Callable[[Any, Pool, Checkpoint | None], AbstractContextManager[Trainer]]
"""Takes the algorithm's own config, the run's pack, and the checkpoint to go on from, if there is one."""
