"""Either game in JaxMARL's form. The rules run on the host: each batch is one callback into the compiled engine."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from importlib.util import find_spec
from typing import Any

import gymnasium
import numpy as np

from castle_env.envs.common import flag
from castle_env.envs.stateless import WORD, WORDS_IN_64_BITS, Host
from castle_env.errors import CastleError, IllegalActionError
from castle_env.versions import game_named

try:
    import jax
    import jax.numpy as jnp
    from jax.experimental.buffer_callback import buffer_callback
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("castle_env.jax needs JAX: pip install 'dark-castle-env[jax]'", name=error.name) from None

__all__ = ["make"]

ByAgent = dict[str, Any]
Transition = tuple[ByAgent, jax.Array, ByAgent, ByAgent, ByAgent]

_WORD_BITS = 32


def make(env: str = "open", *, world_state: bool = False, **game: Any) -> DarkCastleJaxEnv:
    """Make either game in JaxMARL's form, for `jit`, `scan` and `vmap`. It needs the `jax` extra.

    Args:
        env: `"open"` or `"private"`.
        world_state: Whether the observations also hold the global state, under that key.
        **game: The arguments of `vector_env`, less `num_envs`. Map over keys to play many games.

    Returns:
        A `JaxEnv`.

    Raises:
        CastleError: For a bad argument or pack.
    """
    if "num_envs" in game:
        raise CastleError("a JAX env holds one game; for many, use jax.vmap(env.reset) and jax.vmap(env.step)")
    return DarkCastleJaxEnv(Host({"version": game_named(env).name, **game}), flag("world_state", world_state))


class DarkCastleJaxEnv:
    """Pure functions over one game's state. Every seat acts on every step, and one that is not asked passes."""

    def __init__(self, host: Host, world_state: bool) -> None:
        self._host, self._shows_world_state = host, world_state
        self.name, self.num_agents = host.version.name, host.seats
        self.agents = list(host.agents)
        self.agent_classes = {"player": self.agents}
        self.world_state_size = host.version.observer.state.size

    @cached_property
    def observation_spaces(self) -> ByAgent:
        highs = self._host.version.layout.highs
        return {agent: _spaces().Box(np.zeros_like(highs), highs, highs.shape) for agent in self.agents}

    @cached_property
    def action_spaces(self) -> ByAgent:
        return {agent: _spaces().Discrete(len(self._host.version.actions)) for agent in self.agents}

    def observation_space(self, agent: str) -> Any:
        """The space of an agent's observations.

        Args:
            agent: The agent, such as `"player_0"`.

        Returns:
            JaxMARL's `Box`, or Gymnasium's where JaxMARL is not installed.
        """
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        """The space of an agent's actions.

        Args:
            agent: The agent, such as `"player_0"`.

        Returns:
            JaxMARL's `Discrete`, or Gymnasium's where JaxMARL is not installed.
        """
        return self.action_spaces[agent]

    @partial(jax.jit, static_argnums=0)
    def reset(self, key: jax.Array) -> tuple[ByAgent, jax.Array]:
        """Deal a game.

        Args:
            key: One key. `jax.random.key(7)` deals what `seed=7` does in the other envs.

        Returns:
            The observations by agent, and the state.
        """
        shown = _call_host(self._host.deal, self._shown_shapes(), _seed_words(key))
        return self._by_agent(shown), shown["state"]

    @partial(jax.jit, static_argnums=0)
    def step(
        self, key: jax.Array, state: jax.Array, actions: Mapping[str, Any], reset_state: jax.Array | None = None
    ) -> Transition:
        """Play one step. A game that ends is dealt again at once, and the observations are then the new game's.

        Args:
            key: It changes nothing, because the dice come from the state. See `reseed`.
            state: What `reset` or `step` gave.
            actions: An action's number for each agent.
            reset_state: The state that takes the place of a game that ends, if not the next game of its series.

        Returns:
            The observations, the next state, the rewards, the dones and the info. Each entry of the info has a value
            for each agent. With a pool, its `pack` numbers the pack that the step was played in.
        """
        if reset_state is None:
            return self._step(state, actions, deals_again=True)
        observations, state, rewards, dones, info = self.step_env(key, state, actions)
        afresh = self.get_obs(reset_state), reset_state
        observations, state = jax.tree.map(partial(jnp.where, dones["__all__"]), afresh, (observations, state))
        return observations, state, rewards, dones, info

    @partial(jax.jit, static_argnums=0)
    def step_env(self, key: jax.Array, state: jax.Array, actions: Mapping[str, Any]) -> Transition:
        """Play one step, and deal no new game. A game that has ended stays as it is, and pays nothing more.

        Args:
            key: It changes nothing, as in `step`.
            state: What `reset` or `step` gave.
            actions: An action's number for each agent.

        Returns:
            What `step` does, but with a game's last observations, from which to bootstrap if it was truncated.
        """
        return self._step(state, actions, deals_again=False)

    def _step(self, state: jax.Array, actions: Mapping[str, Any], *, deals_again: bool) -> Transition:
        number = jax.ShapeDtypeStruct((), np.float32)
        mark = jax.ShapeDtypeStruct((), bool)
        outcome = {"reward": number, "progress": number, "done": mark, "truncated": mark, "is_success": mark}
        outcome |= {"pack": jax.ShapeDtypeStruct((), np.int32)} if self._host.draws_packs else {}
        arguments = self._checked_state(state), self._checked_actions(actions)
        play = partial(self._host.step, deals_again=deals_again)
        result = _call_host(play, self._shown_shapes() | outcome, *arguments, renews_state=True)
        rewards = dict.fromkeys(self.agents, result["reward"])
        dones = dict.fromkeys([*self.agents, "__all__"], result["done"])
        info = {name: jnp.full(self.num_agents, result[name]) for name in outcome if name not in ("reward", "done")}
        return self._by_agent(result), result["state"], rewards, dones, info

    @partial(jax.jit, static_argnums=0)
    def get_avail_actions(self, state: jax.Array) -> ByAgent:
        """Read the masks. The state holds them, so this makes no callback.

        Args:
            state: What `reset` or `step` gave.

        Returns:
            Each agent's legal actions, as bools.
        """
        words = self._checked_state(state)[self._host.legal_words].reshape(self.num_agents, WORDS_IN_64_BITS, 1)
        bits = (words >> jnp.arange(_WORD_BITS, dtype=WORD) & 1).reshape(self.num_agents, -1)
        return dict(zip(self.agents, bits[:, : len(self._host.version.actions)].astype(bool), strict=True))

    @partial(jax.jit, static_argnums=0)
    def get_obs(self, state: jax.Array) -> ByAgent:
        """Make the observations again.

        Args:
            state: What `reset` or `step` gave.

        Returns:
            The observations by agent, as they came with that state.
        """
        return self._by_agent(_call_host(self._host.show, self._shown_shapes(), self._checked_state(state)))

    @partial(jax.jit, static_argnums=0)
    def get_world_state(self, state: jax.Array) -> jax.Array:
        """Make the global state. In a training loop, `world_state=True` saves this callback.

        Args:
            state: What `reset` or `step` gave.

        Returns:
            The array for a centralised critic.
        """
        shapes = {"world_state": jax.ShapeDtypeStruct((self.world_state_size,), np.float32)}
        return _call_host(self._host.show_world, shapes, self._checked_state(state))["world_state"]

    @partial(jax.jit, static_argnums=0)
    def reseed(self, key: jax.Array, state: jax.Array) -> jax.Array:
        """Give a game other cards and dice to come, as a planner needs. It is the other envs' `clone`.

        Args:
            key: What the new luck is drawn from.
            state: What `reset` or `step` gave.

        Returns:
            A state at the same position.
        """
        bits = jax.random.bits(key, (WORDS_IN_64_BITS,), WORD)
        return self._checked_state(state).at[self._host.stream_key_words].set(bits)

    def _shown_shapes(self) -> dict[str, Any]:
        sizes = dict.fromkeys(self.agents, self._host.version.layout.size)
        sizes |= {"world_state": self.world_state_size} if self._shows_world_state else {}
        shapes = {name: jax.ShapeDtypeStruct((size,), np.float32) for name, size in sizes.items()}
        return shapes | {"state": jax.ShapeDtypeStruct((self._host.state_size,), WORD)}

    def _by_agent(self, shown: Mapping[str, Any]) -> ByAgent:
        return {name: shown[name] for name in (*self.agents, "world_state") if name in shown}

    def _checked_state(self, state: Any) -> jax.Array:
        if getattr(state, "shape", None) != (self._host.state_size,) or state.dtype != WORD:
            given = f"{state.dtype} of shape {state.shape}" if hasattr(state, "shape") else type(state).__name__
            advice = "For many games, use jax.vmap. Under a JaxMARL wrapper, ours is its state's `env_state`"
            raise CastleError(f"state must be what this env's reset or step gave for one game, not {given}. {advice}")
        return state

    def _checked_actions(self, actions: Any) -> jax.Array:
        if not isinstance(actions, Mapping) or actions.keys() != set(self.agents):
            given = list(actions) if isinstance(actions, Mapping) else type(actions).__name__
            raise IllegalActionError(f"step takes a dict with an action for each of {self.agents}, not {given}")
        numbers = [jnp.asarray(actions[agent]) for agent in self.agents]
        for agent, number in zip(self.agents, numbers, strict=True):
            if number.size != 1 or not jnp.issubdtype(number.dtype, jnp.integer):
                cause = f"not {number.dtype} of shape {number.shape}"
                raise IllegalActionError(f"the action of {agent} must be one whole number, {cause}")
        return jnp.stack([number.reshape(()) for number in numbers])


def _call_host(
    work: Callable[..., None], shapes: Mapping[str, Any], *arguments: jax.Array, renews_state: bool = False
) -> dict[str, Any]:
    """Call `work(results, *arguments)` once, however many `vmap`s lie round this, with a row for each game in all.

    On the CPU, it writes straight into JAX's buffers. Elsewhere JAX copies the results to the device.
    """

    def fill(results: Mapping[str, Any], *given: Any) -> None:
        rows = {name: np.asarray(results[name]).reshape(-1, *shapes[name].shape) for name in shapes}
        work(rows, *(np.asarray(each).reshape(-1, each.shape[-1]) for each in given))

    def make_and_fill(*given: Any) -> dict[str, Any]:
        results = {name: np.empty(given[0].shape[:-1] + each.shape, each.dtype) for name, each in shapes.items()}
        fill(results, *given)
        return results

    if _buffers_are_on_the_host():
        # The next state may overwrite the last, which spares a loop one copy. JAX lists a dict's values by sorted key.
        overwrites = {0: sorted(shapes).index("state")} if renews_state else {}
        options = {"vmap_method": "broadcast_all", "input_output_aliases": overwrites}
        results = buffer_callback(lambda _, *buffers: fill(*buffers), dict(shapes), **options)(*arguments)
    else:
        results = jax.pure_callback(make_and_fill, dict(shapes), *arguments, vmap_method="broadcast_all")
    # Under `shard_map`, a callback's results count as the same on every device, which would give wrong gradients.
    varying = {axis for argument in arguments for axis in jax.typeof(argument).manual_axis_type.varying}
    return jax.lax.pcast(results, tuple(sorted(varying, key=str)), to="varying")


def _buffers_are_on_the_host() -> bool:
    return jax.default_backend() == "cpu"


def _seed_words(key: jax.Array) -> jax.Array:
    """A key's first 64 bits, the low word first."""
    words = jax.random.key_data(key)
    if words.ndim != 1:
        raise CastleError("reset takes one key; for many games, use jax.vmap(env.reset)")
    return words[WORDS_IN_64_BITS - 1 :: -1]


def _spaces() -> Any:
    """JaxMARL's wrappers accept only its own spaces. Without JaxMARL, Gymnasium's give the same sizes."""
    if find_spec("jaxmarl") is None:
        return gymnasium.spaces
    from jaxmarl.environments import spaces

    return spaces
