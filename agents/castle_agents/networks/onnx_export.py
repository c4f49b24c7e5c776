"""Writes a network as an ONNX model, by tracing its torch form."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

import torch
from torch import Tensor, nn

from castle_agents.networks.divergence import ILLEGAL_LOGIT
from castle_agents.networks.network_policy import NetworkPolicy
from castle_agents.networks.torch_network import TorchNetwork
from castle_agents.networks.warm_start import copy_weights
from castle_agents.user_code import UserCodeError
from castle_env.errors import CastleError

_OPSET = 18
_FORMAT = "1"  # of the inputs, the outputs and the metadata
_TRACED_ROWS = 5  # any number but 0 and 1, which torch would take for a constant


class _OneStep(nn.Module):
    """The model's inputs and outputs, around the network."""

    def __init__(self, network: TorchNetwork) -> None:
        super().__init__()
        self.network, architecture = network, network.architecture
        self.has_value = architecture.value_input in ("features", "observation")
        self.inputs = ["observation", "action_mask", *["memory"] * bool(architecture.memory)]
        self.outputs = ["logits", *["next_memory"] * bool(architecture.memory), *["value"] * self.has_value]

    def forward(self, observation: Tensor, action_mask: Tensor, memory: Tensor | None = None) -> list[Tensor]:
        network, legal = self.network, action_mask.float() != 0
        found = network(observation, memory)
        outputs = [torch.where(legal, found.logits, ILLEGAL_LOGIT)]
        if memory is not None:  # only a step with a choice changes it
            outputs.append(torch.where(legal.float().sum(1, keepdim=True) > 1, found.memory, memory))
        if self.has_value:
            shares_features = network.architecture.value_input == "features"
            outputs.append(network.values(found.features if shares_features else observation))
        return outputs


def as_onnx(policy: NetworkPolicy) -> bytes:
    """The content of an ONNX file that gives this policy's logits, for any number of rows."""
    if not find_spec("onnxscript"):
        raise CastleError('writing ONNX needs the onnx extra: pip install "dark-castle-env[onnx]"')
    architecture, version = policy.architecture, policy.version
    network = TorchNetwork(architecture)
    network.skips_empty_seats = False
    copy_weights(policy, network)
    model = _OneStep(network).eval()
    examples = (
        torch.ones(_TRACED_ROWS, version.layout.size),
        torch.ones(_TRACED_ROWS, len(version.actions), dtype=torch.int8),
        torch.zeros(_TRACED_ROWS, architecture.memory),
    )[: len(model.inputs)]
    rows = torch.export.Dim("rows")
    try:
        with _quietly():
            program = torch.onnx.export(
                model,
                examples,
                input_names=model.inputs,
                output_names=model.outputs,
                dynamic_shapes=[{0: rows}] * len(examples),
                opset_version=_OPSET,
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        if not architecture.module:
            raise
        cause = str(error.__cause__ or error).strip().splitlines()[0]
        raise UserCodeError(f"{architecture.module.name}: torch cannot turn it into ONNX: {cause}") from error
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with the paths of this machine
    described = {"format": _FORMAT, "env": version.name, "layout": version.digest, "taught_by": policy.taught_by}
    program.model.metadata_props.update({key: value for key, value in described.items() if value})
    return program.model_proto.SerializeToString()


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of libraries that are not installed and of its own internals, which a user cannot act on."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
