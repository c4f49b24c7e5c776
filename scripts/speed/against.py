"""Time one thing against another, in turns. It needs a quiet machine, unless it goes by CPU time."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Annotated, Any, NamedTuple

import typer
from typer import Argument, Option

from castle_agents.evaluation.threads import usable_cores
from scripts.speed import paired_loops

HERE = Path(__file__).resolve().parents[2]
STEPPING_ROUNDS = 41
BENCHMARK = "heuristic --env open --episodes 20000"
CONFIGS = {"quick": "open", "private/mappo": "private"}
FIRST_USES = (
    "benchmark heuristic random --episodes 10 --record {folder}",
    "benchmark search:2 --episodes 1",
    "benchmark expert --episodes 1",
    "solve guardroom",
    "replay {recording}",
    "balance guardroom --games 1000",
)

app = typer.Typer(help=__doc__, add_completion=False)
Rounds = Annotated[int, Option(min=1, help="How often each side judges or benchmarks.")]


class Side(NamedTuple):
    """A checkout's code."""

    tree: Path
    by_cpu_time: bool = False

    def variables(self, **more: str) -> dict[str, str]:
        """The environment in which Python imports this side's code."""
        return os.environ | {"PYTHONPATH": os.pathsep.join([str(self.tree), str(self.tree / "agents")]), **more}

    def castle(self, command: str, **variables: str) -> tuple[float, str]:
        """Run a `castle` command. Returns its seconds, start-up included, and its output."""
        words = [sys.executable, "-m", "castle_agents", *command.split()]
        clock = _cpu_time_of_commands if self.by_cpu_time else time.perf_counter
        began = clock()
        done = subprocess.run(words, env=self.variables(**variables), cwd=self.tree, input=b"", capture_output=True)
        if done.returncode:
            raise SystemExit(f"{self.tree}: castle {command}: {done.stderr.decode()}")
        return clock() - began, done.stdout.decode()


def _cpu_time_of_commands() -> float:
    used = os.times()
    return used.children_user + used.children_system


def _say(name: str, rates: list[list[float]], unit: str) -> None:
    """`rates` has a row for each round: the first side's, and the second's."""
    ratios = [first / second for first, second in rates]
    first, second = map(median, zip(*rates, strict=True))
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}, {len(ratios)} rounds"
    print(f"{name}: {median(ratios):.2f} times as fast ({spread}); {first:,.1f} and {second:,.1f} {unit}", flush=True)


def compare_loops(sides: list[Side], names: Iterable[str], rounds: int) -> None:
    """Each side keeps one process, and they take turns."""
    command = [sys.executable, "-P", paired_loops.__file__, "process_time" if sides[0].by_cpu_time else "perf_counter"]

    def rate(server: Any, name: str) -> float:
        print(name, file=server.stdin, flush=True)
        return float(server.stdout.readline())

    with ExitStack() as stack:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        servers = {
            side: stack.enter_context(subprocess.Popen(command, env=side.variables(), **pipes)) for side in sides
        }
        for name in names:
            rates = [[rate(servers[side], name) for side in sides] for _ in range(rounds)]
            _say(name, rates, "steps a second")


def compare_benchmarks(commands: list[tuple[Side, str]], rounds: int) -> None:
    """Whole commands, after one run of each that compiles. Both must win the same share of their games."""
    reports = [json.loads(side.castle(f"benchmark {arguments} --json")[1]) for side, arguments in commands]
    first, second = ([row["win_rate"] for row in report["policies"]] for report in reports)
    if first != second:
        raise SystemExit(f"the two benchmarks played different games: their win rates are {first} and {second}")
    rates = [[60 / side.castle(f"benchmark {arguments}")[0] for side, arguments in commands] for _ in range(rounds)]
    _say(f"castle benchmark {commands[0][1]}", rates, "commands a minute")


def compare_training(sides: list[Side], config: str, seeds: int, steps: int | None) -> None:
    """Each side trains its own config of that name, on the same env version, and benchmarks what it trained."""
    game = CONFIGS[config]
    version = paired_loops.OPEN if game == "open" else game
    rates: list[list[float]] = []
    for side in sides:
        with tempfile.TemporaryDirectory() as run:  # compiles
            side.castle(f"train {config} --out {run} --set game.version={version} --set steps=70000")
    for seed in range(seeds):
        rates.append([])
        for side in sides:
            keys = f"--set game.version={version} --set seed={seed}" + (f" --set steps={steps}" if steps else "")
            with tempfile.TemporaryDirectory() as run:
                seconds, _ = side.castle(f"train {config} --out {run} {keys}")
                silent = "--signals 0" if game == "private" else ""
                _, table = side.castle(f"benchmark {run} --env {game} {silent} --episodes 10000 --no-regret --json")
            (row,) = json.loads(table)["policies"]
            won = f"{row['win_rate']:.1%} ({row['ci_low']:.1%} to {row['ci_high']:.1%}) of 10,000 games"
            print(f"{side.tree}: {config}, seed {seed}, takes {seconds:.0f} s and wins {won}", flush=True)
            rates[-1].append(3600 / seconds)
    _say(f"castle train {config}", rates, "runs an hour")


def time_first_uses(side: Side) -> None:
    """Each command once, from an empty cache of compiled code."""
    seconds = 0.0
    with tempfile.TemporaryDirectory() as folder:
        for use in FIRST_USES:
            command = use.format(folder=folder, recording=min(Path(folder).glob("*.json"), default=""))
            seconds += side.castle(command, NUMBA_CACHE_DIR=f"{folder}/cache")[0]
    print(f"{side.tree}: the first uses take {seconds:.0f} s")


@app.command()
def checkout(
    other: Annotated[Path, Argument(exists=True, file_okay=False, resolve_path=True)],
    stepping: Annotated[bool, Option(help="Time the envs.")] = True,
    judging: Annotated[bool, Option(help="Time the expert, and a whole benchmark.")] = True,
    training: Annotated[bool, Option(help="Train `quick` and `private/mappo`.")] = False,
    compiling: Annotated[bool, Option(help="Time each command from an empty cache.")] = False,
    only: Annotated[str, Option(help="Time only the envs' loops whose names hold this.")] = "",
    cpu_time: Annotated[bool, Option(help="Go by CPU time, for a busy machine. Skips loops with threads.")] = False,
    rounds: Rounds = 3,
    seeds: Annotated[int, Option(min=1, help="How many runs of each config.")] = 1,
    steps: Annotated[int | None, Option(min=1, help="A run's length, in place of its config's.")] = None,
) -> None:
    """This checkout against another, such as one made by `git worktree add ../before COMMIT`."""
    if other == HERE or not (other / "castle_env").is_dir():
        raise typer.BadParameter(f"{other} is not another checkout of this project")
    # A thread that waits for another spins, and CPU time would count that as work.
    loops = [name for name in paired_loops.STEPPING if only in name and not (cpu_time and "threads" in name)]
    if not loops:
        raise typer.BadParameter(f"--only {only} leaves none of these loops: {'; '.join(paired_loops.STEPPING)}")
    sides = [Side(tree, by_cpu_time=cpu_time) for tree in (HERE, other)]
    if stepping:
        compare_loops(sides, loops, STEPPING_ROUNDS)
    if judging:
        compare_loops(sides, paired_loops.JUDGING, rounds)
        compare_benchmarks([(side, BENCHMARK) for side in sides], rounds)
    if training:
        for config in CONFIGS:
            compare_training(sides, config, seeds, steps)
    if compiling:
        for side in sides:
            time_first_uses(side)


@app.command()
def threads(
    arguments: Annotated[str, Argument(help="Those of `castle benchmark`.")] = "expert --episodes 2000",
    rounds: Rounds = 3,
) -> None:
    """A benchmark with a thread for each core, against one thread."""
    compare_benchmarks([(Side(HERE), f"{arguments} --threads {count}") for count in (usable_cores(), 1)], rounds)


if __name__ == "__main__":
    app()
