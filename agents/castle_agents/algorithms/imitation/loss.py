"""The expected cost of a policy's answers, which is exact for a team too, and the symbols that it depends on."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from castle_agents.algorithms.common import sampling
from castle_agents.algorithms.imitation.examples import Examples
from castle_agents.networks.torch_network import TorchNetwork
from castle_env.games import PASS
from castle_env.packs.limits import MAX_PLAYERS

POINTS = 100  # the loss is in percentage points, which keeps the gradient's norm near 1
_TARGET_TEMPERATURE = 0.003  # actions within about this much of the best share the cross-entropy's target
_LARGEST_STAKE = 0.02  # the cross-entropy weighs a decision by its worst action's cost, up to this
_LEAST_LOG_PROB = -50.0
# Gauss-Legendre quadrature on [0, 1]. Two nodes are exact for a cubic, and so for a seat's three rivals.
_NODES = (np.polynomial.legendre.leggauss(MAX_PLAYERS // 2)[0] + 1) / 2


class Terms(NamedTuple):
    """Means over the decisions of a minibatch."""

    expected_cost: Tensor  # in win probability
    entropy: Tensor
    cross_entropy: Tensor

    def loss(self, scheduled: Mapping[str, float]) -> Tensor:
        """Their sum, with the weights of `ImitationConfig.scheduled`."""
        pull = scheduled["cross_entropy_weight"] * self.cross_entropy
        return POINTS * (self.expected_cost - scheduled["entropy_weight"] * self.entropy + pull)


def loss_terms(network: TorchNetwork, examples: Examples, symbols: int, generator: np.random.Generator) -> Terms:
    """Run the network for each seat that had a choice. With `symbols`, the speakers choose theirs again."""
    has_choice = examples.masks.view(torch.uint8).sum(dim=2, dtype=torch.uint8) > 1
    rows, seats = has_choice.nonzero(as_tuple=True)
    observations, masks = examples.observations[rows, seats].float(), examples.masks[rows, seats]
    if symbols:
        heard = _heard(_spoken(network, examples, symbols, generator), examples.sizes, rows, seats)
        columns = torch.from_numpy(network.architecture.heard_symbols[:, :symbols].flatten()).to(rows.device)
        observations = observations.index_copy(1, columns, heard.flatten(1))
    logits = sampling.masked_logits(network(observations, speaking=False).logits, masks)
    probs, log_probs = distribution(logits)
    costs, in_team = examples.costs[rows, seats].T, examples.is_team_decision[rows]

    def by_seat(values: Tensor) -> Tensor:
        return values.new_zeros(has_choice.shape).index_put((rows, seats), values)

    volunteering = by_seat(1 - probs[PASS] * in_team)
    expected = expected_costs(volunteering, by_seat((probs * costs).sum(0)), examples.nobody_costs)
    # A volunteer's best answer depends on the others', so only a decision of one seat has a target.
    cross_entropy = staked_cross_entropy(log_probs, costs, masks) * ~in_team
    weights = examples.weights / examples.weights.sum()
    return Terms(
        expected_cost=(expected * weights).sum(),
        entropy=-((probs * log_probs).sum(0) * weights[rows]).sum(),
        cross_entropy=(cross_entropy * weights[rows]).sum(),
    )


def distribution(logits: Tensor) -> tuple[Tensor, Tensor]:
    """The probabilities and their logarithms, from masked logits. All are [action, row]."""
    return logits.softmax(0), logits.log_softmax(0).clamp(min=_LEAST_LOG_PROB)


def staked_cross_entropy(log_probs: Tensor, costs: Tensor, masks: Tensor) -> Tensor:
    """Each row's cross-entropy towards its cheapest actions, times what is at stake. Only `masks` is [row, action]."""
    targets = sampling.masked_logits(costs.T / -_TARGET_TEMPERATURE, masks).softmax(0)
    return -(targets * log_probs).sum(0) * costs.amax(0).clamp(max=_LARGEST_STAKE)


def expected_costs(volunteering: Tensor, own_costs: Tensor, nobody_costs: Tensor) -> Tensor:
    """The mean cost of each step, over the seats' independent answers and over chance's pick among the volunteers.

    A volunteer is picked with chance 1 / (1 + K), where K counts the others. The mean of that is the integral from 0
    to 1 of the mean of x ** K, which is a product over the other seats.

    Args:
        volunteering: [step, seat], the chance that a seat volunteers. It is 1 for a seat that decides alone.
        own_costs: [step, seat], the sum over a seat's offers of each one's probability times its cost.
        nobody_costs: [step], the cost where nobody volunteers.
    """
    total = (1 - volunteering).prod(1) * nobody_costs
    for node in _NODES.tolist():
        factors = 1 - volunteering * (1 - node)  # never below the node, so safe to divide by
        total = total + factors.prod(1) * (own_costs / factors).sum(1) / len(_NODES)
    return total


def _spoken(network: TorchNetwork, examples: Examples, symbols: int, generator: np.random.Generator) -> Tensor:
    """[step, seat, symbol], one-hot, by the straight-through Gumbel softmax: its gradient is that of a soft choice."""
    logits = network.speak(examples.at_last_signal.float())[..., :symbols].float()
    noise = torch.from_numpy(generator.gumbel(size=logits.shape).astype(np.float32)).to(logits.device)
    soft = (logits + noise).softmax(2)
    return torch.zeros_like(soft).scatter(2, soft.argmax(2, keepdim=True), 1.0) + soft - soft.detach()


def _heard(spoken: Tensor, sizes: Tensor, rows: Tensor, seats: Tensor) -> Tensor:
    """[listener, place, symbol], where the places run round the table from the listener's own."""
    places, size = torch.arange(MAX_PLAYERS, device=rows.device), sizes[rows, None]
    return spoken[rows[:, None], (seats[:, None] + places) % size] * (places < size)[..., None]
