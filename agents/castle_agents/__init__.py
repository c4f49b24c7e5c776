"""Policies, training, the solver and benchmarks for the Dark Castle environment."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from castle_agents.algorithms.own_algorithm.setup import TrainingSetup
    from castle_agents.benchmark.evaluate import evaluate
    from castle_agents.benchmark.proof import prove
    from castle_agents.experiments.launch import train
    from castle_agents.planning.judges import action_values
    from castle_agents.planning.solver import TooLargeError, solve
    from castle_agents.runs.checkpoint import TrainerState
    from castle_agents.runs.trainer import Trainer, Update
    from castle_agents.suite.references import load_references, reference_scores
    from castle_agents.suite.tasks import load_task
    from castle_agents.teams.loading import load, read_weights
    from castle_agents.wrappers.teammates import WithTeammates
    from castle_agents.wrappers.with_regret import WithRegret

__all__ = [
    "TooLargeError",
    "Trainer",
    "TrainerState",
    "TrainingSetup",
    "Update",
    "WithRegret",
    "WithTeammates",
    "action_values",
    "evaluate",
    "load",
    "load_references",
    "load_task",
    "prove",
    "read_weights",
    "reference_scores",
    "solve",
    "train",
]

# Imported on first use, so that `castle --help` does not wait for NumPy and Numba.
_HOMES = {
    "TooLargeError": "castle_agents.planning.solver",
    "Trainer": "castle_agents.runs.trainer",
    "TrainerState": "castle_agents.runs.checkpoint",
    "TrainingSetup": "castle_agents.algorithms.own_algorithm.setup",
    "Update": "castle_agents.runs.trainer",
    "WithRegret": "castle_agents.wrappers.with_regret",
    "WithTeammates": "castle_agents.wrappers.teammates",
    "action_values": "castle_agents.planning.judges",
    "evaluate": "castle_agents.benchmark.evaluate",
    "load": "castle_agents.teams.loading",
    "load_references": "castle_agents.suite.references",
    "load_task": "castle_agents.suite.tasks",
    "prove": "castle_agents.benchmark.proof",
    "read_weights": "castle_agents.teams.loading",
    "reference_scores": "castle_agents.suite.references",
    "solve": "castle_agents.planning.solver",
    "train": "castle_agents.experiments.launch",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
