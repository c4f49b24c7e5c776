"""Whatever is handed in as a policy is looked at here, once, and leaves as a `Policy`.

docs/own-policy.md lists the methods and attributes that a user's object may have.
"""

from __future__ import annotations

import inspect
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from castle_agents.policies.altered import AlteredPolicy
from castle_agents.policies.base import Policy, Question, as_actions
from castle_agents.policies.random_policy import RandomPolicy
from castle_agents.policies.text import Histories, ask_in_words
from castle_agents.user_code import USER_FAULTS, describe_fault
from castle_env.errors import CastleError
from castle_env.games import Batch
from castle_env.games.laps import answers_from_open
from castle_env.versions import EnvVersion, find_version

_METHODS = "act(observations, masks), act_on_positions(positions) or act_on_text(prompts)"


class ObservationPolicy(Policy):
    """Acts on what its seat observes."""

    method, needs_games, sees_every_step = "act", False, True

    def choose(self, question: Question) -> Any:
        return self.source.act(*self.shown(question))


class SeededRandomPolicy(ObservationPolicy):
    """`random`, whose draws the game's own name fixes, so that no result depends on the games beside it."""

    def choose(self, question: Question) -> Any:
        return self.source.plan(question.batch)


@dataclass(eq=False)
class TextPolicy(Policy):
    """Reads a prompt, and answers with an action's name."""

    method = "act_on_text"
    _histories: Histories | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if getattr(self.source, "wants_history", False) is True:
            self._histories, self.thread_safe = Histories(), False

    def choose(self, question: Question) -> Any:
        return ask_in_words(self.source, question._replace(batch=self.observed(question.batch)), self._histories)

    def witness(self, batch: Batch, rows: Any, actions: Any) -> None:
        if self._histories:
            self._histories.witness(batch, rows, actions)


class PositionPolicy(Policy):
    """Plans on positions. In a private game it answers so that the team does what it would do in the open one."""

    method, sees_everything = "act_on_positions", True

    def choose(self, question: Question) -> Any:
        batch = question.batch if self.is_bundled else self.observed(question.batch)
        if not batch.settings.is_private:
            return self._plan_by_pack(batch)
        return answers_from_open(batch, question.seats, lambda games: as_actions(self._plan_by_pack(games)))

    def _plan_by_pack(self, batch: Batch) -> Any:
        """A planner is shown one pack at a time, unless it says that it `plans_pools`."""
        if len(batch.settings.pool) == 1 or getattr(self.source, "plans_pools", False) is True:
            return self.plan(batch)
        groups, answers = [], []
        for rows, part in batch.by_pack():
            groups.append(rows)
            answers.append(as_actions(self.plan(part)))
            if answers[-1].shape != rows.shape:
                given = f"{self.method} was given {len(rows)} positions of one pack"
                raise CastleError(f"{given}, and returned shape {answers[-1].shape}")
        return np.concatenate(answers)[np.concatenate(groups).argsort()] if groups else np.zeros(0, np.int64)

    def plan(self, batch: Batch) -> Any:
        """An action for each game of an open batch."""
        return self.source.act_on_positions(batch.positions())


class CompiledPlanner(PositionPolicy):
    """Plans on the batch itself. That holds the dice to come, so only a bundled planner is ever given it."""

    method = "plan"

    def plan(self, batch: Batch) -> Any:
        return self.source.plan(batch)


def adapt(given: Any, name: str | None = None) -> Policy:
    """Fit an object to the `Policy` interface.

    Args:
        given: A bundled policy, or a user's object with one of _METHODS or with `for_seat`.
        name: What messages call it. By default, its class's name.

    Raises:
        CastleError: If it is no policy, or its `env_version` names no version.
    """
    if isinstance(given, type):
        raise CastleError(f"{given.__name__} is a class; a policy is an object, such as {given.__name__}()")
    kind = _kind_of(given)
    if kind is None and not _has(given, "for_seat"):
        place = f"{name}: " if name else ""
        raise CastleError(f"{place}a policy needs {_METHODS}, which {type(given).__name__} does not have")
    kind = kind or ObservationPolicy
    name = name or type(given).__name__
    is_bundled = _is_bundled(given)
    teacher = getattr(given, "taught_by", None)
    return kind(
        name,
        given,
        version=getattr(given, "version", None) if is_bundled else _declared_version(given, name),
        is_bundled=is_bundled,
        has_memory=_has_memory(given, kind),
        has_seats=_has(given, "for_seat"),
        can_explain=_has(given, "explain"),
        plays_any_pack=is_bundled and getattr(given, "plays_any_pack", False),
        thread_safe=getattr(given, "thread_safe", is_bundled) is True,
        taught_by=teacher if isinstance(teacher, str) else None,
        play_whole_games=getattr(given, "play_whole_games", None) if is_bundled else None,
    )


def policy_for_seat(policy: Policy, seat: int) -> Policy:
    """What a policy that `has_seats` plays in this seat. The whole's version and teacher hold for its parts."""
    if isinstance(policy, AlteredPolicy):
        return policy.around(policy_for_seat(policy.inner, seat), policy.source, policy.name)
    try:
        given = policy.source.for_seat(seat)
    except USER_FAULTS as error:
        if policy.is_bundled:
            raise
        raise CastleError(f"policy {policy.name}: for_seat({seat}) raised {describe_fault(error)}") from error
    if isinstance(given, type) or _kind_of(given) is None:
        raise CastleError(f"policy {policy.name}: for_seat must return a policy, not {type(given).__name__}")
    part = adapt(given, policy.name)
    part.version, part.taught_by = part.version or policy.version, part.taught_by or policy.taught_by
    part.has_seats = False
    return part


def _kind_of(given: Any) -> type[Policy] | None:
    if _has(given, "act_on_text"):
        return TextPolicy
    if _has(given, "act_on_positions"):
        return PositionPolicy
    if type(given) is RandomPolicy:
        return SeededRandomPolicy
    if _is_bundled(given) and _has(given, "plan"):
        return CompiledPlanner
    return ObservationPolicy if _has(given, "act") else None


def _has(given: Any, method: str) -> bool:
    return callable(getattr(given, method, None))


def _is_bundled(given: Any) -> bool:
    return type(given).__module__.startswith("castle_agents.")


def _has_memory(given: Any, kind: type[Policy]) -> bool:
    if kind.sees_everything or not _has(given, "reset"):
        return False
    # An agent that reads often has a `reset()` for purposes of its own, which is none of ours to call.
    return kind is not TextPolicy or bool(inspect.signature(given.reset).parameters)


def _declared_version(given: Any, name: str) -> EnvVersion | None:
    if (declared := getattr(given, "env_version", None)) is None:
        return None
    try:
        return find_version(declared)
    except CastleError as error:
        raise CastleError(f"policy {name}: env_version: {error}") from None
