"""A group of training games played through the PettingZoo AEC env, inside the user's own wrappers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from pettingzoo import AECEnv

from castle_agents.algorithms.common.config import Difficulty
from castle_agents.algorithms.games.groups import Deal, Step
from castle_agents.user_code import USER_FAULTS, describe_fault, find_factory
from castle_agents.wrappers.with_regret import WithRegret
from castle_env.envs.aec import DarkCastleEnv
from castle_env.errors import CastleError


def _share_cleared(env: AECEnv) -> float:
    game = env.unwrapped.batch.episodes["game"][0]
    return game["cleared"] / game["length"]


class PettingZooGroup:
    """Each env keeps one party size."""

    def __init__(self, deal: Deal, wrappers: Sequence[str]) -> None:
        self.deal = deal
        self._wrappers: list[tuple[str, Any]] = [(name, find_factory(name)) for name in wrappers]
        version = deal.config.version
        self._shapes = {"observation": (version.layout.size,), "action_mask": (len(version.actions),)}
        self._envs = [self._build(index) for index in deal.envs]
        if deal.difficulty:
            self.set_difficulty(deal.difficulty)
        self._episodes = [deal.episode - 1] * len(deal.envs)
        self._gather([self._start_game(row) for row in range(len(deal.envs))])

    @property
    def next_episode(self) -> int:
        return max(self._episodes) + 1

    def set_difficulty(self, difficulty: Difficulty) -> None:
        for env in self._envs:
            difficulty.apply_to(env.unwrapped.batch.settings)

    def step(self, actions: np.ndarray) -> Step:
        views = []
        results = []
        finals = []
        for row, action in enumerate(actions.tolist()):
            env = self._envs[row]
            agent = env.agent_selection
            cleared = _share_cleared(env)
            env.step(action)
            view = self._view(env)
            terminated = env.terminations[agent]
            done = terminated or env.truncations[agent]
            won = env.infos[agent].get("is_success", False)
            results.append((env.rewards[agent], _share_cleared(env) - cleared, done, won, done and not terminated))
            if done:
                finals.append(view["observation"])
            views.append(self._start_game(row) if done else view)
        self._gather(views)
        rewards, progress, dones, won, truncated = np.array(results, dtype=np.float32).T
        if not np.isfinite(rewards).all():
            raise CastleError("env.wrappers: a reward is not finite")
        final_observations = np.array(finals, np.float32).reshape(-1, *self._shapes["observation"])
        return Step(rewards, progress, dones > 0, won > 0, truncated > 0, final_observations)

    def states(self) -> np.ndarray:
        return np.array([env.unwrapped.state() for env in self._envs])

    def _start_game(self, row: int) -> dict[str, np.ndarray]:
        self._episodes[row] += 1
        env = self._envs[row]
        env.reset(seed=self.deal.config.seed, options={"index": self.deal.envs[row], "episode": self._episodes[row]})
        return self._view(env)

    def _build(self, index: int) -> Any:
        deal = self.deal
        size = deal.party_sizes[index % len(deal.party_sizes)]
        env: Any = DarkCastleEnv(**deal.config.game.arguments(deal.pool, size))
        if deal.judge:
            env = WithRegret(env, deal.judge)
        for name, wrapper in self._wrappers:
            try:
                env = wrapper(env)
            except USER_FAULTS as error:
                raise CastleError(f"env.wrappers: {name} raised {describe_fault(error)}") from None
            if not isinstance(env, AECEnv):
                raise CastleError(f"env.wrappers: {name} must return an AEC env, not {type(env).__name__}")
        return env

    def _view(self, env: Any) -> dict[str, np.ndarray]:
        view = env.observe(env.agent_selection)
        shapes = self._shapes
        if not isinstance(view, dict) or any(np.shape(view.get(key, ())) != shape for key, shape in shapes.items()):
            raise CastleError(f"env.wrappers: the weights must fit the bare env, so observations must stay {shapes}")
        return view

    def _gather(self, views: list[dict[str, np.ndarray]]) -> None:
        self.observations = np.array([view["observation"] for view in views], dtype=np.float32)
        self.masks = np.array([view["action_mask"] for view in views], dtype=bool)
        self.seats = np.array([env.possible_agents.index(env.agent_selection) for env in self._envs])
        if not np.isfinite(self.observations).all():
            raise CastleError("env.wrappers: an observation holds a number that is not finite")
        if not self.masks.any(axis=1).all():
            raise CastleError("env.wrappers: an action mask is all zeros; it must leave at least one legal action")
