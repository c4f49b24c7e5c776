"""Searches for PPO's settings with Optuna, and stops the trials that fall behind."""

import optuna

import castle_agents

CONFIG = {
    "steps": 100_000,
    "game": {"pack": "guardroom"},
    "network": {"policy": [32], "value": [32]},
    "ppo": {"num_envs": 128, "rollout_steps": 32, "batch_size": 512},
    "evaluation": {"every": 25_000, "episodes": 1000},
}


class Pruning:
    def __init__(self, trial: optuna.Trial) -> None:
        self.trial = trial
        self.pruned = False

    def on_evaluation(self, steps: int, figures: dict) -> bool:
        self.trial.report(figures["win_rate"], steps)
        self.pruned = self.trial.should_prune()
        return not self.pruned


def objective(trial: optuna.Trial) -> float:
    settings = {
        "ppo.learning_rate": trial.suggest_float("learning_rate", 1e-4, 1e-2, log=True),
        "ppo.entropy": trial.suggest_float("entropy", 1e-3, 1e-1, log=True),
    }
    pruning = Pruning(trial)
    run = castle_agents.train(CONFIG, overrides=settings, callbacks=[pruning])
    trial.set_user_attr("run", str(run.folder))
    if pruning.pruned:
        raise optuna.TrialPruned
    return run.best["win_rate"]


if __name__ == "__main__":
    sampler = optuna.samplers.TPESampler(seed=0)
    pruner = optuna.pruners.MedianPruner(n_startup_trials=2)
    study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
    study.optimize(objective, n_trials=6)
    print(study.best_params)
    print(castle_agents.evaluate([study.best_trial.user_attrs["run"]]))
