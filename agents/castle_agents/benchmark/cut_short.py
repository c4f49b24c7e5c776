"""What a benchmark raises when it stops with some rows finished. Each is also the kind of error that stopped it."""

from __future__ import annotations

from typing import Any

from castle_agents.benchmark.results import Results
from castle_agents.planning.solver.budget import TooLargeError
from castle_env.errors import CastleError, IllegalActionError


class CutShort(BaseException):
    """A benchmark has stopped early.

    Attributes:
        results: The rows that had finished.
        has_paid_games: Whether a language model played some, so that they would be dear to play again.
    """

    def __init__(self, message: str, results: Results, has_paid_games: bool) -> None:
        super().__init__(message)
        self.results = results
        self.has_paid_games = has_paid_games
        self.add_note(f"These rows had finished, and are this error's `results`:\n{results}")

    def __reduce__(self) -> tuple[Any, ...]:
        """Results hold the user's policies, which need not pickle, so another process gets the plain error."""
        return type(self).__bases__[-1], self.args


class Interrupted(CutShort, KeyboardInterrupt):
    """Ctrl-C stopped it."""


class TooLarge(CutShort, TooLargeError):
    """A policy or the judge needed more memory than it had."""


class PlayedIllegally(CutShort, IllegalActionError):
    """A policy chose an illegal action."""


class Failed(CutShort, CastleError):
    """A policy failed in any other way."""


def is_too_large(error: BaseException) -> bool:
    """Whether an error says only that a policy or a judge needs more memory than it has."""
    return isinstance(error, TooLargeError | MemoryError) or isinstance(error.__cause__, MemoryError)


def cut_short_by(error: BaseException, results: Results, has_paid_games: bool) -> CutShort:
    """The error again, with the finished rows."""
    if is_too_large(error):
        return TooLarge(str(error) or "not every row could be played", results, has_paid_games)
    if isinstance(error, KeyboardInterrupt):
        return Interrupted("", results, has_paid_games)
    return (PlayedIllegally if isinstance(error, IllegalActionError) else Failed)(str(error), results, has_paid_games)
