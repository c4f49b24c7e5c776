"""The advantage estimator of both PPOs."""

from __future__ import annotations

import torch
from torch import Tensor

from castle_agents.algorithms.common.config import BatchedHyperparameters
from castle_agents.algorithms.ppo.rollout import Rollout


def advantages_and_returns(rollout: Rollout, ppo: BatchedHyperparameters) -> tuple[Tensor, Tensor]:
    """The advantages, and the lambda-returns that are the value's targets. Both are [step, env, critic]."""
    advantages = gae(rollout, ppo.gamma, ppo.gae_lambda)
    of_returns = advantages if ppo.value_lambda is None else gae(rollout, ppo.gamma, ppo.value_lambda)
    return advantages, of_returns + rollout.values[:-1]


def gae(rollout: Rollout, gamma: float, gae_lambda: float) -> Tensor:
    """Generalised advantage estimation (Schulman et al., 2016)."""
    discounts = gamma * ~rollout.dones[..., None]
    deltas = rollout.rewards + discounts * rollout.values[1:] - rollout.values[:-1]
    decays = discounts * torch.where(rollout.idle[..., None], 1.0, gae_lambda)
    advantages = torch.empty_like(deltas)
    advantage = torch.zeros_like(deltas[0])
    for step in reversed(range(len(deltas))):
        advantage = deltas[step] + decays[step] * advantage
        advantages[step] = advantage
    return advantages
