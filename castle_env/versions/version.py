"""What tells one env version from another."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from castle_env.compiler.decorators import inlined
from castle_env.documents.words import quote
from castle_env.errors import CastleError
from castle_env.packs.encoding import EncodedPack
from castle_env.packs.memory import address_type, point_at
from castle_env.packs.pools import PLACE, Pool
from castle_env.packs.schema import Pack
from castle_env.turns import Turns
from castle_env.versions.layout import Layout

_VERSIONS: dict[str, EnvVersion] = {}


@inlined
def _fetch_nothing(game: Any, pack: Any, estimates: Any) -> None:
    pass


class Observer(NamedTuple):
    """The compiled ones take (episode, pack, estimates) first, and write every number of their last argument."""

    estimate: Callable[[EncodedPack], Any]  # one array of all that can be worked out about a pack beforehand
    observe: Callable[..., None]  # (..., seat, view)
    observe_seats: Callable[..., None]  # (..., a set of seats, a view for each of them)
    state: Layout
    observe_state: Callable[..., None]  # (..., state)
    fetch: Callable[..., None] = _fetch_nothing  # (game, pack, estimates): prefetches what the others will read


class EnvVersion:
    """One way of showing a game to its seats. The game itself is `Settings`, and has no version."""

    def __init__(
        self,
        name: str,
        turns: Turns,
        actions: Iterable[str],
        layout: Layout,
        observer: Observer,
        effects: Iterable[str],
        *,
        over: EnvVersion | None = None,
    ) -> None:
        """Declare a version, which `find_version` then knows by its name.

        Args:
            name: What stored files call it.
            turns: How turns are taken in the games that it shows.
            actions: The names of the actions in its masks, which are the first so many of `turns`.
            layout: The fields of its observation.
            observer: The compiled functions that write those fields.
            effects: The item effects that it can show. It refuses a pack with any other.
            over: For a private version, the open one that shows the whole position.
        """
        self.name, self.turns, self.layout, self.observer = name, turns, layout, observer
        self.actions, self.effects = tuple(actions), tuple(effects)
        self.open: EnvVersion = over or self
        self.is_private = turns.is_private
        if self.actions != turns.actions[: len(self.actions)]:
            raise ValueError(f"the actions of {name} are not the {turns.name} game's first {len(self.actions)}")
        self.action_meanings = {action: turns.action_meanings[action] for action in self.actions}
        if _VERSIONS.setdefault(name, self) is not self:
            raise ValueError(f"there is already an env version named {name}")

    def __repr__(self) -> str:
        return f"<env version {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return find_version, (self.name,)

    @cached_property
    def digest(self) -> str:
        """Stored with weights, which mean nothing under another layout."""
        described = self.layout.names, self.layout.units.tolist(), self.actions
        return hashlib.sha256(repr(described).encode()).hexdigest()[:16]

    def can_show(self, pack: Pack) -> bool:
        """Whether this version knows the effect of every item in the pack."""
        return all(item.effect in self.effects for item in pack.items)

    def check_pack(self, pack: Pack) -> None:
        """Raise a CastleError that names the item, if the pack has one that this version cannot show."""
        for item in pack.items:
            if item.effect not in self.effects:
                able = [version.name for version in versions_for(self.turns) if version.can_show(pack)]
                raise CastleError(
                    f"{self.name} cannot play the pack {quote(pack.name)}: it does not know the effect {item.effect}, "
                    f"of the item {quote(item.name)}" + (f"; use {' or '.join(able)}" if able else "")
                )

    def check_pool(self, pool: Pool) -> None:
        """As `check_pack`, for each pack of a pool."""
        for pack in () if pool.effects.issubset(self.effects) else pool.packs:
            self.check_pack(pack)

    def estimates(self, encoded: EncodedPack) -> Any:
        """The observer's array for a pack. An item that this version does not know shows as one that does nothing."""
        return encoded.worked_out(self.observer.estimate)

    def places(self, pool: Pool) -> Any:
        """A pool as a kernel that observes takes it: `Pool.places`, each with where this version's estimates lie."""
        return pool.worked_out(self._places)

    def _places(self, pool: Pool) -> Any:
        estimates = [self.estimates(encoded) for encoded in pool.encoded]
        places = np.zeros(len(pool), _place_type(estimates[0].dtype))
        places["bound"] = pool.places["bound"]
        point_at(places["pack"], [encoded.record for encoded in pool.encoded])
        point_at(places["estimates"], estimates)
        return places


@cache
def _place_type(estimate: np.dtype) -> np.dtype:
    return np.dtype([("bound", PLACE["bound"]), ("pack", PLACE["pack"]), ("estimates", address_type(estimate))], True)


def versions_for(turns: Turns) -> list[EnvVersion]:
    """The versions that show games with these turns, the oldest first."""
    return [version for version in _VERSIONS.values() if version.turns is turns]


def find_version(name: object) -> EnvVersion:
    """The version of this name. Raises a CastleError that lists the known ones."""
    if not isinstance(name, str) or name not in _VERSIONS:
        raise CastleError(f"the env {name!r} is not one that this release plays: {', '.join(_VERSIONS)}")
    return _VERSIONS[name]
