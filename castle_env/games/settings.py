"""The arguments that say which game is played, checked once for every env, the solver and the benchmark."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from castle_env.arguments import one_of, whole_number
from castle_env.engine.episode import ANYONE, SETUP
from castle_env.errors import CastleError
from castle_env.packs.encoding import encode_pack
from castle_env.packs.limits import MAX_AMOUNT, MAX_DEALT, MAX_PLAYERS
from castle_env.packs.loading import PackSource, find_characters, load_pack, pack_from_data
from castle_env.turns import OPEN, Turns
from castle_env.turns.private.record import DEFAULT_SIGNALS, MAX_SIGNALS

DEFAULT_MAX_STEPS = 100_000
REWARDS = {"win": 0.0, "progress": 1.0}

Health = int | Mapping[int, int] | None


class Settings:
    """A game: a pack, a party, a difficulty and a way of taking turns. It has no observation, and so no version."""

    def __init__(
        self,
        turns: Turns = OPEN,
        *,
        num_players: int | Sequence[int] | None = None,
        characters: str | Sequence[str] | None = None,
        pack: PackSource | dict[str, Any] = "standard",
        reward: str = "win",
        health: Health = None,
        chapters: int | None = None,
        max_steps: int = DEFAULT_MAX_STEPS,
        signals: int | None = None,
    ) -> None:
        """The arguments after `turns` are those of the envs, described in docs/environment.md."""
        self.turns = turns
        self.pack = pack_from_data(pack, "pack") if isinstance(pack, dict) else load_pack(pack)
        self.encoded = encode_pack(self.pack)
        if characters is None and num_players is None:
            characters = self.pack.castle.party or None
        self.party = None if characters is None else find_characters(self.pack, characters)
        self.sizes = _party_sizes(num_players, self.party, default_players(turns))
        self.record: Any = np.zeros(1, SETUP)
        setup = self.record[0]
        setup["max_steps"] = whole_number("max_steps", max_steps, 1)
        setup["progress_reward"] = REWARDS[one_of("reward", reward, list(REWARDS))]
        setup["size_count"], setup["sizes"][: len(self.sizes)] = len(self.sizes), self.sizes
        setup["signals"] = self.signals = checked_signals(turns, signals)
        setup["party"] = ANYONE
        if self.party:
            setup["party"][: len(self.party)] = self.party
        self.set_difficulty(health=health, chapters=chapters)

    @property
    def open(self) -> Settings:
        """The open game that deals the same castles."""
        if not self.is_private:
            return self
        twin = copy.copy(self)
        twin.turns, twin.signals = OPEN, 0
        return twin

    @property
    def is_private(self) -> bool:
        """Whether team decisions are simultaneous, and health and hands hidden."""
        return self.turns.is_private

    @property
    def actions(self) -> tuple[str, ...]:
        """The names of the game's actions, by number."""
        return self.turns.actions

    def set_difficulty(self, *, health: Health, chapters: int | None) -> None:
        """Override the pack for the games dealt from now on. None is the pack's own value."""
        by_size = dict(self.pack.castle.health)
        if isinstance(health, Mapping):
            for size, value in health.items():
                number = int(size) if isinstance(size, str) and size.isdecimal() else size  # JSON's keys are strings
                by_size[whole_number("a party size in health", number, 1, MAX_PLAYERS)] = value
        elif health is not None:
            by_size = dict.fromkeys(by_size, health)
        healths = [whole_number("health", by_size[size], 1, MAX_AMOUNT) for size in sorted(by_size)]
        most = min(MAX_DEALT, sum(card.copies for card in self.pack.chapters))
        dealt = self.pack.castle.chapters if chapters is None else chapters
        self.record[0]["chapters"] = whole_number(f"chapters, for the pack {self.pack.name!r},", dealt, 0, most)
        self.record[0]["health"][1:] = healths

    def describe(self, version: str) -> str:
        """The line with which a command says which game it is about, shown by the env version of this name."""
        names = [self.pack.cast[number].name for number in self.party or ()]
        party = f"{' or '.join(map(str, self.sizes))} prisoner{'' if self.sizes == (1,) else 's'}"
        parts = [version, f"pack {self.pack.name}", f"{party} ({', '.join(names)})" if names else party]
        setup, castle = self.record[0], self.pack.castle
        healths = {size: int(setup["health"][size]) for size in self.sizes}
        if any(health != castle.health[size] for size, health in healths.items()):
            parts.append(f"health {' or '.join(map(str, dict.fromkeys(healths.values())))}")
        if setup["chapters"] != castle.chapters:
            parts.append(f"{setup['chapters']} chapters")
        parts.append(f"{self.signals or 'no'} symbols")
        return f"Game: {', '.join(parts)}."

    def arguments(self) -> dict[str, Any]:
        """Keyword arguments, all but `pack`, that make these settings again."""
        setup = self.record[0]
        healths = {size: int(setup["health"][size]) for size in self.sizes}
        return {
            "num_players": self.sizes[0] if len(self.sizes) == 1 else list(self.sizes),
            "characters": None if self.party is None else [self.pack.cast[number].name for number in self.party],
            "reward": "progress" if setup["progress_reward"] else "win",
            "health": healths[self.sizes[0]] if len(self.sizes) == 1 else healths,
            "chapters": int(setup["chapters"]),
            "max_steps": int(setup["max_steps"]),
            **({"signals": self.signals} if self.is_private else {}),
        }


def default_players(turns: Turns) -> int:
    """With two prisoners, too little is hidden for the private game to test much."""
    return 3 if turns.is_private else 2


def checked_signals(turns: Turns, signals: Any) -> int:
    if not turns.is_private:
        if signals is not None:
            raise CastleError("signals belong to the private game, and the open game has none")
        return 0
    if signals is None:
        return DEFAULT_SIGNALS
    if isinstance(signals, bool) or not isinstance(signals, Integral) or signals not in (0, *range(2, MAX_SIGNALS + 1)):
        raise CastleError(f"signals must be 0, or a whole number from 2 to {MAX_SIGNALS}, not {signals!r}")
    return int(signals)


def _party_sizes(num_players: Any, party: tuple[int, ...] | None, default: int) -> tuple[int, ...]:
    if num_players is None:
        return (len(party) if party else default,)
    listed = isinstance(num_players, list | tuple | range) and len(num_players) > 0
    sizes = {whole_number("num_players", size, 1, MAX_PLAYERS) for size in (num_players if listed else [num_players])}
    if party and sizes != {len(party)}:
        raise CastleError(f"the party's size is {num_players!r}, but characters names {len(party)}; give just those")
    return tuple(sorted(sizes))
