"""Runs the speed benchmark, and words it as Markdown."""

from __future__ import annotations

import os
import platform
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from castle_env import dark_castle_private_v0, dark_castle_v0
from castle_env.games import Batch, Settings
from scripts.pages.parts import table
from scripts.speed import loops, peers
from scripts.speed.startup import startup_seconds
from scripts.speed.timing import Loop, Spread, rates, spread

SMALL, LARGE = 1024, 16_384
AEC, TICTACTOE, HANABI = "AEC", "PettingZoo tictactoe", "OpenSpiel Hanabi"
PARALLEL, CLONE, CHILD = "Parallel", "`env.clone()`", "`position.child()`"
PGX, TENFOLD = "Pgx connect_four 1,024", "Vector 1,024, tenfold pack"
ONE_THREAD = {games: f"Vector {games:,}" for games in (SMALL, LARGE)}
TWO_THREADS = {games: f"Vector {games:,}, 2 threads" for games in (SMALL, LARGE)}
FLOOR = {games: f"Floor {games:,}" for games in (SMALL, LARGE)}
PRIVATE = "Multi-agent 1,024, private"
ALL_SEATS = {"Multi-agent 1,024, open": dark_castle_v0, PRIVATE: dark_castle_private_v0}
JAXMARL: dict[str, Callable[[], Loop]] = {
    "JaxMARL Hanabi 1,024": partial(peers.jaxmarl_game, "hanabi", SMALL, num_agents=3),
    "JaxMARL Overcooked 1,024": partial(peers.jaxmarl_game, "overcooked", SMALL),
}
PEERS: dict[str, Callable[[], Loop]] = {
    TICTACTOE: peers.tictactoe,
    "PettingZoo Hanabi": peers.pettingzoo_hanabi,
    HANABI: peers.openspiel_hanabi,
    PGX: partial(peers.pgx_connect_four, SMALL),
    **JAXMARL,
}
RATIOS = (
    (AEC, TICTACTOE),
    (AEC, HANABI),
    (PARALLEL, AEC),
    (AEC, CLONE),
    (AEC, CHILD),
    (ONE_THREAD[SMALL], TICTACTOE),
    *((name, TICTACTOE) for name in ALL_SEATS),
    *((PRIVATE, name) for name in JAXMARL),
    (ONE_THREAD[SMALL], PGX),
    (TWO_THREADS[SMALL], PGX),
    (FLOOR[SMALL], TWO_THREADS[SMALL]),
    (FLOOR[LARGE], TWO_THREADS[LARGE]),
    (ONE_THREAD[SMALL], ONE_THREAD[LARGE]),
    (FLOOR[SMALL], FLOOR[LARGE]),
    (TENFOLD, ONE_THREAD[SMALL]),
)


def report(*, with_peers: bool, with_training: bool, with_startup: bool, rounds: int, seconds: float) -> Iterator[str]:
    yield f"{_machine()} Medians of {rounds} interleaved rounds of {seconds:g} s, with the lowest and highest."
    measured = rates(_our_loops() | (dict(_installed_peers()) if with_peers else {}), rounds, seconds)
    yield _table(("Loop", "Steps a second"), [(name, _shown(spread(each), ",.0f")) for name, each in measured.items()])
    ratios = [
        (first, second, _shown(spread([a / b for a, b in zip(measured[first], measured[second], strict=True)]), ".2f"))
        for first, second in RATIOS
        if second in measured
    ]
    yield _table(("This", "Against this", "Times as fast, round by round"), ratios)
    games = rates({policy: loops.whole_games(policy) for policy in ("random", "heuristic")}, rounds, seconds)
    rows = [(f"`{policy}`", _shown(spread(each), ",.0f")) for policy, each in games.items()]
    yield _table(("Compiled playouts, 1 thread", "Whole games a second"), rows)
    yield f"A game takes {Batch(Settings(), 1).episodes.itemsize} bytes in a batch."
    if with_training:
        yield _training()
    if with_startup:
        yield _table(("Start-up", "Seconds"), [(name, _shown(s, ".2f")) for name, s in startup_seconds(rounds).items()])


def _our_loops() -> dict[str, Loop]:
    ours = {AEC: loops.our_aec(), PARALLEL: loops.parallel(), "Gymnasium": loops.team()}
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
        ("`ppo`: steps a second, whole loop", f"{profile['steps_per_second']:,.0f}"),
        ("`ppo`: time in env, acting, learning", ", ".join(f"{profile[p]:.1%}" for p in ("env", "acting", "learning"))),
        ("`quick`: rollout steps a second", f"{rollouts['ours']:,.0f}"),
        ("`quick`: the same by stock MaskablePPO on a `DummyVecEnv`", f"{rollouts['stock']:,.0f}"),
        ("`quick`: times as fast as stock", f"{rollouts['ratio']:.1f}"),
    ]
    return _table(("Training", "Figure"), rows)


def _machine() -> str:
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


def _shown(values: Spread, style: str) -> str:
    middle = f"{values.median:{style}}"
    return middle if values.low == values.high else f"{middle} ({values.low:{style}} to {values.high:{style}})"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return table(header, rows).rstrip()
