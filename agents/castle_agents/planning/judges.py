"""Chooses who prices decisions."""

from __future__ import annotations

from typing import Any

import numpy as np

from castle_agents.planning.expert import DEFAULT_BUDGET, Expert
from castle_agents.planning.expert.store import is_shipped
from castle_agents.planning.judge import Judge
from castle_agents.planning.solver import Solver, TooLargeError
from castle_agents.planning.step_values import next_seat_values
from castle_env.arguments import one_of
from castle_env.errors import CastleError
from castle_env.games import Batch, Position, Positions, Settings

__all__ = ["JUDGES", "Judge", "action_values", "cheap_judge", "find_judge"]

JUDGES = ("solver", "expert")
_UNASKED_MEMORY = 64 * 2**20  # a few seconds of solving


def find_judge(settings: Settings, name: str | None = None, memory: int | str = "2GiB") -> Judge:
    """The judge of that name, or else the solver where it fits in `memory`. By name, it raises TooLargeError."""
    settings = settings.open
    if name is not None:
        name = one_of("judge", name, JUDGES)
    if name == "expert" or (name is None and is_shipped(settings)):
        return Expert()
    solver, first = Solver(memory), Batch(settings, 1)
    first.deal(0, 0, 0)
    try:
        solver.action_values(first.positions())
    except TooLargeError:
        if name:
            raise
        return Expert()
    return solver


def cheap_judge(settings: Settings, memory: int = _UNASKED_MEMORY) -> Judge | None:
    """For when nobody asked for one: the solver, if the party is fixed and it fits in `memory`."""
    try:
        return None if settings.party is None else find_judge(settings, "solver", memory)
    except TooLargeError:
        return None


def action_values(env: Any, *, budget: int = DEFAULT_BUDGET, seat: int | None = None) -> dict[str, float]:
    """The expert's win probability after each legal action of the seat that is asked, by name, the best first.

    Takes a single env or a position. Once the game is over there is no action, and the result is empty. The play from
    then on is that of a team which sees everything.

    In a simultaneous step of the private game, `seat` picks another of the seats that answer. The answers that are in
    are held fixed, and the other seats that have yet to answer are taken to answer as well as they can.
    """
    source, expert = getattr(env, "unwrapped", env), Expert(budget)
    position = source.position() if hasattr(source, "position") else source
    if not isinstance(position, Position):
        raise CastleError(f"action_values takes a single Dark Castle env or a position, not {type(source).__name__}")
    if source is position:
        if seat is not None:
            raise CastleError("seat goes with an env: in a position, only the seat that decides has actions")
        values, names = expert.action_values(Positions.stack([position]))[0], position.settings.actions
    else:
        values, names = next_seat_values(expert, source.batch, seat)[0], source.batch.actions
    ranked = np.argsort(-values, kind="stable")[: 0 if position.is_over else np.isfinite(values).sum()]
    return {names[action]: float(values[action]) for action in ranked}
