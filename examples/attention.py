"""A network of your own. From the project's folder: castle train examples/attention.yaml"""

import torch
from gymnasium.spaces import Box
from torch import nn

from castle_env.dark_castle_v1 import OBSERVATION_NAMES

SEATS = 4
OF_SEATS = [place for place, name in enumerate(OBSERVATION_NAMES) if name.startswith("seats[")]


class Attention(nn.Module):
    """The table asks one question of the seats, and reads the answer beside itself."""

    def __init__(self, observation_space: Box, width: int = 64) -> None:
        super().__init__()
        self.table = nn.Linear(observation_space.shape[0], width)
        self.seat = nn.Linear(len(OF_SEATS) // SEATS, width)
        self.question = nn.Linear(width, width)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        table = self.table(observations).relu()
        seats = self.seat(observations[:, OF_SEATS[0] : OF_SEATS[-1] + 1].unflatten(1, (SEATS, -1))).relu()
        weights = (seats * self.question(table)[:, None]).mean(dim=2, keepdim=True).softmax(dim=1)
        return torch.cat([table, (weights * seats).sum(dim=1)], dim=1)
