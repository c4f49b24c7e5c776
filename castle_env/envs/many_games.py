"""What the two batched envs share: dealing their games, and changing their difficulty."""

from __future__ import annotations

import copy
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from gymnasium.vector import VectorEnv
from numpy.typing import ArrayLike, NDArray

from castle_env.arguments import as_array, whole_number
from castle_env.envs.common import NOT_RESET, JsonSpec, Referee, checked_render_mode, game_settings
from castle_env.envs.rendering import ON_EVERY_STEP, Rendering
from castle_env.envs.seeding import OPTIONS, DrawnSeed, checked_options, checked_seed, next_game
from castle_env.errors import CastleError, IllegalActionError
from castle_env.games import Health, ObservedBatch, Positions
from castle_env.packs.pools import Pool
from castle_env.versions import find_version

if TYPE_CHECKING:
    from castle_env.render.prompts import Prompt
    from castle_env.render.scene import Scene

MAX_ENVS = 1 << 20
MAX_THREADS = 256
_AS_IT_IS: Any = object()
Array = NDArray[Any]
Seeds = int | Sequence[int | None] | None


class ManyGames(Rendering, JsonSpec, VectorEnv):
    _python_is_ending = staticmethod(sys.is_finalizing)  # kept here, since a module's own names may be gone by then

    def __init__(
        self, num_envs: int, num_threads: int, render_mode: str | None, strict: bool, version: str, game: dict[str, Any]
    ) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        threads = whole_number("num_threads", num_threads, 1, MAX_THREADS)
        self.version = find_version(version)
        settings = game_settings(self.version, game, type(self))
        self.batch = ObservedBatch(self.version, settings, self.num_envs, min(threads, self.num_envs))
        self.render_mode = checked_render_mode(render_mode)
        self._referee, self._drawn_seed = Referee(self.version, strict), DrawnSeed()
        self._is_dealt, self._as_built = False, settings.difficulty
        self._everywhere = np.ones(self.num_envs, bool)

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    @property
    def episodes(self) -> NDArray[np.int64]:
        """The episode number of each env's current game."""
        return self.batch.episodes["number"].copy()

    @property
    def pool(self) -> Pool:
        """The packs that games are drawn from. `pool.names[number]` names the one that `info["pack"]` numbers."""
        return self.batch.settings.pool

    def set_difficulty(self, *, health: Health = _AS_IT_IS, chapters: int | None = _AS_IT_IS) -> None:
        """Change the games dealt from now on, for a curriculum.

        What is left out stays as it is. With neither argument, both are again as the env was built.

        Args:
            health: The starting health: a number, a dict by party size, or None for the pack's own.
            chapters: How many chapters are dealt, or None for the pack's own number.
        """
        settings = self.batch.settings
        kept = self._as_built if health is _AS_IT_IS and chapters is _AS_IT_IS else settings.difficulty
        if health is _AS_IT_IS or isinstance(health, Mapping):
            health = {**kept["health"], **({} if health is _AS_IT_IS else health)}
        settings.set_difficulty(health=health, chapters=kept["chapters"] if chapters is _AS_IT_IS else chapters)

    def _packs(self) -> dict[str, Array]:
        """The entry of an info that says which pack each game has drawn. A single pack's games have none."""
        return {"pack": self.batch.pack_numbers} if self.pool.is_drawn else {}

    def _reset(self, seed: Seeds, options: dict[str, Any] | None) -> NDArray[np.bool_]:
        """Returns the rows that were dealt."""
        asked = checked_options(options, (*OPTIONS, "reset_mask"))
        where = self._per_env("options['reset_mask']", asked.get("reset_mask", self._everywhere))
        self._deal(seed, asked, where := where if self._is_dealt else self._everywhere)
        self._is_dealt = True
        VectorEnv.reset(self, seed=None if seed is None or np.ndim(seed) else int(seed))  # type: ignore[arg-type]
        if self.render_mode in ON_EVERY_STEP:
            self.render()
        return where

    def _deal(self, seed: Any, options: dict[str, Any], where: NDArray[np.bool_]) -> None:
        """Deal the marked rows. `seed` is None, one seed for all rows, or a list with a seed or None for each."""
        episodes, rows = self.batch.episodes, np.arange(self.num_envs)
        seeded, seeded_rows = np.full(self.num_envs, seed is not None), rows
        if isinstance(seed, list | tuple | range) or np.ndim(seed):
            if len(seed) != self.num_envs:
                raise CastleError(f"seed must be one number, or a list of {self.num_envs}, not of {len(seed)}")
            seeded = np.array([each is not None for each in seed])
            seed = np.array([0 if each is None else checked_seed(each) for each in seed], np.uint64)
            seeded_rows = 0 * rows  # a seed of its own is all that sets a row apart, as in a single env
        elif seed is not None:
            seed = checked_seed(seed)
        last = episodes["seed"], episodes["index"], episodes["number"]
        if not self._is_dealt:
            last = self._drawn_seed.before_the_first_game(rows)
        if (where & (seeded | ("index" in options))).all():
            self._drawn_seed.give_up()
        elif (where & ~seeded).any():
            self._drawn_seed.deal_again()
        if (going_on := where & ~seeded).any():
            self.batch.deal(*next_game(last, None, options, rows), going_on)
        if (starting := where & seeded).any():
            self.batch.deal(*next_game(last, seed, options, seeded_rows), starting)

    def close_extras(self, **_: Any) -> None:
        """End the threads that shared the steps, and any window. Gymnasium's `close` calls this."""
        # Some releases of Gymnasium also close an env whose arguments were refused, and one that lives to the end.
        if not hasattr(self, "batch") or self._python_is_ending():
            return
        self.batch.close()
        self._close_window()

    def positions(self) -> Positions:
        """The games as they stand, with nothing of their future."""
        self._require_games()
        return self.batch.positions()

    def render(self) -> tuple[Any, ...]:
        """Each game's table; a window shows the first. A batch keeps no events: replay a game to read those."""
        rows = range(1 if self.render_mode == "window" else self.num_envs)
        return tuple(self._rendered(self._scene(row)) for row in rows)

    def _prompt(self, row: int, seat: int) -> Prompt:
        self._require_games()
        from castle_env.render.prompts import prompt_of

        return prompt_of(self.batch, row, seat)

    def _scene(self, row: int = 0) -> Scene:
        self._require_games()
        from castle_env.render import scene_of

        return scene_of(self.batch, row)

    def _require_games(self) -> None:
        if not self._is_dealt:
            raise CastleError(NOT_RESET)

    def _per_env(self, name: str, flags: ArrayLike) -> NDArray[np.bool_]:
        flags = as_array(name, flags).copy()
        if flags.shape != (self.num_envs,) or flags.dtype != bool:
            raise CastleError(f"{name} must be {self.num_envs} bools, not {flags.dtype} of shape {flags.shape}")
        return flags

    def _whole_numbers(self, actions: ArrayLike, shape: tuple[int, ...]) -> Array:
        self._require_games()
        given = as_array("the argument of step", actions, IllegalActionError)
        if given.shape != shape or given.dtype.kind not in "iu":
            wanted = " by ".join(map(str, shape))
            raise IllegalActionError(f"step takes {wanted} whole numbers, not {given.dtype} of shape {given.shape}")
        return given


def with_masks(entries: Mapping[str, Any], where: NDArray[np.bool_]) -> dict[str, Any]:
    """An info in Gymnasium's form: beside each entry, under `_name`, the envs that it holds a value for."""
    return {**entries, **{f"_{name}": where.copy() for name in entries}}
