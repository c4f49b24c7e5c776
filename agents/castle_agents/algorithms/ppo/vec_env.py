"""The training games as one SB3 VecEnv, with the curriculum, the progress reward and the varied packs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from castle_agents.algorithms.common.rewards import Rewards
from castle_agents.algorithms.common.variation import varied
from castle_agents.algorithms.ppo.config import PPOConfig
from castle_agents.algorithms.ppo.games import CompiledGames, Deal, Games, GamesWithTeammates, StepResult
from castle_agents.algorithms.ppo.pettingzoo_games import PettingZooGames
from castle_agents.runs.schedule import value_at
from castle_env.packs.schema import Pack


def _joined(arrays: Any) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


class CastleVecEnv(VecEnv):
    """Stock MaskablePPO can use `step`; `advance` gives the same as arrays, with no dict for each env."""

    render_mode = None

    def __init__(self, config: PPOConfig, pack: Pack) -> None:
        observation_space = spaces.Box(-np.inf, np.inf, (config.version.layout.size,), np.float32)
        super().__init__(config.ppo.num_envs, observation_space, spaces.Discrete(len(config.version.actions)))
        self._config, self._pack, self.rewards = config, pack, Rewards(config, pack)
        plain = self.num_envs - round(self.num_envs * config.variation.share)
        copies = np.array_split(np.arange(plain, self.num_envs), config.variation.packs)
        self._rows = [range(plain)] * bool(plain) + [range(rows[0], rows[-1] + 1) for rows in copies if len(rows)]
        self._first_copy = int(plain > 0)
        self._groups: list[Games] = []
        self.games_played = self.games_won = 0
        self.episode_starts = np.ones(self.num_envs, bool)  # where the learner has yet to decide in its game
        self.follow_schedules(0.0)

    @property
    def next_episode(self) -> int:
        """An episode number that no env has reached."""
        return max((group.next_episode for group in self._groups), default=0)

    @property
    def observations(self) -> np.ndarray:
        return _joined([group.observations for group in self._groups])

    @property
    def seats(self) -> np.ndarray:
        """Who is asked in each game."""
        return _joined([group.seats for group in self._groups])

    def states(self) -> np.ndarray:
        return _joined([group.states() for group in self._groups])

    def observations_by_group(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Each group's rows and observations, for a caller that would only copy the joined array again."""
        for group, rows in zip(self._groups, self._rows, strict=True):
            yield slice(rows.start, rows.stop), group.observations

    def follow_schedules(self, done: float) -> None:
        """Set the reward, and the difficulty of games dealt from now on, for that share of the run."""
        self._progress_weight = value_at(self._config.progress_reward, done)
        self._difficulty = self._config.difficulty(self._pack, done)
        for group in self._groups:
            group.set_difficulty(self._difficulty)

    def deal(self, first_episode: int) -> None:
        """Start a new game in every env."""
        self._groups = [self._new_group(number, first_episode) for number in range(len(self._rows))]
        self._join_masks()

    def renew_a_copy(self, turn: int) -> None:
        """Replace the oldest varied pack. Its games are dropped, which is sound only between rollouts."""
        if copies := len(self._groups) - self._first_copy:
            number = self._first_copy + turn % copies
            self._groups[number] = self._new_group(number, self._groups[number].next_episode)
            self._join_masks()

    def advance(self, actions: np.ndarray) -> StepResult:
        parts = [
            group.step(actions[rows.start : rows.stop]) for group, rows in zip(self._groups, self._rows, strict=True)
        ]
        outcome = StepResult(*map(_joined, zip(*parts, strict=True)))
        self._join_masks()
        self.episode_starts = outcome.done.copy()
        self.games_played += int(np.count_nonzero(outcome.done))
        self.games_won += int(np.count_nonzero(outcome.won))
        return outcome._replace(rewards=self.rewards.scale * outcome.rewards + self._progress_weight * outcome.progress)

    def _new_group(self, number: int, first_episode: int) -> Games:
        config, pack, rows = self._config, self._pack, self._rows[number]
        self.episode_starts[rows.start : rows.stop] = True
        if number >= self._first_copy:
            pack = varied(pack, config.variation, np.random.default_rng((config.seed, number, first_episode)))
        deal = Deal(pack, config.game, len(rows), config.seed, rows.start, first_episode, self.rewards)
        if config.env.kind == "pettingzoo":
            return PettingZooGames(deal, self._difficulty, config.env.wrappers)
        if config.teammates:
            return GamesWithTeammates(deal, self._difficulty, config.teammates)
        return CompiledGames(deal, self._difficulty)

    def _join_masks(self) -> None:
        self.masks = _joined([group.masks for group in self._groups])

    # SB3's own interface.

    def reset(self) -> np.ndarray:
        self.deal(self.next_episode)
        return self.observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        outcome = self.advance(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row in np.flatnonzero(outcome.done):
            infos[row] = {
                "terminal_observation": outcome.final_observations[row],
                "TimeLimit.truncated": bool(outcome.truncated[row]),
                "is_success": bool(outcome.won[row]),
            }
        return self.observations, outcome.rewards, outcome.done, infos

    def action_masks(self) -> np.ndarray:
        return self.masks

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        results = getattr(self, method_name)(*args, **kwargs)
        return [results[row] for row in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self._groups = []
