"""What `castle_agents.load` returns: any policy, acting on what an env hands out."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from castle_agents.policies.adapting import policy_for_seat
from castle_agents.policies.base import Policy, Question, as_actions, seats_of
from castle_env.errors import CastleError
from castle_env.games import PASS, ObservedBatch, Settings
from castle_env.turns import TURNS, Turns
from castle_env.versions import EnvVersion, versions_for

Observations = NDArray[np.float32]
Masks = NDArray[np.bool_]


class LoadedPolicy:
    """A policy for a loop of your own. Its other attributes are those of the object inside it."""

    def __init__(
        self, policy: Policy, shown: EnvVersion, env: Any = None, remake: Callable[[Settings], Policy] | None = None
    ) -> None:
        """Wrap a policy that `load` has made.

        Args:
            policy: The policy, as it plays the game that `shown` shows.
            shown: The version whose observations it is expected to be given.
            env: The unwrapped env that it plays in, if that is known.
            remake: For a name that stands for a policy in each game, makes the other game's.
        """
        self.name, self._expected, self._remake = policy.name, shown, remake
        # Any other policy is better off without it, since a copy or a pickle would take the env along.
        self._env: Any = env if policy.needs_games or policy.has_memory or policy.has_seats else None
        self._turns = policy.version_in(shown.turns).turns
        self._by_game = {self._turns: policy}  # each is kept, and its memory with it

    def __repr__(self) -> str:
        return f"<policy {self.name}>"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # asked for while a copy is still empty
            raise AttributeError(name)
        found = getattr(self._policy.source, name)
        return {"for_seat": self._for_seat, "explain": self._explain}.get(name, found)

    @property
    def version(self) -> EnvVersion:
        """The env version whose observations it reads."""
        return self._policy.version_in(self._turns)

    @property
    def _policy(self) -> Policy:
        return self._by_game[self._turns]

    def policy_for(self, turns: Turns) -> Policy:
        """The policy inside, as it plays games with these turns if it can."""
        if turns not in self._by_game and self._remake:
            self._by_game[turns] = self._remake(Settings(turns))
        return self._by_game.get(turns, self._policy)

    def act(self, observations: ArrayLike, masks: ArrayLike) -> Any:
        """Choose actions.

        Args:
            observations: One observation's array, or a batch with a row for each.
            masks: The legal actions of each, as bools or as 0 and 1.

        Returns:
            An action's number for one observation, or an array of them for a batch.

        Raises:
            CastleError: If the observations are of a version that it cannot read, or a mask allows nothing.
        """
        seen, allowed = self._read(observations, masks)
        if self._policy.needs_games:
            actions = self._ask_about_the_env(seen, allowed)
        else:
            seen, allowed, places = self._by_seat(seen, allowed)
            actions = as_actions(self._policy.source.act(seen, allowed))
            actions = actions if places is None else actions[places]
        return actions if np.ndim(masks) == 2 else actions.item()

    def reset(self, done: Any = True) -> None:
        """Forget games that are over. A policy without memory does nothing.

        Args:
            done: A bool for each row, or True for all of them.
        """
        for policy in set(self._by_game.values()):
            if self._has_row_for_each_seat(policy, np.size(done)) and np.ndim(done):
                policy.reset(np.repeat(done, self._env.batch.settings.sizes[-1]))
            else:
                policy.reset(done)

    def _for_seat(self, seat: int) -> LoadedPolicy:
        """Pick one seat's policy. Only a policy that differs from seat to seat has this method.

        Args:
            seat: The seat, from 0.

        Returns:
            The policy that plays it.
        """
        return LoadedPolicy(policy_for_seat(self._policy, seat), self._expected, self._env)

    def _explain(self, observations: ArrayLike, masks: ArrayLike) -> Any:
        """Say what the policy thinks. The networks have this method, and some other policies do not.

        Args:
            observations: As for `act`.
            masks: As for `act`.

        Returns:
            Each action's probability, and the value of the position. Either may be None.
        """
        seen, allowed = self._read(observations, masks)
        seen, allowed, places = self._by_seat(seen, allowed)
        parts = self._policy.source.explain(seen, allowed)
        if places is not None:
            parts = tuple(None if part is None else part[places] for part in parts)
        return parts if np.ndim(masks) == 2 else tuple(None if part is None else part[0] for part in parts)

    def _read(self, observations: ArrayLike, masks: ArrayLike) -> tuple[Observations, Masks]:
        """Check what was handed in, and return it as batches in this policy's own version."""
        shape = np.shape(observations)
        shown = self._version_shown(shape)
        if np.shape(masks) != (wanted := (*shape[:-1], len(shown.actions))):
            raise CastleError(f"these observations need masks of shape {wanted}, not {np.shape(masks)}")
        allowed = np.array(masks, bool, ndmin=2, order="C", copy=None)
        if not (some := allowed.any(axis=1)).all():
            raise CastleError(
                f"policy {self.name}: the mask in row {some.argmin()} allows no action; 1 marks a legal action, "
                "and an env's mask is never empty, since a seat that is not asked may pass"
            )
        seen = np.array(observations, np.float32, ndmin=2, order="C", copy=None)
        policy = self.policy_for(shown.turns)
        own = policy.version or shown
        if own is not shown and not policy.needs_games:
            if not _extends(shown, own):
                raise CastleError(f"policy {self.name} plays {own.name}, and these are {shown.name}'s")
            seen = np.ascontiguousarray(seen[:, : own.layout.size])
            allowed = np.ascontiguousarray(allowed[:, : len(own.actions)])
        self._turns = shown.turns
        self._by_game[shown.turns] = policy
        return seen, allowed

    def _version_shown(self, shape: tuple[int, ...]) -> EnvVersion:
        """Whose observations have this shape.

        `load` may be called with no env, and `act` is told nothing else, so here alone a width must name a version.
        """
        expected = self._expected if self._policy.needs_games else self.version
        others = (version for turns in TURNS.values() for version in versions_for(turns))
        for version in (expected, self._expected, *others):
            if len(shape) in (1, 2) and shape[-1] == version.layout.size:
                return version
        raise CastleError(
            f"an observation is an array of {expected.layout.size} numbers, but these have shape {shape}; "
            'from a PettingZoo env, pass observation["observation"] and observation["action_mask"]'
        )

    def _has_row_for_each_seat(self, policy: Policy, rows: int) -> bool:
        """Whether rows that are the env's games must be spread out, so that no two seats share a memory.

        A network remembers by row, and was trained with a memory for each seat. The private game's observation says
        whose it is, but in the open game only the env can.
        """
        if not (policy.is_bundled and policy.has_memory and self._env is not None):
            return False
        return not self._env.batch.settings.is_private and rows == len(self._env.batch)

    def _by_seat(self, observations: Observations, masks: Masks) -> tuple[Observations, Masks, Any]:
        """What to show the policy, and where each row went, if they were spread out."""
        if not self._has_row_for_each_seat(self._policy, len(masks)):
            return observations, masks, None
        seats = self._env.batch.settings.sizes[-1]
        places = np.arange(len(masks)) * seats + self._env.batch.seats
        spread = np.zeros((len(masks) * seats, masks.shape[1]), bool)
        spread[:, PASS], spread[places] = True, masks
        return observations.repeat(seats, axis=0), spread, places

    def _ask_about_the_env(self, observations: Observations, masks: Masks) -> NDArray[Any]:
        if self._env is None:
            raise CastleError(
                f"{self.name} needs the position as well as the observation: use load({self.name!r}, env=env)"
            )
        batch: ObservedBatch = self._env.batch
        if len(batch) != 1 and len(masks) not in (len(batch), len(batch) * batch.settings.sizes[-1]):
            raise CastleError(f"{self.name} acts for all {len(batch)} games of its env at once, not for {len(masks)}")
        # A game may come as several rows, one for each seat. Only a seat that is asked has a choice.
        games = np.arange(len(masks)) * len(batch) // max(len(masks), 1)
        actions = masks.argmax(axis=1)
        rows = np.flatnonzero((masks.sum(axis=1) > 1) & ~batch.finished[games])
        if self._policy.has_memory and self._policy.sees_every_step:  # it remembers by row, so it is shown them all
            rows = np.arange(len(masks))
        if not len(rows):
            return actions
        asked = batch.select(games[rows])
        is_private = batch.settings.is_private and self._turns.is_private
        seats = seats_of(batch.version, observations[rows]) if is_private else asked.seats
        if not np.array_equal(asked.observe(seats).masks, masks[rows]):
            raise CastleError(f"{self.name} was given a mask that is not the current one of the env that it plans on")
        history = self._env.match.history if hasattr(self._env, "match") else None
        actions[rows] = as_actions(self._policy.choose(Question(asked, seats, games[rows], history=history)))
        return actions


def _extends(later: EnvVersion, earlier: EnvVersion) -> bool:
    """Whether one version's observation begins with the whole of another's."""
    return later.turns is earlier.turns and later.layout.names[: earlier.layout.size] == earlier.layout.names
