"""Builds the PPO model that a config describes, and takes it through one update."""

from __future__ import annotations

from typing import Any

import torch
from stable_baselines3.common.utils import ConstantSchedule

from castle_agents.runs.config import Config
from castle_agents.runs.schedule import value_at
from castle_agents.trainers.fast_ppo import FastMaskablePPO
from castle_agents.trainers.optimizers import optimizer_arguments
from castle_agents.trainers.torch_network import TorchPolicy, policy_arguments
from castle_agents.trainers.vec_env import CastleVecEnv
from castle_env.errors import CastleError
from castle_env.packs.schema import Pack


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


def ppo_arguments(config: Config) -> dict[str, Any]:
    """What stock MaskablePPO and the fast subclass both take, with each schedule at its start."""
    ppo = config.ppo
    return {
        "policy": TorchPolicy,
        "policy_kwargs": policy_arguments(config.network) | optimizer_arguments(ppo.optimizer),
        "n_steps": ppo.rollout_steps,
        "batch_size": ppo.batch_size,
        "n_epochs": ppo.epochs,
        "learning_rate": value_at(ppo.learning_rate, 0),
        "ent_coef": value_at(ppo.entropy, 0),
        "clip_range": value_at(ppo.clip, 0),
        "gamma": ppo.gamma,
        "gae_lambda": ppo.gae_lambda,
        "vf_coef": ppo.value_weight,
        "max_grad_norm": ppo.max_grad_norm,
        "target_kl": ppo.target_kl,
        "seed": config.seed,
        "device": _device(config.device),
    }


def build_model(config: Config, pack: Pack) -> FastMaskablePPO:
    """A new model. Its games have yet to be dealt."""
    torch.set_num_threads(1)  # `Workers` uses the others
    # Freeing one large block teaches glibc to keep memory, instead of faulting it in again for every minibatch.
    torch.empty(30 * 2**20, dtype=torch.uint8)
    arguments = ppo_arguments(config)
    return FastMaskablePPO(
        env=CastleVecEnv(config, pack),
        dtype=_dtype(config.precision, arguments["device"]),
        threads=config.threads,
        keep=config.ppo.keep,
        value_lambda=config.ppo.value_lambda,
        **arguments,
    )


def update(model: FastMaskablePPO, config: Config) -> dict[str, float]:
    """Collect one rollout and learn from it. The last is cut to end on the budget. Gives what is worth logging."""
    ppo, games, done = config.ppo, model.games, model.num_timesteps / config.steps
    if model.num_timesteps:
        updates = model.num_timesteps // ppo.rollout_size
        if updates % config.variation.renew_every == 0:
            games.renew_a_copy(updates // config.variation.renew_every - 1)
    scheduled = {
        "learning_rate": value_at(ppo.learning_rate, done),
        "entropy_weight": value_at(ppo.entropy, done),
        "clip": value_at(ppo.clip, done),
        "progress_weight": value_at(config.progress_reward, done),
    }
    model.lr_schedule = ConstantSchedule(scheduled["learning_rate"])
    model.clip_range = ConstantSchedule(scheduled["clip"])
    model.ent_coef = scheduled["entropy_weight"]
    games.follow_schedules(done)
    model.collect(min(ppo.rollout_size, config.steps - model.num_timesteps))
    model.train()
    if not all(parameter.isfinite().all() for parameter in model.policy.parameters()):
        raise CastleError(
            f"training diverged at step {model.num_timesteps:,}: the weights are no longer finite. "
            "The last checkpoint is kept; check ppo.learning_rate and any wrapper's rewards"
        )
    return {**model.statistics, **scheduled}
