"""Q-learning in the manner of PQN (Gallici et al., 2025): parallel games and lambda-returns, with no replay buffer."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from castle_agents.algorithms.common import sampling, torch_setup
from castle_agents.algorithms.games.groups import Array, AskedSeat, EverySeat, by_seat
from castle_agents.algorithms.games.training_games import TrainingGames
from castle_agents.algorithms.vdn.config import VDNConfig
from castle_agents.algorithms.vdn.model import TeamQ
from castle_agents.networks.network_policy import Weights
from castle_agents.networks.warm_start import start_from
from castle_agents.runs.checkpoint import Checkpoint, TrainerState
from castle_agents.runs.trainer import Trainer, Update
from castle_env.packs.pools import Pool


class Transitions(NamedTuple):
    """Each field has a row for each game. The first four then have one for each seat."""

    observations: Tensor
    masks: Tensor
    actions: Tensor
    best_actions: Tensor
    states: Tensor  # with no columns, unless a mixer reads them
    values: Tensor  # the team's, for the actions that were taken
    best_values: Tensor
    rewards: Tensor  # for a game that was cut short, with the value of what was to come
    dones: Tensor


@contextmanager
def start(config: VDNConfig, pool: Pool, saved: Checkpoint | None) -> Iterator[Trainer]:
    """The trainer, for as long as a run lasts."""
    with torch_setup.using_threads(config.threads):
        yield VDNTrainer(config, pool, saved)


def lambda_returns(rollout: list[Transitions], last_values: Tensor, gamma: float, q_lambda: float) -> Tensor:
    """The targets of Q(lambda) with off-policy corrections (Harutyunyan et al., 2016), as [step, game]."""
    returns = []
    future = last_values
    for step in reversed(rollout):
        returns.append(step.rewards + gamma * ~step.dones * future)
        future = step.best_values + q_lambda * (returns[-1] - step.values)
    return torch.stack(returns[::-1])


class VDNTrainer:
    """In the open game the team is the one seat that is asked, which makes this PQN."""

    def __init__(self, config: VDNConfig, pool: Pool, saved: Checkpoint | None = None) -> None:
        self.config = config
        self.device = torch_setup.device_named(config.device)
        self.dtype = torch_setup.dtype_for(config.precision, self.device)
        kind = EverySeat if config.version.is_private else AskedSeat
        self.games = TrainingGames(config, pool, config.vdn.num_envs, saved, kind, config.progress_reward)
        self.model = TeamQ(config, seats=by_seat(self.games.masks).shape[1]).to(self.device)
        self.optimizer = torch_setup.optimizer_named(config.vdn.optimizer)(self.model.parameters())
        self.generator = np.random.default_rng(config.seed)
        if saved:
            torch_setup.restore(saved, self.model, self.optimizer, self.generator)
        elif config.first_weights:
            start_from(config.first_weights, [self.model.network])

    def update(self, steps_done: int) -> Update:
        """Play one rollout and learn from it."""
        vdn = self.config.vdn
        games = self.games
        steps = min(vdn.rollout_size, self.config.steps - steps_done)
        scheduled = self.config.scheduled(steps_done)
        games.follow(steps_done)

        self.model.eval()
        with torch.no_grad(), torch_setup.computing_in(self.dtype, self.device):
            rollout = [self._play_step(scheduled["epsilon"]) for _ in range(0, steps, vdn.num_envs)]
            last_values = self._state_values(games.observations, self._states())
        targets = lambda_returns(rollout, last_values, vdn.gamma, vdn.q_lambda).flatten()
        transitions = Transitions(*map(torch.cat, zip(*rollout, strict=True)))

        self.model.train()
        self.optimizer.param_groups[0]["lr"] = scheduled["learning_rate"]
        losses = []
        for _ in range(vdn.epochs):
            for rows in self._tensor(self.generator.permutation(len(targets))).split(vdn.batch_size):
                batch = Transitions(*(field.index_select(0, rows) for field in transitions))
                losses.append(self._learn(batch, targets[rows], scheduled["epsilon"]))
        self.model.network.refuse_divergence()
        figures = {"value_loss": float(np.mean(losses)), "mean_value": transitions.best_values.mean().item()}
        return games.report(steps, figures | scheduled)

    def weights(self) -> Weights:
        return self.model.network.export()

    def state(self) -> TrainerState:
        return torch_setup.state_of(self.model, self.optimizer, self.generator)

    def _play_step(self, epsilon: float) -> Transitions:
        """Each seat takes its best action, or with the chance `epsilon` any legal one."""
        games = self.games
        observations, states = self._inputs(games.observations, self._states())
        masks = by_seat(games.masks).copy()
        q_values = self.model.q_values(observations, self._tensor(masks), epsilon)
        best_values, best_actions = q_values.max(dim=2)
        actions = sampling.legal_actions(best_actions.flatten(), masks.reshape(-1, masks.shape[2]))
        actions = actions.reshape(masks.shape[:2]).copy()
        exploring = self.generator.random(actions.shape) < epsilon
        actions[exploring] = (masks[exploring] * (1 + self.generator.random(masks[exploring].shape))).argmax(axis=1)

        result = games.step(actions.reshape(games.masks.shape[:-1]))
        rewards = self._tensor(result.rewards)
        dones = self._tensor(result.dones)
        if result.truncated.any():
            final_values = self._state_values(result.final_observations, result.final_states)
            rewards[dones] += self.config.vdn.gamma * final_values * self._tensor(result.truncated[result.dones])
        return Transitions(
            observations=observations,
            masks=self._tensor(masks),
            actions=self._tensor(actions),
            best_actions=best_actions,
            states=states,
            values=self.model(q_values.gather(2, self._tensor(actions)[..., None])[..., 0], states),
            best_values=self.model(best_values, states),
            rewards=rewards,
            dones=dones,
        )

    def _learn(self, batch: Transitions, targets: Tensor, epsilon: float) -> float:
        """One gradient step on the squared error of the team's value."""
        with torch_setup.computing_in(self.dtype, self.device):
            q_values = self.model.q_values(batch.observations, batch.masks, epsilon, batch.best_actions)
            values = self.model(q_values.gather(2, batch.actions[..., None])[..., 0], batch.states)
        loss = (values - targets).square().mean()
        self.optimizer.zero_grad()
        loss.backward()
        torch_setup.clip_gradients(list(self.model.parameters()), self.config.vdn.max_grad_norm)
        self.optimizer.step()
        return loss.item()

    def _state_values(self, observations: Array, states: Array) -> Tensor:
        """The team's value before it has chosen, for a rollout or a game that is cut off there."""
        seen, whole = self._inputs(observations, states)
        return self.model(self.model.network.values(seen), whole)

    def _states(self) -> Array:
        return self.games.states() if self.model.mixer else np.zeros(0, np.float32)

    def _inputs(self, observations: Array, states: Array) -> tuple[Tensor, Tensor]:
        """Copies, since the games write over their own arrays."""
        arrays = by_seat(observations), states.reshape(len(observations), -1)
        return torch.tensor(arrays[0], device=self.device), torch.tensor(arrays[1], device=self.device)

    def _tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=self.device)
