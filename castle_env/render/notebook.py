"""The table as a notebook shows it."""

from __future__ import annotations

import base64
import io
from dataclasses import replace

from castle_env.games import Batch, Position
from castle_env.render.picture import draw_table
from castle_env.render.reading import scene_of
from castle_env.render.scene import Scene
from castle_env.render.text import scene_text


def scene_bundle(scene: Scene) -> dict[str, str]:
    """The picture and the text, by MIME type. A front end shows the richest that it can."""
    file = io.BytesIO()
    draw_table(scene).image.save(file, "PNG")
    return {"image/png": base64.b64encode(file.getvalue()).decode("ascii"), "text/plain": scene_text(scene)}


def position_bundle(position: Position) -> dict[str, str]:
    """As `scene_bundle`, for a position. It has no past, and so no step number and no events."""
    batch = Batch(position.settings, 1)
    batch.episodes["game"][0] = position.game
    batch.episodes["legal"] = sum(1 << action for action in position.legal_actions())
    return scene_bundle(replace(scene_of(batch, 0), step=None))
