"""Moved."""

from castle_agents.algorithms.games.variation import common_traits

__all__ = ["common_traits"]
