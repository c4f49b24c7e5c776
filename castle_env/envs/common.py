"""What all of the envs share: spaces, the naming of games, and the handling of illegal actions."""

from __future__ import annotations

import inspect
import secrets
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from castle_env.arguments import LARGEST, one_of, whole_number
from castle_env.documents import suggest
from castle_env.engine.actions import ACTION_COUNT, ACTIONS
from castle_env.errors import CastleError, IllegalActionError
from castle_env.games import Settings
from castle_env.versions.v0.layout import HIGHS

ENV_NAME = "dark_castle_v0"
RENDER_MODES = ["ansi", "human", "rgb_array"]
RENDER_FPS = 2
NOT_RESET = "there is no game yet: call reset() first"
GAME_OVER = "the game is over: call reset() to start another"

Name = tuple[int, int, int]  # seed, env index, episode


def observation_box() -> spaces.Space[Any]:
    return spaces.Box(np.zeros_like(HIGHS), HIGHS.copy(), dtype=np.float32)


def checked_render_mode(render_mode: str | None) -> str | None:
    return one_of("render_mode", render_mode, [None, *RENDER_MODES])


def game_settings(arguments: dict[str, Any]) -> Settings:
    """The settings among an env's arguments. Gymnasium's observations are always flat, so `flat` changes nothing."""
    known = [*list(inspect.signature(Settings).parameters)[1:], "flat", "strict", "render_mode"]
    for name in sorted(arguments.keys() - set(known)):
        raise CastleError(f"there is no argument {name!r}{suggest(name, known)}")
    return Settings(**{name: value for name, value in arguments.items() if name != "flat"})


def checked_options(options: Mapping[str, Any] | None) -> Mapping[str, Any]:
    if not isinstance(options, Mapping | None):
        raise CastleError(f"options must be a dict, such as {{'episode': 3}}, not {options!r}")
    return options or {}


def next_name(last: Name | None, seed: int | None, options: Mapping[str, Any] | None) -> Name:
    """The game that a reset asks for. A seed starts at episode 0, and no seed goes on to the next episode."""
    if seed is not None:
        seed, index, episode = whole_number("seed", seed, 0, 2**64 - 1), 0, 0
    elif last is None:
        seed, index, episode = secrets.randbits(63), 0, 0
    else:
        seed, index, episode = last[0], last[1], last[2] + 1
    # Other keys are let through, since PettingZoo's own checks send some.
    options = checked_options(options)
    index = whole_number("options['index']", options.get("index", index), 0, LARGEST // 2)
    return seed, index, whole_number("options['episode']", options.get("episode", episode), 0, LARGEST // 2)


def not_an_action(action: Any) -> IllegalActionError:
    return IllegalActionError(f"an action is a whole number from 0 to {ACTION_COUNT - 1}, not {action!r}")


def listed_actions(legal: int) -> str:
    """A set of actions held as bits, for a message: 0 (pass), 2 (rest)."""
    return ", ".join(f"{number} ({name})" for number, name in enumerate(ACTIONS) if legal >> number & 1)


class Referee:
    """Answers an illegal action: with an error if strict, and otherwise with a warning, once."""

    def __init__(self, strict: bool) -> None:
        self.strict = one_of("strict", strict, [False, True])
        self.has_warned = False

    def object_to(self, who: str, action: int, legal: int) -> None:
        if self.has_warned:
            return
        allowed = listed_actions(legal)
        message = f"{who} cannot take action {action} ({ACTIONS[action]}) now; the legal actions are {allowed}"
        if self.strict:
            raise IllegalActionError(message)
        self.has_warned = True
        advice = "The first legal action is played instead; info['illegal_actions'] counts these; strict=True raises."
        warnings.warn(f"{message}. {advice}", stacklevel=_callers_level())


def _callers_level() -> int:
    """How far up the stack the user's call is, since each env takes a path of its own to the referee."""
    modules = (frame.frame.f_globals.get("__package__") for frame in inspect.stack(0))
    return next((level for level, module in enumerate(modules) if module != __package__), 1)
