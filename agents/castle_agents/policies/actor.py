"""What multi-agent PPO trains: a policy that reads one seat's view, with or without memory. It needs NumPy alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from castle_agents.policies.base import seats_of
from castle_agents.policies.layers import (
    BLAS,
    Layer,
    StoredModule,
    check_parts,
    check_stack,
    first_stage,
    head,
    hidden,
    masked,
    softmax,
)
from castle_env.errors import CastleError
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.versions import EnvVersion

PARTS = ("first", "gru", "policy", "value")


@dataclass(eq=False)
class Actor:
    first: Sequence[Layer]  # one layer
    gru: Sequence[Layer]  # none; or a GRU's for its input and its memory. `policy` then reads `first` and the memory.
    policy: Sequence[Layer]
    value: Sequence[Layer]  # the critic, which may read the state. It is kept for a run that starts from these weights.
    activation: str
    version: EnvVersion
    module: StoredModule | None = None  # before `first`

    def __post_init__(self) -> None:
        check_parts(self.activation, self.named_layers().values())
        width = check_stack("policy", self.first, self.module.width if self.module else self.version.layout.size)
        size = self.gru[0].bias.size // 3 if self.gru else 0
        if self.gru and len(self.gru) != 2:
            raise CastleError("a GRU has two layers")
        for layer, inputs in zip(self.gru, (width, size), strict=False):
            check_stack("memory", [layer], inputs, 3 * size)
        check_stack("policy", self.policy, width + size, len(self.version.actions))
        read = self.version.observer.state if self.reads_state else self.version.layout
        check_stack("value", self.value, read.size, 1)

    @property
    def reads_state(self) -> bool:
        """Whether its critic does."""
        return bool(self.value) and self.value[0].weight.shape[-1:] == (self.version.observer.state.size,)

    def named_layers(self) -> dict[str, Layer]:
        return {f"{part}.{index}": layer for part in PARTS for index, layer in enumerate(getattr(self, part))}


class FeedforwardActor(Actor):
    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """The likeliest legal action for each observation."""
        return self._logits(observations, masks).argmax(axis=-1)

    def explain(self, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        values = None if self.reads_state else head(self.value, self.activation, np.asarray(observations))[..., 0]
        return softmax(self._logits(observations, masks)), values

    def _logits(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        with BLAS.limit(limits=1):
            features = first_stage(self.module, observations)
            return masked(head([*self.first, *self.policy], self.activation, features), masks)


class RecurrentActor(Actor):
    """It remembers by row, and in the private game by seat too. Only a step with a choice changes its memory."""

    _memory = np.zeros((0, MAX_PLAYERS, 0), np.float32)

    def reset(self, done: np.ndarray) -> None:
        done = np.atleast_1d(done)
        self._memory_for(len(done))[done] = 0

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        actions, rows = masks.argmax(axis=1), np.flatnonzero(masks.sum(axis=1) > 1)
        memories, seen = self._memory_for(len(masks)), observations[rows]
        places = rows, seats_of(self.version, seen)
        with BLAS.limit(limits=1):
            features = hidden(self.first, self.activation, first_stage(self.module, seen))
            memories[places] = memory = self._remember(features, memories[places])
            logits = head(self.policy, self.activation, np.concatenate([features, memory], axis=1))
        actions[rows] = masked(logits, masks[rows]).argmax(axis=1)
        return actions

    def _memory_for(self, rows: int) -> np.ndarray:
        if len(self._memory) != rows:
            self._memory = np.zeros((rows, MAX_PLAYERS, self.gru[1].weight.shape[1]), np.float32)
        return self._memory

    def _remember(self, features: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """torch's GRU."""
        seen, recalled = np.split(self.gru[0](features), 3, axis=1), np.split(self.gru[1](memory), 3, axis=1)
        reset, update = ((1 + np.tanh((seen[gate] + recalled[gate]) / 2)) / 2 for gate in (0, 1))
        return (1 - update) * np.tanh(seen[2] + reset * recalled[2]) + update * memory


def make_actor(
    parts: dict[str, list[Layer]], activation: str, version: EnvVersion, module: StoredModule | None
) -> Actor:
    kind = RecurrentActor if parts["gru"] else FeedforwardActor
    return kind(parts["first"], parts["gru"], parts["policy"], parts["value"], activation, version, module)
