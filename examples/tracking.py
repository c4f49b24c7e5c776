"""Logs a run to MLflow. From the project's folder:

castle train quick --set "callbacks=[examples.tracking:ToMlflow]"
"""

from pathlib import Path

import mlflow


class ToMlflow:
    def on_start(self, folder: Path, config: dict) -> None:
        mlflow.start_run(run_name=str(folder))
        mlflow.log_params(config)

    def on_update(self, steps: int, figures: dict) -> None:
        mlflow.log_metrics({f"train/{name}": value for name, value in figures.items()}, step=steps)

    def on_evaluation(self, steps: int, figures: dict) -> None:
        mlflow.log_metrics({f"evaluation/{name}": value for name, value in figures.items()}, step=steps)

    def on_end(self) -> None:
        mlflow.end_run()
