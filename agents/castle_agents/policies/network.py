"""A trained network as a policy. It needs NumPy alone."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from castle_agents.policies import actor, seat_encoder
from castle_agents.policies.layers import (
    ACTIVATIONS,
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
from castle_agents.policies.tensor_file import TensorFile, read_tensors, write_tensors
from castle_agents.policies.user_code import Code, require_trust
from castle_env.documents import document_from_data
from castle_env.errors import CastleError
from castle_env.versions import V0, EnvVersion

BEST_WEIGHTS = "best.safetensors"
LAST_WEIGHTS = "last.safetensors"
_KIND = "weights"
_FEEDFORWARD = "feedforward"  # the architecture here, and that of every file that names none
_MULTI_AGENT = "multi_agent"
_OWN = "own_module+"  # before either, so that a release which knows no such modules refuses the file
_PARTS = ("shared", "policy", "value")


@dataclass(frozen=True, eq=False)
class NetworkPolicy:
    """Shared layers, then a policy head and a value head. The activation follows every layer but each head's last."""

    shared: Sequence[Layer]
    policy: Sequence[Layer]
    value: Sequence[Layer]
    activation: str = "relu"
    encoder: Mapping[str, Layer] = field(default_factory=dict)  # a seat encoder, which comes before the shared layers
    version: EnvVersion = V0
    module: StoredModule | None = None  # or a user's module there

    def __post_init__(self) -> None:
        check_parts(self.activation, self.named_layers().values())
        check_stack("policy", [*self.shared, *self.policy], self._encoded_size(), len(self.version.actions))
        check_stack("value", [*self.shared, *self.value], self._encoded_size(), 1)
        if not (self.policy and self.value):
            raise CastleError("the policy and the value each need a layer of their own")

    @property
    def encoder_widths(self) -> dict[str, int] | None:
        return {name: self.encoder[name].bias.size for name in ("table", "seat")} if self.encoder else None

    def named_layers(self) -> dict[str, Layer]:
        stacked = {f"{part}.{index}": layer for part in _PARTS for index, layer in enumerate(getattr(self, part))}
        return {f"encoder.{name}": layer for name, layer in self.encoder.items()} | stacked

    def _encoded_size(self) -> int:
        if not (widths := self.encoder_widths):
            return self.module.width if self.module else self.version.layout.size
        for name, (inputs, outputs) in seat_encoder.layer_sizes(self.version, **widths).items():
            if [array.shape for array in self.encoder[name]] != [(outputs, inputs), (outputs,)]:
                raise CastleError(f"the seat encoder's layer {name!r} must take {inputs} inputs to {outputs} outputs")
        return widths["table"]

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """The likeliest legal action for each observation, or for a single one."""
        with BLAS.limit(limits=1):
            return self._logits(*self._features(observations), masks).argmax(axis=-1)

    def explain(self, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each action's probability, and the training reward that the network expects from here on."""
        with BLAS.limit(limits=1):
            features, scores = self._features(observations)
            logits, values = self._logits(features, scores, masks), head(self.value, self.activation, features)[..., 0]
        return softmax(logits), values

    def _features(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray | int]:
        """What both heads read, and the seat encoder's scores."""
        size = self.version.layout.size
        if np.shape(observations)[-1:] != (size,):
            raise CastleError(
                f"an observation is an array of {size} numbers, but these have shape "
                f'{np.shape(observations)}; from a PettingZoo env, pass observation["observation"]'
            )
        values = first_stage(self.module, observations)
        if not self.encoder:
            return hidden(self.shared, self.activation, values), 0
        encoded = seat_encoder.encode(
            self.version, values.reshape(-1, size), self.encoder, ACTIVATIONS[self.activation], np
        )
        features, scores = (rows.reshape(*values.shape[:-1], rows.shape[1]) for rows in encoded)
        return hidden(self.shared, self.activation, features), scores

    def _logits(self, features: np.ndarray, scores: np.ndarray | int, masks: np.ndarray) -> np.ndarray:
        return masked(head(self.policy, self.activation, features) + scores, masks)


@dataclass(frozen=True, eq=False)
class SeatNetworks:
    """A network for each seat. An observation does not say whose it is, so whoever seats the team picks among them."""

    seats: Sequence[NetworkPolicy | actor.Actor]

    @property
    def version(self) -> EnvVersion:
        return self.seats[0].version

    def for_seat(self, seat: int) -> Any:
        if not 0 <= seat < len(self.seats):
            raise CastleError(
                f"these weights have a network for each of {len(self.seats)} seats, and none for seat {seat}"
            )
        return self.seats[seat]

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        raise CastleError("these weights have a network for each seat: use for_seat(seat).act(observations, masks)")


Weights = NetworkPolicy | actor.Actor | SeatNetworks


def save_network(network: Weights, path: str | Path, notes: Mapping[str, Any] | None = None) -> None:
    """Write a file that `load_weights` needs nothing else to read. `notes` is any JSON, kept for people."""
    by_seat = isinstance(network, SeatNetworks) and zip(_seat_prefixes(), network.seats, strict=False)
    networks: dict[str, Any] = dict(by_seat) if by_seat else {"": network}
    arrays = {
        f"{prefix}{name}.{kind}": np.asarray(array, dtype=np.float32)
        for prefix, each in networks.items()
        for name, layer in each.named_layers().items()
        for kind, array in layer._asdict().items()
    }
    ((activation, version),) = {(each.activation, each.version) for each in networks.values()}
    architecture = _MULTI_AGENT if isinstance(next(iter(networks.values())), actor.Actor) else _FEEDFORWARD
    details = {"architecture": architecture, "activation": activation, "notes": dict(notes or {})}
    for prefix, each in networks.items():
        if module := each.module:
            arrays |= {f"{prefix}module.{name}": array for name, array in module.arrays.items()}
            described = {"code": module.code.model_dump(), "width": module.width}
            details |= {"architecture": _OWN + architecture, "module": described}
    write_tensors(Path(path), _KIND, version, arrays, details)


def read_notes(path: Path) -> dict[str, Any]:
    return read_tensors(path, _KIND).details.get("notes", {})


def _seat_prefixes() -> Iterator[str]:
    return (f"player_{seat}." for seat in count())


def load_network(folder_or_file: str | Path, *, to_play: bool = True) -> NetworkPolicy:
    """Read weights that are one network for every seat."""
    weights = load_weights(folder_or_file, to_play=to_play)
    if isinstance(weights, SeatNetworks):
        raise CastleError(f"{folder_or_file}: holds a network for each seat, where a single network is needed")
    if isinstance(weights, actor.Actor):
        raise CastleError(f"{folder_or_file}: is from a multi-agent run, whose networks are of another kind")
    return weights


def load_weights(folder_or_file: str | os.PathLike[str], *, to_play: bool = True) -> Weights:
    """Read a weights file. A run's folder gives its best weights, or its last before any evaluation.

    Only `to_play` does it import a user's module, and then only one that is trusted.
    """
    path = Path(folder_or_file)
    if path.is_dir():
        path = _weights_in(path)
    file = read_tensors(path, _KIND)
    architecture = str(file.details.get("architecture", _FEEDFORWARD)).removeprefix(_OWN)
    if architecture not in _READERS:
        raise CastleError(f"{path}: holds the architecture {architecture!r}; this release reads {', '.join(_READERS)}")
    try:
        read = partial(_READERS[architecture], file)
        seats = list(takewhile(lambda prefix: f"{prefix}policy.0.weight" in file.arrays, _seat_prefixes()))
        networks = tuple(map(read, seats or [""]))
        for module in (each.module for each in networks if each.module and to_play):
            require_trust("its network", [module.code.name])
            module.built  # noqa: B018 (a fault shows now, and not in the first game)
        return SeatNetworks(networks) if seats else networks[0]
    except (KeyError, TypeError) as error:
        raise CastleError(f"{path}: is incomplete: {error}") from None
    except CastleError as error:
        raise CastleError(f"{path}: {error}") from None


def _layer(file: TensorFile, name: str) -> Layer:
    return Layer(file.arrays[f"{name}.weight"], file.arrays[f"{name}.bias"])


def _layers(file: TensorFile, part: str) -> list[Layer]:
    names = takewhile(lambda name: f"{name}.weight" in file.arrays, (f"{part}.{index}" for index in count()))
    return [_layer(file, name) for name in names]


def _module(file: TensorFile, prefix: str) -> StoredModule | None:
    if not (described := file.details.get("module")):
        return None
    start = f"{prefix}module."
    arrays = {name.removeprefix(start): array for name, array in file.arrays.items() if name.startswith(start)}
    return StoredModule(document_from_data(described["code"], Code, "module"), arrays, described["width"], file.version)


def _read_feedforward(file: TensorFile, prefix: str) -> NetworkPolicy:
    shared, policy, value = (_layers(file, prefix + part) for part in _PARTS)
    names = seat_encoder.layer_sizes(file.version, 1, 1) if f"{prefix}encoder.table.weight" in file.arrays else ()
    encoder = {name: _layer(file, f"{prefix}encoder.{name}") for name in names}
    return NetworkPolicy(
        shared, policy, value, file.details["activation"], encoder, file.version, _module(file, prefix)
    )


def _read_actor(file: TensorFile, prefix: str) -> actor.Actor:
    parts = {part: _layers(file, prefix + part) for part in actor.PARTS}
    return actor.make_actor(parts, file.details["activation"], file.version, _module(file, prefix))


_READERS: dict[str, Callable[[TensorFile, str], Any]] = {_FEEDFORWARD: _read_feedforward, _MULTI_AGENT: _read_actor}


def _weights_in(folder: Path) -> Path:
    for name in (BEST_WEIGHTS, LAST_WEIGHTS):
        if (folder / name).exists():
            return folder / name
    inner = min(folder.glob(f"*/{LAST_WEIGHTS}"), default=None)
    hint = f"; name one of the runs inside it, such as {inner.parent}" if inner else ""
    raise CastleError(f"{folder}: holds neither {BEST_WEIGHTS} nor {LAST_WEIGHTS}{hint}")
