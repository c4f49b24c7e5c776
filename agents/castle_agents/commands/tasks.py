"""`castle tasks`."""

from __future__ import annotations

import typer


def tasks() -> None:
    """List the suite's tasks, and the references that each has."""
    from castle_agents.reports.tables import Cell, Table
    from castle_agents.suite.references import load_references
    from castle_agents.suite.tasks import all_tasks

    rows: list[list[Cell]] = []
    for task in all_tasks().values():
        references = [
            f"{name} ({each.shortfall})" if each.shortfall else name for name, each in load_references(task).items()
        ]
        rows.append([task.name, task.version, f"{task.steps:,}", task.about, ", ".join(references)])
    header = ["Task", "Version", "Steps", "Tests", "References"]
    typer.echo(Table("The suite's tasks", header, rows, name_columns=len(header)).text(), nl=False)
