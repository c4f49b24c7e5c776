"""The series that each row of a benchmark plays: one for each party size, or for each partner and seat."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from castle_agents.benchmark.entries import Lineup
from castle_agents.teams import partners
from castle_agents.teams.partners import Partner
from castle_env.arguments import one_of
from castle_env.errors import CastleError
from castle_env.games import Settings
from castle_env.packs.loading import load_pack
from castle_env.turns import PRIVATE

_DIFFICULTY = "characters", "health", "chapters"


class Pairing(NamedTuple):
    """One series of games. Without a partner, the row's own policies fill every seat."""

    settings: Settings
    partner: Partner | None = None
    seat: int = 0  # of the row's policy, beside a partner

    @property
    def words(self) -> str:
        """What tells it from a row's other series."""
        return (
            f"in seat {self.seat} beside {self.partner.name}" if self.partner else f"party of {self.settings.sizes[0]}"
        )

    def seats(self, policy: Any) -> list[Any]:
        """What a `Team` takes: this policy in its seat, and the partner in the others."""
        assert self.partner
        return [policy if seat == self.seat else self.partner for seat in range(self.settings.sizes[0])]


def pairings_of(by_size: Sequence[Settings], partner_set: str | None) -> list[Pairing]:
    """In the order that a report and `Results.games` have them."""
    if partner_set is None:
        return [Pairing(settings) for settings in by_size]
    teams = partners.partners_in(partner_set)
    return [Pairing(by_size[0], partner, seat) for partner in teams for seat in range(partners.PLAYERS)]


def checked_partner_set(name: str | None, settings: Settings) -> str | None:
    """A set's name as the suite has it. Raises a CastleError if it is none, or the game is not the suite's."""
    if name is None:
        return None
    name = one_of("partners", name, partners.SETS)
    if not settings.is_private:
        raise CastleError("--partners is a test of the private game; add --env private")
    pack = load_pack(partners.PACK)
    wanted = Settings(PRIVATE, pack=pack, num_players=partners.PLAYERS, signals=partners.SYMBOLS)
    differing = [
        option
        for option, is_same in {
            "--pack": settings.pack == pack,
            "--players": settings.sizes == wanted.sizes,
            "--signals": settings.signals == wanted.signals,
            **{f"--{key}": settings.arguments()[key] == wanted.arguments()[key] for key in _DIFFICULTY},
        }.items()
        if not is_same
    ]
    if differing:
        raise CastleError(
            f"--partners scores one fixed game, which is {partners.PLAYERS} prisoners with {partners.SYMBOLS} symbols "
            f"on the {partners.PACK} pack, so leave out {differing[0]}; to seat a partner in another game, "
            f"name a mixed team such as POLICY+{partners.partners_in(name)[0].spec}"
        )
    return name


def check_seats(lineups: Sequence[Lineup], sizes: Sequence[int], *, cross_play: bool, has_partners: bool) -> None:
    """Raise a CastleError if the rows do not fit the seats that they are to fill."""
    if cross_play and has_partners:
        raise CastleError("--cross-play and --partners each make the teams, so choose one")
    for lineup in lineups:
        if len(lineup.specs) > min(sizes):
            raise CastleError(f"{lineup.name}: fills {len(lineup.specs)} seats, but the party has {min(sizes)}")
        if (cross_play or has_partners) and len(lineup.specs) > 1:
            option = "--cross-play" if cross_play else "--partners"
            raise CastleError(f"{lineup.name}: {option} makes the teams itself, so name each policy alone")
    if cross_play and (len(lineups) < 2 or min(sizes) < 2):
        raise CastleError("--cross-play needs at least two policies and at least two players")
