"""Plays a rollout. The two PPOs differ only here, in `act` and `values`."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor

from castle_agents.algorithms.common import sampling
from castle_agents.algorithms.common.config import BatchedRunConfig
from castle_agents.algorithms.games.groups import Array, GroupKind, by_seat
from castle_agents.algorithms.games.regret import judge_of_regret
from castle_agents.algorithms.games.training_games import TrainingGames
from castle_agents.algorithms.ppo.advantages import advantages_and_returns
from castle_agents.algorithms.ppo.model import ActorCritic
from castle_agents.algorithms.ppo.rollout import Rollout
from castle_agents.algorithms.ppo.workers import Workers
from castle_agents.networks.torch_network import TorchNetwork
from castle_agents.runs.checkpoint import Checkpoint
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.packs.pools import Pool


def ppo_games(config: BatchedRunConfig, pool: Pool, saved: Checkpoint | None, kind: GroupKind) -> TrainingGames:
    """The games of a PPO run, with its reward and its curriculum."""
    judge = judge_of_regret(config, pool) if config.reward == "regret" else None
    envs = config.ppo.num_envs
    return TrainingGames(config, pool, envs, saved, kind, config.progress_reward, judge, config.difficulty)


class Collector(ABC):
    """Each seat of each game has a memory of its own, which a new game clears."""

    def __init__(self, config: BatchedRunConfig, games: TrainingGames, model: ActorCritic, workers: Workers) -> None:
        self.ppo = config.ppo
        self.games = games
        self.model = model
        self.workers = workers
        # All of training's chance after the first weights, so that a checkpoint has one state to keep.
        self.generator = np.random.default_rng(config.seed)
        critics = games.masks.shape[1] if model.architecture.value_input == "observation" else 1
        self.rollout = Rollout(model.architecture, games.num_envs, critics, model.dtype, model.device)
        self.memories = torch.zeros((games.num_envs, MAX_PLAYERS, model.architecture.memory), device=model.device)

    @abstractmethod
    def act(self, step: int) -> Array:
        """The actions for the games as they stand. The step's decisions and values go into the rollout."""

    @abstractmethod
    def values(self, envs: Array, observations: Array, states: Array) -> Tensor:
        """[env, critic], for these games."""

    @torch.no_grad()
    def collect(self, size: int) -> Rollout:
        """Play on from where the games stand, up to the first step that makes `size` steps in all."""
        games = self.games
        model = self.model
        rollout = self.rollout
        model.eval()
        steps = -(-size // games.num_envs)
        rollout.begin(steps)
        self.memories[model.tensor(games.starts)] = 0
        for step in range(steps):
            if model.losses:
                rollout.record(rollout.states, step, games.states())
            result = games.step(self.act(step))
            if model.losses:
                rollout.record(rollout.next_observations, step, by_seat(games.observations))
            rollout.rewards[step] = model.tensor(result.rewards)[:, None]
            rollout.dones[step] = model.tensor(result.dones)
            if result.truncated.any():
                values = self.values(np.flatnonzero(result.dones), result.final_observations, result.final_states)
                cut_short = model.tensor(result.truncated[result.dones])[:, None]
                rollout.rewards[step, rollout.dones[step]] += self.ppo.gamma * values * cut_short
            self.memories[rollout.dones[step]] = 0
        states = games.states() if model.critics else np.zeros(0)
        rollout.values[-1] = self.values(np.arange(games.num_envs), games.observations, states)
        rollout.advantages, rollout.returns = advantages_and_returns(rollout, self.ppo)
        return rollout

    def decide(
        self, network: TorchNetwork, step: int, envs: Array, seats: Array, observations: Array, masks: Array
    ) -> Array:
        """Sample an action for each of these seats from its observation, and keep the decisions."""
        places = self.model.tensor(envs), self.model.tensor(seats)
        decisions = self.rollout.add_decisions(
            observations=observations,
            masks=masks,
            memories=self.memories[places],
            seats=seats,
            steps=step * self.games.num_envs + envs,
        )
        draws = self.model.tensor(sampling.uniform_draws(self.generator, len(envs)))

        @torch.no_grad()  # each thread has its own switch
        def decide_piece(piece: slice) -> None:
            outputs, values = self.model(network, decisions.observations[piece], decisions.memories[piece])
            logits = sampling.masked_logits(outputs.logits, decisions.masks[piece])
            decisions.actions[piece], decisions.log_probs[piece] = sampling.sample(logits, draws[piece])
            if network.memory:
                self.memories[places[0][piece], places[1][piece]] = outputs.memory
            if values is not None:
                self.rollout.values.view(-1).index_copy_(0, decisions.steps[piece], values)

        self.workers.map(decide_piece, self.workers.pieces(len(envs)))
        return sampling.legal_actions(decisions.actions, masks)
