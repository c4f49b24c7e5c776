"""Time this checkout against another, such as one made by `git worktree add ../before COMMIT`.

It uses the public API alone, and runs itself in a process for each checkout.
"""

from __future__ import annotations

import csv
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median, quantiles
from typing import Annotated, Any

import typer

HERE = Path(__file__).resolve().parents[2]
ROUNDS, SECONDS = 41, 0.1
LOOPS = (
    "AEC",
    "Parallel",
    "clone",
    "Vector 1,024",
    "Vector 1,024, 2 threads",
    "Vector 16,384, 2 threads",
    "Multi-agent 1,024, private",
)
FIRST_USES = (
    "benchmark heuristic random --episodes 10 --record {folder}",
    "benchmark search:2 --episodes 1",
    "benchmark expert --episodes 1",
    "solve guardroom",
    "replay {recording}",
    "balance guardroom --games 1000",
)


def _variables(tree: Path, **more: str) -> dict[str, str]:
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(tree), str(tree / "agents")]), **more}


def run_castle(tree: Path, command: str, **variables: str) -> subprocess.CompletedProcess[str]:
    """Run a `castle` command with one checkout's code, and these environment variables."""
    words = [sys.executable, "-m", "castle_agents", *command.split()]
    return subprocess.run(words, cwd=tree, env=_variables(tree, **variables), input="", capture_output=True, text=True)


def _loop(name: str) -> Callable[[], Any]:
    import gymnasium
    import numpy as np

    from castle_env import dark_castle_private_v0, dark_castle_v0

    if name.startswith("Multi-agent"):
        teams = dark_castle_private_v0.vector_env(1024)
        generator, views, answers = np.random.default_rng(0), teams.reset(seed=0)[0], []
        for _ in range(60):
            answers.append((views["action_mask"] * (1 + generator.random(views["action_mask"].shape))).argmax(axis=2))
            views = teams.step(answers[-1])[0]
        return lambda: (teams.reset(seed=0), [teams.step(each) and None for each in answers])
    if name.startswith("Vector"):
        games, threads = (16_384 if "16" in name else 1024), 1 + ("threads" in name)
        envs = gymnasium.make_vec("castle_env:DarkCastle-v0", games, num_threads=threads, autoreset_mode="SameStep")
        # The actions are picked beforehand, so that only the env is timed.
        generator, masks, actions = np.random.default_rng(0), envs.reset(seed=0)[1]["action_mask"], []
        for _ in range(100_000 // games + 30):
            actions.append((masks * (1 + generator.random(masks.shape))).argmax(axis=1))
            masks = envs.step(actions[-1])[4]["action_mask"]
        return lambda: (envs.reset(seed=0), [envs.step(each) and None for each in actions])
    env: Any = dark_castle_v0.parallel_env() if name == "Parallel" else dark_castle_v0.env()
    env.reset(seed=0)

    def play() -> None:
        views = env.reset(seed=0)
        while env.agents:
            if name == "Parallel":
                views = env.step({agent: seen["action_mask"].argmax() for agent, seen in views[0].items()})
            else:
                seen, _, over, *_ = env.last()
                env.step(None if over else seen["action_mask"].argmax())

    return env.clone if name == "clone" else play


def _serve() -> None:
    """Answer each loop's name with its rate."""
    loops: dict[str, Callable[[], Any]] = {}
    for name in map(str.strip, sys.stdin):
        if name not in loops:
            loops[name] = _loop(name)
        loops[name]()
        calls, began = 0, time.perf_counter()
        while time.perf_counter() - began < SECONDS:
            loops[name]()
            calls += 1
        print(calls / (time.perf_counter() - began), flush=True)


def compare_steps(trees: tuple[Path, Path]) -> None:
    command, pipe = [sys.executable, "-P", __file__, "--serve"], subprocess.PIPE
    servers: list[Any] = [
        subprocess.Popen(command, env=_variables(t), stdin=pipe, stdout=pipe, text=True) for t in trees
    ]

    def rate(server: Any, name: str) -> float:
        print(name, file=server.stdin, flush=True)
        return float(server.stdout.readline())

    for name in LOOPS:
        low, middle, high = quantiles(rate(servers[0], name) / rate(servers[1], name) for _ in range(ROUNDS))
        print(f"{name}: {middle:.2f} times as fast (quartiles {low:.2f} to {high:.2f}, {ROUNDS} rounds)", flush=True)
    for server in servers:
        server.communicate()


def time_first_uses(tree: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        began = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        for use in FIRST_USES:
            command = use.format(folder=folder, recording=min(Path(folder).glob("*.json"), default=""))
            if run_castle(tree, command, NUMBA_CACHE_DIR=f"{folder}/cache").returncode:
                print(f"{tree}: cannot {use}")
        print(f"{tree}: first uses take {sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - began:.0f} s of CPU")


def time_training(tree: Path) -> None:
    """`quick`'s seconds to its first evaluation at the heuristic's rate, and where it ends."""
    crossings = []
    for seed in range(3):
        with tempfile.TemporaryDirectory() as folder:
            often = "--set evaluation.every=1000000 --set evaluation.episodes=4000"
            run_castle(tree, f"train quick --out {folder}/run --set seed={seed} {often}").check_returncode()
            report = run_castle(tree, f"benchmark heuristic {folder}/run --episodes 20000 --json").stdout
            heuristic, agent = json.loads(report)["policies"]
            rows = list(csv.DictReader(Path(folder, "run", "progress.csv").read_text("utf-8").splitlines()))
        reached = (float(row["seconds"]) for row in rows if float(row["win_rate"]) >= heuristic["win_rate"])
        crossings.append(next(reached, float("inf")))
        ended = (
            f"ends after {float(rows[-1]['seconds']):.0f} s, {agent['difference']} from the heuristic in 20,000 games"
        )
        print(f"{tree}, seed {seed}: reaches it after {crossings[-1]:.0f} s; {ended}", flush=True)
    print(f"{tree}: median {median(crossings):.0f} s")


def main(
    other: Annotated[Path, typer.Argument(exists=True, file_okay=False, resolve_path=True)],
    steps: Annotated[bool, typer.Option(help="Time the envs, in turn.")] = True,
    compiling: Annotated[bool, typer.Option("--compiling", help="Time each command from an empty cache.")] = False,
    training: Annotated[bool, typer.Option("--training", help="Train `quick` with three seeds.")] = False,
) -> None:
    if steps:
        compare_steps((HERE, other))
    for measure in [time_first_uses] * compiling + [time_training] * training:
        for tree in (HERE, other):
            measure(tree)


if __name__ == "__main__":
    _serve() if sys.argv[1:] == ["--serve"] else typer.run(main)
