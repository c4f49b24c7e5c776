"""A seat's decision as a text for a language model: the rules, the game so far, the table and the legal actions."""

from castle_env.render.prompts.history import History
from castle_env.render.prompts.prompt import Prompt, prompt_of

__all__ = ["History", "Prompt", "prompt_of"]
