"""Solves each task of the ladder, and rewrites the tables in docs/solved-tasks.md."""

import sys

import numpy as np

from castle_agents.evaluation.statistics import share_of
from castle_agents.planning.playouts import play_out
from castle_agents.planning.solver import solve
from castle_agents.planning.solver.kinds import KINDS
from castle_agents.planning.solver.tasks import TASKS
from castle_agents.reports.tables import percent
from castle_env.games import Batch, Settings
from scripts.pages.parts import DOCS, rewrite, table

GAMES, SEED = 100_000, 0
COLUMNS = ("Task", "Prisoners", "Cards", "States", "Optimum", "`heuristic` wins", "`random` wins")


def task_rows(task: str) -> tuple[list[str], list[str]]:
    """Its row in the table of win rates, and in the table of what each kind of decision is worth."""
    solution = solve(task, progress=True)
    best = solution.win_probability
    falls = {kind: f"{100 * (best - solution.win_probability_at_random(kind)):.1f}" for kind in TASKS[task]}
    batch = Batch(Settings(pack=task), GAMES)
    batch.deal(SEED, 0, np.arange(GAMES))
    heuristic = share_of(play_out(batch))
    wins = [
        f"`{task}`",
        str(len(solution.characters)),
        str(batch.games["length"][0]),
        f"{solution.states:,}",
        f"{best:.2%}",
        percent(*heuristic[:3]),
        f"{solution.win_probability_at_random(*KINDS):.2%}",
    ]
    return wins, [f"`{task}`", *(falls.get(kind, "") for kind in KINDS)]


def ladder() -> dict[str, str]:
    rows = []
    for task in TASKS:
        print(task, file=sys.stderr, flush=True)
        rows.append(task_rows(task))
    note = f"The heuristic played {GAMES:,} games of each, and has a 95% interval. The other figures are exact.\n"
    wins, falls = zip(*rows, strict=True)
    return {"ladder": f"{table(COLUMNS, wins)}\n{note}", "skills": table(["Task", *map(str.capitalize, KINDS)], falls)}


if __name__ == "__main__":
    rewrite(DOCS / "solved-tasks.md", ladder())
