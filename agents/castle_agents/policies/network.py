"""A trained network as a policy. It needs NumPy alone."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from castle_agents.policies import seat_encoder
from castle_agents.policies.tensor_file import TensorFile, read_tensors, write_tensors
from castle_env.errors import CastleError
from castle_env.versions import V0, EnvVersion

BEST_WEIGHTS = "best.safetensors"
LAST_WEIGHTS = "last.safetensors"
_KIND = "weights"
_FEEDFORWARD = "feedforward"  # the architecture here, and that of every file that names none
_PARTS = ("shared", "policy", "value")
_ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "relu": lambda values: np.maximum(values, 0, out=values),
    "tanh": np.tanh,
}
# On a busy machine BLAS's threads spin waiting for each other, and these small products take a hundred times as long.
_BLAS = ThreadpoolController().select(user_api="blas")


class Layer(NamedTuple):
    weight: np.ndarray  # [outputs, inputs], as torch keeps it
    bias: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return values @ self.weight.T + self.bias


@dataclass(frozen=True, eq=False)
class NetworkPolicy:
    """Shared layers, then a policy head and a value head. The activation follows every layer but each head's last."""

    shared: Sequence[Layer]
    policy: Sequence[Layer]
    value: Sequence[Layer]
    activation: str = "relu"
    encoder: Mapping[str, Layer] = field(default_factory=dict)  # a seat encoder, which comes before the shared layers
    version: EnvVersion = V0

    def __post_init__(self) -> None:
        if not isinstance(self.activation, str) or self.activation not in _ACTIVATIONS:
            raise CastleError(f"the activation must be {' or '.join(_ACTIVATIONS)}, not {self.activation!r}")
        layers = (*self.encoder.values(), *self.shared, *self.policy, *self.value)
        if not all(np.isfinite(array).all() for layer in layers for array in layer):
            raise CastleError("the network holds weights that are not finite")
        for name, head, outputs in (("policy", self.policy, len(self.version.actions)), ("value", self.value, 1)):
            width = self._encoded_size()
            for weight, bias in (*self.shared, *head):
                if bias.ndim != 1 or weight.shape != (len(bias), width):
                    raise CastleError(
                        f"a layer of shape {weight.shape} in the {name} network cannot take {width} inputs"
                    )
                width = len(bias)
            if not head or width != outputs:
                raise CastleError(f"the {name} network must end in a layer of {outputs}")

    @property
    def encoder_widths(self) -> dict[str, int] | None:
        return {name: self.encoder[name].bias.size for name in ("table", "seat")} if self.encoder else None

    def named_layers(self) -> dict[str, Layer]:
        stacked = {f"{part}.{index}": layer for part in _PARTS for index, layer in enumerate(getattr(self, part))}
        return {f"encoder.{name}": layer for name, layer in self.encoder.items()} | stacked

    def _encoded_size(self) -> int:
        if not (widths := self.encoder_widths):
            return self.version.layout.size
        for name, (inputs, outputs) in seat_encoder.layer_sizes(self.version, **widths).items():
            if [array.shape for array in self.encoder[name]] != [(outputs, inputs), (outputs,)]:
                raise CastleError(f"the seat encoder's layer {name!r} must take {inputs} inputs to {outputs} outputs")
        return widths["table"]

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """The likeliest legal action for each observation, or for a single one."""
        with _BLAS.limit(limits=1):
            return self._logits(*self._features(observations), masks).argmax(axis=-1)

    def explain(self, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each action's probability, and the training reward that the network expects from here on."""
        with _BLAS.limit(limits=1):
            features, scores = self._features(observations)
            logits, values = self._logits(features, scores, masks), self._head(self.value, features)[..., 0]
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True), values

    def _features(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray | int]:
        """What both heads read, and the seat encoder's scores."""
        size = self.version.layout.size
        if np.shape(observations)[-1:] != (size,):
            raise CastleError(
                f"an observation is an array of {size} numbers, but these have shape "
                f'{np.shape(observations)}; from a PettingZoo env, pass observation["observation"]'
            )
        values = np.asarray(observations, dtype=np.float32)
        if not self.encoder:
            return self._hidden(self.shared, values), 0
        encoded = seat_encoder.encode(
            self.version, values.reshape(-1, size), self.encoder, _ACTIVATIONS[self.activation], np
        )
        features, scores = (rows.reshape(*values.shape[:-1], rows.shape[1]) for rows in encoded)
        return self._hidden(self.shared, features), scores

    def _logits(self, features: np.ndarray, scores: np.ndarray | int, masks: np.ndarray) -> np.ndarray:
        logits = self._head(self.policy, features) + scores
        if np.shape(masks) != logits.shape:
            raise CastleError(f"these observations need masks of shape {logits.shape}, not {np.shape(masks)}")
        if not (allows := np.any(masks, axis=-1)).all():
            row = f" (row {allows.argmin()})" if allows.ndim else ""
            raise CastleError(f"a mask must allow at least one action, but this one{row} is all zeros")
        return np.where(masks, logits, -np.inf)

    def _hidden(self, layers: Sequence[Layer], values: np.ndarray) -> np.ndarray:
        for layer in layers:
            values = _ACTIVATIONS[self.activation](layer(values))
        return values

    def _head(self, layers: Sequence[Layer], features: np.ndarray) -> np.ndarray:
        return layers[-1](self._hidden(layers[:-1], features))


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


Weights = NetworkPolicy | SeatNetworks


def save_network(network: Weights, path: str | Path, notes: Mapping[str, Any] | None = None) -> None:
    """Write a file that `load_weights` needs nothing else to read. `notes` is any JSON, kept for people."""
    networks = (
        {"": network}
        if isinstance(network, NetworkPolicy)
        else dict(zip(_seat_prefixes(), network.seats, strict=False))
    )
    arrays = {
        f"{prefix}{name}.{kind}": np.asarray(array, dtype=np.float32)
        for prefix, each in networks.items()
        for name, layer in each.named_layers().items()
        for kind, array in layer._asdict().items()
    }
    ((activation, version),) = {(each.activation, each.version) for each in networks.values()}
    details = {"architecture": _FEEDFORWARD, "activation": activation, "notes": dict(notes or {})}
    write_tensors(Path(path), _KIND, version, arrays, details)


def read_notes(path: Path) -> dict[str, Any]:
    return read_tensors(path, _KIND).details.get("notes", {})


def _seat_prefixes() -> Iterator[str]:
    return (f"player_{seat}." for seat in count())


def load_network(folder_or_file: str | Path) -> NetworkPolicy:
    """Read weights that are one network for every seat."""
    weights = load_weights(folder_or_file)
    if isinstance(weights, SeatNetworks):
        raise CastleError(f"{folder_or_file}: holds a network for each seat, where a single network is needed")
    return weights


def load_weights(folder_or_file: str | Path) -> Weights:
    """Read a weights file. A run's folder gives its best weights, or its last before any evaluation."""
    path = Path(folder_or_file)
    if path.is_dir():
        path = _weights_in(path)
    file = read_tensors(path, _KIND)
    architecture = str(file.details.get("architecture", _FEEDFORWARD))
    if architecture not in _READERS:
        raise CastleError(f"{path}: holds the architecture {architecture!r}; this release reads {', '.join(_READERS)}")
    try:
        return _READERS[architecture](file)
    except (KeyError, TypeError) as error:
        raise CastleError(f"{path}: is incomplete: {error}") from None
    except CastleError as error:
        raise CastleError(f"{path}: {error}") from None


def _read_feedforward(file: TensorFile) -> Weights:
    _, version, arrays, details = file

    def layer(name: str) -> Layer:
        return Layer(arrays[f"{name}.weight"], arrays[f"{name}.bias"])

    def layers(part: str) -> list[Layer]:
        names = takewhile(lambda name: f"{name}.weight" in arrays, (f"{part}.{index}" for index in count()))
        return list(map(layer, names))

    def network(prefix: str) -> NetworkPolicy:
        shared, policy, value = (layers(prefix + part) for part in _PARTS)
        names = seat_encoder.layer_sizes(version, 1, 1) if f"{prefix}encoder.table.weight" in arrays else ()
        encoder = {name: layer(f"{prefix}encoder.{name}") for name in names}
        return NetworkPolicy(shared, policy, value, details["activation"], encoder, version)

    seats = list(takewhile(lambda prefix: f"{prefix}policy.0.weight" in arrays, _seat_prefixes()))
    return SeatNetworks(tuple(map(network, seats))) if seats else network("")


_READERS = {_FEEDFORWARD: _read_feedforward}


def _weights_in(folder: Path) -> Path:
    for name in (BEST_WEIGHTS, LAST_WEIGHTS):
        if (folder / name).exists():
            return folder / name
    inner = min(folder.glob(f"*/{LAST_WEIGHTS}"), default=None)
    hint = f"; name one of the runs inside it, such as {inner.parent}" if inner else ""
    raise CastleError(f"{folder}: holds neither {BEST_WEIGHTS} nor {LAST_WEIGHTS}{hint}")
