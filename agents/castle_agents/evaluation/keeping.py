"""Keeps a team's first few wins and losses as recordings."""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.evaluation.runner import BENCHMARK_INDEX, MAX_EPISODES, Watcher
from castle_agents.evaluation.team import Team
from castle_agents.policies.base import USER_FAULTS, describe_fault
from castle_env.engine.state import Phase
from castle_env.errors import CastleError
from castle_env.games import Batch, Settings
from castle_env.recording.making import record_game

KEPT = 3
_ENDINGS = {"win": Phase.WON, "loss": Phase.LOST}
_LONGEST_STEM = 60


class Keeper(Watcher):
    """Notes actions as they are taken, since a user's policy need not play a game the same way twice."""

    def __init__(self) -> None:
        self._playing: dict[int, list[int]] = defaultdict(list)
        self._kept: dict[str, list[tuple[int, list[int]]]] = {ending: [] for ending in _ENDINGS}
        self._last_wanted = MAX_EPISODES

    def before_step(self, batch: Batch, rows: NDArray[np.int64], actions: NDArray[np.int64]) -> None:
        games = batch.episodes["number"][rows]
        wanted = games <= self._last_wanted
        for game, action in zip(games[wanted].tolist(), actions[wanted].tolist(), strict=True):
            self._playing[game].append(action)

    def after_games(self, finished: Batch) -> None:
        for game, phase in zip(finished.episodes["number"].tolist(), finished.games["phase"].tolist(), strict=True):
            actions = self._playing.pop(game, [])
            for ending, kept in self._kept.items():
                if phase == _ENDINGS[ending]:
                    kept[:] = sorted([*kept, (game, actions)])[:KEPT]
        if all(len(kept) == KEPT for kept in self._kept.values()):
            self._last_wanted = max(kept[-1][0] for kept in self._kept.values())

    def save(self, folder: Path, name: str, team: Team, settings: Settings, seed: int) -> None:
        stem = re.sub(r"[\W_]+", "-", name)[-_LONGEST_STEM:].strip("-") or "policy"
        for ending, kept in self._kept.items():
            for game, actions in kept:
                odds, values = _thoughts(name, team, settings, seed, game, actions)
                recording = record_game(
                    settings, (seed, BENCHMARK_INDEX, game), actions, probabilities=odds, values=values, policy=name
                )
                recording.save(_unused(folder, f"{stem}-{settings.sizes[0]}p-{ending}-{game}"))


def _thoughts(
    name: str, team: Team, settings: Settings, seed: int, game: int, actions: list[int]
) -> tuple[list[Any], list[Any]]:
    """Each step's probabilities and value, from the seats that can `explain` a position taken alone."""
    batch = Batch(settings, 1)
    batch.deal(seed, BENCHMARK_INDEX, game)
    odds: list[Any] = [None] * len(actions)
    values = odds.copy()
    for step, action in enumerate(actions):
        observations, masks, seats = batch.observe()
        policy = team.by_seat[seats[0]]
        if hasattr(policy, "explain") and not hasattr(policy, "reset"):
            try:
                thought = policy.explain(observations, masks.astype(bool))
                odds[step], values[step] = (None if part is None else part[0] for part in thought)
            except USER_FAULTS as error:
                raise CastleError(
                    f"policy {name}: explain must give (probabilities, values), but raised {describe_fault(error)}"
                ) from error
        batch.step(np.array([action]))
    return odds, values


def _unused(folder: Path, stem: str) -> Path:
    """Two policies' names can have the same stem, and the folder may hold an earlier benchmark's games."""
    path, copies = folder / f"{stem}.json", 1
    while path.exists():
        copies += 1
        path = folder / f"{stem}-copy-{copies}.json"
    return path
