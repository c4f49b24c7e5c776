"""Says a config in RLlib's terms."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.multi_rl_module import MultiRLModuleSpec
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.utils.schedules.scheduler import Scheduler
from ray.util import log_once

from castle_agents.algorithms.rllib.config import RLlibConfig
from castle_agents.algorithms.rllib.env import RunnerEnv, number_envs
from castle_agents.algorithms.rllib.module import MaskedModule
from castle_agents.runs.checkpoint import Counters
from castle_env.packs.pools import Pool

SHARED = "shared"


def module_names(config: RLlibConfig) -> list[str]:
    """In seat order, if each seat has its own."""
    seats = range(config.game.party_sizes[0])
    return [SHARED] if config.rllib.policies == SHARED else [f"player_{seat}" for seat in seats]


def ppo_config(config: RLlibConfig, pool: Pool, counters: Counters) -> PPOConfig:
    """For a run that stands at `counters`. The pack travels inside it, so other machines need no files."""
    log_once("PPO_on_new_api_stack")  # spares the user a warning that is meant for old RLlib code
    ppo, game, rllib, names = config.ppo, config.game, config.rllib, module_names(config)
    env_config = {
        "game": game.arguments(pool, game.party_sizes[0]),
        "seed": config.seed,
        "first_episode": counters.next_episode,
        "progress_weight": config.scheduled(counters.steps)["progress_weight"],
    }
    module = RLModuleSpec(MaskedModule, model_config={"config": config})
    return (
        PPOConfig()
        .environment(RunnerEnv, env_config=env_config, disable_env_checking=True)  # the check ignores masks
        .callbacks(on_environment_created=number_envs)
        .env_runners(
            num_env_runners=rllib.runners,
            num_envs_per_env_runner=ppo.num_envs // rllib.runners,
            rollout_fragment_length=ppo.rollout_steps,
            sample_timeout_s=None,  # a rollout that came late would be thrown away
        )
        # A runner that was started again would deal its first games again. Stop instead, and let the run resume.
        .fault_tolerance(restart_failed_env_runners=False)
        .multi_agent(policies=set(names), policy_mapping_fn=lambda agent, *_, **__: agent if agent in names else SHARED)
        .rl_module(rl_module_spec=MultiRLModuleSpec(rl_module_specs=dict.fromkeys(names, module)))
        .training(
            train_batch_size_per_learner=ppo.rollout_size,
            minibatch_size=min(ppo.batch_size, ppo.rollout_size),
            num_epochs=ppo.epochs,
            gamma=ppo.gamma,
            lambda_=ppo.gae_lambda,
            vf_loss_coeff=ppo.value_weight,
            vf_clip_param=float("inf"),
            use_kl_loss=False,
            grad_clip=ppo.max_grad_norm,
            grad_clip_by="global_norm",
        )
        .reporting(min_time_s_per_iteration=0)
        .debugging(
            seed=int(np.random.default_rng((config.seed, counters.steps)).integers(1, 2**31)), log_sys_usage=False
        )
    )


def follow_schedules(learner: Any, values: Mapping[str, float]) -> None:
    """RLlib's own schedules are only linear, and it has none for the clip range."""
    learner.config = learner.config.copy(copy_frozen=False).training(clip_param=values["clip"])
    for name in learner.module.keys():  # noqa: SIM118 (not a mapping)
        learner.entropy_coeff_schedulers_per_module[name] = Scheduler(values["entropy_weight"], framework="torch")
        for group in learner.get_optimizer(name).param_groups:
            group["lr"] = values["learning_rate"]
