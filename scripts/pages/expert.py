"""Measures how near the expert is to the best play, and rewrites the tables in docs/expert.md."""

from __future__ import annotations

import argparse
import sys
from typing import Any

import numpy as np

from castle_agents.evaluation.series import Evaluation, evaluate_team, judged
from castle_agents.evaluation.statistics import mean_of
from castle_agents.planning.expert import UNFITTED, Expert
from castle_agents.planning.judges import Judge, find_judge
from castle_agents.planning.luck_and_regret import JudgedDecisions, judge_decisions, judge_games
from castle_agents.planning.solver import Solver
from castle_agents.teams.team import Team
from castle_env.games import Settings
from scripts.pages.parts import DOCS, rewrite, table

# Neither these nor the large ones are trained on, or in a test pool. A fit takes minutes, so it gets fewer.
SMALL_PACKS = {"expert": "generated-small:900000-900002", f"expert:{UNFITTED}": "generated-small:900000-900011"}
GAMES: dict[str, dict[str, Any]] = {
    "`standard`": {},
    "`standard`, health 9, 5 chapters": {"health": 9, "chapters": 5},
    "`standard`, health 24, 30 chapters": {"health": 24, "chapters": 30},
    "`generated:900100-900199`": {"pack": "generated:900100-900199"},
    "`unseen`": {"pack": "unseen"},
    f"`unseen`, {UNFITTED}": {"pack": "unseen"},
}
SIZES = 2, 3, 4


def play(policy: Any, settings: Settings, games: int) -> Evaluation:
    return evaluate_team(Team([policy] * settings.sizes[0], settings=settings), settings, games, 0, keep_actions=True)


def judgement_of(played: Evaluation, judge: Judge, regret: bool = True) -> Any:
    return judged(played, judge, regret=regret).judgement


def regret_of(played: Evaluation, judge: Judge) -> float:
    """In points."""
    return 100 * judgement_of(played, judge).regret.sum(axis=1).mean()


def checked_marks(played: Evaluation, expert: Judge, solver: Judge) -> np.ndarray:
    """Marked decisions, those of them that were in truth the best, and the true cost of the marked and of all."""
    found = np.zeros(4)

    def compare(guess: JudgedDecisions) -> None:
        truth = judge_decisions(solver, guess.before, guess.action, guess.game)
        marked = guess.is_mistake
        found[:] += marked.sum(), (marked & ~truth.is_mistake).sum(), truth.cost[marked].sum(), truth.cost.sum()

    actions = [np.frombuffer(each, np.uint8) for each in played.actions]
    judge_games(expert, played.dealt(np.arange(len(actions))), actions, on_decisions=compare)
    return found


def points(values: Any, sign: str = "") -> str:
    mean = mean_of(values)
    return f"{100 * mean.value:{sign}.2f} ± {100 * (mean.high - mean.value):.2f}"


def strength(options: argparse.Namespace) -> str:
    rows = []
    for name, game in GAMES.items():
        expert = find_judge(Settings(**game), f"expert:{UNFITTED}" if name.endswith(UNFITTED) else "expert")
        rates = np.zeros((2, len(SIZES), options.games))  # the expert's and the heuristic's, with the luck taken out
        plain_variance = 0.0
        for place, size in enumerate(SIZES):
            settings = Settings(num_players=size, **game)
            for rate, policy in zip(rates, (expert, "heuristic"), strict=True):
                played = play(policy, settings, options.games)
                rate[place] = judgement_of(played, expert, regret=False).luck_adjusted
            plain_variance += played.outcomes["won"].var()
        fewer = plain_variance / rates[1].var(axis=1).sum()
        rows.append([name, points(rates[0].mean(axis=0)), points((rates[0] - rates[1]).mean(axis=0)), f"{fewer:.0f}"])
        print(*rows[-1], rates.mean(axis=2), sep=" | ", file=sys.stderr)
    columns = ["Game", "The expert wins (%)", "Lead over `heuristic`", "Times fewer games"]
    return (
        f"{table(columns, rows)}\nEach row is the mean of 2, 3 and 4 prisoners, with {options.games:,} games for each."
    )


def small(options: argparse.Namespace) -> str:
    rows = []
    for name, pool in SMALL_PACKS.items():
        packs = Settings(pack=pool)
        expert = Expert(fitting_rounds=0 if name.endswith(UNFITTED) else None)
        own, heuristics, errors = np.zeros((3, len(packs.pool)))
        marked = np.zeros(4)
        for pack in range(len(packs.pool)):
            solver = Solver(progress=False)
            best, other = (play(policy, packs.of_pack(pack), options.games) for policy in (expert, "heuristic"))
            own[pack] = regret_of(best, solver)
            heuristics[pack] = regret_of(other, solver)
            errors[pack] = abs(regret_of(other, expert) - heuristics[pack])
            marked += checked_marks(other, expert, solver)
        spreads = [f"{each.mean():.1f} ({each.min():.1f} to {each.max():.1f})" for each in (own, heuristics, errors)]
        rows.append([f"`{name}`", len(own), *spreads, f"{marked[1] / marked[0]:.0%}", f"{marked[2] / marked[3]:.0%}"])
    columns = ["Judge", "Packs", "Its own regret", "The heuristic's", "Its error in that", "False marks", "Marked"]
    return (
        f"{table(columns, rows)}\nThese are means over the packs from `generated-small:900000` on, with the lowest and "
        f"the highest in brackets. Each policy played {options.games:,} games on each."
    )


PARTS = {"strength": strength, "small": small}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("part", choices=PARTS, help="which table")
    parser.add_argument("--games", type=int, default=1000, help="for each policy and pack or party size")
    options = parser.parse_args()
    rewrite(DOCS / "expert.md", {options.part: PARTS[options.part](options)})


if __name__ == "__main__":
    main()
