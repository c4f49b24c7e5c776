"""Either game as an env of EPyMARL's, with the masks that its own PettingZoo wrapper drops. It needs no EPyMARL."""

from __future__ import annotations

from typing import Any

import numpy as np

from castle_agents.adapters.rewards import rewarded
from castle_env.arguments import real_numbers, whole_number
from castle_env.envs.parallel import DarkCastleParallelEnv
from castle_env.errors import CastleError, IllegalActionError
from castle_env.versions import game_named

_DEFAULT_LIMIT = 400


class CastleEnv:
    """Either game as an env of EPyMARL's, with masks. Register it as `REGISTRY["castle"] = CastleEnv`.

    Args:
        env: `"open"` or `"private"`.
        episode_limit: The step at which a game is cut short. The default is 400.
        seed: The seed of the first `reset`.
        common_reward: Whether a step returns the team's one reward, or a copy of it for each agent.
        reward_scalarisation: EPyMARL passes it. It changes nothing, since the team has one reward.
        key: A name for the run in EPyMARL's logs.
        map_name: Another such name.
        time_limit: Another name for `episode_limit`, as in EPyMARL's own configs.
        max_steps: Another name for `episode_limit`, as in the other envs.
        pretrained_wrapper: It must be None, as it is in a config that was copied from `gymma.yaml`.
        **game: The arguments of `parallel_env`, and two more. `judge` prices `reward="regret"`, and `reward_scale`
            multiplies any reward. The default reward is `"progress"`.

    Raises:
        CastleError: For a bad argument or pack.
    """

    def __init__(
        self,
        env: str = "private",
        episode_limit: int | None = None,
        seed: int | None = None,
        common_reward: bool = True,
        reward_scalarisation: str = "sum",
        key: object = None,
        map_name: object = None,
        *,
        time_limit: int | None = None,
        max_steps: int | None = None,
        pretrained_wrapper: None = None,
        **game: Any,
    ) -> None:
        if pretrained_wrapper is not None:
            raise CastleError(f"pretrained_wrapper is for EPyMARL's own envs, so it cannot be {pretrained_wrapper!r}")
        episode_limit = _one_limit(episode_limit=episode_limit, time_limit=time_limit, max_steps=max_steps)
        game = {"version": game_named(env).name, "reward": "progress", "render_mode": "human", **game}
        # EPyMARL asks for observations and masks in its own way, whatever form the arguments name.
        game |= {"max_steps": episode_limit, "flat": False}
        self._paying_env, self._reward_scale = rewarded(DarkCastleParallelEnv, **game)
        self._env = self._paying_env.unwrapped
        self._agents, self._seed, self._common_reward = self._env.possible_agents, seed, common_reward
        self.n_agents, self.episode_limit = len(self._agents), episode_limit
        self._mode, self._env.render_mode = self._env.render_mode, None  # drawn when asked, and not on every step

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._views, _ = self._paying_env.reset(self._seed if seed is None else seed, options)
        self._seed = None
        return self.get_obs(), {}

    def step(self, actions: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        numbers = real_numbers("actions", actions).ravel()  # a tensor, as a rule
        if len(numbers) != self.n_agents or (numbers % 1).any():
            raise IllegalActionError(f"step takes {self.n_agents} whole numbers, one for each agent, not {actions!r}")
        self._views, *results = self._paying_env.step(dict(zip(self._agents, map(int, numbers), strict=True)))
        reward, terminated, truncated, info = (each[self._agents[0]] for each in results)
        reward *= self._reward_scale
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


def _one_limit(**names: int | None) -> int:
    given = {name: whole_number(name, limit, 1) for name, limit in names.items() if limit is not None}
    if len(set(given.values())) > 1:
        raise CastleError(f"{' and '.join(given)} are names for one limit, and differ here; give only one")
    return next(iter(given.values()), _DEFAULT_LIMIT)
