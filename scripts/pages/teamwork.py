"""Runs the teamwork test on the baselines, and rewrites the tables and the picture of docs/teamwork.md."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents import evaluate
from castle_agents.benchmark import plots
from castle_agents.benchmark.ad_hoc import STAGES, score_cell, stage_cells, stages_of
from castle_agents.benchmark.figures import adjusted_difference_cell, win_cell
from castle_agents.benchmark.results import Results
from castle_agents.evaluation.runner import play_games
from castle_agents.evaluation.statistics import bounded_mean, ratio_of
from castle_agents.reports.drawing import save_figure
from castle_agents.reports.tables import percent, points
from castle_agents.teams import partners
from castle_agents.teams.team import Team
from castle_env.games import Batch, Settings
from castle_env.turns import PRIVATE
from scripts.pages.parts import DOCS, rewrite, table

PAGE = DOCS / "teamwork.md"
CONTROL = "no memory"
BASELINES = {
    "newcomer": "Beside the training set, with memory",
    CONTROL: "Beside the training set",
    "apprentice@silent": "As a team of its own",
    "apprentice": "As a team of its own",
    "pretrained": "As a team of its own",
    "heuristic": "Scripted",
    "random": "Scripted",
}
_GAMES_OF_SYMBOLS = 300


def suite_table(which: str) -> str:
    def row(team: partners.Partner) -> list[str]:
        best: Any = partners.best_responses()[team.name]
        return [f"`{team.name}`", team.about, win_cell(best["tried"]["itself"]), win_cell(best)]

    headings = ["Team", "What it is", "By itself", "With the best response known"]
    return table(headings, list(map(row, partners.partners_in(which))), 2)


def baselines_table(results: Results) -> str:
    rows = [
        [
            "The same learner without memory" if row["name"] == CONTROL else f"`{row['name']}`",
            BASELINES[row["name"]] + (", taught by the expert" if row["taught_by"] else ""),
            score_cell(row["ad_hoc"]),
            win_cell(row["ad_hoc"]),
            adjusted_difference_cell(row),
        ]
        for row in results.report["policies"]
        if row["ad_hoc"]
    ]
    games = results.report["policies"][0]["episodes"]
    headings = ["Policy", "Training", "Score", "Luck-adjusted win rate", "Points over `newcomer`"]
    return f"Each policy played the same {games:,} games.\n\n{table(headings, rows, 2)}"


def memory_table(results: Results) -> str:
    own, control, rows = results.games["newcomer"], results.games[CONTROL], []
    for words, silent in (("Signal in an unknown code", False), ("Are silent", True)):
        teams = [team.name for team in partners.partners_in("test") if team.silent == silent]
        pair = [games["luck_adjusted"][np.isin(games["partner"], teams)] for games in (own, control)]
        with_memory, without = (each.reshape(-1, results.report["episodes"]) for each in pair)
        rates = [percent(*bounded_mean(each, 0, 1)[:3]) for each in (with_memory, without)]
        best = np.mean([partners.best_responses()[name]["win_rate"] for name in teams])
        gain = points(*bounded_mean(with_memory - without, -1, 1)[:3])
        rows.append([words, *rates, gain, f"{best:.1%}", f"{without.size:,}"])
    return table(["Teams that", "With memory", "Without", "Points gained", "Best responses", "Games"], rows)


class _Agreement:
    """Counts how often the first seat shows the symbol that its partner would have shown there."""

    def __init__(self) -> None:
        self.partner: Team
        self.same, self.shown = np.zeros((2, len(STAGES), _GAMES_OF_SYMBOLS))

    def before_step(self, batch: Batch, rows: NDArray[np.int64], actions: NDArray[np.int64]) -> None:
        speaks = batch.episodes["private"]["signalling"][rows] & (batch.seats[rows] == 0)
        rows, games = rows[speaks], batch.games[rows[speaks]]
        places = stages_of(games["cleared"], games["length"]), batch.episodes["number"][rows]
        np.add.at(self.same, places, self.partner.act(batch, rows) == actions[speaks])
        np.add.at(self.shown, places, 1)


def agreement_cells(policy: Any) -> list[str]:
    settings, counts = Settings(PRIVATE), _Agreement()
    for team in partners.partners_in("test"):
        counts.partner = Team([team], settings=settings)
        if not (team.silent or counts.partner.has_memory):  # one with memory would have to be asked at every step
            play_games(Team([policy, team, team], settings=settings), settings, _GAMES_OF_SYMBOLS, 0, watchers=[counts])
    return [percent(*ratio_of(same, shown)[:3]) for same, shown in zip(counts.same, counts.shown, strict=True)]


def stage_tables(results: Results, policies: dict[str, Any]) -> dict[str, str]:
    tests = {row["name"]: row["ad_hoc"] for row in results.report["policies"] if row["ad_hoc"]}
    headings = ["Learner", "Early", "Middle", "Late"]
    learners = {"With memory": "newcomer", "Without": CONTROL}
    return {
        "regret": table(headings, [[words, *stage_cells(tests[name])] for words, name in learners.items()]),
        "symbols": table(headings, [[words, *agreement_cells(policies[name])] for words, name in learners.items()]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--control", type=Path, default=Path("runs/no-memory"), help="of private/newcomer_no_memory")
    parser.add_argument("--episodes", type=int, default=200, help="for each team and seat")
    options = parser.parse_args()
    policies = {name: options.control if name == CONTROL else name for name in BASELINES}
    results = evaluate(policies, partners="test", baseline="newcomer", episodes=options.episodes)
    parts = {which: suite_table(which) for which in partners.SETS}
    parts |= {"baselines": baselines_table(results), "memory": memory_table(results)}
    rewrite(PAGE, parts | stage_tables(results, policies))
    drawn = [row for row in results.report["policies"] if row["name"] not in ("random", "pretrained", "apprentice")]
    save_figure(plots.partners(results.report | {"policies": drawn}), DOCS / "images" / "teamwork-partners.png")


if __name__ == "__main__":
    main()
