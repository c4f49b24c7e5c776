"""Multi-agent PPO, from rollout to update.

An actor learns only from the steps in which its seat has a choice. A critic follows every step: of the state, or of
one seat's own view. Following whichever seat is asked would make the value jump from one prisoner's lot to another's.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from castle_agents.algorithms.common import objective, torch_setup
from castle_agents.algorithms.common.extra_losses import LossBatch
from castle_agents.algorithms.common.minibatches import Rows, packed_minibatches
from castle_agents.algorithms.common.rewards import Rewards
from castle_agents.algorithms.multi_agent.config import MultiAgentConfig
from castle_agents.algorithms.multi_agent.model import TeamModel
from castle_agents.networks.network_policy import Weights
from castle_agents.networks.torch_network import Outputs, TorchNetwork
from castle_agents.networks.warm_start import start_from
from castle_agents.runs.checkpoint import Checkpoint, TrainerState
from castle_agents.runs.trainer import DivergedError, Trainer, Update
from castle_env.envs.multi_agent import DarkCastleMultiAgentEnv
from castle_env.packs.schema import Pack


class Decisions(NamedTuple):
    """Those of one actor. Each field has a row for each."""

    observations: Tensor
    masks: Tensor
    memories: Tensor  # from before the decision
    actions: Tensor
    log_probs: Tensor
    places: Tensor  # step, env, seat, and how many games that env had finished in this rollout


class Rollout(NamedTuple):
    """What the games gave. Where a tensor is by seat, it has one seat for all if the critic reads the state."""

    decisions: list[Decisions]  # by actor
    advantages: Tensor  # these three are [step, env, seat]
    returns: Tensor
    rewards: Tensor
    dones: Tensor  # [step, env]
    critic_inputs: Tensor  # [step * env, input], of one seat picked at random where each has its own
    critic_seats: Tensor  # which seat that was
    states: Tensor | None  # these two are only for extra losses: [step, env, state] and [step, env, seat, observation]
    next_observations: Tensor | None
    explained_variance: float
    wins: int


@contextmanager
def start(config: MultiAgentConfig, pack: Pack, saved: Checkpoint | None) -> Iterator[Trainer]:
    """The trainer, for as long as a run lasts."""
    with torch_setup.using_threads(config.threads):
        yield MultiAgentTrainer(config, pack, saved)


class MultiAgentTrainer:
    def __init__(self, config: MultiAgentConfig, pack: Pack, saved: Checkpoint | None = None) -> None:
        self.config, self.pack, self.device = config, pack, torch_setup.device_named(config.device)
        self.dtype = torch_setup.dtype_for(config.precision, self.device)
        self.model = TeamModel(config).to(self.device)
        kind, settings = torch_setup.optimizer_named(config.ppo.optimizer)
        self.optimizer = kind(self.model.parameters(), **settings)
        # All of training's chance after the first weights, so that a checkpoint has one state to keep.
        self.generator = np.random.default_rng(config.seed)
        if saved:
            torch_setup.restore(saved, self.model, self.optimizer, self.generator, self.model.older_names())
        elif config.first_weights:
            start_from(config.first_weights, self.model.networks)
        game = config.game.arguments(pack, config.game.party_sizes[0])
        self.rewards = Rewards(config, pack)
        self.envs = self.rewards.wrap(DarkCastleMultiAgentEnv(config.ppo.num_envs, strict=True, **game))
        for network in self.model.networks:
            network.taught_by = self.rewards.taught_by or network.taught_by
        self._follow_curriculum(saved.counters.steps if saved else 0)
        self.views, _ = self.envs.reset(
            seed=config.seed, options={"episode": saved.counters.next_episode if saved else 0}
        )
        shape = self.envs.num_envs, self.envs.num_players, config.architecture.memory
        self.memories = torch.zeros(shape, device=self.device)

    def update(self, steps_done: int) -> Update:
        """Collect one rollout and learn from it. The last is cut to the first step that reaches the budget."""
        config, scheduled = self.config, self.config.scheduled(steps_done)
        self._follow_curriculum(steps_done)
        steps = min(config.ppo.rollout_size, config.steps - steps_done)
        rollout = self.collect(-(-steps // self.envs.num_envs), scheduled["progress_weight"])
        figures = self.learn(rollout, scheduled) | {"explained_variance": rollout.explained_variance}
        games, next_episode = int(rollout.dones.sum()), int(self.envs.episodes.max()) + 1
        return Update(steps, games, rollout.wins, next_episode, figures | scheduled)

    def weights(self) -> Weights:
        return self.model.export()

    def state(self) -> TrainerState:
        return torch_setup.state_of(self.model, self.optimizer, self.generator)

    @torch.no_grad()
    def collect(self, steps: int, progress_weight: float) -> Rollout:
        """Play that many steps of every game."""
        ppo, envs = self.config.ppo, np.arange(self.envs.num_envs)
        self.model.eval()
        decided, values, critic_inputs, rewards, bootstraps, dones = [], [], [], [], [], []
        states, next_observations = [], []
        games, wins = np.zeros(len(envs), np.int64), 0
        inputs = self._critic_inputs(self.views["observation"], self.envs.state())
        critic_seats = self._tensor(self.generator.integers(inputs.shape[1], size=(steps, len(envs))))
        for step in range(steps):
            values.append(self._values(inputs))
            critic_inputs.append(inputs[envs, critic_seats[step]] if inputs.shape[1] > 1 else inputs[:, 0])
            actions, decisions = self._choose(step, games)
            state = self.envs.state()
            self.views, reward, terminated, truncated, info = self.envs.step(actions)
            if self.model.losses:
                states.append(self._tensor(state))
                next_observations.append(self._tensor(self.views["observation"]))
            if (ended := terminated | truncated).any():
                self.memories[self._tensor(ended)] = 0
            bootstraps.append(torch.zeros_like(values[-1]))
            if truncated.any():
                last = self._values(self._critic_inputs(info["final_obs"]["observation"], info["final_state"]))
                bootstraps[-1][self._tensor(truncated)] = ppo.gamma * last[self._tensor(truncated[ended])]
            decided.append(decisions)
            earned = self.rewards.scale * reward + progress_weight * info["progress"]
            rewards.append(self._tensor(earned.astype(np.float32)))
            dones.append(self._tensor(ended))
            games, wins = games + ended, wins + int(info["is_success"].sum())
            inputs = self._critic_inputs(self.views["observation"], self.envs.state())
        all_values, all_dones = torch.stack([*values, self._values(inputs)]), torch.stack(dones)
        all_rewards = torch.stack(rewards)[..., None] + torch.stack(bootstraps)
        advantages, returns = objective.advantages_and_returns(
            all_values, all_rewards, ppo.gamma * ~all_dones[..., None], ppo.gae_lambda, ppo.value_lambda
        )
        return Rollout(
            decisions=[Decisions(*map(torch.cat, zip(*own, strict=True))) for own in zip(*decided, strict=True)],
            advantages=advantages,
            returns=returns,
            rewards=all_rewards,
            dones=all_dones,
            critic_inputs=torch.cat(critic_inputs),
            critic_seats=critic_seats.flatten(),
            states=torch.stack(states) if states else None,
            next_observations=torch.stack(next_observations) if states else None,
            explained_variance=objective.explained_variance(returns, all_values[:-1]),
            wins=wins,
        )

    def learn(self, rollout: Rollout, scheduled: dict[str, float]) -> dict[str, float]:
        """Take PPO's steps on a rollout, and give their mean statistics."""
        ppo, model, history = self.config.ppo, self.model, []
        model.train()
        self.optimizer.param_groups[0]["lr"] = scheduled["learning_rate"]
        rollout = rollout._replace(advantages=self._normalised_advantages(rollout))
        targets = model.value_targets(rollout.returns.flatten(0, 1).gather(1, rollout.critic_seats[:, None])[:, 0])
        count = -(-len(targets) // ppo.batch_size)
        for _ in range(ppo.epochs):
            of_actors = [packed_minibatches(self._sequences(own), count, self.generator) for own in rollout.decisions]
            of_critics = self._tensor(self.generator.permutation(len(targets))).tensor_split(count)
            for steps, *packed in zip(of_critics, *of_actors, strict=True):
                actor_loss, (policy_loss, *others) = self._actor_loss(rollout, packed, scheduled)
                value_loss = self._value_loss(rollout, targets, steps)
                self.optimizer.zero_grad()
                (actor_loss + ppo.value_weight * value_loss).backward()
                for parameters in model.clipped_together():
                    objective.clip_gradients(parameters, ppo.max_grad_norm)
                self.optimizer.step()
                history.append(torch.stack([policy_loss, value_loss, *others]).detach())
        for network in model.networks:
            network.refuse_divergence()
        names = objective.STATISTICS + (model.losses.statistics if model.losses else ())
        return dict(zip(names, torch.stack(history).mean(dim=0).tolist(), strict=True))

    def _choose(self, step: int, games: np.ndarray) -> tuple[np.ndarray, list[Decisions]]:
        observations, masks = self.views["observation"], self.views["action_mask"].view(bool)
        actions, decisions, networks = masks.argmax(axis=2), [], self.model.networks
        choosers = np.nonzero(masks.sum(axis=2, dtype=np.int8) > 1)
        for number, network in enumerate(networks):
            envs, seats = own = tuple(each[choosers[1] % len(networks) == number] for each in choosers)
            seen, allowed = self._tensor(observations[own]).to(self.dtype), self._tensor(masks[own])
            places = self._tensor(np.stack([np.full(len(envs), step), envs, seats, games[envs]], axis=1))
            before = self.memories[places[:, 1], places[:, 2]]
            outputs = self._forward(network, seen, before)
            draws = self._tensor(objective.uniform_draws(self.generator, len(envs)))
            chosen, log_probs = objective.sample(objective.masked_logits(outputs.logits, allowed), draws)
            self.memories[places[:, 1], places[:, 2]], actions[own] = outputs.memory, chosen.numpy(force=True)
            if not masks[envs, seats, actions[own]].all():
                raise DivergedError(objective.LOGITS_EXPLODED)
            decisions.append(Decisions(seen, allowed, before, chosen, log_probs, places))
        return actions, decisions

    def _sequences(self, decisions: Decisions) -> np.ndarray:
        step, env, seat, game = decisions.places.numpy(force=True).T
        ends = game if self.memories.shape[2] else step  # without memory, each decision stands alone
        return (ends * self.envs.num_envs + env) * self.envs.num_players + seat

    def _normalised_advantages(self, rollout: Rollout) -> Tensor:
        usual = rollout.advantages
        if self.config.multi_agent.normalize_advantages == "choices":
            usual = _at(usual, torch.cat([own.places for own in rollout.decisions]))
        deviation, mean = torch.std_mean(usual, correction=0)
        return (rollout.advantages - mean) / (deviation + 1e-8)

    def _actor_loss(
        self, rollout: Rollout, packed: list[tuple[Rows, Rows]], scheduled: dict[str, float]
    ) -> tuple[Tensor, list[Tensor]]:
        """From each actor's part of a minibatch: the loss, and its statistics but for the value's."""
        parts, outputs = [], []
        for network, decisions, (rows, batch_sizes) in zip(self.model.networks, rollout.decisions, packed, strict=True):
            parts.append(own := Decisions(*(field.index_select(0, self._tensor(rows)) for field in decisions)))
            outputs.append(self._forward(network, own.observations, own.memories, batch_sizes.tolist()))
        batch = parts[0] if len(parts) == 1 else Decisions(*map(torch.cat, zip(*parts, strict=True)))
        logits = objective.masked_logits(torch.cat([each.logits for each in outputs]), batch.masks)
        advantages = _at(rollout.advantages, batch.places)
        terms = objective.policy_terms(logits, batch.actions, batch.log_probs, advantages, scheduled["clip"])
        policy_loss, entropy, *others = torch.stack(terms).sum(dim=1) / max(len(advantages), 1)
        loss = policy_loss - scheduled["entropy_weight"] * entropy
        if self.model.losses and len(advantages):
            features = torch.cat([each.last_hidden for each in outputs])
            extra_loss, extras = self.model.losses(_loss_batch(rollout, batch, features, logits.T), scheduled)
            return loss + extra_loss, [policy_loss, entropy, *others, *extras]
        return loss, [policy_loss, entropy, *others, *loss.new_zeros(len(self.config.losses))]

    def _value_loss(self, rollout: Rollout, targets: Tensor, steps: Tensor) -> Tensor:
        errors, critics = [], self.model.critics
        for number, critic in enumerate(critics):
            own = steps[rollout.critic_seats[steps] % len(critics) == number]
            with torch_setup.computing_in(self.dtype, self.device):
                errors.append(critic.values(rollout.critic_inputs.index_select(0, own)) - targets[own])
        return torch.cat(errors).square().mean()

    def _forward(
        self, network: TorchNetwork, observations: Tensor, memories: Tensor, batch_sizes: list[int] | None = None
    ) -> Outputs:
        if not len(observations):  # which a user's module need not be able to read
            last = network.policy[-1]
            logits, hidden = (memories.new_zeros((0, width)) for width in (last.out_features, last.in_features))
            return Outputs(logits, hidden, hidden, memories)
        with torch_setup.computing_in(self.dtype, self.device):
            return network(observations, memories, batch_sizes)

    def _critic_inputs(self, observations: np.ndarray, states: np.ndarray) -> Tensor:
        """[env, seat, input], with one seat for all where that is the state."""
        inputs = states[:, None] if self.config.multi_agent.critic == "state" else observations
        return self._tensor(inputs).to(self.dtype)

    def _values(self, inputs: Tensor) -> Tensor:
        with torch_setup.computing_in(self.dtype, self.device):
            return self.model.values(inputs)

    def _follow_curriculum(self, steps_done: int) -> None:
        self.envs.set_difficulty(**self.config.difficulty(self.pack, steps_done / self.config.steps)._asdict())

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)


def _at(by_seat: Tensor, places: Tensor) -> Tensor:
    """The entries of a tensor that begins [step, env, seat] at these decisions. It may have one seat for all."""
    step, env, seat, _ = places.T
    return by_seat[step, env, seat % by_seat.shape[2]]


def _loss_batch(rollout: Rollout, batch: Decisions, features: Tensor, logits: Tensor) -> LossBatch:
    assert rollout.states is not None and rollout.next_observations is not None
    step, env, _, _ = batch.places.T
    return LossBatch(
        features=features.float(),
        logits=logits,
        observations=batch.observations.float(),
        masks=batch.masks,
        actions=batch.actions,
        advantages=_at(rollout.advantages, batch.places),
        returns=_at(rollout.returns, batch.places),
        rewards=_at(rollout.rewards, batch.places),
        states=rollout.states[step, env],
        next_observations=_at(rollout.next_observations, batch.places),
        dones=rollout.dones[step, env],
    )
