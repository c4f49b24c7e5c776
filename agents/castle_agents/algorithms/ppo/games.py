"""A group of training games on one pack, stepped together by the compiled vector env."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from gymnasium.vector import AutoresetMode

from castle_agents.algorithms.common.config import Difficulty
from castle_agents.algorithms.common.rewards import Rewards
from castle_agents.algorithms.common.teammates import Teammates
from castle_agents.runs.config import GameConfig
from castle_agents.teams.team import Team
from castle_agents.wrappers.teammates import MAX_GAMES_UNASKED, learners_seats, warn_of_test_partners
from castle_env.envs.vector import DarkCastleVectorEnv
from castle_env.errors import CastleError
from castle_env.packs.schema import Pack


class StepResult(NamedTuple):
    """What one decision in each game led to. A finished game has already been dealt again."""

    rewards: np.ndarray
    progress: np.ndarray
    won: np.ndarray
    done: np.ndarray
    truncated: np.ndarray
    final_observations: np.ndarray  # an object array, filled where done


@dataclass(frozen=True)
class Deal:
    """Which games a group plays: env i deals (seed, first_index + i, first_episode), then the episodes after it."""

    pack: Pack
    game: GameConfig
    num_envs: int
    seed: int
    first_index: int
    first_episode: int
    rewards: Rewards


class Games(Protocol):
    observations: np.ndarray
    masks: np.ndarray
    seats: np.ndarray  # who is asked

    @property
    def next_episode(self) -> int: ...

    def set_difficulty(self, difficulty: Difficulty) -> None: ...

    def step(self, actions: np.ndarray) -> StepResult: ...

    def states(self) -> np.ndarray: ...


class CompiledGames:
    """The learner decides for every seat."""

    def __init__(self, deal: Deal, difficulty: Difficulty) -> None:
        env = DarkCastleVectorEnv(
            deal.num_envs,
            version=deal.game.version,
            signals=deal.game.signals,
            pack=deal.pack,
            reward="win",
            strict=True,
            autoreset_mode=AutoresetMode.SAME_STEP,
            **deal.game.party,
        )
        self.env = deal.rewards.wrap(env)
        self._no_finals = np.full(deal.num_envs, None)
        self.set_difficulty(difficulty)
        self._see(*self.env.reset(seed=deal.seed, options={"index": deal.first_index, "episode": deal.first_episode}))

    @property
    def next_episode(self) -> int:
        return int(self.env.episodes.max()) + 1

    def set_difficulty(self, difficulty: Difficulty) -> None:
        self.env.set_difficulty(health=difficulty.health, chapters=difficulty.chapters)

    def step(self, actions: np.ndarray) -> StepResult:
        return self._outcome(*self.env.step(actions))

    def states(self) -> np.ndarray:
        return self.env.batch.states()

    def _see(self, observations: np.ndarray, info: dict[str, Any]) -> None:
        self.observations, self.masks, self.seats = observations, info["action_mask"].view(bool), info["seat"]

    def _outcome(
        self, observations: np.ndarray, rewards: np.ndarray, ended: np.ndarray, cut: np.ndarray, info: dict[str, Any]
    ) -> StepResult:
        self._see(observations, info)
        finals = info.get("final_obs", self._no_finals)
        return StepResult(rewards, info["progress"], info["is_success"], ended | cut, cut & ~ended, finals)


class GamesWithTeammates(CompiledGames):
    """The learner has one seat. A step lasts until that seat is asked again, and earns all that happens meanwhile."""

    def __init__(self, deal: Deal, difficulty: Difficulty, teammates: Teammates) -> None:
        super().__init__(deal, difficulty)
        self._seat = teammates.seat
        warn_of_test_partners(teammates.policies, self.env.batch.settings)
        seed = int(np.random.SeedSequence((deal.seed, deal.first_index, deal.first_episode)).generate_state(1)[0])
        # The team is never asked for the learner's seat, so any policy can stand there.
        seated = teammates.by_seat(max(deal.game.party_sizes), "random")
        self._team = Team(seated, seed, settings=self.env.batch.settings, live=True)
        self._team.reset(np.ones(deal.num_envs, dtype=bool))
        self._let_teammates_play(None)

    def step(self, actions: np.ndarray) -> StepResult:
        self._team.watch(self.env.batch)
        self._team.witness(self.env.batch, np.arange(len(actions)), actions)
        total = StepResult(*(part.copy() for part in super().step(actions)))
        self._team.reset(total.done)
        self._let_teammates_play(total)
        return total

    def _let_teammates_play(self, total: StepResult | None) -> None:
        give_up_at = self.env.episodes + MAX_GAMES_UNASKED
        while (asked := self.seats != learners_seats(self.env.batch, self._seat)).any():
            if (self.env.episodes > give_up_at).any():
                raise CastleError(f"teammates.seat: seat {self._seat} had no decision in {MAX_GAMES_UNASKED} games")
            actions = np.zeros(len(asked), dtype=np.int64)
            actions[asked] = self._team.act(self.env.batch, np.flatnonzero(asked))
            outcome = self._outcome(*self.env.step(actions, where=asked))
            self._team.reset(outcome.done & asked)
            if total is None:
                continue
            # Once the learner's game is over, what the team does belongs to the next one.
            counts = asked & ~total.done
            total.rewards[counts] += outcome.rewards[counts]
            total.progress[counts] += outcome.progress[counts]
            for name in ("won", "done", "truncated", "final_observations"):
                getattr(total, name)[counts] = getattr(outcome, name)[counts]
