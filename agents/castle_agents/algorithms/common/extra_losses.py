"""The user's own losses, which a config names under `losses` and both PPO trainers add to theirs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from castle_agents.algorithms.common.config import BatchedRunConfig
from castle_agents.networks.own_module import torch_seeded
from castle_agents.networks.torch_network import TorchNetwork
from castle_agents.user_code import USER_FAULTS, UserCodeError, describe_fault


class LossSetup(NamedTuple):
    """What a loss of your own is made with, before its own arguments.

    Attributes:
        feature_size: The width of `LossBatch.features`.
        observation_names: A name for each number of an observation.
        state_names: A name for each number of a global state.
        actions: The actions' names, by number.
    """

    feature_size: int
    observation_names: tuple[str, ...]
    state_names: tuple[str, ...]
    actions: tuple[str, ...]


class LossBatch(NamedTuple):
    """One minibatch, with a row for each decision. Gradients reach the network through `features` and `logits`.

    Attributes:
        features: The policy's last hidden layer.
        logits: One for every action. It is hugely negative where the action is illegal.
        observations: What the seat saw.
        masks: What it could do.
        actions: What it did.
        advantages: PPO's advantages, normalised.
        returns: The value's targets.
        rewards: What the step paid.
        states: The global state, with what the seat could not see.
        next_observations: What the step led to. After a game's end, it is the next game's first observation.
        dones: Whether the step ended a game.
    """

    features: Tensor
    logits: Tensor
    observations: Tensor
    masks: Tensor
    actions: Tensor
    advantages: Tensor
    returns: Tensor
    rewards: Tensor
    states: Tensor
    next_observations: Tensor
    dones: Tensor


class ExtraLosses(nn.Module):
    """Holds the losses' own parameters, and turns each of their faults into a message."""

    def __init__(self, config: BatchedRunConfig, network: TorchNetwork) -> None:
        super().__init__()
        version = config.version
        feature_size = network.policy[-1].in_features
        setup = LossSetup(feature_size, version.layout.names, version.observer.state.names, version.actions)
        self._codes = config.losses
        with torch_seeded(config.seed):
            self._losses: dict[str, Any] = {
                label: code.call(setup, place=f"losses.{label}: ") for label, code in self._codes.items()
            }
        for label, loss in self._losses.items():
            if not callable(loss):
                raise self._fault(label, f"must make a torch.nn.Module or a function, not {type(loss).__name__}")
            if isinstance(loss, nn.Module):
                self.add_module(f"{label}_loss", loss)

    @property
    def statistics(self) -> tuple[str, ...]:
        """What the logs call each loss."""
        return tuple(f"{label}_loss" for label in self._losses)

    def forward(
        self, batch: LossBatch, scheduled: Mapping[str, float], row_weights: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The sum of the losses, each times its scheduled weight; and each one alone, for the logs.

        `row_weights` is what each row counts for, in a loss that gives one number for each.
        """
        losses = torch.stack([self._mean(label, batch, row_weights) for label in self._losses])
        weights = losses.new_tensor([scheduled[f"{label}_weight"] for label in self._losses])
        return losses @ weights, dict(zip(self.statistics, losses, strict=True))

    def _mean(self, label: str, batch: LossBatch, row_weights: Tensor) -> Tensor:
        try:
            loss = self._losses[label](batch)
        except USER_FAULTS as error:
            raise self._fault(label, f"raised {describe_fault(error)}") from error
        rows = len(batch.actions)
        if not (isinstance(loss, Tensor) and loss.is_floating_point() and loss.shape in ((), (rows,))):
            given = f"{loss.dtype} of shape {tuple(loss.shape)}" if isinstance(loss, Tensor) else type(loss).__name__
            raise self._fault(
                label, f"must return a tensor of one float, or of one for each of {rows} rows, not {given}"
            )
        if not loss.isfinite().all() and batch.features.isfinite().all() and batch.logits.isfinite().all():
            raise self._fault(label, "returned a loss that is not finite")
        return (loss * row_weights).mean().float() if loss.ndim else loss.float()

    def _fault(self, label: str, cause: str) -> UserCodeError:
        return UserCodeError(f"losses.{label}: {self._codes[label].name}: {cause}")
