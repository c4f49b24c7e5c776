"""Multi-agent PPO: IPPO and MAPPO.

An actor learns only from the steps in which its seat has a choice. A critic follows every step: of the state, or of
one seat's own view. Following whichever seat is asked would make the value jump from one prisoner's lot to another's.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from torch import Tensor

from castle_agents.algorithms.common import torch_setup
from castle_agents.algorithms.games.groups import Array, ChoosingSeats, EverySeat
from castle_agents.algorithms.multi_agent.config import MultiAgentConfig
from castle_agents.algorithms.multi_agent.model import TeamModel
from castle_agents.algorithms.ppo.collector import Collector, ppo_games
from castle_agents.algorithms.ppo.learner import Learner
from castle_agents.algorithms.ppo.workers import Workers, started_workers
from castle_agents.networks.network_policy import Weights
from castle_agents.networks.warm_start import start_from
from castle_agents.runs.checkpoint import Checkpoint, TrainerState
from castle_agents.runs.trainer import Trainer, Update
from castle_env.games import PASS
from castle_env.packs.pools import Pool


@contextmanager
def start(config: MultiAgentConfig, pool: Pool, saved: Checkpoint | None) -> Iterator[Trainer]:
    """The trainer, for as long as a run lasts."""
    with started_workers(config) as workers:
        yield MultiAgentTrainer(config, pool, saved, workers)


class EverySeatCollector(Collector):
    """Every seat answers at once, and its network runs only where it has a choice."""

    model: TeamModel

    def act(self, step: int) -> Array:
        games = self.games
        rollout = self.rollout
        inputs = self._critic_inputs(games.observations, games.states())
        rollout.values[step] = self.model.values(inputs)
        # Seats' values are much alike, so the critic learns from one of them at each step.
        rollout.critic_seats[step] = self.model.tensor(self.generator.integers(inputs.shape[1], size=games.num_envs))
        rollout.record(rollout.critic_inputs, step, inputs[np.arange(games.num_envs), rollout.critic_seats[step]])

        actions = games.masks.argmax(axis=2)
        envs, seats = np.nonzero(games.masks[..., PASS + 1 :].any(axis=2))
        views = games.observations if games.kind is ChoosingSeats else games.observations[envs, seats]
        deciding = np.ones(len(envs), bool)
        if self.model.code:
            signalling = games.masks[:, 0, self.model.architecture.signal_actions.start]
            deciding = ~signalling[envs]
            rollout.idle[step] = self.model.tensor(signalling)
            spoken = self.model.tensor(views[~deciding]).unflatten(0, (-1, actions.shape[1]))
            actions[signalling] += self.model.code.speak(spoken, rollout.values[step, rollout.idle[step], 0])
        for number, network in enumerate(self.model.networks):
            rows = deciding & (seats % len(self.model.networks) == number)
            own = envs[rows], seats[rows]
            actions[own] = self.decide(network, step, *own, views[rows], games.masks[own])
        return actions

    def values(self, envs: Array, observations: Array, states: Array) -> Tensor:
        return self.model.values(self._critic_inputs(observations, states))

    def _critic_inputs(self, observations: Array, states: Array) -> Tensor:
        """[env, critic, input]."""
        inputs = states[:, None] if self.model.architecture.value_input == "state" else observations
        return self.model.tensor(inputs).to(self.model.dtype)


class MultiAgentTrainer:
    """Every seat learns from its own view."""

    def __init__(
        self, config: MultiAgentConfig, pool: Pool, saved: Checkpoint | None = None, workers: Workers | None = None
    ) -> None:
        self.config = config
        self.model = TeamModel(config)
        reads_every_view = config.multi_agent.critic == "own" or config.losses
        self.games = ppo_games(config, pool, saved, EverySeat if reads_every_view else ChoosingSeats)
        self.optimizer = torch_setup.optimizer_named(config.ppo.optimizer)(self.model.parameters())
        self.collector = EverySeatCollector(config, self.games, self.model, workers or Workers())
        self.learner = Learner(self.collector, self.optimizer, config.multi_agent.normalize_advantages)
        if saved:
            torch_setup.restore(saved, self.model, self.optimizer, self.collector.generator)
        elif config.first_weights:
            start_from(config.first_weights, self.model.networks)
            if self.model.code:
                self.model.code.read_speakers()
        for network in self.model.networks:
            network.taught_by = self.games.taught_by or network.taught_by

    def update(self, steps_done: int) -> Update:
        """Collect one rollout and learn from it."""
        steps = min(self.config.ppo.rollout_size, self.config.steps - steps_done)
        scheduled = self.config.scheduled(steps_done)
        self.games.follow(steps_done)
        self.collector.collect(steps)
        statistics = self.learner.learn(scheduled)
        if self.model.code:
            self.model.code.settle()
        return self.games.report(steps, statistics | scheduled)

    def weights(self) -> Weights:
        return self.model.export()

    def state(self) -> TrainerState:
        return torch_setup.state_of(self.model, self.optimizer, self.collector.generator)
