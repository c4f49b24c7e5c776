"""The benchmark from Python: `evaluate` for a whole one, and `win_rate` for a quick figure while training."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from castle_agents.advice import option
from castle_agents.benchmark.entries import Lineup, lineups_of, read_entries
from castle_agents.benchmark.pairings import fixed_game
from castle_agents.benchmark.protocol import Benchmark
from castle_agents.benchmark.results import Results
from castle_agents.evaluation.game import resolve_game
from castle_agents.evaluation.runner import MAX_EPISODES, VALIDATION_INDEX
from castle_agents.evaluation.series import evaluate_team, plain_rate
from castle_agents.evaluation.statistics import Rate
from castle_agents.evaluation.threads import MAX_THREADS, usable_cores
from castle_agents.planning.judges import JUDGES
from castle_agents.planning.solver.budget import DEFAULT_MEMORY, parse_memory
from castle_agents.suite.tasks import load_task
from castle_agents.teams.channel import checked_channel
from castle_agents.teams.loading import MAX_SEED
from castle_agents.teams.names import read_name
from castle_agents.teams.partners import SETS
from castle_agents.teams.team import Team
from castle_agents.user_code import trusting
from castle_env.arguments import one_of, whole_number
from castle_env.errors import CastleError
from castle_env.games import Health
from castle_env.packs.pools import PoolSource

__all__ = ["Rate", "evaluate", "win_rate"]

_EPISODES = 2000
_EPISODES_A_PAIRING = 200


def evaluate(
    policies: Any,
    *,
    pack: PoolSource | None = None,
    players: int | Sequence[int] | None = None,
    characters: str | Sequence[str] | None = None,
    health: int | None = None,
    chapters: int | None = None,
    episodes: int | None = None,
    seed: int | None = None,
    baseline: Any = None,
    judge: str | None = None,
    regret: bool | None = None,
    memory: int | str = DEFAULT_MEMORY,
    cross_play: bool = False,
    env: str | None = None,
    signals: int | None = None,
    trust: str | Iterable[str] = (),
    threads: int | None = None,
    channel: str | None = None,
    partners: str | None = None,
    task: str | None = None,
    _keep_actions: bool = True,
    _keep_decisions: bool = True,
) -> Results:
    """Play each policy on the same seeded castles, as `castle benchmark` does.

    The game is the one that the runs among `policies` trained on, or without runs the standard open one. Each of `env`,
    `pack`, `players`, `characters`, `health`, `chapters` and `signals` replaces its part.

    Args:
        policies: A list, or a dict by label. Each is a spec, a policy object, or a list of those for a mixed team.
        pack: A bundled pack's name, a YAML file, a loaded pack, a pool's name, or a list of those.
        players: The party's size, or several sizes.
        characters: A fixed party, in seat order.
        health: The starting health, in place of the pack's.
        chapters: How many chapters are dealt, in place of the pack's.
        episodes: The games for each policy and party size, by default 2,000. With `partners`, the games for each
            partner and seat, by default 200.
        seed: Which series of castles, by default 0.
        baseline: The policy that differences are taken from. By default, plain `heuristic` if listed, else the first.
            On a pool, `heuristic` joins the rows for that purpose.
        judge: `solver` or `expert`, who takes the luck out of the win rates and prices the decisions.
        regret: Whether decisions are priced. By default they are with a judge, and where the game solves quickly.
        memory: The solver's budget, in bytes or as text such as `4GiB`.
        cross_play: Whether every two policies also play as a team, both ways round.
        env: `open` or `private`.
        signals: The private game's number of signals.
        trust: The module:name of a network of the user's own, which a run may then import.
        threads: How many share the playing and judging. By default, one for each core that the process may use.
        channel: `muted`, `shuffled` or `permuted` changes what private seats hear of each other's signals.
        partners: `test` or `train` seats each policy beside every team of that set, in every seat in turn. The expert
            then judges, and each row of the report has `ad_hoc`.
        task: A task of the suite, which fixes the game and the test. The report then has its references too. Other
            `episodes`, another `seed` or another `judge` is marked as a departure, and another game is refused.

    Returns:
        The report, each game's outcome and each decision's cost.

    Raises:
        CastleError: For bad input, runs of different games, or a policy that fails or is too large. If other rows had
            finished, the error has them as its `results`. So does a KeyboardInterrupt.
    """
    entries, compared_with = read_entries(policies, baseline)
    options: dict[str, Any] = {"env": env, "pack": pack, "players": players, "characters": characters}
    options |= {"health": health, "chapters": chapters, "signals": signals}
    partner_set = None if partners is None else one_of("partners", partners, SETS)
    judge = None if judge is None else one_of("judge", judge, JUDGES)
    if fixed := None if task is None else load_task(task):
        test = fixed.test
        conflicts = {
            "partners": partner_set not in (None, test.partners),
            "channel": channel is not None,
            "regret": regret is False and test.score == "regret",
            "baseline": test.score == "lead" and baseline is not None and not compared_with.is_plain_heuristic,
        }
        for name in filter(conflicts.get, conflicts):
            raise CastleError(
                f"{option('task')} fixes the test of {fixed.name}, which this {option(name)} would change"
            )
        partner_set = test.partners
        episodes = test.episodes if episodes is None else episodes
        seed = test.seed if seed is None else seed
        judge = judge or test.judge
    seats = [policy for lineup in lineups_of(entries) for policy in lineup.policies]
    game = fixed_game(fixed, options) if fixed or partner_set else resolve_game(seats, **options)
    if len(game.settings.pool) > 1 and baseline is None and not compared_with.is_plain_heuristic:
        entries, compared_with = read_entries(policies, read_name("heuristic"))
    if episodes is None:
        episodes = _EPISODES_A_PAIRING if partner_set else _EPISODES
    with trusting(trust):
        return Benchmark(
            entries,
            compared_with,
            game,
            episodes=whole_number("episodes", episodes, 1, MAX_EPISODES),
            seed=whole_number("seed", 0 if seed is None else seed, 0, MAX_SEED),
            cross_play=cross_play,
            channel=checked_channel(channel, game.settings),
            partner_set=partner_set,
            task=fixed,
            judge=judge or ("expert" if partner_set else None),
            regret=regret,
            memory=parse_memory(memory),
            threads=usable_cores() if threads is None else whole_number("threads", threads, 1, MAX_THREADS),
            keep_actions=_keep_actions,
            keep_decisions=_keep_decisions,
        ).run()


def win_rate(
    policy: Any,
    *,
    pack: PoolSource | None = None,
    num_players: int | Sequence[int] | None = None,
    characters: str | Sequence[str] | None = None,
    health: Health = None,
    chapters: int | None = None,
    episodes: int = 2000,
    seed: int = 0,
) -> Rate:
    """Measure one team quickly, on games that neither training nor `castle benchmark` plays.

    A run plays the game that it trained on, but for what the arguments say.

    Args:
        policy: An object or a spec that plays every seat, or a list with one for each seat.
        pack: A bundled pack's name, a YAML file, a loaded pack, a pool's name, or a list of those.
        num_players: The party's size, or several sizes to draw from.
        characters: A fixed party, in seat order.
        health: The starting health, in place of the pack's.
        chapters: How many chapters are dealt, in place of the pack's.
        episodes: How many games are played.
        seed: Which series of castles.

    Returns:
        The share of games won, with its 95% interval.

    Raises:
        CastleError: For bad input, or a policy that fails.
    """
    lineup = Lineup("the team", tuple(policy) if isinstance(policy, list | tuple) else (policy,))
    options: dict[str, Any] = {"players": num_players, "characters": characters, "health": health, "chapters": chapters}
    settings = resolve_game(lineup.policies, pack=pack, **options).settings
    team = policy if isinstance(policy, Team) else Team(lineup.by_seat(settings.sizes[-1]), seed, settings=settings)
    return plain_rate([evaluate_team(team, settings, episodes, seed, index=VALIDATION_INDEX)])
