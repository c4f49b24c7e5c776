"""A config's device, precision and optimizer in torch, and their place in a checkpoint."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch

from castle_agents.networks.divergence import DivergedError
from castle_agents.networks.torch_network import TorchNetwork
from castle_agents.runs.checkpoint import Checkpoint, TrainerState
from castle_env.errors import CastleError

_WEIGHTS = "weights/"
_THREADS_LOCK = threading.Lock()
_users_threads: list[int] = []  # the user's own setting, once for each run that is under way


def set_own_threads(threads: int) -> None:
    """Set torch's threads for the calling thread."""
    torch.get_num_threads()  # a thread's first use of torch takes any thread's latest setting, so let it come first
    torch.set_num_threads(threads)


@contextmanager
def using_threads(threads: int) -> Iterator[None]:
    """Sets torch's threads for a run, and then puts the user's setting back, even if other runs overlap this one."""
    with _THREADS_LOCK:
        _users_threads.append(_users_threads[0] if _users_threads else torch.get_num_threads())
        set_own_threads(threads)
    try:
        # Freeing one large block teaches glibc to keep memory, instead of faulting it in again for every minibatch.
        torch.empty(30 * 2**20, dtype=torch.uint8)
        yield
    finally:
        with _THREADS_LOCK:
            torch.set_num_threads(_users_threads.pop())


def optimizer_named(name: str) -> Callable[..., torch.optim.Optimizer]:
    """What makes the optimizer that a config names, from the parameters."""
    if name == "adam":
        return partial(torch.optim.Adam, eps=1e-5, fused=True)
    from castle_agents.algorithms.common.soap import SOAP  # slow to import

    return partial(SOAP, betas=(0.9, 0.99), weight_decay=0.01, precondition_frequency=20)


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


def clip_gradients(parameters: Sequence[torch.Tensor], max_grad_norm: float) -> None:
    """Scale these gradients down to that joint norm. Raises `DivergedError` if it is not finite."""
    if not torch.nn.utils.clip_grad_norm_(parameters, max_grad_norm).isfinite():
        raise DivergedError("the gradients are no longer finite")


def state_of(module: torch.nn.Module, optimizer: torch.optim.Optimizer, generator: np.random.Generator) -> TrainerState:
    """What a checkpoint keeps of a module that holds all the optimizer's parameters, and of a run's generator."""
    tensors = {_WEIGHTS + name: each for name, each in _tensors_of(module).items()}
    memory = _without_tensors({"kind": type(optimizer).__name__, **optimizer.state_dict()}, "optimizer", tensors)
    details = {
        "generator": generator.bit_generator.state,
        "optimizer": memory,
        "parameters": _names_in(optimizer, module),
        "taught_by": next((each.taught_by for each in _networks_in(module)), None),
    }
    return TrainerState({name: each.contiguous().numpy(force=True) for name, each in tensors.items()}, details)


@torch.no_grad()
def restore(
    saved: Checkpoint,
    module: torch.nn.Module,
    optimizer: torch.optim.Optimizer,
    generator: np.random.Generator,
) -> None:
    """Undo `state_of`."""
    arrays, details = saved.state
    tensors = {name: torch.tensor(array) for name, array in arrays.items()}
    own = _tensors_of(module)
    weights = {name.removeprefix(_WEIGHTS): each for name, each in tensors.items() if name.startswith(_WEIGHTS)}
    for name in own | weights:
        now, then = (tuple(each[name].shape) if name in each else "missing" for each in (own, weights))
        if now != then:
            raise CastleError(f"{saved.misfit('network')}: {name.rpartition('.inner.')[2]} is {now}, and was {then}")
    for name, tensor in own.items():
        tensor.copy_(weights[name])
    for network in _networks_in(module):
        network.taught_by = details.get("taught_by")
    try:
        numbers = {name: number for number, name in enumerate(_names_in(optimizer, module))}
        memory = _with_tensors(details["optimizer"], "optimizer", tensors)
        _load_optimizer(optimizer, memory, [numbers[name] for name in details["parameters"]])
        generator.bit_generator.state = details["generator"]
    except (AttributeError, LookupError, TypeError, ValueError):
        raise saved.misfit("optimizer") from None


def _tensors_of(module: torch.nn.Module) -> dict[str, torch.Tensor]:
    """Each once, whereas `state_dict` repeats what is held under several names."""
    return dict([*module.named_parameters(), *module.named_buffers()])


def _networks_in(module: torch.nn.Module) -> list[TorchNetwork]:
    return [each for each in module.modules() if isinstance(each, TorchNetwork)]


def _names_in(optimizer: torch.optim.Optimizer, module: torch.nn.Module) -> list[str]:
    """The names of the optimizer's parameters, in its order."""
    names = {parameter: name for name, parameter in module.named_parameters()}
    return [names[parameter] for group in optimizer.param_groups for parameter in group["params"]]


def _load_optimizer(optimizer: torch.optim.Optimizer, saved: dict[str, Any], numbers: list[int]) -> None:
    """Only its memory: the settings are those of this release. `numbers` has today's number for each saved one."""
    if saved["kind"] != type(optimizer).__name__:
        raise ValueError
    groups = optimizer.state_dict()["param_groups"]
    for group, saved_group in zip(groups, saved["param_groups"], strict=True):
        if "step" in saved_group:  # SOAP counts its steps here
            group["step"] = int(saved_group["step"])
    state = {numbers[int(number)]: memory for number, memory in saved["state"].items()}
    optimizer.load_state_dict({"state": state, "param_groups": groups})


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
