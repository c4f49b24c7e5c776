"""The Gymnasium env, in which one policy plays whichever seat is asked."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from castle_env.envs.common import JsonSpec, checked_render_mode, flag, game_settings, new_metadata, observation_space
from castle_env.envs.match import Match, OneGame
from castle_env.envs.rendering import ON_EVERY_STEP
from castle_env.versions import V0, find_version

if TYPE_CHECKING:
    from castle_env.render.prompts import Prompt


class DarkCastleTeamEnv(OneGame, JsonSpec, gymnasium.Env[Any, Any]):
    """The Gymnasium env. One policy plays whichever seat is asked, and `info["action_mask"]` has its legal actions.

    `gymnasium.make` adds wrappers, so reach the methods that are not Gymnasium's through `env.unwrapped`.
    """

    metadata = new_metadata()

    def __init__(
        self,
        *,
        render_mode: str | None = None,
        strict: bool = False,
        mask_in_observation: bool = False,
        flat: object = None,
        version: str = V0.name,
        **game: Any,
    ) -> None:
        """Make an env. It holds no game until `reset`.

        Args:
            render_mode: As for `env`.
            strict: As for `env`.
            mask_in_observation: Whether an observation is a dict that holds the mask too, as in PettingZoo.
            flat: It changes nothing, and lets one set of arguments serve every env.
            version: The name of an env version. Each Gymnasium id sets its own. A stored spec that names none is v0's.
            **game: `num_players`, `characters`, `pack`, `reward`, `health`, `chapters`, `max_steps` and `signals`, as
                for `env`. `num_players` may also be a list, from which each episode draws a size.

        Raises:
            CastleError: For a bad argument or pack.
        """
        game.pop("constant_info", None)  # the stored spec of a Minari dataset may have it
        shown_by = find_version(version)
        self.match = Match(shown_by, game_settings(shown_by, game, type(self)), strict)
        self.metadata = new_metadata()
        self.render_mode = checked_render_mode(render_mode)
        self._mask_in_observation = flag("mask_in_observation", mask_in_observation)
        self.observation_space = observation_space(shown_by, mask_in_observation)
        self.action_space = gymnasium.spaces.Discrete(len(shown_by.actions))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self.match.reset(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        return self._show()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        reward = self.match.step(action)
        observation, info = self._show()
        return observation, reward, self.match.terminated, self.match.truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions as bools, under the name that sb3-contrib looks for."""
        return self.match.observe(self.match.seat)[1].view(bool)

    def prompt(self, *, history: bool = False) -> Prompt:
        """The decision of the seat that is asked, in words for a language model.

        Args:
            history: Whether it also tells the game so far, as that seat saw it.

        Returns:
            A string, whose `number_of(answer)` is the action that an answer names.
        """
        return self.match.prompt(self.match.seat, history)

    def _show(self) -> tuple[Any, dict[str, Any]]:
        if self.render_mode in ON_EVERY_STEP:
            self.render()
        match = self.match
        observation, mask = match.observe(match.seat)
        info = {"action_mask": mask, "seat": match.seat, **match.info()}
        if self._mask_in_observation:
            return {"observation": observation, "action_mask": mask.copy()}, info
        return observation, info
