"""Reads the zip that sb3-contrib's `MaskablePPO.save` writes.

`MaskablePPO.load` unpickles the file, which can run any code. So the model's shape is read from the plain fields of its
JSON, and its weights by torch's loader for tensors alone. Only a model with code of its own needs `load`, and trust.
"""

from __future__ import annotations

import base64
import io
import json
import pickletools
import re
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from castle_agents.advice import option
from castle_agents.networks.layers import ACTIVATIONS, Layer
from castle_agents.networks.network_policy import NetworkPolicy
from castle_agents.networks.tensor_file import OWN_POLICY
from castle_agents.user_code import USER_FAULTS, describe_fault, make_importable_from_here, trusted_names
from castle_env.errors import CastleError
from castle_env.turns import TURNS
from castle_env.versions import EnvVersion, versions_for

LOADER = "sb3_contrib:MaskablePPO"  # what `--trust` names to allow unpickling
_ZIP_BEGINS = b"PK\x03\x04"
_ZIP_FAULTS = (OSError, EOFError, KeyError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)
_MOST_BYTES = {"data": 1 << 28, "policy.pth": 1 << 31}  # `data` holds the last observation of each env
_MASKABLE_POLICIES = "sb3_contrib.common.maskable.policies"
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
    """Such a file, of which only the description has been read."""

    def __init__(self, path: Path) -> None:
        """Raises a CastleError for any other zip, and for a model that was not shown the env's own observations."""
        self._path = path
        try:
            self._description = dict(json.loads(self._member("data")))
        except (TypeError, *_ZIP_FAULTS) as error:
            raise CastleError(f"{path}: is not a zip that MaskablePPO.save wrote: {error}") from None
        module = str(self._section("policy_class").get("__module__"))
        is_stock = module.startswith(("stable_baselines3.", "sb3_contrib."))
        if (is_stock and module != _MASKABLE_POLICIES) or "clip_range" not in self._description:
            raise CastleError(f"{path}: is not a model of MaskablePPO, which alone learns with masks; {OWN_POLICY}")
        arguments = self._section("policy_kwargs")
        named = str(arguments.get("activation_fn", "<class 'torch.nn.modules.activation.Tanh'>"))
        self._activation = found[1] if (found := re.fullmatch(_TORCH_ACTIVATION, named)) else ""
        extractor = arguments.get("features_extractor_class")
        own = {
            "a policy class": not is_stock,
            "a features extractor": extractor is not None and not re.fullmatch(_STOCK_EXTRACTORS, str(extractor)),
            "an activation": not self._activation,
        }
        self._own_code = " and ".join(part for part, is_own in own.items() if is_own)
        # Of a Dict observation: the length of each part.
        parts = re.findall(_PART_OF_A_DICT, str(self._section("observation_space").get("spaces")), re.DOTALL)
        self._parts = {key: int(length) for key, length in parts}
        self._has_mask = self._parts.keys() == {"observation", "action_mask"}
        self.version = self._version()
        if self._is_rescaled() or self._is_normalised():
            raise CastleError(
                f"{path}: is a MaskablePPO model whose observations were normalised or rescaled, "
                f"and the file does not say how; {OWN_POLICY}"
            )

    @classmethod
    def find(cls, path: Path) -> MaskablePpoFile | None:
        """None for anything that does not begin as a zip does."""
        with suppress(OSError):  # which the reader of our own files then reports
            if path.is_file():
                with path.open("rb") as file:
                    return cls(path) if file.read(len(_ZIP_BEGINS)) == _ZIP_BEGINS else None
        return None

    def to_play(self) -> NetworkPolicy | Sb3Policy:
        """The model as a policy: our own network where that is the same, and otherwise sb3-contrib's."""
        if not self._unlike_ours():
            return self.as_network()
        return Sb3Policy(self._unpickled() if self._own_code else self._rebuilt(), self.version)

    def as_network(self) -> NetworkPolicy:
        """The model as our own network, which can be exported, edited and trained further."""
        if unlike := self._unlike_ours():
            cause = f"is a MaskablePPO model with {unlike}, which can be played, but is not a network of `castle train`"
            raise CastleError(f"{self._path}: {cause}")
        weights = self._weights()
        try:
            policy, value = (_layers(weights, part) for part in _HEADS)
            return NetworkPolicy((), policy, value, self._activation.lower(), version=self.version)
        except (CastleError, KeyError) as error:
            raise CastleError(f"{self._path}: is a damaged MaskablePPO model: {error}") from None

    def _member(self, name: str) -> bytes:
        with zipfile.ZipFile(self._path) as archive:
            if archive.getinfo(name).file_size > _MOST_BYTES[name]:
                raise ValueError(f"its {name} is over {_MOST_BYTES[name]:,} bytes")
            return archive.read(name)

    def _pickle(self, name: str) -> bytes:
        """An object of the description as it was pickled. It is only searched, and never loaded."""
        with suppress(ValueError):
            return base64.b64decode(str(self._section(name).get(":serialized:", "")))
        return b""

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
        seen = self._section("observation_space")
        actions = str(self._section("action_space").get("n"))
        shape = [self._parts["observation"]] if self._has_mask else seen.get("_shape") or self._parts
        versions = [version for turns in TURNS.values() for version in versions_for(turns)]
        for version in versions:
            if (shape, actions) == ([version.layout.size], str(len(version.actions))):
                return version
        ours = ", ".join(f"{each.name} has {each.layout.size} and {len(each.actions)}" for each in versions)
        raise CastleError(
            f"{self._path}: is a MaskablePPO model of another env, or of a wrapped one: "
            f"it has observations of shape {shape} and {actions} actions, where {ours}"
        )

    def _is_rescaled(self) -> bool:
        """Whether the bounds of its observation space are not the env's, as under Gymnasium's wrappers."""
        space = self._pickle("observation_space")
        highs = self.version.layout.highs
        bounds = ((np.zeros_like(highs, kind), highs.astype(kind)) for kind in (np.float32, np.float64))
        return not any(low.tobytes() in space and high.tobytes() in space for low, high in bounds)

    def _is_normalised(self) -> bool:
        """VecNormalize leaves the space as it is, and may scale only rewards. No plain observation is negative."""
        if self._description.get("_last_original_obs") is None:
            return False
        with suppress(ValueError):
            parts = (part for _, part, _ in pickletools.genops(self._pickle("_last_obs")))
            last = np.frombuffer(max((part for part in parts if isinstance(part, bytes | bytearray)), key=len), "f4")
            return not (last.min() >= 0 and last.any())
        return True

    def _weights(self) -> dict[str, np.ndarray]:
        import torch

        try:
            content = self._member("policy.pth")
            with zipfile.ZipFile(io.BytesIO(content)) as inner:
                if sum(each.file_size for each in inner.infolist()) > len(content):
                    raise ValueError("torch never compresses")
            tensors = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
            if sum(tensor.numel() for tensor in tensors.values()) > len(content):
                raise ValueError("a view repeats its numbers")
            return {name: tensor.float().numpy() for name, tensor in tensors.items()}
        except Exception as error:  # torch's loader has no one kind of error
            cause = "its policy.pth is altered, too large, or holds more than tensors"
            raise CastleError(f"{self._path}: is a damaged MaskablePPO model: {cause}") from error

    def _rebuilt(self) -> Any:
        """A stock policy of the file's shape, with the file's weights."""
        import torch
        from sb3_contrib.ppo_mask import MlpPolicy, MultiInputPolicy

        from castle_agents.networks.own_module import torch_seeded

        weights = self._weights()
        actions = len(self.version.actions)
        seen: Any = spaces.Box(-np.inf, np.inf, (self.version.layout.size,))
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
                f"if you trust the file, add {option('trust', LOADER)}"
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
