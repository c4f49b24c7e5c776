"""A task's scores: of the rows that were played, and of the references, whose games are not played again.

Each run keeps its figures' means over blocks of the test games. Those are enough to pool seeds that were tested at
different times, and to pair two policies' games.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np

from castle_agents.benchmark.figures import Cells, Sample, estimate, points_cell, win_cell, win_figures
from castle_agents.benchmark.report import Estimate, Figures, Reference, Report, Run, joint_marks, marked_name
from castle_agents.evaluation.statistics import Rate, block_means, over_blocks
from castle_agents.reports.tables import Table, percent
from castle_agents.suite.references import load_references
from castle_agents.suite.tasks import Task

_NO_LEAD: Estimate = {"value": 0.0, "ci_low": 0.0, "ci_high": 0.0}  # the heuristic's own
_BOUNDS = {"win_rate": (0.0, 1.0), "luck_adjusted": (0.0, 1.0), "lead": (-1.0, 1.0), "regret": (0.0, math.inf)}
_HEADINGS = {"win_rate": "Win rate", "luck_adjusted": "Luck-adjusted win rate", "lead": "Lead", "regret": "Regret"}
_LEGEND = {
    "Runs": "several are pooled by their interquartile mean, whose interval counts the spread between them.",
    "Lead": "the points of win rate over the heuristic. Its interval counts the spread between packs.",
    "Regret": "the points of win probability given up in a game. Less is better.",
}


def score_of(figures: Figures, task: Task) -> Estimate:
    """The figure that is the task's headline."""
    others = {"lead": figures["difference"] or _NO_LEAD, "win_rate": figures}
    found: Any = others.get(task.test.score) or figures.get(task.test.score)
    return estimate(Rate(found.get("win_rate", found.get("value")), found["ci_low"], found["ci_high"], 0))


def blocks_of(sample: Sample) -> dict[str, list[float]]:
    """One run's means of each figure that could be a score. A block holds whole packs, where there are several."""
    won = sample.outcomes["won"]
    results = {"win_rate": won}
    if len(sample.first.settings.pool) > 1:
        results["lead"] = won - (sample.baseline or sample).outcomes["won"].astype(float)
    if judgement := sample.first.judgement:
        results["luck_adjusted"] = sample.judged("luck_adjusted")
        if judgement.regret is not None:
            results["regret"] = sample.judged("regret").sum(axis=3)
    return {name: block_means(each, sample.packs).round(6).tolist() for name, each in results.items()}


def reference_rows(task: Task) -> list[Reference]:
    """A row for each reference of which any run has been made."""
    rows = []
    for name, reference in load_references(task).items():
        if not (runs := cast("list[Run]", reference.runs)):
            continue
        row: dict[str, Any] = dict(runs[0])
        if len(runs) > 1:
            shared = [key for key in _BOUNDS if all(key in (run["blocks"] or ()) for run in runs)]
            rates = {key: over_blocks(_blocks(runs, key), runs[0]["episodes"], bounds=_BOUNDS[key]) for key in shared}
            row |= win_figures(rates["win_rate"]) | {"score": estimate(rates[task.test.score])}
            row["luck_adjusted"] = win_figures(rates["luck_adjusted"]) if "luck_adjusted" in rates else None
            row["regret"] = estimate(rates["regret"]) if "regret" in rates else None
        row |= joint_marks(name, runs) | {"runs": runs, "kind": reference.kind, "shortfall": reference.shortfall}
        rows.append(cast("Reference", {key: row[key] for key in Reference.__annotations__}))
    return rows


def gains_over(runs: Sequence[Run], references: Sequence[Reference], task: Task) -> dict[str, Estimate]:
    """The runs' score less each reference's, with an interval for the games and for the seeds of both."""
    own = _blocks(runs, task.test.score)
    gains = {}
    for each in references:
        games = min(runs[0]["episodes"], each["episodes"])
        gains[each["name"]] = estimate(over_blocks(own, games, _blocks(each["runs"], task.test.score)))
    return gains


def _blocks(runs: Sequence[Run], figure: str) -> np.ndarray:
    return np.array([(run["blocks"] or {})[figure] for run in runs])


def task_tables(report: Report) -> Iterator[Table]:
    """The rows beside the references, best first. Whatever a judge has taught is in a table of its own."""
    if not ((task := report["task"]) and (score := report["scored_by"])):
        return
    own = [row for row in report["policies"] if score != "lead" or row["difference"]] or report["policies"]
    rows: list[Any] = sorted(
        [*own, *report["references"]], key=lambda row: cast("Any", row)["score"]["value"], reverse=score != "regret"
    )

    def line(row: Any) -> Cells:
        cells: Cells = {"Policy": marked_name(row), "Source": row.get("kind", "played now")}
        cells["Source"] = "reference" if cells["Source"] == "learner" else cells["Source"]
        cells |= {"Runs": row.get("shortfall") or len(row["runs"]), _HEADINGS[score]: _score_cell(row["score"], score)}
        cells.setdefault("Win rate", win_cell(row))
        for each in own if "kind" in row else ():
            cells[f"{each['name']} minus it"] = points_cell((each["over_references"] or {})[row["name"]])
        return cells

    title = f"Task {task['name']}, version {task['version']}, with a budget of {task['steps']:,} steps"
    notes = [
        f"{row['name']} departs from the task: {'; '.join(row['departures'])}." for row in rows if row["departures"]
    ]
    if missing := report["missing_references"]:
        notes.append(f"These references have not been made yet: {', '.join(missing)}.")
    legend = _LEGEND | {
        f"{own[0]['name']} minus it": "in points, with an interval for the games and both sets of seeds."
    }
    untaught = [line(row) for row in rows if not row["taught_by"]]
    taught = [line(row) for row in rows if row["taught_by"]]
    if untaught:
        yield Table.of_records(
            f"{title}: 95% intervals", untaught, name_columns=2, legend=legend, notes=() if taught else notes
        )
    if taught:
        yield Table.of_records(
            f"{title}: apart, since a judge taught them", taught, name_columns=2, legend=legend, notes=notes
        )


def _score_cell(score: Estimate, name: str) -> str:
    if name in ("lead", "regret"):
        return points_cell(score, "z.2f" if name == "regret" else "+z.1f")
    return percent(score["value"], score["ci_low"], score["ci_high"])
