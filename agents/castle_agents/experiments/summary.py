"""What a report needs to know of a run, before it pools it."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

from castle_agents.experiments.provenance import stored_run
from castle_agents.networks.weights_file import LAST_WEIGHTS
from castle_agents.runs.config import RunConfig
from castle_agents.runs.folder import PROGRESS_FILE, holds_run
from castle_agents.runs.logs import ProgressTable
from castle_agents.runs.resuming import steps_of


@dataclass(frozen=True)
class RunSummary:
    """A stored run, as far as it has come."""

    config: RunConfig
    steps: int
    """How many it has trained."""
    settings: dict[str, Hashable]
    """All that makes it this run but for its seed, with the digests of its code and of other weights."""

    @property
    def is_finished(self) -> bool:
        """Whether it has spent its budget."""
        return self.steps >= self.config.steps


def summarize_run(folder: Path) -> RunSummary | None:
    """Read a run's folder, importing none of the code that it names. A folder of bare weights gives None."""
    if not holds_run(folder):
        return None
    run = stored_run(folder)
    config = run.config
    settings = {key: value for key, value in config.flat().items() if key not in ("seed", *config.may_change)}
    settings["game.pack"] = config.game.pool.digest
    settings["evaluation.pack"] = config.evaluation.pack and config.evaluation_game.pool.digest
    settings |= run.record.digests or {}
    settings["first weights"] = run.record.first_weights_digest
    settings["changes in mid-run"] = run.record.id if run.record.was_changed else None
    return RunSummary(config, _steps_trained(folder), settings)


def _steps_trained(folder: Path) -> int:
    """A run that was published may have left its last weights behind."""
    if steps := steps_of(folder / LAST_WEIGHTS):
        return steps
    return int(max((row.get("steps", 0) for row in ProgressTable(folder / PROGRESS_FILE).evaluations()), default=0))
