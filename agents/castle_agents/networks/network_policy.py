"""A trained network as a policy. It needs NumPy alone, unless its first stage is a user's torch module."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, takewhile
from typing import Any, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from castle_agents.networks import seat_encoder
from castle_agents.networks.architecture import STACKS, Architecture, ValueInput
from castle_agents.networks.layers import (
    ACTIVATIONS,
    ONE_BLAS_THREAD,
    Layer,
    StoredModule,
    gru_step,
    head,
    hidden,
    softmax,
)
from castle_agents.policies.base import seats_of
from castle_env.errors import CastleError
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.versions import V0, EnvVersion

_ROWS_AT_ONCE = 512  # so that every layer's outputs stay in a core's cache


class _Prediction(NamedTuple):
    """Each field has a row for each observation. The last two have no columns where there is nothing to give."""

    logits: np.ndarray  # minus infinity where an action is illegal
    values: np.ndarray
    memory: np.ndarray


@dataclass(eq=False)
class NetworkPolicy:
    """The layers of an `Architecture`, part by part. One with memory is a `RecurrentPolicy`."""

    shared: Sequence[Layer]
    policy: Sequence[Layer]
    value: Sequence[Layer]
    activation: str = "relu"
    encoder: Mapping[str, Layer] = field(default_factory=dict)
    version: EnvVersion = V0
    module: StoredModule | None = None
    memory: Sequence[Layer] = ()
    speaker: Sequence[Layer] = ()
    value_input: ValueInput = "features"
    taught_by: str | None = None  # the judge that these weights, or those that they started from, learned from

    def __post_init__(self) -> None:
        if not isinstance(self.activation, str) or self.activation not in ACTIVATIONS:
            raise CastleError(f"the activation must be {' or '.join(ACTIVATIONS)}, not {self.activation!r}")
        if self.value_input not in get_args(ValueInput):
            raise CastleError(f"the value reads {' or '.join(get_args(ValueInput))}, not {self.value_input!r}")
        layers, sizes = self.named_layers(), self.architecture.layer_sizes(self.module.width if self.module else 0)
        if odd := sorted(sizes.keys() ^ layers.keys()):
            raise CastleError(f"the layer {odd[0]} {'is missing' if odd[0] in sizes else 'has no place'}")
        for name, (inputs, outputs) in sizes.items():
            weight, bias = layers[name]
            if (weight.shape, bias.shape) != ((outputs, inputs), (outputs,)):
                raise CastleError(
                    f"the layer {name} needs a weight of shape {(outputs, inputs)} and a bias of shape {(outputs,)}, "
                    f"not {weight.shape} and {bias.shape}"
                )
            if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
                raise CastleError(f"the layer {name} holds weights that are not finite")

    @cached_property
    def architecture(self) -> Architecture:
        def widths(layers: Sequence[Layer]) -> tuple[int, ...]:
            return tuple(layer.bias.size for layer in layers)

        names = seat_encoder.EncoderWidths._fields
        encoder = [self.encoder[name].bias.size for name in names] if set(names) <= set(self.encoder) else None
        return Architecture(
            version=self.version,
            activation=self.activation,
            module=self.module.code if self.module else None,
            seat_encoder=seat_encoder.EncoderWidths(*encoder) if encoder else None,
            shared=widths(self.shared),
            memory=self.memory[0].bias.size // 3 if self.memory else 0,
            policy=widths(self.policy[:-1]),
            speaker=widths(self.speaker[:-1]) if self.speaker else None,
            value=widths(self.value[:-1]),
            value_input=self.value_input if self.value else None,
        )

    @property
    def thread_safe(self) -> bool:
        """Whether several threads may call it at once. With memory, each needs its own deep copy."""
        return not self.module

    def named_layers(self) -> dict[str, Layer]:
        """Every layer, under the name that `Architecture.layer_sizes` and a weights file give it."""
        stacked = {f"{part}.{index}": layer for part in STACKS for index, layer in enumerate(getattr(self, part))}
        return {f"encoder.{name}": layer for name, layer in self.encoder.items()} | stacked

    def act(self, observations: ArrayLike, masks: ArrayLike) -> np.ndarray:
        """The likeliest legal action for each observation, or for a single one."""
        actions = self._choose(*self._as_rows(observations, masks))
        return actions.reshape(np.shape(masks)[:-1])[()]

    def explain(self, observations: ArrayLike, masks: ArrayLike) -> tuple[np.ndarray, np.ndarray | None]:
        """Each action's probability, and the training reward that the network expects from here on.

        The latter is None without a value head, and where the value reads the state. No memory changes.
        """
        rows, allowed = self._as_rows(observations, masks)
        has_value = bool(self.value) and self.value_input != "state"
        logits, values, _ = self._predict(rows, allowed, self._recall(rows), with_values=has_value)
        shape = np.shape(masks)
        return softmax(logits).reshape(shape), values.reshape(shape[:-1])[()] if has_value else None

    def _choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self._predict(observations, masks, self._recall(observations)).logits.argmax(axis=1)

    def _recall(self, observations: np.ndarray) -> np.ndarray:
        return observations[:, :0]

    def _as_rows(self, observations: ArrayLike, masks: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """A user's input has been checked by `LoadedPolicy`."""
        rows = np.asarray(observations, np.float32).reshape(-1, self.version.layout.size)
        return rows, np.asarray(masks, bool).reshape(len(rows), len(self.version.actions))

    def _predict(
        self, observations: np.ndarray, masks: np.ndarray, memory: np.ndarray, *, with_values: bool = False
    ) -> _Prediction:
        pieces = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, max(len(masks), 1), _ROWS_AT_ONCE)]
        with ONE_BLAS_THREAD:
            found = [self._forward(observations[rows], masks[rows], memory[rows], with_values) for rows in pieces]
        return found[0] if len(found) == 1 else _Prediction(*map(np.concatenate, zip(*found, strict=True)))

    def _forward(
        self, observations: np.ndarray, masks: np.ndarray, memory: np.ndarray, with_values: bool
    ) -> _Prediction:
        features, scores = observations, None
        if self.module:
            features = self.module.built.features(observations)
        elif self.encoder:
            seats, activate = seat_encoder.seats_in_use(self.version, observations), ACTIVATIONS[self.activation]
            features, scores = seat_encoder.encode(self.version, observations, self.encoder, activate, np, seats)
        features = hidden(self.shared, self.activation, features)
        if self.memory:
            memory = gru_step(self.memory, features, memory)
            features = np.concatenate([features, memory], axis=1)
        logits = head(self.policy, self.activation, features)
        if scores is not None:
            logits += scores
        if self.speaker:
            signals = self.architecture.signal_actions
            speaking = masks[:, signals].any(axis=1)
            unheard = observations[speaking] * self.architecture.speaker_inputs
            logits[speaking, signals] = head(self.speaker, self.activation, unheard)
        values = logits[:, :0]
        if with_values:
            values = head(self.value, self.activation, features if self.value_input == "features" else observations)
        return _Prediction(np.where(masks, logits, -np.inf), values, memory)


class RecurrentPolicy(NetworkPolicy):
    """It remembers by row, and in the private game by seat too. Only a step with a choice changes its memory."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._forget(rows=0)

    def __deepcopy__(self, _: dict[int, Any]) -> Self:
        """A copy has its own memory, and shares the weights."""
        twin = copy.copy(self)
        twin._memories = self._memories.copy()
        return twin

    def reset(self, done: ArrayLike) -> None:
        """Forget the games that are over. `done` has a flag for each row, or one for them all."""
        flags = np.asarray(done, bool).ravel()
        if flags.all():
            self._forget(len(flags))
        elif np.ndim(done):
            self._memories_for(len(flags))[flags] = 0

    def _choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        actions, rows = masks.argmax(axis=1), np.flatnonzero(masks.sum(axis=1) > 1)
        memories, seen = self._memories_for(len(masks)), observations[rows]
        places = rows, seats_of(self.version, seen)
        logits, _, memories[places] = self._predict(seen, masks[rows], memories[places])
        actions[rows] = logits.argmax(axis=1)
        return actions

    def _recall(self, observations: np.ndarray) -> np.ndarray:
        rows = np.arange(len(observations))
        return self._memories_for(len(rows))[rows, seats_of(self.version, observations)]

    def _forget(self, rows: int) -> None:
        self._memories = np.zeros((rows, MAX_PLAYERS, self.architecture.memory), np.float32)

    def _memories_for(self, rows: int) -> np.ndarray:
        if len(self._memories) != rows:
            if self._memories.any():
                raise CastleError(
                    f"this policy remembers a game for each of {len(self._memories)} rows, and was now given {rows}; "
                    "give it the same rows on every call, or call reset(True) to begin new games"
                )
            self._forget(rows)
        return self._memories


def policy_of(
    layers: Mapping[str, Layer],
    activation: str,
    version: EnvVersion,
    module: StoredModule | None = None,
    value_input: ValueInput | None = None,
    taught_by: str | None = None,
) -> NetworkPolicy:
    """The policy whose `named_layers` these are."""
    stacks: dict[str, Any] = {
        part: [layers[name] for name in takewhile(layers.__contains__, (f"{part}.{index}" for index in count()))]
        for part in STACKS
    }
    encoder = {name.removeprefix("encoder."): layer for name, layer in layers.items() if name.startswith("encoder.")}
    return (RecurrentPolicy if stacks["memory"] else NetworkPolicy)(
        **stacks,
        activation=activation,
        encoder=encoder,
        version=version,
        module=module,
        value_input=value_input or "features",
        taught_by=taught_by,
    )


@dataclass(frozen=True, eq=False)
class SeatNetworks:
    """A network for each seat. An observation does not say whose it is, so whoever seats the team picks among them."""

    seats: Sequence[NetworkPolicy]

    @property
    def version(self) -> EnvVersion:
        return self.seats[0].version

    @property
    def taught_by(self) -> str | None:
        return self.seats[0].taught_by

    def for_seat(self, seat: int) -> NetworkPolicy:
        if not 0 <= seat < len(self.seats):
            raise CastleError(
                f"these weights have a network for each of {len(self.seats)} seats, and none for seat {seat}"
            )
        return self.seats[seat]

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        raise CastleError("these weights have a network for each seat: use for_seat(seat).act(observations, masks)")


Weights = NetworkPolicy | SeatNetworks


def networks_in(weights: Weights) -> Sequence[NetworkPolicy]:
    """Each seat's network, or the only one."""
    return weights.seats if isinstance(weights, SeatNetworks) else [weights]
