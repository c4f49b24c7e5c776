"""A network's weights as plain arrays, for a user to read, edit and save."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from castle_agents.networks.by_signals import TalkingOrSilent
from castle_agents.networks.network_policy import Weights
from castle_agents.networks.tensor_file import TensorFile
from castle_agents.networks.weights_file import as_file, from_file, load_weights, save_network
from castle_agents.teams.loading import Spec, built_in_name, make_policy
from castle_env.errors import CastleError
from castle_env.files import refuse_existing, writing
from castle_env.versions import game_named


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
        save_network(network, target)
        return target


def read_weights(spec: Spec, *, env: str = "open") -> StoredWeights:
    """Read a network's weights. It needs no torch, and imports none of the code that the network may name.

    Args:
        spec: A run's folder, a weights file, or a built-in network's name, such as `pretrained`.
        env: Which game's built-in network a name stands for: `open` or `private`.

    Returns:
        A copy of the weights, with `arrays` to read or edit, and `save`.

    Raises:
        CastleError: If `spec` names no network, or its file is damaged.
    """
    file = as_file(weights_named(spec, env))
    return StoredWeights({name: array.copy() for name, array in file.arrays.items()}, file.version.name, file)


def weights_named(spec: Spec, env: str = "open", *, to_play: bool = False) -> Weights:
    """The network that a spec names. Only `to_play` is a user's module imported, and then only if it is trusted."""
    if not isinstance(spec, str | os.PathLike):
        raise CastleError(f"weights are given by a name or a path, not by {type(spec).__name__}")
    turns = game_named(env).turns
    if not built_in_name(spec):
        return load_weights(Path(spec).expanduser(), to_play=to_play)
    if isinstance(network := make_policy(spec, turns=turns).source, TalkingOrSilent):
        return network.talking
    if not isinstance(network, Weights):
        raise CastleError(f"{spec} is not a network; name a run's folder, a weights file, `pretrained` or `apprentice`")
    return network


def _as_array(name: Any, given: Any) -> np.ndarray:
    try:
        array = np.asarray(given)
    except (RuntimeError, TypeError, ValueError) as error:
        raise CastleError(f"{name} is not an array of numbers: {error}") from None
    if not isinstance(name, str) or array.dtype.kind not in "biuf":
        raise CastleError(f"{name!r} must be a name in text, for an array of real numbers")
    return array
