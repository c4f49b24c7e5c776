"""Draws actions from a network's logits. Those here are [action, row], since torch reduces a short last axis slowly."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from castle_agents.networks.divergence import ILLEGAL_LOGIT, LOGITS_EXPLODED, DivergedError


def masked_logits(logits: Tensor, masks: Tensor) -> Tensor:
    """From logits and masks that are [row, action]."""
    illegal = (~masks).view(torch.uint8).float()  # adding is several times as fast as torch.where
    return logits.float().add(illegal, alpha=ILLEGAL_LOGIT).T.contiguous()


def uniform_draws(generator: np.random.Generator, rows: int) -> np.ndarray:
    """In (0, 1], so that a draw never lands on an action whose probability is 0."""
    return 1 - generator.random((rows, 1), dtype=np.float32)


def sample(logits: Tensor, draws: Tensor) -> tuple[Tensor, Tensor]:
    """An action for each row, and its log-probability."""
    cumulative = logits.softmax(0).T.contiguous().cumsum(1)
    actions = torch.searchsorted(cumulative, draws * cumulative[:, -1:])[:, 0]
    actions.clamp_(max=len(logits) - 1)  # NaNs fall past the end
    return actions, logits.log_softmax(0).gather(0, actions[None])[0]


def legal_actions(actions: Tensor, masks: np.ndarray) -> np.ndarray:
    """The actions in NumPy. An illegal one ends the run as diverged."""
    numbers = actions.numpy(force=True)
    if not masks[np.arange(len(numbers)), numbers].all():
        raise DivergedError(LOGITS_EXPLODED)
    return numbers
