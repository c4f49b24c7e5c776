"""What a policy is, and the adapter that lets any of them act on what an env hands out."""

from __future__ import annotations

import traceback
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from castle_env.engine.actions import ACTION_COUNT
from castle_env.errors import CastleError
from castle_env.games import Batch
from castle_env.versions.v0.layout import OBSERVATION_SIZE

# A call of sys.exit in a user's code must not pass for a finished benchmark.
USER_FAULTS = (Exception, SystemExit)


class Policy(Protocol):
    """One action for each row. A policy with memory also has `reset(done)`."""

    def act(self, observations: Any, masks: Any) -> Any: ...


class Planner(Protocol):
    """A policy that needs the position itself: one action for each game of a batch."""

    def plan(self, batch: Batch) -> Any: ...


def describe_fault(error: BaseException) -> str:
    """An exception from a user's code, with the line that raised it."""
    text = f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [frame for frame in frames if not frame.filename.startswith("<") and "importlib" not in frame.filename]
    # The user's own line says more than that of a library which it called.
    own = [frame for frame in own if "site-packages" not in frame.filename] or own
    return f"{text} ({own[-1].filename}, line {own[-1].lineno})" if own else text


class LoadedPolicy:
    """Takes a batch or one observation, with masks of any type. Other attributes are those of `policy`."""

    def __init__(self, name: str, policy: Any) -> None:
        self.name = name
        self.policy = policy

    def __repr__(self) -> str:
        return f"<policy {self.name}>"

    def __getattr__(self, name: str) -> Any:
        if name == "policy" or name.startswith("__"):  # asked for while a copy is still empty
            raise AttributeError(name)
        return getattr(self.policy, name)

    def act(self, observations: ArrayLike, masks: ArrayLike) -> Any:
        """An array of actions for a batch, or an int for one observation."""
        shape = np.shape(observations)
        if len(shape) not in (1, 2) or shape[-1] != OBSERVATION_SIZE:
            raise CastleError(
                f"an observation is an array of {OBSERVATION_SIZE} numbers, but these have shape {shape}; "
                'from a PettingZoo env, pass observation["observation"] and observation["action_mask"]'
            )
        if np.shape(masks) != (*shape[:-1], ACTION_COUNT):
            raise CastleError(
                f"these observations need masks of shape {(*shape[:-1], ACTION_COUNT)}, not {np.shape(masks)}"
            )
        rows = np.array(observations, np.float32, ndmin=2, order="C", copy=None)
        actions = np.asarray(self._choose(rows, np.array(masks, bool, ndmin=2, order="C", copy=None)))
        return actions if len(shape) == 2 else actions.item()

    def _choose(self, observations: NDArray[np.float32], masks: NDArray[np.bool_]) -> Any:
        return self.policy.act(observations, masks)


class BoundPlanner(LoadedPolicy):
    """A planner that reads the position from an env."""

    def __init__(self, name: str, planner: Planner, env: Any) -> None:
        super().__init__(name, planner)
        self._env = getattr(env, "unwrapped", env)
        if env is not None and not isinstance(getattr(self._env, "batch", None), Batch):
            raise CastleError(f"env must be a Dark Castle env, or a wrapper of one, not {type(self._env).__name__}")

    def _choose(self, observations: NDArray[np.float32], masks: NDArray[np.bool_]) -> Any:
        if self._env is None:
            raise CastleError(
                f"{self.name} needs the position as well as the observation: use load({self.name!r}, env=env)"
            )
        batch = self._env.batch
        if len(batch) not in (1, len(masks)):
            raise CastleError(f"{self.name} acts for all {len(batch)} games of its env at once, not for {len(masks)}")
        # One game may come as several rows, one for each seat. Only a seat that is asked has a choice.
        games = np.broadcast_to(np.arange(len(batch)), len(masks))
        actions = masks.argmax(axis=1)
        open_rows = np.flatnonzero((masks.sum(axis=1) > 1) & ~batch.finished[games])
        if len(open_rows):
            positions = batch.select(games[open_rows])
            if not np.array_equal(positions.masks(), masks[open_rows]):
                raise CastleError(
                    f"{self.name} was given a mask that is not the current one of the env that it plans on"
                )
            actions[open_rows] = self.policy.plan(positions)
        return actions
