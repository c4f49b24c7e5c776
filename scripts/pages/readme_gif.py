"""Makes the README's GIF: the end of the first game that a policy wins, counting seeds from 0."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import gymnasium
import typer

from castle_agents.replay.gif import gif_bytes
from castle_agents.replay.review import review
from castle_agents.teams.team import Team
from castle_env.errors import CastleError
from castle_env.files import write_new
from castle_env.recording import Recording, record

DEFAULT_OUT = Path(__file__).parents[2] / "docs" / "images" / "escape.gif"
SEEDS = 1000


def first_win(policy: str, players: int) -> Recording:
    env = record(gymnasium.make("castle_env:DarkCastle-v1", num_players=players).unwrapped, policy=policy)
    team = Team([policy] * players)
    for seed in range(SEEDS):
        env.reset(seed=seed)
        team.reset([True])
        terminated = truncated = False
        while not (terminated or truncated):
            _, _, terminated, truncated, info = env.step(team.act(env.batch, [0])[0])
        if info["is_success"]:
            return env.recording()
    raise CastleError(f"{policy} won none of {SEEDS} games")


def main(
    policy: Annotated[str, typer.Argument()] = "pretrained",
    out: Path = DEFAULT_OUT,
    players: int = 3,
    frames: Annotated[int, typer.Option(min=1)] = 40,
) -> None:
    try:
        reviewed = review(first_win(policy, players))
        eventful = [moment for moment in reviewed.moments if moment.scene.events]
        written = write_new(out, gif_bytes(eventful[-frames:], fps=0.8), overwrite=True)
    except CastleError as error:
        raise typer.BadParameter(str(error)) from None
    print(f"{reviewed.title}. {reviewed.summary}\nWrote {written}, {written.stat().st_size // 1024} KB")


if __name__ == "__main__":
    typer.run(main)
