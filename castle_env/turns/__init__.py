"""The two ways of taking turns. They decide who acts when, and know nothing of what a seat sees."""

from castle_env.arguments import one_of
from castle_env.turns.interface import Turns
from castle_env.turns.open import OPEN
from castle_env.turns.private.steps import PRIVATE

__all__ = ["OPEN", "PRIVATE", "TURNS", "Turns", "turns_named"]

TURNS = {turns.name: turns for turns in (OPEN, PRIVATE)}


def turns_named(name: str) -> Turns:
    """The way of taking turns that `--env` calls `name`: `open` or `private`."""
    return TURNS[one_of("env", name, list(TURNS))]
