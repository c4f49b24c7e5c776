"""`castle sweep`."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from castle_agents.commands.options import OverridesOption, TrustOption, seeds_in, stopping_with
from castle_agents.commands.side_by_side import JobsOption, RayOption


def sweep(
    config: Annotated[str, typer.Argument(metavar="CONFIG", help="A YAML file, or a bundled config's name.")],
    grid: Annotated[
        list[str], Option(metavar="KEY=A,B", help="A key, and the values to try. Repeat it for more keys.")
    ],
    seeds: Annotated[str, Option(metavar="A,B", help="The seeds with which each combination is trained.")] = "0,1,2",
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The folder for all the runs. Default: runs/CONFIG-sweep.")
    ] = None,
    overrides: OverridesOption = None,
    episodes: Annotated[
        int, Option(metavar="N", help="Games that each run plays for the ranking, at each party size.")
    ] = 2000,
    jobs: JobsOption = None,
    ray: RayOption = None,
    trust: TrustOption = None,
    resume: Annotated[bool, Option("--resume", hidden=True)] = True,  # it always does, but fingers remember `train`
) -> None:
    """Train every combination of some settings, and rank them. Run it again to resume."""
    from castle_agents.evaluation.runner import MAX_EPISODES
    from castle_agents.experiments import sweep as sweeps
    from castle_agents.experiments.side_by_side.scheduling import workers_for
    from castle_agents.user_code import trusting
    from castle_env.arguments import whole_number
    from castle_env.errors import CastleError
    from castle_env.files import write_atomically
    from castle_env.plain_text import printable

    out, episodes = (
        out or Path("runs", f"{Path(config).stem}-sweep"),
        whole_number("--episodes", episodes, 1, MAX_EPISODES),
    )
    with (
        stopping_with("Run the same command to continue."),
        trusting(trust or ()),
        redirect_stdout(sys.stderr),
        workers_for(jobs, ray) as workers,
    ):
        settings = sweeps.sweep(config, grid, seeds_in(seeds) or [0], out, overrides or (), episodes, workers)
    if settings[0].has_failed:
        raise CastleError("training failed with every setting")
    write_atomically(out / sweeps.RANKING_FILE, sweeps.ranking_csv(settings).encode())
    typer.echo(sweeps.ranking(settings).text() + printable(f"The best is {settings[0].folder}"))
