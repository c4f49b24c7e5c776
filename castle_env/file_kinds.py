"""Tells what a file is from its content, so that a refusal can say. Nothing in the file is run or unpickled.

A kind is a noun phrase. After a semicolon may come advice, for someone who gave the file as a policy.
"""

from __future__ import annotations

import json
import re
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from castle_env.errors import CastleError

ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)
_HEAD_SIZE = 1 << 16
_ZIP = b"PK\x03\x04"
_SAFETENSORS = rb'.{4}\x00{4}\{"'  # the length of its header, and the header
_LARGEST_DESCRIPTION = 1 << 28  # an SB3 file's `data` holds the last observation of each of its envs

OWN_POLICY = "to play it, wrap it in a policy of your own, and name that as module:name"
_NEVER_UNPICKLED = f", which could run code if it were opened; {OWN_POLICY}"
_TORCH_FILE = f"a file from torch.save{_NEVER_UNPICKLED}"
_UNPACK = "; unpack it, and name the run or the weights inside"

_BY_BEGINNING = {
    rb"version https://git-lfs": "a Git LFS pointer, which stands in for the real file; fetch that with `git lfs pull`",
    rb"\x80\x02\x8a\x0al\xfc\x9cF": _TORCH_FILE,
    rb"\x80[\x02-\x05]": f"a Python pickle{_NEVER_UNPICKLED}",
    # A protocol buffer that begins with the format's version, and goes on with a producer, a domain or the graph.
    rb"\x08[\x01-\x20][\x12\x1a\x22\x28\x32\x3a]": f"an ONNX model, which ONNX Runtime runs; {OWN_POLICY}",
    _SAFETENSORS: "a safetensors file, such as a network's weights",
    rb"GGUF": f"a GGUF model; {OWN_POLICY}",
    rb"\x89HDF": f"an HDF5 file, as Keras writes; {OWN_POLICY}",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x1f\x8b|BZh|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf": f"a compressed archive{_UNPACK}",
    rb".{257}ustar(  )?\x00": f"a tar archive{_UNPACK}",
    rb".{0,40}brain\.Event:": "a TensorBoard log; name the run's folder",
    rb"\x89PNG|GIF8|\xff\xd8\xff": "a picture",
    rb"%PDF": "a PDF document",
}
_BY_MEMBER = {
    r"[^/]+/constants\.pkl": f"a TorchScript model{_NEVER_UNPICKLED}",
    r"[^/]+/data\.pkl": _TORCH_FILE,
    r"model\.weights\.h5": f"a Keras model; {OWN_POLICY}",
    r"[^/]+\.npy": "a NumPy archive of arrays",
    r".+/policy\.pth": "a zip of an unpacked Stable-Baselines3 model; name the file that `model.save` wrote",
}
# Each pattern must be found in the text. A key is at the start of a line in YAML, and in quotes in JSON.
_BY_TEXT = {
    (r"\A\s*\{", r'"game"\s*:', r'"(party|steps)"\s*:'): "a recording of a game; `castle replay` shows it",
    (r"\A\s*\{", r'"policies"\s*:'): "the results of a benchmark",
    (r"\A\s*[{\[]",): "a JSON document",
    (r"^bosses\s*:|^chapters\s*:\s*$",): "a pack of cards; give it as --pack",
    (r"^(algorithm|extends|ppo|game|network)\s*:",): "a training config; `castle train` makes a run of it",
    (r"(?i)\A\s*<(!doctype html|html)",): "a web page",
    (r"^(import \w|from [\w.]+ import |class \w+[(:]|def \w+\()",): (
        "Python source; name a class or function in it, as my_agent:make for my_agent.py"
    ),
    (r"\A[\w /.]+(,[\w /.]+)+$",): "a CSV table",
}
_SB3_ALGORITHMS = {
    "sb3_contrib.common.maskable.policies": "MaskablePPO",
    "sb3_contrib.common.recurrent.policies": "RecurrentPPO",
    "sb3_contrib.qrdqn.policies": "QRDQN",
    "sb3_contrib.tqc.policies": "TQC",
    "stable_baselines3.dqn.policies": "DQN",
    "stable_baselines3.sac.policies": "SAC",
    "stable_baselines3.td3.policies": "TD3 or DDPG",
}


def refusal_of(path: Path, wanted: str) -> str:
    """Why a file that safetensors cannot open is not a `wanted` file, to follow its path in a message."""
    with path.open("rb") as file:
        head = file.read(_HEAD_SIZE)
    if not head:
        return "is damaged: it is empty"
    if re.match(_SAFETENSORS, head, re.DOTALL):
        return f"is damaged: it is a safetensors file that was cut short or altered, of {path.stat().st_size:,} bytes"
    try:
        kind = _kind_of_zip(path) if head.startswith(_ZIP) else _kind_of(head)
    except ZIP_FAULTS as error:
        return f"is damaged: it is a zip archive that was cut short or altered ({error})"
    return f"is not a {wanted} file: it is {kind}"


def refuse_binary(where: str, content: bytes, wanted: str) -> None:
    """For a reader of text: raise a CastleError if a file's `content` begins as a known kind of binary file does."""
    path, head = Path(where).expanduser(), content[:_HEAD_SIZE]
    kind = _kind_by_beginning(head) if b"\0" in head or head.startswith(b"version ") else None
    if head.startswith(_ZIP):
        kind = "a zip archive"
        with suppress(OSError, *ZIP_FAULTS):
            kind = _kind_of_zip(path) if path.is_file() else kind
    if kind:
        raise CastleError(f"{where}: this is not {wanted}: it is {kind.partition(';')[0]}")


def sb3_description(archive: zipfile.ZipFile) -> dict[str, Any] | None:
    """The JSON in which Stable-Baselines3 describes a model, or None for another archive.

    Its objects are pickled, but each also has its fields in readable form, and only those are ever looked at.
    """
    if not {"data", "policy.pth"} <= set(archive.namelist()):
        return None
    if archive.getinfo("data").file_size > _LARGEST_DESCRIPTION:
        raise ValueError(f"its `data` is over {_LARGEST_DESCRIPTION:,} bytes")
    description = json.loads(archive.read("data"))
    if not (isinstance(description, dict) and isinstance(description.get("policy_class"), dict)):
        raise ValueError("its `data` names no policy")
    return description


def sb3_algorithm(description: dict[str, Any]) -> str | None:
    """The algorithm that wrote a model, or None where its policy's class is the user's own."""
    module = str(description["policy_class"].get("__module__"))
    if module == "stable_baselines3.common.policies":
        return "PPO" if "clip_range" in description else "TRPO" if "cg_damping" in description else "A2C"
    return _SB3_ALGORITHMS.get(module)


def _kind_of_zip(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        names, description = archive.namelist(), sb3_description(archive)
    if description:
        algorithm = sb3_algorithm(description)
        if algorithm == "MaskablePPO":
            return "a MaskablePPO model"
        model = f"{algorithm} model" if algorithm else "model with a policy class of its own"
        return f"a Stable-Baselines3 {model}; only MaskablePPO's learn with action masks, so {OWN_POLICY}"
    found = (kind for member, kind in _BY_MEMBER.items() if any(re.fullmatch(member, name) for name in names))
    return next(found, f"a zip archive{_UNPACK}")


def _kind_by_beginning(head: bytes) -> str | None:
    return next((kind for beginning, kind in _BY_BEGINNING.items() if re.match(beginning, head, re.DOTALL)), None)


def _kind_of(head: bytes) -> str:
    if kind := _kind_by_beginning(head):
        return kind
    text = head.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    if re.search(r"[\x00-\x08]", text):
        return f"binary data of no kind that is known here, which begins with the bytes {head[:8].hex(' ')}"
    found = (kind for marks, kind in _BY_TEXT.items() if all(re.search(mark, text, re.MULTILINE) for mark in marks))
    return next(found, "plain text")
