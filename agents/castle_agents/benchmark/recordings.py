"""Any game of an evaluation as a recording, with what its policies thought."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from castle_agents.evaluation.series import Evaluation
from castle_agents.policies.base import Explanation
from castle_agents.teams.team import Team
from castle_env.errors import CastleError
from castle_env.games import Settings
from castle_env.recording import Recording
from castle_env.recording.making import record_game
from castle_env.versions import EnvVersion, default_version, versions_for

_LONGEST_STEM = 60


def recording_of(played: Evaluation, episode: int, name: str, team: Team) -> Recording:
    """One game that this team played, under the policy name `name`."""
    explanations = _explanations(played, episode, team)
    settings = played.settings.of_pack(played.outcomes["pack"][episode])
    try:
        return record_game(
            settings,
            (played.seed, played.index, episode),
            played.actions[episode].tolist(),
            probabilities=[each.probabilities for each in explanations],
            values=[each.values for each in explanations],
            policy=f"{name} on a {played.channel.name} channel" if played.channel else name,
            version=_version_of(team, settings),
        )
    except CastleError as error:
        raise CastleError(f"policy {name}: explain: {error}") from None


def unused_path(recording: Recording, folder: Path) -> Path:
    """NAME-2p-win-EPISODE.json, or `loss`, or `cut-short`, with a number after it if that file exists."""
    ending = {"won": "win", "lost": "loss"}.get(recording.outcome or "", "cut-short")
    name = re.sub(r"[\W_]+", "-", recording.policy)[-_LONGEST_STEM:].strip("-") or "policy"
    stem = f"{name}-{len(recording.party)}p-{ending}-{recording.game.episode}"
    # Two policies' names can have the same stem, and the folder may hold an earlier benchmark's games.
    path = folder / f"{stem}.json"
    copies = 1
    while path.exists():
        copies += 1
        path = folder / f"{stem}-copy-{copies}.json"
    return path


def _explanations(played: Evaluation, episode: int, team: Team) -> list[Explanation]:
    """What each action's policy thought. A fresh team watches the game again, so that memories are as they were."""
    team = team.fresh(explains=True).on_channel(played.channel)
    batch = played.dealt(np.array([episode]))
    explanations = []
    team.reset([True])
    for action in played.actions[episode]:
        explanations.append(team.explain(batch, 0))
        batch.advance([action])
    return explanations


def _version_of(team: Team, settings: Settings) -> EnvVersion:
    """The latest version that any of the team reads, so that the replay shows all that its policies saw."""
    able = [version for version in versions_for(settings.turns) if version.can_show(settings.pack)]
    read = [version for version in able if any(policy.version is version for policy in team.policies)]
    return read[-1] if read else default_version(settings.turns, settings.pool)
