"""`castle solve`."""

import json
import time
from typing import Annotated

import typer

from castle_agents.commands.options import ChaptersOption, CharactersOption, HealthOption, JsonOption


def solve(
    pack: Annotated[str, typer.Argument(help="A bundled pack's name, or a path.")],
    characters: CharactersOption = None,
    health: HealthOption = None,
    chapters: ChaptersOption = None,
    memory: Annotated[str, typer.Option(metavar="SIZE", help="The solver's memory budget.")] = "4GiB",
    skills: Annotated[
        bool,
        typer.Option(
            "--skills", help="Also give the best win probability when one kind of decision is made at random."
        ),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Work out the best possible win probability of a small pack."""
    from castle_agents.planning import solver
    from castle_agents.planning.solver.kinds import KINDS
    from castle_env.plain_text import printable

    began = time.perf_counter()
    solution = solver.solve(pack, characters, health=health, chapters=chapters, memory=memory, progress=True)
    seconds = time.perf_counter() - began
    at_random = {kind: solution.win_probability_at_random(kind) for kind in KINDS} if skills else {}
    if as_json:
        result = {"format": 1, "pack": pack, "characters": solution.characters}
        result |= {"win_probability": solution.win_probability, "states": solution.states, "seconds": seconds}
        print(json.dumps(result | ({"at_random": at_random} if skills else {}), indent=2))
        return
    print(printable(f"{pack}, with {', '.join(solution.characters)}"))
    print(f"Best win probability: {solution.win_probability:.9f} ({solution.states:,} states, {seconds:.1f} s)")
    for kind, value in at_random.items():
        print(f"  {kind + ' at random:':<19} {value:.9f}")
