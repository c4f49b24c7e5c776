"""BenchMARL's MAPPO or QMIX on the private game. Needs the `benchmarl` extra."""

import argparse
from pathlib import Path

from benchmarl.algorithms import MappoConfig, QmixConfig
from benchmarl.experiment import Experiment, ExperimentConfig
from benchmarl.models import MlpConfig

from castle_agents.adapters.benchmarl import CastleTask, LogWinRate

ALGORITHMS = {"mappo": MappoConfig, "qmix": QmixConfig}


def experiment(algorithm: str, task: CastleTask, frames: int, folder: Path) -> Experiment:
    config, model = ExperimentConfig.get_from_yaml(), MlpConfig.get_from_yaml()
    model.num_cells = [64]
    config.max_n_frames, config.exploration_anneal_frames, config.lr = frames, frames // 2, 2e-3
    config.on_policy_n_envs_per_worker = config.off_policy_n_envs_per_worker = 64
    config.on_policy_collected_frames_per_batch = config.off_policy_collected_frames_per_batch = 2048
    config.on_policy_minibatch_size = config.off_policy_train_batch_size = 512
    config.on_policy_n_minibatch_iters, config.off_policy_n_optimizer_steps = 3, 12
    config.off_policy_memory_size, config.polyak_tau = 50_000, 0.05
    config.evaluation_interval, config.evaluation_episodes, config.render = 50 * 2048, 64, False
    config.loggers, config.save_folder = ["csv"], str(folder)
    folder.mkdir(parents=True, exist_ok=True)
    algorithm_config = ALGORITHMS[algorithm].get_from_yaml()
    return Experiment(task, algorithm_config, model, seed=0, config=config, callbacks=[LogWinRate()])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("algorithm", choices=ALGORITHMS)
    parser.add_argument("--frames", type=int, default=2_048_000)
    parser.add_argument("--out", type=Path, default=Path("runs/benchmarl"))
    options = parser.parse_args()
    experiment(options.algorithm, CastleTask("private", signals=0), options.frames, options.out).run()
