"""Tune the heuristic's weights, and write them to the file that it reads.

The score is the win rate on the standard pack, less the mean regret on the solved tasks. `--rounds 0` only shows
the regret by kind of decision.
"""

from typing import Annotated

import numpy as np
import typer
import yaml
from numpy.typing import NDArray

from castle_agents.planning.playouts import play_out
from castle_agents.planning.solver import Solver
from castle_agents.planning.solver.kinds import KIND_OF_PHASE, KINDS
from castle_agents.planning.solver.tasks import TASKS
from castle_agents.policies.heuristic import HeuristicPolicy, weights
from castle_env.games import ObservedBatch, Settings
from castle_env.versions import V0
from scripts.tuning.evolution import evolve

PAIRS, STANDARD_GAMES, TASK_GAMES = 12, 2400, 120
SPREAD, STEP = 0.35, 0.12  # in units of each weight's own size
MAY_BE_NEGATIVE = ("for_weak", "for_strong")


def dealt(settings: Settings, games: int, seed: int) -> ObservedBatch:
    batch = ObservedBatch(V0, settings, games)
    batch.deal(seed, 0, np.arange(games))
    return batch


def regret_by_kind(trial: dict[str, float], batch: ObservedBatch, solver: Solver) -> NDArray[np.float64]:
    policy, regret, games = HeuristicPolicy(trial), np.zeros(len(KINDS)), len(batch)
    while len(batch):
        views, values = batch.observe(), solver.action_values(batch)
        actions = policy.act(views.observations, views.masks)
        given_up = np.nanmax(values, axis=1) - values[np.arange(len(batch)), actions]
        regret += np.bincount(KIND_OF_PHASE[batch.games["phase"]], given_up, len(KINDS))
        batch.step(actions)
        batch = batch.select(~batch.finished)
    return regret / games


def main(rounds: Annotated[int, typer.Option(min=0)] = 40, seed: int = 0) -> None:
    solver, random = Solver(), np.random.default_rng(seed)
    standard, tasks = Settings(num_players=[2, 3, 4]), [Settings(pack=task) for task in TASKS]
    start = weights.tuned_weights()

    def moved(offsets: NDArray[np.float64]) -> dict[str, float]:
        return {
            name: float(f"{value + offset if name.startswith(MAY_BE_NEGATIVE) else value * np.exp(offset):.3g}")
            for (name, value), offset in zip(start.items(), offsets, strict=True)
        }

    def score(offsets: NDArray[np.float64], games_seed: int) -> float:
        trial = moved(offsets)
        wins = play_out(dealt(standard, STANDARD_GAMES, games_seed), weights=trial).mean()
        return wins - np.mean([regret_by_kind(trial, dealt(t, TASK_GAMES, games_seed), solver).sum() for t in tasks])

    centre = evolve(score, len(start), random, rounds=rounds, pairs=PAIRS, spread=SPREAD, step=STEP)
    if rounds:
        text = yaml.safe_dump({"format": 1, "weights": moved(centre)}, sort_keys=False)
        weights.FILE.write_text(text, encoding="utf-8")
    print(f"{'regret, in points':20}", *(f"{kind:>9}" for kind in KINDS))
    for name, task in zip(TASKS, tasks, strict=True):
        regret = regret_by_kind(moved(centre), dealt(task, 2000, seed), solver)
        print(f"{name:20}", *(f"{100 * points:9.2f}" for points in regret))


if __name__ == "__main__":
    typer.run(main)
