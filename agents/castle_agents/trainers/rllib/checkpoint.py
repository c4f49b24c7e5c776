"""An RLlib run's checkpoint. RLlib's own is a folder of pickles, so it is never written or read."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import torch

from castle_agents.policies.tensor_file import read_tensors, write_tensors
from castle_agents.trainers.checkpoint import Counters
from castle_env.errors import CastleError

_KIND = "RLlib checkpoint"
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


def _parameters(learner: Any) -> dict[str, tuple[torch.Tensor, Any]]:
    """Each parameter of each module, with its optimiser."""
    return {
        f"{module}/{name}": (parameter, learner.get_optimizer(module))
        for module in learner.module.keys()  # noqa: SIM118 (not a mapping)
        for name, parameter in learner.module[module].named_parameters()
    }


def save_learner(path: Path, learner: Any, counters: Counters) -> None:
    tensors = {}
    for name, (parameter, optimizer) in _parameters(learner).items():
        tensors[name] = parameter
        tensors |= {f"{name}/{key}": value for key, value in optimizer.state.get(parameter, {}).items()}
    write_tensors(path, _KIND, {name: each.numpy(force=True) for name, each in tensors.items()}, counters.model_dump())


def read_saved(path: Path) -> tuple[dict[str, np.ndarray], Counters]:
    arrays, details = read_tensors(path, _KIND)
    try:
        return arrays, Counters.model_validate(details)
    except ValueError:
        raise CastleError(f"{path}: is damaged: its counters cannot be read") from None


@torch.no_grad()
def restore_learner(path: Path, learner: Any, arrays: dict[str, np.ndarray]) -> None:
    for name, (parameter, optimizer) in _parameters(learner).items():
        if name not in arrays or arrays[name].shape != parameter.shape:
            raise CastleError(f"{path}: does not fit the network in the run's config")
        parameter.copy_(torch.tensor(arrays[name]))
        optimizer.state[parameter] = {
            key: torch.tensor(arrays[f"{name}/{key}"]) for key in _MOMENTS if f"{name}/{key}" in arrays
        }
