"""Games without their random streams, so that nothing which reads one can see what is to come."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator
from pkgutil import resolve_name
from typing import Any, NamedTuple, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from castle_env.arguments import as_array, whole_number
from castle_env.engine.episode import EPISODE
from castle_env.engine.state import DECISION_PHASES, END_PHASES, GAME, Phase
from castle_env.errors import CastleError, IllegalActionError
from castle_env.games.kernels import WHOEVER_IS_ASKED, kernels_of
from castle_env.games.moves import NOBODY, move_each, move_one, survey
from castle_env.games.settings import Settings
from castle_env.versions import EnvVersion

IS_OVER = np.isin(np.arange(max(Phase) + 1), END_PHASES)  # by phase
# By phase: the name of the kind of decision, or None.
_DECISIONS = np.array([phase.name.lower() if phase in DECISION_PHASES else None for phase in sorted(Phase)], object)
_WHOLE = np.dtype((np.void, GAME.itemsize))  # NumPy copies a record field by field, and these in one go


class Position:
    """One game at a decision, a chance event or its end. It never changes, and is equal when the game is the same."""

    __slots__ = ("_bytes", "_legal", "_outcomes", "_phase", "_seat", "_settings", "_version")

    def __init__(
        self,
        settings: Settings,
        version: EnvVersion | None,
        record: bytes,
        phase: int,
        seat: int,
        legal: int,
        outcomes: int,
    ) -> None:
        """Not for users, who get one from `env.unwrapped.position()`."""
        self._settings, self._version, self._bytes, self._phase = settings, version, record, phase
        self._seat, self._legal, self._outcomes = seat, legal, outcomes

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def game(self) -> Any:
        """The engine's record, read-only. Its fields may change from release to release."""
        return np.frombuffer(self._bytes, GAME)[0]

    @property
    def is_over(self) -> bool:
        """Whether the game has ended."""
        return not (self._legal or self._outcomes)

    @property
    def won(self) -> bool:
        """Whether the party has escaped."""
        return self._phase == Phase.WON

    @property
    def is_chance(self) -> bool:
        """Whether a roll or a draw comes next."""
        return self._outcomes > 0

    @property
    def seat(self) -> int | None:
        """Who decides. None at a chance event or the end."""
        return None if self._seat == NOBODY else self._seat

    @property
    def card(self) -> str | None:
        """The name of the card being played. None between cards."""
        return Positions.stack([self]).cards[0]

    @property
    def decision(self) -> str | None:
        """The kind of decision, such as `rest`, `turn` or `trade`. None at a chance event or the end."""
        return _DECISIONS[self._phase]

    def legal_actions(self) -> list[int]:
        """The legal actions' numbers, in rising order. Empty at a chance event or the end."""
        legal = self._legal
        return [action for action in range(legal.bit_length()) if legal >> action & 1]

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Each outcome with its probability. Empty at a decision or the end."""
        return [(outcome, 1 / self._outcomes) for outcome in range(self._outcomes)]

    def child(self, move: int) -> Position:
        """Make a move, and the forced moves that follow it.

        Args:
            move: A legal action at a decision, or an outcome at a chance event.

        Returns:
            The position that results.

        Raises:
            IllegalActionError: If there is no such move here.
        """
        try:
            number = operator.index(move)
        except TypeError:
            number = -1
        if number < 0 or not (number < self._outcomes or self._legal >> number & 1):
            raise IllegalActionError(self._objection_to(move))
        record, settings = bytearray(self._bytes), self._settings
        after = move_one(np.frombuffer(record, GAME), settings.pool.places, number)
        return Position(settings, self._version, bytes(record), *after)

    def observation(self, seat: int | None = None) -> NDArray[np.float32]:
        """Show the position as its env would.

        Args:
            seat: Whose view it is. By default, the seat that decides or rolls.

        Returns:
            That seat's observation, without the mask.
        """
        return Positions.stack([self]).observations(seat)[0]

    def _objection_to(self, move: object) -> str:
        if self.is_over:
            return f"the game is over, so there is no move {move!r}"
        if self.is_chance:
            return f"{move!r} is no outcome of this chance event; its outcomes are 0 to {self._outcomes - 1}"
        allowed = ", ".join(f"{action} ({self._settings.actions[action]})" for action in self.legal_actions())
        return f"seat {self._seat} cannot take action {move!r} here; the legal actions are {allowed}"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Position):
            return NotImplemented
        return self._bytes == other._bytes and _same_cards(self._settings, other._settings)

    def __hash__(self) -> int:
        return hash(self._bytes)

    def __reduce__(self) -> tuple[Any, ...]:
        survey_row = self._phase, self._seat, self._legal, self._outcomes
        return Position, (self._settings, self._version, self._bytes, *survey_row)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, str]:
        """What a notebook shows: the table."""
        # Found by name, since drawing lies above this layer and loads only when it is needed.
        return resolve_name("castle_env.render.notebook:position_bundle")(self)

    def __repr__(self) -> str:
        game, state = self.game, Phase(self._phase).name.lower()
        if self.is_chance:
            state = f"chance ({state}) with {self._outcomes} outcomes"
        elif not self.is_over:
            actions = " | ".join(self._settings.actions[action] for action in self.legal_actions())
            state = f"seat {self._seat} decides {actions}"
        cards, health = f"{game['cleared']} of {game['length']} cards cleared", game["health"][: game["size"]].tolist()
        return f"<Position in {self._settings.pack.name!r}: {cards}, health {health}, {state}>"


class Expansion(NamedTuple):
    """Every move of some positions, one to a row, in the order of the parents and then of their moves.

    Attributes:
        children: The position after each move.
        parents: The row that each move was made in.
        moves: The action or the outcome.
        probabilities: An outcome's probability, and 1 for an action.
    """

    children: Positions
    parents: NDArray[np.intp]
    moves: NDArray[np.int64]
    probabilities: NDArray[np.float64]


class Positions:
    """Many positions of one pack or pool, in one array. Each answer has a row for each of them.

    It has a length, and can be iterated and indexed like an array.
    """

    def __init__(self, settings: Settings, games: Any, version: EnvVersion | None = None) -> None:
        """Copy the engine's records. `version` is that of their env; without one they have no observations."""
        self.settings, self.version = settings, version
        self.games: Any = games.view(_WHOLE).copy().view(GAME)

    @classmethod
    def stack(cls, positions: Iterable[Position]) -> Positions:
        """Put single positions into one array.

        Args:
            positions: One or more, all of one pack and env version.

        Returns:
            The same positions, in the same order.

        Raises:
            CastleError: If there are none, or their packs or versions differ.
        """
        positions = list(positions) if isinstance(positions, Iterable) else []
        if not positions or not all(isinstance(each, Position) for each in positions):
            raise CastleError("stack takes a list of one or more positions")
        settings, version = positions[0].settings, positions[0]._version
        if not all(_same_cards(settings, each.settings) and each._version is version for each in positions):
            raise CastleError("positions of different packs or env versions cannot be stacked")
        games = np.frombuffer(bytearray().join(each._bytes for each in positions), GAME)
        return cls._holding(settings, version, games)

    @classmethod
    def _holding(cls, settings: Settings, version: EnvVersion | None, games: Any) -> Positions:
        """Without a copy, of an array that nothing else holds."""
        positions = cls.__new__(cls)
        positions.settings, positions.version, positions.games = settings, version, games
        return positions

    def __len__(self) -> int:
        return len(self.games)

    def __repr__(self) -> str:
        return f"<{len(self)} positions in {self.settings.pool.name!r}>"

    @overload
    def __getitem__(self, rows: int | np.integer[Any]) -> Position: ...
    @overload
    def __getitem__(self, rows: slice | list[int] | NDArray[Any]) -> Positions: ...
    def __getitem__(self, rows: Any) -> Position | Positions:
        """A whole number gives one position. A slice, a mask or a list of rows gives a batch."""
        chosen = self.games.view(_WHOLE)[rows]
        if chosen.ndim > 1:
            raise IndexError(f"positions have one dimension, and that index would give them {chosen.ndim}")
        positions = self._holding(self.settings, self.version, np.array(chosen, ndmin=1).view(GAME))
        return positions if chosen.ndim else next(iter(positions))

    def __iter__(self) -> Iterator[Position]:
        if len(self.settings.pool) > 1:
            by_row = {row: each for rows, part in self.by_pack() for row, each in zip(rows, part, strict=True)}
            return (by_row[row] for row in range(len(self)))
        columns = self.games.view(_WHOLE), self.games["phase"], *self._survey()
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return (Position(self.settings, self.version, *row) for row in rows)

    def by_pack(self) -> Iterator[tuple[NDArray[np.intp], Positions]]:
        """The rows of each pack that is in play, and their positions as those of that pack alone."""
        if len(self.settings.pool) == 1:
            yield np.arange(len(self)), self
            return
        for rows in rows_by_pack(self.games):
            games = self.games.view(_WHOLE)[rows].view(GAME)
            settings = self.settings.of_pack(int(games["pack"][0]))
            games["pack"] = 0
            yield rows, self._holding(settings, self.version, games)

    @property
    def pack_numbers(self) -> NDArray[np.int64]:
        """The pack of each position, as a place in `settings.pool.packs`."""
        return self.games["pack"].astype(np.int64)

    @property
    def actions(self) -> tuple[str, ...]:
        """The names of the actions, one for each column of a mask."""
        return (self.version or self.settings).actions

    @property
    def is_over(self) -> NDArray[np.bool_]:
        """Whether each game has ended."""
        return IS_OVER[self.games["phase"]]

    @property
    def won(self) -> NDArray[np.bool_]:
        """Whether each party has escaped."""
        return self.games["phase"] == Phase.WON

    @property
    def is_chance(self) -> NDArray[np.bool_]:
        """Whether a roll or a draw comes next in each game."""
        return self.outcome_counts > 0

    @property
    def seats(self) -> NDArray[np.int64]:
        """Who decides. -1 at a chance event or the end."""
        return self._survey()[0]

    @property
    def card_numbers(self) -> NDArray[np.int16]:
        """Each card's place in the `encoded.cards` of its pack. -1 between cards."""
        numbers = np.empty(len(self), np.int16)
        for rows, part in self.by_pack():
            numbers[rows] = part.settings.encoded.steps["card"][part.games["step"]]
        return numbers

    @property
    def cards(self) -> NDArray[np.object_]:
        """The name of the card being played. None between cards."""
        names = np.empty(len(self), object)
        for rows, part in self.by_pack():
            cards = part.settings.encoded.cards
            names[rows] = np.array([*(card.name for card in cards), None], object)[part.card_numbers]
        return names

    @property
    def decisions(self) -> NDArray[np.object_]:
        """The kind of decision, such as `rest`, `turn` or `trade`. None at a chance event or the end."""
        return _DECISIONS[self.games["phase"]]

    @property
    def outcome_counts(self) -> NDArray[np.int64]:
        """How many equally likely outcomes each chance event has. 0 at a decision or the end."""
        return self._survey()[2]

    def masks(self) -> NDArray[np.bool_]:
        """The legal actions. A row is all False at a chance event or the end."""
        return as_masks(self._survey()[1], len(self.actions))

    def children(self, moves: ArrayLike) -> Positions:
        """Make one move in each position, and the forced moves that follow it.

        Args:
            moves: For each position, a legal action at a decision, or an outcome at a chance event.

        Returns:
            The positions that result.

        Raises:
            IllegalActionError: If a position has no such move. The message names its row.
        """
        moves = as_array("moves", moves)
        if moves.shape != (len(self),) or (len(self) and moves.dtype.kind not in "iu"):
            given = f"{moves.dtype} of shape {moves.shape}"
            raise IllegalActionError(f"expected a whole number for each of the {len(self)} positions, not {given}")
        numbers, (_, legal, outcomes) = moves.astype(np.int64), self._survey()
        allowed = (numbers >= 0) & ((numbers < outcomes) | (legal >> numbers.clip(0, 63) & 1 == 1))
        if not allowed.all():
            row = int(allowed.argmin())
            raise IllegalActionError(f"position {row}: {self[row]._objection_to(moves[row].item())}")
        return self._after(np.arange(len(self)), numbers)

    def expand(self) -> Expansion:
        """Make every legal action and every chance outcome, and return the `Expansion`. A finished game has none."""
        _, legal, outcomes = self._survey()
        actions = len(self.actions)
        is_open = np.arange(max(actions, outcomes.max(initial=0))) < outcomes[:, None]
        is_open[:, :actions] |= as_masks(legal, actions)
        parents, moves = np.array(is_open.nonzero(), np.int64)
        return Expansion(self._after(parents, moves), parents, moves, 1 / np.maximum(outcomes, 1)[parents])

    def observations(self, seat: ArrayLike | None = None) -> NDArray[np.float32]:
        """Show the positions as their env would.

        Args:
            seat: One seat, or a seat for each row. By default, the one that decides or rolls.

        Returns:
            An observation for each row, without the mask.
        """
        if self.version is None:
            raise CastleError("these positions come from no env, and so have no observations")
        episodes = np.zeros(len(self), EPISODE)
        episodes["game"].view(_WHOLE)[:] = self.games.view(_WHOLE)
        seats = WHOEVER_IS_ASKED if seat is None else self._checked_seats(seat)
        return show(self.version, self.settings, episodes, seats)[0]

    def _checked_seats(self, seat: ArrayLike) -> NDArray[np.int64]:
        seat = as_array("seat", seat)
        if np.shape(seat) not in ((), (len(self),)):
            raise CastleError(f"expected one seat, or one for each of the {len(self)} positions, not {np.shape(seat)}")
        seats, sizes = np.broadcast_to(seat, len(self)), self.games["size"]
        known = (seats >= 0) & (seats < sizes) if seats.dtype.kind in "iu" else np.zeros(len(self), bool)
        for row in np.flatnonzero(~known):
            whole_number("seat", seats.tolist()[row], 0, int(sizes[row]) - 1)
        return seats.astype(np.int64)

    def _survey(self) -> NDArray[np.int64]:
        found = np.empty((3, len(self)), np.int64)
        survey(self.games, self.settings.pool.places, *found)
        return found

    def _after(self, rows: NDArray[np.intp], moves: NDArray[np.int64]) -> Positions:
        games = self.games.view(_WHOLE)[rows].view(GAME)
        move_each(games, self.settings.pool.places, moves)
        return self._holding(self.settings, self.version, games)


def show(version: EnvVersion, settings: Settings, episodes: Any, seat: ArrayLike) -> tuple[Any, Any, Any]:
    """The observations, masks and seats of an array of EPISODE records."""
    count = len(episodes)
    views, masks = version.layout.new_views(count), np.empty((count, len(version.actions)), np.int8)
    seats = np.full(count, seat, np.int64)
    kernels_of(version).show_games(episodes, version.places(settings.pool), seats, views, masks)
    return views["values"], masks, seats


def rows_by_pack(games: Any) -> list[NDArray[np.intp]]:
    """The rows of an array of GAME records, in a group for each pack that they play."""
    order = np.argsort(games["pack"], kind="stable")
    return np.split(order, np.flatnonzero(np.diff(games["pack"][order])) + 1) if len(games) else []


def as_masks(legal: NDArray[np.int64], actions: int) -> NDArray[np.bool_]:
    """Sets of actions held as bits, as rows of a mask."""
    octets = legal.astype("<i8").view(np.uint8).reshape(len(legal), 8)
    return np.unpackbits(octets, axis=1, count=actions, bitorder="little").view(bool)


def _same_cards(first: Settings, second: Settings) -> bool:
    """The other settings say how games are dealt, rewarded and cut short, which is nothing to a position."""
    return first.encoded is second.encoded or first.pack == second.pack
