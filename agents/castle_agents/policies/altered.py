"""A private policy that plays in another code, in silence, or with a habit. The partner suite is made of these."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from castle_agents.policies.base import Explanation, Policy, Question, as_actions
from castle_agents.policies.habits import Habit, with_habit
from castle_agents.policies.random_policy import game_hashes, uniform_draws
from castle_env.errors import CastleError
from castle_env.games import Batch, Settings

Code = tuple[int, ...] | Literal["any"]
"""The symbol that is shown in place of each of the policy's own, from 1; or `any`, for a new code in each game."""

_CODE_KEY = 0xC0DE  # sets the codes apart from the numbers that `random`, pools and channels draw on


@dataclass(frozen=True)
class Alteration:
    """What is changed. The policy itself never knows: it hears and shows symbols in its own code."""

    code: Code = ()
    silent: bool = False  # it plays as in a game without symbols, and always shows its first
    habit: Habit | None = None
    salt: int = 0  # policies with the same salt draw the same code in a game

    def codes(self, batch: Batch) -> NDArray[np.int64]:
        """[game, own symbol]: the symbol that is shown for it. Both count from 0."""
        symbols = batch.settings.signals
        if self.code == "any":
            return uniform_draws(game_hashes(batch, _CODE_KEY + self.salt), symbols).argsort(axis=1)
        return np.tile(np.array(self.code) - 1 if self.code else np.arange(symbols), (len(batch), 1))


@dataclass(eq=False)
class AlteredPolicy(Policy):
    """Its `source` is the `Alteration`. It needs the games, since a game's name fixes its code."""

    inner: Policy = field(kw_only=True)

    def __post_init__(self) -> None:
        vars(self).update(method=self.inner.method, sees_every_step=self.inner.sees_every_step)

    @classmethod
    def around(cls, inner: Policy, alteration: Alteration, name: str) -> Self:
        """`inner` with the alteration, under this name. Raises a CastleError for a policy that has no code."""
        if inner.sees_everything:
            raise CastleError(f"{name}: {inner.name} sees everything and uses no signals, so it has none to change")
        if getattr(inner.source, "wants_history", False) is True:
            raise CastleError(f"{name}: {inner.name} reads the game's history, whose signals cannot be changed")
        return cls(
            name,
            replace(alteration),  # a team tells its policies apart by their sources
            version=inner.version,
            is_bundled=inner.is_bundled,
            has_memory=inner.has_memory,
            has_seats=inner.has_seats,
            can_explain=inner.can_explain and not alteration.habit,
            thread_safe=inner.thread_safe,
            taught_by=inner.taught_by,
            inner=inner,
        )

    @property
    def player(self) -> Any:
        return self.inner.player

    def choose(self, question: Question) -> Any:
        batch, codes = question.batch, self.source.codes(question.batch)
        answer = self.inner.choose(self._in_its_own_terms(question, codes))
        actions = np.array(as_actions(answer))
        if actions.shape != (len(batch),) or actions.dtype.kind not in "iu":
            return answer  # for the caller to refuse
        first = _first_signal(batch)
        if self.source.silent:
            actions[self._is_signalling(question)] = first
        rows = np.flatnonzero((actions >= first) & (actions < first + codes.shape[1]))
        actions[rows] = first + codes[rows, actions[rows] - first]
        return with_habit(self.source.habit, question, actions) if self.source.habit else actions

    def explain(self, question: Question) -> Explanation:
        codes, first = self.source.codes(question.batch), _first_signal(question.batch)
        own, values = self.inner.explain(self._in_its_own_terms(question, codes))
        if own is None:
            return Explanation(None, values)
        own = np.array(own)
        if self.source.silent:
            own[self._is_signalling(question)] = np.arange(own.shape[1]) == first
        probabilities = own.copy()
        np.put_along_axis(probabilities, first + codes, own[:, first : first + codes.shape[1]], axis=1)
        return Explanation(probabilities, values)

    def reset(self, done: Any) -> None:
        self.inner.reset(done)

    def copy(self) -> Self:
        return self.around(self.inner.copy(), self.source, self.name)

    def check_game(self, settings: Settings) -> None:
        if not settings.is_private:
            raise CastleError(f"policy {self.name} is for the private game, and this is the open one")
        if self.source.code not in ("any", ()) and len(self.source.code) != settings.signals:
            raise CastleError(
                f"policy {self.name}: its code has {len(self.source.code)} signals, "
                f"and this game has {settings.signals}"
            )
        self.inner.check_game(settings)

    def _is_signalling(self, question: Question) -> NDArray[np.bool_]:
        signalling = question.batch.episodes["private"]["signalling"] & ~question.batch.finished
        return signalling if question.idle is None else signalling & ~question.idle

    def _in_its_own_terms(self, question: Question, codes: NDArray[np.int64]) -> Question:
        """The question about a copy of the games, in which every symbol is as the policy itself would have shown it."""
        batch = question.batch.select(np.arange(len(question.batch)))
        private = batch.episodes["private"]
        if self.source.silent:
            idle = private["signalling"] if question.idle is None else private["signalling"] | question.idle
            private["signals"], private["symbols"] = 0, 0
            return question._replace(batch=batch, idle=idle)
        meanings = np.pad(1 + codes.argsort(axis=1), ((0, 0), (1, 0)))  # 0 is no symbol yet, in any code
        private["signals"] = np.take_along_axis(meanings, private["signals"].astype(np.intp), axis=1)
        return question._replace(batch=batch)


def _first_signal(batch: Batch) -> int:
    return batch.actions.index("signal_1")
