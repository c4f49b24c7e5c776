"""The one network in torch, for every trainer. `export` gives its NumPy form, which plays and is saved."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from castle_agents.networks import seat_encoder
from castle_agents.networks.architecture import STACKS, Architecture
from castle_agents.networks.divergence import ILLEGAL_LOGIT, LOGITS_EXPLODED, DivergedError
from castle_agents.networks.layers import LAYER_NORM, LAYER_NORM_EPSILON, Layer, StoredModule
from castle_agents.networks.network_policy import NetworkPolicy, policy_of
from castle_agents.networks.own_module import OwnModule, torch_seeded
from castle_env.errors import CastleError
from castle_env.packs.limits import MAX_PLAYERS

# The gains of the first, orthogonal weights are SB3's.
_HIDDEN_GAIN = 2**0.5
_LOGIT_GAIN = 0.01  # so that all actions start out about as likely
# A speaker's first symbols do depend on what it sees, which gives its listeners something to start from.
_LAST_GAINS = {"policy": _LOGIT_GAIN, "speaker": 1.0, "value": 1.0}


class Outputs(NamedTuple):
    """What a network makes of some observations. Each field has a row for each of them.

    Attributes:
        logits: One for every action, legal or not.
        features: What the heads read. Heads of your own can read it too.
        last_hidden: What the policy's last layer reads.
        memory: The memory after the observation. It has no columns in a network without memory.
    """

    logits: Tensor
    features: Tensor
    last_hidden: Tensor
    memory: Tensor


class TorchNetwork(nn.Module):
    """A config's `network` as a torch module. Making one leaves torch's global generator as it was."""

    encoder: Any
    shared: Any
    memory: Any
    policy: Any
    speaker: Any
    value: Any

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__()
        self.architecture = architecture
        self.taught_by: str | None = None  # the judge that it learns from, which is marked beside its results
        self.skips_empty_seats = True  # which saves work, but makes the graph depend on the data
        self.module = None
        if architecture.module:
            with torch_seeded(seed):
                self.module = OwnModule(architecture.module, architecture.version)
        self.encoder = nn.ModuleDict()
        for part in STACKS:
            self.add_module(part, nn.ModuleList())
        for name, size in architecture.layer_sizes(self.module.width if self.module else 0).items():
            part, _, place = name.partition(".")
            self.get_submodule(part).add_module(place, nn.utils.skip_init(nn.Linear, *size))
        self._initialise(torch.Generator().manual_seed(seed))

    def forward(
        self,
        observations: Tensor,
        memory: Tensor | None = None,
        batch_sizes: Sequence[int] | None = None,
        *,
        speaking: bool = True,
    ) -> Outputs:
        """Read a batch of observations.

        Args:
            observations: A row for each.
            memory: For a network with memory, a row for each sequence. It is zero at the start of a game.
            batch_sizes: Those of a `PackedSequence`, if the observations hold several steps of each sequence.
            speaking: False saves the speaker's work, where no row may signal.

        Returns:
            The logits, features and new memory.

        Raises:
            CastleError: If the network has memory and is given none.
        """
        features, scores = self._first_stage(observations)
        features = self._hidden(self.shared, features)
        if not self.memory:
            memory = observations.new_zeros((observations.shape[0], 0), dtype=torch.float32)
        elif memory is None:
            raise CastleError("this network has memory, and was given none: its trainer must keep one for each seat")
        else:
            memory = self._remember(features, memory, batch_sizes)
            features = torch.cat([features, memory.to(features.dtype)], dim=1)
        *hidden_layers, last_layer = self.policy
        last_hidden = self._hidden(hidden_layers, features)
        logits = last_layer(last_hidden)
        if scores is not None:
            logits = logits + scores
        if self.speaker and speaking:
            signals, symbols = self.architecture.signal_actions, self.speak(observations).to(logits.dtype)
            logits = torch.cat([logits[:, : signals.start], symbols, logits[:, signals.stop :]], dim=1)
        return Outputs(logits, features, last_hidden, memory)

    def masked_logits(self, observations: Tensor, masks: Tensor) -> Tensor:
        """Read a batch of observations, in a network without memory.

        Args:
            observations: The observations, with any leading dimensions.
            masks: Their legal actions, as bools.

        Returns:
            float32 logits of the masks' shape. Those of illegal actions are hugely negative.
        """
        speaking = bool(self.speaker) and bool(masks[..., self.architecture.signal_actions].any())
        logits = self(observations.reshape(-1, observations.shape[-1]), speaking=speaking).logits
        illegal = masks.logical_not().view(torch.uint8).float()  # adding is several times as fast as torch.where
        return logits.float().reshape(masks.shape).add(illegal, alpha=ILLEGAL_LOGIT)

    def speak(self, observations: Tensor) -> Tensor:
        """The speaker's logit for each symbol, as [..., symbol]."""
        return self.speaker[-1](self.speaker_features(observations))

    def speaker_features(self, observations: Tensor) -> Tensor:
        """What the speaker's last layer reads."""
        unheard = observations * observations.new_tensor(self.architecture.speaker_inputs)
        return self._hidden(self.speaker[:-1], unheard)

    def values(self, inputs: Tensor) -> Tensor:
        """Run the value head.

        Args:
            inputs: Rows of `Outputs.features`, observations or states: whichever the head was made to read.

        Returns:
            A value for each row.
        """
        *hidden_layers, last_layer = self.value
        inputs = self._hidden(hidden_layers, inputs)
        # Advantages are small differences between values, so the last layer keeps full precision.
        with torch.autocast(inputs.device.type, enabled=False):
            return last_layer(inputs.float())[..., 0]

    def named_layers(self) -> Iterator[tuple[str, nn.Linear]]:
        """Every layer but those of a user's module, under its name in a weights file."""
        for part in ("encoder", *STACKS):
            for place, layer in getattr(self, part).named_children():
                yield f"{part}.{place}", layer

    def export(self) -> NetworkPolicy:
        """A copy of the weights as a policy, which later updates leave alone."""
        layers = {
            name: Layer(layer.weight.numpy(force=True).copy(), layer.bias.numpy(force=True).copy())
            for name, layer in self.named_layers()
        }
        shape, own = self.architecture, self.module
        module = StoredModule(own.code, own.arrays(), own.width, shape.version) if own else None
        return policy_of(layers, shape.activation, shape.version, module, shape.value_input, self.taught_by)

    @torch.no_grad()
    def refuse_divergence(self) -> None:
        """End the run as diverged if a weight is not finite, or the logits have grown past what a mask can hide."""
        if not all(parameter.isfinite().all() for parameter in self.parameters()):
            raise DivergedError("the weights are no longer finite")
        like, was_training = self.policy[0].weight, self.training
        trial = like.new_ones((1, self.architecture.version.layout.size)), like.new_zeros((1, self.architecture.memory))
        logits = self.eval()(*trial).logits
        self.train(was_training)
        if not logits.abs().max() < -ILLEGAL_LOGIT:
            raise DivergedError(LOGITS_EXPLODED)

    def _initialise(self, generator: torch.Generator) -> None:
        for name, layer in self.named_layers():
            part, _, place = name.partition(".")
            if part == "memory":  # as torch's own GRU
                bound = self.architecture.memory**-0.5
                for parameter in layer.parameters():
                    nn.init.uniform_(parameter, -bound, bound, generator)
                continue
            gain = _HIDDEN_GAIN
            if part == "encoder" and place in seat_encoder.SCORING_LAYERS:
                gain = _LOGIT_GAIN
            elif part in _LAST_GAINS and layer is getattr(self, part)[-1]:
                gain = _LAST_GAINS[part]
            nn.init.orthogonal_(layer.weight, gain, generator)
            nn.init.zeros_(layer.bias)

    def _first_stage(self, observations: Tensor) -> tuple[Tensor, Tensor | None]:
        """Features, and the seat encoder's scores, which go past the later layers to the logits."""
        if self.module:
            return self.module(observations), None
        if not self.encoder:
            return observations, None
        version = self.architecture.version
        seats = seat_encoder.seats_in_use(version, observations) if self.skips_empty_seats else MAX_PLAYERS
        return seat_encoder.encode(version, observations, self.encoder, self._activate, torch, seats)

    def _activate(self, values: Tensor) -> Tensor:
        activation = self.architecture.activation
        if activation.startswith(LAYER_NORM):
            values = nn.functional.layer_norm(values, values.shape[-1:], eps=LAYER_NORM_EPSILON)
        return values.relu_() if activation.endswith("relu") else values.tanh_()

    def _hidden(self, layers: Sequence[nn.Module], values: Tensor) -> Tensor:
        for layer in layers:
            values = self._activate(layer(values))
        return values

    def _remember(self, inputs: Tensor, memory: Tensor, batch_sizes: Sequence[int] | None) -> Tensor:
        """As `nn.GRU`, whose backward pass on a CPU fills a gradient for all the rows at every step."""
        from_inputs, from_memory = self.memory
        memories, size, all_seen = [], self.architecture.memory, from_inputs(inputs).float()
        for seen in all_seen.split(list(batch_sizes)) if batch_sizes else [all_seen]:
            memory = memory[: seen.shape[0]]
            with torch.autocast(inputs.device.type, enabled=False):
                recalled = from_memory(memory)
            (seen_gates, news), (recalled_gates, old) = (each.split([2 * size, size], 1) for each in (seen, recalled))
            reset, update = (seen_gates + recalled_gates).sigmoid().chunk(2, 1)
            memory = news.addcmul(reset, old).tanh().lerp(memory, update)
            memories.append(memory)
        return torch.cat(memories)
