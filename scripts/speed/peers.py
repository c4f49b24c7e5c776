"""The same random legal play in other libraries. Each raises ImportError where it is not installed."""

from __future__ import annotations

import random
from typing import Any

from scripts.speed.loops import aec
from scripts.speed.timing import Loop


def tictactoe() -> Loop:
    from pettingzoo.classic.tictactoe import tictactoe

    return aec(tictactoe.env())


def pettingzoo_hanabi() -> Loop:
    from pettingzoo.classic.hanabi import hanabi

    return aec(hanabi.env())


def openspiel_hanabi() -> Loop:
    import pyspiel

    game = pyspiel.load_game("hanabi")

    def loop() -> int:
        state, steps = game.new_initial_state(), 0
        while not state.is_terminal():
            if state.is_chance_node():
                outcomes, chances = zip(*state.chance_outcomes(), strict=True)
                state.apply_action(random.choices(outcomes, chances)[0])
            else:
                state.observation_tensor()
                state.apply_action(random.choice(state.legal_actions()))
                steps += 1
        return steps

    return loop


def pgx_connect_four(num_envs: int) -> Loop:
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make("connect_four")

    @jax.jit
    def step(state: Any, key: Any) -> tuple[Any, Any]:
        key, for_actions, for_games = jax.random.split(key, 3)
        mask = state.legal_action_mask
        actions = (mask * (1 + jax.random.uniform(for_actions, mask.shape))).argmax(axis=1)
        return jax.vmap(auto_reset(env.step, env.init))(state, actions, jax.random.split(for_games, num_envs)), key

    key = jax.random.key(0)
    state = jax.jit(jax.vmap(env.init))(jax.random.split(key, num_envs))

    def loop() -> int:
        nonlocal state, key
        for _ in range(10):
            state, key = step(state, key)
        state.observation.block_until_ready()
        return 10 * num_envs

    return loop


def jaxmarl_game(name: str, num_envs: int, **settings: Any) -> Loop:
    import jax
    import jaxmarl

    env = jaxmarl.make(name, **settings)

    def step_one(state: Any, key: Any) -> tuple[Any, Any]:
        for_game, *for_agents = jax.random.split(key, 1 + env.num_agents)
        # Overcooked has no illegal actions.
        legal = env.get_legal_moves(state) if hasattr(env, "get_legal_moves") else dict.fromkeys(env.agents, 1)
        actions = {
            agent: (legal[agent] * (1 + jax.random.uniform(own, (env.action_space(agent).n,)))).argmax()
            for agent, own in zip(env.agents, for_agents, strict=True)
        }
        return env.step(for_game, state, actions)[:2]

    @jax.jit
    def step(state: Any, key: Any) -> tuple[Any, Any, Any]:
        key, for_games = jax.random.split(key)
        return *jax.vmap(step_one)(state, jax.random.split(for_games, num_envs)), key

    key = jax.random.key(0)
    _, state = jax.jit(jax.vmap(env.reset))(jax.random.split(key, num_envs))

    def loop() -> int:
        nonlocal state, key
        for _ in range(10):
            observations, state, key = step(state, key)
        jax.block_until_ready(observations)
        return 10 * num_envs

    return loop
