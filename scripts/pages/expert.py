"""Measures how near the expert is to the best play, and rewrites the tables in docs/expert.md."""

from __future__ import annotations

import argparse
import sys
import time
from typing import Any

import numpy as np

from castle_agents.evaluation.series import Evaluation, evaluate_team, judged
from castle_agents.evaluation.statistics import mean_of
from castle_agents.planning.expert import Expert
from castle_agents.planning.judges import Judge
from castle_agents.planning.luck_and_regret import JudgedDecisions, judge_decisions, judge_games
from castle_agents.planning.solver import Solver
from castle_agents.teams.team import Team
from castle_env.games import Batch, Settings
from scripts.pages.parts import DOCS, rewrite, table

SMALL_PACKS = "generated-small:900000-900011"  # neither these nor the large ones are trained on, or in a test pool
GAMES: dict[str, dict[str, Any]] = {
    "`standard`": {},
    "`standard`, health 9, 5 chapters": {"health": 9, "chapters": 5},
    "`standard`, health 24, 30 chapters": {"health": 24, "chapters": 30},
    "`generated:900100-900199`": {"pack": "generated:900100-900199"},
    "`unseen`": {"pack": "unseen"},
}
SIZES = 2, 3, 4
_TIMED_STEPS = 40


def play(policy: Any, settings: Settings, games: int) -> Evaluation:
    return evaluate_team(Team([policy] * settings.sizes[0], settings=settings), settings, games, 0, keep_actions=True)


def judgement_of(played: Evaluation, judge: Judge, regret: bool = True) -> Any:
    return judged(played, judge, regret=regret).judgement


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
    expert = Expert()
    for name, game in GAMES.items():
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
    packs = Settings(pack=SMALL_PACKS)
    expert = Expert()
    names = "expert", "heuristic", "pretrained"
    exact = np.zeros((len(names), len(packs.pool)))
    errors, kind_errors = np.zeros((2, *exact.shape))
    marked = np.zeros(4)
    for pack in range(len(packs.pool)):
        solver = Solver(progress=False)
        for row, name in enumerate(names):
            played = play(name, packs.of_pack(pack), options.games)
            truth, estimate = (judgement_of(played, judge).regret.mean(axis=0) for judge in (solver, expert))
            exact[row, pack] = truth.sum()
            errors[row, pack] = (estimate - truth).sum()
            kind_errors[row, pack] = np.abs(estimate - truth).max()
            marked += checked_marks(played, expert, solver)
    rows = [
        [f"`{name}`", points(regrets), f"{100 * regrets.max():.2f}", points(error, "+"), points(by_kind)]
        for name, regrets, error, by_kind in zip(names, exact, errors, kind_errors, strict=True)
    ]
    columns = ["Policy", "Exact regret", "On its worst pack", "The expert's error", "Its largest error in a kind"]
    return (
        f"{table(columns, rows)}\nEach policy played {options.games:,} games on each of `{SMALL_PACKS}`, and the "
        f"intervals are over those packs. The expert marked {marked[0]:,.0f} decisions as mistakes, and "
        f"{marked[1] / marked[0]:.1%} of those were in fact the best action. The marked decisions account for "
        f"{marked[2] / marked[3]:.0%} of the exact regret."
    )


def budget(options: argparse.Namespace) -> str:
    gains, seconds = [], np.zeros(2)
    for size in SIZES:
        results = []
        for place, policy in enumerate((Expert(), Expert(4))):
            began = time.process_time()
            played = play(policy, Settings(num_players=size), options.games)
            seconds[place] += time.process_time() - began
            results.append(judgement_of(played, Expert(), regret=False).luck_adjusted)
        gains.append(results[1] - results[0])
        print(size, points(gains[-1], "+"), seconds, file=sys.stderr)
    return (
        f"On `standard`, `expert:4` gains {points(gains, '+')} points over `expert` (luck-adjusted, {options.games:,} "
        f"games with each of 2, 3 and 4 prisoners), and takes {seconds[1] / seconds[0]:.1f} times as long."
    )


def _seconds_a_decision(settings: Settings, games: int) -> float:
    """To value one decision in each of so many games, as a wrapper does at every step."""
    batch = Batch(settings, games)
    batch.deal(0, 0, np.arange(games))
    expert = Expert()
    seconds = 0.0
    for step in range(_TIMED_STEPS + 1):
        began = time.process_time()
        actions = expert.act_on_positions(batch.positions())
        seconds += (time.process_time() - began) * (step > 0)  # the first loads all that is compiled
        batch.deal_next(batch.advance(actions))
    return seconds / (_TIMED_STEPS * games)


def pool(options: argparse.Namespace) -> str:
    settings = Settings(pack="generated:train", num_players=3)
    pooled = _seconds_a_decision(settings, 2048)
    alone = np.mean([_seconds_a_decision(settings.of_pack(pack), 32) for pack in range(64)])
    return (
        f"With three prisoners, a decision takes {1e6 * pooled:.0f} µs of CPU time when 2,048 games are spread over "
        f"1,000 packs, and {1e6 * alone:.0f} µs when 64 of those packs each have a batch of 32 games."
    )


PARTS = {"strength": strength, "small": small, "pool": pool, "budget": budget}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("part", choices=PARTS, help="which table")
    parser.add_argument("--games", type=int, default=1000, help="for each policy and pack or party size")
    options = parser.parse_args()
    found = PARTS[options.part](options)
    if options.part == "budget":
        print(found)
    else:
        rewrite(DOCS / "expert.md", {options.part: found})


if __name__ == "__main__":
    main()
