"""Times castle_env.jax inside `scan`, beside our NumPy env and JaxMARL's Hanabi: python -m scripts.speed.in_jax"""

from __future__ import annotations

import argparse
import time
from typing import Any

import jax
import jax.numpy as jnp
import jaxmarl

import castle_env.jax
from castle_env import dark_castle_private_v0
from scripts.pages.parts import DOCS, rewrite, table
from scripts.speed.loops import multi_agent
from scripts.speed.report import describe_machine
from scripts.speed.timing import Loop, rates, spread

STEPS = 50
WORD_BITS = 32
OURS = "`castle_env.jax`, inside `scan`"


def pick_legal(mask: Any, draw: Any) -> Any:
    """The legal action that a uniform number chooses. Like the NumPy loop it counts bits, which beats `cumsum`."""
    pieces = [mask[first : first + WORD_BITS].astype(jnp.uint32) for first in range(0, len(mask), WORD_BITS)]
    counts, total = [], 0
    for piece in pieces:
        places = jnp.arange(len(piece), dtype=jnp.uint32)
        word = (piece << places).sum()
        counts.append(total + jax.lax.population_count(word << (WORD_BITS - 1 - places)))  # up to each place
        total += jax.lax.population_count(word)
    return sum((each <= draw * total).sum() for each in counts)


def scanned(env: Any, legal_actions: Any, num_envs: int) -> Loop:
    """Random legal play. The observations are carried, so that every step must make all of them."""

    def step_one(state: Any, key: Any, draws: Any) -> tuple[Any, Any]:
        legal = legal_actions(state)
        actions = {agent: pick_legal(legal[agent], draw) for agent, draw in zip(env.agents, draws, strict=True)}
        return env.step(key, state, actions)[:2]

    @jax.jit
    def play(carried: tuple[Any, Any], key: Any) -> tuple[Any, Any]:
        def step(carried: tuple[Any, Any], key: Any) -> tuple[Any, None]:
            for_games, for_actions = jax.random.split(key)
            draws = jax.random.uniform(for_actions, (num_envs, env.num_agents))
            return jax.vmap(step_one)(carried[1], jax.random.split(for_games, num_envs), draws), None

        key, for_steps = jax.random.split(key)
        return jax.lax.scan(step, carried, jax.random.split(for_steps, STEPS))[0], key

    key = jax.random.key(0)
    carried = jax.jit(jax.vmap(env.reset))(jax.random.split(key, num_envs))

    def loop() -> int:
        nonlocal carried, key
        carried, key = jax.block_until_ready(play(carried, key))
        return STEPS * num_envs

    loop()  # the first call's results may differ in type from `reset`'s, and so the second may compile too
    return loop


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1024)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument("--cpu-time", action="store_true", help="time by CPU used, which suits a busy machine")
    parser.add_argument("--page", action="store_true", help="put the result in docs/speed.md")
    options = parser.parse_args()
    ours, hanabi = castle_env.jax.make("private", world_state=True), jaxmarl.make("hanabi", num_agents=3)
    loops = {
        OURS: scanned(ours, ours.get_avail_actions, options.games),
        "Our `vector_env`, in NumPy": multi_agent(dark_castle_private_v0, options.games),
        "JaxMARL's Hanabi, inside `scan`": scanned(hanabi, hanabi.get_legal_moves, options.games),
    }
    clock, clock_name = (time.process_time, "CPU time") if options.cpu_time else (time.perf_counter, "the wall clock")
    measured, rows = rates(loops, options.rounds, options.seconds, clock), []
    for name, each in measured.items():
        ratio = spread([mine / theirs for mine, theirs in zip(measured[OURS], each, strict=True)])
        compared = "" if name == OURS else f"{ratio.median:.2f} ({ratio.low:.2f} to {ratio.high:.2f})"
        rows.append((name, f"{spread(each).median:,.0f}", compared))
    result = (
        f"{table(('Env', 'Steps a second', 'How many times as fast ours is'), rows).strip()}\n\n"
        f"These are medians and ranges of {options.rounds} rounds with {options.games:,} games, timed by {clock_name}. "
        f"JAX ran on the {jax.default_backend().upper()}. The machine: {describe_machine()}"
    )
    print(result)
    if options.page:
        rewrite(DOCS / "speed.md", {"jax": result})


if __name__ == "__main__":
    main()
