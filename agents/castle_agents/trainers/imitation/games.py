"""The games that the learner plays, in one form for both ways of taking turns."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from castle_agents.trainers.common.config import Variation
from castle_agents.trainers.common.variation import varied
from castle_agents.trainers.imitation.config import ImitationConfig
from castle_env.games import PASS, ObservedBatch, kernels
from castle_env.packs.schema import Pack

Array = NDArray[Any]


class Ended(NamedTuple):
    """How many games a step ended, and how many of those were won."""

    games: int
    wins: int


class OpenGames:
    """Open games of one pack. The arrays have a row for each game, and one column: the seat that is asked."""

    def __init__(self, batch: ObservedBatch) -> None:
        self.batch = batch
        self._show(*batch.observe()[:2])

    def step(self, actions: Array) -> Ended:
        """Play an action for each column of each game. A game that ends is dealt again."""
        stepped = self.batch.step(actions[:, 0], kernels.DEAL_SAME_STEP)
        self._show(stepped.observations, stepped.masks)
        return Ended(int(stepped.ended.sum()), int(stepped.success.sum()))

    def _show(self, observations: Array, masks: Array) -> None:
        self.observations, self.masks = observations[:, None], masks[:, None].view(bool)


class PrivateGames:
    """Private games of one pack and party size. The arrays have a column for each seat of the run's largest party."""

    def __init__(self, batch: ObservedBatch, columns: int) -> None:
        self.batch, self._size = batch, batch.settings.sizes[0]
        self.observations = np.zeros((len(batch), columns, batch.version.layout.size), np.float32)
        self.masks = np.zeros((len(batch), columns, len(batch.actions)), bool)
        self.masks[..., PASS] = True
        self._show(*batch.observe_all()[:2])

    def step(self, actions: Array) -> Ended:
        """Play an action for each column of each game. A game that ends is dealt again."""
        stepped = self.batch.step_all(np.ascontiguousarray(actions[:, : self._size]))
        self._show(stepped.views.observations, stepped.views.masks)
        return Ended(len(stepped.final.states), int(stepped.success.sum()))

    def _show(self, observations: Array, masks: Array) -> None:
        self.observations[:, : self._size], self.masks[:, : self._size] = observations, masks


Games = OpenGames | PrivateGames


def packs_of(config: ImitationConfig, pack: Pack) -> list[tuple[Pack, float]]:
    """The run's own pack and then its altered copies, each with its share of the games."""
    cards = config.imitation.varied_cards
    if cards is None or not cards.share:
        return [(pack, 1.0)]
    variation = Variation(nudge=cards.nudge, invent=cards.invent)
    copies = [varied(pack, variation, np.random.default_rng([cards.seed, number])) for number in range(cards.packs)]
    return [(pack, 1 - cards.share), *((copy, cards.share / cards.packs) for copy in copies)]


def deal_games(config: ImitationConfig, pack: Pack, episode: int) -> list[Games]:
    """Share the run's envs among its packs and party sizes, at least one each, and deal each env's `episode`."""
    sizes, version, groups, first = config.game.party_sizes, config.version, list[Games](), 0
    for each, share in packs_of(config, pack):
        parties: list[Any] = list(sizes) if version.is_private else [sizes]
        for party in parties if share else ():
            count = max(round(config.imitation.num_envs * share / len(parties)), 1)
            batch = ObservedBatch(version, config.game.settings(each, party), count)
            batch.deal(config.seed, first + np.arange(count), episode)
            groups.append(PrivateGames(batch, max(sizes)) if version.is_private else OpenGames(batch))
            first += count
    return groups
