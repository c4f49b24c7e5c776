"""Near-perfect play on any pack: an exact look-ahead, a value network where it stops, and rollouts for close calls."""

from castle_agents.planning.expert.expert import DEFAULT_BUDGET, MAX_BUDGET, UNFITTED, Expert

__all__ = ["DEFAULT_BUDGET", "MAX_BUDGET", "UNFITTED", "Expert"]
