"""Measures how often luck-adjusted 95% intervals hold the exact win rate, on solved tasks and under each judge."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from castle_agents.evaluation.series import evaluate_team, judged
from castle_agents.evaluation.statistics import Rate, bounded_mean, wilson
from castle_agents.planning.judge import MOVE_VALUE
from castle_agents.planning.judges import find_judge
from castle_agents.policies.heuristic import HeuristicPolicy
from castle_agents.progress import Progress
from castle_agents.reports.tables import Table, percent
from castle_agents.teams.team import Team
from castle_env.games import ObservedBatch, Positions, Settings
from castle_env.versions import V0

JUDGES = ("solver", "expert", "poor")
# How often each plays at random. Rare slips give the most skewed results, and none give no variance at all.
SLIPS = {"optimal": 0.0, "slipping": 0.02, "heuristic": 0.0, "random": 1.0}
_SETTLED = 1e-12


class PoorJudge:
    """Values a position by a remainder of its health, which says nothing of who will win."""

    name, exact = "poor", False

    def value_moves(self, positions: Positions, moves: NDArray[np.int64]) -> NDArray[Any]:
        found, (children, parents, _, odds) = np.zeros(len(positions), MOVE_VALUE), positions.expand()
        found["before"] = np.bincount(parents, odds * self._values(children)) * positions.is_chance
        found["after"] = self._values(positions.children(moves))
        return found

    def _values(self, positions: Positions) -> NDArray[np.float64]:
        return np.where(positions.is_over, positions.won, positions.games["health"].sum(axis=1) % 3 / 2)


class Player:
    """A policy whose chance of each action is known, so that its exact win rate can be worked out."""

    env_version = V0.name  # which the heuristic reads

    def __init__(self, name: str, solver: Any, seed: int) -> None:
        self._name, self._solver, self._generator = name, solver, np.random.default_rng(seed)

    def odds(self, positions: Positions) -> NDArray[np.float64]:
        masks, slips = positions.masks(), SLIPS[self._name]
        if self._name == "heuristic":
            meant = HeuristicPolicy().act(positions.observations(), masks)
        else:
            meant = self._solver.act_on_positions(positions)
        return slips * masks / masks.sum(axis=1, keepdims=True) + (1 - slips) * np.eye(masks.shape[1])[meant]

    def act_on_positions(self, positions: Positions) -> NDArray[np.int64]:
        odds = self.odds(positions)
        return (odds / self._generator.exponential(size=odds.shape)).argmax(axis=1)


def exact_win_rate(player: Player, settings: Settings) -> float:
    """By iterating over every position that the player can reach. It uses no judge's luck or costs."""
    dealt = ObservedBatch(V0, settings, 1)
    dealt.deal(0, 0, 0)
    frontier, edges = dealt.positions(), []
    numbers = {frontier[0]: 0}
    while True:
        first, known = len(numbers) - len(frontier), len(numbers)
        children, parents, moves, odds = frontier.expand()
        if (deciding := frontier.seats >= 0).any():
            acts = deciding[parents]
            odds[acts] = player.odds(frontier[deciding])[deciding.cumsum()[parents[acts]] - 1, moves[acts]]
        reached = np.array([numbers.setdefault(child, len(numbers)) for child in children[odds > 0]], int)
        edges.append((first + parents[odds > 0], reached, odds[odds > 0]))
        if len(numbers) == known:
            break
        distinct, rows = np.unique(reached, return_index=True)
        frontier = children[odds > 0][rows[distinct >= known]]
    sources, targets, weights = map(np.concatenate, zip(*edges, strict=True))
    won = np.array([position.won for position in numbers], float)
    values, change = won, 1.0
    while change > _SETTLED:
        new = won + np.bincount(sources, weights * values[targets], len(won))
        values, change = new, np.abs(new - values).max()
    return float(values[0])


class Finding(NamedTuple):
    task: str
    policy: str
    judge: str
    games: int
    covered: Rate


def measure(task: str, judges: Sequence[str], sizes: Sequence[int], games: int, seed: int = 0) -> Iterator[Finding]:
    """Each policy plays `games` once, cut into benchmarks of each size. `gap` is slipping less heuristic."""
    settings = Settings(pack=task)
    solver = find_judge(settings, "solver")
    players = {name: Player(name, solver, seed) for name in SLIPS}
    exact = {name: exact_win_rate(player, settings) for name, player in players.items()}
    exact["gap"] = exact["slipping"] - exact["heuristic"]
    played = {
        name: evaluate_team(Team([player] * settings.sizes[0]), settings, games, seed, keep_actions=True)
        for name, player in players.items()
    }
    for judge_name in judges:
        judge: Any = {"solver": solver, "poor": PoorJudge()}.get(judge_name) or find_judge(settings, judge_name)
        with Progress(f"{task}, judged by {judge_name}", len(played) * games) as bar:
            judgements = {name: judged(each, judge, regret=False, progress=bar) for name, each in played.items()}
        results = {name: each.judgement.luck_adjusted for name, each in judgements.items() if each.judgement}
        results["gap"] = results["slipping"] - results["heuristic"]
        for name, adjusted in results.items():
            for size in sizes:
                blocks = adjusted[: games - games % size].reshape(-1, size)
                rates = [bounded_mean(block, -1.0 if name == "gap" else 0.0, 1.0) for block in blocks]
                held = sum(rate.low <= exact[name] <= rate.high for rate in rates)
                yield Finding(task, name, judge_name, size, wilson(held, len(rates)))


def pooled(findings: Sequence[Finding]) -> Rate:
    rates = [finding.covered for finding in findings]
    return wilson(sum(round(rate.value * rate.episodes) for rate in rates), sum(rate.episodes for rate in rates))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--tasks", nargs="+", default=["guardroom", "last_match", "spoils"], help="solved tasks")
    parser.add_argument("--judges", nargs="+", default=JUDGES, choices=JUDGES, help="who takes the luck out")
    parser.add_argument("--sizes", nargs="+", type=int, default=[50, 200], help="games in one benchmark")
    parser.add_argument("--games", type=int, default=40_000, help="games in all, for each task and policy")
    parser.add_argument("--seed", type=int, default=0, help="which games")
    options = parser.parse_args()
    found = [
        f for task in options.tasks for f in measure(task, options.judges, options.sizes, options.games, options.seed)
    ]
    rates = {
        (judge, size): [
            pooled([f for f in found if (f.judge, f.games, f.policy) == (judge, size, name)])
            for name in (*SLIPS, "gap")
        ]
        for judge in options.judges
        for size in options.sizes
    }
    rows = [[*key, each[0].episodes, *(percent(*rate[:3]) for rate in each)] for key, each in rates.items()]
    title = f"Intervals that hold the exact value, on {', '.join(options.tasks)}"
    print(Table(title, ["Judge", "Games", "Intervals", *SLIPS, "gap"], rows).text(), end="")
    if any(rate.high < 0.93 for each in rates.values() for rate in each):
        parser.exit(1, "error: some intervals hold the exact value clearly less often than they claim\n")


if __name__ == "__main__":
    main()
