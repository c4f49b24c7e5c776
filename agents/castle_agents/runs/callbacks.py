"""Tells a user's callbacks what a run does."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from castle_agents.user_code import USER_FAULTS, Code, UserCodeError, describe_fault

METHODS = ("on_start", "on_update", "on_evaluation", "on_end")


class Callbacks:
    """A fault is kept until `raise_fault`, so that the run can save first."""

    def __init__(self, named: Iterable[Code], objects: Iterable[Any] = ()) -> None:
        self._callbacks = [(code.name, code.call(place="callbacks: ")) for code in named]
        self._callbacks += [(type(each).__name__, each) for each in objects]
        self._fault: tuple[str, BaseException] | None = None
        self.want_to_stop = False
        for name, callback in self._callbacks:
            if isinstance(callback, type) or not any(hasattr(callback, method) for method in METHODS):
                raise UserCodeError(f"callbacks: {name}: a callback is an object with any of {', '.join(METHODS)}")

    def tell(self, method: str, *arguments: Any) -> None:
        """Call this method of each callback that has it."""
        for name, callback in self._callbacks:
            try:
                answer = getattr(callback, method)(*arguments) if hasattr(callback, method) else None
                self.want_to_stop |= answer is not None and not answer
            except USER_FAULTS as error:
                self._fault = self._fault or (f"callbacks: {name}: {method} raised {describe_fault(error)}", error)
                self.want_to_stop = True

    def raise_fault(self, advice: str) -> None:
        """Raise the first fault that `tell` met, if any, with `advice` at the end of its message."""
        if self._fault:
            raise UserCodeError(f"{self._fault[0]}. {advice}") from self._fault[1]
