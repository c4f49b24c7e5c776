"""Names for what a judge keeps on disk. They leave out a pack's words, so that a new name or text costs no new work."""

from __future__ import annotations

import hashlib
import json
from typing import Any

from castle_env.games import Settings
from castle_env.packs.encoding import EncodedPack


def rules_digest(encoded: EncodedPack) -> str:
    """The same for two packs whose cards do the same, whatever health and number of chapters they ask for."""
    record = encoded.record[0]
    tables = [encoded.steps if name == "steps" else record[name] for name in record.dtype.names]
    return hashlib.sha256(b"".join(table.tobytes() for table in tables)).hexdigest()


def game_digest(settings: Settings, *details: Any) -> str:
    """The same for two games with the same cards, party and difficulty, and the same `details`."""
    arguments = settings.arguments()
    game = [arguments[name] for name in ("num_players", "health", "chapters")]
    facts = [settings.encoded.worked_out(rules_digest), settings.party, game, details]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32]
