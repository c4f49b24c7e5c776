"""`castle train`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from castle_agents.commands.options import OverridesOption, TrustOption
from castle_agents.commands.side_by_side import JobsOption, RayOption, overrides_in, seeds_in, training


def train(
    config: Annotated[
        str,
        typer.Argument(metavar="CONFIG", help="A YAML file, a bundled config's name, or with --resume a run's folder."),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run's folder. Default: a new one under runs/.")
    ] = None,
    task: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Train with this task's game, budget and seeds. `castle tasks` lists them."),
    ] = None,
    overrides: OverridesOption = None,
    seeds: Annotated[
        str | None, typer.Option(metavar="A,B", help="Train once for each seed, into DIR/seed-A and so on.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue from the last checkpoint, if there is one.")
    ] = False,
    accept_changes: Annotated[
        bool,
        typer.Option("--accept-changes", help="Go on though your code or a teammate's weights have changed since."),
    ] = False,
    jobs: JobsOption = None,
    ray: RayOption = None,
    trust: TrustOption = None,
) -> None:
    """Train an agent from a YAML config."""
    from castle_agents.experiments.launch import train_plan
    from castle_agents.experiments.plans import plan_runs
    from castle_agents.runs.loop import describe_rate
    from castle_agents.suite.tasks import load_task
    from castle_env.plain_text import printable

    chosen = seeds_in(seeds)
    if task is not None:
        found = load_task(task)
        overrides = [f"task={found.id}", *(overrides or ())]
        if not (chosen or (resume and out is None)):  # a stored folder resumes with the seeds that it has
            chosen = list(found.seeds)
    results = sys.stdout
    with training(jobs, ray, trust, "Continue with --resume.") as workers:
        plan = plan_runs(config, out, overrides_in(overrides), chosen, resume=resume, accept_changes=accept_changes)
        kept = plan.runs[0].config.evaluation.keep
        for run in train_plan(plan, workers):
            line = f"{run.folder}: {kept} win rate {describe_rate(run.best)}, at step {run.best['steps']:,.0f}"
            print(printable(line), file=results, flush=True)
