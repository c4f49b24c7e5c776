"""One policy of a team: where it plays, and the checks that hold it to the rules."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.policies.base import Explanation, Policy, Question, as_actions
from castle_agents.policies.text import UnusableAnswerError
from castle_agents.user_code import USER_FAULTS, describe_fault
from castle_env.errors import CastleError, IllegalActionError
from castle_env.games import Batch

Rows = NDArray[np.int64]
_UNSEEN = -1


@dataclass(eq=False)
class Member:
    """One policy, and the seats that it may play. `number` stands for it in the team's seating."""

    policy: Policy
    number: int
    seats: set[int] = field(default_factory=set)

    def listeners(self, batch: Batch) -> Rows:
        """The seat from which it would see each game."""
        return batch.seats

    def reset(self, done: NDArray[np.bool_]) -> None:
        """Say which rows start a new game."""
        try:
            self.policy.reset(done.copy())
        except USER_FAULTS as error:
            raise CastleError(f"policy {self.policy.name}: reset raised {describe_fault(error)}") from error

    def watch(self, batch: Batch, rows: Rows, occupants: Rows) -> None:
        """Say that these rows are about to take an action, whoever's it is. `occupants` has each seat's member."""

    def act(self, batch: Batch, rows: Rows, seats: Rows) -> NDArray[np.int64]:
        """A legal action for each of these rows, in which its seat is asked next."""
        is_whole = np.array_equal(rows, np.arange(len(batch)))
        answers = self._ask(Question(batch if is_whole else batch.select(rows), seats, rows))
        return self._legal(batch, rows, answers)

    def explain(self, batch: Batch, row: int, seat: int) -> Explanation:
        """What it thinks of the choice that its seat has in one row."""
        return self._explain(Question(batch.select([row]), np.array([seat]), np.array([row]))).of_row(0)

    def _explain(self, question: Question) -> Explanation:
        try:
            explanation = self.policy.explain(question) if self.policy.can_explain else Explanation()
            explanation.of_row(len(question.rows) - 1)  # each part must have a row for each game
        except USER_FAULTS as error:
            raise CastleError(
                f"policy {self.policy.name}: explain must give (probabilities, values), "
                f"but raised {describe_fault(error)}"
            ) from error
        return explanation

    def _ask(self, question: Question) -> NDArray[Any]:
        """A whole number for each game of the question."""
        policy, count = self.policy, len(question.rows)
        try:
            answer = policy.choose(question)
        except UnusableAnswerError as error:
            raise IllegalActionError(f"{self._where(question.batch, error.row)}: {error}") from None
        except USER_FAULTS as error:
            if policy.is_bundled and policy.sees_everything:
                raise
            fault = f"{policy.method} raised {describe_fault(error)}{self._version_hint(question, error)}"
            raise CastleError(f"{self._where(question.batch, self._culprit(question))}: {fault}") from error
        try:
            actions = as_actions(answer)
            if actions.shape == (count,) and actions.dtype.kind in "iu":
                return actions
            given = "None" if answer is None else f"{actions.dtype} of shape {actions.shape}"
        except (ValueError, TypeError, RuntimeError):
            given = f"a {type(answer).__name__} that is not an array"
        raise IllegalActionError(
            f"{self._where(question.batch, 0)}: {policy.method} must return {count} whole numbers, not {given}"
        )

    def _culprit(self, question: Question) -> int:
        """The first game on which the policy raises when it is asked about that game alone."""
        # Asking again would disturb a memory, and asking a language model again may cost money.
        if self.policy.has_memory or self.policy.method == "act_on_text":
            return 0
        for place in range(len(question.rows)):
            try:
                self.policy.choose(question.part([place]))
            except USER_FAULTS:
                return place
        return 0

    def _version_hint(self, question: Question, error: BaseException) -> str:
        """For a policy that never said what it reads, and complains of the observation's width."""
        shown = self.policy.version_in(question.batch.settings.turns)
        if (
            hasattr(self.policy.player, "env_version")
            or self.policy.needs_games
            or str(shown.layout.size) not in str(error)
        ):
            return ""
        return f"; it was shown {shown.name}'s observations, and its attribute env_version can name another"

    def _legal(self, batch: Batch, rows: Rows, actions: NDArray[Any]) -> NDArray[np.int64]:
        """Checked against the game and not the mask, which the policy may have written to."""
        names = batch.actions
        known = (actions >= 0) & (actions < len(names))
        allowed = known & (batch.episodes["legal"][rows] >> np.where(known, actions, 0).astype(np.int64) & 1 == 1)
        if allowed.all():
            return actions
        first = allowed.argmin()
        chosen = f"{actions[first]} ({names[actions[first]] if known[first] else 'no such action'})"
        options = ", ".join(f"{action} ({names[action]})" for action in np.flatnonzero(batch.masks()[rows[first]]))
        raise IllegalActionError(
            f"{self._where(batch, rows[first])}: chose the illegal action {chosen}; the legal actions are {options}"
        )

    def _where(self, batch: Batch, row: int) -> str:
        episode = batch.episodes[row]
        game = f"seed {episode['seed']}, index {episode['index']}, episode {episode['number']}"
        size = episode["game"]["size"]
        return f"policy {self.policy.name}, at step {episode['steps']} of the {size}-player game with {game}"


class WatchingMember(Member):
    """A policy with memory, in one seat.

    It is called as a Parallel env's loop would call it: once for each step, with every row, whether or not its seat is
    asked. A simultaneous step is played one seat at a time, so its answers are kept until its seat comes up.
    """

    def __init__(self, policy: Policy, number: int, seats: set[int], *, explains: bool = False) -> None:
        super().__init__(policy, number, seats)
        self._explains, self._explanation = explains, Explanation()
        self._steps_seen = self._answers = np.zeros(0, np.int64)

    def listeners(self, batch: Batch) -> Rows:
        return np.full(len(batch), min(self.seats))

    def reset(self, done: NDArray[np.bool_]) -> None:
        super().reset(done)
        if len(done) == len(self._steps_seen):
            self._steps_seen[done] = _UNSEEN
        else:
            self._steps_seen = np.zeros(0, np.int64)

    def watch(self, batch: Batch, rows: Rows, occupants: Rows) -> None:
        if len(self._steps_seen) != len(batch):
            self._steps_seen, self._answers = np.full(len(batch), _UNSEEN), np.zeros(len(batch), np.int64)
        (seat,), steps = self.seats, batch.episodes["steps"]
        is_new = (steps != self._steps_seen) & (seat < batch.games["size"])
        if not is_new[rows].any():
            return
        every_row, seats = np.arange(len(batch)), self.listeners(batch)
        is_playing = is_new & ~batch.finished & (occupants[:, seat] == self.number)
        question = Question(batch, seats, every_row, idle=~is_playing)
        if self._explains:
            self._explanation = self._explain(question)
        self._answers[is_new] = self._ask(question)[is_new]
        self._steps_seen[:] = steps

    def act(self, batch: Batch, rows: Rows, seats: Rows) -> NDArray[np.int64]:
        return self._legal(batch, rows, self._answers[rows])

    def explain(self, batch: Batch, row: int, seat: int) -> Explanation:
        return self._explanation.of_row(row)
