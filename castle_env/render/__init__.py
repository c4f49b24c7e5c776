"""Shows a game as text or as a picture. The envs import this only when they are asked to render."""

from castle_env.render.reading import scene_of

__all__ = ["scene_of"]
