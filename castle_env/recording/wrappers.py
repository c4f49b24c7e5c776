"""A recording wrapper for each kind of env."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils import BaseParallelWrapper, BaseWrapper

from castle_env.arguments import whole_number
from castle_env.envs.text import TextEnv, refuse_text
from castle_env.errors import CastleError
from castle_env.games import PASS, ObservedBatch
from castle_env.recording.recorder import Recorder
from castle_env.recording.recording import Recording


class _Wrapper:
    env: Any
    recorder: Recorder

    @property
    def batch(self) -> ObservedBatch:
        return self.env.unwrapped.batch

    @property
    def saved(self) -> list[Path]:
        """The files written so far."""
        return self.recorder.saved

    def note(self, probabilities: Any = None, value: Any = None) -> None:
        """Keep what the policy thought with the next step, so that the replay can show it.

        Args:
            probabilities: A probability for each action. For a vector env, a row for each game.
            value: The policy's value of the position. For a vector env, one for each game.
        """
        self.recorder.note(self.batch, probabilities, value)

    def recording(self, row: int = 0) -> Recording:
        """Take the current game, as far as it has come.

        Args:
            row: Which game of a vector env.

        Returns:
            Its recording.
        """
        return self.recorder.recording(self.batch, row)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        result = self.env.reset(seed=seed, options=options)
        self.recorder.begin_new_games(self.batch)
        return result


class _OneGameWrapper(_Wrapper):
    """An env that is being recorded. It has the same form as the env inside it."""

    def step(self, action: Any) -> Any:
        before = self.recorder.before_step(self.batch)
        result = self.env.step(action)
        # No move is made when an agent leaves an AEC game, or a wrapper inside this one refuses the action.
        if self.batch.actions_taken[0] != before.actions_taken[0]:
            is_parallel = isinstance(self, ParallelEnv)
            taken = [action.get(agent, PASS) for agent in self.env.unwrapped.possible_agents] if is_parallel else action
            self.recorder.after_step(before, self.batch, [taken], [True], self.batch.finished | self._is_cut(result))
        return result

    def _is_cut(self, result: Any) -> bool:
        """Whether a wrapper inside this one, such as a time limit, has ended the game."""
        if isinstance(self, gymnasium.Env):
            return result[2] or result[3]
        terminations, truncations = result[2:4] if result else (self.env.terminations, self.env.truncations)
        return all(terminations[agent] or truncations[agent] for agent in terminations)

    def clone(self, seed: int | None = None) -> Self:
        """Copy a single env's game, as its own `clone` does.

        Args:
            seed: Makes the copy's luck repeatable. Without one, each clone differs.

        Returns:
            A clone that is recorded too, with this game's past and its own luck.
        """
        match = self.env.unwrapped.match
        match.require_game()
        twin = copy.deepcopy(self)
        twin.env.unwrapped.match.fork(match, seed)
        return twin


class _AecWrapper(_OneGameWrapper, BaseWrapper):
    """Records the turn-based PettingZoo env."""


class _ParallelWrapper(_OneGameWrapper, BaseParallelWrapper):
    """Records the Parallel PettingZoo env."""


class _TeamWrapper(_OneGameWrapper, gymnasium.Wrapper):
    @property
    def spec(self) -> Any:  # type: ignore[override]
        """That of the env inside: a recorder changes no game, and an env made from a stored spec must save nothing."""
        return self.env.spec

    def action_masks(self) -> Any:
        return self.env.unwrapped.action_masks()


class _VectorWrapper(_Wrapper, VectorWrapper):
    def step(self, actions: Any, where: Any = None) -> Any:
        before = self.recorder.before_step(self.batch)
        result = self.env.step(actions) if where is None else self.env.step(actions, where)
        stepped = np.ones(len(self.batch), bool) if where is None else where
        self.recorder.after_step(before, self.batch, actions, stepped, result[2] | result[3])
        return result

    def action_masks(self) -> Any:
        return self.env.unwrapped.action_masks()

    def state(self) -> Any:
        return self.env.unwrapped.state()


_WRAPPERS: dict[type, Any] = {
    AECEnv: _AecWrapper,
    ParallelEnv: _ParallelWrapper,
    gymnasium.Env: _TeamWrapper,
    VectorEnv: _VectorWrapper,
}


def record(
    env: Any,
    folder: str | os.PathLike[str] | None = None,
    *,
    policy: str = "",
    keep: Callable[[Recording], bool] | None = None,
    rows: Sequence[int] | None = None,
) -> Any:
    """Wrap an env, so that its games are recorded.

    Args:
        env: Any of the envs. Put the recorder inside any wrapper that changes actions.
        folder: Where each game that ends is saved. Without one, nothing is saved unasked.
        policy: The player's name, for the replay to show.
        keep: It is given each finished game's recording, and says whether to save it.
        rows: The games of a vector env to follow. By default, all of them.

    Returns:
        A `RecordedEnv`.

    Raises:
        CastleError: If `env` is not one of this package's, or has no such row.
    """
    if isinstance(env, TextEnv):
        return env.with_inner(lambda inner: record(inner, folder, policy=policy, keep=keep, rows=rows))
    refuse_text(env, "record")
    wrappers = [wrapper for kind, wrapper in _WRAPPERS.items() if isinstance(env, kind)]
    if not wrappers or not isinstance(getattr(env.unwrapped, "batch", None), ObservedBatch):
        raise CastleError(f"record takes one of this package's envs, not {type(env).__name__}")
    games = len(env.unwrapped.batch)
    followed = range(games) if rows is None else sorted({whole_number("a row", row, 0, games - 1) for row in rows})
    if not followed:
        raise CastleError("rows must name at least one env")
    wrapped = wrappers[0](env)
    wrapped.recorder = Recorder(followed, None if folder is None else Path(folder), policy, keep)
    return wrapped
