"""Either game as an env of EPyMARL's, with the masks that its own PettingZoo wrapper drops. It needs no EPyMARL."""

from __future__ import annotations

from typing import Any

import numpy as np

from castle_env.envs.parallel import DarkCastleParallelEnv
from castle_env.versions import game_named


class CastleEnv:
    """Register it as `REGISTRY["castle"] = CastleEnv`. Other arguments are those of the Parallel env."""

    def __init__(
        self,
        env: str = "private",
        episode_limit: int = 400,
        seed: int | None = None,
        common_reward: bool = True,
        reward_scalarisation: str = "sum",  # the team has one reward, so there is nothing to combine
        key: object = None,  # these two name the run in EPyMARL's logs
        map_name: object = None,
        **game: Any,
    ) -> None:
        game = {"reward": "progress", "render_mode": "human", **game}
        self._env = DarkCastleParallelEnv(version=game_named(env).name, max_steps=episode_limit, **game)
        self._agents, self._seed, self._common_reward = self._env.possible_agents, seed, common_reward
        self.n_agents, self.episode_limit = len(self._agents), episode_limit
        self._mode, self._env.render_mode = self._env.render_mode, None  # drawn when asked, and not on every step

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._views, _ = self._env.reset(self._seed if seed is None else seed, options)
        self._seed = None
        return self.get_obs(), {}

    def step(self, actions: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        self._views, *results = self._env.step(dict(zip(self._agents, map(int, actions), strict=True)))
        reward, terminated, truncated, info = (each[self._agents[0]] for each in results)
        rewards = reward if self._common_reward else np.full(self.n_agents, reward)
        return self.get_obs(), rewards, terminated, truncated, {"won": info["is_success"], "episode_limit": truncated}

    def get_obs(self) -> list[np.ndarray]:
        return [self._views[agent]["observation"] for agent in self._agents]

    def get_obs_agent(self, agent_id: int) -> np.ndarray:
        return self.get_obs()[agent_id]

    def get_avail_actions(self) -> list[list[int]]:
        return [self._views[agent]["action_mask"].tolist() for agent in self._agents]

    def get_avail_agent_actions(self, agent_id: int) -> list[int]:
        return self.get_avail_actions()[agent_id]

    def get_state(self) -> np.ndarray:
        return self._env.state()

    def get_obs_size(self) -> int:
        return self._env.batch.version.layout.size

    def get_state_size(self) -> int:
        return self._env.state_space.shape[0]

    def get_total_actions(self) -> int:
        return len(self._env.batch.version.actions)

    def get_env_info(self) -> dict[str, int]:
        sizes = {"state_shape": self.get_state_size(), "obs_shape": self.get_obs_size()}
        counts = {"n_actions": self.get_total_actions(), "n_agents": self.n_agents}
        return {**sizes, **counts, "episode_limit": self.episode_limit}

    def get_stats(self) -> dict[str, float]:
        return {}

    def seed(self, seed: int | None = None) -> None:
        self._seed = seed

    def render(self) -> Any:
        self._env.render_mode = self._mode
        try:
            return self._env.render()
        finally:
            self._env.render_mode = None

    def save_replay(self) -> None:
        """Nothing is kept. `castle_env.recording` records games."""

    def close(self) -> None:
        self._env.close()
