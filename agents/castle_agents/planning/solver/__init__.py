"""Exact optimal play, by dynamic programming over the engine's own decisions and chance outcomes."""

from castle_agents.planning.solver.budget import TooLargeError
from castle_agents.planning.solver.solution import Solution, solve
from castle_agents.planning.solver.solver import Solver

__all__ = ["Solution", "Solver", "TooLargeError", "solve"]
