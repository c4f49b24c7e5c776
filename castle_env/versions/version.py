"""What tells one env version from another."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from functools import cached_property
from typing import Self

from castle_env.versions.layout import Layout


class EnvVersion:
    def __init__(self, name: str, action_meanings: Mapping[str, str], layout: Layout) -> None:
        self.name, self.action_meanings, self.layout = name, action_meanings, layout
        self.actions = tuple(action_meanings)

    def __repr__(self) -> str:
        return f"<env version {self.name}>"

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @cached_property
    def digest(self) -> str:
        """Stored with weights, which mean nothing under another layout."""
        described = self.layout.names, self.layout.units.tolist(), self.actions
        return hashlib.sha256(repr(described).encode()).hexdigest()[:16]
