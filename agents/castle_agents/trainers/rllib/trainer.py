"""The usual loop of a run, with RLlib's PPO making the updates."""

from __future__ import annotations

import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from castle_agents.policies.network import SeatNetworks
from castle_agents.runs.folder import Run
from castle_agents.runs.logs import RunLogs
from castle_agents.runs.loop import Trainer
from castle_agents.runs.settings import RLlib
from castle_agents.trainers import torch_network
from castle_agents.trainers.checkpoint import Counters
from castle_agents.trainers.rllib.algorithm import SHARED, follow_schedules, module_names, ppo_config, scheduled_values
from castle_agents.trainers.rllib.checkpoint import read_saved, restore_learner, save_learner
from castle_agents.trainers.rllib.env import Report, report
from castle_env.errors import CastleError

_STATISTICS = {
    "policy_loss": "policy_loss",
    "value_loss": "vf_loss",
    "entropy": "entropy",
    "explained_variance": "vf_explained_var",
}


class RLlibTrainer(Trainer):
    """Needs a running Ray. The learner is in this process, and the games are played by the env runners."""

    def __init__(self, run: Run, rllib: RLlib) -> None:
        self.run, self.config = run, run.config
        torch.set_num_threads(self.config.threads)
        saved, self.counters = read_saved(run.checkpoint) if run.checkpoint.exists() else ({}, Counters())
        settings: Any = ppo_config(self.config, rllib, run.pack, self.counters)
        self.algorithm = settings.build_algo()
        (found,) = self.algorithm.learner_group.foreach_learner(lambda learner: learner)
        self.learner = found.get()
        self.layers = {name: self.learner.module[name].layers for name in module_names(self.config, rllib)}
        if saved:
            restore_learner(run.checkpoint, self.learner, saved)
        elif self.config.start_from:
            for layers in self.layers.values():
                torch_network.start_from(self.config.start_from, layers, self.config.network)
        self.algorithm.env_runner_group.sync_weights(from_worker_or_learner_group=self.algorithm.learner_group)
        self._reports = self._ask_runners()
        self.logs = RunLogs(run.folder, self.counters.log_sizes)

    def train(self) -> dict[str, float]:
        try:
            return super().train()
        finally:
            self.algorithm.stop()
            with suppress(OSError):
                Path(self.algorithm.logdir).rmdir()  # RLlib makes one in the home folder, and we leave it empty

    def _ask_runners(self) -> list[Report]:
        weight = scheduled_values(self.config, self.counters.steps)["progress_weight"]
        runners = self.algorithm.env_runner_group
        return runners.foreach_env_runner(partial(report, progress_weight=weight), local_env_runner=False)

    def _update(self) -> dict[str, float]:
        counters, scheduled = self.counters, scheduled_values(self.config, self.counters.steps)
        follow_schedules(self.learner, scheduled)
        began, cpu_began = time.perf_counter(), time.process_time()
        result = self.algorithm.train()
        seconds, learner_cpu = time.perf_counter() - began, time.process_time() - cpu_began
        steps = int(result["env_runners"]["num_env_steps_sampled"])
        if not all(each.isfinite().all() for layers in self.layers.values() for each in layers.parameters()):
            raise CastleError(f"training diverged after step {counters.steps:,}; check ppo.learning_rate")
        counters.steps += steps

        before, reports = self._reports, self._ask_runners()
        runners_cpu = sum(each.cpu_seconds for each in reports) - sum(each.cpu_seconds for each in before)
        played, won = sum(each.played for each in reports), sum(each.won for each in reports)
        counters.games += played
        counters.next_episode = max(each.next_episode for each in reports)
        learned = [result["learners"][name] for name in self.layers if name in result["learners"]]
        self._reports = reports
        statistics = {
            **{ours: float(np.mean([each[theirs] for each in learned])) for ours, theirs in _STATISTICS.items()},
            **scheduled,
            "steps_per_second": steps / seconds,
            "runner_steps_per_cpu_second": steps / max(runners_cpu, 1e-3),  # a coarse clock may not have moved
            "learner_steps_per_cpu_second": steps / max(learner_cpu, 1e-3),
            "nodes": len({each.node for each in reports if each.played}),
        }
        self.logs.add_scalars("train", counters.steps, statistics | ({"win_rate": won / played} if played else {}))
        return statistics

    def _export(self) -> Any:
        networks = {name: torch_network.export(layers, self.config.network) for name, layers in self.layers.items()}
        return networks[SHARED] if SHARED in networks else SeatNetworks(tuple(networks.values()))

    def _write_checkpoint(self) -> None:
        save_learner(self.run.checkpoint, self.learner, self.counters)
