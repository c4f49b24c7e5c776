"""PPO as a run's trainer: builds the model that a config describes, takes it through updates, and restores it."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from stable_baselines3.common.utils import ConstantSchedule

from castle_agents.policies.network import NetworkPolicy
from castle_agents.runs.checkpoint import Checkpoint, TrainerState
from castle_agents.runs.trainer import Trainer, Update
from castle_agents.trainers.common import torch_network
from castle_agents.trainers.ppo.config import PPOConfig
from castle_agents.trainers.ppo.fast_ppo import FastMaskablePPO
from castle_agents.trainers.ppo.vec_env import CastleVecEnv
from castle_env.errors import CastleError
from castle_env.packs.schema import Pack

_WEIGHTS = "weights/"


def start(config: PPOConfig, pack: Pack, saved: Checkpoint | None) -> AbstractContextManager[Trainer]:
    return nullcontext(PPOTrainer(config, pack, saved))


class PPOTrainer:
    def __init__(self, config: PPOConfig, pack: Pack, saved: Checkpoint | None = None) -> None:
        torch.set_num_threads(1)  # `Workers` uses the others
        # Freeing one large block teaches glibc to keep memory, instead of faulting it in again for every minibatch.
        torch.empty(30 * 2**20, dtype=torch.uint8)
        self.config, self.games, arguments = config, CastleVecEnv(config, pack), ppo_arguments(config)
        self.model = FastMaskablePPO(
            env=self.games,
            dtype=_dtype(config.precision, arguments["device"]),
            threads=config.threads,
            keep=config.ppo.keep,
            value_lambda=config.ppo.value_lambda,
            **arguments,
        )
        if saved:
            self._restore(saved)
            self.games.follow_schedules(saved.counters.steps / config.steps)
        elif config.start_from:
            torch_network.start_from(config, self.model.policy)
        self.games.deal(saved.counters.next_episode if saved else 0)

    def update(self, steps_done: int) -> Update:
        """Collect one rollout and learn from it. The last is cut to end on the budget."""
        config, model, games = self.config, self.model, self.games
        renewals, updates_since = divmod(steps_done // config.ppo.rollout_size, config.variation.renew_every)
        if steps_done and not updates_since:
            games.renew_a_copy(renewals - 1)
        games.follow_schedules(steps_done / config.steps)
        games.games_played = games.games_won = 0
        scheduled = config.scheduled(steps_done)
        model.lr_schedule = ConstantSchedule(scheduled["learning_rate"])
        model.clip_range = ConstantSchedule(scheduled["clip"])
        model.ent_coef = scheduled["entropy_weight"]

        steps = min(config.ppo.rollout_size, config.steps - steps_done)
        model.collect(steps)
        model.train()
        model.policy.refuse_divergence()
        return Update(steps, games.games_played, games.games_won, games.next_episode, model.statistics | scheduled)

    def weights(self) -> NetworkPolicy:
        return torch_network.export(self.config, self.model.policy)

    def state(self) -> TrainerState:
        policy = self.model.policy
        tensors: dict[str, torch.Tensor] = {_WEIGHTS + name: each for name, each in policy.named_parameters()}
        optimizer = {"kind": type(policy.optimizer).__name__, **policy.optimizer.state_dict()}
        details = {
            "generator": self.model.generator.bit_generator.state,
            "optimizer": _without_tensors(optimizer, "optimizer", tensors),
        }
        return TrainerState({name: each.contiguous().numpy(force=True) for name, each in tensors.items()}, details)

    @torch.no_grad()
    def _restore(self, saved: Checkpoint) -> None:
        policy, (arrays, details) = self.model.policy, saved.state
        tensors = {name: torch.tensor(array) for name, array in arrays.items()}
        parameters = {_WEIGHTS + name: each for name, each in policy.named_parameters()}
        shapes = {name: each.shape for name, each in tensors.items() if name.startswith(_WEIGHTS)}
        if shapes != {name: each.shape for name, each in parameters.items()}:
            raise saved.misfit("network")
        for name, parameter in parameters.items():
            parameter.copy_(tensors[name])
        try:
            _load_optimizer(policy.optimizer, _with_tensors(details["optimizer"], "optimizer", tensors))
            self.model.generator.bit_generator.state = details["generator"]
        except (AttributeError, KeyError, TypeError, ValueError):
            raise saved.misfit("optimizer") from None


def ppo_arguments(config: PPOConfig) -> dict[str, Any]:
    """What stock MaskablePPO and the fast subclass both take, with each schedule at its start."""
    ppo, scheduled = config.ppo, config.scheduled(0)
    return {
        "policy": torch_network.TorchPolicy,
        "policy_kwargs": torch_network.policy_arguments(config) | _optimizer_arguments(ppo.optimizer),
        "n_steps": ppo.rollout_steps,
        "batch_size": ppo.batch_size,
        "n_epochs": ppo.epochs,
        "learning_rate": scheduled["learning_rate"],
        "ent_coef": scheduled["entropy_weight"],
        "clip_range": scheduled["clip"],
        "gamma": ppo.gamma,
        "gae_lambda": ppo.gae_lambda,
        "vf_coef": ppo.value_weight,
        "max_grad_norm": ppo.max_grad_norm,
        "target_kl": ppo.target_kl,
        "seed": config.seed,
        "device": _device(config.device),
    }


def _optimizer_arguments(name: str) -> dict[str, Any]:
    if name == "adam":
        return {"optimizer_class": torch.optim.Adam, "optimizer_kwargs": {"eps": 1e-5, "fused": True}}
    from pytorch_optimizer import SOAP  # slow to import

    settings = {"betas": (0.9, 0.99), "weight_decay": 0.01, "precondition_frequency": 20}
    return {"optimizer_class": SOAP, "optimizer_kwargs": settings}


def _device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0].split(". ")[0]
        raise CastleError(f"device: torch cannot use {name!r}: {cause}") from None
    return torch.device(name)


def _dtype(precision: str, device: torch.device) -> torch.dtype:
    if precision == "auto":
        # Emulated bfloat16 is far slower than float32. An older torch cannot tell us, and gets float32.
        features: Any = getattr(torch.cpu, "get_capabilities", dict)()
        native = device.type == "cpu" and (features.get("avx512_bf16") or features.get("amx_bf16"))
        precision = "bfloat16" if native else "float32"
    return getattr(torch, precision)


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
