"""PPO's sums, for both of our own trainers. Logits are [action, row]: torch reduces along a short last axis slowly."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from castle_agents.networks.divergence import ILLEGAL_LOGIT, DivergedError
from castle_agents.networks.divergence import LOGITS_EXPLODED as LOGITS_EXPLODED

STATISTICS = ("policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction")


def masked_logits(logits: Tensor, masks: Tensor) -> Tensor:
    """From logits and masks that are [row, action]."""
    illegal = (~masks).view(torch.uint8).float()  # adding is several times as fast as torch.where
    return logits.float().add(illegal, alpha=ILLEGAL_LOGIT).T.contiguous()


def uniform_draws(generator: np.random.Generator, *shape: int) -> np.ndarray:
    """In (0, 1], so that a draw never lands on an action whose probability is 0."""
    return 1 - generator.random((*shape, 1), dtype=np.float32)


def sample(logits: Tensor, drawn: Tensor) -> tuple[Tensor, Tensor]:
    """An action for each row, and its log-probability."""
    cumulative = logits.softmax(0).T.contiguous().cumsum(1)
    actions = torch.searchsorted(cumulative, drawn * cumulative[:, -1:])[:, 0]
    actions.clamp_(max=len(logits) - 1)  # NaNs fall past the end
    return actions, logits.log_softmax(0).gather(0, actions[None])[0]


def advantages_and_returns(
    values: Tensor, rewards: Tensor, discounts: Tensor, gae_lambda: float, value_lambda: float | None
) -> tuple[Tensor, Tensor]:
    """Generalised advantage estimation (GAE), and the lambda-returns that are the value's targets.

    Steps come first in every tensor, and `values` has one more than the rest. `discounts` is gamma, or 0 where a game
    ended. The returns use `value_lambda`, or `gae_lambda` if that is None.
    """
    deltas = rewards + discounts * values[1:] - values[:-1]

    def gae(lambda_: float) -> Tensor:
        advantages, advantage = torch.empty_like(deltas), torch.zeros_like(values[-1])
        for step in reversed(range(len(deltas))):
            advantages[step] = advantage = deltas[step] + lambda_ * discounts[step] * advantage
        return advantages

    advantages = gae(gae_lambda)
    return advantages, (advantages if value_lambda is None else gae(value_lambda)) + values[:-1]


def policy_terms(
    logits: Tensor, actions: Tensor, old_log_probs: Tensor, advantages: Tensor, clip: float
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """For each row: the clipped loss, the entropy, an estimate of the KL divergence, and whether it was clipped."""
    log_probs = logits.log_softmax(0)
    # A second softmax, because exp() is slow on the illegal actions' huge negative numbers.
    entropy = -(logits.softmax(0) * log_probs).sum(0)
    log_ratio = log_probs.gather(0, actions[None])[0] - old_log_probs
    ratio = log_ratio.exp()
    loss = -torch.min(advantages * ratio, advantages * ratio.clamp(1 - clip, 1 + clip))
    with torch.no_grad():
        return loss, entropy, ratio - 1 - log_ratio, ((ratio - 1).abs() > clip).float()


def clip_gradients(parameters: Sequence[Tensor], max_grad_norm: float) -> None:
    """Scale these gradients down to that joint norm. Raises `DivergedError` if it is not finite."""
    if not torch.nn.utils.clip_grad_norm_(parameters, max_grad_norm).isfinite():
        raise DivergedError("the gradients are no longer finite")


def take_step(optimizer: torch.optim.Optimizer, parameters: Sequence[Tensor], max_grad_norm: float) -> None:
    """Clip the gradients, and follow them."""
    clip_gradients(parameters, max_grad_norm)
    optimizer.step()


def explained_variance(returns: Tensor, values: Tensor) -> float:
    spread = float(returns.var(correction=0))
    return 1 - float((returns - values).var(correction=0)) / spread if spread else 0.0
