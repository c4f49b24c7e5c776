"""Shows a game as text or as a picture. The envs import this only when they are asked to render."""

from __future__ import annotations

import warnings
from typing import Any

from castle_env.engine.events import Log
from castle_env.games import ObservedBatch
from castle_env.render.reading import scene_of
from castle_env.render.text import say, scene_text

__all__ = ["render", "scene_of"]


def render(
    batch: ObservedBatch, row: int, log: Log | None, render_mode: str | None, observer: int | None = None
) -> Any:
    """One game of a batch, in a render mode. `log` holds the events since its last decision."""
    if render_mode is None:
        warnings.warn("render() shows nothing unless the env is made with a render_mode, such as 'ansi'", stacklevel=4)
        return None
    scene = scene_of(batch, row, log, observer=observer)
    if render_mode == "rgb_array":
        import numpy as np

        from castle_env.render.picture import draw_table

        return np.array(draw_table(scene).image)
    if render_mode == "human":
        say(scene_text(scene) + "\n")
        return None
    return scene_text(scene)
