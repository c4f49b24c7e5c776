"""A whole benchmark: every entry plays the same games."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Sequence
from functools import partial
from importlib.metadata import version
from typing import Any

from castle_agents.benchmark.entries import Entry, Lineup, learning_curve, read_entries
from castle_agents.benchmark.judging import choose_judge
from castle_agents.benchmark.results import Entrant, Results
from castle_agents.benchmark.tables import Report
from castle_agents.evaluation.figures import Figures, Grid, by_party, figures_of, win_figures
from castle_agents.evaluation.loading import MAX_SEED
from castle_agents.evaluation.runner import BENCHMARK_INDEX, MAX_EPISODES
from castle_agents.evaluation.series import Evaluation, evaluate_team, judged, plain_rate
from castle_agents.evaluation.team import Team
from castle_agents.planning.judges import Judge, find_judge
from castle_agents.planning.solver.budget import DEFAULT_MEMORY, TooLargeError, parse_memory
from castle_agents.policies.user_code import trusting
from castle_agents.progress import Progress
from castle_env.arguments import whole_number
from castle_env.errors import CastleError
from castle_env.games import Settings
from castle_env.packs.loading import PackSource, dump_pack
from castle_env.packs.schema import Pack
from castle_env.turns import turns_named
from castle_env.versions import game_named

FORMAT = 1
_Played = dict[Lineup, list[Evaluation]]  # by party size


def evaluate(
    policies: Any,
    *,
    pack: PackSource = "standard",
    players: int | Sequence[int] | None = None,
    characters: str | Sequence[str] | None = None,
    health: int | None = None,
    chapters: int | None = None,
    episodes: int = 2000,
    seed: int = 0,
    baseline: Any = None,
    judge: str | None = None,
    regret: bool | None = None,
    memory: int | str = DEFAULT_MEMORY,
    cross_play: bool = False,
    env: str = "open",
    signals: int | None = None,
    trust: str | Iterable[str] = (),
    _keep_actions: bool = True,
) -> Results:
    """`castle benchmark` from Python. The arguments are its options, described in docs/benchmarking.md.

    `policies` is a list, or a dict by label. Each is a spec, a policy object, or a list of those for a mixed team.
    """
    episodes, seed = whole_number("episodes", episodes, 1, MAX_EPISODES), whole_number("seed", seed, 0, MAX_SEED)
    game: dict[str, Any] = {"characters": characters, "health": health, "chapters": chapters}
    settings_for = partial(Settings, turns_named(env), signals=signals, **game)
    whole = settings_for(pack=pack, num_players=players)
    by_size = [whole] if len(whole.sizes) == 1 else [settings_for(pack=whole.pack, num_players=n) for n in whole.sizes]
    entries, first = read_entries(policies, baseline)
    lineups = [lineup for entry in entries for lineup in entry.lineups]
    _check_seats(lineups, whole.sizes, cross_play)
    curves = {lineup: learning_curve(lineup) for lineup in lineups}
    specs = [spec for lineup in lineups for spec in lineup.specs]
    chosen, solver = choose_judge(by_size[-1], pack, specs, judge, regret, parse_memory(memory))

    def team_of(seats: Sequence[Any]) -> Team:
        with trusting(trust):
            return Team(seats, seed, settings=whole, solver=solver)

    # Every policy is loaded before the first game, so that a slip in the last one wastes no time.
    teams = {lineup: team_of(lineup.by_seat(max(whole.sizes))) for lineup in lineups}

    with Progress("Games", len(lineups) ** (2 if cross_play else 1) * len(by_size) * episodes) as bar:

        def play(name: str, team: Team, settings: Settings, keep_actions: bool = False) -> Evaluation:
            bar.description = f"{name}, party of {settings.sizes[0]}"
            return evaluate_team(team, settings, episodes, seed, keep_actions=keep_actions, progress=bar)

        def mixed(lead: Lineup, others: Lineup, place: int) -> Evaluation:
            if lead is others:
                return played[lead][place]
            team = team_of([*lead.specs, *others.by_seat(whole.sizes[place] - 1)])
            return play(f"{lead.name} with {others.name}", team, by_size[place])

        keep = _keep_actions or chosen is not None
        played = {each: [play(each.name, team, settings, keep) for settings in by_size] for each, team in teams.items()}
        matrices = [
            {
                "players": size,
                "names": [lineup.name for lineup in lineups],
                "matrix": [[win_figures(plain_rate([mixed(a, b, place)])) for b in lineups] for a in lineups],
            }
            for place, size in enumerate(whole.sizes)
            if cross_play
        ]
    if chosen:
        try:
            played = _judged(played, chosen, regret is not False)
        except TooLargeError:  # the first party fitted, but all that were dealt do not
            if judge:
                raise
            played = _judged(played, chosen := find_judge(whole, "expert"), regret is not False)

    results = [_result(entry, None if entry is first else first, played, whole, curves) for entry in entries]
    report = {
        "format": FORMAT,
        "env": game_named(env).name,
        "version": version("dark-castle-env"),
        "pack": pack.name if isinstance(pack, Pack) else os.fspath(pack),
        "pack_digest": pack_digest(whole.pack),
        "players": list(whole.sizes),
        **(game | {"characters": whole.arguments()["characters"]}),
        **({"signals": whole.signals} if whole.is_private else {}),
        "episodes": episodes,
        "seed": seed,
        "index": BENCHMARK_INDEX,
        "baseline": first.name,
        "judge": chosen.name if chosen else None,
        "optimum": results[0]["optimum"],
        "policies": results,
        "cross_play": matrices,
    }
    return Results(report, {each.name: Entrant(teams[each], played[each]) for each in lineups}, first.lineups[0].name)


def run_benchmark(policies: Any, *, num_players: int | Sequence[int] | None = None, **options: Any) -> Report:
    """The report alone."""
    return evaluate(policies, players=num_players, _keep_actions=False, **options).report


def pack_digest(pack: Pack) -> str:
    """Tells whether two reports played the same cards."""
    return hashlib.sha256(dump_pack(pack).encode()).hexdigest()[:16]


def _check_seats(lineups: Sequence[Lineup], sizes: Sequence[int], cross_play: bool) -> None:
    for lineup in lineups:
        if len(lineup.specs) > min(sizes):
            raise CastleError(f"{lineup.name}: fills {len(lineup.specs)} seats, but the party has {min(sizes)}")
        if cross_play and len(lineup.specs) > 1:
            raise CastleError(f"{lineup.name}: --cross-play makes the teams itself, so name each policy alone")
    if cross_play and (len(lineups) < 2 or min(sizes) < 2):
        raise CastleError("--cross-play needs at least two policies and at least two players")


def _judged(played: _Played, judge: Judge, regret: bool) -> _Played:
    games = sum(len(each.outcomes) for by_size in played.values() for each in by_size)
    with Progress(f"Judging by the {judge.name}", games) as bar:
        return {
            lineup: [judged(each, judge, regret=regret, progress=bar) for each in by_size]
            for lineup, by_size in played.items()
        }


def _result(entry: Entry, first: Entry | None, played: _Played, whole: Settings, curves: dict[Lineup, Any]) -> Figures:
    grid = [played[lineup] for lineup in entry.lineups]
    baseline = [played[lineup] for lineup in first.lineups] if first else None

    def of_size(runs: Grid, place: int) -> Grid:
        return [[run[place]] for run in runs]

    return {
        "name": entry.name,
        "spec": entry.spec,
        **figures_of(grid, baseline, whole.encoded),
        "by_size": [
            {"players": size, **figures_of(of_size(grid, place), baseline and of_size(baseline, place), whole.encoded)}
            for place, size in enumerate(whole.sizes)
        ],
        "by_party": by_party(grid, whole.encoded),
        "runs": [
            {"name": lineup.name, **win_figures(plain_rate(played[lineup])), "curve": curves[lineup]}
            for lineup in entry.lineups
        ],
    }
