"""Runs the speed benchmark, and words it as Markdown."""

from __future__ import annotations

import os
import platform
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from castle_env import dark_castle_private_v0, dark_castle_v1
from castle_env.games import Batch, Settings
from scripts.pages.parts import table
from scripts.speed import loops, peers
from scripts.speed.startup import startup_seconds
from scripts.speed.timing import Loop, Spread, rates, spread

SMALL, LARGE = 1024, 16_384
AEC, TICTACTOE, HANABI = "AEC env", "PettingZoo tictactoe", "OpenSpiel Hanabi"
PARALLEL, CLONE, CHILD = "Parallel env", "`env.clone()`", "`position.child()`"
PGX, TENFOLD = "Pgx Connect Four, 1,024 games", "Vector env, 1,024 games, ten times the cards"
ONE_THREAD = {games: f"Vector env, {games:,} games" for games in (SMALL, LARGE)}
TWO_THREADS = {games: f"Vector env, {games:,} games, 2 threads" for games in (SMALL, LARGE)}
FLOOR = {games: f"Only writing an array, {games:,} games" for games in (SMALL, LARGE)}
PRIVATE = "Every seat at once, private, 1,024 games"
ALL_SEATS = {"Every seat at once, open, 1,024 games": dark_castle_v1, PRIVATE: dark_castle_private_v0}
JAXMARL: dict[str, Callable[[], Loop]] = {
    "JaxMARL Hanabi, 1,024 games": partial(peers.jaxmarl_game, "hanabi", SMALL, num_agents=3),
    "JaxMARL Overcooked, 1,024 games": partial(peers.jaxmarl_game, "overcooked", SMALL),
}
PEERS: dict[str, Callable[[], Loop]] = {
    TICTACTOE: peers.tictactoe,
    "PettingZoo Hanabi": peers.pettingzoo_hanabi,
    HANABI: peers.openspiel_hanabi,
    PGX: partial(peers.pgx_connect_four, SMALL),
    **JAXMARL,
}
# A peer is compared only with a loop of ours that steps as many games at once.
PEER_RATIOS = (
    (AEC, TICTACTOE),
    (AEC, HANABI),
    *((PRIVATE, name) for name in JAXMARL),
    (ONE_THREAD[SMALL], PGX),
    (TWO_THREADS[SMALL], PGX),
)
OWN_RATIOS = (
    (PARALLEL, AEC),
    (AEC, CLONE),
    (AEC, CHILD),
    (FLOOR[SMALL], TWO_THREADS[SMALL]),
    (FLOOR[LARGE], TWO_THREADS[LARGE]),
    (ONE_THREAD[SMALL], ONE_THREAD[LARGE]),
    (FLOOR[SMALL], FLOOR[LARGE]),
    (TENFOLD, ONE_THREAD[SMALL]),
)


def report(
    *, with_peers: bool, with_training: bool, with_startup: bool, with_pool: bool, rounds: int, seconds: float
) -> Iterator[str]:
    yield f"The machine: {describe_machine()}"
    yield f"Each figure is the median of {rounds} rounds of {seconds:g} s, with the lowest and the highest in brackets."
    measured = rates(_our_loops() | (dict(_installed_peers()) if with_peers else {}), rounds, seconds)
    if ratios := _ratios(measured, PEER_RATIOS):
        yield "### Beside other environments"
        yield _table(("Ours", "The other", "How many times as fast ours is"), ratios)
    yield "### Steps a second"
    yield _table(("Loop", "Steps a second"), [(name, shown(spread(each), ",.0f")) for name, each in measured.items()])
    yield _table(("First loop", "Second loop", "How many times as fast the first is"), _ratios(measured, OWN_RATIOS))
    yield "### Whole games"
    games = rates({policy: loops.whole_games(policy) for policy in ("random", "heuristic")}, rounds, seconds)
    rows = [(f"`{policy}`", shown(spread(each), ",.0f")) for policy, each in games.items()]
    yield _table(("Policy, in compiled code on one thread", "Games a second"), rows)
    yield f"A game takes {Batch(Settings(), 1).episodes.itemsize} bytes in a batch."
    if with_pool:
        yield "### A pool"
        # In a new process, which has loaded no pack and freed no memory.
        command = [sys.executable, "-m", "scripts.speed.pool", f"--rounds={rounds}", f"--seconds={seconds}"]
        yield subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.rstrip()
    if with_training:
        yield "### Training"
        yield _training()
    if with_startup:
        yield "### Start-up"
        yield _table(("Start-up", "Seconds"), [(name, shown(s, ".2f")) for name, s in startup_seconds(rounds).items()])


def _ratios(measured: dict[str, list[float]], pairs: Iterable[tuple[str, str]]) -> list[tuple[str, str, str]]:
    """Taken round by round, since the machine's load changes between rounds."""
    return [
        (first, second, shown(spread([a / b for a, b in zip(measured[first], measured[second], strict=True)]), ".2f"))
        for first, second in pairs
        if second in measured
    ]


def _our_loops() -> dict[str, Loop]:
    ours = {AEC: loops.our_aec(), PARALLEL: loops.parallel(), "Gymnasium env": loops.team()}
    ours |= {CLONE: loops.copies(of_position=False), CHILD: loops.copies(of_position=True)}
    for games in (SMALL, LARGE):
        ours |= {ONE_THREAD[games]: loops.vector(games), TWO_THREADS[games]: loops.vector(games, 2)}
        ours[FLOOR[games]] = loops.floor(games)
    ours |= {name: loops.multi_agent(game, SMALL) for name, game in ALL_SEATS.items()}
    return ours | {TENFOLD: loops.vector(SMALL, pack=loops.tenfold_pack())}


def _installed_peers() -> Iterator[tuple[str, Loop]]:
    for name, make in PEERS.items():
        try:
            yield name, make()
        except ImportError as error:
            print(f"{name} is left out ({error}); the `peers` extra installs it.", file=sys.stderr)


def _training() -> str:
    from scripts.speed.training import rollout_speeds, training_profile

    profile, rollouts = training_profile(), rollout_speeds()
    rows = [
        ("`ppo`", "Steps a second, including the updates", f"{profile['steps_per_second']:,.0f}"),
        ("`ppo`", "Share of the time in the env", f"{profile['env']:.1%}"),
        ("`ppo`", "Share of the time choosing actions", f"{profile['acting']:.1%}"),
        ("`ppo`", "Share of the time in updates", f"{profile['learning']:.1%}"),
        ("`quick`", "Steps a second while collecting a rollout", f"{rollouts['ours']:,.0f}"),
        ("`quick`", "The same, for stock MaskablePPO on a `DummyVecEnv`", f"{rollouts['stock']:,.0f}"),
        ("`quick`", "How many times as fast as stock", f"{rollouts['ratio']:.1f}"),
    ]
    return _table(("Config", "What is measured", "Result"), rows)


def describe_machine() -> str:
    cpu_info = Path("/proc/cpuinfo")
    lines = cpu_info.read_text(encoding="utf-8").splitlines() if cpu_info.exists() else []
    cpu = next((line.partition(":")[2].strip() for line in lines if "model name" in line), platform.processor())
    versions = [f"Python {platform.python_version()}"]
    for package in ("numba", "pettingzoo", "open_spiel", "pgx", "jaxmarl", "jax", "torch"):
        try:
            versions.append(f"{package} {version(package)}")
        except PackageNotFoundError:
            continue
    return f"{cpu}, {os.cpu_count()} cores, {platform.system()}; {', '.join(versions)}."


def shown(values: Spread, style: str) -> str:
    """The median, with the range in brackets."""
    middle = f"{values.median:{style}}"
    return middle if values.low == values.high else f"{middle} ({values.low:{style}} to {values.high:{style}})"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return table(header, rows).rstrip()
