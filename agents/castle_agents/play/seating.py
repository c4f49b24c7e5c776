"""Who takes each seat, and what the people are told about their partners."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from castle_agents.teams.loading import built_in_name
from castle_agents.teams.team import Team
from castle_env.errors import CastleError
from castle_env.games import Settings
from castle_env.plain_text import printable
from castle_env.recording.format import PlayedGame
from castle_env.render.words.cards import listed
from castle_env.versions import EnvVersion, default_version, versions_for

HUMAN = "human"
_STAND_IN = "random"  # holds a person's place in the team, and is never asked
_SEES_EVERYTHING = "sees every hand, and so neither means anything by a symbol nor reads one."
_SYMBOLS_OF = {
    "random": "shows symbols at random, and reads none.",
    **dict.fromkeys(("search", "expert", "optimal"), _SEES_EVERYTHING),
}


def fill_seats(named: Sequence[str], others: str, size: int) -> list[str]:
    """`human` or a policy for each of `size` seats: those that are named, in order, and then `others`."""
    if len(named) > size:
        raise CastleError(f"{len(named)} seats are named, but the party has {size}")
    seats = [*named, *[others] * (size - len(named))]
    return [HUMAN if name.strip().lower() == HUMAN else name for name in seats]


def team_of(seats: Sequence[str], settings: Settings, seed: int) -> Team:
    """The policies at a table, loaded and ready to explain their moves."""
    return Team([_STAND_IN if name == HUMAN else name for name in seats], seed, settings=settings, explains=True)


def version_for(team: Team, settings: Settings) -> EnvVersion:
    """The version to record a team's game in: the newest that any of them reads, so that its replay shows that."""
    read = {default_version(settings.turns, settings.pack), *(policy.version for policy in team.policies)}
    return [version for version in versions_for(settings.turns) if version in read][-1]


def default_adviser(play: PlayedGame) -> str:
    """Who gives hints where the judge does not: the heuristic, with a partner's code unless that is secret."""
    partners = (seat for seat in play.seats if built_in_name(seat) == "heuristic" and not play.secret_code)
    return next(partners, "heuristic")


def shown_name(seat: str, secret_code: bool) -> str:
    """A seat's player as the people see it named. The heuristic's full name would spell out its code."""
    return "heuristic" if secret_code and built_in_name(seat) == "heuristic" else printable(seat)


def symbol_notes(seats: Sequence[str], names: Sequence[str], symbols: int, secret_code: bool) -> list[str]:
    """What the symbols of each policy at a table mean, in sentences. `names` are the prisoners'."""
    prisoners: dict[str, list[str]] = defaultdict(list)
    for seat, name in zip(seats, names, strict=True):
        if seat != HUMAN and symbols:
            prisoners[seat].append(name)
    if prisoners and secret_code:
        return ["What your partners' symbols mean is kept secret."]
    return [f"For {listed(played)}, {printable(seat)} {_meaning(seat, symbols)}" for seat, played in prisoners.items()]


def _meaning(policy: str, symbols: int) -> str:
    name = built_in_name(policy) or ""
    if name != "heuristic":
        return _SYMBOLS_OF.get(name, "has a code of its own, which nobody has put into words.")
    code = policy.partition(":")[2].strip() or "".join(map(str, range(1, symbols + 1)))
    return (
        f"shows how its health stands for this depth: {', '.join(code)} from the weakest to the healthiest. "
        "It reads your symbols the same way."
    )
