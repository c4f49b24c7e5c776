"""Times the private game beside PufferLib's RWARE, with four agents each, on one core and by CPU time."""

from __future__ import annotations

import importlib.util
import os
import sys
import time
from importlib.machinery import EXTENSION_SUFFIXES
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from castle_env import dark_castle_private_v0
from castle_env.compiler.decorators import kernel
from castle_env.engine.streams import below, mix
from castle_env.versions import PRIVATE_V0
from scripts.pages.parts import DOCS, rewrite, table
from scripts.speed.loops import AskedSeats, multi_agent
from scripts.speed.report import describe_machine, shown
from scripts.speed.timing import Loop, rates, spread

AGENTS = 4
RWARE = "PufferLib RWARE"
EVERYTHING = "Every seat's view, and the state"
_RWARE_OBSERVATION = 27  # numbers
_RWARE_ACTIONS = 5
# The defaults of PufferLib's own `Rware` class. The last four are for drawing.
_RWARE_SETTINGS = {
    "map_choice": 1,
    "num_requested_shelves": 4,
    "width": 1280,
    "height": 1024,
    "grid_square_size": 64,
    "human_agent_idx": 0,
}


def load_rware(venv: Path) -> Any:
    """The compiled class, straight from its file. It needs nothing else of PufferLib's, so it can share our process."""
    name = f"cy_rware{EXTENSION_SUFFIXES[0]}"
    file = next(venv.glob(f"lib/*/site-packages/pufferlib/ocean/rware/{name}"), None)
    spec = file and importlib.util.spec_from_file_location("cy_rware", file)
    if not spec or not spec.loader:
        raise typer.BadParameter(f"{venv} has no {name}: install pufferlib==2.0.2 there, for this version of Python")
    flags = sys.getdlopenflags()
    sys.setdlopenflags(flags | os.RTLD_DEEPBIND)  # or its C function `step` is taken for the C library's
    try:
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    finally:
        sys.setdlopenflags(flags)
    return module.CyRware


@kernel
def _pick_any(turn: int, actions: Any) -> None:
    for row in range(len(actions)):
        actions[row] = below(mix(turn << 32, row), _RWARE_ACTIONS)


def rware(env_class: Any, num_envs: int) -> Loop:
    """Random play. A `step` that does nothing would seem very fast, so each call checks that the first games move."""
    agents = num_envs * AGENTS
    observations = np.zeros((agents, _RWARE_OBSERVATION), np.float32)
    actions = np.zeros(agents, np.int32)
    # The class keeps only the addresses of these arrays, so the loop must hold on to them.
    arrays = observations, actions, np.zeros(agents, np.float32), np.zeros(agents, np.uint8)
    envs = env_class(*arrays, num_envs, num_agents=AGENTS, **_RWARE_SETTINGS)
    envs.reset()
    turns = count()

    def loop() -> int:
        watched = arrays[0][: 16 * AGENTS]
        before = watched.copy()
        for _ in range(10):
            _pick_any(next(turns), actions)
            envs.step()
        if np.array_equal(watched, before):
            raise SystemExit("ten steps changed none of RWARE's observations, so its rate would mean nothing")
        return 10 * num_envs

    return loop


def compare(env_class: Any, games: int, rounds: int, seconds: float) -> str:
    """The table of rates, and a line on how it was made."""
    asked = {
        "The asked seats' views, and the state": AskedSeats(dark_castle_private_v0, games, AGENTS, with_state=True),
        "The asked seats' views": AskedSeats(dark_castle_private_v0, games, AGENTS, with_state=False),
    }
    loops: dict[str, Loop] = {
        EVERYTHING: multi_agent(dark_castle_private_v0, games, AGENTS),
        **asked,
        RWARE: rware(env_class, games),
    }
    measured = rates(loops, rounds, seconds, time.process_time)
    numbers = {
        EVERYTHING: AGENTS * PRIVATE_V0.layout.size + PRIVATE_V0.observer.state.size,
        **{name: loop.numbers_per_step for name, loop in asked.items()},
        RWARE: AGENTS * _RWARE_OBSERVATION,
    }
    rows = []
    for name, own in measured.items():
        lead = spread([theirs / ours for theirs, ours in zip(measured[RWARE], own, strict=True)])
        compared = "" if name == RWARE else shown(lead, ".2f")
        rows.append((name, shown(spread(own), ",.0f"), f"{numbers[name]:,.0f}", compared))
    header = "Loop", "Game steps a second", "Numbers written a step", "How many times as fast RWARE is"
    return (
        f"{table(header, rows).strip()}\n\nThese are medians and ranges of {rounds} rounds of {seconds:g} s of CPU "
        f"time, with {games:,} games. The machine: {describe_machine()}"
    )


def main(
    venv: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Where pufferlib 2.0.2 is installed.")],
    page: Annotated[bool, typer.Option("--page", help="Also put the figures into docs/speed.md.")] = False,
    games: Annotated[int, typer.Option(min=1)] = 1024,
    rounds: Annotated[int, typer.Option(min=1)] = 15,
    seconds: Annotated[float, typer.Option(min=0, help="How long each loop runs in each round.")] = 0.3,
) -> None:
    result = compare(load_rware(venv), games, rounds, seconds)
    print(result)
    if page:
        rewrite(DOCS / "speed.md", {"pufferlib": result})


if __name__ == "__main__":
    typer.run(main)
