"""The Gymnasium vector env: the whole batch in one compiled call."""

from __future__ import annotations

import copy
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from numpy.typing import ArrayLike, NDArray

from castle_env.arguments import whole_number
from castle_env.engine.actions import ACTION_COUNT
from castle_env.envs.common import (
    GAME_OVER,
    NOT_RESET,
    RENDER_FPS,
    RENDER_MODES,
    Referee,
    checked_options,
    checked_render_mode,
    game_settings,
    next_name,
    not_an_action,
    observation_box,
)
from castle_env.errors import CastleError, IllegalActionError
from castle_env.games import Batch, Health, Stepped
from castle_env.versions.v0 import kernels
from castle_env.versions.v0.layout import HIGHS

MAX_ENVS = 1 << 20
MAX_THREADS = 256
_WHEN_FINISHED = {
    AutoresetMode.NEXT_STEP: kernels.DEAL_NEXT_STEP,
    AutoresetMode.SAME_STEP: kernels.DEAL_SAME_STEP,
    AutoresetMode.DISABLED: kernels.LEAVE_IT,
}
Array = NDArray[Any]


class DarkCastleVectorEnv(VectorEnv):
    metadata = {  # noqa: RUF012 (Gymnasium declares it so)
        "render_modes": RENDER_MODES,
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        num_threads: int = 1,
        render_mode: str | None = None,
        strict: bool = False,
        **game: Any,
    ) -> None:
        """The arguments are described in docs/environment.md."""
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        threads = whole_number("num_threads", num_threads, 1, MAX_THREADS)
        self.batch = Batch(game_settings(game), self.num_envs, min(threads, self.num_envs))
        mode = _autoreset_mode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": mode}
        self.render_mode = checked_render_mode(render_mode)
        self.single_observation_space = observation_box()
        self.single_action_space = spaces.Discrete(ACTION_COUNT)
        highs = np.broadcast_to(HIGHS, (self.num_envs, len(HIGHS)))
        self.observation_space = spaces.Box(np.zeros_like(highs), highs, dtype=np.float32)
        self.action_space = spaces.MultiDiscrete(np.full(self.num_envs, ACTION_COUNT))
        self._when_finished = _WHEN_FINISHED[mode]
        self._referee = Referee(strict)
        self._is_dealt = False
        self._everywhere = np.ones((4, self.num_envs), bool)

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    @property
    def episodes(self) -> NDArray[np.int64]:
        """The episode number of each env's current game."""
        return self.batch.episodes["number"].copy()

    def set_difficulty(self, *, health: Health = None, chapters: int | None = None) -> None:
        """Override the pack in the games dealt from now on, for a curriculum. None is the pack's own value."""
        self.batch.settings.set_difficulty(health=health, chapters=chapters)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        asked = checked_options(options)
        first = self.batch.episodes[0]
        last = (int(first["seed"]), int(first["index"]), int(first["number"])) if self._is_dealt else None
        named_seed, index, episode = next_name(last, seed, asked)
        goes_on = self._is_dealt and seed is None and "episode" not in asked
        where = self._per_env("options['reset_mask']", asked["reset_mask"]) if "reset_mask" in asked else True
        numbers = self.episodes + 1 if goes_on else episode
        self.batch.deal(named_seed, index + np.arange(self.num_envs), numbers, where if self._is_dealt else True)
        self._is_dealt = True
        super().reset(seed=None if seed is None else int(seed))
        views = self.batch.observe()
        everywhere = self._everywhere.copy()
        info = {"action_mask": views.masks, "_action_mask": everywhere[0], "seat": views.seats, "_seat": everywhere[1]}
        return views.observations, info

    def step(self, actions: ArrayLike, where: ArrayLike | None = None) -> tuple[Array, Array, Array, Array, dict]:
        """Step every game, or only those that `where` marks."""
        stepped = self.batch.step(self._checked(actions, where), self._when_finished)
        if self.render_mode == "human":
            self.render()
        return stepped.observations, stepped.rewards, stepped.terminated, stepped.truncated, self._step_info(stepped)

    def action_masks(self) -> NDArray[np.bool_]:
        self._require_games()
        return self.batch.masks()

    def render(self) -> tuple[Any, ...]:
        """Each game's table. A batch keeps no events: replay a game in a single env to read those."""
        self._require_games()
        from castle_env.render import render

        return tuple(render(self.batch, row, None, self.render_mode) for row in range(self.num_envs))

    def _require_games(self) -> None:
        if not self._is_dealt:
            raise CastleError(NOT_RESET)

    def _per_env(self, name: str, flags: ArrayLike) -> NDArray[np.bool_]:
        flags = np.asarray(flags)
        if flags.shape != (self.num_envs,) or flags.dtype != bool:
            raise CastleError(f"{name} must be {self.num_envs} bools, not {flags.dtype} of shape {flags.shape}")
        return flags

    def _checked(self, actions: ArrayLike, where: ArrayLike | None) -> NDArray[np.int64]:
        self._require_games()
        given, batch = np.asarray(actions), self.batch
        if given.shape != (self.num_envs,) or given.dtype.kind not in "iu":
            raise IllegalActionError(
                f"step takes {self.num_envs} whole numbers, not {given.dtype} of shape {given.shape}"
            )
        stepping = self._everywhere[0] if where is None else self._per_env("where", where).copy()
        if self._when_finished == kernels.LEAVE_IT and (batch.finished & stepping).any():
            raise CastleError(f"autoreset is disabled, and {GAME_OVER}")
        numbers = given.astype(np.int64)
        row = kernels.first_illegal(batch.episodes, batch.settings.record, numbers, stepping)
        if row >= 0:
            if not 0 <= numbers[row] < ACTION_COUNT:
                raise not_an_action(int(given[row]))
            self._referee.object_to(f"env {row}", int(numbers[row]), int(batch.episodes["legal"][row]))
        return numbers if where is None else np.where(stepping, numbers, kernels.SIT_OUT)

    def _step_info(self, stepped: Stepped) -> dict[str, Any]:
        everywhere, ended = self._everywhere.copy(), stepped.ended
        # Gymnasium's form: beside each array, a mask of the envs that it holds a value for.
        info: dict[str, Any] = {
            "action_mask": stepped.masks,
            "_action_mask": everywhere[0],
            "seat": stepped.seats,
            "_seat": everywhere[1],
            "progress": stepped.progress,
            "_progress": everywhere[2],
            "illegal_actions": stepped.illegal_actions,
            "_illegal_actions": everywhere[3],
            "is_success": stepped.success,
            "_is_success": ended,
        }
        if self._when_finished == kernels.DEAL_SAME_STEP and (rows := ended.nonzero()[0].tolist()):
            final = np.empty(self.num_envs, object)
            for row in rows:
                final[row] = stepped.final_observations[row].copy()
            outcome = {"is_success": stepped.success, "_is_success": ended}
            info.update(final_obs=final, _final_obs=ended, final_info=outcome, _final_info=ended)
        return info


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        known = ", ".join(repr(option.value) for option in AutoresetMode)
        raise CastleError(f"autoreset_mode must be one of {known}, not {mode!r}") from None
