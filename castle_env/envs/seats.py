"""What the two PettingZoo envs share: their arguments, agents, spaces and global state."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Never

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from castle_env.arguments import one_of
from castle_env.engine.actions import ACTION_COUNT
from castle_env.envs.common import (
    ENV_NAME,
    RENDER_FPS,
    RENDER_MODES,
    checked_render_mode,
    game_settings,
    observation_box,
)
from castle_env.envs.match import Match, OneGame
from castle_env.errors import CastleError
from castle_env.games import DEFAULT_MAX_STEPS, Health
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.packs.loading import PackSource
from castle_env.versions.v0.layout import HIGHS, NAMES

_HANDS = np.array([name.startswith("hands[") for name in NAMES])
_STATE_HIGHS = np.concatenate([HIGHS, *[HIGHS[_HANDS]] * (MAX_PLAYERS - 1)])


class Seats(OneGame):
    metadata: dict[str, Any] = {  # noqa: RUF012 (PettingZoo declares it so)
        "name": ENV_NAME,
        "render_modes": RENDER_MODES,
        "render_fps": RENDER_FPS,
        # PettingZoo's converter waits for every agent to act in turn; `parallel_env` is the native form.
        "is_parallelizable": False,
    }

    def __init__(
        self,
        *,
        num_players: int | None = None,
        characters: Sequence[str] | None = None,
        pack: PackSource = "standard",
        reward: str = "win",
        render_mode: str | None = None,
        strict: bool = False,
        health: Health = None,
        chapters: int | None = None,
        flat: bool = False,
        max_steps: int = DEFAULT_MAX_STEPS,
        **unknown: Never,
    ) -> None:
        """The arguments are described in docs/environment.md."""
        game = {
            "num_players": num_players,
            "characters": characters,
            "pack": pack,
            "reward": reward,
            "health": health,
            "chapters": chapters,
            "max_steps": max_steps,
        }
        settings = game_settings(game | unknown)
        if len(settings.sizes) > 1:
            raise CastleError("num_players must be one number here, since a PettingZoo env has a fixed set of agents")
        self.match = Match(settings, strict)
        self.render_mode = checked_render_mode(render_mode)
        self.flat = one_of("flat", flat, [False, True])
        self.possible_agents = [f"player_{seat}" for seat in range(settings.sizes[0])]
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.observation_spaces = {agent: self._new_observation_space() for agent in self.possible_agents}
        self.action_spaces = {agent: spaces.Discrete(ACTION_COUNT) for agent in self.possible_agents}
        self.state_space = spaces.Box(np.zeros_like(_STATE_HIGHS), _STATE_HIGHS, dtype=np.float32)

    def _new_observation_space(self) -> spaces.Space[Any]:
        if self.flat:
            return observation_box()
        return spaces.Dict(observation=observation_box(), action_mask=spaces.Box(0, 1, (ACTION_COUNT,), np.int8))

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def _seat_of(self, agent: str) -> int:
        try:
            return self._seats[agent]
        except KeyError:
            raise CastleError(f"there is no agent {agent!r}; the agents are {', '.join(self._seats)}") from None

    def _new_infos(self) -> dict[str, dict[str, Any]]:
        # The same keys on every step, since TorchRL refuses one that it did not see at reset.
        return {agent: {"is_success": False} | self.match.info() for agent in self.possible_agents}

    def state(self) -> NDArray[np.float32]:
        """For centralised critics: the first seat's observation, then the `hands` of each other seat."""
        first, *others = (self.match.observe(seat)[0] for seat in self._seats.values())
        state = np.zeros(len(_STATE_HIGHS), np.float32)
        known = np.concatenate([first, *(other[_HANDS] for other in others)])
        state[: len(known)] = known
        return state
