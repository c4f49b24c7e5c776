"""Shares a run's envs among its own pack and the altered copies of it, which are renewed as the run goes on."""

from __future__ import annotations

from typing import Any

import numpy as np

from castle_agents.algorithms.common.config import Variation
from castle_agents.algorithms.common.variation import varied
from castle_agents.algorithms.imitation.config import ImitationConfig, VariedCards
from castle_agents.algorithms.imitation.games import Games, OpenGames, PrivateGames
from castle_agents.planning.expert import Expert
from castle_agents.planning.judge import Judge
from castle_agents.planning.judges import find_judge
from castle_env.games import ObservedBatch
from castle_env.packs.schema import Pack


class Dealer:
    """Each pack and party size has a group of at least one env. Each env has an index of its own."""

    def __init__(self, config: ImitationConfig, pack: Pack, steps_done: int, episode: int) -> None:
        """Deal each env's game of this `episode`."""
        self._config, self._pack = config, pack
        self._cards = config.imitation.varied_cards or VariedCards(share=0)
        sizes, name = config.game.party_sizes, config.imitation.judge
        self._parties: list[Any] = list(sizes) if config.version.is_private else [sizes]
        self.judge = find_judge(config.game.settings(pack, sizes[-1]), None if name == "auto" else name)
        self._own = self._groups_of(pack, self.judge, 1 - self._cards.share, 0, episode)
        self._copies: dict[int, list[Games]] = {}
        self._renew(steps_done, episode)

    @property
    def groups(self) -> list[Games]:
        """Those in play. A new copy takes the very rows of the one that it replaces."""
        slots = sorted(self._copies, key=lambda number: number % self._cards.packs)
        return [*self._own, *(group for number in slots for group in self._copies[number])]

    @property
    def next_episode(self) -> int:
        """One that no env has reached."""
        return max(int(group.batch.episodes["number"].max()) for group in self.groups) + 1

    def follow(self, steps_done: int) -> None:
        """Replace the copies whose time is up. Their games are left unfinished."""
        self._renew(steps_done, self.next_episode)

    def _renew(self, steps_done: int, episode: int) -> None:
        oldest = steps_done // self._cards.renew_every
        numbers = range(oldest, oldest + self._cards.packs) if self._cards.share else ()
        self._copies = {number: self._copies.get(number) or self._copy(number, episode) for number in numbers}

    def _copy(self, number: int, episode: int) -> list[Games]:
        cards, config = self._cards, self._config
        generator = np.random.default_rng([config.seed, number])
        pack = varied(self._pack, Variation(nudge=cards.nudge, invent=cards.invent), generator)
        pack = pack.model_copy(update={"name": f"Altered copy {number + 1}"})  # as the expert's progress names it
        judge: Judge = Expert(fitting_rounds=cards.fitting_rounds)
        if self.judge.exact:
            judge = find_judge(config.game.settings(pack, config.game.party_sizes[-1]), self.judge.name)
        return self._groups_of(pack, judge, cards.share / cards.packs, 1 + number % cards.packs, episode)

    def _groups_of(self, pack: Pack, judge: Judge, share: float, slot: int, episode: int) -> list[Games]:
        config, groups = self._config, list[Games]()
        envs = config.imitation.num_envs
        for place, party in enumerate(self._parties if share else ()):
            count = max(round(envs * share / len(self._parties)), 1)
            batch = ObservedBatch(config.version, config.game.settings(pack, party), count)
            batch.deal(config.seed, (slot * len(self._parties) + place) * envs + np.arange(count), episode)
            judge.action_values(batch.positions())  # any fit or solve is done here, and not in a judging thread
            columns = config.game.party_sizes[-1]
            groups.append(PrivateGames(batch, judge, columns) if config.version.is_private else OpenGames(batch, judge))
        return groups
