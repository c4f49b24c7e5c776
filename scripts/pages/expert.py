"""Measures how near the expert is to the best play, and rewrites the tables in docs/expert.md."""

from __future__ import annotations

import argparse
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, islice
from typing import Any

import numpy as np

from castle_agents import evaluate
from castle_agents.evaluation.series import Evaluation, evaluate_team, judged
from castle_agents.evaluation.statistics import mean_of
from castle_agents.planning.expert import Expert
from castle_agents.planning.judges import Judge, cheap_judge
from castle_agents.planning.luck_and_regret import JudgedDecisions, judge_decisions, judge_games
from castle_agents.teams.team import Team
from castle_env.games import Batch, Settings
from castle_env.packs.loading import load_pack
from castle_env.packs.schema import Pack
from scripts.pages.parts import DOCS, rewrite, table

SIZES = 2, 3, 4
_SOLVER_MEMORY = 2**29
_CONTESTED = 0.25, 0.85  # optima outside this leave little to decide
_GAMES_WITH_MARKS = 200


def cut_castle(seed: int) -> Settings:
    """Five or six cards and a few items, drawn from a large bundled pack, for two prisoners."""
    random = np.random.default_rng(seed)
    source = load_pack(str(random.choice(["standard", "unseen"])))

    def some(cards: Any, number: int) -> list[Any]:
        return [
            cards[n].model_dump(exclude_unset=True) | {"copies": 1} for n in random.permutation(len(cards))[:number]
        ]

    chapters = some(source.chapters, int(random.integers(3, 5)))
    party = [source.cast[n].name for n in random.permutation(len(source.cast))[:2]]
    castle = {"chapters": len(chapters), "shuffle": False, "health": int(random.integers(7, 11)), "party": party}
    cards = {"start": some([source.start], 1)[0], "chapters": chapters, "bosses": some(source.bosses, 1)}
    document = {"format": 1, "name": f"Cut {seed}", "castle": castle, "items": some(source.items, 4), **cards}
    return Settings(pack=Pack.model_validate(document))


def solvable_castles(first_seed: int) -> Iterator[tuple[int, Settings, Judge, float]]:
    for seed in count(first_seed):
        settings = cut_castle(seed)
        if solver := cheap_judge(settings, _SOLVER_MEMORY):
            start = Batch(settings, 1)
            start.deal(0, 0, 0)
            optimum = float(np.nanmax(solver.action_values(start.positions())))
            if _CONTESTED[0] < optimum < _CONTESTED[1]:
                yield seed, settings, solver, optimum


def play(policy: Any, settings: Settings, games: int) -> Evaluation:
    return evaluate_team(Team([policy] * settings.sizes[0], settings=settings), settings, games, 0, keep_actions=True)


def judgement_of(played: Evaluation, judge: Judge, regret: bool = True) -> Any:
    return judged(played, judge, regret=regret).judgement


def each_decision(played: Evaluation, games: int, judge: Judge, look: Callable[[JudgedDecisions], None]) -> None:
    """Hand `look` the judged decisions of the first so many games."""
    actions = [np.frombuffer(each, np.uint8) for each in played.actions[:games]]
    judge_games(judge, played.dealt(np.arange(games)), actions, on_decisions=look)


def checked_marks(played: Evaluation, expert: Judge, solver: Judge) -> np.ndarray:
    """Marked decisions, those of them that were in truth the best, and the true cost of the marked and of all."""
    count, found = min(_GAMES_WITH_MARKS, len(played.outcomes)), np.zeros(4)

    def compare(guess: JudgedDecisions) -> None:
        truth, marked = judge_decisions(solver, guess.before, guess.action, guess.game), guess.is_mistake
        found[:] += marked.sum(), (marked & ~truth.is_mistake).sum(), truth.cost[marked].sum(), truth.cost.sum()

    each_decision(played, count, expert, compare)
    return found


def points(values: Any, sign: str = "") -> str:
    mean = mean_of(values)
    return f"{100 * mean.value:{sign}.2f} ± {100 * (mean.high - mean.value):.2f}"


def castles(options: argparse.Namespace) -> str:
    rows, marked, others = [], np.zeros(4), ("heuristic", "pretrained")
    for seed, settings, solver, optimum in islice(solvable_castles(options.first_castle), options.castles):
        row, expert = [str(seed), f"{optimum:.1%}"], Expert()
        for policy in (expert, Expert(4)):
            row.append(points(judgement_of(play(policy, settings, options.games), solver).regret.sum(axis=1)))
        for name in others:
            played = play(name, settings, options.games)
            exact, estimate = (judgement_of(played, judge).regret.sum(axis=1) for judge in (solver, expert))
            row += [f"{100 * exact.mean():.1f}", points(estimate - exact, "+")]
            marked += checked_marks(played, expert, solver)
        rows.append(row)
        print(*row, marked, sep=" | ", file=sys.stderr)
    columns = ["Castle's seed", "Optimum", "Regret of `expert`", "Regret of `expert:4`"]
    columns += [each for name in others for each in (f"Regret of `{name}`", "The expert's error on it")]
    return (
        f"{table(columns, rows)}\nEach policy played {options.games:,} games. The expert marked {marked[0]:,.0f} "
        f"decisions as mistakes, and {marked[1] / marked[0]:.1%} of those were in fact the best action. The marked "
        f"decisions account for {marked[2] / marked[3]:.0%} of the exact regret."
    )


def split_errors(policy: str, settings: Settings, games: int) -> list[float]:
    """The exact regret, and the largest errors of the expert's report: in a kind of decision, and in a habit."""
    play_for = partial(evaluate, policy, pack=settings.pack, episodes=games)
    solved = play_for(judge="solver")
    exact: Any = solved.report["policies"][0]["regret"]
    guessed = play_for(judge="expert")
    estimate: Any = guessed.report["policies"][0]
    # A habit is the decisions that the expert puts under it. The solver may name another of two good actions.
    regrets = {(game, step): cost for game, step, cost in solved.decisions[policy][["game", "step", "regret"]].tolist()}
    habits: dict[tuple[str, str], float] = defaultdict(float)
    for game, step, played, better in guessed.decisions[policy][["game", "step", "played", "better"]].tolist():
        habits[played, better] += regrets[game, step] / games
    return [
        exact["value"],
        max(abs(part - exact["by_kind"][kind]) for kind, part in estimate["regret"]["by_kind"].items()),
        max(abs(line["value"] - habits[line["played"], line["better"]]) for line in estimate["mistakes"]["by_action"]),
    ]


def split(options: argparse.Namespace) -> str:
    rows = [
        [seed, f"`{name}`", *(f"{100 * each:.2f}" for each in split_errors(name, settings, options.games))]
        for seed, settings, *_ in islice(solvable_castles(options.first_castle), options.castles)
        for name in ("heuristic", "pretrained")
    ]
    columns = ["Castle's seed", "Policy", "Exact regret", "Largest error of a kind", "Largest error of a listed habit"]
    return f"{table(columns, rows)}\nEach row is from {options.games:,} games, which both judges priced."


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


def savings(options: argparse.Namespace) -> str:
    rows = []
    for name in ("heuristic", "pretrained"):
        for size in SIZES:
            settings, expert = Settings(num_players=size), Expert()
            judgement_of(play(name, settings, 2), expert)  # loads all that is compiled
            began = time.process_time()
            played = play(name, settings, options.games)
            playing = time.process_time() - began
            fewer = played.outcomes["won"].var() / judgement_of(played, expert, regret=False).luck_adjusted.var()
            slower = (time.process_time() - began) / playing / fewer
            rows.append([f"`{name}`", size, f"{fewer:.0f} times fewer", f"{slower:.1f} times as much"])
    columns = ["Policy", "Prisoners", "Games needed", "CPU time needed"]
    return f"{table(columns, rows)}\nEach row is from {options.games:,} games."


def marks(options: argparse.Namespace) -> str:
    rows = []
    for name in ("heuristic", "pretrained"):
        for size in SIZES:
            parts: list[JudgedDecisions] = []
            each_decision(play(name, Settings(num_players=size), options.games), options.games, Expert(), parts.append)
            marked, regret = np.sum([(part.marked_cost.sum(), part.regret.sum()) for part in parts], axis=0)
            rows.append([f"`{name}`", size, *(f"{100 * total / options.games:.1f}" for total in (marked, regret))])
    columns = ["Policy", "Prisoners", "Cost of the marked mistakes", "Regret"]
    return f"{table(columns, rows)}\nEach row is from {options.games:,} games."


PARTS = {"castles": castles, "split": split, "marks": marks, "budget": budget, "savings": savings}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("part", choices=PARTS, help="which table")
    parser.add_argument("--games", type=int, default=1000, help="for each policy and castle or party size")
    parser.add_argument("--castles", type=int, default=5, help="how many to cut")
    parser.add_argument("--first-castle", type=int, default=100, help="its seed; those below 100 are for tuning")
    options = parser.parse_args()
    found = PARTS[options.part](options)
    if options.part == "budget":
        print(found)
    else:
        rewrite(DOCS / "expert.md", {options.part: found})


if __name__ == "__main__":
    main()
