"""Everything that resuming needs, in one file that is replaced whole."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel

from castle_agents.policies.tensor_file import read_tensors, write_tensors
from castle_agents.training.fast_ppo import FastMaskablePPO
from castle_env.errors import CastleError

_KIND = "checkpoint"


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
    tensors: dict[str, torch.Tensor] = {}
    for name, parameter in model.policy.named_parameters():
        tensors[f"{name}/weights"] = parameter
        tensors |= {f"{name}/{key}": value for key, value in model.policy.optimizer.state.get(parameter, {}).items()}
    details = {"counters": counters.model_dump(), "generator": model.generator.bit_generator.state}
    write_tensors(path, _KIND, {name: tensor.numpy(force=True) for name, tensor in tensors.items()}, details)


def load_checkpoint(path: Path, model: FastMaskablePPO) -> Counters:
    arrays, details = read_tensors(path, _KIND)
    saved: dict[str, dict[str, Any]] = {}
    for key, array in arrays.items():
        name, _, field = key.partition("/")
        saved.setdefault(name, {})[field] = torch.tensor(array)
    parameters = dict(model.policy.named_parameters())
    weights = {name: fields.pop("weights") for name, fields in saved.items() if "weights" in fields}
    if {name: each.shape for name, each in weights.items()} != {name: each.shape for name, each in parameters.items()}:
        raise CastleError(f"{path}: does not fit the network in the run's config")
    with torch.no_grad():
        for name, parameter in parameters.items():
            parameter.copy_(weights[name])
    moments = {index: saved[name] for index, name in enumerate(parameters) if saved[name]}
    model.policy.optimizer.load_state_dict({**model.policy.optimizer.state_dict(), "state": moments})
    try:
        model.generator.bit_generator.state = details["generator"]
        counters = Counters.model_validate(details["counters"])
    except (KeyError, TypeError, ValueError):
        raise CastleError(f"{path}: is damaged: its counters cannot be read") from None
    model.num_timesteps = counters.steps
    return counters
