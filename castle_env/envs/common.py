"""What all of the envs share: their arguments and spaces, and the handling of illegal actions."""

from __future__ import annotations

import dataclasses
import inspect
import os
import traceback
import warnings
from collections.abc import Collection, Mapping
from enum import Enum
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

from castle_env.arguments import one_of
from castle_env.documents import suggest
from castle_env.errors import CastleError, IllegalActionError
from castle_env.games import Settings
from castle_env.packs.pools import Pool
from castle_env.packs.schema import Pack
from castle_env.versions import EnvVersion
from castle_env.versions.layout import Layout

NOT_RESET = "there is no game yet: call reset() first"
GAME_OVER = "the game is over: call reset() to start another"

_RENDER_MODES = ("ansi", "human", "rgb_array", "window")
_GAME_ARGUMENTS = list(inspect.signature(Settings).parameters)[1:]
_LIBRARIES = ("castle_env", "gymnasium", "pettingzoo")


class UnknownArgumentError(CastleError, TypeError):
    """Also Python's own error, in Python's own words: libraries such as TorchRL try an argument, and look for those."""


def game_settings(version: EnvVersion, arguments: Mapping[str, Any], env: type | None = None) -> Settings:
    """The settings among the arguments of an env's class, for a game that the version can show."""
    for name in sorted(arguments.keys() - _GAME_ARGUMENTS):
        own = inspect.signature(env).parameters.values() if env else ()
        known = [*_GAME_ARGUMENTS, *(each.name for each in own if each.kind != each.VAR_KEYWORD)]
        pythons = f": {env.__name__}.__init__() got an unexpected keyword argument {name!r}" if env else ""
        raise UnknownArgumentError(f"there is no argument {name!r}{suggest(name, known)}{pythons}")
    settings = Settings(version.turns, **arguments)
    version.check_pool(settings.pool)
    if isinstance(arguments.get("characters"), set | frozenset) and settings.sizes != (1,):
        warn("characters is a set, so who sits where changes from one run to the next; give a list")
    return settings


def new_metadata(**more: Any) -> dict[str, Any]:
    return {"render_modes": list(_RENDER_MODES), "render_fps": 2, **more}


def checked_render_mode(render_mode: str | None) -> str | None:
    return one_of("render_mode", render_mode, [None, *_RENDER_MODES])


def flag(name: str, value: bool) -> bool:
    return one_of(name, value, [False, True])


def box_of(layout: Layout, *batch: int) -> spaces.Box:
    highs = np.broadcast_to(layout.highs, (*batch, layout.size))
    return spaces.Box(np.zeros_like(highs), highs, dtype=np.float32)


def observation_space(version: EnvVersion, with_mask: bool, *batch: int) -> spaces.Space[Any]:
    box = box_of(version.layout, *batch)
    if not with_mask:
        return box
    return spaces.Dict(observation=box, action_mask=spaces.Box(0, 1, (*batch, len(version.actions)), np.int8))


class JsonSpec:
    """Keeps the arguments in a Gymnasium env's `spec` in forms that JSON has, since Minari stores it that way."""

    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec and dataclasses.replace(spec, kwargs=as_in_json(spec.kwargs))


def as_in_json(argument: Any) -> Any:
    """An env's argument as JSON gives it back. The envs take that form too."""
    match argument:
        case Pool():
            return as_in_json(argument.source)
        case Pack():
            return argument.model_dump(mode="json", exclude_none=True)
        case os.PathLike():
            return os.path.abspath(argument)  # noqa: PTH100 (a bare name might be taken for a bundled pack's)
        case Enum():
            return argument.value
        case np.generic() | np.ndarray():
            return argument.tolist()
        case Mapping():
            return {str(key): as_in_json(value) for key, value in argument.items()}
        case Collection() if not isinstance(argument, str):
            return [as_in_json(each) for each in argument]
    return argument


class Referee:
    """Answers an illegal action: with an error if strict, and otherwise with a warning, once."""

    def __init__(self, version: EnvVersion, strict: bool) -> None:
        self.version, self.strict = version, flag("strict", strict)
        self.has_warned = False

    def not_an_action(self, action: Any) -> IllegalActionError:
        last = len(self.version.actions) - 1
        return IllegalActionError(f"an action is a whole number from 0 to {last}, not {action!r}")

    def object_to(self, who: str, action: int, legal: int) -> None:
        actions = self.version.actions
        if not 0 <= action < len(actions):
            raise self.not_an_action(action)
        if self.has_warned:
            return
        allowed = ", ".join(f"{number} ({name})" for number, name in enumerate(actions) if legal >> number & 1)
        message = f"{who} cannot take action {action} ({actions[action]}) now; the legal actions are {allowed}"
        if self.strict:
            raise IllegalActionError(message)
        self.has_warned = True
        advice = "The first legal action is played instead; info['illegal_actions'] counts these; strict=True raises."
        warn(f"{message}. {advice}")


def warn(message: str) -> None:
    """Warn at the user's own call, however many envs and wrappers lie between."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(inspect.currentframe()))
    users = (level for level, module in enumerate(modules, 1) if module.partition(".")[0] not in _LIBRARIES)
    warnings.warn(message, stacklevel=next(users, 1))
