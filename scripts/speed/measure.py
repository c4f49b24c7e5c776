"""Measure the envs' speed, alone or beside their peers. docs/speed.md says what counts as a step."""

from typing import Annotated

import typer

from scripts.pages.parts import DOCS, rewrite
from scripts.speed.report import report


def main(
    peers: Annotated[bool, typer.Option("--peers", help="Also time each peer that is installed.")] = False,
    training: Annotated[bool, typer.Option("--training", help="Also time PPO, beside stock MaskablePPO.")] = False,
    startup: Annotated[bool, typer.Option("--startup", help="Also time new processes, one with a cold cache.")] = False,
    pool: Annotated[bool, typer.Option("--pool", help="Also measure a pool of 1,000 packs.")] = False,
    page: Annotated[bool, typer.Option("--page", help="Also put the figures into docs/speed.md.")] = False,
    rounds: Annotated[int, typer.Option(min=1)] = 7,
    seconds: Annotated[float, typer.Option(min=0, help="How long each loop runs in each round.")] = 0.3,
) -> None:
    parts = []
    wanted = {"with_peers": peers, "with_training": training, "with_startup": startup, "with_pool": pool}
    for part in report(**wanted, rounds=rounds, seconds=seconds):
        print(part, end="\n\n", flush=True)
        parts.append(part)
    if page:
        rewrite(DOCS / "speed.md", {"measured": "\n\n".join(parts)})


if __name__ == "__main__":
    typer.run(main)
