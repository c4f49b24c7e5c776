"""Names for what a judge keeps on disk. They leave out a pack's words, so that a new name or text costs no new work."""

from __future__ import annotations

import hashlib
import json
from typing import Any
from weakref import WeakKeyDictionary

from castle_env.games import Settings
from castle_env.packs.encoding import EncodedPack

_PROSE = {"name", "text", "label"}
_known: WeakKeyDictionary[EncodedPack, str] = WeakKeyDictionary()


def rules_digest(encoded: EncodedPack) -> str:
    """The same for two packs whose cards do the same."""
    if encoded not in _known:
        _known[encoded] = _digest(_without_prose(encoded.pack.model_dump(mode="json", exclude_defaults=True)))
    return _known[encoded]


def game_digest(settings: Settings, *details: Any) -> str:
    """The same for two games with the same cards, party and difficulty, and the same `details`."""
    arguments = settings.arguments()
    game = [arguments[name] for name in ("num_players", "health", "chapters")]
    return _digest([rules_digest(settings.encoded), settings.party, game, details])


def _without_prose(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_prose(part) for key, part in value.items() if key not in _PROSE}
    return [_without_prose(part) for part in value] if isinstance(value, list) else value


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]
