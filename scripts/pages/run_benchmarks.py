"""Plays the benchmarks behind docs/results.md, and writes each to results/NAME.json."""

from __future__ import annotations

import argparse
import json
import os
import platform
import shlex
import subprocess
import sys
import time
from pathlib import Path

from castle_agents.planning.solver.tasks import TASKS
from castle_env.files import write_atomically

ROOT = Path(__file__).parents[2]
# Regret is far less noisy than wins, and cross-play has many teams, so these play a share of the games.
SMALLER = 4


def plan(options: argparse.Namespace) -> dict[str, list[str]]:
    """The arguments of `castle benchmark` for each file. The planners are slow, so they have files of their own."""

    def command(agents: dict[str, str], *rest: str, episodes: int = options.episodes) -> list[str]:
        wanted = [spec for name, spec in agents.items() if name not in options.without]
        return [*wanted, *rest, "--episodes", str(episodes)]

    trained = {"pretrained": "pretrained", "ppo": f"ppo={options.ppo}"}
    fewer = max(1, options.episodes // SMALLER)
    commands = {}
    for pack in ("standard", "unseen"):
        game = "--pack", pack, "--players", "2,3,4"
        commands[pack] = command(trained, "heuristic", "random", *game)
        if "search" not in options.without:
            episodes = min(options.search_episodes, options.episodes)
            commands[f"{pack}-search"] = command({}, options.search, "heuristic", *game, episodes=episodes)
    game = "--pack", "undercroft", "--players", "2,3,4"
    commands["undercroft"] = command({"pretrained": "pretrained"}, "heuristic", "random", *game)
    if planners := {name: name for name in ("search", "expert") if name not in options.without}:
        episodes = min(options.search_episodes, options.episodes)
        commands["undercroft-planners"] = command(planners, "heuristic", *game, episodes=episodes)
    for pack in ("standard", "unseen", "undercroft") if "apprentice" not in options.without else ():
        commands[f"{pack}-apprentice"] = command({}, "apprentice", "heuristic", "--pack", pack, "--players", "2,3,4")
    if "expert" not in options.without:
        judged = "expert", "--judge", "expert", "--players", "2,3,4"
        policies = {"heuristic": "heuristic", "pretrained": "pretrained"}
        commands["standard-expert"] = command(
            policies, *judged, episodes=min(options.expert_episodes, options.episodes)
        )
    commands["cross-play"] = command(trained, "heuristic", "random", "--cross-play", "--players", "2", episodes=fewer)
    for task in TASKS:
        ppo = {"ppo": f"ppo={options.task_runs}/{task}"}
        commands[f"task-{task}"] = command(ppo, "heuristic", "random", "--pack", task, episodes=fewer)
    return commands


def run(arguments: list[str], path: Path) -> bool:
    command = ["benchmark", *arguments, "--json"]
    print(f"{path}: castle {shlex.join(command)}", file=sys.stderr)
    began = time.monotonic()
    done = subprocess.run([sys.executable, "-m", "castle_agents", *command], stdout=subprocess.PIPE, check=False)
    if done.returncode:
        return False
    made = {
        "command": f"castle {shlex.join(command)}",
        "seconds": round(time.monotonic() - began),
        "machine": f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}",
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, (json.dumps(made | json.loads(done.stdout)) + "\n").encode())
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="which files to make; `tasks` is every task's")
    parser.add_argument("--ppo", default="runs/ppo", metavar="DIR", help="the seeds' runs of configs/ppo.yaml")
    parser.add_argument("--task-runs", default="runs/tasks", metavar="DIR", help="holds a run named after each task")
    parser.add_argument("--episodes", type=int, default=20_000, help="games for each policy and party size")
    parser.add_argument("--search", default="search", metavar="SPEC", help="such as search:200")
    parser.add_argument("--search-episodes", type=int, default=1000, metavar="N", help="the most that search plays")
    parser.add_argument("--expert-episodes", type=int, default=1000, metavar="N", help="the most that expert plays")
    optional = ["pretrained", "apprentice", "ppo", "search", "expert"]
    parser.add_argument("--without", action="append", default=[], choices=optional)
    parser.add_argument("--out", type=Path, default=ROOT / "results", metavar="DIR", help="where the files go")
    options = parser.parse_args()
    commands = plan(options)
    if unknown := set(options.names) - {*commands, "tasks"}:
        parser.error(f"there is no benchmark {min(unknown)!r}; the names are tasks, {', '.join(commands)}")
    names = set(options.names or commands) | {f"task-{task}" for task in TASKS if "tasks" in options.names}
    failed = [name for name in commands if name in names and not run(commands[name], options.out / f"{name}.json")]
    if failed:
        parser.exit(2, f"error: these failed, and their files are as they were: {', '.join(failed)}\n")


if __name__ == "__main__":
    main()
