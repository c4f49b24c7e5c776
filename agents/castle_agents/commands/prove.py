"""`castle prove`."""

from __future__ import annotations

import json
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from castle_agents.commands.options import JsonOption, TrustOption

if TYPE_CHECKING:
    from castle_agents.benchmark.proof import Proof

_COLUMNS = ("Team", "Task", "Signals", "Open optimum", "Team wins", "Regret", "Verdict")
_LEGEND = {
    "Open optimum": "the best win probability of a team that sees everything, which no private team can beat.",
    "Regret": "the points of win probability that the team gives up.",
}


def prove(
    policies: Annotated[
        list[str], typer.Argument(metavar="POLICY...", help="A private team, as `castle benchmark` takes it.")
    ],
    packs: Annotated[
        list[str] | None,
        Option(
            "--pack",
            metavar="P",
            help="A pack that can be solved. Repeat it for more. Default: the runs' own, or else the team tasks.",
        ),
    ] = None,
    signals: Annotated[
        int | None,
        Option(metavar="N", help="The signals: 0, or 2 to 8. Default: the runs' own, or else a team task's, or 4."),
    ] = None,
    as_json: JsonOption = False,
    trust: TrustOption = None,
) -> None:
    """Work out a private team's exact win probability on small packs, and whether it is optimal."""
    from castle_agents.benchmark.entries import lineups_of, read_entries
    from castle_agents.benchmark.proof import SAMPLED_GAMES, game_to_prove, prove_team
    from castle_agents.evaluation.game import game_of
    from castle_agents.planning.solver import Solver
    from castle_agents.planning.solver.tasks import TEAM_TASKS
    from castle_agents.reports.tables import Table
    from castle_agents.user_code import trusting
    from castle_env.plain_text import printable

    proofs = []
    # Whatever a user's policy prints must not end up among the results.
    with redirect_stdout(sys.stderr), trusting(trust or ()):
        teams = lineups_of(read_entries(policies)[0])
        has_runs = any(name.path and game_of(name.path) for team in teams for name in team.names)
        wanted: list[Any] = packs or ([None] if has_runs else list(TEAM_TASKS))
        for game in [game_to_prove(teams, pack, signals) for pack in wanted]:
            print(printable(game.describe()))
            solver = Solver()  # a new one, so that one solution is held at a time
            for team in teams:
                print(printable(f"Walking {team.name} through {game.pack_name}"))
                proofs.append(prove_team(team, game, solver))
    if as_json:
        rows = [asdict(proof) | {"regret": proof.regret, "is_optimal": proof.is_optimal} for proof in proofs]
        print(json.dumps({"format": 1, "proofs": rows}, indent=2))
        return
    print(Table("", _COLUMNS, [_row(proof) for proof in proofs], name_columns=2, legend=_LEGEND).text(), end="")
    for proof in proofs:
        if proof.why_estimated:
            estimate = f"{proof.team} on {proof.pack} is estimated from {SAMPLED_GAMES:,} games, with a 95% interval"
            print(printable(f"{estimate}, since {proof.why_estimated}."))


def _row(proof: Proof) -> list[str]:
    from castle_agents.reports.tables import percent

    if proof.why_estimated:
        wins = percent(proof.win_probability, proof.ci_low, proof.ci_high, digits=2)
        verdict = "estimated"
    else:
        wins = f"{proof.win_probability:.2%}"
        verdict = "proven optimal" if proof.is_optimal else "not optimal"
    # A team that misses by a hair must not seem to have no regret.
    regret = "<0.01" if verdict == "not optimal" and proof.regret < 1e-4 else f"{100 * proof.regret:.2f}"
    return [proof.team, proof.pack, str(proof.signals), f"{proof.optimum:.2%}", wins, regret, verdict]
