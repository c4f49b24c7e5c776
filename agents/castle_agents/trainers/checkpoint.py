"""Everything that resuming needs, in one file that is replaced whole."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel

from castle_agents.policies.tensor_file import read_tensors, write_tensors
from castle_agents.trainers.fast_ppo import FastMaskablePPO
from castle_env.errors import CastleError

_KIND = "checkpoint"
_WEIGHTS = "weights/"


class Counters(BaseModel):
    """Where a run stands. Schedules are functions of `steps`, so they need nothing more."""

    steps: int = 0
    games: int = 0
    seconds: float = 0.0
    next_episode: int = 0
    latest: dict[str, int | float] = {}  # the rows of progress.csv for the latest and the best evaluation
    best: dict[str, int | float] = {}
    log_sizes: dict[str, int] = {}


def save_checkpoint(path: Path, model: FastMaskablePPO, counters: Counters) -> None:
    tensors: dict[str, torch.Tensor] = {_WEIGHTS + name: each for name, each in model.policy.named_parameters()}
    optimizer = model.policy.optimizer
    details = {
        "counters": counters.model_dump(),
        "generator": model.generator.bit_generator.state,
        "optimizer": _without_tensors(
            {"kind": type(optimizer).__name__, **optimizer.state_dict()}, "optimizer", tensors
        ),
    }
    arrays = {name: tensor.contiguous().numpy(force=True) for name, tensor in tensors.items()}
    write_tensors(path, _KIND, arrays, details)


def load_checkpoint(path: Path, model: FastMaskablePPO) -> Counters:
    arrays, details = read_tensors(path, _KIND)
    tensors = {name: torch.tensor(array) for name, array in arrays.items()}
    parameters = dict(model.policy.named_parameters())
    weights = {name.removeprefix(_WEIGHTS): each for name, each in tensors.items() if name.startswith(_WEIGHTS)}
    if {name: each.shape for name, each in weights.items()} != {name: each.shape for name, each in parameters.items()}:
        raise CastleError(f"{path}: does not fit the network in the run's config")
    with torch.no_grad():
        for name, parameter in parameters.items():
            parameter.copy_(weights[name])
    try:
        _load_optimizer(model.policy.optimizer, _with_tensors(details["optimizer"], "optimizer", tensors))
    except (AttributeError, KeyError, TypeError, ValueError):
        raise CastleError(f"{path}: does not fit the optimizer in the run's config") from None
    try:
        model.generator.bit_generator.state = details["generator"]
        counters = Counters.model_validate(details["counters"])
    except (KeyError, TypeError, ValueError):
        raise CastleError(f"{path}: is damaged: its counters cannot be read") from None
    model.num_timesteps = counters.steps
    return counters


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
