"""The game in words, for language models. Each env module's `text_env` makes a `TextEnv`."""

from castle_env.envs.text import TextEnv
from castle_env.render.prompts import Prompt
from castle_env.render.prompts.answers import parse_answer

__all__ = ["Prompt", "TextEnv", "parse_answer"]
