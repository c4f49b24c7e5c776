"""Play at random over all party sizes, checking every invariant at every step, and that memory stays flat."""

import argparse
import sys
import tracemalloc

import numpy as np
from rich.console import Console
from rich.progress import Progress

from castle_env import CastleError
from castle_env.envs.vector import DarkCastleVectorEnv
from scripts.checks.invariants import check, random_actions

ENVS = 2048
WARM_UP = 50_000  # steps after which memory must stop growing
ALLOWED_GROWTH = 16 << 20


def peak_memory() -> int:
    """In bytes: the process's, or what Python allocated where the system does not say."""
    if sys.platform == "win32":
        tracemalloc.start()
        return tracemalloc.get_traced_memory()[1]
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def soak(steps: int, pack: str, seed: int) -> None:
    envs = DarkCastleVectorEnv(ENVS, pack=pack, num_players=[1, 2, 3, 4], strict=True)
    _, info = envs.reset(seed=seed)
    generator = np.random.default_rng(seed)
    games = np.zeros(5, int)  # by party size
    played = wins = settled = 0
    finished = np.zeros(ENVS, bool)
    console = Console(stderr=True)
    with Progress(console=console, disable=not console.is_terminal) as progress:
        task = progress.add_task("Playing", total=steps)
        while played < steps:
            is_warming_up = played < WARM_UP
            played += ENVS - int(finished.sum())  # a finished game spends this step on its next deal
            observations, _, finished, _, info = envs.step(random_actions(info["action_mask"], generator))
            check(envs.batch, observations, info["action_mask"])
            games += np.bincount(envs.batch.games["size"][finished], minlength=len(games))
            wins += int(info["is_success"].sum())
            settled = peak_memory() if is_warming_up else settled
            progress.update(task, completed=played)
    growth = peak_memory() - settled
    print(f"{pack}: {played:,} decisions, no broken invariant")
    print(f"{games.sum():,} games ({', '.join(f'{count:,}' for count in games[1:])} by party size), {wins:,} won")
    print(f"peak memory {settled / 2**20:.1f} MiB after warming up, and {growth / 2**20:.1f} MiB more at the end")
    if growth > ALLOWED_GROWTH:
        sys.exit("memory is not flat")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=lambda text: int(float(text)), default=2_000_000, help="such as 1e8")
    parser.add_argument("--pack", action="append", help="default: standard and undercroft, which has the rarer keys")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    try:
        for pack in (packs := arguments.pack or ["standard", "undercroft"]):
            soak(arguments.steps // len(packs), pack, arguments.seed)
    except CastleError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
