"""The loop of a PPO run: update, evaluate, log and save, from wherever its folder stands."""

from __future__ import annotations

import time

from castle_agents.policies.network import BEST_WEIGHTS, LAST_WEIGHTS, NetworkPolicy, SeatNetworks, save_network
from castle_agents.runs.evaluation import evaluate
from castle_agents.runs.folder import Run
from castle_agents.runs.logs import RunLogs
from castle_agents.runs.progress_bar import ProgressBar
from castle_agents.runs.stopping import RunStopped, deferred_signals
from castle_agents.trainers import torch_network
from castle_agents.trainers.checkpoint import Counters, load_checkpoint, save_checkpoint
from castle_agents.trainers.model import build_model, update


class Trainer:
    def __init__(self, run: Run) -> None:
        self.run, self.config = run, run.config
        self.model = build_model(run.config, run.pack)
        self.counters = Counters()
        if run.checkpoint.exists():
            self.counters = load_checkpoint(run.checkpoint, self.model)
        elif self.config.start_from:
            torch_network.start_from(self.config.start_from, self.model.policy, self.config.network)
        self.model.games.follow_schedules(self.counters.steps / self.config.steps)
        self.model.games.deal(self.counters.next_episode)
        self.logs = RunLogs(run.folder, self.counters.log_sizes)

    def train(self) -> dict[str, float]:
        """Finish the budget, and give the row of progress.csv that belongs to the best weights."""
        config, counters = self.config, self.counters
        with deferred_signals() as signals, ProgressBar(str(self.run.folder), config.steps, counters.steps) as bar:
            # Also mends the weights files, if the run was killed between its checkpoint and them.
            self._save()
            began, saved_at = time.monotonic() - counters.seconds, counters.seconds
            while counters.steps < config.steps:
                before = counters.steps
                statistics = self._update()
                counters.seconds = time.monotonic() - began
                every = config.evaluation.every
                evaluating = counters.steps // every > before // every or counters.steps >= config.steps
                if evaluating:
                    self._evaluate(statistics)
                    bar.announce(counters.latest)
                bar.show(counters.steps, statistics["steps_per_second"], counters.latest)
                stopping = bool(signals)
                if evaluating or stopping or counters.seconds - saved_at >= config.checkpoint_seconds:
                    self._save()
                    saved_at = counters.seconds
                if stopping:
                    break
            if signals:
                raise RunStopped(signals[0], self.run.folder, counters.steps)
        return counters.best

    def _update(self) -> dict[str, float]:
        games, counters = self.model.games, self.counters
        games.games_played = games.games_won = 0
        began = time.perf_counter()
        statistics = update(self.model, self.config)
        statistics["steps_per_second"] = (self.model.num_timesteps - counters.steps) / (time.perf_counter() - began)
        counters.steps, counters.next_episode = self.model.num_timesteps, games.next_episode
        counters.games += games.games_played
        wins = {"win_rate": games.games_won / games.games_played} if games.games_played else {}
        self.logs.add_scalars("train", counters.steps, {**statistics, **wins})
        return statistics

    def _export(self) -> NetworkPolicy | SeatNetworks:
        return torch_network.export(self.model.policy, self.config.network)

    def _write_checkpoint(self) -> None:
        save_checkpoint(self.run.checkpoint, self.model, self.counters)

    def _evaluate(self, statistics: dict[str, float]) -> None:
        counters = self.counters
        scores = evaluate(self._export(), self.config, self.run.pack)
        row = {"steps": counters.steps, "seconds": counters.seconds, **scores, "games": counters.games, **statistics}
        self.logs.add_row(row)
        self.logs.add_scalars("evaluation", counters.steps, scores)
        counters.latest = row
        if row["win_rate"] >= counters.best.get("win_rate", 0):
            counters.best = row

    def _save(self) -> None:
        """The checkpoint commits the logs written before it; the weights files are copies made after it."""
        counters, folder = self.counters, self.run.folder
        counters.log_sizes = self.logs.sync()
        self._write_checkpoint()
        network = self._export()
        notes = {"steps": counters.steps, "seed": self.config.seed}
        save_network(network, folder / LAST_WEIGHTS, notes)
        if counters.best.get("steps") == counters.steps:
            save_network(network, folder / BEST_WEIGHTS, notes)
