"""The arguments that say which game is played, checked once for every env, the solver and the benchmark."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from castle_env.arguments import one_of, whole_number
from castle_env.engine.episode import ANYONE, SETUP
from castle_env.errors import CastleError
from castle_env.packs.encoding import EncodedPack
from castle_env.packs.limits import MAX_AMOUNT, MAX_DEALT, MAX_PLAYERS
from castle_env.packs.loading import find_characters
from castle_env.packs.pools import Pool, PoolSource, load_pool
from castle_env.packs.schema import Pack
from castle_env.turns import OPEN, Turns
from castle_env.turns.private.record import DEFAULT_SIGNALS, MAX_SIGNALS

DEFAULT_MAX_STEPS = 100_000
REWARDS = {"win": 0.0, "progress": 1.0}
_SIZES = range(1, MAX_PLAYERS + 1)

Health = int | Mapping[int, int] | None


class Settings:
    """A game: a pool of packs, a party, a difficulty and a way of taking turns. It has no observation, so no version.

    `record` has a SETUP for each pack. `pack`, `encoded` and `party` are for a pool of one, which `of_pack` gives.
    """

    def __init__(
        self,
        turns: Turns = OPEN,
        *,
        num_players: int | Sequence[int] | None = None,
        characters: str | Sequence[str] | None = None,
        pack: PoolSource = "standard",
        reward: str = "win",
        health: Health = None,
        chapters: int | None = None,
        max_steps: int = DEFAULT_MAX_STEPS,
        signals: int | None = None,
    ) -> None:
        """The arguments after `turns` are those of the envs, described in docs/environment.md."""
        self.turns = turns
        self.pool = load_pool(pack)
        self.is_of_a_pool = len(self.pool) > 1  # of several packs; it stays true in what `of_pack` gives
        self.record: Any = np.zeros(len(self.pool), SETUP)
        self._seat(num_players, characters)
        self.record["max_steps"] = whole_number("max_steps", max_steps, 1)
        self.record["progress_reward"] = REWARDS[one_of("reward", reward, list(REWARDS))]
        self.record["signals"] = self.signals = checked_signals(turns, signals)
        self.set_difficulty(health=health, chapters=chapters)

    def _seat(self, num_players: Any, characters: Any) -> None:
        """Where neither is given, each pack's own party plays."""
        self._has_own_parties = characters is None and num_players is None
        packs_by_party: dict[tuple[int, ...], list[int]] = {}
        for number, pack in enumerate(self.pool.packs):
            names = (pack.castle.party or None) if self._has_own_parties else characters
            with self.pool.naming(number):
                party = () if names is None else find_characters(pack, names)
            packs_by_party.setdefault(party, []).append(number)
        self.record["party"] = ANYONE
        for party, numbers in packs_by_party.items():
            sizes = _party_sizes(num_players, party, default_players(self.turns))
            self.record["party"][numbers, : len(party)] = party
            self.record["sizes"][numbers, : len(sizes)] = sizes
            self.record["size_count"][numbers] = len(sizes)
        self.sizes = _sizes_in(self.record)

    def of_pack(self, number: int) -> Settings:
        """The game in one pack of the pool. It shares that pack's difficulty, so setting either's sets both."""
        if len(self.pool) == 1:
            return self
        one = copy.copy(self)
        one.pool = self.pool.alone(number)
        one.record = self.record[number : number + 1]
        one.sizes = _sizes_in(one.record)
        return one

    @cached_property
    def encoded(self) -> EncodedPack:
        """The one pack, as compiled code reads it."""
        if len(self.pool) > 1:
            raise CastleError(f"this needs a single pack, and {self.pool.name} is a pool of {len(self.pool):,}")
        return self.pool.encoded[0]

    @cached_property
    def pack(self) -> Pack:
        """The one pack."""
        return self.encoded.pack

    @cached_property
    def party(self) -> tuple[int, ...] | None:
        """The characters by seat, as places in the one pack's cast. None if each game draws them."""
        cast = range(len(self.pack.cast))
        return tuple(number for number in self.record[0]["party"].tolist() if number in cast) or None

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
        """Override every pack for the games dealt from now on. None is each pack's own value."""
        by_size = _healths(health)
        healths, own_chapters, most_chapters = self.pool.worked_out(_castles)
        if chapters is not None:
            smallest = most_chapters.argmin()
            name = f"chapters, for the pack {self.pool.names[smallest]!r},"
            chapters = whole_number(name, chapters, 0, int(most_chapters[smallest]))
        self.record["chapters"] = own_chapters if chapters is None else chapters
        for size in _SIZES:
            self.record["health"][:, size] = by_size.get(size, healths[size])
        self.difficulty: dict[str, Any] = {"health": by_size, "chapters": chapters}  # as last set, for all packs

    def describe(self, version: str) -> str:
        """The line with which a command says which game it is about, shown by the env version of this name."""
        names = self.arguments()["characters"]
        party = f"{' or '.join(map(str, self.sizes))} prisoner{'' if self.sizes == (1,) else 's'}"
        cards = f"pack {self.pool.name}" if len(self.pool) == 1 else f"{len(self.pool):,} packs ({self.pool.name})"
        parts = [version, cards, f"{party} ({', '.join(names)})" if names else party]
        own_healths, own_chapters, _ = self.pool.worked_out(_castles)
        healths = {size: self.record["health"][:, size] for size in self.sizes}
        if any((health != own_healths[size]).any() for size, health in healths.items()):
            parts.append(f"health {_either(np.concatenate(list(healths.values())))}")
        if (self.record["chapters"] != own_chapters).any():
            parts.append(f"{_either(self.record['chapters'])} chapters")
        parts.append(f"{self.signals or 'no'} signals")
        return f"Game: {', '.join(parts)}."

    def arguments(self) -> dict[str, Any]:
        """Keyword arguments, all but `pack`, that make these settings again."""
        first = self.of_pack(0)
        setup = first.record[0]
        healths = {size: int(setup["health"][size]) for size in self.sizes}
        arguments = {
            "num_players": self.sizes[0] if len(self.sizes) == 1 else list(self.sizes),
            "characters": first.party and [first.pack.cast[number].name for number in first.party],
            "reward": "progress" if setup["progress_reward"] else "win",
            "health": healths[self.sizes[0]] if len(self.sizes) == 1 else healths,
            "chapters": int(setup["chapters"]),
            "max_steps": int(setup["max_steps"]),
            **({"signals": self.signals} if self.is_private else {}),
        }
        if len(self.pool) > 1:  # what was left to each pack must be so again
            arguments |= {"health": self.difficulty["health"] or None, "chapters": self.difficulty["chapters"]}
            arguments |= {"num_players": None, "characters": None} if self._has_own_parties else {}
        return arguments

    def fixed_size(self) -> int:
        """The party's size, for an env that has a fixed set of agents. Raises a CastleError if there are several."""
        if len(self.sizes) == 1:
            return self.sizes[0]
        cause = "num_players must be one number here, since this env has a fixed set of agents"
        if self._has_own_parties:
            sizes = self.record["sizes"][:, 0]
            parties = [f"{self.pool.names[each]!r} is for {sizes[each]}" for each in (sizes.argmin(), sizes.argmax())]
            cause += f"; without it, the pack {' and '.join(parties)}"
        raise CastleError(cause)


def _castles(pool: Pool) -> tuple[dict[int, Any], Any, Any]:
    """Arrays with a number for each pack: its own health by party size, its chapters, and the most that it can deal."""
    healths = {size: np.array([pack.castle.health[size] for pack in pool.packs]) for size in _SIZES}
    most = [min(MAX_DEALT, sum(card.copies for card in pack.chapters)) for pack in pool.packs]
    return healths, np.array([pack.castle.chapters for pack in pool.packs]), np.array(most)


def _healths(health: Health) -> dict[int, int]:
    given = health if isinstance(health, Mapping) else dict.fromkeys(() if health is None else _SIZES, health)
    by_size = {}
    for size, value in given.items():
        number = int(size) if isinstance(size, str) and size.isdecimal() else size  # JSON's keys are strings
        number = whole_number("a party size in health", number, 1, MAX_PLAYERS)
        by_size[number] = whole_number("health", value, 1, MAX_AMOUNT)
    return by_size


def _sizes_in(setups: Any) -> tuple[int, ...]:
    return tuple(sorted(set(setups["sizes"].ravel().tolist()) - {0}))


def _either(numbers: Any) -> str:
    return " or ".join(map(str, dict.fromkeys(numbers.tolist())))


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


def _party_sizes(num_players: Any, party: tuple[int, ...], default: int) -> tuple[int, ...]:
    if num_players is None:
        return (len(party) if party else default,)
    listed = isinstance(num_players, list | tuple | range) and len(num_players) > 0
    sizes = {whole_number("num_players", size, 1, MAX_PLAYERS) for size in (num_players if listed else [num_players])}
    if party and sizes != {len(party)}:
        raise CastleError(f"the party's size is {num_players!r}, but characters names {len(party)}; give just those")
    return tuple(sorted(sizes))
