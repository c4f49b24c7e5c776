"""Chooses who prices decisions."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any

import numpy as np

from castle_agents.planning.expert import DEFAULT_BUDGET, UNFITTED, Expert
from castle_agents.planning.expert.store import has_standard_cards
from castle_agents.planning.judge import Judge
from castle_agents.planning.rules_digest import game_digest
from castle_agents.planning.solver import Solver, TooLargeError
from castle_agents.planning.solver.budget import parse_memory
from castle_agents.planning.step_values import next_seat_values
from castle_env.arguments import one_of
from castle_env.errors import CastleError
from castle_env.files import cache_folder, write_new
from castle_env.games import Batch, Position, Positions, Settings

__all__ = ["JUDGES", "Judge", "action_values", "cheap_judge", "find_judge"]

JUDGES = ("solver", "expert", f"expert:{UNFITTED}")
# The solver's time goes with its memory, so these bound its work. The first holds each of the solved tasks.
_UNASKED_MEMORY = 192 * 2**20  # a few seconds
_CHEAP_MEMORY = 64 * 2**20
_NOTE_FORMAT = 1  # raise it when the solver comes to need less memory


def find_judge(settings: Settings, name: str | None = None, memory: int | str = "2GiB") -> Judge:
    """The judge of that name. By default, the solver if it takes only a few seconds, and otherwise the expert.

    `memory` is the most that the solver may take. Asked for by name, it raises TooLargeError where that is too little.
    """
    settings, memory = settings.open, parse_memory(memory)
    # A pool's judge is also asked about recordings, which know only their own pack, and must not fit itself to each.
    expert = Expert(fitting_rounds=0 if settings.is_of_a_pool or name == f"expert:{UNFITTED}" else None)
    if name is not None:
        return _started_solver(settings, memory) if one_of("judge", name, JUDGES) == "solver" else expert
    is_too_large = len(settings.pool) > 1 or (has_standard_cards(settings) and settings.record[0]["chapters"] > 2)
    solver = None if is_too_large else _solver_if_it_fits(settings, min(memory, _UNASKED_MEMORY))
    if solver is None:
        return expert
    solver.memory = memory  # for the other parties that may be dealt
    return solver


def cheap_judge(settings: Settings, memory: int = _CHEAP_MEMORY) -> Judge | None:
    """For when nobody asked for one: the solver, if the pack and the party are fixed and it fits in `memory`."""
    return None if len(settings.pool) > 1 or settings.party is None else _solver_if_it_fits(settings.open, memory)


def _started_solver(settings: Settings, memory: int) -> Solver:
    """One that has solved the first game of the settings."""
    solver, first = Solver(memory), Batch(settings, 1)
    first.deal(0, 0, 0)
    solver.action_values(first.positions())
    return solver


def _solver_if_it_fits(settings: Settings, memory: int) -> Solver | None:
    """A game that did not fit is noted in the cache, so that the next command does not try it again."""
    note = cache_folder() / "unsolved" / game_digest(settings, _NOTE_FORMAT, memory)
    if os.path.exists(note):  # noqa: PTH110 (unlike `Path.exists`, it takes an unreadable folder for a no)
        return None
    try:
        return _started_solver(settings, memory)
    except TooLargeError as error:
        with suppress(CastleError):  # without the note, the next try merely takes its few seconds
            write_new(note, f"{error}\n".encode(), overwrite=True)
        return None


def action_values(env: Any, *, budget: int = DEFAULT_BUDGET, seat: int | None = None) -> dict[str, float]:
    """Ask the expert what each legal action is worth, if a team that sees everything plays on from there.

    Args:
        env: A single env, or a `Position`.
        budget: How often a close call is weighed. More is slower, and a little more exact.
        seat: In a simultaneous step of the private game, another of the seats that answer. The answers that are in are
            held fixed, and the seats that have yet to answer are taken to answer as well as they can.

    Returns:
        The win probability after each legal action of the seat that is asked, by name, with the best first. It is
        empty once the game is over.

    Raises:
        CastleError: If `env` is neither a single env nor a position.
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
