"""What a policy is, and the adapter that lets any of them act on what an env hands out."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from castle_agents.policies.text import ask_in_words, reads_text
from castle_agents.policies.user_code import USER_FAULTS, describe_fault
from castle_env.arguments import real_numbers
from castle_env.errors import CastleError
from castle_env.games import ObservedBatch
from castle_env.games.laps import answers_from_open
from castle_env.versions import GAMES, V0, EnvVersion


class Policy(Protocol):
    """One action for each row. A policy with memory also has `reset(done)`.

    One that plans has `act_on_positions(positions)` in place of `act`, and one that reads has `act_on_text(prompts)`.
    """

    def act(self, observations: Any, masks: Any) -> Any: ...


def plans(policy: Any) -> bool:
    """Whether it reads more than observations. A batch holds the dice to come, so a user's `plan` is never called."""
    return reads_positions(policy) or reads_text(policy) or (is_bundled(policy) and hasattr(policy, "plan"))


def plan(policy: Any, batch: ObservedBatch, seats: NDArray[np.int64] | None = None) -> Any:
    """In a private game a planner still sees everything, and so plays as the open game's ceiling."""
    if reads_text(policy):
        return ask_in_words(policy, batch, batch.seats if seats is None else seats)
    if batch.settings.is_private and not (is_bundled(policy) and hasattr(policy, "plays_blind")):
        seats = batch.seats if seats is None else seats
        return answers_from_open(batch, seats, lambda games: as_actions(plan(policy, games)))
    return policy.act_on_positions(batch.positions()) if reads_positions(policy) else policy.plan(batch)


def reads_positions(policy: Any) -> bool:
    return callable(getattr(policy, "act_on_positions", None))


def is_bundled(policy: Any) -> bool:
    return type(policy).__module__.startswith("castle_agents.")


def version_of(policy: Any) -> EnvVersion | None:
    """The only one whose observations a policy of ours can read, if it reads any."""
    return getattr(policy, "version", None) if is_bundled(policy) else None


def seats_of(version: EnvVersion, observations: NDArray[np.float32]) -> NDArray[np.int64]:
    """Whose observations these are. The open game's do not say, and give 0."""
    if not version.is_private:
        return np.zeros(len(observations), np.int64)
    return version.layout.views_of(np.ascontiguousarray(observations, np.float32))["seat"].argmax(axis=1)


def as_actions(answer: Any) -> NDArray[Any]:
    """An array from what a policy returned, which may be a tensor on any device."""
    return np.asarray(answer.tolist() if hasattr(answer, "tolist") and not isinstance(answer, np.ndarray) else answer)


def explanation(name: str, policy: Any, observation: NDArray[np.float32], mask: NDArray[Any]) -> tuple[Any, Any]:
    """What `explain` says of one observation: its probabilities and its value, each an array or None."""
    try:
        odds, values = policy.explain(observation[None], mask[None].astype(bool))
        parts = {"probabilities": odds, "values": values}
        odds, value = (None if part is None else real_numbers(noun, part)[0] for noun, part in parts.items())
    except USER_FAULTS as error:
        raise CastleError(
            f"policy {name}: explain must give (probabilities, values), but raised {describe_fault(error)}"
        ) from error
    return odds, value


class LoadedPolicy:
    """Takes a batch or one observation, with masks of any type. Other attributes are those of `policy`."""

    def __init__(
        self, name: str, policy: Any, version: EnvVersion = V0, remake: Callable[..., Any] | None = None
    ) -> None:
        """With `remake(version=...)`, it becomes that policy of whichever game its observations come from."""
        self.name, self.policy, self.version, self._remake = name, policy, version, remake

    def policy_for(self, version: EnvVersion) -> Any:
        return self._remake(version=version) if self._remake and version is not self.version else self.policy

    def __repr__(self) -> str:
        return f"<policy {self.name}>"

    def __getattr__(self, name: str) -> Any:
        if name == "policy" or name.startswith("__"):  # asked for while a copy is still empty
            raise AttributeError(name)
        found = getattr(self.policy, name)
        if name == "for_seat":
            return lambda seat: LoadedPolicy(self.name, found(seat), self.version)
        if name == "explain":
            return self._explain
        return found

    def _explain(self, observations: ArrayLike, masks: ArrayLike) -> Any:
        allowed = self._checked_masks(observations, masks)
        return self.policy.explain(observations, allowed)

    def act(self, observations: ArrayLike, masks: ArrayLike) -> Any:
        """An array of actions for a batch, or an int for one observation."""
        allowed = self._checked_masks(observations, masks)
        rows = np.array(observations, np.float32, ndmin=2, order="C", copy=None)
        actions = as_actions(self._choose(rows, np.atleast_2d(allowed)))
        return actions if allowed.ndim == 2 else actions.item()

    def _checked_masks(self, observations: ArrayLike, masks: ArrayLike) -> NDArray[np.bool_]:
        shape = np.shape(observations)
        for version in GAMES.values():
            if shape[-1:] == (version.layout.size,) and version is not self.version:
                if not self._remake:
                    raise CastleError(f"policy {self.name} plays {self.version.name}, and these are {version.name}'s")
                self.policy, self.version = self.policy_for(version), version
        size = self.version.layout.size
        if len(shape) not in (1, 2) or shape[-1] != size:
            raise CastleError(
                f"an observation is an array of {size} numbers, but these have shape {shape}; "
                'from a PettingZoo env, pass observation["observation"] and observation["action_mask"]'
            )
        if np.shape(masks) != (wanted := (*shape[:-1], len(self.version.actions))):
            raise CastleError(f"these observations need masks of shape {wanted}, not {np.shape(masks)}")
        allowed = np.asarray(masks, bool, order="C")
        if not (some := allowed.any(axis=-1)).all():
            raise CastleError(
                f"policy {self.name}: the mask in row {some.argmin()} allows no action; 1 marks a legal action, "
                "and an env's mask is never empty, since a seat that is not asked may pass"
            )
        return allowed

    def _choose(self, observations: NDArray[np.float32], masks: NDArray[np.bool_]) -> Any:
        return self.policy.act(observations, masks)


class BoundPlanner(LoadedPolicy):
    """A planner that reads the position from an env."""

    def __init__(self, name: str, planner: Any, env: Any) -> None:
        self._env = getattr(env, "unwrapped", env)
        if env is not None and not isinstance(getattr(self._env, "batch", None), ObservedBatch):
            raise CastleError(f"env must be a Dark Castle env, or a wrapper of one, not {type(self._env).__name__}")
        super().__init__(name, planner, V0 if env is None else self._env.batch.version)

    def _choose(self, observations: NDArray[np.float32], masks: NDArray[np.bool_]) -> Any:
        if self._env is None:
            raise CastleError(
                f"{self.name} needs the position as well as the observation: use load({self.name!r}, env=env)"
            )
        batch = self._env.batch
        if len(batch) != 1 and len(masks) not in (len(batch), len(batch) * batch.settings.sizes[-1]):
            raise CastleError(f"{self.name} acts for all {len(batch)} games of its env at once, not for {len(masks)}")
        # A game may come as several rows, one for each seat. Only a seat that is asked has a choice.
        games = np.arange(len(masks)) * len(batch) // max(len(masks), 1)
        actions = masks.argmax(axis=1)
        open_rows = np.flatnonzero((masks.sum(axis=1) > 1) & ~batch.finished[games])
        if len(open_rows):
            asked = batch.select(games[open_rows])
            seats = seats_of(self.version, observations[open_rows])
            current = asked.observe(seats).masks if self.version.is_private else asked.masks()
            if not np.array_equal(current, masks[open_rows]):
                raise CastleError(
                    f"{self.name} was given a mask that is not the current one of the env that it plans on"
                )
            actions[open_rows] = as_actions(plan(self.policy, asked, seats))
        return actions
