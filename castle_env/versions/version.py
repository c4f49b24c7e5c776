"""What tells one env version from another."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from castle_env.documents.words import quote
from castle_env.engine.actions import ACTIONS
from castle_env.errors import CastleError
from castle_env.packs.schema import Pack
from castle_env.packs.tables import Tables
from castle_env.versions.layout import Layout
from castle_env.versions.turns import ONE_AT_A_TIME, Turns

_VERSIONS: dict[str, EnvVersion] = {}


class Observer(NamedTuple):
    """The compiled ones take (episode, pack, estimates) first, and write every number of their last argument."""

    estimate: Callable[[Tables], Any]  # one array of all that can be worked out about a pack beforehand
    observe: Callable[..., None]  # (..., seat, view)
    observe_all: Callable[..., None]  # (..., a view for each seat)
    state: Layout
    observe_state: Callable[..., None]  # (..., state)


class EnvVersion:
    def __init__(
        self,
        name: str,
        action_meanings: Mapping[str, str],
        layout: Layout,
        observer: Observer,
        effects: Iterable[str],
        *,
        turns: Turns = ONE_AT_A_TIME,
        over: EnvVersion | None = None,
    ) -> None:
        """It plays only packs whose items have these `effects`.

        An open game's actions are the engine's first so many. A private one lies `over` an open one, and adds its own.
        """
        self.name, self.action_meanings, self.layout, self.observer = name, action_meanings, layout, observer
        self.actions, self.effects, self.turns = tuple(action_meanings), tuple(effects), turns
        self.open: EnvVersion = over or self
        self.is_private = over is not None
        if self.actions[: (shared := len(self.open.actions))] != ACTIONS[:shared]:
            raise ValueError(f"the actions of {name} are not the engine's first {shared}")
        if _VERSIONS.setdefault(name, self) is not self:
            raise ValueError(f"there is already an env version named {name}")
        self._estimates: WeakKeyDictionary[Tables, Any] = WeakKeyDictionary()

    def __repr__(self) -> str:
        return f"<env version {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return find_version, (self.name,)

    @cached_property
    def digest(self) -> str:
        """Stored with weights, which mean nothing under another layout."""
        described = self.layout.names, self.layout.units.tolist(), self.actions
        return hashlib.sha256(repr(described).encode()).hexdigest()[:16]

    def check_pack(self, pack: Pack) -> None:
        for item in pack.items:
            if item.effect not in self.effects:
                able = [version.name for version in _VERSIONS.values() if item.effect in version.effects]
                raise CastleError(
                    f"{self.name} cannot play the pack {quote(pack.name)}: it does not know the effect {item.effect}, "
                    f"of the item {quote(item.name)}" + (f"; use {' or '.join(able)}" if able else "")
                )

    def estimates(self, tables: Tables) -> Any:
        """The observer's array for a pack."""
        if (found := self._estimates.get(tables)) is None:
            self.check_pack(tables.pack)
            found = self._estimates[tables] = self.observer.estimate(tables)
        return found


def find_version(name: object) -> EnvVersion:
    if not isinstance(name, str) or name not in _VERSIONS:
        raise CastleError(f"the env {name!r} is not one that this release plays: {', '.join(_VERSIONS)}")
    return _VERSIONS[name]
