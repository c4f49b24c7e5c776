"""The solver's released names."""

from castle_agents.planning.solver import Oracle, Solution, TooLargeError, solve

__all__ = ["Oracle", "Solution", "TooLargeError", "solve"]
