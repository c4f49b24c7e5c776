"""A group is some games that step together. Its kind says which seats the learner plays."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from castle_agents.algorithms.common.config import Difficulty
from castle_agents.algorithms.common.teammates import Teammates
from castle_agents.planning.judges import Judge
from castle_agents.runs.config import RunConfig
from castle_agents.wrappers.step_prices import Pricer
from castle_agents.wrappers.teammates import OneSeat
from castle_env.games import PASS, SIT_OUT, ObservedBatch, Phase, kernels
from castle_env.packs.pools import Pool

Array = NDArray[Any]


class Step(NamedTuple):
    """What one step of each game led to. A game that ended has already been dealt again.

    Attributes:
        rewards: The team's reward in each game.
        progress: The share of its castle that the step cleared.
        dones: Which games ended.
        won: Which were won.
        truncated: Which were cut short.
        final_observations: The last observations of the games that ended, in order.
        final_states: Their last global states, unless one policy plays whichever seat is asked. Then it is empty.
    """

    rewards: Array
    progress: Array
    dones: Array
    won: Array
    truncated: Array
    final_observations: Array
    final_states: Array = np.zeros(0, np.float32)


@dataclass(frozen=True)
class Deal:
    """Which games a group plays. Env `i` of `envs` deals (the run's seed, i, episode), then the episodes after it."""

    config: RunConfig
    pool: Pool
    party_sizes: tuple[int, ...]
    envs: range
    episode: int
    difficulty: Difficulty | None
    judge: Judge | None  # with one, the reward is minus the regret


GroupKind = Callable[[Deal], Any]
"""Makes a group, which has the members of `AskedSeat` but for its `batch`."""


def by_seat(views: Array) -> Array:
    """Observations or masks as [env, seat, number], with one seat where the learner plays one at a time."""
    return views.reshape(len(views), -1, views.shape[-1])


def steps_completed(batch: ObservedBatch, before: Array, ended: Array) -> int:
    """In how many games one seat's answer was the last of its step. `before` has each game's steps until then."""
    return int(np.count_nonzero(ended | (batch.episodes["steps"] > before)))


class BatchGroup:
    """A group whose games are one compiled batch."""

    def __init__(self, deal: Deal) -> None:
        self.deal = deal
        settings = deal.config.game.settings(deal.pool, deal.party_sizes)
        self.batch = ObservedBatch(deal.config.version, settings, len(deal.envs))
        if deal.difficulty:
            self.set_difficulty(deal.difficulty)
        self.batch.deal(deal.config.seed, np.array(deal.envs), deal.episode)
        self._pricer = Pricer(settings, deal.judge) if deal.judge else None
        self.steps_played = 0  # of the game, where the learner's decisions are not those

    @property
    def next_episode(self) -> int:
        return int(self.batch.episodes["number"].max()) + 1

    def set_difficulty(self, difficulty: Difficulty) -> None:
        difficulty.apply_to(self.batch.settings)

    def states(self) -> Array:
        return self.batch.states()

    def _see(self, observations: Array, masks: Array, seats: Array) -> None:
        self.observations = observations
        self.masks = masks.view(bool)
        self.seats = seats


class AskedSeat(BatchGroup):
    """A step is the decision of whichever seat is asked. Observations and masks are [env, ...]."""

    def __init__(self, deal: Deal) -> None:
        super().__init__(deal)
        self._see(*self.batch.observe())

    def step(self, actions: Array) -> Step:
        regrets = self._pricer.prices(self.batch).of_answer(actions)[0] if self._pricer else None
        before = self.batch.episodes["steps"].copy()
        stepped = self.batch.step(actions, kernels.DEAL_SAME_STEP)
        self.steps_played += steps_completed(self.batch, before, stepped.ended)
        self._see(stepped.observations, stepped.masks, stepped.seats)
        rewards = stepped.rewards if regrets is None else -regrets
        finals = stepped.final.views["values"][stepped.ended]
        return Step(rewards, stepped.progress, stepped.ended, stepped.success, stepped.truncated, finals)


class EverySeat(BatchGroup):
    """Every seat answers at each step. Observations and masks are [env, seat, ...], for the run's largest party."""

    def __init__(self, deal: Deal) -> None:
        super().__init__(deal)
        (self._size,) = deal.party_sizes
        self._look()

    def step(self, actions: Array) -> Step:
        actions = np.ascontiguousarray(actions[:, : self._size])
        regrets = self._pricer.prices(self.batch).of_step(actions).team if self._pricer else None
        stepped = self.batch.advance_all(actions, deals_again=True)
        final = self.batch.observe_ended(stepped.ended)
        self._look()
        rewards = stepped.rewards if regrets is None else -regrets
        finals = self._padded(final.observations)
        return Step(rewards, stepped.progress, stepped.ended, stepped.success, stepped.truncated, finals, final.states)

    def states(self) -> Array:
        return self._states

    def _look(self) -> None:
        views = self.batch.observe_all()
        self._see(self._padded(views.observations), self._padded(views.masks), self.batch.seats)
        self.masks[:, self._size :, PASS] = True
        self._states = views.states

    def _padded(self, by_seat: Array) -> Array:
        empty_seats = max(self.deal.config.game.party_sizes) - self._size
        return np.pad(by_seat, [(0, 0), (0, empty_seats), (0, 0)]) if empty_seats else by_seat


class ChoosingSeats(EverySeat):
    """The same, but faster: `observations` has a row only for each seat that may do more than pass, in order."""

    def _look(self) -> None:
        views = self.batch.observe_asked(with_states=True)
        masks = np.zeros((len(self.batch), self._size, views.masks.shape[1]), np.int8)
        masks[..., PASS] = True
        masks[views.games, views.seats] = views.masks
        self._see(views.observations, masks, self.batch.seats)
        self._states = views.states


class BesideTeammates(BatchGroup, OneSeat):
    """The learner has one seat. A step lasts until that seat is asked again, and earns all that happens meanwhile."""

    def __init__(self, deal: Deal, teammates: Teammates, stand_in: str | None = "random") -> None:
        super().__init__(deal)
        seed = int(np.random.SeedSequence((deal.config.seed, deal.envs.start, deal.episode)).generate_state(1)[0])
        self._seat_teammates(teammates.policies, teammates.seat, teammates.draw, seed, stand_in)
        self._regrets = np.zeros(len(self.batch))
        self._begin(np.ones(len(self.batch), bool))
        self._see(*self.batch.observe(self._seats()))

    def step(self, actions: Array) -> Step:
        batch = self.batch
        cleared = batch.games["cleared"].copy()
        self._regrets[:] = 0
        self._play(actions)
        dones = batch.finished
        won = batch.games["phase"] == Phase.WON
        truncated = dones & ~won & (batch.games["phase"] != Phase.LOST)
        rewards = -self._regrets if self._pricer else won.astype(float)
        progress = (batch.games["cleared"] - cleared) / batch.games["length"]
        ended = batch.select(dones)
        finals = ended.observe(self._seats()[dones]).observations, ended.states()
        self._deal_next(dones)
        self._begin(dones)
        self._see(*batch.observe(self._seats()))
        return Step(rewards, progress, dones, won, truncated, *finals)

    def _advance(self, rows: Array, actions: Any) -> None:
        played = np.full(len(self.batch), SIT_OUT)
        played[rows] = actions
        if self._pricer:
            self._regrets[rows] += self._pricer.prices(self.batch).of_answer(played.clip(min=PASS))[0][rows]
        before = self.batch.episodes["steps"].sum()
        self.batch.advance(played)
        self.steps_played += int(self.batch.episodes["steps"].sum() - before)

    def _deal_next(self, where: Array) -> None:
        self.batch.deal_next(where)
