"""A network's weights file: how it is written and read.

Each layer is two arrays, such as `policy.0.weight` and `policy.0.bias`, and a user's module keeps its own under
`module.`. With a network for each seat, every name begins with that seat's, as in `player_0.`.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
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
from castle_env.versions import EnvVersion

BEST_WEIGHTS = "best.safetensors"
LAST_WEIGHTS = "last.safetensors"
_KIND = "weights"
_MODULE = "module."
_ARCHITECTURE = "network"


def save_network(network: Weights, path: str | Path, notes: Mapping[str, Any] | None = None) -> None:
    """Write a file that `load_weights` needs nothing else to read. `notes` is any JSON, kept for people."""
    write_tensors(Path(path), *as_file(network, notes))


def as_file(network: Weights, notes: Mapping[str, Any] | None = None) -> TensorFile:
    """What a weights file holds of a network."""
    networks = networks_in(network)
    arrays: dict[str, np.ndarray] = {}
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
        weights = SeatNetworks([_read_network(file, seat) for seat in seats]) if seats else _read_network(file, "")
    except (AttributeError, KeyError, TypeError) as error:
        raise CastleError(f"is incomplete: {error} is missing or malformed") from None
    if stray := sorted(file.arrays.keys() - as_file(weights).arrays.keys()):
        raise CastleError(f"the array {stray[0]} has no place in the network")
    return weights


def read_notes(path: Path) -> dict[str, Any]:
    """The `notes` that a weights file was saved with."""
    return read_tensors(path, _KIND).details.get("notes", {})


def read_origin(folder_or_file: Path) -> dict[str, Any]:
    """What a run wrote into its weights about their `game` and `experience`. It is empty for any other file."""
    with suppress(CastleError):  # which is told when the weights are loaded
        return read_notes(_file_in(folder_or_file)).get("origin") or {}
    return {}


def read_version(folder_or_file: Path) -> EnvVersion:
    """The version that some weights read, also for a MaskablePPO model that is no network of ours."""
    path = _file_in(folder_or_file)
    return (MaskablePpoFile.find(path) or read_tensors(path, _KIND)).version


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
    path = _file_in(Path(folder_or_file))
    if model := MaskablePpoFile.find(path):
        return model.as_network()
    file = read_tensors(path, _KIND)
    try:
        weights = from_file(_migrated(file))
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


def _migrated(file: TensorFile) -> TensorFile:
    """A file of any release, as `as_file` would make it."""
    architecture = str(file.details.get("architecture", "feedforward")).removeprefix("own_module+")
    if architecture in (_ARCHITECTURE, "feedforward"):
        return file
    if architecture != "multi_agent":
        raise CastleError(f"holds the architecture {architecture!r}, which this release does not read")
    parts = {"first": "shared", "gru": "memory"}
    arrays = {
        re.sub(r"^(player_\d\.|)(first|gru)\b", lambda found: found[1] + parts[found[2]], name): array
        for name, array in file.arrays.items()
    }
    # These files do not say what their critic reads, but no version's state is as wide as its observation.
    widths = {array.shape[-1:] for name, array in arrays.items() if name.endswith("value.0.weight")}
    value_input = "observation" if widths == {(file.version.layout.size,)} else "state"
    return file._replace(arrays=arrays, details=file.details | {"value_input": value_input})


def _read_network(file: TensorFile, prefix: str) -> NetworkPolicy:
    arrays = _under(prefix, file.arrays)
    names = {name.removesuffix(".weight") for name in arrays if name.endswith(".weight")}
    with np.errstate(over="ignore"):  # a number that is too large becomes infinite, and is then refused by name
        layers = {
            name: Layer(*(np.asarray(arrays[f"{name}.{kind}"], np.float32) for kind in Layer._fields))
            for name in sorted(names)
            if not name.startswith(_MODULE)
        }
    module = None
    if described := file.details.get("module"):
        code = document_from_data(described["code"], Code, "module")
        module = StoredModule(code, _under(_MODULE, arrays), described["width"], file.version)
    taught_by = file.details.get("notes", {}).get("taught_by")
    return policy_of(
        layers, file.details["activation"], file.version, module, file.details.get("value_input"), taught_by
    )


def _file_in(folder: Path) -> Path:
    """A run's weights. Anything but a folder is taken to be the file itself."""
    if not folder.is_dir():
        return folder
    for name in (BEST_WEIGHTS, LAST_WEIGHTS):
        if (folder / name).exists():
            return folder / name
    raise CastleError(f"{folder}: holds neither {BEST_WEIGHTS} nor {LAST_WEIGHTS}")
