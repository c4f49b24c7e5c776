"""Many games at once, with every seat's view and the global state from one compiled call."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike

from castle_env.arguments import one_of
from castle_env.envs.common import box_of, new_metadata, observation_space
from castle_env.envs.many_games import Array, ManyGames, Seeds, with_masks
from castle_env.envs.rendering import ON_EVERY_STEP
from castle_env.games.kernels import Outcomes
from castle_env.versions import V1

if TYPE_CHECKING:
    from castle_env.render.prompts import Prompt


class DarkCastleMultiAgentEnv(ManyGames):
    """Many games at once, with every seat's view and the global state, for MAPPO, QMIX and their kin.

    A row is a game, and a column a seat. A game that ends is dealt again in the same step.

    Attributes:
        single_state_space: The space of one game's global state.
    """

    metadata = new_metadata(name=V1.name, autoreset_mode=AutoresetMode.SAME_STEP)

    def __init__(
        self,
        num_envs: int = 1,
        *,
        views: str = "all",
        num_threads: int = 1,
        render_mode: str | None = None,
        strict: bool = False,
        version: str | None = None,
        **game: Any,
    ) -> None:
        """Make the envs. They hold no games until `reset`.

        Args:
            num_envs: How many games are played side by side.
            views: `"all"`, or `"asked"` for only those of the seats that can do more than pass, which is faster. Those
                arrays are written over two steps later, and the state is worked out only when `state` is called.
            num_threads: How many threads share a batch of 64 games or more. They change no result.
            render_mode: As for `env`.
            strict: As for `env`.
            version: The name of an env version, in place of the module's own.
            **game: `num_players`, `characters`, `pack`, `reward`, `health`, `chapters`, `max_steps` and `signals`, as
                for `env`.

        Raises:
            CastleError: For a bad argument or pack.
        """
        super().__init__(num_envs, num_threads, render_mode, strict, version or self.metadata["name"], game)
        played = self.version
        self.metadata = self.metadata | {"name": played.name}
        self.num_players = self.batch.settings.fixed_size()
        shape = self.num_envs, self.num_players
        self.single_observation_space = observation_space(played, True, self.num_players)
        self.observation_space = observation_space(played, True, *shape)
        self._only_asked = one_of("views", views, ["all", "asked"]) == "asked"
        if self._only_asked:
            seen: Any = observation_space(played, True)
            whose = {"game": spaces.Discrete(self.num_envs), "seat": spaces.Discrete(self.num_players)}
            self.observation_space = spaces.Sequence(spaces.Dict({**seen.spaces, **whose}), stack=True)
        self.single_action_space = spaces.MultiDiscrete(np.full(self.num_players, len(played.actions)))
        self.action_space = spaces.MultiDiscrete(np.full(shape, len(played.actions)))
        self.single_state_space = box_of(played.observer.state)
        self._illegal_actions = np.zeros(shape, np.int64)

    def reset(self, *, seed: Seeds = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Deal new games.

        Args:
            seed: One seed, from which each row gets other games, or a list with a seed for each row.
            options: `"index"`, `"episode"` and `"reset_mask"`, as for `gymnasium.make_vec`.

        Returns:
            The views and the info. The views are a dict with `"observation"` and `"action_mask"`, each of the shape
            (games, seats, n). With `views="asked"` those two have a row for each seat that is asked, and `"game"` and
            `"seat"` say whose each row is.
        """
        dealt = self._reset(seed, options)
        self._illegal_actions[dealt] = 0
        views, entries = self._look()
        return views, with_masks(entries, dealt)

    def step(self, actions: ArrayLike) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        """Play one step in each game.

        Args:
            actions: Actions' numbers, of the shape (games, seats). A seat that is not asked passes, which is action 0.

        Returns:
            The views, rewards, `terminated`, `truncated` and the info. The rewards and flags are the team's, so there
            is one for each game.

        Raises:
            IllegalActionError: For what is no action's number, and for a masked action if the env is `strict`.
        """
        played = self._packs()
        stepped = self.batch.advance_all(self.checked_actions(actions), deals_again=True)
        info = with_masks({"is_success": stepped.success}, stepped.ended)
        if len(rows := stepped.ended.nonzero()[0]):
            info |= self._final_info(stepped, played)
            # A game that is won or lost asks nobody. One that is cut short still has a value to bootstrap from.
            info |= self._final_views(stepped.truncated if self._only_asked else stepped.ended)
            self._illegal_actions[rows] = 0
            self._drawn_seed.deal_again()
        views, entries = self._look()
        info |= with_masks({"progress": stepped.progress, **entries}, self._everywhere)
        if self.render_mode in ON_EVERY_STEP:
            self.render()
        return views, stepped.rewards, stepped.terminated, stepped.truncated, info

    def _final_info(self, stepped: Outcomes, packs: dict[str, Array]) -> dict[str, Any]:
        """The last info of the games that ended, as Gymnasium's same-step mode reports it."""
        last = {"is_success": stepped.success, "progress": stepped.progress, "illegal_actions": self._illegal_actions}
        final_info = with_masks({name: values.copy() for name, values in last.items()} | packs, stepped.ended)
        return with_masks({"final_info": final_info}, stepped.ended)

    def _final_views(self, where: Array) -> dict[str, Any]:
        """Likewise the last views and state, of these games."""
        rows = where.nonzero()[0]
        if not len(rows):
            return {}
        final = self.batch.observe_ended(where)
        final_obs = np.empty(self.num_envs, object)
        final_obs[rows] = [
            {"observation": final.observations[place], "action_mask": final.masks[place]} for place in range(len(rows))
        ]
        final_state = np.empty(self.num_envs, object)
        final_state[rows] = np.fromiter(final.states, object, len(rows))
        return with_masks({"final_obs": final_obs, "final_state": final_state}, where)

    def state(self) -> Array:
        """Each game's global state, as the single envs give it."""
        self._require_games()
        return self.batch.states() if self._only_asked else self._states

    def prompts(self) -> list[list[Prompt]]:
        """Each seat's decision in words, by game and then by seat. A batch keeps no history."""
        return [[self._prompt(row, seat) for seat in range(self.num_players)] for row in range(self.num_envs)]

    def _look(self) -> tuple[dict[str, Array], dict[str, Array]]:
        """The views of the games as they stand, and the entries of the info that go with them."""
        entries = {"illegal_actions": self._illegal_actions.copy(), **self._packs()}
        if self._only_asked:
            observations, masks, games, seats, _ = self.batch.observe_asked(with_states=False)
            return {"observation": observations, "action_mask": masks, "game": games, "seat": seats}, entries
        observations, masks, self._states = self.batch.observe_all()
        return {"observation": observations, "action_mask": masks}, entries | {"state": self._states}

    def checked_actions(self, actions: ArrayLike) -> Array:
        """The actions as the batch takes them, once any illegal one has been objected to."""
        given = self._whole_numbers(actions, self._illegal_actions.shape)
        numbers = given.astype(np.int64, order="C")
        if (illegal := self.batch.illegal_among(numbers)) is not None:
            unknown = (numbers < 0) | (numbers >= len(self.version.actions))
            row, seat = np.argwhere(unknown if unknown.any() else illegal)[0]
            legal = int(self.batch.legal_by_seat()[row, seat])
            self._referee.object_to(f"player_{seat} of env {row}", int(given[row, seat]), legal)
            self._illegal_actions += illegal
        return numbers
