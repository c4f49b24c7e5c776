"""Exact optimal play, by dynamic programming over the engine's own decisions and chance outcomes."""

from castle_agents.solver.budget import TooLargeError
from castle_agents.solver.solution import Oracle, Solution, solve

__all__ = ["Oracle", "Solution", "TooLargeError", "solve"]
