"""A review as an animated GIF."""

from __future__ import annotations

import io
from collections.abc import Sequence

import numpy as np
from PIL import GifImagePlugin, Image, ImageColor

from castle_agents.progress import Progress
from castle_agents.replay.review import Moment
from castle_env.render.art import ACCENT, BLACK, WHITE
from castle_env.render.picture import draw_table

_LAST_FRAME_MS = 4000
_LONGEST_FRAME_MS = 60_000
_SHORTEST_FRAME_MS = 20  # browsers slow down anything shorter
_UNCHANGED = 15  # a place in the palette that no ink has
_KEEP_FRAME = 1  # GIF's code for drawing the next frame over this one
_TRAILER = b";"


def gif_bytes(moments: Sequence[Moment], fps: float) -> bytes:
    """A frame for each moment, with the action that was taken lit.

    Each frame is encoded as it is drawn. Pillow's `save_all` would hold them all, at 0.8 MB each.
    """
    palette, file, before = _palette(), io.BytesIO(), None
    each = min(max(round(1000 / fps), _SHORTEST_FRAME_MS), _LONGEST_FRAME_MS)
    with Progress("Drawing", len(moments)) as bar:
        for number, moment in enumerate(moments, 1):
            picture = draw_table(moment.scene, moment.taken.action if moment.taken else None).image
            frame = picture.quantize(palette=palette, dither=Image.Dither.NONE)
            pixels = np.asarray(frame)
            if before is None:
                file.writelines(GifImagePlugin.getheader(frame, info={"loop": 0})[0])
            else:
                frame.frombytes(np.where(pixels == before, np.uint8(_UNCHANGED), pixels).tobytes())
            duration = each if number < len(moments) else _LAST_FRAME_MS
            encoded = GifImagePlugin.getdata(frame, duration=duration, transparency=_UNCHANGED, disposal=_KEEP_FRAME)
            file.writelines(encoded)
            before = pixels
            bar.update(number)
    file.write(_TRAILER)
    return file.getvalue()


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
