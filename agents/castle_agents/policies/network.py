"""A trained network as a policy. It needs NumPy alone."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from castle_agents.policies.tensor_file import read_tensors, write_tensors
from castle_env.dark_castle_v0 import ACTIONS
from castle_env.engine.layout import OBSERVATION_SIZE
from castle_env.errors import CastleError

BEST_WEIGHTS = "best.safetensors"
LAST_WEIGHTS = "last.safetensors"
_KIND = "weights"
_PARTS = ("shared", "policy", "value")
_ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "relu": lambda values: np.maximum(values, 0, out=values),
    "tanh": np.tanh,
}


class Layer(NamedTuple):
    weight: np.ndarray  # [outputs, inputs], as torch keeps it
    bias: np.ndarray


@dataclass(frozen=True, eq=False)
class NetworkPolicy:
    """Shared layers, then a policy head and a value head. The activation follows every layer but each head's last."""

    shared: Sequence[Layer]
    policy: Sequence[Layer]
    value: Sequence[Layer]
    activation: str = "relu"

    def __post_init__(self) -> None:
        if not isinstance(self.activation, str) or self.activation not in _ACTIVATIONS:
            raise CastleError(f"the activation must be {' or '.join(_ACTIVATIONS)}, not {self.activation!r}")
        for name, head, outputs in (("policy", self.policy, len(ACTIONS)), ("value", self.value, 1)):
            width = OBSERVATION_SIZE
            for weight, bias in (*self.shared, *head):
                if bias.ndim != 1 or weight.shape != (len(bias), width):
                    raise CastleError(
                        f"a layer of shape {weight.shape} in the {name} network cannot take {width} inputs"
                    )
                if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
                    raise CastleError(f"the {name} network holds weights that are not finite")
                width = len(bias)
            if not head or width != outputs:
                raise CastleError(f"the {name} network must end in a layer of {outputs}")

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """The likeliest legal action for each observation, or for a single one."""
        return self._logits(self._features(observations), masks).argmax(axis=-1)

    def explain(self, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each action's probability, and the training reward that the network expects from here on."""
        features = self._features(observations)
        logits = self._logits(features, masks)
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True), self._head(self.value, features)[..., 0]

    def _features(self, observations: np.ndarray) -> np.ndarray:
        if np.shape(observations)[-1:] != (OBSERVATION_SIZE,):
            raise CastleError(
                f"an observation is an array of {OBSERVATION_SIZE} numbers, but these have shape "
                f'{np.shape(observations)}; from a PettingZoo env, pass observation["observation"]'
            )
        return self._hidden(self.shared, np.asarray(observations, dtype=np.float32))

    def _logits(self, features: np.ndarray, masks: np.ndarray) -> np.ndarray:
        logits = self._head(self.policy, features)
        if np.shape(masks) != logits.shape:
            raise CastleError(f"these observations need masks of shape {logits.shape}, not {np.shape(masks)}")
        return np.where(masks, logits, -np.inf)

    def _hidden(self, layers: Sequence[Layer], values: np.ndarray) -> np.ndarray:
        for weight, bias in layers:
            values = _ACTIVATIONS[self.activation](values @ weight.T + bias)
        return values

    def _head(self, layers: Sequence[Layer], features: np.ndarray) -> np.ndarray:
        weight, bias = layers[-1]
        return self._hidden(layers[:-1], features) @ weight.T + bias


@dataclass(frozen=True, eq=False)
class SeatNetworks:
    """A network for each seat. An observation does not say whose it is, so whoever seats the team picks among them."""

    seats: Sequence[NetworkPolicy]

    def for_seat(self, seat: int) -> NetworkPolicy:
        if not 0 <= seat < len(self.seats):
            raise CastleError(
                f"these weights have a network for each of {len(self.seats)} seats, and none for seat {seat}"
            )
        return self.seats[seat]

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        raise CastleError("these weights have a network for each seat: use for_seat(seat).act(observations, masks)")


def save_network(
    network: NetworkPolicy | SeatNetworks, path: str | Path, notes: Mapping[str, Any] | None = None
) -> None:
    """Write a file that `load_weights` needs nothing else to read. `notes` is any JSON, kept for people."""
    networks = (
        {"": network}
        if isinstance(network, NetworkPolicy)
        else dict(zip(_seat_prefixes(), network.seats, strict=False))
    )
    arrays = {
        f"{prefix}{part}.{index}.{field}": np.asarray(array, dtype=np.float32)
        for prefix, each in networks.items()
        for part in _PARTS
        for index, layer in enumerate(getattr(each, part))
        for field, array in zip(Layer._fields, layer, strict=True)
    }
    (activation,) = {each.activation for each in networks.values()}
    write_tensors(Path(path), _KIND, arrays, {"activation": activation, "notes": dict(notes or {})})


def _seat_prefixes() -> Iterator[str]:
    return (f"player_{seat}." for seat in count())


def load_network(folder_or_file: str | Path) -> NetworkPolicy:
    """Read weights that are one network for every seat."""
    weights = load_weights(folder_or_file)
    if isinstance(weights, SeatNetworks):
        raise CastleError(f"{folder_or_file}: holds a network for each seat, where a single network is needed")
    return weights


def load_weights(folder_or_file: str | Path) -> NetworkPolicy | SeatNetworks:
    """Read a weights file. A run's folder gives its best weights, or its last before any evaluation."""
    path = Path(folder_or_file)
    if path.is_dir():
        path = _weights_in(path)
    arrays, details = read_tensors(path, _KIND)

    def layers(part: str) -> list[Layer]:
        names = takewhile(lambda name: f"{name}.weight" in arrays, (f"{part}.{index}" for index in count()))
        return [Layer(arrays[f"{name}.weight"], arrays[f"{name}.bias"]) for name in names]

    def network(prefix: str) -> NetworkPolicy:
        shared, policy, value = (layers(prefix + part) for part in _PARTS)
        return NetworkPolicy(shared, policy, value, details["activation"])

    seats = list(takewhile(lambda prefix: f"{prefix}policy.0.weight" in arrays, _seat_prefixes()))
    try:
        return SeatNetworks(tuple(map(network, seats))) if seats else network("")
    except (KeyError, TypeError) as error:
        raise CastleError(f"{path}: is incomplete: {error}") from None
    except CastleError as error:
        raise CastleError(f"{path}: {error}") from None


def _weights_in(folder: Path) -> Path:
    for name in (BEST_WEIGHTS, LAST_WEIGHTS):
        if (folder / name).exists():
            return folder / name
    inner = min(folder.glob(f"*/{LAST_WEIGHTS}"), default=None)
    hint = f"; name one of the runs inside it, such as {inner.parent}" if inner else ""
    raise CastleError(f"{folder}: holds neither {BEST_WEIGHTS} nor {LAST_WEIGHTS}{hint}")
