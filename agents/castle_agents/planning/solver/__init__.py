"""Exact optimal play, by dynamic programming over the engine's own decisions and chance outcomes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from castle_agents.planning.solver.budget import TooLargeError
    from castle_agents.planning.solver.oracle import Oracle
    from castle_agents.planning.solver.solution import Solution, solve

__all__ = ["Oracle", "Solution", "TooLargeError", "solve"]
_HOMES = {"Oracle": "oracle", "TooLargeError": "budget"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that reading `tasks` does not wait for Numba.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'solution')}"), name)
