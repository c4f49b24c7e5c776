"""`castle train`."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from castle_agents.commands.options import OverridesOption, TrustOption, seeds_in, stopping_with
from castle_agents.commands.side_by_side import JobsOption, RayOption


def train(
    config: Annotated[
        str,
        typer.Argument(metavar="CONFIG", help="A YAML file, a bundled config's name, or with --resume a run's folder."),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run's folder. Default: a new one under runs/.")
    ] = None,
    overrides: OverridesOption = None,
    seeds: Annotated[
        str, typer.Option(metavar="A,B", help="Train once for each seed, into DIR/seed-A and so on.")
    ] = "",
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue from the last checkpoint, if there is one.")
    ] = False,
    jobs: JobsOption = None,
    ray: RayOption = None,
    trust: TrustOption = None,
) -> None:
    """Train an agent from a YAML config."""
    from castle_agents.experiments.plans import plan_runs
    from castle_agents.experiments.side_by_side.scheduling import train_plan, workers_for
    from castle_agents.runs.progress_bar import describe_rate
    from castle_agents.user_code import trusting
    from castle_env.plain_text import printable

    # What a user's code prints is progress, and must not mix with the results.
    results = sys.stdout
    with (
        stopping_with("Continue with --resume."),
        trusting(trust or ()),
        redirect_stdout(sys.stderr),
        workers_for(jobs, ray) as workers,
    ):
        for run in train_plan(plan_runs(config, out, overrides or (), seeds_in(seeds), resume=resume), workers):
            rate, steps = describe_rate(run.best), run.best["steps"]
            print(printable(f"{run.folder}: best win rate {rate}, at step {steps:,.0f}"), file=results, flush=True)
