"""The reference results that come with the package: a small JSON file for each seed of each learner on each task."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import yaml
from numpy.typing import NDArray

from castle_agents.suite.tasks import Task, load_task

FOLDER = Path(__file__).with_name("reference_runs")
_KINDS = ("learner", "floor", "ceiling", "built-in")


@dataclass(frozen=True)
class Reference:
    """What one learner or built-in policy has scored on one task.

    Attributes:
        name: Such as `mappo`.
        kind: `learner`, `floor` or `ceiling`.
    """

    task: Task = field(repr=False)
    name: str
    kind: Literal["learner", "floor", "ceiling", "built-in"] = "learner"
    config: str | None = None  # the bundled config that a learner trains
    steps: int | None = None  # a smaller budget than the task's, for a learner whose steps cost far more
    policy: str | None = None  # what plays for any other kind
    options: dict[str, Any] = field(default_factory=dict, repr=False)  # of `evaluate`, where the test costs too much

    def file(self, seed: int | None) -> Path:
        """Where a seed's result is kept. Only a learner has seeds."""
        return FOLDER / self.task.id / self.name / ("result.json" if seed is None else f"seed-{seed}.json")

    @property
    def overrides(self) -> list[str]:
        """What a learner's config is trained with, as `--set` takes it."""
        return [f"task={self.task.id}", *([f"steps={self.steps}"] if self.steps else [])]

    @cached_property
    def runs(self) -> list[dict[str, Any]]:
        """For each seed, a run as the benchmark's JSON has it, with its `seed`, `commit` and `config`."""
        files = map(self.file, self.task.seeds if self.config else [None])
        return [json.loads(file.read_bytes()) for file in files if file.exists()]

    @property
    def seeds(self) -> list[int]:
        """Those that have been trained."""
        return [run["seed"] for run in self.runs if self.config]

    @property
    def shortfall(self) -> str:
        """What it lacks, such as `2 of 5 seeds`. It is empty once the reference is whole."""
        if not self.runs:
            return "not made yet"
        wanted = len(self.task.seeds)
        return f"{len(self.runs)} of {wanted} seeds" if self.config and len(self.runs) < wanted else ""

    @property
    def scores(self) -> NDArray[np.float64]:
        """The task's score for each run."""
        return np.array([run["score"]["value"] for run in self.runs], float)

    @property
    def curves(self) -> NDArray[np.float64]:
        """[seed, point]: the win rate while training, at each of the task's `curve_steps`. It is NaN past the end."""
        steps = self.task.curve_steps
        curves = [run["curve"] for run in self.runs if run["curve"]]
        points = [np.interp(steps, each["steps"], each["win_rate"], right=np.nan) for each in curves]
        return np.array(points).reshape(-1, len(steps))


@cache
def _index() -> dict[str, dict[str, Any]]:
    groups = yaml.safe_load((FOLDER / "index.yaml").read_bytes())
    return {task: group["references"] for group in groups for task in group["tasks"]}


def stored_results(task: Task) -> list[Reference]:
    """A task's references, and then the other built-in policies, whose results only the manual shows."""
    results = [Reference(task, name, **entry) for name, entry in _index()[task.name].items()]
    return sorted(results, key=lambda each: _KINDS.index(each.kind))


def load_references(task: str | Task) -> dict[str, Reference]:
    """Read a task's references.

    Args:
        task: A task, or its name.

    Returns:
        Each reference by name, with those that have not been made yet.
    """
    task = task if isinstance(task, Task) else load_task(task)
    return {each.name: each for each in stored_results(task) if each.kind != "built-in"}


def reference_scores(tasks: str | Sequence[str]) -> dict[str, NDArray[np.float64]]:
    """Read the references' scores in the form that rliable takes.

    Args:
        tasks: The names of one or more tasks.

    Returns:
        An array of [run, task] for each reference that is whole on all of those tasks.
    """
    by_task = [load_references(task) for task in ([tasks] if isinstance(tasks, str) else tasks)]
    whole = [{name: each.scores for name, each in found.items() if not each.shortfall} for found in by_task]
    shared = [name for first in whole[:1] for name in first if all(name in scores for scores in whole)]
    return {name: np.column_stack([scores[name] for scores in whole]) for name in shared}
