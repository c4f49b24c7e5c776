"""What a good player does. It reads the observation alone, so it plays any pack."""

from castle_agents.policies.heuristic.policy import HeuristicPolicy

__all__ = ["HeuristicPolicy"]
