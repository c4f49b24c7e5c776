"""A group of training games played through the PettingZoo AEC env, inside the user's own wrappers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from pettingzoo import AECEnv

from castle_agents.algorithms.common.config import Difficulty
from castle_agents.algorithms.ppo.games import Deal, StepResult
from castle_agents.user_code import USER_FAULTS, describe_fault, find_factory
from castle_env.envs.aec import DarkCastleEnv
from castle_env.errors import CastleError
from castle_env.versions import find_version


def _share_cleared(env: AECEnv) -> float:
    game = env.unwrapped.batch.episodes["game"][0]
    return game["cleared"] / game["length"]


class PettingZooGames:
    """Each env keeps one party size, and is built anew between games when the curriculum has moved."""

    def __init__(self, deal: Deal, difficulty: Difficulty, wrappers: Sequence[str]) -> None:
        self._deal, self._difficulty = deal, difficulty
        self._wrappers: list[tuple[str, Any]] = [(name, find_factory(name)) for name in wrappers]
        version = find_version(deal.game.version)
        self._shapes = {"observation": (version.layout.size,), "action_mask": (len(version.actions),)}
        self._envs: dict[int, tuple[Difficulty, Any]] = {}
        self._episodes = [deal.first_episode - 1] * deal.num_envs
        self._gather([self._start_game(row) for row in range(deal.num_envs)])

    @property
    def next_episode(self) -> int:
        return max(self._episodes) + 1

    def set_difficulty(self, difficulty: Difficulty) -> None:
        self._difficulty = difficulty

    def step(self, actions: np.ndarray) -> StepResult:
        views, results, finals = [], [], np.full(len(actions), None)
        for row, action in enumerate(actions.tolist()):
            env = self._envs[row][1]
            agent, cleared = env.agent_selection, _share_cleared(env)
            env.step(action)
            view, info = self._view(env), env.infos[agent]
            ended, cut = env.terminations[agent], env.truncations[agent]
            won = info.get("is_success", False)
            results.append((env.rewards[agent], _share_cleared(env) - cleared, won, ended or cut, cut and not ended))
            if ended or cut:
                finals[row], view = view["observation"], self._start_game(row)
            views.append(view)
        self._gather(views)
        rewards, progress, won, done, truncated = np.array(results, dtype=np.float32).T
        if not np.isfinite(rewards).all():
            raise CastleError("env.wrappers: a reward is not finite")
        return StepResult(rewards, progress, won > 0, done > 0, truncated > 0, finals)

    def states(self) -> np.ndarray:
        return np.array([env.unwrapped.state() for _, env in self._envs.values()])

    def _start_game(self, row: int) -> dict[str, np.ndarray]:
        index = self._deal.first_index + row
        if row not in self._envs or self._envs[row][0] != self._difficulty:
            self._envs[row] = (self._difficulty, self._build(index))
        self._episodes[row] += 1
        env = self._envs[row][1]
        env.reset(seed=self._deal.seed, options={"index": index, "episode": self._episodes[row]})
        return self._view(env)

    def _build(self, index: int) -> Any:
        game = self._deal.game
        size = game.party_sizes[index % len(game.party_sizes)]
        difficulty: dict[str, Any] = {"health": self._difficulty.health[size], "chapters": self._difficulty.chapters}
        env = self._deal.rewards.wrap(DarkCastleEnv(**game.arguments(self._deal.pack, size) | difficulty))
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
        self.seats = np.array([env.possible_agents.index(env.agent_selection) for _, env in self._envs.values()])
        if not np.isfinite(self.observations).all():
            raise CastleError("env.wrappers: an observation holds a number that is not finite")
        if not self.masks.any(axis=1).all():
            raise CastleError("env.wrappers: an action mask is all zeros; it must leave at least one legal action")
