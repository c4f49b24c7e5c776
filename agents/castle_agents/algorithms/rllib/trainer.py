"""RLlib's PPO as a run's trainer. RLlib's own checkpoint is a folder of pickles, so it is never written or read."""

from __future__ import annotations

import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from castle_agents.algorithms.rllib.algorithm import SHARED, follow_schedules, module_names, ppo_config
from castle_agents.algorithms.rllib.config import RLlibConfig
from castle_agents.algorithms.rllib.env import Report, report
from castle_agents.networks.warm_start import start_from
from castle_agents.networks.weights_file import SeatNetworks, Weights
from castle_agents.runs.checkpoint import Checkpoint, Counters, TrainerState
from castle_agents.runs.trainer import Update
from castle_env.packs.pools import Pool

_STATISTICS = {
    "policy_loss": "policy_loss",
    "value_loss": "vf_loss",
    "entropy": "entropy",
    "explained_variance": "vf_explained_var",
}
_STATE_FORMAT = 2
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


class RLlibTrainer:
    """Needs a running Ray. The learner is in this process, and the games are played by the env runners."""

    def __init__(self, config: RLlibConfig, pool: Pool, saved: Checkpoint | None) -> None:
        counters = saved.counters if saved else Counters()
        settings: Any = ppo_config(config, pool, counters)
        self.config, self.algorithm = config, settings.build_algo()
        (found,) = self.algorithm.learner_group.foreach_learner(lambda learner: learner)
        self.learner = found.get()
        self.networks = {name: self.learner.module[name].network for name in module_names(config)}
        if saved:
            self._restore(saved)
        elif config.first_weights:
            start_from(config.first_weights, list(self.networks.values()))
        self.algorithm.env_runner_group.sync_weights(from_worker_or_learner_group=self.algorithm.learner_group)
        self._reports = self._ask_runners(counters.steps)

    def close(self) -> None:
        self.algorithm.stop()
        with suppress(OSError):
            Path(self.algorithm.logdir).rmdir()  # RLlib makes one in the home folder, and we leave it empty

    def update(self, steps_done: int) -> Update:
        scheduled = self.config.scheduled(steps_done)
        follow_schedules(self.learner, scheduled)
        cpu_began = time.process_time()
        try:
            result = self.algorithm.train()
        finally:  # weights that diverge in mid-update make RLlib raise an error of its own
            for network in self.networks.values():
                network.refuse_divergence()
        learner_cpu = time.process_time() - cpu_began
        steps = int(result["env_runners"]["num_env_steps_sampled"])

        before, reports = self._reports, self._ask_runners(steps_done + steps)
        self._reports = reports
        if self.config.version.is_private and not self.config.steps_are_decisions:
            steps = max(sum(each.steps for each in reports), 1)
        runners_cpu = sum(each.cpu_seconds for each in reports) - sum(each.cpu_seconds for each in before)
        learned = [result["learners"][name] for name in self.networks if name in result["learners"]]
        figures = {
            **{ours: float(np.mean([each[theirs] for each in learned])) for ours, theirs in _STATISTICS.items()},
            **scheduled,
            "runner_steps_per_cpu_second": steps / max(runners_cpu, 1e-3),  # a coarse clock may not have moved
            "learner_steps_per_cpu_second": steps / max(learner_cpu, 1e-3),
            "nodes": len({each.node for each in reports if each.played}),
        }
        played, won = sum(each.played for each in reports), sum(each.won for each in reports)
        return Update(steps, played, won, max(each.next_episode for each in reports), figures)

    def weights(self) -> Weights:
        networks = {name: network.export() for name, network in self.networks.items()}
        return networks[SHARED] if SHARED in networks else SeatNetworks(tuple(networks.values()))

    def state(self) -> TrainerState:
        tensors = {}
        for name, (parameter, optimizer) in self._parameters().items():
            tensors[name] = parameter
            tensors |= {f"{name}/{key}": value for key, value in optimizer.state.get(parameter, {}).items()}
        details = {"format": _STATE_FORMAT, "taught_by": next(iter(self.networks.values())).taught_by}
        return TrainerState({name: each.numpy(force=True) for name, each in tensors.items()}, details)

    @torch.no_grad()
    def _restore(self, saved: Checkpoint) -> None:
        arrays, details = saved.state
        for network in self.networks.values():
            network.taught_by = details.get("taught_by")
        for name, (parameter, optimizer) in self._parameters().items():
            if name not in arrays or arrays[name].shape != parameter.shape:
                raise saved.misfit("network")
            parameter.copy_(torch.tensor(arrays[name]))
            optimizer.state[parameter] = {
                key: torch.tensor(arrays[f"{name}/{key}"]) for key in _MOMENTS if f"{name}/{key}" in arrays
            }

    def _parameters(self) -> dict[str, tuple[torch.Tensor, Any]]:
        """Each parameter of each module with its optimiser, under its name in a checkpoint."""
        return {
            f"{module}/{name}": (parameter, self.learner.get_optimizer(module))
            for module, network in self.networks.items()
            for name, parameter in network.named_parameters()
        }

    def _ask_runners(self, steps_done: int) -> list[Report]:
        ask = partial(report, progress_weight=self.config.scheduled(steps_done)["progress_weight"])
        return self.algorithm.env_runner_group.foreach_env_runner(ask, local_env_runner=False)
