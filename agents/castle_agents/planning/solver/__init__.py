"""Exact optimal play, by dynamic programming over the engine's own decisions and chance outcomes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from castle_agents.planning.solver.budget import TooLargeError
    from castle_agents.planning.solver.solution import Solution, solve
    from castle_agents.planning.solver.solver import Solver

__all__ = ["Solution", "Solver", "TooLargeError", "solve"]
_HOMES = {"Solver": "solver", "TooLargeError": "budget"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that reading `tasks` does not wait for Numba.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'solution')}"), name)
