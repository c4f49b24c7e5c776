"""Finds a pack by name or path, and reads it."""

from __future__ import annotations

import os
from pathlib import Path

import yaml

from castle_env.packs.schema import Pack

BUNDLED = Path(__file__).parent / "bundled"

PackSource = str | os.PathLike[str] | Pack


def load_pack(source: PackSource) -> Pack:
    """The checked pack that a bundled name or a path stands for."""
    if isinstance(source, Pack):
        return source
    bundled = BUNDLED / f"{source}.yaml"
    return Pack.model_validate(yaml.safe_load((bundled if bundled.exists() else Path(source)).read_text()))
