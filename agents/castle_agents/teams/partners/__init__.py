"""The frozen suite of partners: teams for three prisoners, in a training set and a test set.

A version of the suite never changes, so that scores from different papers can be compared.
"""

from __future__ import annotations

import zlib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from castle_agents.networks.weights_file import load_network
from castle_agents.policies.adapting import adapt
from castle_agents.policies.altered import Alteration, AlteredPolicy
from castle_agents.policies.base import Policy
from castle_agents.policies.habits import Habit

VERSION = 1
FOLDER = Path(__file__).with_name(f"v{VERSION}")
SETS = ("train", "test")
PREFIX = "partners/"  # before a team's name or a set's, wherever a policy is taken
PLAYERS, SYMBOLS, PACK = 3, 4, "standard"  # the game that the suite is for


@dataclass(frozen=True)
class Partner:
    """One team of the suite. It plays every seat but the tested policy's."""

    name: str
    set: str
    about: str
    weights: str | None = None  # a file, relative to the suite's folder. Without one, it is the scripted team.
    guesses: dict[str, float] = field(default_factory=dict)  # in place of the scripted team's own
    silent: bool = False
    habit: Habit | None = None

    @property
    def spec(self) -> str:
        """What names it as a policy."""
        return PREFIX + self.name

    @property
    def file(self) -> Path | None:
        """Where its weights are, if it has any."""
        return (FOLDER / self.weights).resolve() if self.weights else None

    def policy(self, name: str, ending: Alteration | None = None) -> Policy:
        """The team under this name. Without an `ending`, it draws a new code in each game, as in the test."""
        ending = ending or Alteration("any")
        alteration = Alteration(ending.code, ending.silent or self.silent, self.habit, zlib.crc32(self.name.encode()))
        return AlteredPolicy.around(adapt(self._player(), name), alteration, name)

    def _player(self) -> Any:
        if self.file:
            return load_network(self.file)
        from castle_agents.policies.heuristic.private import PrivateHeuristic, tuned_guesses  # importing may compile

        return PrivateHeuristic(guesses={kind: own | self.guesses for kind, own in tuned_guesses().items()})


@cache
def suite() -> dict[str, Partner]:
    """Every team, by name."""
    sets = yaml.safe_load((FOLDER / "suite.yaml").read_bytes())
    return {name: Partner(name, which, **team) for which in SETS for name, team in sets[which].items()}


def partners_in(which: str) -> list[Partner]:
    """The teams of `train` or of `test`."""
    return [partner for partner in suite().values() if partner.set == which]
