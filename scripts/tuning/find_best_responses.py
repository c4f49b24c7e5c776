"""Finds the best response known to each team of the partner suite, which the teamwork score is normalised by.

Two policies are tried beside each team, and both know its code: the team itself, and `newcomer` after more training
beside that team alone. The suite's own figures are frozen, so this writes to a folder of your choice.
"""

from __future__ import annotations

import argparse
import json
import warnings
from pathlib import Path
from typing import Any

import castle_agents
from castle_agents.benchmark.figures import win_figures
from castle_agents.benchmark.report import WinRate
from castle_agents.evaluation.runner import VALIDATION_INDEX
from castle_agents.evaluation.series import evaluate_team, luck_adjusted_rate
from castle_agents.evaluation.threads import usable_cores
from castle_agents.planning.judges import find_judge
from castle_agents.teams import partners
from castle_agents.teams.team import Team
from castle_agents.wrappers.teammates import seated
from castle_env.games import Settings
from castle_env.turns import PRIVATE

GAMES = 1500
STEPS = 150_000
_TRAINING = {
    "start_from": "newcomer",
    "threads": 1,
    "steps": STEPS,
    "imitation.num_envs": 256,
    "imitation.rollout_steps": 32,
    "imitation.learning_rate": {"start": 2e-3, "end": 0, "after": 0.3},
    "imitation.entropy": 3e-4,
    "imitation.cross_entropy": 0,
    "evaluation.every": STEPS,
    "evaluation.episodes": 1,
}


def rate_beside(team: str, policy: Any) -> WinRate:
    """The luck-adjusted win rate in a seat drawn for each game. These games are not the benchmark's."""
    settings = Settings(PRIVATE)
    seats = Team(seated([team], "none", partners.PLAYERS, "any", policy), settings=settings)
    options: dict[str, Any] = {"judge": find_judge(settings, "expert"), "regret": False, "threads": usable_cores()}
    rate = luck_adjusted_rate([evaluate_team(seats, settings, GAMES, 1, index=VALIDATION_INDEX, **options)])
    assert rate
    return win_figures(rate)


def best_response(partner: partners.Partner, out: Path) -> dict[str, Any]:
    in_own_code = f"{partner.spec}@1234"
    with warnings.catch_warnings(action="ignore"):  # of the test set: a best response is meant to know its team
        changes = _TRAINING | {"teammates.policies": [in_own_code]}
        run = castle_agents.train("private/newcomer", out / partner.name, changes, resume=True)
    tried = {"itself": rate_beside(in_own_code, in_own_code), "trained": rate_beside(in_own_code, run)}
    best = max(tried, key=lambda name: tried[name]["win_rate"])
    return {"policy": best, **tried[best], "tried": tried}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for the runs and for best_responses.json")
    out, teams = parser.parse_args().out, {}
    for partner in partners.suite().values():
        teams[partner.name] = best_response(partner, out)
        text = json.dumps({"format": 1, "teams": teams}, indent=1)
        (out / partners.BEST_RESPONSES.name).write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
