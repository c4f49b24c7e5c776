"""What every stored network is made of, in NumPy."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from castle_agents.user_code import Code
from castle_env.versions import EnvVersion

ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    # NumPy compares with a row of zeros twice as fast as with a single one.
    "relu": lambda values: np.maximum(values, np.zeros(values.shape[-1], values.dtype), out=values),
    "tanh": lambda values: np.tanh(values, out=values),
}
LAYER_NORM = "layer_norm+"
"""Before an activation's name, it says that a layer's outputs are first normalised, with no learnt gain or bias."""
LAYER_NORM_EPSILON = 1e-5


def _normalized(activate: Callable[[np.ndarray], np.ndarray], values: np.ndarray) -> np.ndarray:
    values -= values.mean(axis=-1, keepdims=True)
    values /= np.sqrt(np.square(values).mean(axis=-1, keepdims=True) + LAYER_NORM_EPSILON)
    return activate(values)


ACTIVATIONS |= {LAYER_NORM + name: partial(_normalized, activate) for name, activate in ACTIVATIONS.items()}


class _OneBlasThread:
    """Keeps BLAS to one thread while any thread is inside, and then puts the user's own limit back.

    On a busy machine BLAS's threads spin waiting for each other, and small products take a hundred times as long.
    """

    def __init__(self) -> None:
        self._blas = ThreadpoolController().select(user_api="blas")
        self._lock, self._inside = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit = self._blas.limit(limits=1)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.restore_original_limits()


ONE_BLAS_THREAD = _OneBlasThread()


class Layer(NamedTuple):
    """A linear layer."""

    weight: np.ndarray  # [outputs, inputs], as torch keeps it
    bias: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        outputs = values @ self.weight.T
        outputs += self.bias
        return outputs


@dataclass(eq=False)
class StoredModule:
    """A user's torch module as plain data. Its code is imported only when `built` is asked for."""

    code: Code
    arrays: dict[str, np.ndarray]
    width: int
    version: EnvVersion

    @cached_property
    def built(self) -> Any:
        from castle_agents.networks.own_module import OwnModule, torch_seeded

        with torch_seeded(0):  # its first weights are replaced, and drawing them must not move the user's generator
            return OwnModule(self.code, self.version).load(self.arrays, self.width)


def hidden(layers: Sequence[Layer], activation: str, values: np.ndarray) -> np.ndarray:
    """`values` after these layers, each followed by the activation."""
    for layer in layers:
        values = ACTIVATIONS[activation](layer(values))
    return values


def head(layers: Sequence[Layer], activation: str, values: np.ndarray) -> np.ndarray:
    """As `hidden`, but with no activation after the last layer."""
    return layers[-1](hidden(layers[:-1], activation, values))


def gru_step(layers: Sequence[Layer], inputs: np.ndarray, memory: np.ndarray) -> np.ndarray:
    """The next memory of torch's GRU, whose two `layers` read the inputs and the memory."""
    seen, recalled = np.split(layers[0](inputs), 3, axis=1), np.split(layers[1](memory), 3, axis=1)
    reset, update = ((1 + np.tanh((seen[gate] + recalled[gate]) / 2)) / 2 for gate in (0, 1))
    return (1 - update) * np.tanh(seen[2] + reset * recalled[2]) + update * memory


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
