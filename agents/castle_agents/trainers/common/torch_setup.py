"""A config's device, precision and optimizer in torch, and their place in a checkpoint."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch

from castle_agents.policies.layers import StoredModule
from castle_agents.policies.own_module import OwnModule
from castle_agents.runs.checkpoint import Checkpoint, TrainerState
from castle_env.errors import CastleError
from castle_env.versions import EnvVersion

_WEIGHTS = "weights/"


def prepare(threads: int) -> None:
    torch.set_num_threads(threads)
    # Freeing one large block teaches glibc to keep memory, instead of faulting it in again for every minibatch.
    torch.empty(30 * 2**20, dtype=torch.uint8)


def optimizer_named(name: str) -> tuple[Any, dict[str, Any]]:
    """Its class, and its arguments."""
    if name == "adam":
        return torch.optim.Adam, {"eps": 1e-5, "fused": True}
    from pytorch_optimizer import SOAP  # slow to import

    return SOAP, {"betas": (0.9, 0.99), "weight_decay": 0.01, "precondition_frequency": 20}


def device_named(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0].split(". ")[0]
        raise CastleError(f"device: torch cannot use {name!r}: {cause}") from None
    return torch.device(name)


def dtype_for(precision: str, device: torch.device) -> torch.dtype:
    if precision == "auto":
        # Emulated bfloat16 is far slower than float32. An older torch cannot tell us, and gets float32.
        features: Any = getattr(torch.cpu, "get_capabilities", dict)()
        native = device.type == "cpu" and (features.get("avx512_bf16") or features.get("amx_bf16"))
        precision = "bfloat16" if native else "float32"
    return getattr(torch, precision)


def computing_in(dtype: torch.dtype, device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, dtype, enabled=dtype != torch.float32)


def stored(module: OwnModule | None, version: EnvVersion) -> StoredModule | None:
    return StoredModule(module.code, module.arrays(), module.width, version) if module else None


def _tensors_of(module: torch.nn.Module) -> list[tuple[str, torch.Tensor]]:
    """Each once, whereas `state_dict` repeats what SB3 holds under several names."""
    return [*module.named_parameters(), *module.named_buffers()]


def state_of(module: torch.nn.Module, optimizer: torch.optim.Optimizer, generator: np.random.Generator) -> TrainerState:
    tensors: dict[str, torch.Tensor] = {_WEIGHTS + name: each for name, each in _tensors_of(module)}
    memory = _without_tensors({"kind": type(optimizer).__name__, **optimizer.state_dict()}, "optimizer", tensors)
    details = {"generator": generator.bit_generator.state, "optimizer": memory}
    return TrainerState({name: each.contiguous().numpy(force=True) for name, each in tensors.items()}, details)


@torch.no_grad()
def restore(
    saved: Checkpoint, module: torch.nn.Module, optimizer: torch.optim.Optimizer, generator: np.random.Generator
) -> None:
    arrays, details = saved.state
    tensors = {name: torch.tensor(array) for name, array in arrays.items()}
    parameters = {_WEIGHTS + name: each for name, each in _tensors_of(module)}
    shapes = {name: each.shape for name, each in tensors.items() if name.startswith(_WEIGHTS)}
    own = {name: each.shape for name, each in parameters.items()}
    if name := next((name for name in own | shapes if own.get(name) != shapes.get(name)), None):
        now, then = (tuple(each[name]) if name in each else "missing" for each in (own, shapes))
        raise CastleError(f"{saved.misfit('network')}: {name.rpartition('.inner.')[2]} is {now}, and was {then}")
    for name, parameter in parameters.items():
        parameter.copy_(tensors[name])
    try:
        _load_optimizer(optimizer, _with_tensors(details["optimizer"], "optimizer", tensors))
        generator.bit_generator.state = details["generator"]
    except (AttributeError, KeyError, TypeError, ValueError):
        raise saved.misfit("optimizer") from None


def _load_optimizer(optimizer: torch.optim.Optimizer, saved: dict[str, Any]) -> None:
    """Only its memory: the settings are those of this release."""
    (group,), (saved_group,) = optimizer.state_dict()["param_groups"], saved["param_groups"]
    if saved["kind"] != type(optimizer).__name__:
        raise ValueError
    if "step" in saved_group:  # SOAP counts its steps here
        group["step"] = int(saved_group["step"])
    state = {int(index): memory for index, memory in saved["state"].items()}
    optimizer.load_state_dict({"state": state, "param_groups": [group]})


def _without_tensors(tree: Any, path: str, tensors: dict[str, torch.Tensor]) -> Any:
    """The tree as JSON. Each tensor moves to `tensors` under its path, and leaves a null."""
    if isinstance(tree, torch.Tensor):
        tensors[path] = tree
        return None
    if isinstance(tree, dict):
        return {str(key): _without_tensors(part, f"{path}/{key}", tensors) for key, part in tree.items()}
    if isinstance(tree, list):
        return [_without_tensors(part, f"{path}/{index}", tensors) for index, part in enumerate(tree)]
    return tree


def _with_tensors(tree: Any, path: str, tensors: dict[str, torch.Tensor]) -> Any:
    if isinstance(tree, dict):
        return {key: _with_tensors(part, f"{path}/{key}", tensors) for key, part in tree.items()}
    if isinstance(tree, list):
        return [_with_tensors(part, f"{path}/{index}", tensors) for index, part in enumerate(tree)]
    return tensors.get(path, tree)
