"""The file format of weights and checkpoints: safetensors with a checked JSON header. Reading one runs no code."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from castle_env.errors import CastleError
from castle_env.files import write_atomically
from castle_env.versions import EnvVersion, find_version

FORMAT = 1
OWN_POLICY = "to play it, wrap it in a policy of your own, and name that as module:name"
# One key, because safetensors writes several in any order and equal weights should make equal files.
_METADATA_KEY = "castle"


class TensorFile(NamedTuple):
    """The content of a file that belongs to one version of the env."""

    kind: str
    version: EnvVersion
    arrays: dict[str, np.ndarray]
    details: dict[str, Any]


def _checksum(arrays: Mapping[str, np.ndarray], header: Mapping[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def tensor_bytes(kind: str, arrays: Mapping[str, np.ndarray], details: Mapping[str, Any], **more: str) -> bytes:
    """The content of a file. `more` goes into its header."""
    header = {"format": FORMAT, "kind": kind, **more, "details": details}
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    metadata = json.dumps({**header, "sha256": _checksum(arrays, header)})
    return save(arrays, {_METADATA_KEY: metadata})


def write_tensors(
    path: Path, kind: str, version: EnvVersion, arrays: Mapping[str, np.ndarray], details: Mapping[str, Any]
) -> None:
    """Write a file that is whole or not there at all."""
    write_atomically(path, tensor_bytes(kind, arrays, details, env=version.name, layout=version.digest))


def read_plain_tensors(path: Path, kind: str) -> dict[str, np.ndarray]:
    """The arrays of a file that is whole and of this `kind`, and belongs to no version of the env."""
    return _read_checked(path, kind)[1]


def _read_checked(path: Path, kind: str, *older_kinds: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and the arrays."""
    try:
        if path.exists() and not path.is_file():  # opening a pipe would wait for ever
            raise CastleError(f"{path}: is not a {kind} file: it is a folder, a pipe or a device")
        path.open("rb").close()  # safetensors tells every failure to open as a missing file
        with safe_open(path, framework="numpy") as file:
            header = json.loads((file.metadata() or {}).get(_METADATA_KEY, "null"))
            if not isinstance(header, dict):
                cause = f"it is a safetensors file that `castle train` did not write; {OWN_POLICY}"
                raise CastleError(f"{path}: is not a {kind} file: {cause}")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a mapping)
    except CastleError:
        raise
    except FileNotFoundError:
        raise CastleError(f"{path}: no such file or folder") from None
    except OSError as error:
        raise CastleError(f"{path}: cannot be read: {error.strerror or error}") from None
    except (SafetensorError, ValueError, TypeError, RecursionError) as error:
        raise CastleError(f"{path}: is not a {kind} file, which is a whole file of safetensors: {error}") from None

    if header.get("format") != FORMAT:
        raise CastleError(f"{path}: has format {header.get('format')}, and this version reads format {FORMAT}")
    if header.pop("sha256", None) != _checksum(arrays, header):
        raise CastleError(f"{path}: is damaged: its checksum does not match")
    if header.get("kind") not in (kind, *older_kinds):
        raise CastleError(f"{path}: is a {header.get('kind')} file, not a {kind} file")
    return header, arrays


def read_tensors(path: Path, kind: str, *older_kinds: str) -> TensorFile:
    """A file that is whole, of this `kind`, and made for a version of the env that this release plays."""
    header, arrays = _read_checked(path, kind, *older_kinds)
    try:
        version = find_version(header.get("env"))
    except CastleError as error:
        raise CastleError(f"{path}: {error}") from None
    if header.get("layout") != version.digest:
        raise CastleError(
            f"{path}: was trained on {version.name} with layout {header.get('layout')}, "
            f"and this release has layout {version.digest}"
        )
    return TensorFile(header["kind"], version, arrays, header.get("details", {}))
