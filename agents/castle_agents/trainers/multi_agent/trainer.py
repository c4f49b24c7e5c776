"""Multi-agent PPO, from rollout to update.

An actor learns only from the steps in which its seat has a choice. A critic follows every step: of the state, or of
one seat's own view. Following whichever seat is asked would make the value jump from one prisoner's lot to another's.
"""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from castle_agents.policies.network import Weights
from castle_agents.runs.checkpoint import Checkpoint, TrainerState
from castle_agents.runs.trainer import DivergedError, Trainer, Update
from castle_agents.trainers.common import objective, torch_setup
from castle_agents.trainers.multi_agent.config import MultiAgentConfig
from castle_agents.trainers.multi_agent.minibatches import packed_minibatches
from castle_agents.trainers.multi_agent.networks import Networks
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
    decisions: list[Decisions]  # by actor
    advantages: Tensor  # [step, env, seat], or with one seat for all
    readings: Tensor  # [step * env, input]: what the critic read, of one seat picked at random where each has its own
    read_seats: Tensor
    returns: Tensor
    explained_variance: float
    games: int
    wins: int


def start(config: MultiAgentConfig, pack: Pack, saved: Checkpoint | None) -> AbstractContextManager[Trainer]:
    return nullcontext(MultiAgentTrainer(config, pack, saved))


class MultiAgentTrainer:
    def __init__(self, config: MultiAgentConfig, pack: Pack, saved: Checkpoint | None = None) -> None:
        torch_setup.prepare(config.threads)
        torch.manual_seed(config.seed)
        self.config, self.pack, self.device = config, pack, torch_setup.device_named(config.device)
        self.dtype = torch_setup.dtype_for(config.precision, self.device)
        self.networks = Networks(config).to(self.device)
        kind, settings = torch_setup.optimizer_named(config.ppo.optimizer)
        self.optimizer = kind(self.networks.parameters(), **settings)
        # All of training's chance after the first weights, so that a checkpoint has one state to keep.
        self.generator = np.random.default_rng(config.seed)
        if saved:
            torch_setup.restore(saved, self.networks, self.optimizer, self.generator)
        elif config.start_from:
            self.networks.start_from(config.start_from)
        game = config.game.arguments(pack, config.game.party_sizes[0])
        self.envs = DarkCastleMultiAgentEnv(config.ppo.num_envs, strict=True, **game)
        self._follow_curriculum(saved.counters.steps if saved else 0)
        self.views, _ = self.envs.reset(
            seed=config.seed, options={"episode": saved.counters.next_episode if saved else 0}
        )
        shape = self.envs.num_envs, self.envs.num_players, self.networks.actors[0].memory_size
        self.memories = torch.zeros(shape, device=self.device)

    def update(self, steps_done: int) -> Update:
        """Collect one rollout and learn from it. The last is cut to the first step that reaches the budget."""
        config, scheduled = self.config, self.config.scheduled(steps_done)
        self._follow_curriculum(steps_done)
        steps = min(config.ppo.rollout_size, config.steps - steps_done)
        rollout = self.collect(-(-steps // self.envs.num_envs), scheduled["progress_weight"])
        figures = self.learn(rollout, scheduled) | {"explained_variance": rollout.explained_variance}
        return Update(steps, rollout.games, rollout.wins, int(self.envs.episodes.max()) + 1, figures | scheduled)

    def weights(self) -> Weights:
        return self.networks.export()

    def state(self) -> TrainerState:
        return torch_setup.state_of(self.networks, self.optimizer, self.generator)

    @torch.no_grad()
    def collect(self, steps: int, progress_weight: float) -> Rollout:
        ppo, envs = self.config.ppo, np.arange(self.envs.num_envs)
        self.networks.eval()
        decided, values, readings, rewards, continues = [], [], [], [], []
        games, wins = np.zeros(len(envs), np.int64), 0
        read = self._critic_inputs(self.views["observation"], self.envs.state())
        read_seats = self._tensor(self.generator.integers(read.shape[1], size=(steps, len(envs))))
        for step in range(steps):
            values.append(self._values(read))
            readings.append(read[envs, read_seats[step]] if read.shape[1] > 1 else read[:, 0])
            actions, decisions = self._choose(step, games)
            self.views, reward, terminated, truncated, info = self.envs.step(actions)
            earned = self._tensor((reward + progress_weight * info["progress"]).astype(np.float32))
            earned = earned[:, None].repeat(1, read.shape[1])
            if (ended := terminated | truncated).any():
                self.memories[self._tensor(ended)] = 0
            if truncated.any():
                last = self._values(self._critic_inputs(info["final_obs"]["observation"], info["final_state"]))
                earned[self._tensor(truncated)] += ppo.gamma * last[self._tensor(truncated[ended])]
            decided.append(decisions)
            rewards.append(earned)
            continues.append(self._tensor(~ended)[:, None])
            games, wins = games + ended, wins + int(info["is_success"].sum())
            read = self._critic_inputs(self.views["observation"], self.envs.state())
        believed = torch.stack([*values, self._values(read)])
        advantages, returns = objective.estimates(
            believed, torch.stack(rewards), ppo.gamma * torch.stack(continues), ppo.gae_lambda, ppo.value_lambda
        )
        return Rollout(
            [Decisions(*map(torch.cat, zip(*own, strict=True))) for own in zip(*decided, strict=True)],
            advantages,
            torch.cat(readings),
            read_seats.flatten(),
            returns.gather(2, read_seats[..., None]).flatten(),
            objective.explained_variance(returns, believed[:-1]),
            int(games.sum()),
            wins,
        )

    def learn(self, rollout: Rollout, scheduled: dict[str, float]) -> dict[str, float]:
        ppo, history = self.config.ppo, []
        self.networks.train()
        self.optimizer.param_groups[0]["lr"] = scheduled["learning_rate"]
        count = -(-len(rollout.returns) // ppo.batch_size)
        spread, mean = torch.std_mean(rollout.advantages, correction=0)
        advantages = ((rollout.advantages - mean) / (spread + 1e-8)).expand(-1, -1, self.envs.num_players)
        for _ in range(ppo.epochs):
            of_actors = [packed_minibatches(self._sequences(own), count, self.generator) for own in rollout.decisions]
            of_critics = self._tensor(self.generator.permutation(len(rollout.returns))).tensor_split(count)
            for steps, *packed in zip(of_critics, *of_actors, strict=True):
                actors = zip(self.networks.actors, rollout.decisions, packed, strict=True)
                terms = [self._terms(actor, own, rows, advantages, scheduled["clip"]) for actor, own, rows in actors]
                joined = torch.cat(terms, dim=1)
                policy_loss, entropy, approx_kl, clipped = joined.sum(dim=1) / max(joined.shape[1], 1)
                value_loss = self._value_loss(rollout, steps)
                self.optimizer.zero_grad()
                (policy_loss - scheduled["entropy_weight"] * entropy + ppo.value_weight * value_loss).backward()
                objective.take_step(self.optimizer, list(self.networks.parameters()), ppo.max_grad_norm)
                history.append(torch.stack([policy_loss, value_loss, entropy, approx_kl, clipped]).detach())
        objective.refuse_infinite(self.networks)
        return dict(zip(objective.STATISTICS, torch.stack(history).mean(dim=0).tolist(), strict=True))

    def _choose(self, step: int, games: np.ndarray) -> tuple[np.ndarray, list[Decisions]]:
        observations, masks = self.views["observation"], self.views["action_mask"].view(bool)
        actions, decisions, actors = masks.argmax(axis=2), [], self.networks.actors
        choosers = np.nonzero(masks.sum(axis=2, dtype=np.int8) > 1)
        for number, actor in enumerate(actors):
            envs, seats = own = tuple(each[choosers[1] % len(actors) == number] for each in choosers)
            seen, allowed = self._tensor(observations[own]).to(self.dtype), self._tensor(masks[own])
            places = self._tensor(np.stack([np.full(len(envs), step), envs, seats, games[envs]], axis=1))
            before = self.memories[places[:, 1], places[:, 2]]
            logits, after = self._logits(actor, seen, allowed, before, np.array([len(envs)]))
            chosen, log_probs = objective.sample(logits, self._tensor(objective.draws(self.generator, len(envs))))
            self.memories[places[:, 1], places[:, 2]], actions[own] = after, chosen.numpy(force=True)
            if not masks[envs, seats, actions[own]].all():
                raise DivergedError(objective.LOGITS_EXPLODED)
            decisions.append(Decisions(seen, allowed, before, chosen, log_probs, places))
        return actions, decisions

    def _sequences(self, decisions: Decisions) -> np.ndarray:
        step, env, seat, game = decisions.places.numpy(force=True).T
        ends = game if self.memories.shape[2] else step  # without memory, each decision stands alone
        return (ends * self.envs.num_envs + env) * self.envs.num_players + seat

    def _terms(self, actor: Any, decisions: Decisions, packed: Any, advantages: Tensor, clip: float) -> Tensor:
        rows, sizes = packed
        own = Decisions(*(field.index_select(0, self._tensor(rows)) for field in decisions))
        first_memories = own.memories[: sizes[:1].sum()]
        logits, _ = self._logits(actor, own.observations, own.masks, first_memories, sizes)
        step, env, seat, _ = own.places.T
        return torch.stack(
            objective.policy_terms(logits, own.actions, own.log_probs, advantages[step, env, seat], clip)
        )

    def _value_loss(self, rollout: Rollout, steps: Tensor) -> Tensor:
        errors, critics = [], self.networks.critics
        for number, critic in enumerate(critics):
            own = steps[rollout.read_seats[steps] % len(critics) == number]
            with torch_setup.computing_in(self.dtype, self.device):
                errors.append(critic(rollout.readings.index_select(0, own)) - rollout.returns[own])
        return torch.cat(errors).square().mean()

    def _logits(self, actor: Any, seen: Tensor, masks: Tensor, memories: Tensor, sizes: Any) -> tuple[Tensor, Tensor]:
        if not len(seen):
            return masks.T.float(), memories
        with torch_setup.computing_in(self.dtype, self.device):
            logits, memories = actor(seen, memories, sizes.tolist())
        return objective.masked_logits(logits, masks), memories

    def _critic_inputs(self, observations: np.ndarray, states: np.ndarray) -> Tensor:
        """[env, seat, input], with one seat for all where that is the state."""
        return self._tensor(states[:, None] if self.config.multi_agent.critic == "state" else observations).to(
            self.dtype
        )

    def _values(self, read: Tensor) -> Tensor:
        critics = self.networks.critics
        with torch_setup.computing_in(self.dtype, self.device):
            return torch.cat(
                [critic(part) for critic, part in zip(critics, read.chunk(len(critics), 1), strict=True)], 1
            )

    def _follow_curriculum(self, steps_done: int) -> None:
        self.envs.set_difficulty(**self.config.difficulty(self.pack, steps_done / self.config.steps)._asdict())

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)
