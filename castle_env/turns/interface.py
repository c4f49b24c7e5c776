"""What a way of taking turns must supply."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Turns:
    """How the seats of a game take their turns.

    The functions are compiled. Where several seats answer in one step, they act in seat order, and the last one ends
    the step.
    """

    name: str  # as `--env` calls it
    action_meanings: Mapping[str, str]  # by the action's name, in the order of the actions' numbers
    is_private: bool
    episode: np.dtype  # the record of one game, which has EPISODE's fields
    deal: Callable[..., None]  # (episode, pack, setup)
    act: Callable[..., None]  # (episode, pack, setup, log, action), for the next seat, whose actions are in `legal`
    next_seat: Callable[..., int]  # (episode)
    legal_for: Callable[..., int]  # (episode, seat): a set of actions, which is `pass` alone if the seat is not asked

    @cached_property
    def actions(self) -> tuple[str, ...]:
        """The actions' names, by number."""
        return tuple(self.action_meanings)

    def __repr__(self) -> str:
        return f"<{self.name} turns>"

    def __reduce__(self) -> str:
        """Copies and pickles refer to the one object, by the name that `castle_env.turns` gives it."""
        return self.name.upper()

    __module__ = "castle_env.turns"
