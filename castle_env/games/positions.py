"""Games without their chance."""

from __future__ import annotations

from typing import Any

import numpy as np

from castle_env.engine.state import GAME
from castle_env.games.settings import Settings


class Positions:
    """Positions of one pack. They hold no random stream, so nothing that reads them can see what is to come."""

    def __init__(self, settings: Settings, games: Any) -> None:
        self.settings = settings
        self.games: Any = np.zeros(len(games), GAME)  # NumPy leaves a copy's padding unset
        self.games[:] = games

    def __len__(self) -> int:
        return len(self.games)
