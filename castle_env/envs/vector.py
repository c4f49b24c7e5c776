"""The Gymnasium vector env: the whole batch in one compiled call."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike, NDArray

from castle_env.arguments import whole_number
from castle_env.envs.common import GAME_OVER, flag, new_metadata, observation_space
from castle_env.envs.many_games import Array, ManyGames, Seeds, with_masks
from castle_env.envs.rendering import ON_EVERY_STEP
from castle_env.errors import CastleError
from castle_env.games import SIT_OUT, Stepped, kernels
from castle_env.games.turn_kernels import first_illegal
from castle_env.versions import V1

if TYPE_CHECKING:
    from castle_env.render.prompts import Prompt

_WHEN_FINISHED = {
    AutoresetMode.NEXT_STEP: kernels.DEAL_NEXT_STEP,
    AutoresetMode.SAME_STEP: kernels.DEAL_SAME_STEP,
    AutoresetMode.DISABLED: kernels.LEAVE_IT,
}


class DarkCastleVectorEnv(ManyGames):
    """The Gymnasium vector env. One compiled call steps every game, and every array that it returns is new.

    Its infos are those of Gymnasium's `SyncVectorEnv` over the single env, and also have the step's `progress`.
    """

    metadata = new_metadata(autoreset_mode=AutoresetMode.NEXT_STEP)

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        num_threads: int = 1,
        render_mode: str | None = None,
        strict: bool = False,
        mask_in_observation: bool = False,
        max_episode_steps: int | None = None,
        flat: object = None,
        disable_env_checker: object = None,
        version: str = V1.name,
        **game: Any,
    ) -> None:
        """Make the envs. They hold no games until `reset`.

        Args:
            num_envs: How many games are played side by side.
            autoreset_mode: `"NextStep"` ignores a finished game's action and deals the next game. `"SameStep"` deals at
                once, with `final_obs` and `final_info` in the info. `"Disabled"` waits for a `reset`.
            num_threads: How many threads share a batch of 64 games or more. They change no result.
            render_mode: As for `env`.
            strict: As for `env`.
            mask_in_observation: Whether an observation is a dict that holds the mask too, as in PettingZoo.
            max_episode_steps: A time limit that works as Gymnasium's `TimeLimit` does.
            flat: It changes nothing, and lets one set of arguments serve every env.
            disable_env_checker: It changes nothing either.
            version: The name of an env version. Each Gymnasium id sets its own.
            **game: As for `gymnasium.make`.

        Raises:
            CastleError: For a bad argument or pack.
        """
        super().__init__(num_envs, num_threads, render_mode, strict, version, game)
        settings = self.batch.settings
        self._time_limit = 0
        if max_episode_steps not in (None, -1):  # Gymnasium's two ways of saying that there is none
            self._time_limit = whole_number("max_episode_steps", max_episode_steps, 1)
            settings.record["max_steps"] = settings.record["max_steps"].clip(max=self._time_limit)
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = new_metadata(autoreset_mode=self.autoreset_mode)
        self._mask_in_observation = flag("mask_in_observation", mask_in_observation)
        self.single_observation_space = observation_space(self.version, mask_in_observation)
        self.observation_space = observation_space(self.version, mask_in_observation, self.num_envs)
        self.single_action_space = spaces.Discrete(len(self.version.actions))
        self.action_space = spaces.MultiDiscrete(np.full(self.num_envs, len(self.version.actions)))
        self._when_finished = _WHEN_FINISHED[self.autoreset_mode]
        self._deals_at_once = self.autoreset_mode == AutoresetMode.SAME_STEP
        self._waits_for_reset = self.autoreset_mode == AutoresetMode.DISABLED

    def reset(self, *, seed: Seeds = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Deal new games.

        Args:
            seed: One seed, from which each row gets other games, or a list with a seed for each row.
            options: `"index"` is the first row's index, and `"episode"` the episode to deal. `"reset_mask"` has a bool
                for each row, and only the marked rows are dealt.

        Returns:
            The observations, with a row for each game, and the info.
        """
        dealt = self._reset(seed, options)
        observations, masks, seats = self.batch.observe()
        info = _info(masks, seats, self.batch.episodes["illegal_actions"].copy(), self.positions().won, dealt)
        info["progress"] = np.zeros(self.num_envs)
        info["_progress"] = dealt.copy()
        return self._shown(observations, masks), info | with_masks(self._packs(), dealt)

    def step(self, actions: ArrayLike, where: ArrayLike | None = None) -> tuple[Any, Array, Array, Array, dict]:
        """Play one decision in each game.

        Args:
            actions: An action's number for each game.
            where: A bool for each game. If it is given, only the marked games are stepped.

        Returns:
            The observations, rewards, `terminated`, `truncated` and the info.

        Raises:
            IllegalActionError: For what is no action's number, and for a masked action if the env is `strict`.
        """
        numbers = self._checked(actions, where)
        # Gymnasium's TimeLimit also truncates a game that ends on its last step.
        is_last = self.batch.episodes["steps"] + 1 >= self._time_limit if self._time_limit else None
        played = self._packs()
        stepped = self.batch.step(numbers, self._when_finished)
        ended = stepped.ended
        truncated = stepped.truncated if is_last is None else ended & is_last | stepped.truncated
        won = np.zeros(self.num_envs, bool) if self._deals_at_once else stepped.success
        info = _info(stepped.masks, stepped.seats, stepped.illegal_actions, won, self._everywhere)
        info["progress"] = stepped.progress
        info["_progress"] = self._everywhere.copy()
        if played:
            info |= with_masks(self._packs(), self._everywhere)
        if self._deals_at_once and len(rows := ended.nonzero()[0]):
            self._add_endings(info, stepped, rows, played)
        if self._drawn_seed.is_inherited and not self._waits_for_reset and ended.any():
            self._drawn_seed.deal_again()
        if self.render_mode in ON_EVERY_STEP:
            self.render()
        return self._shown(stepped.observations, stepped.masks), stepped.rewards, stepped.terminated, truncated, info

    def _add_endings(self, info: dict[str, Any], stepped: Stepped, rows: Array, packs: dict[str, Array]) -> None:
        """Report the games that ended, beside the new ones that take their place."""
        final = stepped.final
        last_views = final.views["values"].take(rows, axis=0)
        shown = map(self._shown, last_views, final.masks[rows]) if self._mask_in_observation else last_views
        info["final_obs"] = np.empty(self.num_envs, object)
        info["final_obs"][rows] = np.fromiter(shown, object, len(rows))
        info["final_info"] = _info(final.masks, final.seats, final.illegal_actions, stepped.success, stepped.ended)
        info["final_info"] |= with_masks(packs, stepped.ended)
        info["_final_obs"] = stepped.ended
        info["_final_info"] = stepped.ended.copy()

    def prompts(self) -> list[Prompt]:
        """For each game, the decision of the seat that is asked, in words. A batch keeps no history."""
        self._require_games()
        return [self._prompt(row, seat) for row, seat in enumerate(self.batch.seats.tolist())]

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions as bools, with a row for each game."""
        self._require_games()
        return self.batch.masks()

    def _checked(self, actions: ArrayLike, where: ArrayLike | None) -> NDArray[np.int64]:
        given, batch = self._whole_numbers(actions, (self.num_envs,)), self.batch
        stepping = self._everywhere if where is None else self._per_env("where", where)
        if self._waits_for_reset and (batch.finished & stepping).any():
            raise CastleError(f"autoreset is disabled, and {GAME_OVER}")
        numbers, settings = given.astype(np.int64), batch.settings
        row = first_illegal(batch.episodes, settings.record, numbers, stepping, len(self.version.actions))
        if row >= 0:
            self._referee.object_to(f"env {row}", int(given[row]), int(batch.episodes["legal"][row]))
        return numbers if where is None else np.where(stepping, numbers, SIT_OUT)

    def _shown(self, observations: Array, masks: Array) -> Any:
        return {"observation": observations, "action_mask": masks.copy()} if self._mask_in_observation else observations


def _info(masks: Array, seats: Array, illegal_actions: Array, won: Array, where: Array) -> dict[str, Any]:
    # `with_masks`, written out because every step pays for it.
    return {
        "action_mask": masks,
        "_action_mask": where.copy(),
        "seat": seats,
        "_seat": where.copy(),
        "illegal_actions": illegal_actions,
        "_illegal_actions": where.copy(),
        "is_success": won,
        "_is_success": where.copy(),
    }


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        known = ", ".join(repr(option.value) for option in AutoresetMode)
        raise CastleError(f"autoreset_mode must be one of {known}, not {mode!r}") from None
