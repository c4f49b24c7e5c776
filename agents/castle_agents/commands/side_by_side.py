"""The options with which `castle train` and `castle sweep` train several runs at once."""

from typing import Annotated

from typer import Option

JobsOption = Annotated[
    int | None,
    Option(metavar="N", help="Train N runs at once. Default: 1, or with --ray as many as the cluster has CPUs for."),
]
RayOption = Annotated[
    str | None, Option("--ray", metavar="ADDRESS", help="Train the runs on this Ray cluster: HOST:PORT, or auto.")
]
