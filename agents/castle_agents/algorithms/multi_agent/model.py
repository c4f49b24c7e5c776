"""A team's networks and critics, and the scale of its values."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from castle_agents.algorithms.common.extra_losses import ExtraLosses
from castle_agents.algorithms.multi_agent.config import MultiAgentConfig
from castle_agents.algorithms.multi_agent.symbols import ValueCode
from castle_agents.algorithms.ppo.model import ActorCritic, Loss
from castle_agents.networks.network_policy import NetworkPolicy, SeatNetworks, Weights
from castle_agents.networks.torch_network import TorchNetwork

_MOMENT_DECAY = 0.99  # for each rollout
_LEAST_DEVIATION = 0.01


class PopArt(nn.Module):
    """The running mean and deviation of a critic's targets (van Hasselt et al., 2016). It predicts in those units."""

    moments: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("moments", torch.zeros(3))  # decaying sums of 1, of the targets and of their squares

    def scale(self) -> tuple[float, float]:
        """The mean and the deviation."""
        count, total, squares = self.moments.tolist()
        if not count:
            return 0.0, 1.0
        return total / count, max(squares / count - (total / count) ** 2, _LEAST_DEVIATION**2) ** 0.5

    @torch.no_grad()
    def update(self, targets: Tensor, last_layers: list[nn.Linear]) -> None:
        """Take in more targets, and rescale the critics' last layers so that they go on predicting the same."""
        old_mean, old_deviation = self.scale()
        newest = torch.stack([targets.new_ones(()), targets.mean(), targets.square().mean()])
        self.moments.lerp_(newest, 1 - _MOMENT_DECAY)
        mean, deviation = self.scale()
        for layer in last_layers:
            layer.weight.mul_(old_deviation / deviation)
            layer.bias.mul_(old_deviation).add_(old_mean - mean).div_(deviation)


class TeamModel(ActorCritic):
    """The critics share no layer with the actors. One that reads the state serves every seat."""

    def __init__(self, config: MultiAgentConfig) -> None:
        chosen = config.multi_agent
        count = config.game.party_sizes[0] if chosen.networks == "per_seat" else 1
        seeds = np.random.SeedSequence(config.seed).generate_state(count).tolist()
        networks = [TorchNetwork(config.architecture, seed) for seed in seeds]
        super().__init__(config, networks, ExtraLosses(config, networks[0]) if config.losses else None)
        self._chosen = chosen
        self.critics = networks[: count if chosen.critic == "own" else 1]
        for network in networks[len(self.critics) :]:
            network.value = self.critics[0].value
        self.pop_art = PopArt() if chosen.normalize_values else None
        self.speaks = not config.has_value_code
        self.code = None if self.speaks else ValueCode(networks, config.symbols, seeds[0])
        self.to(self.device)

    def values(self, inputs: Tensor) -> Tensor:
        """[env, seat] in the reward's units, from what the critics read: [env, seat, input]."""
        parts = zip(self.critics, inputs.chunk(len(self.critics), dim=1), strict=True)
        with self.autocast():
            values = torch.cat([critic.values(part) for critic, part in parts], dim=1)
        mean, deviation = self._value_scale()
        return values * deviation + mean

    def value_targets(self, returns: Tensor) -> Tensor:
        if self.pop_art:
            self.pop_art.update(returns, [critic.value[-1] for critic in self.critics])
        mean, deviation = self._value_scale()
        return (returns - mean) / deviation

    def side_losses(self, generator: np.random.Generator) -> list[Loss]:
        return self.code.losses(generator) if self.code is not None else []

    def clipped_together(self) -> list[list[Tensor]]:
        if not self._chosen.separate_optimizers:
            return super().clipped_together()
        of_critics = dict.fromkeys(parameter for critic in self.critics for parameter in critic.value.parameters())
        return [[parameter for parameter in self.parameters() if parameter not in of_critics], list(of_critics)]

    def export(self) -> Weights:
        """A copy of the weights, which later updates leave alone."""
        policies = [self._in_reward_units(network.export()) for network in self.networks]
        return SeatNetworks(policies) if self._chosen.networks == "per_seat" else policies[0]

    def _value_scale(self) -> tuple[float, float]:
        return self.pop_art.scale() if self.pop_art else (0.0, 1.0)

    def _in_reward_units(self, policy: NetworkPolicy) -> NetworkPolicy:
        mean, deviation = self._value_scale()
        weight, bias = policy.value[-1]
        weight *= deviation
        bias[:] = bias * deviation + mean
        return policy
