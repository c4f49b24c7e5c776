"""The Gymnasium env, in which one policy plays whichever seat is asked."""

from __future__ import annotations

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from castle_env.engine.actions import ACTION_COUNT
from castle_env.envs.common import RENDER_FPS, RENDER_MODES, checked_render_mode, game_settings, observation_box
from castle_env.envs.match import Match, OneGame

Observation = NDArray[np.float32]


class DarkCastleTeamEnv(OneGame, gymnasium.Env[Observation, Any]):
    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012 (Gymnasium declares it so)

    def __init__(self, *, render_mode: str | None = None, strict: bool = False, **game: Any) -> None:
        """The arguments are described in docs/environment.md."""
        self.match = Match(game_settings(game), strict)
        self.render_mode = checked_render_mode(render_mode)
        self.observation_space = observation_box()
        self.action_space = gymnasium.spaces.Discrete(ACTION_COUNT)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        self.match.reset(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        return self._show()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        reward = self.match.step(action)
        observation, info = self._show()
        return observation, reward, self.match.terminated, self.match.truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        return self.match.observe(self.match.seat)[1].view(bool)

    def _show(self) -> tuple[Observation, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observation, mask = self.match.observe(self.match.seat)
        return observation, {"action_mask": mask, "seat": self.match.seat, **self.match.info()}
