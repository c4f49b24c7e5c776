"""Who takes each seat, and what the people are told about their partners."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from castle_agents.replay.played import HUMAN
from castle_agents.teams.names import PolicyName, read_name
from castle_agents.teams.team import Team
from castle_env.errors import CastleError
from castle_env.games import Settings
from castle_env.plain_text import printable
from castle_env.recording.format import PlayedGame
from castle_env.render.words.cards import listed
from castle_env.versions import EnvVersion

DEFAULT_PARTNER = "heuristic"
_STAND_IN = "random"  # holds a person's place in the team, and is never asked


def fill_seats(named: Sequence[str], others: str | None, size: int) -> list[str]:
    """`human` or a policy for each of `size` seats: those that are named, in order, and then `others`."""
    if len(named) > size:
        raise CastleError(f"{len(named)} seats are named, but the party has {size}")
    if others and len(named) == size:
        raise CastleError(f"no seat is left for --policy, since the party has {size}; name it in a seat's place")
    seats = [*named, *[others or DEFAULT_PARTNER] * (size - len(named))]
    return [HUMAN if name.strip().lower() == HUMAN else name for name in seats]


def team_of(seats: Sequence[str], settings: Settings, seed: int, version: EnvVersion | None = None) -> Team:
    """The policies at a table, loaded and ready to explain their moves."""
    policies = [_STAND_IN if name == HUMAN else name for name in seats]
    return Team(policies, seed, settings=settings, version=version, explains=True)


def default_adviser(play: PlayedGame) -> str:
    """Who gives hints where the judge does not: the heuristic, with a partner's code unless that is secret."""
    partners = (seat for seat in play.seats if read_name(seat).built_in == "heuristic" and not play.secret_code)
    return next(partners, "heuristic")


def shown_name(seat: str, secret_code: bool) -> str:
    """A seat's player as the people see it named."""
    return printable(read_name(seat).without_secrets if secret_code else seat)


def symbol_notes(seats: Sequence[str], names: Sequence[str], symbols: int, secret_code: bool) -> list[str]:
    """What the symbols of each policy at a table mean, in sentences. `names` are the prisoners'."""
    prisoners: dict[str, list[str]] = defaultdict(list)
    for seat, name in zip(seats, names, strict=True):
        if seat != HUMAN and symbols:
            prisoners[seat].append(name)
    if prisoners and secret_code:
        return ["What your partners' signals mean is kept secret."]
    return [
        f"For {listed(played)}, {printable(seat)} {_meaning(read_name(seat), symbols)}"
        for seat, played in prisoners.items()
    ]


def _meaning(policy: PolicyName, symbols: int) -> str:
    if policy.ending == "silent":
        return "always shows the first signal, and reads none."
    if policy.built_in == "random":
        return "shows signals at random, and reads none."
    if policy.built_in in ("search", "expert", "optimal"):
        return "sees every hand, and so neither means anything by a signal nor reads one."
    if policy.built_in != "heuristic" or policy.ending == "any":
        return "has a code of its own, which nobody has put into words."
    own = policy.symbols or range(1, symbols + 1)
    code = [policy.ending[symbol - 1] if policy.ending else str(symbol) for symbol in own]
    return (
        f"shows how its health stands for this depth: {', '.join(code)} from the weakest to the healthiest. "
        "It reads your signals the same way."
    )
