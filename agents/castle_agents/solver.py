"""The solver's released names."""

from castle_agents.planning.solver import Solution, TooLargeError, solve
from castle_agents.planning.solver import Solver as Oracle

__all__ = ["Oracle", "Solution", "TooLargeError", "solve"]
