"""A private team that has one network for games with symbols, and another for silence."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.networks.network_policy import NetworkPolicy


class TalkingOrSilent:
    """Each observation says how many symbols its game has, so nobody need tell it which network to play."""

    def __init__(self, talking: NetworkPolicy, silent: NetworkPolicy, symbols: int) -> None:
        """Both are networks of one private version, without memory. The first has learnt so many `symbols`."""
        self.talking, self._silent = talking, silent
        self.version, self.taught_by = talking.version, talking.taught_by
        unknown = range(self.version.actions.index(f"signal_{symbols}") + 1, len(self.version.actions))
        self._is_known = ~np.isin(np.arange(len(self.version.actions)), unknown)
        self._column = self.version.layout.names.index("signals")

    def act(self, observations: NDArray[np.float32], masks: NDArray[np.bool_]) -> Any:
        """As `NetworkPolicy.act`, for a batch from one env."""
        return self._network_for(observations).act(observations, masks & self._is_known)

    def explain(self, observations: NDArray[np.float32], masks: NDArray[np.bool_]) -> Any:
        """As `NetworkPolicy.explain`, for a batch from one env."""
        return self._network_for(observations).explain(observations, masks & self._is_known)

    def _network_for(self, observations: NDArray[np.float32]) -> NetworkPolicy:
        return self.talking if observations[:, self._column].any() else self._silent
