"""Advice for the person whose decision it is."""

from __future__ import annotations

from collections.abc import Callable

from castle_agents.evaluation.team import Team
from castle_agents.planning.judges import Judge
from castle_env.games import ObservedBatch, Settings
from castle_env.plain_text import printable
from castle_env.render.scene import Scene
from castle_env.versions import oldest_version

Adviser = Callable[[ObservedBatch, Scene], str]


def judge_adviser(find_judge: Callable[[], Judge]) -> Adviser:
    """Gives the win probability after each choice. The judge is found at the first hint, since that may take long."""

    def advise(batch: ObservedBatch, scene: Scene) -> str:
        judge = find_judge()
        values = judge.action_values(batch.positions())[0]
        best = max(scene.choices, key=lambda choice: values[choice.action])
        return "\n".join(
            [
                _hint(f"the {judge.name}", scene, best.action),
                f"The {'exact' if judge.exact else 'estimated'} chance of winning after each choice:",
                *(f"  {n}. {values[each.action]:7.2%}  {each.words}" for n, each in enumerate(scene.choices, 1)),
            ]
        )

    return advise


def policy_adviser(spec: str, settings: Settings, seed: int) -> Adviser:
    team = Team([spec] * settings.sizes[0], seed, version=oldest_version(settings.turns, settings.pack))
    team.reset([True])
    return lambda batch, scene: _hint(printable(spec), scene, team.act(batch, [0])[0])


def _hint(source: str, scene: Scene, action: int) -> str:
    number, choice = next((n, each) for n, each in enumerate(scene.choices, 1) if each.action == action)
    return f"Hint from {source}: {number}. {choice.words}"
