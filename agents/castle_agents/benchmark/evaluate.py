"""A quick win rate, for use while training."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from castle_agents.evaluation.runner import VALIDATION_INDEX
from castle_agents.evaluation.series import evaluate_team, plain_rate
from castle_agents.evaluation.statistics import Rate
from castle_agents.evaluation.team import Team
from castle_env.games import Health, Settings
from castle_env.packs.loading import PackSource

__all__ = ["Rate", "win_rate"]


def win_rate(
    policy: Any,
    *,
    pack: PackSource = "standard",
    num_players: int | Sequence[int] | None = None,
    characters: str | Sequence[str] | None = None,
    health: Health = None,
    chapters: int | None = None,
    episodes: int = 2000,
    seed: int = 0,
) -> Rate:
    """How often a policy wins games that neither training nor `castle benchmark` plays.

    `policy` is an object or a spec that plays every seat, a list with one for each seat, or a `Team`.
    """
    settings = Settings(pack=pack, num_players=num_players, characters=characters, health=health, chapters=chapters)
    if not isinstance(policy, Team):
        policy = Team(policy if isinstance(policy, list | tuple) else [policy] * max(settings.sizes), seed)
    return plain_rate([evaluate_team(policy, settings, episodes, seed, index=VALIDATION_INDEX)])
