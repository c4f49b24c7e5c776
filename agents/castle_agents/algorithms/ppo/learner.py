"""PPO's loss and update (Schulman et al., 2017), for both trainers."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from functools import partial, reduce
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from castle_agents.algorithms.common import sampling, torch_setup
from castle_agents.algorithms.common.extra_losses import LossBatch
from castle_agents.algorithms.common.minibatches import packed_minibatches, prioritised_draw
from castle_agents.algorithms.ppo.collector import Collector
from castle_agents.algorithms.ppo.model import Loss, Statistics
from castle_agents.algorithms.ppo.rollout import Decisions
from castle_agents.algorithms.ppo.workers import Workers
from castle_agents.networks.torch_network import TorchNetwork

_STATISTICS = ("policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction")
_VALUE_PRIORITY = 0.3


class Minibatch(NamedTuple):
    """What one gradient step learns from."""

    decisions: list[tuple[Tensor, list[int] | None]]  # each network's rows, with `batch_sizes` if they are packed
    steps: Tensor | None = None  # the critics' own, if they are apart from the actors


class Learner:
    """Learns from the rollouts of a `Collector`."""

    def __init__(
        self,
        collector: Collector,
        optimizer: torch.optim.Optimizer,
        normalize_over: Literal["minibatch", "steps", "choices"],
        target_kl: float | None = None,
    ) -> None:
        """`normalize_over` is for the advantages. `target_kl` is that of the `ppo` section."""
        self.ppo = collector.ppo
        self.rollout = collector.rollout
        self.model = model = collector.model
        self.generator = collector.generator
        self.optimizer = optimizer
        # A user's loss may relate one row to another, and neither it nor every module is safe to run on two threads.
        module = model.networks[0].module
        is_serial = model.losses or (module and not module.is_pure)
        self.workers = Workers(in_pieces=False) if is_serial else collector.workers
        self.normalize_over = normalize_over
        self.target_kl = target_kl
        self.parameters = [each for each in model.parameters() if each.requires_grad]

    def learn(self, scheduled: Mapping[str, float]) -> dict[str, float]:
        """Take every epoch's gradient steps with the schedules' present values, and give their mean statistics."""
        model = self.model
        model.train()
        self.optimizer.param_groups[0]["lr"] = scheduled["learning_rate"]
        if model.critics:
            returns = self.rollout.returns.gather(2, self.rollout.critic_seats[..., None])
            self._value_targets = model.value_targets(returns.flatten())
        history = []
        for minibatch in (each for _ in range(self.ppo.epochs) for each in self.minibatches()):
            gradients, statistics = self.gradients(minibatch, scheduled)
            history.append(statistics)
            if self.target_kl is not None and statistics["approx_kl"] > 1.5 * self.target_kl:
                break
            for parameter, gradient in zip(self.parameters, gradients, strict=True):
                parameter.grad = gradient.contiguous()
            for parameters in model.clipped_together():
                torch_setup.clip_gradients(parameters, self.ppo.max_grad_norm)
            self.optimizer.step()
        model.eval()
        for network in model.networks:
            network.refuse_divergence()
        means = {name: torch.stack([each[name] for each in history]).mean().item() for name in history[0]}
        return means | {"explained_variance": self.rollout.explained_variance()}

    def minibatches(self) -> Iterator[Minibatch]:
        """Those of one epoch. With memory, a seat's decisions in one game stay together."""
        model = self.model
        size = self.rollout.size
        has_memory = bool(model.architecture.memory)
        if not (model.critics or has_memory):
            yield from (Minibatch([(rows, None)]) for rows in model.tensor(self.shuffled()).split(self.ppo.batch_size))
            return
        kept = math.ceil(self.ppo.keep * size)
        count = math.ceil(kept / self.ppo.batch_size)
        steps: Any = [None] * count
        if model.critics:
            steps = model.tensor(self.generator.permutation(size)[:kept]).tensor_split(count)
        rows = np.arange(len(self.rollout.decisions.steps)) if self.ppo.keep == 1 else self.shuffled()
        seats = self.rollout.decisions.seats.numpy(force=True)[rows]
        sequences = self.rollout.sequences() if has_memory else np.arange(len(rows))
        by_network = []
        for number in range(len(model.networks)):
            own = np.flatnonzero(seats % len(model.networks) == number)
            packed = packed_minibatches(sequences[own], count, self.generator)
            by_network.append(
                [(model.tensor(rows[own[part]]), sizes.tolist() if has_memory else None) for part, sizes in packed]
            )
        for own_steps, *decisions in zip(steps, *by_network, strict=True):
            if own_steps is not None or len(decisions[0][0]):
                yield Minibatch(decisions, own_steps)

    def shuffled(self) -> np.ndarray:
        """The decisions that one epoch meets, in order. Those that teach most are likeliest to be kept."""
        rollout = self.rollout
        decisions = rollout.decisions
        if self.ppo.keep == 1 or not len(decisions.steps):
            return self.generator.permutation(len(decisions.steps))
        priorities = rollout.at(rollout.advantages, decisions).abs() * (1 - decisions.log_probs.exp())
        if not self.model.critics:
            # A certain action teaches the policy nothing, but what follows it can still surprise the value.
            priorities += _VALUE_PRIORITY * rollout.at(rollout.returns - rollout.values[:-1], decisions).abs()
        count = math.ceil(self.ppo.keep * len(priorities))
        rows, weights = prioritised_draw(priorities.numpy(force=True), count, self.generator)
        decisions.weights.copy_(torch.from_numpy(weights))
        return rows

    def gradients(self, minibatch: Minibatch, scheduled: Mapping[str, float]) -> tuple[list[Tensor], Statistics]:
        """Each parameter's gradient, and the statistics. Both are sums over pieces, which the workers share."""
        model = self.model
        rows = torch.cat([own for own, _ in minibatch.decisions])
        normalize = self._normalizer(rows)
        losses: list[tuple[Loss, float]] = []
        for network, (own, batch_sizes) in zip(model.networks, minibatch.decisions, strict=True):
            for piece in [slice(None)] if batch_sizes else self.workers.pieces(len(own)):
                loss = partial(self._actor_loss, network, own[piece], batch_sizes, normalize, scheduled)
                losses.append((loss, len(own[piece]) / len(rows)))
        for number, critic in enumerate(model.critics):
            assert minibatch.steps is not None
            own = minibatch.steps[self.rollout.critic_seats.flatten()[minibatch.steps] % len(model.critics) == number]
            for piece in self.workers.pieces(len(own)):
                losses.append((partial(self._critic_loss, critic, own[piece]), len(own[piece]) / len(minibatch.steps)))
        losses += [(loss, 1.0) for loss in model.side_losses(self.generator)]

        def differentiate(task: tuple[Loss, float]) -> tuple[tuple, Statistics]:
            compute, share = task
            loss, statistics = compute()
            gradients = torch.autograd.grad(loss * share, self.parameters, materialize_grads=True)
            return gradients, {name: value.detach() * share for name, value in statistics.items()}

        gradients, statistics = zip(*self.workers.map(differentiate, losses), strict=True)
        names = dict.fromkeys(chain(_STATISTICS, model.losses.statistics if model.losses else (), *statistics))
        zero = torch.zeros((), device=model.device)
        totals = {name: sum((each[name] for each in statistics if name in each), zero) for name in names}
        return [reduce(operator.add, parts) for parts in zip(*gradients, strict=True)], totals

    def _normalizer(self, rows: Tensor) -> Callable[[Tensor], Tensor]:
        """For the advantages of a minibatch with these decisions."""
        rollout = self.rollout
        sample = rollout.advantages
        if self.normalize_over != "steps":
            sample = rollout.at(sample, rollout.decisions)
        if self.normalize_over == "minibatch":
            sample = sample[rows]
        if sample.numel() < 2:
            return lambda advantages: advantages
        mean = sample.mean()
        deviation = sample.std()
        return lambda advantages: (advantages - mean) / (deviation + 1e-8)

    def _actor_loss(
        self,
        network: TorchNetwork,
        rows: Tensor,
        batch_sizes: list[int] | None,
        normalize: Callable[[Tensor], Tensor],
        scheduled: Mapping[str, float],
    ) -> tuple[Tensor, Statistics]:
        """The clipped surrogate objective with the entropy bonus, and the value's loss if it shares the features."""
        rollout = self.rollout
        batch = rollout.decisions.select(rows)
        advantages = normalize(rollout.at(rollout.advantages, batch))
        outputs, values = self.model(network, batch.observations, batch.memories, batch_sizes)
        logits = sampling.masked_logits(outputs.logits, batch.masks)
        log_probs = logits.log_softmax(0)
        # A second softmax, because exp() is slow on the illegal actions' huge negative numbers.
        entropy = -(logits.softmax(0) * log_probs).sum(0)
        log_ratio = log_probs.gather(0, batch.actions[None])[0] - batch.log_probs
        ratio = log_ratio.exp()
        clip = scheduled["clip"]
        policy_loss = -torch.min(advantages * ratio, advantages * ratio.clamp(1 - clip, 1 + clip))
        loss = policy_loss - scheduled["entropy_weight"] * entropy
        terms = {
            "policy_loss": policy_loss,
            "entropy": entropy,
            "approx_kl": ratio - 1 - log_ratio,
            "clip_fraction": (ratio - 1).abs() > clip,
        }
        if values is not None:
            terms["value_loss"] = (values - rollout.at(rollout.returns, batch)).square()
            loss = loss + self.ppo.value_weight * terms["value_loss"]
        loss = (loss * batch.weights).mean()
        statistics = {name: (term.detach() * batch.weights).mean() for name, term in terms.items()}
        if not self.model.losses:
            return loss, statistics
        loss_batch = self._loss_batch(batch, outputs.last_hidden, logits.T, advantages)
        extra_loss, extra_statistics = self.model.losses(loss_batch, scheduled, batch.weights)
        return loss + extra_loss, statistics | extra_statistics

    def _critic_loss(self, critic: TorchNetwork, steps: Tensor) -> tuple[Tensor, Statistics]:
        with self.model.autocast():
            values = critic.values(self.rollout.critic_inputs.flatten(0, 1).index_select(0, steps))
        value_loss = (values - self._value_targets[steps]).square().mean()
        return self.ppo.value_weight * value_loss, {"value_loss": value_loss}

    def _loss_batch(self, batch: Decisions, features: Tensor, logits: Tensor, advantages: Tensor) -> LossBatch:
        rollout = self.rollout
        return LossBatch(
            features=features.float(),
            logits=logits,
            observations=batch.observations.float(),
            masks=batch.masks,
            actions=batch.actions,
            advantages=advantages,
            returns=rollout.at(rollout.returns, batch),
            rewards=rollout.at(rollout.rewards, batch),
            states=rollout.states.flatten(0, 1)[batch.steps].float(),
            next_observations=rollout.at(rollout.next_observations, batch).float(),
            dones=rollout.dones.flatten()[batch.steps],
        )
