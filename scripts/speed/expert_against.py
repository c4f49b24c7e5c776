"""Time this checkout's expert against another's, such as one made by `git worktree add ../before COMMIT`.

Both price every decision of the same games of `pretrained`, a step of the whole batch at a time, as a teacher would.
They take turns, each in a process of its own and on one core, and are timed by CPU time.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any

HERE = Path(__file__).resolve().parents[2]
SIZES = 2, 3, 4
SEED = 24


def _decisions(size: int, games: int) -> list[Any]:
    """The positions of so many whole games, in a batch for each step."""
    import gymnasium
    import numpy as np

    import castle_agents

    envs, policy = (
        gymnasium.make_vec("castle_env:DarkCastle-v0", games, num_players=size),
        castle_agents.load("pretrained"),
    )
    (observations, info), is_live, steps = envs.reset(seed=SEED), np.ones(games, bool), []
    while is_live.any():
        steps.append(envs.unwrapped.positions()[is_live])  # type: ignore[attr-defined]
        observations, _, terminated, truncated, info = envs.step(policy.act(observations, info["action_mask"]))
        is_live &= ~(terminated | truncated)
    return steps


def _serve(games: int) -> None:
    """Answer each party size with the decisions priced a second."""
    from castle_agents.planning.expert import Expert

    steps = {size: _decisions(size, games) for size in SIZES}
    for line in sys.stdin:
        batches, expert = steps[int(line)], Expert()  # a new one remembers nothing of the round before
        expert.action_values(batches[0][:1])
        began = time.process_time()
        for batch in batches:
            expert.action_values(batch)
        print(sum(map(len, batches)) / (time.process_time() - began), flush=True)


def _server(tree: Path, games: int) -> subprocess.Popen[str]:
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(tree), str(tree / "agents")]), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-P", __file__, str(tree), "--games", str(games), "--serve"]
    return subprocess.Popen(command, cwd=tree, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _rate(server: subprocess.Popen[str], size: int) -> float:
    assert server.stdin and server.stdout
    print(size, file=server.stdin, flush=True)
    return float(server.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("other", type=Path, help="the other checkout")
    parser.add_argument("--games", type=int, default=128, help="for each party size")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        return _serve(options.games)
    if not (options.other / "castle_env").is_dir():
        parser.error(f"{options.other} is no checkout of this project")
    with ExitStack() as stack:
        servers = [stack.enter_context(_server(tree, options.games)) for tree in (options.other.resolve(), HERE)]
        print("| Prisoners | Decisions a second, before | Now | Ratio (least to most) |\n| --- | --- | --- | --- |")
        for size in SIZES:
            rounds = [[_rate(server, size) for server in servers] for _ in range(options.rounds)]
            (before, now), ratios = map(median, zip(*rounds, strict=True)), [new / old for old, new in rounds]
            ratio = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
            print(f"| {size} | {before:,.0f} | {now:,.0f} | {ratio} |", flush=True)
    return None


if __name__ == "__main__":
    main()
