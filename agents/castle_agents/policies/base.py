"""The one interface through which the project asks any policy. `adapting.adapt` fits users' objects to it."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from castle_env.arguments import real_numbers
from castle_env.errors import CastleError
from castle_env.games import PASS, Batch, ObservedBatch, Settings
from castle_env.turns import Turns
from castle_env.versions import GAMES, EnvVersion, default_version


class Question(NamedTuple):
    """Some games, and the seat in each that a policy answers for."""

    batch: Batch
    seats: NDArray[np.int64]
    rows: NDArray[np.int64]  # where these games stand among all that are being played, as `reset` counts them
    idle: NDArray[np.bool_] | None = None  # games in which the seat may only pass, whatever the rules allow it
    history: Callable[[], Any] | None = None  # where all are the one game of an env, gives its `History`

    def part(self, places: Any) -> Question:
        """The same question about some of its games."""
        idle = None if self.idle is None else self.idle[places]
        return Question(self.batch.select(places), self.seats[places], self.rows[places], idle, self.history)


class Explanation(NamedTuple):
    """What a policy thinks of its choices, with a row for each game. Either part may be None."""

    probabilities: Any = None
    values: Any = None

    def of_row(self, row: int) -> Explanation:
        """The probabilities and the value of one game."""
        return Explanation(*(None if part is None else part[row] for part in self))


class Transcript(NamedTuple):
    """Every decision of a batch's games, one whole game after another."""

    rows: NDArray[np.int64]
    actions: NDArray[np.int64]
    legal: NDArray[np.int64]  # the actions that were legal, as bits


@dataclass(eq=False)
class Policy(ABC):
    """A policy as teams, recordings and `load` see it. A subclass implements `choose`, and nothing else is required."""

    method: ClassVar[str]  # the name of the method that `choose` calls, for messages
    sees_everything: ClassVar[bool] = False  # it reads positions, which hold more than a seat is shown
    needs_games: ClassVar[bool] = True  # it cannot act on observations alone
    sees_every_step: ClassVar[bool] = False  # if it has memory, it is also called where its seat is not asked

    name: str
    source: Any  # the object that was handed in
    version: EnvVersion | None = None  # whose observations it reads; None for the default of either game
    is_bundled: bool = False  # its faults are ours, and not the user's
    has_memory: bool = False
    has_seats: bool = False  # it has a policy for each seat
    can_explain: bool = False
    plays_any_pack: bool = False  # even one with an item that its version cannot show
    thread_safe: bool = False
    taught_by: str | None = None  # the judge that it learned from
    # If it has a fast way to play every seat of a batch's games to their ends, with the same actions as `choose`.
    play_whole_games: Callable[[Batch], Transcript] | None = None

    @property
    def player(self) -> Any:
        """The object that is shown the games, under any alteration."""
        return self.source

    @abstractmethod
    def choose(self, question: Question) -> Any:
        """An action for each of the question's games, in any array-like form. The caller checks that they are legal."""

    def explain(self, question: Question) -> Explanation:
        """Its probabilities and values in the question's games. With memory, this comes before `choose`."""
        probabilities, values = self.source.explain(*self.shown(question))
        parts = {"probabilities": probabilities, "values": values}
        return Explanation(*(None if part is None else real_numbers(noun, part) for noun, part in parts.items()))

    def reset(self, done: Any) -> None:
        """Forget the games in the rows that `done` marks."""
        if self.has_memory:
            self.source.reset(done)

    def witness(self, batch: Batch, rows: Any, actions: Any) -> None:  # noqa: B027 (few policies care)
        """Hear which actions these rows are about to take, whoever's they are."""

    def copy(self) -> Self:
        """The same policy with a state of its own. Raises whatever `copy.deepcopy` does."""
        return replace(self, source=copy.deepcopy(self.source))

    def version_in(self, turns: Turns) -> EnvVersion:
        """The version whose observations it is shown, in a game with these turns."""
        return self.version or GAMES[turns.name]

    def check_game(self, settings: Settings) -> None:
        """Raise a CastleError if it cannot play this game."""
        version = self.version_in(settings.turns)
        if version.turns is not settings.turns:
            raise CastleError(
                f"policy {self.name} is for the {version.turns.name} game, and this is the {settings.turns.name} one"
            )
        if not (self.plays_any_pack or self.needs_games or self.has_seats):
            try:
                version.check_pool(settings.pool)
            except CastleError as error:
                raise CastleError(f"policy {self.name}: {error}") from None

    def observed(self, batch: Batch) -> ObservedBatch:
        """For one that `needs_games`: the same games in the version that it names, their env's, or the default."""
        if isinstance(batch, ObservedBatch) and not self.version:
            return batch
        return ObservedBatch.of(batch, self.version or default_version(batch.settings.turns, batch.settings.pool))

    def shown(self, question: Question) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """The observations and masks of the question's seats, in this policy's version."""
        batch = ObservedBatch.of(question.batch, self.version_in(question.batch.settings.turns))
        observations, masks, _ = batch.observe(question.seats)
        if question.idle is not None:
            masks[question.idle] = 0
            masks[question.idle, PASS] = 1
        return observations, masks.view(bool)


def seats_of(version: EnvVersion, observations: NDArray[np.float32]) -> NDArray[np.int64]:
    """Whose observations these are. The open game's do not say, and give 0."""
    if not version.is_private:
        return np.zeros(len(observations), np.int64)
    return version.layout.views_of(np.ascontiguousarray(observations, np.float32))["seat"].argmax(axis=1)


def as_actions(answer: Any) -> NDArray[Any]:
    """An array from what a policy returned, which may be a tensor on any device."""
    return np.asarray(answer.tolist() if hasattr(answer, "tolist") and not isinstance(answer, np.ndarray) else answer)
