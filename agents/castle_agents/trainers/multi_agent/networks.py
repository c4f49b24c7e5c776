"""A team's actors and critics in torch, and as the plain arrays of a weights file."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from castle_agents.policies.actor import PARTS, make_actor
from castle_agents.policies.layers import Layer
from castle_agents.policies.network import SeatNetworks, Weights, load_weights
from castle_agents.policies.own_module import OwnModule
from castle_agents.trainers.common.torch_setup import stored
from castle_agents.trainers.multi_agent.config import MultiAgentConfig
from castle_env.errors import CastleError

Pair = tuple[Tensor, Tensor]  # a layer's weight and bias


def _layers(sizes: Sequence[int], last_gain: float) -> Any:
    layers = [nn.Linear(*pair) for pair in pairwise(sizes)]
    for layer in layers:
        nn.init.orthogonal_(layer.weight, last_gain if layer is layers[-1] else 2**0.5)
        nn.init.zeros_(layer.bias)
    return nn.ModuleList(layers)


class Actor(nn.Module):
    def __init__(self, config: MultiAgentConfig) -> None:
        super().__init__()
        width, *later = config.network.policy
        self.memory_size = config.multi_agent.memory_size * (config.multi_agent.memory == "gru")
        self.activate = getattr(torch, config.network.activation)
        self.module = OwnModule(config.network.module, config.version) if config.network.module else None
        self.first = _layers([self.module.width if self.module else config.version.layout.size, width], 2**0.5)
        self.gru = nn.GRUCell(width, self.memory_size) if self.memory_size else None
        self.policy = _layers([width + self.memory_size, *later, len(config.version.actions)], 0.01)

    def forward(self, observations: Tensor, memory: Tensor, batch_sizes: list[int]) -> tuple[Tensor, Tensor]:
        """Logits, and the memory after each row. The rows are packed as in a `PackedSequence`."""
        values = self.activate(self.first[0](self.module(observations) if self.module else observations))
        if self.gru is not None:
            memory = self._remember(self.gru, values, memory, batch_sizes)
            values = torch.cat([values, memory.to(values.dtype)], dim=1)
        for layer in self.policy[:-1]:
            values = self.activate(layer(values))
        return self.policy[-1](values), memory

    @staticmethod
    def _remember(gru: nn.GRUCell, values: Tensor, memory: Tensor, batch_sizes: list[int]) -> Tensor:
        """As `nn.GRU`, whose backward pass on a CPU fills a gradient for all the rows at every step."""
        memories, size = [], gru.hidden_size
        for seen in nn.functional.linear(values, gru.weight_ih, gru.bias_ih).float().split(batch_sizes):
            memory = memory[: len(seen)]
            with torch.autocast(values.device.type, enabled=False):
                recalled = nn.functional.linear(memory, gru.weight_hh, gru.bias_hh)
            (seen_gates, news), (recalled_gates, old) = (each.split([2 * size, size], 1) for each in (seen, recalled))
            reset, update = (seen_gates + recalled_gates).sigmoid().chunk(2, 1)
            memory = news.addcmul(reset, old).tanh().lerp(memory, update)
            memories.append(memory)
        return torch.cat(memories)


class Critic(nn.Module):
    def __init__(self, config: MultiAgentConfig) -> None:
        super().__init__()
        read = config.version.observer.state if config.multi_agent.critic == "state" else config.version.layout
        self.activate = getattr(torch, config.network.activation)
        self.value = _layers([read.size, *config.network.value, 1], 1.0)

    def forward(self, values: Tensor) -> Tensor:
        for layer in self.value[:-1]:
            values = self.activate(layer(values))
        # Advantages are small differences between values, so the last layer keeps full precision.
        with torch.autocast(values.device.type, enabled=False):
            return self.value[-1](values.float())[..., 0]


class Networks(nn.Module):
    """Seat `n` has actor and critic `n`, or the only one."""

    def __init__(self, config: MultiAgentConfig) -> None:
        super().__init__()
        self._config, chosen = config, config.multi_agent
        count = config.game.party_sizes[0] if chosen.networks == "per_seat" else 1
        self.actors: Any = nn.ModuleList(Actor(config) for _ in range(count))
        self.critics: Any = nn.ModuleList(Critic(config) for _ in range(count if chosen.critic == "own" else 1))

    def export(self) -> Weights:
        """A copy of the weights, which later updates leave alone."""

        def copied(pairs: list[Pair]) -> list[Layer]:
            return [Layer(*(each.numpy(force=True).copy() for each in pair)) for pair in pairs]

        network, version = self._config.network, self._config.version
        by_seat = [{name: copied(part) for name, part in self._parts(n).items()} for n in range(len(self.actors))]
        actors = [
            make_actor(parts, network.activation, version, stored(actor.module, version))
            for parts, actor in zip(by_seat, self.actors, strict=True)
        ]
        return SeatNetworks(actors) if self._config.multi_agent.networks == "per_seat" else actors[0]

    @torch.no_grad()
    def start_from(self, source: str) -> None:
        """Take the weights of an earlier run with the same networks. One shared network can start every seat's."""
        try:
            saved = load_weights(source, to_play=False)
        except CastleError as error:
            raise CastleError(f"start_from: {error}") from None
        actors: Any = saved.seats if isinstance(saved, SeatNetworks) else [saved] * len(self.actors)
        pairs = [pair for n in range(len(self.actors)) for part in self._parts(n).values() for pair in part]
        layers = [layer for actor in actors for part in PARTS for layer in getattr(actor, part, ())]
        fits = [layer.weight.shape for layer in layers] == [weight.shape for weight, _ in pairs]
        first, network = actors[0], self._config.network
        kind = first.version, first.activation, first.module and first.module.code
        if not fits or kind != (self._config.version, network.activation, network.module):
            raise CastleError(f"start_from: {source} needs the same `game.version`, `network` and `multi_agent`")
        for pair, layer in zip(pairs, layers, strict=True):
            for parameter, array in zip(pair, layer, strict=True):
                parameter.copy_(torch.tensor(array))
        for own, actor in zip(self.actors, actors, strict=True):
            if actor.module:
                own.module.load(actor.module.arrays, actor.module.width)

    def _parts(self, seat: int) -> dict[str, list[Pair]]:
        actor, critic = self.actors[seat], self.critics[seat % len(self.critics)]
        gru = [] if actor.gru is None else list(actor.gru.parameters())  # both weights, then both biases
        first, policy, value = (
            [(layer.weight, layer.bias) for layer in layers] for layers in (actor.first, actor.policy, critic.value)
        )
        return dict(zip(PARTS, (first, list(zip(gru[:2], gru[2:], strict=True)), policy, value), strict=True))
