"""Trains the teams of docs/team-tasks.md that are missing, measures them, and rewrites that page's tables."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from castle_agents import evaluate, prove, train
from castle_agents.benchmark.figures import adjusted_cell
from castle_agents.benchmark.proof import SAMPLED_GAMES, Proof
from castle_agents.experiments.config import load_config
from castle_agents.planning.solver.tasks import TASKS, TEAM_TASKS
from castle_env.games import Settings
from castle_env.turns.private.record import DEFAULT_SIGNALS
from scripts.pages.parts import DOCS, make_tables, rewrite, table

PAGE = DOCS / "team-tasks.md"
IMITATION = "task_imitate"
LEARNERS = {IMITATION: "Imitation", "task_regret": "MAPPO, regret reward", "task": "MAPPO, game's reward"}
SEEDS = {"tap_code": 3, "guardroom": 2}  # the tasks that the learners are compared on
FEWER_STEPS = {"tap_code": 100_000} | dict.fromkeys(("spoils", "pest_house", "bone_ladder", "long_night"), 200_000)


def steps_for(task: str) -> int:
    return FEWER_STEPS.get(task) or load_config(f"private/{IMITATION}").steps


def trained(runs: Path, config: str, task: str, signals: int, seed: int = 0) -> Path:
    """The folder of a finished run."""
    folder = runs / f"{task}-{signals}" / config / f"seed-{seed}"
    changes: dict[str, Any] = {"game.pack": task, "game.signals": signals, "seed": seed, "steps": steps_for(task)}
    train(f"private/{config}", folder, changes | ({} if signals else {"network.speaker": None}), resume=True)
    return folder


class Known(NamedTuple):
    """The best team that is known for one task and number of symbols."""

    win_probability: float
    name: str
    cell: str
    optimum: float


def exact_cell(proof: Proof) -> str:
    mark = "**" if proof.is_optimal else ""
    return f"{mark}{proof.win_probability:.2%}{mark}{' (estimated)' if proof.why_estimated else ''}"


def best_known(runs: Path, task: str, signals: int) -> Known:
    if TEAM_TASKS.get(task) == signals:
        name = "`proven`"
        team = "proven"
    else:
        teams: dict[str, Any] = {"Imitation": trained(runs, IMITATION, task, signals)}
        teams |= {f"`{name}`": name for name in ("heuristic", "apprentice")}
        report = evaluate(teams, env="private", pack=task, signals=signals, episodes=SAMPLED_GAMES, threads=1).report
        rates = [row["luck_adjusted"]["win_rate"] for row in report["policies"] if row["luck_adjusted"]]
        best = report["policies"][rates.index(max(rates))]
        name = best["name"]
        team = teams[name]
        if task not in TEAM_TASKS:  # items give a walk far more states
            return Known(max(rates), name, adjusted_cell(best), best["ceiling"] or 0)
    proof = prove(team, task, signals=signals)
    return Known(proof.win_probability, name, exact_cell(proof), proof.optimum)


def known(runs: Path) -> None:
    rows = []
    for task in {**TEAM_TASKS, **TASKS}:
        prisoners = Settings(pack=task).sizes[0]
        symbols = TEAM_TASKS.get(task, DEFAULT_SIGNALS)
        if prisoners == 1:
            continue
        silent = best_known(runs, task, 0)
        talking = best_known(runs, task, symbols) if symbols else silent
        if talking.win_probability <= silent.win_probability:  # a team may always ignore its symbols
            talking = silent._replace(name="The silent team")
        teams = talking.name, talking.cell, silent.name, silent.cell
        rows.append([f"`{task}`", prisoners, f"{silent.optimum:.2%}", symbols or "Any", *teams])
    headings = ["Task", "Prisoners", "Open optimum", "Symbols", "Best with them", "Wins", "Best in silence", "Wins"]
    note = (
        "A figure in bold is proven optimal. A figure with a 95% interval is the luck-adjusted win rate of "
        f"{SAMPLED_GAMES:,} games. The others are exact."
    )
    rewrite(PAGE, {"known": f"{table(headings, rows)}\n{note}"})


def learners(runs: Path) -> None:
    rows = []
    for task, seeds in SEEDS.items():
        cells = []
        for config in LEARNERS:
            proofs = [prove(trained(runs, config, task, TEAM_TASKS[task], seed)) for seed in range(seeds)]
            cells.append(", ".join(map(exact_cell, proofs)))
        rows.append([f"`{task}`", f"{steps_for(task):,}", f"{proofs[0].optimum:.2%}", *cells])
    note = "Each figure is the exact win probability of one seed. A figure in bold is proven optimal."
    rewrite(PAGE, {"learners": f"{table(['Task', 'Steps', 'Optimum', *LEARNERS.values()], rows)}\n{note}"})


if __name__ == "__main__":
    make_tables(__doc__, (known, learners), "runs/team-tasks")
