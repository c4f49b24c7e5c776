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
        rows.append([task.name, task.about, ", ".join(references), str(task.version), f"{task.steps:,}"])
    header = ["Task", "Tests", "References", "Version", "Steps"]
    typer.echo(Table("The suite's tasks", header, rows, name_columns=3).text(), nl=False)
