"""Seats policies at the games of a batch."""

from __future__ import annotations

import copy
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from castle_agents.policies.adapting import adapt, policy_for_seat
from castle_agents.policies.base import Explanation, Policy
from castle_agents.policies.loaded import LoadedPolicy
from castle_agents.teams.channel import Channel, Hearing
from castle_agents.teams.loading import make_policy
from castle_agents.teams.member import Member, WatchingMember
from castle_agents.teams.names import PolicyName, read_name
from castle_agents.teams.partners import Partner
from castle_agents.teams.seating import Pool, occupants
from castle_agents.user_code import USER_FAULTS, describe_fault
from castle_env.errors import CastleError
from castle_env.games import Batch, Settings
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.versions import EnvVersion, default_version


class Team:
    """A policy for each seat. Each is shown the games in its own way: as its version's observation, say, or as text.

    Seats that are given the same policy share it, and one call a step, unless that could change what it does. So
    module:name is called for each seat, and `for_seat` is asked for each. A policy with memory is copied for each, and
    in the private game so is any object of a user's, which might otherwise carry one seat's secrets to the next. One
    that cannot be copied is refused.
    """

    def __init__(
        self,
        policies: Sequence[Any],
        seed: int = 0,
        *,
        settings: Settings | None = None,
        version: EnvVersion | None = None,
        solver: Any = None,
        explains: bool = False,
    ) -> None:
        """Load and seat the policies.

        Args:
            policies: For each seat, a spec, a policy object or a `Pool`. A folder of runs is a pool, and so is a
                set of partners.
            seed: For the built-in policies that draw random numbers.
            settings: The game, which each policy must be able to play. By default, the standard open one.
            version: What a user's policy that names no version is shown. Pass an env's, a run's or a recording's own.
            solver: The solver that `optimal` plays by, if one is at hand.
            explains: Whether `explain` will be called, which a policy with memory must know beforehand.
        """
        if not 1 <= len(policies) <= MAX_PLAYERS:
            raise CastleError(f"a team has 1 to {MAX_PLAYERS} seats, not {len(policies)}")
        self._settings = settings or Settings()
        self.size = len(policies)
        self._version = version
        self._explains = explains
        self._members: list[Member] = []
        self._hearing: Hearing | None = None
        made: dict[Any, Policy] = {}
        placed: dict[tuple[Any, int], int] = {}  # so that a policy which a seat's pools repeat is one member

        def number_of(given: Any, seat: int) -> int:
            is_name = isinstance(given, PolicyName)
            key = (given.text, given.path) if is_name else id(given)
            if (key, seat) not in placed:
                if key not in made or (is_name and given.code):
                    made[key] = self._policy_from(given, seed, solver)
                member = self._member_for(made[key], seat)
                member.seats.add(seat)
                placed[key, seat] = member.number
            return placed[key, seat]

        def numbered(entry: Any, seat: int) -> int | Pool:
            pool = entry if isinstance(entry, Pool) else Pool((entry,))
            numbers = [
                numbered(each, seat) if isinstance(each, Pool) else number_of(each, seat)
                for given in pool.policies
                for each in _spread(given)
            ]
            return Pool(tuple(numbers), pool.salt) if len(numbers) > 1 else numbers[0]

        self._seating = [numbered(entry, seat) for seat, entry in enumerate(policies)]
        self.loaded = list(made.values())  # each policy whole, before it was seated
        # If so, a symbol means the same whoever shows it.
        self.is_one_policy = len(made) == 1 and not any(policy.has_seats for policy in made.values())
        self._unused = {member: _spare_of(member.policy) for member in self._members if member.policy.has_memory}

    @property
    def policies(self) -> list[Policy]:
        """Every policy that plays, once."""
        return [member.policy for member in self._members]

    @property
    def has_memory(self) -> bool:
        """If so, each game must keep its row, and the batch its size."""
        return any(policy.has_memory for policy in self.policies)

    @property
    def sees_everything(self) -> bool:
        """Whether any seat reads positions, which hold more than it is shown."""
        return any(policy.sees_everything for policy in self.policies)

    @property
    def thread_safe(self) -> bool:
        """Whether its `fresh` teams may play at the same time."""
        return all(policy.thread_safe for policy in self.policies) and all(self._unused.values())

    def fresh(self, *, explains: bool = False) -> Self:
        """The same team with memories of its own, which have seen no game.

        Only policies that are thread-safe or can explain are kept ready for this. Any other with memory is left out,
        so that a team which has one can still `watch` and `explain`, but not `act`.
        """
        twin = copy.copy(self)
        twin._explains = explains
        twin._members = []
        twin._unused = {}
        for member in self._members:
            if not member.policy.has_memory:
                twin._members.append(member)
            elif unused := self._unused[member]:
                twin._members.append(own := twin._new_member(unused.copy(), member.number, member.seats))
                twin._unused[own] = unused
        return twin

    def on_channel(self, channel: Channel | None) -> Self:
        """The very same policies, which hear each other's symbols through this channel, or as they are shown."""
        twin = copy.copy(self)
        twin._hearing = Hearing(channel) if channel else None
        return twin

    def reset(self, done: ArrayLike) -> None:
        """Tell the policies with memory which rows start a new game."""
        for member in self._members:
            if member.policy.has_memory:
                member.reset(np.asarray(done, bool))

    def watch(self, batch: Batch) -> None:
        """Show the policies with memory a step in which somebody else is about to act. Once a step is enough."""
        seated = occupants(self._seating, batch)
        for member in self._members:
            member.watch(self._as_heard(member, batch), np.arange(len(batch)), seated)

    def act(self, batch: Batch, rows: ArrayLike) -> NDArray[np.int64]:
        """A legal action for the seat that is asked next in each of these rows.

        Raises:
            CastleError: If a policy raises or chooses an illegal action. The message names it, the game and the step.
        """
        actions = self.advise(batch, rows)
        self.witness(batch, rows, actions)
        return actions

    def advise(self, batch: Batch, rows: ArrayLike) -> NDArray[np.int64]:
        """As `act`, where other actions may be played in the end. The caller must `witness` those that are."""
        rows = np.asarray(rows, np.int64)
        seats = batch.seats[rows]
        if len(rows) and seats.max() >= self.size:
            raise CastleError(f"a team of {self.size} has no policy for player_{seats.max()}")
        actions = np.zeros(len(rows), np.int64)
        seated = occupants(self._seating, batch)
        asked = seated[rows, seats]
        for member in self._members:
            heard = self._as_heard(member, batch)
            member.watch(heard, rows, seated)
            if (own := asked == member.number).any():
                actions[own] = member.act(heard, rows[own], seats[own])
        return actions

    def witness(self, batch: Batch, rows: ArrayLike, actions: ArrayLike) -> None:
        """Say which actions these rows are about to take, for readers with a history. `act` does so for its own."""
        for member in self._members:
            member.policy.witness(batch, rows, actions)

    def explain(self, batch: Batch, row: int) -> Explanation:
        """The probabilities and the value that the policy of the seat asked next gives in one row, if it gives any."""
        self.watch(batch)
        seat = int(batch.seats[row])
        number = occupants(self._seating, batch)[row, seat]
        member = next((each for each in self._members if each.number == number), None)
        return member.explain(self._as_heard(member, batch), row, seat) if member else Explanation()

    def _as_heard(self, member: Member, batch: Batch) -> Batch:
        return self._hearing.heard(batch, member.listeners(batch)) if self._hearing else batch

    def _policy_from(self, given: Any, seed: int, solver: Any) -> Policy:
        if isinstance(given, PolicyName):
            return make_policy(given, self._settings, seed, solver)
        if isinstance(given, Partner):  # which no folder of the same name can stand in for
            return given.policy(given.spec)
        if not isinstance(given, LoadedPolicy):
            return adapt(given)
        policy = given.policy_for(self._settings.turns)
        # Its owner may be in the middle of a game with it.
        return _copy_of(policy) if policy.has_memory and policy.is_bundled else policy

    def _member_for(self, whole: Policy, seat: int) -> Member:
        """The member that plays this policy in this seat, which joins the team if it is new."""
        whole.check_game(self._settings)
        policy = policy_for_seat(whole, seat) if whole.has_seats else whole
        if not (policy.version or policy.is_bundled):
            version = self._version or default_version(self._settings.turns, self._settings.pool)
            policy = replace(policy, version=version)
        policy.check_game(self._settings)
        same = [each for each in self._members if each.policy.player is policy.player]
        if same and (policy.has_memory or (self._could_pass_secrets(policy) and seat not in same[0].seats)):
            policy = _copy_of(policy)
        elif shared := next((each for each in same if each.policy.source is policy.source), None):
            return shared
        self._members.append(self._new_member(policy, len(self._members), set()))
        return self._members[-1]

    def _could_pass_secrets(self, policy: Policy) -> bool:
        """Our own policies keep nothing unless they have memory, and one that sees everything is marked so."""
        return self._settings.is_private and not policy.is_bundled and not policy.sees_everything

    def _new_member(self, policy: Policy, number: int, seats: set[int]) -> Member:
        if policy.has_memory and policy.sees_every_step:
            return WatchingMember(policy, number, seats, explains=self._explains)
        return Member(policy, number, seats)


def _spread(given: Any) -> list[Any]:
    """Each policy of a folder of runs or a set of partners, or else the one that is given. A name comes out parsed."""
    if not isinstance(given, str | os.PathLike | PolicyName):
        return [given]
    name = read_name(given)
    return name.pool() or [name]


def _copy_of(policy: Policy) -> Policy:
    """A policy of its own for another seat."""
    try:
        own = policy.copy()
        fault = "gave the same object" if own.player is policy.player else None
    except USER_FAULTS as error:
        fault = f"raised {describe_fault(error)}"
    if fault:
        why = "it has memory" if policy.has_memory else "it could carry one private seat's secrets to the next"
        raise CastleError(
            f"policy {policy.name}: each seat needs an object of its own, since {why}, but copying it {fault}; "
            "give a factory that makes a new one for each seat: a for_seat(seat) method, or a class or function "
            "named as module:name"
        )
    return own


def _spare_of(policy: Policy) -> Policy | None:
    """A copy that has yet to play, for another thread or a recording, where either could use one."""
    if policy.thread_safe or policy.can_explain:
        with suppress(*USER_FAULTS):
            return policy.copy()
    return None
