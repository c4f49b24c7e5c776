"""Masked MAPPO in Flax, compiled whole, with several seeds at once. Needs the `jax` extra."""

import argparse
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax

import castle_agents
import castle_env.jax

TASK = "guardroom"
GAMES, ROLLOUT_STEPS, MINIBATCHES, UPDATES = 256, 16, 8, 60
LEARNING_RATE, GAE_LAMBDA, CLIP, ENTROPY_WEIGHT = 3e-3, 0.9, 0.2, 0.01

env = castle_env.jax.make("open", pack=TASK, reward="progress", world_state=True)


class Network(nn.Module):
    outputs: int

    @nn.compact
    def __call__(self, inputs: jax.Array) -> jax.Array:
        hidden = nn.relu(nn.Dense(64)(inputs))
        return nn.Dense(self.outputs, kernel_init=nn.initializers.zeros)(hidden)


actor, critic = Network(int(env.action_space("player_0").n)), Network(1)


class Step(NamedTuple):
    observations: jax.Array  # these four have a column for each seat
    masks: jax.Array
    actions: jax.Array
    log_probabilities: jax.Array
    world_state: jax.Array
    value: jax.Array
    reward: jax.Array
    done: jax.Array


def by_seat(by_agent: dict) -> jax.Array:
    return jnp.stack([by_agent[agent] for agent in env.agents])


def log_policy(weights: dict, observations: jax.Array, masks: jax.Array) -> jax.Array:
    return nn.log_softmax(jnp.where(masks, actor.apply(weights["actor"], observations), -1e8))


def value_of(weights: dict, world_state: jax.Array) -> jax.Array:
    return critic.apply(weights["critic"], world_state)[..., 0]


def play_step(weights: dict, game: tuple, key: jax.Array) -> tuple[tuple, Step]:
    """One step of one game. `vmap` makes it a batch."""
    (seen, state), (for_actions, for_env) = game, jax.random.split(key)
    observations, masks = by_seat(seen), by_seat(env.get_avail_actions(state))
    logs = log_policy(weights, observations, masks)
    actions = jax.random.categorical(for_actions, logs)
    next_seen, state, rewards, dones, _ = env.step(for_env, state, dict(zip(env.agents, actions, strict=True)))
    choice = observations, masks, actions, logs[jnp.arange(env.num_agents), actions]
    judged = seen["world_state"], value_of(weights, seen["world_state"])
    return (next_seen, state), Step(*choice, *judged, rewards["player_0"], dones["__all__"])


def advantages_of(steps: Step, last_value: jax.Array) -> jax.Array:
    def look_back(later: tuple, step: Step) -> tuple[tuple, jax.Array]:
        next_advantage, next_value = later
        delta = step.reward + ~step.done * next_value - step.value
        advantage = delta + GAE_LAMBDA * ~step.done * next_advantage
        return (advantage, step.value), advantage

    return jax.lax.scan(look_back, (jnp.zeros(GAMES), last_value), steps, reverse=True)[1]


def loss_of(weights: dict, steps: Step, advantages: jax.Array) -> jax.Array:
    logs = log_policy(weights, steps.observations, steps.masks)
    ratios = jnp.exp(jnp.take_along_axis(logs, steps.actions[..., None], axis=-1)[..., 0] - steps.log_probabilities)
    scaled = ((advantages - advantages.mean()) / (advantages.std() + 1e-8))[:, None]
    gain = jnp.minimum(ratios * scaled, ratios.clip(1 - CLIP, 1 + CLIP) * scaled)
    entropy = -(jnp.exp(logs) * logs).sum(axis=-1)
    has_choice = steps.masks.sum(axis=-1) > 1  # a seat that can only pass has nothing to learn from
    value_loss = jnp.square(value_of(weights, steps.world_state) - (steps.value + advantages)).mean()
    return 0.5 * value_loss - (gain + ENTROPY_WEIGHT * entropy).mean(where=has_choice)


def train(key: jax.Array, updates: int = UPDATES) -> dict:
    """The weights that one seed learns."""
    for_actor, for_critic, for_games, for_updates = jax.random.split(key, 4)
    games = jax.vmap(env.reset)(jax.random.split(for_games, GAMES))
    weights = {
        "actor": actor.init(for_actor, games[0]["player_0"]),
        "critic": critic.init(for_critic, games[0]["world_state"]),
    }
    rate = optax.linear_schedule(LEARNING_RATE, 0, updates * MINIBATCHES)
    optimizer = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(rate))

    def learn(learner: tuple, minibatch: tuple) -> tuple[tuple, None]:
        weights, moments = learner
        changes, moments = optimizer.update(jax.grad(loss_of)(weights, *minibatch), moments)
        return (optax.apply_updates(weights, changes), moments), None

    def update(carried: tuple, key: jax.Array) -> tuple[tuple, None]:
        (learner, games), (for_steps, for_order) = carried, jax.random.split(key)
        play = jax.vmap(lambda game, key: play_step(learner[0], game, key))
        games, steps = jax.lax.scan(play, games, jax.random.split(for_steps, (ROLLOUT_STEPS, GAMES)))
        advantages = advantages_of(steps, value_of(learner[0], games[0]["world_state"]))
        order = jax.random.permutation(for_order, ROLLOUT_STEPS * GAMES).reshape(MINIBATCHES, -1)
        minibatches = jax.tree.map(lambda each: each.reshape(-1, *each.shape[2:])[order], (steps, advantages))
        return (jax.lax.scan(learn, learner, minibatches)[0], games), None

    start = (weights, optimizer.init(weights)), games
    ((weights, _), _), _ = jax.lax.scan(update, start, jax.random.split(for_updates, updates))
    return weights


class Trained:
    """`act` is all that `evaluate` and `castle benchmark` ask of a policy."""

    def __init__(self, weights: dict) -> None:
        self.layers = jax.tree.map(np.asarray, weights["actor"]["params"])

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        # In NumPy, since JAX would compile again for each number of rows.
        first, last = self.layers["Dense_0"], self.layers["Dense_1"]
        logits = np.maximum(observations @ first["kernel"] + first["bias"], 0) @ last["kernel"] + last["bias"]
        return np.where(masks, logits, -np.inf).argmax(axis=1)


def train_seeds(count: int, updates: int = UPDATES) -> dict[str, Any]:
    """A policy for each seed. All seeds' games go to the host in one callback a step."""
    weights = jax.jit(jax.vmap(lambda key: train(key, updates)))(jax.random.split(jax.random.key(0), count))
    return {f"seed {seed}": Trained(jax.tree.map(lambda each, at=seed: each[at], weights)) for seed in range(count)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    print(castle_agents.evaluate(train_seeds(parser.parse_args().seeds), pack=TASK, episodes=20_000, regret=False))
