"""A user's torch module, as the first stage of a network. It is made and called as SB3's feature extractors are."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from castle_agents.user_code import USER_FAULTS, Code, UserCodeError, describe_fault
from castle_env.envs.common import box_of
from castle_env.versions import EnvVersion

_PLACE = "network.module: "
_TRIAL_ROWS = 3, 1  # a single row shows up a stray `squeeze`
_GLOBAL_GENERATOR = threading.RLock()


@contextmanager
def torch_seeded(seed: int) -> Iterator[None]:
    """Seeds torch's global generators, which a user's code draws from, and then puts them back as they were.

    The process has only one set, so a thread waits here until any other has left.
    """
    gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
    with _GLOBAL_GENERATOR, torch.random.fork_rng(devices=gpus):
        for generator in (torch.default_generator, *(torch.cuda.default_generators[gpu] for gpu in gpus)):
            generator.manual_seed(seed)
        yield


class OwnModule(nn.Module):
    """Holds it to one shape, and turns each of its faults into a message."""

    def __init__(self, code: Code, version: EnvVersion) -> None:
        super().__init__()
        self.code = code
        self.width = 0
        self.inner = code.call(box_of(version.layout), place=_PLACE)
        if not isinstance(self.inner, nn.Module):
            raise self._fault(f"must make a torch.nn.Module, not {type(self.inner).__name__}")
        self.eval()
        for rows in _TRIAL_ROWS:
            features = self(torch.ones(rows, version.layout.size))
            self.width = features.shape[1]
        try:
            if features.requires_grad:
                features.sum().backward()
            self.zero_grad()
            self.arrays()
        except USER_FAULTS as error:
            raise self._fault(f"cannot be trained and saved: {describe_fault(error)}") from error
        self.is_pure = not (
            any(each.is_floating_point() for each in self.buffers()) or self._draws_in_training(version)
        )
        """Whether training it keeps no statistics and draws no random numbers, as batch norm and dropout do."""

    def forward(self, observations: Tensor) -> Tensor:
        try:
            features = self.inner(observations.float())
        except USER_FAULTS as error:
            raise self._fault(f"given shape {tuple(observations.shape)}, it raised {describe_fault(error)}") from error
        is_tensor = isinstance(features, Tensor)
        width = self.width or (features.shape[-1] if is_tensor and features.ndim else 0)
        rows = observations.shape[0]  # `len` would fix the number of rows in an exported model
        if not (is_tensor and width and features.shape == (rows, width) and features.is_floating_point()):
            given = f"{features.dtype} of shape {tuple(features.shape)}" if is_tensor else type(features).__name__
            raise self._fault(
                f"given shape {tuple(observations.shape)}, it must return one tensor of floats "
                f"of shape ({rows}, {self.width or 'features'}), not {given}"
            )
        return features if features.dtype == torch.bfloat16 else features.float()

    @torch.no_grad()
    def features(self, observations: np.ndarray) -> np.ndarray:
        """`forward` for a NumPy batch, which may be empty."""
        if not len(observations):
            return np.zeros((0, self.width), np.float32)
        return self(torch.tensor(observations)).float().numpy()

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: each.numpy(force=True).copy() for name, each in self.inner.state_dict().items()}

    def load(self, arrays: Mapping[str, np.ndarray], width: int) -> Self:
        own, saved = ({name: each.shape for name, each in found.items()} for found in (self.arrays(), arrays))
        own["the output"], saved["the output"] = (self.width,), (width,)
        for name in own | saved:
            if own.get(name) != saved.get(name):
                now, then = (shapes.get(name, "missing") for shapes in (own, saved))
                raise self._fault(f"no longer fits the saved weights: {name} is {now}, and was {then}")
        self.inner.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        return self

    def _draws_in_training(self, version: EnvVersion) -> bool:
        before = torch.get_rng_state()
        self.train()(torch.ones(_TRIAL_ROWS[0], version.layout.size))
        self.eval()
        return not torch.equal(before, torch.get_rng_state())

    def _fault(self, cause: str) -> UserCodeError:
        return UserCodeError(f"{_PLACE}{self.code.name}: {cause}")
