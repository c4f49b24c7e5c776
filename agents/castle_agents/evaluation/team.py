"""Seats policies at the games of a batch, and holds each to the rules."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from castle_agents.evaluation.loading import METHODS, is_policy, make_policy, names_code, runs_in
from castle_agents.policies.base import (
    LoadedPolicy,
    as_actions,
    is_bundled,
    plan,
    plans,
    version_of,
)
from castle_agents.policies.random_policy import game_hashes
from castle_agents.policies.text import UnusableAnswerError, reads_text
from castle_agents.policies.user_code import USER_FAULTS, describe_fault
from castle_env.errors import CastleError, IllegalActionError
from castle_env.games import PASS, ObservedBatch, Views
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.versions import GAMES, V0, EnvVersion

Rows = NDArray[np.int64]


class Pool(NamedTuple):
    """Policies of which each game draws one. Seats whose pools have the same `salt` make the same draw."""

    policies: tuple[Any, ...]
    salt: int = 0


class _Lot(NamedTuple):
    """The games that draw a pool's policy at this place."""

    salt: int
    size: int
    place: int

    def covers(self, batch: ObservedBatch, rows: Rows) -> NDArray[np.bool_]:
        return game_hashes(batch, self.salt)[rows] % np.uint64(self.size) == self.place


@dataclass
class _Member:
    """One policy object, and the seats that it plays: each in every game, or in those of a lot."""

    name: str
    policy: Any
    seats: dict[int, list[_Lot]] = field(default_factory=dict)

    @property
    def plans(self) -> bool:
        return plans(self.policy)

    def plays(self, batch: ObservedBatch, rows: Rows, seats: Rows) -> NDArray[np.bool_]:
        own = np.zeros(len(rows), bool)
        for seat, lots in self.seats.items():
            own |= (seats == seat) & (np.any([lot.covers(batch, rows) for lot in lots], axis=0) if lots else True)
        return own

    @property
    def remembers(self) -> bool:
        return not self.plans and callable(getattr(self.policy, "reset", None))

    @property
    def method(self) -> str:
        return "act_on_text" if reads_text(self.policy) else "act_on_positions" if self.plans else "act"

    def act(self, observations: NDArray[np.float32], masks: NDArray[Any]) -> Any:
        return self.policy.act(observations, masks.astype(bool))


class Team:
    """A policy for each seat, given as a spec or an object. Seats with the same one share it, and one call a step.

    The exceptions are module:name, whose factory is called for each seat; an object with memory, which is copied; and
    one with `for_seat`, which gives each seat its policy. A folder of runs is a `Pool`.
    """

    def __init__(self, policies: Sequence[Any], seed: int = 0, *, solver: Any = None, version: EnvVersion = V0) -> None:
        if not 1 <= len(policies) <= MAX_PLAYERS:
            raise CastleError(f"a team has 1 to {MAX_PLAYERS} seats, not {len(policies)}")
        self.version = version
        self._members: list[_Member] = []
        self.by_seat: list[Any] = []
        made: dict[Any, _Member] = {}
        for seat, entry in enumerate(policies):
            pool = entry if isinstance(entry, Pool) else Pool((entry,))
            drawn_from = [each for given in pool.policies for each in runs_in(given) or [given]]
            for place, given in enumerate(drawn_from):
                key = given if isinstance(given, str | os.PathLike) else id(given)
                if key not in made or names_code(given):
                    made[key] = _new_member(given, seed, solver, version)
                member = self._seated(made[key], seat)
                member.seats[seat] += [_Lot(pool.salt, len(drawn_from), place)] * (len(drawn_from) > 1)
            self.by_seat.append(member.policy if len(drawn_from) == 1 else pool)

    def _seated(self, member: _Member, seat: int) -> _Member:
        if hasattr(member.policy, "for_seat"):
            member = _Member(member.name, _for_seat(member, seat))
        if member.remembers and any(other.policy is member.policy for other in self._members):
            member = _Member(member.name, copy.deepcopy(member.policy))
        if not member.seats:
            self._members.append(member)
        member.seats.setdefault(seat, [])
        return member

    @property
    def has_memory(self) -> bool:
        """If so, each game must keep its row, and the batch its size."""
        return any(member.remembers for member in self._members)

    def reset(self, done: ArrayLike) -> None:
        """Tell the policies with memory which rows start a new game."""
        for member in self._members:
            if member.remembers:
                try:
                    member.policy.reset(np.array(done, bool))
                except USER_FAULTS as error:
                    raise CastleError(f"policy {member.name}: reset raised {describe_fault(error)}") from error

    def act(self, batch: ObservedBatch, rows: ArrayLike, views: Views | None = None) -> NDArray[np.int64]:
        """A legal action for each of these rows. `views` is `batch.observe()`, for a caller that has it already."""
        rows = np.asarray(rows, np.int64)
        if views is None:
            views, places = batch.select(rows).observe(), np.arange(len(rows))
        else:
            places = rows
        seats = views.seats[places]
        if len(rows) and seats.max() >= len(self.by_seat):
            raise CastleError(f"a team of {len(self.by_seat)} has no policy for player_{seats.max()}")
        actions = np.zeros(len(rows), np.int64)
        for member in self._members:
            own = member.plays(batch, rows, seats)
            if member.remembers:
                actions[own] = _ask_with_memory(member, batch, rows[own])
            elif own.any() and member.plans:
                actions[own] = _ask_planner(member, batch, rows[own])
            elif own.any():
                actions[own] = _ask(member, batch, rows[own], views, places[own])
        return actions


def _new_member(given: Any, seed: int, solver: Any, version: EnvVersion) -> _Member:
    if isinstance(given, str | os.PathLike):
        name, policy = os.fspath(given), make_policy(given, seed, solver, version)
    elif isinstance(given, LoadedPolicy):
        name, policy = given.name, given.policy_for(version)
    else:
        name, policy = type(given).__name__, given
    if isinstance(policy, type):
        raise CastleError(f"{policy.__name__} is a class; a policy is an object, such as {policy.__name__}()")
    if not (is_policy(policy) or hasattr(policy, "for_seat")):
        raise CastleError(f"a policy needs {METHODS}, which {name} does not have")
    if (own := version_of(policy)) and own is not version:
        flags = [f"; use --env {word}" for word, game in GAMES.items() if game is own]
        raise CastleError(f"policy {name} plays {own.name}, and this game is {version.name}{''.join(flags)}")
    return _Member(name, policy)


def _for_seat(member: _Member, seat: int) -> Any:
    try:
        policy = member.policy.for_seat(seat)
    except USER_FAULTS as error:
        if is_bundled(member.policy):
            raise
        raise CastleError(f"policy {member.name}: for_seat({seat}) raised {describe_fault(error)}") from error
    if not is_policy(policy):
        raise CastleError(f"policy {member.name}: for_seat must return a policy, not {type(policy).__name__}")
    return policy


def _ask_planner(member: _Member, batch: ObservedBatch, rows: Rows) -> NDArray[np.int64]:
    """Where a user's planner raises, the game that is named is the first on which it raises alone."""
    try:
        answer = plan(member.policy, batch.select(rows))
    except UnusableAnswerError as error:
        raise IllegalActionError(f"{_where(member, batch, rows[error.row])}: {error}") from None
    except USER_FAULTS as error:
        if is_bundled(member.policy):
            raise
        if reads_text(member.policy):  # asking again, game by game, may cost money
            raise _fault(member, batch, rows[0], error) from error
        at_fault = (row for row in rows if _raises(plan, member.policy, batch.select([row])))
        raise _fault(member, batch, next(at_fault, rows[0]), error) from error
    return _checked(member, batch, rows, answer)


def _ask(member: _Member, batch: ObservedBatch, rows: Rows, views: Views, places: Rows) -> NDArray[np.int64]:
    try:
        answer = member.act(views.observations[places], views.masks[places])
    except USER_FAULTS as error:
        alone = zip(rows, places[:, None], strict=True)
        at_fault = (row for row, one in alone if _raises(member.act, views.observations[one], views.masks[one]))
        raise _fault(member, batch, next(at_fault, rows[0]), error) from error
    return _checked(member, batch, rows, answer)


def _raises(function: Callable[..., Any], *arguments: Any) -> bool:
    try:
        function(*arguments)
    except USER_FAULTS:
        return True
    return False


def _ask_with_memory(member: _Member, batch: ObservedBatch, rows: Rows) -> NDArray[np.int64]:
    """It sees every game on every step, so that its rows keep their meaning and it can watch the other seats."""
    views = batch.observe(min(member.seats))
    masks = np.zeros(views.masks.shape, bool)
    masks[:, PASS] = True
    masks[rows] = views.masks[rows]
    shown = rows[0] if len(rows) else 0
    try:
        answer = member.act(views.observations, masks)
    except USER_FAULTS as error:
        raise _fault(member, batch, shown, error) from error
    return _checked(member, batch, rows, _whole_numbers(member, batch, shown, answer, len(batch))[rows])


def _whole_numbers(member: _Member, batch: ObservedBatch, row: int, answer: Any, count: int) -> NDArray[Any]:
    try:
        actions = as_actions(answer)
        if actions.shape == (count,) and actions.dtype.kind in "iu":
            return actions
        given = "None" if answer is None else f"{actions.dtype} of shape {actions.shape}"
    except (ValueError, TypeError, RuntimeError):
        given = f"a {type(answer).__name__} that is not an array"
    raise IllegalActionError(
        f"{_where(member, batch, row)}: {member.method} must return {count} whole numbers, not {given}"
    )


def _checked(member: _Member, batch: ObservedBatch, rows: Rows, answer: Any) -> NDArray[np.int64]:
    """Checked against the game and not the mask, which the policy may have written to."""
    actions = _whole_numbers(member, batch, rows[0] if len(rows) else 0, answer, len(rows))
    names, masks = batch.actions, batch.masks()
    known = (actions >= 0) & (actions < len(names))
    allowed = known & masks[rows, np.where(known, actions, 0)]
    if allowed.all():
        return actions
    first = allowed.argmin()
    chosen = f"{actions[first]} ({names[actions[first]] if known[first] else 'no such action'})"
    options = ", ".join(f"{action} ({names[action]})" for action in np.flatnonzero(masks[rows[first]]))
    raise IllegalActionError(
        f"{_where(member, batch, rows[first])}: chose the illegal action {chosen}; the legal actions are {options}"
    )


def _fault(member: _Member, batch: ObservedBatch, row: int, error: BaseException) -> CastleError:
    return CastleError(f"{_where(member, batch, row)}: {member.method} raised {describe_fault(error)}")


def _where(member: _Member, batch: ObservedBatch, row: int) -> str:
    episode = batch.episodes[row]
    game = f"seed {episode['seed']}, index {episode['index']}, episode {episode['number']}"
    return f"policy {member.name}, at step {episode['steps']} of the {episode['game']['size']}-player game with {game}"
