"""Reads the zip that sb3-contrib's `MaskablePPO.save` writes.

`MaskablePPO.load` unpickles the file, which can run any code. So the model's shape is read from the plain fields of its
JSON, and its weights as raw numbers. Only a model with code of its own needs `load`, and trust.
"""

from __future__ import annotations

import re
import warnings
import zipfile
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from castle_agents.networks.layers import ACTIVATIONS, Layer
from castle_agents.networks.network_policy import NetworkPolicy
from castle_agents.networks.state_dict_file import read_state_dict
from castle_agents.user_code import USER_FAULTS, describe_fault, make_importable_from_here, trusted_names
from castle_env.errors import CastleError
from castle_env.file_kinds import ZIP_FAULTS, sb3_algorithm, sb3_description
from castle_env.turns import TURNS
from castle_env.versions import EnvVersion, versions_for

LOADER = "sb3_contrib:MaskablePPO"  # what `--trust` names to allow unpickling
_LARGEST_WEIGHTS = 1 << 31
_STOCK_EXTRACTORS = r"<class 'stable_baselines3\.common\.torch_layers\.(Flatten|Combined)Extractor'>"
_TORCH_ACTIVATION = r"<class 'torch\.nn\.modules\.activation\.(\w+)'>"
_PART_OF_A_DICT = r"'(\w+)'[:,] Box\(.*?\((\d{1,9}),\)"
_HEADS = {"policy": "action_net", "value": "value_net"}


@dataclass(eq=False)
class Sb3Policy:
    """A model that our own network cannot express, played by sb3-contrib's policy class."""

    policy: Any
    version: EnvVersion
    thread_safe = False  # the policy keeps its last distribution

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """The likeliest legal action for each row, as the model's `predict` gives it."""
        return self.policy.predict(self._shown(observations, masks), deterministic=True, action_masks=masks)[0]

    def explain(self, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each action's probability, and the model's value."""
        import torch

        with torch.no_grad():
            seen, _ = self.policy.obs_to_tensor(self._shown(observations, masks))
            odds = self.policy.get_distribution(seen, masks).distribution.probs
            return odds.numpy(), self.policy.predict_values(seen).numpy()[:, 0]

    def _shown(self, observations: np.ndarray, masks: np.ndarray) -> Any:
        has_mask = isinstance(self.policy.observation_space, spaces.Dict)
        return {"observation": observations, "action_mask": masks.astype(np.int8)} if has_mask else observations


class MaskablePpoFile:
    """Such a file, of which only the description has been read. `find` makes one."""

    def __init__(self, path: Path, description: dict[str, Any]) -> None:
        self._path, self._description = path, description
        arguments = self._section("policy_kwargs")
        named = str(arguments.get("activation_fn", "<class 'torch.nn.modules.activation.Tanh'>"))
        self._activation = found[1] if (found := re.fullmatch(_TORCH_ACTIVATION, named)) else ""
        extractor = arguments.get("features_extractor_class")
        own = {
            "a policy class": sb3_algorithm(description) is None,
            "a features extractor": extractor is not None and not re.fullmatch(_STOCK_EXTRACTORS, str(extractor)),
            "an activation": not self._activation,
        }
        self._own_code = " and ".join(part for part, is_own in own.items() if is_own)
        # Of a Dict observation: the length of each part.
        parts = re.findall(_PART_OF_A_DICT, str(self._section("observation_space").get("spaces")), re.DOTALL)
        self._parts = {key: int(length) for key, length in parts}
        self._has_mask = self._parts.keys() == {"observation", "action_mask"}

    @classmethod
    def find(cls, path: Path) -> MaskablePpoFile | None:
        """None for any other file, and for one that is damaged: the refusal of those says what they are."""
        try:
            if not path.is_file():
                return None
            with zipfile.ZipFile(path) as archive:
                description = sb3_description(archive)
        except (OSError, *ZIP_FAULTS):
            return None
        is_ppo = description and sb3_algorithm(description) in ("MaskablePPO", None) and "clip_range" in description
        return cls(path, description) if description and is_ppo else None

    def to_play(self) -> NetworkPolicy | Sb3Policy:
        """The model as a policy: our own network where that is the same, and otherwise sb3-contrib's."""
        if not self._unlike_ours():
            return self.as_network()
        version = self._version()
        return Sb3Policy(self._unpickled() if self._own_code else self._rebuilt(version), version)

    def as_network(self) -> NetworkPolicy:
        """The model as our own network, which can be exported, edited and trained further."""
        if unlike := self._unlike_ours():
            cause = f"is a MaskablePPO model with {unlike}, which can be played, but is not a network of `castle train`"
            raise CastleError(f"{self._path}: {cause}")
        version, weights = self._version(), self._weights()
        try:
            policy, value = (_layers(weights, part) for part in _HEADS)
            return NetworkPolicy((), policy, value, self._activation.lower(), version=version)
        except (CastleError, KeyError) as error:
            raise CastleError(f"{self._path}: is a damaged MaskablePPO model: {error}") from None

    def _section(self, name: str) -> dict[str, Any]:
        return section if isinstance(section := self._description.get(name), dict) else {}

    def _unlike_ours(self) -> str:
        if self._own_code:
            return f"{self._own_code} of its own"
        if self._activation.lower() not in ACTIVATIONS:
            return f"the activation {self._activation}"
        return "the mask in its observation" * self._has_mask

    def _version(self) -> EnvVersion:
        """The file does not name its env, but no two versions have observations of one width."""
        seen, actions = self._section("observation_space"), str(self._section("action_space").get("n"))
        shape = [self._parts["observation"]] if self._has_mask else seen.get("_shape") or self._parts
        versions = [version for turns in TURNS.values() for version in versions_for(turns)]
        for version in versions:
            if (shape, actions) == ([version.layout.size], str(len(version.actions))):
                self._warn_of_normalising()
                return version
        ours = ", ".join(f"{each.name} has {each.layout.size} and {len(each.actions)}" for each in versions)
        raise CastleError(
            f"{self._path}: is a MaskablePPO model of another env, or of a wrapped one: "
            f"it has observations of shape {shape} and {actions} actions, where {ours}"
        )

    def _warn_of_normalising(self) -> None:
        if self._description.get("_last_original_obs") is not None:
            warnings.warn(
                f"{self._path} was trained under VecNormalize, whose statistics are not in the file. It is shown plain "
                "observations; if it learned from normalised ones, wrap it in a policy of your own",
                stacklevel=1,
            )

    def _weights(self) -> dict[str, Any]:
        try:
            with zipfile.ZipFile(self._path) as archive:
                if archive.getinfo("policy.pth").file_size > _LARGEST_WEIGHTS:
                    raise CastleError(f"{self._path}: is a MaskablePPO model of over {_LARGEST_WEIGHTS:,} bytes")
                return read_state_dict(archive.read("policy.pth"))
        except CastleError:
            raise
        except (KeyError, OSError, ValueError, *ZIP_FAULTS):
            cause = "is a damaged MaskablePPO model: its policy.pth is altered, or holds more than tensors"
            raise CastleError(f"{self._path}: {cause}") from None

    def _rebuilt(self, version: EnvVersion) -> Any:
        """A stock policy of the file's shape, with the file's weights."""
        import torch
        from sb3_contrib.ppo_mask import MlpPolicy, MultiInputPolicy

        from castle_agents.networks.own_module import torch_seeded

        weights, actions = self._weights(), len(version.actions)
        seen: Any = spaces.Box(-np.inf, np.inf, (version.layout.size,))
        if self._has_mask:
            parts = {"action_mask": spaces.Box(0, 1, (actions,), np.int8), "observation": seen}
            seen = spaces.Dict([(key, parts[key]) for key in self._parts])  # the network reads them in this order
        try:
            pi, vf = ([layer.bias.size for layer in _layers(weights, part)[:-1]] for part in _HEADS)
            shape: Any = {"net_arch": {"pi": pi, "vf": vf}, "activation_fn": getattr(torch.nn, self._activation)}
            with torch_seeded(0):  # drawing first weights must not move the user's generator
                kind = MultiInputPolicy if self._has_mask else MlpPolicy
                policy = kind(seen, spaces.Discrete(actions), lambda _: 0.0, ortho_init=False, **shape)
            policy.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
        except (AttributeError, KeyError, RuntimeError, TypeError) as error:
            raise CastleError(f"{self._path}: is a damaged MaskablePPO model: {error}") from None
        return policy

    def _unpickled(self) -> Any:
        what = f"{self._path}: is a MaskablePPO model with {self._own_code} of its own"
        if LOADER not in trusted_names():
            raise CastleError(
                f"{what}, so it must be unpickled, which can run any code; "
                f"if you trust the file, add --trust {LOADER} (in Python, trust={LOADER!r})"
            )
        from sb3_contrib import MaskablePPO

        from castle_agents.networks.own_module import torch_seeded

        make_importable_from_here()
        try:
            with torch_seeded(0), self._path.open("rb") as file:
                return MaskablePPO.load(file, device="cpu", seed=None).policy  # its seed would reseed the process
        except USER_FAULTS as error:
            raise CastleError(f"{what}, and MaskablePPO.load raised {describe_fault(error)}") from error


def _layers(weights: dict[str, Any], part: str) -> list[Layer]:
    """The policy's or the value's. SB3 counts the activations between them too."""
    hidden = (f"mlp_extractor.{part}_net.{place}" for place in count(0, 2))
    names = [*takewhile(lambda name: f"{name}.weight" in weights, hidden), _HEADS[part]]
    return [Layer(weights[f"{name}.weight"], weights[f"{name}.bias"]) for name in names]
