"""A review as an animated GIF."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image, ImageColor

from castle_agents.replay.review import Moment
from castle_env.render.art import ACCENT, BLACK, WHITE
from castle_env.render.picture import draw_table

_LAST_FRAME_MS = 4000
_LONGEST_FRAME_MS = 60_000
_SHORTEST_FRAME_MS = 20  # browsers slow down anything shorter


def gif_bytes(moments: Sequence[Moment], fps: float) -> bytes:
    """A frame for each moment, with the answer that was given after the question."""
    palette = _palette()
    frames = (_frame(moment).quantize(palette=palette, dither=Image.Dither.NONE) for moment in moments)
    each = min(max(round(1000 / fps), _SHORTEST_FRAME_MS), _LONGEST_FRAME_MS)
    durations = [each] * (len(moments) - 1) + [_LAST_FRAME_MS]
    file = io.BytesIO()
    next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=durations, loop=0, optimize=True)
    return file.getvalue()


def _frame(moment: Moment) -> Image.Image:
    answer = f" » {moment.taken.words}" if moment.taken else ""
    return draw_table(replace(moment.scene, question=moment.scene.question + answer)).image


def _palette() -> Image.Image:
    """The three inks, and two blends of each pair for smooth edges. Few colours make a small file."""
    black, white, accent = (np.array(ImageColor.getrgb(ink)) for ink in (BLACK, WHITE, ACCENT))
    ramps = [
        np.linspace(start, stop, 3, endpoint=False)
        for start, stop in ((black, white), (white, accent), (accent, black))
    ]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.concatenate(ramps).astype(np.uint8).tobytes())
    return palette
