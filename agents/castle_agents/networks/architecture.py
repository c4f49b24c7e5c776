"""The shape of the one network that every trainer trains. NumPy's form and torch's are both built from it.

    observation -> first stage -> shared layers -> memory -> policy layers -> logits
                                                          -> value layers  -> value

The first stage is nothing, the seat encoder or a user's module, and every part but the policy's last layer is optional.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from castle_agents.networks import seat_encoder
from castle_agents.networks.layers import LAYER_NORM
from castle_agents.networks.seat_encoder import EncoderWidths
from castle_agents.user_code import Code
from castle_env.errors import CastleError
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.versions import EnvVersion

ValueInput = Literal["features", "observation", "state"]
"""What a value head reads: the same features as the policy layers, or its own copy of the observation or the state."""

STACKS = ("shared", "memory", "policy", "speaker", "value")
"""The parts that are lists of layers. A layer's name is its part and its place there, as in `policy.0`."""


@dataclass(frozen=True)
class Architecture:
    """The tuples are the widths of hidden layers. A head has one more layer, for its outputs."""

    version: EnvVersion
    activation: str = "relu"
    module: Code | None = None
    seat_encoder: EncoderWidths | None = None
    shared: tuple[int, ...] = ()
    memory: int = 0
    """The size of a GRU, or 0. The layers after it read its input and its memory side by side."""
    policy: tuple[int, ...] = ()
    speaker: tuple[int, ...] | None = None
    """A separate head that gives the signal actions' logits, from the observation without the symbols in it."""
    value: tuple[int, ...] = ()
    value_input: ValueInput | None = "features"
    """None leaves the value head out."""

    def layer_sizes(self, module_width: int = 0) -> dict[str, tuple[int, int]]:
        """Each layer's inputs and outputs, by name. `module_width` is the number of features of a user's module."""
        observed, encoder = self.version.layout.size, self.seat_encoder
        encoded = module_width if self.module else encoder.table if encoder else observed
        remembered = (encoded, *self.shared)[-1]
        features = remembered + self.memory
        encoder_sizes = seat_encoder.layer_sizes(self.version, encoder) if encoder else {}
        sizes = {f"encoder.{name}": size for name, size in encoder_sizes.items()}
        sizes |= _stack("shared", [encoded, *self.shared])
        if self.memory:  # a GRU's three gates, from its input and from its memory
            sizes |= {"memory.0": (remembered, 3 * self.memory), "memory.1": (self.memory, 3 * self.memory)}
        sizes |= _stack("policy", [features, *self.policy, len(self.version.actions)])
        if self.speaker is not None:
            sizes |= _stack("speaker", [observed, *self.speaker, self.heard_symbols.shape[1]])
        if self.value_input:
            inputs = {"features": features, "observation": observed, "state": self.version.observer.state.size}
            sizes |= _stack("value", [inputs[self.value_input], *self.value, 1])
        return sizes

    def as_section(self) -> dict[str, Any]:
        """The `network` section of a config that builds it."""
        section = {
            "module": self.module and self.module.model_dump(),
            "seat_encoder": self.seat_encoder and self.seat_encoder._asdict(),
            "shared": list(self.shared),
            "memory": self.memory or None,
            "policy": list(self.policy),
            "speaker": None if self.speaker is None else list(self.speaker),
            "value": list(self.value) if self.value_input else None,
            "activation": self.activation.removeprefix(LAYER_NORM),
            "layer_norm": self.activation.startswith(LAYER_NORM),
        }
        return {key: value for key, value in section.items() if value is not None}

    @cached_property
    def signal_actions(self) -> slice:
        """The actions that show a symbol."""
        places = [place for place, name in enumerate(self.version.actions) if name.startswith("signal_")]
        if not places:
            raise CastleError(f"a speaker chooses signals, and {self.version.name} has none")
        return slice(places[0], places[-1] + 1)

    @cached_property
    def heard_symbols(self) -> NDArray[np.int64]:
        """[seat, symbol]: the observation's number that says a seat last showed a symbol. Seat 0 is the observer."""
        symbols = range(1, self.signal_actions.stop - self.signal_actions.start + 1)
        place = self.version.layout.names.index
        return np.array([[place(f"seats[{seat}].signal.{n}") for n in symbols] for seat in range(MAX_PLAYERS)])

    @cached_property
    def speaker_inputs(self) -> NDArray[np.float32]:
        """For each number of the observation, 1 if the speaker reads it and 0 if it is a heard symbol."""
        inputs = np.ones(self.version.layout.size, np.float32)
        inputs[self.heard_symbols] = 0
        return inputs


def _stack(part: str, widths: Sequence[int]) -> dict[str, tuple[int, int]]:
    return {f"{part}.{index}": size for index, size in enumerate(pairwise(widths))}
