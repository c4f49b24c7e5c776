"""What tells one env version from another."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from castle_env.errors import CastleError
from castle_env.versions.layout import Layout

_VERSIONS: dict[str, EnvVersion] = {}


class EnvVersion:
    def __init__(self, name: str, action_meanings: Mapping[str, str], layout: Layout) -> None:
        self.name, self.action_meanings, self.layout = name, action_meanings, layout
        self.actions = tuple(action_meanings)
        _VERSIONS[name] = self

    def __repr__(self) -> str:
        return f"<env version {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return find_version, (self.name,)

    @cached_property
    def digest(self) -> str:
        """Stored with weights, which mean nothing under another layout."""
        described = self.layout.names, self.layout.units.tolist(), self.actions
        return hashlib.sha256(repr(described).encode()).hexdigest()[:16]


def find_version(name: object) -> EnvVersion:
    if not isinstance(name, str) or name not in _VERSIONS:
        raise CastleError(f"the env {name!r} is not one that this release plays: {', '.join(_VERSIONS)}")
    return _VERSIONS[name]
