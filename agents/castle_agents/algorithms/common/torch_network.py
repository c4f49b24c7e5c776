"""Moved."""

from castle_agents.networks.torch_network import Outputs, TorchNetwork

__all__ = ["Outputs", "TorchNetwork"]
