"""The team's Q-value, made from those of its seats."""

from __future__ import annotations

from torch import Tensor, nn

from castle_agents.algorithms.vdn.config import VDNConfig
from castle_agents.networks.own_module import torch_seeded
from castle_agents.networks.torch_network import TorchNetwork

# The reward that one unit of the network's output stands for. Two actions seldom differ by more than a few of these.
_ADVANTAGE_UNIT = 0.02
_MIXER_WIDTH = 32


class QMixer(nn.Module):
    """Mixes the seats' values with positive weights that the state sets (Rashid et al., 2018)."""

    def __init__(self, state_size: int, seats: int) -> None:
        super().__init__()
        self.sizes = [seats * _MIXER_WIDTH, _MIXER_WIDTH, _MIXER_WIDTH, 1]
        self.hypernetwork = nn.Sequential(
            nn.Linear(state_size, 2 * _MIXER_WIDTH),
            nn.LayerNorm(2 * _MIXER_WIDTH),
            nn.ReLU(),
            nn.Linear(2 * _MIXER_WIDTH, sum(self.sizes)),
        )

    def forward(self, values: Tensor, states: Tensor) -> Tensor:
        first_weights, first_bias, last_weights, last_bias = self.hypernetwork(states).float().split(self.sizes, dim=1)
        first_weights = first_weights.abs().unflatten(1, (-1, _MIXER_WIDTH))
        hidden = nn.functional.elu((values[..., None] * first_weights).sum(dim=1) + first_bias)
        return (hidden * last_weights.abs()).mean(dim=1) + last_bias[:, 0]


class TeamQ(nn.Module):
    """One network serves every seat, with duelling heads (Wang et al., 2016): Q(o, a) = V(o) + A(o, a) - E[A(o, .)].

    The expectation is over the exploring policy. So V's errors, which are far larger than the gap between two actions,
    cancel out of A's gradient. It also leaves V alone for a seat without a choice, for which A need not run.
    """

    def __init__(self, config: VDNConfig, seats: int) -> None:
        super().__init__()
        self.network = TorchNetwork(config.architecture, config.seed)
        with torch_seeded(config.seed):
            is_mixed = config.vdn.mixer == "qmix"
            self.mixer = QMixer(config.version.observer.state.size, seats) if is_mixed else None

    def forward(self, seat_values: Tensor, states: Tensor) -> Tensor:
        """The team's value in each game, from its seats' values as [game, seat]."""
        # The mean is VDN's sum (Sunehag et al., 2018), scaled so that each seat's value is in the reward's units.
        return self.mixer(seat_values, states) if self.mixer else seat_values.mean(dim=1)

    def q_values(self, observations: Tensor, masks: Tensor, epsilon: float, best: Tensor | None = None) -> Tensor:
        """[game, seat, action], for seats that take their `best` action unless they explore. Ignore illegal ones."""
        legal = masks.float()
        choosing = legal.sum(dim=2) > 1
        # `index_select` copies whole rows, whereas indexing by a mask copies one number at a time.
        seen = observations.flatten(0, 1).index_select(0, choosing.flatten().nonzero()[:, 0])
        outputs = self.network.masked_logits(seen, masks[choosing])
        greedy = outputs.max(dim=1).values if best is None else outputs.gather(1, best[choosing, None])[:, 0]
        random = (outputs * legal[choosing]).sum(dim=1) / legal[choosing].sum(dim=1)
        expected = (1 - epsilon) * greedy + epsilon * random
        advantages = (legal - 1).index_put((choosing,), _ADVANTAGE_UNIT * (outputs - expected[:, None]))
        return self.network.values(observations)[..., None] + advantages
