"""Moved."""

from castle_agents.networks.warm_start import start_from

__all__ = ["start_from"]
