"""`castle train`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer


def train(
    config: Annotated[
        str,
        typer.Argument(metavar="CONFIG", help="A YAML file, a bundled config's name, or with --resume a run's folder."),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run's folder. Default: a new one under runs/.")
    ] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, such as ppo.epochs=3.")
    ] = None,
    seeds: Annotated[
        str, typer.Option(metavar="A,B", help="Train once for each seed, into DIR/seed-A and so on.")
    ] = "",
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue from the last checkpoint, if there is one.")
    ] = False,
) -> None:
    """Train a policy with PPO."""
    from castle_agents.runs.progress_bar import describe_rate
    from castle_agents.runs.stopping import RunStopped
    from castle_agents.trainers import launch
    from castle_env.errors import CastleError
    from castle_env.plain_text import printable

    try:
        numbers = [int(seed) for seed in seeds.replace(",", " ").split()]
    except ValueError:
        raise CastleError(f"--seeds: {seeds!r} is not a list of whole numbers, such as 0,1,2") from None
    try:
        for folder, best in launch.train(config, out, overrides or (), seeds=numbers, resume=resume):
            typer.echo(printable(f"{folder}: best win rate {describe_rate(best)}, at step {best['steps']:,.0f}"))
    except RunStopped as stop:
        typer.echo(printable(f"{stop} Continue with --resume."), err=True)
        raise typer.Exit(stop.exit_status) from None
