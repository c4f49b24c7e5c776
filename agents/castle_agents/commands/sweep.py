"""`castle sweep`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from castle_agents.commands.options import OverridesOption, TrustOption
from castle_agents.commands.side_by_side import JobsOption, RayOption, overrides_in, seeds_in, training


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
    from castle_agents.experiments import ranking
    from castle_agents.experiments import sweep as sweeps
    from castle_env.arguments import whole_number
    from castle_env.errors import CastleError
    from castle_env.plain_text import printable

    out = out or Path("runs", f"{Path(config).stem}-sweep")
    episodes = whole_number("--episodes", episodes, 1, MAX_EPISODES)
    with training(jobs, ray, trust, "Run the same command to continue.") as workers:
        settings = sweeps.sweep(config, grid, seeds_in(seeds), out, overrides_in(overrides), episodes, workers)
    if not any(setting.wins for setting in settings):
        raise CastleError("training failed with every setting")
    typer.echo(printable(f"Wrote {ranking.save(settings, out)}"), err=True)
    verdict = f"The best is {settings[0].folder}" if settings[0].is_ranked else "No setting finished all of its runs."
    typer.echo(ranking.table(settings).text() + printable(verdict))
