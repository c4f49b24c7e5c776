"""Any game of an evaluation as a recording, with what its policies thought."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np

from castle_agents.evaluation.series import Evaluation
from castle_agents.evaluation.team import Team
from castle_agents.policies.base import explanation
from castle_env.errors import CastleError
from castle_env.games import ObservedBatch
from castle_env.recording import Recording
from castle_env.recording.making import record_game

_LONGEST_STEM = 60


def recording_of(played: Evaluation, episode: int, name: str, team: Team) -> Recording:
    actions = list(played.actions[episode])
    odds, values = _thoughts(played, episode, name, team)
    game = played.seed, played.index, episode
    try:
        return record_game(played.settings, game, actions, probabilities=odds, values=values, policy=name)
    except CastleError as error:
        raise CastleError(f"policy {name}: explain: {error}") from None


def save_recording(played: Evaluation, episode: int, name: str, team: Team, folder: Path) -> Path:
    """As NAME-2p-win-EPISODE.json, or `loss`, or `cut-short`. No file is ever replaced."""
    outcome = played.outcomes[episode]
    ending = "win" if outcome["won"] else "loss" if outcome["lost"] else "cut-short"
    stem = re.sub(r"[\W_]+", "-", name)[-_LONGEST_STEM:].strip("-") or "policy"
    path = _unused(folder, f"{stem}-{played.settings.sizes[0]}p-{ending}-{episode}")
    recording_of(played, episode, name, team).save(path)
    return path


def _thoughts(played: Evaluation, episode: int, name: str, team: Team) -> tuple[list[Any], list[Any]]:
    """Each step's probabilities and value, from the seats that can `explain` a position taken alone."""
    batch, thoughts = ObservedBatch.of(played.dealt(np.array([episode])), team.version), []
    observations, masks, seats = batch.observe()
    for action in played.actions[episode]:
        policy = team.by_seat[seats[0]]
        explains = hasattr(policy, "explain") and not hasattr(policy, "reset")
        thoughts.append(explanation(name, policy, observations[0], masks[0]) if explains else (None, None))
        observations, masks, seats, *_ = batch.step(np.array([action]))
    return [odds for odds, _ in thoughts], [value for _, value in thoughts]


def _unused(folder: Path, stem: str) -> Path:
    """Two policies' names can have the same stem, and the folder may hold an earlier benchmark's games."""
    path, copies = folder / f"{stem}.json", 1
    while path.exists():
        copies += 1
        path = folder / f"{stem}-copy-{copies}.json"
    return path
