"""The game in words, for language models. Each env module's `text_env` makes a `TextEnv`."""

from castle_env.envs.text import TextEnv
from castle_env.render.prompts import Prompt

__all__ = ["Prompt", "TextEnv"]
