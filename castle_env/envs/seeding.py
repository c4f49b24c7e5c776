"""Which game a reset deals."""

from __future__ import annotations

import secrets
from collections.abc import Collection, Mapping
from typing import Any

from castle_env.arguments import LARGEST, whole_number
from castle_env.documents import suggest
from castle_env.envs.common import warn
from castle_env.errors import CastleError

GameId = tuple[int, int, int]  # seed, env index, episode

OPTIONS = ("index", "episode")
_OPTIONS_OF_LIBRARIES = ("options", "minari_autoseed")  # sent by PettingZoo's api_test, and through Minari


def checked_seed(seed: Any) -> int:
    return whole_number("seed", seed, 0, 2**64 - 1)


def checked_options(options: Mapping[str, Any] | None, known: Collection[str] = OPTIONS) -> dict[str, Any]:
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise CastleError(f"options must be a dict, such as {{'episode': 3}}, not {options!r}")
    for key in options:
        if key not in known and key not in _OPTIONS_OF_LIBRARIES:  # no error, since it may be meant for a wrapper
            hint = suggest(str(key), known) or f"; its options are {', '.join(known)}"
            warn(f"reset ignores the option {key!r}{hint}")
    numbers = {
        key: whole_number(f"options[{key!r}]", options[key], 0, LARGEST // 2) for key in OPTIONS if key in options
    }
    return {**options, **numbers}


def next_game(last: tuple[Any, Any, Any], seed: Any, options: Mapping[str, Any], row: Any = 0) -> tuple[Any, Any, Any]:
    """The id of the game that a reset deals after the game `last`. For a batch, any of the numbers may be arrays.

    A seed starts at episode 0, with the row as its index. With None, the series goes on. The checked `options`
    overrule both, and rows count up from their index.
    """
    seed, index, episode = (last[0], last[1], last[2] + 1) if seed is None else (seed, row, 0)
    return seed, options["index"] + row if "index" in options else index, options.get("episode", episode)


class DrawnSeed:
    """The seed that an unseeded env draws for itself. Its copies inherit that, and would all play the same games."""

    def __init__(self) -> None:
        self._in_use = self.is_inherited = False

    def __setstate__(self, state: dict[str, bool]) -> None:
        self._in_use = self.is_inherited = state["_in_use"]

    def for_a_copy(self) -> DrawnSeed:
        twin = DrawnSeed()
        twin._in_use = twin.is_inherited = self._in_use
        return twin

    def before_the_first_game(self, row: Any = 0) -> tuple[int, Any, int]:
        """Draw the seed, and give the id that `next_game` goes on from in an env that has dealt nothing."""
        self._in_use = True
        return secrets.randbits(63), row, -1

    def give_up(self) -> None:
        """The user has said which games to play."""
        self._in_use = self.is_inherited = False

    def deal_again(self) -> None:
        if self.is_inherited:
            self.is_inherited = False
            warn(
                "this env is a copy of one that was reset without a seed, so every such copy deals the same games. "
                "Give each copy its own seed in reset(seed=...), or copy the env before its first reset."
            )
