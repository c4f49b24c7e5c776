"""The table as a picture, drawn with Pillow. It needs no screen and no system font."""

from castle_env.render.picture.table import SIZE, draw_table

__all__ = ["SIZE", "draw_table"]
