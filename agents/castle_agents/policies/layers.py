"""What every stored network is made of, in NumPy."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from castle_agents.policies.user_code import Code
from castle_env.errors import CastleError
from castle_env.versions import EnvVersion

ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "relu": lambda values: np.maximum(values, 0, out=values),
    "tanh": np.tanh,
}
# On a busy machine BLAS's threads spin waiting for each other, and these small products take a hundred times as long.
BLAS = ThreadpoolController().select(user_api="blas")


class Layer(NamedTuple):
    weight: np.ndarray  # [outputs, inputs], as torch keeps it
    bias: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return values @ self.weight.T + self.bias


@dataclass(eq=False)
class StoredModule:
    """A user's torch module as plain data. Its code is imported only when `built` is asked for."""

    code: Code
    arrays: dict[str, np.ndarray]
    width: int
    version: EnvVersion

    @cached_property
    def built(self) -> Any:
        import torch

        from castle_agents.policies.own_module import OwnModule

        with torch.random.fork_rng(devices=[]):  # so that evaluating leaves training's dropout as it was
            return OwnModule(self.code, self.version).load(self.arrays, self.width)


def first_stage(module: StoredModule | None, observations: np.ndarray) -> np.ndarray:
    values = np.asarray(observations, np.float32)
    return module.built.features(values) if module else values


def check_parts(activation: str, layers: Iterable[Layer]) -> None:
    if not isinstance(activation, str) or activation not in ACTIVATIONS:
        raise CastleError(f"the activation must be {' or '.join(ACTIVATIONS)}, not {activation!r}")
    if not all(np.isfinite(array).all() for layer in layers for array in layer):
        raise CastleError("the network holds weights that are not finite")


def check_stack(name: str, layers: Sequence[Layer], width: int, outputs: int | None = None) -> int:
    """That each layer takes what the last one gives. Returns the width at the end."""
    for weight, bias in layers:
        if bias.ndim != 1 or weight.shape != (len(bias), width):
            raise CastleError(f"a layer of shape {weight.shape} in the {name} network cannot take {width} inputs")
        width = len(bias)
    if outputs is not None and (not layers or width != outputs):
        raise CastleError(f"the {name} network must end in a layer of {outputs}")
    return width


def hidden(layers: Sequence[Layer], activation: str, values: np.ndarray) -> np.ndarray:
    for layer in layers:
        values = ACTIVATIONS[activation](layer(values))
    return values


def head(layers: Sequence[Layer], activation: str, values: np.ndarray) -> np.ndarray:
    return layers[-1](hidden(layers[:-1], activation, values))


def masked(logits: np.ndarray, masks: np.ndarray) -> np.ndarray:
    if np.shape(masks) != logits.shape:
        raise CastleError(f"these observations need masks of shape {logits.shape}, not {np.shape(masks)}")
    if not (allows := np.any(masks, axis=-1)).all():
        row = f" (row {allows.argmin()})" if allows.ndim else ""
        raise CastleError(f"a mask must allow at least one action, but this one{row} is all zeros")
    return np.where(masks, logits, -np.inf)


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
