"""A network's weights file: how it is written, and how any release's is read.

Each layer is two arrays, such as `policy.0.weight` and `policy.0.bias`, and a user's module keeps its own under
`module.`. With a network for each seat, every name begins with that seat's, as in `player_0.`.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from castle_agents.networks.layers import Layer, StoredModule
from castle_agents.networks.maskable_ppo_file import MaskablePpoFile
from castle_agents.networks.network_policy import NetworkPolicy, SeatNetworks, Weights, networks_in, policy_of
from castle_agents.networks.tensor_file import TensorFile, read_tensors, write_tensors
from castle_agents.user_code import Code, require_trust
from castle_env.documents import document_from_data
from castle_env.errors import CastleError

BEST_WEIGHTS = "best.safetensors"
LAST_WEIGHTS = "last.safetensors"
_KIND = "weights"
_MODULE = "module."

_ARCHITECTURE = "network"
# Those of earlier releases. Either may follow `own_module+`, and the first files name none.
_FEEDFORWARD, _MULTI_AGENT, _OWN_MODULE = "feedforward", "multi_agent", "own_module+"
_MULTI_AGENT_PARTS = {"first": "shared", "gru": "memory"}


def save_network(network: Weights, path: str | Path, notes: Mapping[str, Any] | None = None) -> None:
    """Write a file that `load_weights` needs nothing else to read. `notes` is any JSON, kept for people."""
    write_tensors(Path(path), *as_file(network, notes))


def as_file(network: Weights, notes: Mapping[str, Any] | None = None) -> TensorFile:
    """What a weights file holds of a network."""
    networks, arrays = networks_in(network), dict[str, np.ndarray]()
    for prefix, each in zip(_seat_prefixes() if isinstance(network, SeatNetworks) else [""], networks, strict=False):
        for name, layer in each.named_layers().items():
            arrays |= {f"{prefix}{name}.{kind}": np.asarray(a, np.float32) for kind, a in layer._asdict().items()}
        if each.module:
            arrays |= {f"{prefix}{_MODULE}{name}": array for name, array in each.module.arrays.items()}
    ((activation, version, value_input),) = {(each.activation, each.version, each.value_input) for each in networks}
    notes = ({"taught_by": network.taught_by} if network.taught_by else {}) | dict(notes or {})
    details = {"architecture": _ARCHITECTURE, "activation": activation, "value_input": value_input, "notes": notes}
    if module := networks[0].module:
        details["module"] = {"code": module.code.model_dump(), "width": module.width}
    return TensorFile(_KIND, version, arrays, details)


def from_file(file: TensorFile) -> Weights:
    """The network that a weights file holds, checked. A user's module in it is not imported."""
    seats = list(takewhile(lambda seat: any(name.startswith(seat) for name in file.arrays), _seat_prefixes()))
    try:
        return SeatNetworks([_read_network(file, seat) for seat in seats]) if seats else _read_network(file, "")
    except (AttributeError, KeyError, TypeError) as error:
        raise CastleError(f"is incomplete: {error}") from None


def read_notes(path: Path) -> dict[str, Any]:
    return read_tensors(path, _KIND).details.get("notes", {})


def load_network(folder_or_file: str | Path, *, to_play: bool = True) -> NetworkPolicy:
    """Read weights that are one network for every seat."""
    weights = load_weights(folder_or_file, to_play=to_play)
    if isinstance(weights, SeatNetworks):
        raise CastleError(f"{folder_or_file}: holds a network for each seat, where a single network is needed")
    return weights


def load_weights(folder_or_file: str | os.PathLike[str], *, to_play: bool = True) -> Weights:
    """Read a weights file or a MaskablePPO zip. A run's folder gives its best weights, or else its last.

    Only `to_play` does it import a user's module, and then only one that is trusted.
    """
    path = Path(folder_or_file)
    if path.is_dir():
        path = _weights_in(path)
    if model := MaskablePpoFile.find(path):
        return model.as_network()
    file = read_tensors(path, _KIND)
    try:
        weights = from_file(file)
        for network in networks_in(weights):
            if to_play and network.module:
                require_trust("its network", [network.module.code.name])
                network.module.built  # noqa: B018 (a fault shows now, and not in the first game)
    except CastleError as error:
        raise CastleError(f"{path}: {error}") from None
    return weights


def _seat_prefixes() -> Iterator[str]:
    return (f"player_{seat}." for seat in count())


def _under(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def _layers_in(arrays: Mapping[str, np.ndarray]) -> dict[str, Layer]:
    names = sorted({name.rpartition(".")[0] for name in arrays})
    expected = {f"{name}.{kind}" for name in names for kind in Layer._fields}
    if stray := sorted(arrays.keys() - expected):
        raise CastleError(f"the array {stray[0]} has no place in the network")
    if missing := sorted(expected - arrays.keys()):
        raise CastleError(f"the array {missing[0]} is missing")
    with np.errstate(over="ignore"):  # a number that is too large becomes infinite, and is then refused by name
        return {
            name: Layer(*(np.asarray(arrays[f"{name}.{kind}"], np.float32) for kind in Layer._fields)) for name in names
        }


def _read_network(file: TensorFile, prefix: str) -> NetworkPolicy:
    architecture = str(file.details.get("architecture", _FEEDFORWARD)).removeprefix(_OWN_MODULE)
    if architecture not in (known := (_ARCHITECTURE, _FEEDFORWARD, _MULTI_AGENT)):
        raise CastleError(f"holds the architecture {architecture!r}; this release reads {', '.join(known)}")
    arrays, value_input, module = _under(prefix, file.arrays), file.details.get("value_input"), None
    layers = _layers_in({name: array for name, array in arrays.items() if not name.startswith(_MODULE)})
    if architecture == _MULTI_AGENT:
        split_names = ((*name.partition("."), layer) for name, layer in layers.items())
        layers = {f"{_MULTI_AGENT_PARTS.get(part, part)}.{index}": layer for part, _, index, layer in split_names}
        # These files do not say what their critic reads, but no version's state is as wide as its observation.
        value_input = "observation" if layers["value.0"].weight.shape[-1:] == (file.version.layout.size,) else "state"
    if described := file.details.get("module"):
        code = document_from_data(described["code"], Code, "module")
        module = StoredModule(code, _under(_MODULE, arrays), described["width"], file.version)
    taught_by = file.details.get("notes", {}).get("taught_by")
    return policy_of(layers, file.details["activation"], file.version, module, value_input, taught_by)


def _weights_in(folder: Path) -> Path:
    for name in (BEST_WEIGHTS, LAST_WEIGHTS):
        if (folder / name).exists():
            return folder / name
    if (folder / "policy.pth").exists():
        raise CastleError(f"{folder}: is an unpacked Stable-Baselines3 model; name the zip that `model.save` wrote")
    if (folder / "tokenizer_config.json").exists():
        raise CastleError(f"{folder}: is a language model; examples/language_model.py benchmarks one")
    inner = min(folder.glob(f"*/{LAST_WEIGHTS}"), default=None)
    hint = f"; name one of the runs inside it, such as {inner.parent}" if inner else ""
    raise CastleError(f"{folder}: holds neither {BEST_WEIGHTS} nor {LAST_WEIGHTS}{hint}")
