"""What `castle train` and `castle sweep` share: the options that train several runs at once, and how they end."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

if TYPE_CHECKING:
    from castle_agents.experiments.side_by_side.workers import Workers

MAX_JOBS = 1000

JobsOption = Annotated[
    int | None,
    Option(metavar="N", help="Train N runs at once. Default: 1, or with --ray as many as the cluster has CPUs for."),
]
RayOption = Annotated[
    str | None, Option("--ray", metavar="ADDRESS", help="Train the runs on this Ray cluster: HOST:PORT, or auto.")
]


def seeds_in(text: str | None) -> list[int]:
    """Those of `--seeds`, or none if it was not given."""
    from castle_env.errors import CastleError

    try:
        return [] if text is None else [int(seed) for seed in text.replace(",", " ").split() or [text]]
    except ValueError:
        raise CastleError(f"--seeds: {text!r} is not a list of whole numbers, such as 0,1,2") from None


def overrides_in(given: list[str] | None) -> list[str]:
    """Those of `--set`. A key that is set twice would lose its first value."""
    from castle_env.documents.words import fold_keyword
    from castle_env.errors import CastleError

    keys = [fold_keyword(override.partition("=")[0]) for override in given or ()]
    for override, key in zip(given or (), keys, strict=True):
        if keys.count(key) > 1:
            raise CastleError(f"--set {override!r}: another --set gives this key too; keep one")
    return given or []


@contextmanager
def training(jobs: int | None, ray: str | None, trust: list[str] | None, if_stopped: str) -> Iterator[Workers | None]:
    """Gives the workers that were asked for, or None where this process is to train one run after another.

    What a user's code prints meanwhile is progress, so it goes to stderr. A signal ends the command with `if_stopped`.
    """
    from castle_agents.experiments.side_by_side.processes import LocalProcesses
    from castle_agents.experiments.side_by_side.ray_tasks import ray_tasks
    from castle_agents.runs.stopping import RunStopped
    from castle_agents.user_code import trusting
    from castle_env.arguments import whole_number
    from castle_env.plain_text import printable

    count = None if jobs is None else whole_number("--jobs", jobs, 1, MAX_JOBS)
    local = LocalProcesses(count) if count and count > 1 else None
    try:
        with (
            trusting(trust or ()),
            redirect_stdout(sys.stderr),
            nullcontext(local) if ray is None else ray_tasks(ray, count) as workers,
        ):
            yield workers
    except RunStopped as stop:
        typer.echo(printable(f"{stop} {if_stopped}"), err=True)
        raise typer.Exit(stop.exit_status) from None
