"""The training games as an SB3 VecEnv."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from castle_agents.algorithms.games.training_games import TrainingGames


class CastleVecEnv(VecEnv):
    """Stock MaskablePPO can step it. Ours steps `games` itself, and saves a dict for each env."""

    render_mode = None

    def __init__(self, games: TrainingGames) -> None:
        self.games = games
        observation_space = spaces.Box(-np.inf, np.inf, games.observations.shape[1:], np.float32)
        super().__init__(games.num_envs, observation_space, spaces.Discrete(games.masks.shape[1]))

    def reset(self) -> np.ndarray:
        self.games.deal(self.games.next_episode)
        return self.games.observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        step = self.games.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row, observation in zip(np.flatnonzero(step.dones), step.final_observations, strict=True):
            infos[row] = {
                "terminal_observation": observation,
                "TimeLimit.truncated": bool(step.truncated[row]),
                "is_success": bool(step.won[row]),
            }
        return self.games.observations, step.rewards, step.dones, infos

    def action_masks(self) -> np.ndarray:
        return self.games.masks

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
        """The games hold nothing but memory."""
