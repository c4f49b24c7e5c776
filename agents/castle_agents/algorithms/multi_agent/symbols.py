"""A code without a teacher: each symbol tells what its seat's secrets add to the central critic's value.

A policy gradient is slow to start a code, since nobody listens to noise and nothing is gained by speaking unheard. Here
the speaker learns by regression. So the symbols mean something from the first update, and PPO has only to listen.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from castle_agents.algorithms.ppo.model import Loss, Statistics
from castle_agents.networks.own_module import torch_seeded
from castle_agents.networks.torch_network import TorchNetwork
from castle_env.versions import EnvVersion

_BASELINE_WIDTH = 32
_GAMES_AT_ONCE = 768  # in one gradient step
_LEAST_SPREAD = 0.005  # of the values; it keeps a game that is as good as over from magnifying noise
_SPREAD_UNIT = 0.1
_SHARPNESS = 500.0  # of the speaker's logits, so that sampling a symbol is nearly the same as taking the likeliest
# All that a speaker reads beside its secrets. Any more, and it would spend its symbols on what the others can see.
_CONTEXT = ("depth", "cards_left")


class ValueCode(nn.Module):
    """Trains one speaker, and gives it to each of a team's networks.

    A baseline predicts the critic's value from what is public, and how far off it tends to be. The remainder, in those
    units, is then fitted as a sum over the seats of each one's *worth*, which the speaker's hidden layers and a head
    make of that seat's secrets. A symbol is a quantile of the worth.
    """

    cuts: Tensor
    public: Tensor
    told: Tensor

    def __init__(self, networks: Sequence[TorchNetwork], symbols: int, seed: int) -> None:
        super().__init__()
        self._networks = list(networks)
        self._spoken: list[tuple[Tensor, Tensor]] = []  # in this rollout: every seat's views, and the critic's values
        architecture = networks[0].architecture
        layout = architecture.version.layout
        with torch_seeded(seed):
            self.baseline = nn.Sequential(
                nn.Linear(layout.size, _BASELINE_WIDTH), nn.ReLU(), nn.Linear(_BASELINE_WIDTH, 2)
            )
            self.worth = nn.Linear(networks[0].speaker[-1].in_features, 1)
        self.register_buffer("cuts", torch.zeros(symbols - 1))
        secret = secret_numbers(architecture.version)
        told = secret | np.array([name.startswith(_CONTEXT) for name in layout.names])
        self.register_buffer("public", torch.from_numpy(architecture.speaker_inputs * ~secret), persistent=False)
        self.register_buffer("told", torch.from_numpy(told).float(), persistent=False)
        self.write_speakers()

    def speak(self, views: Tensor, values: Tensor) -> np.ndarray:
        """The symbol of each view in [game, seat], from 0 for the least worth. It keeps them to learn from."""
        self._spoken.append((views, values))
        return torch.bucketize(self._worths(views), self.cuts).numpy(force=True)

    def losses(self, generator: np.random.Generator) -> list[Loss]:
        """For one gradient step: the error of both predictions, on some of what was spoken."""
        views, values = self._all_spoken()
        games = torch.as_tensor(generator.permutation(len(values))[:_GAMES_AT_ONCE], device=values.device)
        return [partial(self._loss, views[games], values[games])] if len(games) else []

    @torch.no_grad()
    def settle(self) -> None:
        """After an update, take the cuts that give each symbol an even share of what the speaker now says."""
        views, _ = self._all_spoken()
        self._spoken.clear()
        self._forget_what_is_public()
        # A cut goes between two worths. If it lay on one that many views share, their symbol would flicker.
        levels, counts = self._worths(views[-_GAMES_AT_ONCE:]).round(decimals=4).unique(return_counts=True)
        if len(levels) > 1:
            shares = torch.linspace(0, 1, len(self.cuts) + 2, device=views.device)[1:-1]
            shares_below = counts.cumsum(0)[:-1, None] / counts.sum()
            nearest = (shares_below - shares).abs().argmin(dim=0)
            self.cuts.copy_((levels[nearest] + levels[nearest + 1]) / 2)
        self.write_speakers()

    @torch.no_grad()
    def write_speakers(self) -> None:
        """Set the speakers to pick the worth's quantile, so that their weights play like any others.

        Each logit exceeds the one before by as much as the worth exceeds the cut between them.
        """
        self._forget_what_is_public()
        speaker = self._networks[0].speaker
        ranks = torch.arange(len(self.cuts) + 1, device=self.cuts.device)
        thresholds = torch.cat([self.cuts.new_zeros(1), self.cuts.cumsum(0)])
        speaker[-1].weight.zero_()[ranks] = _SHARPNESS * ranks[:, None] * self.worth.weight
        speaker[-1].bias.zero_()[ranks] = _SHARPNESS * (ranks * self.worth.bias - thresholds)
        for network in self._networks[1:]:
            network.speaker.load_state_dict(speaker.state_dict())

    @torch.no_grad()
    def read_speakers(self) -> None:
        """Undo `write_speakers`, to go on from the code of earlier weights. Any other kind of code is replaced."""
        last = self._networks[0].speaker[-1]
        steps = last.bias[: len(self.cuts) + 1].diff() / _SHARPNESS
        self.worth.weight[0] = (last.weight[1] - last.weight[0]) / _SHARPNESS
        self.worth.bias[0] = steps.mean()
        self.cuts.copy_((steps.mean() - steps).sort().values)
        self.write_speakers()

    def _forget_what_is_public(self) -> None:
        speaker = self._networks[0].speaker
        first_layer = speaker[0] if len(speaker) > 1 else self.worth
        first_layer.weight.mul_(self.told)

    def _all_spoken(self) -> tuple[Tensor, Tensor]:
        if len(self._spoken) > 1:
            views, values = zip(*self._spoken, strict=True)
            self._spoken = [(torch.cat(views), torch.cat(values))]
        return self._spoken[0]

    def _worths(self, views: Tensor) -> Tensor:
        """[game, seat], from views that are [game, seat, number]."""
        return self.worth(self._networks[0].speaker_features(views))[..., 0]

    def _loss(self, views: Tensor, values: Tensor) -> tuple[Tensor, Statistics]:
        expected, raw_spread = self.baseline(views[:, 0] * self.public).unbind(1)
        remainder = values - expected
        spread = _SPREAD_UNIT * nn.functional.softplus(raw_spread)
        target = (remainder * _SPREAD_UNIT / (spread + _LEAST_SPREAD)).detach()
        team_worth = self._worths(views * self.told).sum(dim=1)
        loss = torch.stack([remainder, spread - remainder.detach().abs(), team_worth - target]).square().mean()
        return loss, {"code_loss": loss}


def secret_numbers(version: EnvVersion) -> np.ndarray:
    """For each number of the observation, whether only the observer knows it."""
    names = version.layout.names
    places = np.arange(len(names))
    first_news = next(place for place, name in enumerate(names) if name.startswith("news."))
    return (places >= names.index("health")) & (places < first_news)
