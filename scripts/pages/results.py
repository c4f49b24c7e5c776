"""Writes the tables and curves of docs/suite.md, and the README's table, from the references' files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from castle_agents.benchmark.plots import learning_curves
from castle_agents.benchmark.scores import reference_rows
from castle_agents.reports.drawing import save_figure
from castle_agents.reports.tables import points
from castle_agents.suite.references import Reference, stored_results
from castle_agents.suite.tasks import Task, all_tasks
from scripts.pages.parts import DOCS, rewrite, table

_STYLES = {"lead": "+z.1f", "regret": "z.2f"}
_NOT_MADE = "pending"


def row_of(reference: Reference) -> Any:
    """Its figures, with a learner's seeds pooled as the benchmark pools them."""
    pooled = {row["name"]: row for row in reference_rows(reference.task)}
    return pooled.get(reference.name) or reference.runs[0]


def cell(reference: Reference | None) -> str:
    """Its score in percentage points."""
    if not (reference and reference.runs):
        return _NOT_MADE if reference else ""
    row = row_of(reference)
    task = reference.task
    figure = row["score"]
    # With the luck taken out, fewer games give the same win rate to a narrower interval.
    if task.test.score == "win_rate" and (adjusted := row["luck_adjusted"]):
        figure = adjusted | {"value": adjusted["win_rate"]}
    text = points(figure["value"], figure["ci_low"], figure["ci_high"], _STYLES.get(task.test.score, ".1f"))
    return f"{text}, {reference.shortfall}" if reference.shortfall else text


def by_name(task: Task) -> dict[str, Reference]:
    return {each.name: each for each in stored_results(task)}


def scores_table(tasks: Sequence[Task], kinds: Sequence[str]) -> str:
    """A column for each task, and a row for each policy of these kinds."""
    columns = list(map(by_name, tasks))
    names = dict.fromkeys(name for kind in kinds for own in columns for name in own if own[name].kind == kind)
    rows = [[f"`{name}`", *(cell(own.get(name)) for own in columns)] for name in names]
    return table(["Policy", *(f"`{task.name}`" for task in tasks)], rows, 1)


def regrets_table(tasks: Sequence[Task]) -> str:
    """A row for each task. A ceiling has no regret, so its column has its exact win rate."""
    rows = list(map(by_name, tasks))
    names = list(dict.fromkeys(name for own in rows for name in own if own[name].kind != "ceiling"))

    def optimum(own: dict[str, Reference]) -> str:
        (ceiling,) = (each for each in own.values() if each.kind == "ceiling")
        return f"{row_of(ceiling)['luck_adjusted']['win_rate']:.2%}" if ceiling.runs else _NOT_MADE

    lines = [
        [f"`{task.name}`", optimum(own), *(cell(own.get(name)) for name in names)]
        for task, own in zip(tasks, rows, strict=True)
    ]
    return table(["Task", "Optimum", *(f"`{name}`" for name in names)], lines, 1)


def headline(tasks: Sequence[Task]) -> str:
    """For each task: its floor, the best learner that no judge taught, and its ceiling."""
    lines = []
    for task in tasks:
        own = by_name(task)
        made = [each for each in own.values() if each.config and each.runs and not each.runs[0]["taught_by"]]
        best = max(made, key=lambda each: row_of(each)["score"]["value"], default=None)
        learner = f"`{best.name}` {cell(best)}" if best else _NOT_MADE
        lines.append([f"`{task.name}`", task.about, cell(own["heuristic"]), learner, cell(own["expert"])])
    note = (
        "These are win rates in percent, with 95% intervals. `generated-3` has the lead over the heuristic. "
        f"A learner has {tasks[0].steps:,} steps, and the expert sees everything."
    )
    return f"{table(['Task', 'Tests', 'Heuristic', 'Best learner', 'Expert'], lines, 2)}\n{note}"


def curve_files(tasks: Sequence[Task]) -> dict[Path, Task]:
    """The picture of each task on which a learner has run."""
    trained = [task for task in tasks if any(each.seeds for each in stored_results(task))]
    return {DOCS / "images" / f"suite-{task.name}.png": task for task in trained}


def large_tasks() -> list[Task]:
    return [task for task in all_tasks().values() if task.test.score != "regret"]


def pages() -> dict[Path, dict[str, str]]:
    """The parts of each page, by name."""
    large = large_tasks()
    small = [task for task in all_tasks().values() if task not in large]
    pictures = [f"![Curves on {task.name}](images/{file.name})" for file, task in curve_files(large).items()]
    suite = {
        "references": "\n".join([scores_table(large, ("learner", "floor", "ceiling")), *pictures]),
        "built-ins": scores_table(large, ["built-in"]),
        "solved": regrets_table([task for task in small if task.game.signals is None]),
        "teams": regrets_table([task for task in small if task.game.signals is not None]),
    }
    return {DOCS / "suite.md": suite, DOCS.parent / "README.md": {"results": headline(large)}}


def main() -> None:
    for file, task in curve_files(large_tasks()).items():
        save_figure(learning_curves(reference_rows(task), {"name": task.name}), file)
    for page, parts in pages().items():
        rewrite(page, parts)


if __name__ == "__main__":
    main()
