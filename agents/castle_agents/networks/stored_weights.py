"""A network's weights as plain arrays, for a user to read, edit and save."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from castle_agents.networks.tensor_file import TensorFile
from castle_agents.networks.weights_file import from_file, save_network
from castle_env.errors import CastleError
from castle_env.files import refuse_existing, writing


@dataclass(eq=False)
class StoredWeights:
    """A network's weights as plain arrays. Change `arrays` as you like, and then `save` them."""

    arrays: dict[str, np.ndarray] = field(repr=False)
    """By name, such as `policy.0.weight`. A layer's weight is [outputs, inputs], as torch keeps it."""
    env: str
    """The env version whose observations they read."""
    _original: TensorFile = field(repr=False)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
        """Write a weights file, which stands for a run wherever a policy or `start_from` is taken.

        Args:
            path: The new file. Its folder is made if need be.
            overwrite: Whether it may replace a file that is there.

        Returns:
            The file's path.

        Raises:
            CastleError: If the arrays no longer make a network. The message names the layer, and nothing is written.
        """
        target = Path(path).expanduser()
        try:
            arrays = {name: _as_array(name, array) for name, array in self.arrays.items()}
            network = from_file(self._original._replace(arrays=arrays))
        except CastleError as error:
            raise CastleError(f"{target}: was not written: {error}") from None
        if not overwrite:
            refuse_existing(target)
        with writing(target):
            target.parent.mkdir(parents=True, exist_ok=True)
        save_network(network, target, self._original.details["notes"])
        return target


def _as_array(name: Any, given: Any) -> np.ndarray:
    try:
        array = np.asarray(given)
    except (RuntimeError, TypeError, ValueError) as error:
        raise CastleError(f"{name} is not an array of numbers: {error}") from None
    if not isinstance(name, str) or array.dtype.kind not in "biuf":
        raise CastleError(f"{name!r} must be a name in text, for an array of real numbers")
    return array
