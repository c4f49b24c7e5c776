"""The series that each row of a benchmark plays: one for each party size, or for each partner and seat."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

from castle_agents.advice import option
from castle_agents.benchmark.entries import Lineup
from castle_agents.evaluation.game import Game, resolve_game
from castle_agents.evaluation.runner import BENCHMARK_INDEX, PARTNERS_INDEX
from castle_agents.suite.tasks import Task
from castle_agents.teams import partners
from castle_agents.teams.partners import Partner
from castle_env.errors import CastleError
from castle_env.games import Settings
from castle_env.versions import find_version


@dataclass(frozen=True)
class Pairing:
    """One series of games. Without a partner, the row's own policies fill every seat."""

    settings: Settings
    partner: Partner | None = None
    seat: int = 0  # of the row's policy, beside a partner
    index: int = BENCHMARK_INDEX

    @property
    def players(self) -> int | str:
        """The party's size. There are several where each pack of a pool brings its own party."""
        first, *others = self.settings.sizes
        return " or ".join(map(str, self.settings.sizes)) if others else first

    @property
    def words(self) -> str:
        """What tells it from a row's other series."""
        return f"in seat {self.seat} beside {self.partner.name}" if self.partner else f"party of {self.players}"

    def seats(self, policy: Any) -> list[Any]:
        """What a `Team` takes: this policy in its seat, and the partner in the others."""
        assert self.partner
        return [policy if seat == self.seat else self.partner for seat in range(self.settings.sizes[0])]


def pairings_of(settings: Settings, partner_set: str | None) -> list[Pairing]:
    """In the order that a report and `Results.games` have them."""
    if partner_set:
        # Much of a result's noise comes with its castle, so each pairing is dealt its own.
        seated = product(partners.partners_in(partner_set), range(partners.PLAYERS))
        return [Pairing(settings, *each, index) for index, each in enumerate(seated, PARTNERS_INDEX)]
    arguments = settings.arguments()
    if not isinstance(sizes := arguments.pop("num_players"), list):
        return [Pairing(settings)]
    return [Pairing(Settings(settings.turns, pack=settings.pool, num_players=size, **arguments)) for size in sizes]


def fixed_game(task: Task | None, options: dict[str, Any]) -> Game:
    """The task's game, or else the partners', whatever the runs trained on.

    An option of `resolve_game` that would change it is refused.
    """
    fixed: dict[str, Any]
    if task:
        fixed = dict(task.test_game)
        fixed |= {"env": find_version(fixed.pop("version")).turns.name, "players": fixed.pop("num_players")}
        advice = f"to play another game, leave out {option('task')}"
    else:
        fixed = {"env": "private", "pack": partners.PACK, "players": partners.PLAYERS, "signals": partners.SYMBOLS}
        advice = f"in another game, name a mixed team such as POLICY+{partners.partners_in('train')[0].spec}"
    game = resolve_game([], **fixed)
    own = game.settings
    for name, value in options.items():
        with suppress(CastleError):  # it does not even fit the rest of the game
            other = own if value is None else resolve_game([], **fixed | {name: value}).settings
            if (other.pool, other.arguments()) == (own.pool, own.arguments()):
                continue
        fixer = option("task" if task else "partners")
        raise CastleError(f"{fixer} fixes the game, so leave out {option(name)}; {advice}\n{game.describe()}")
    return game


def check_seats(lineups: Sequence[Lineup], sizes: Sequence[int], *, cross_play: bool, has_partners: bool) -> None:
    """Raise a CastleError if the rows do not fit the seats that they are to fill."""
    if cross_play and has_partners:
        raise CastleError(f"{option('cross_play')} and {option('partners')} each make the teams, so choose one")
    for lineup in lineups:
        lineup.by_seat(min(sizes))
        if (cross_play or has_partners) and len(lineup.policies) > 1:
            maker = option("cross_play" if cross_play else "partners")
            raise CastleError(f"{lineup.name}: {maker} makes the teams itself, so name each policy alone")
    if cross_play and (len(lineups) < 2 or min(sizes) < 2):
        raise CastleError(f"{option('cross_play')} needs at least two policies and at least two players")
