"""The game for OpenSpiel. Importing this registers it as `dark_castle`."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, Self
from urllib.parse import quote, unquote

import numpy as np

from castle_env.arguments import one_of, whole_number
from castle_env.errors import CastleError, IllegalActionError
from castle_env.games import DEFAULT_MAX_STEPS, ObservedBatch, Phase, Position, Settings
from castle_env.packs.codes import DIE_SIDES
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.packs.schema import Pack
from castle_env.turns import OPEN
from castle_env.versions import V1, EnvVersion, find_version, versions_for

try:
    import pyspiel
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "castle_env.openspiel needs OpenSpiel: pip install 'dark-castle-env[openspiel]'", name=error.name
    ) from None

__all__ = ["load_game"]

# OpenSpiel has no None, so each empty, 0 or -1 stands for the pack's own value.
_PARAMETERS = {"pack": "standard", "players": 0, "characters": "", "health": 0, "chapters": -1, "version": V1.name}
_GAME_TYPE = pyspiel.GameType(
    short_name="dark_castle",
    long_name="Escape the Dark Castle",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.PERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.IDENTICAL,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=MAX_PLAYERS,
    min_num_players=1,
    provides_information_state_string=True,
    provides_information_state_tensor=False,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=_PARAMETERS,
)
_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)
_BETWEEN_PACKS = ";"

_PackName = str | os.PathLike[str]


def load_game(
    pack: _PackName | Sequence[_PackName] = "standard",
    *,
    players: int | None = None,
    characters: str | Sequence[str] | None = None,
    health: int | None = None,
    chapters: int | None = None,
    version: str = V1.name,
) -> Any:
    """Make the open game as an OpenSpiel game. It needs the `openspiel` extra.

    Args:
        pack: A pack's name, a YAML file, a pool's name or a list of those. Chance first draws one pack of several.
        players: The party's size, from 1 to 4.
        characters: The party's names, in seat order. Without them, chance deals the party.
        health: The starting health, in place of the pack's.
        chapters: How many chapters are dealt, in place of the pack's number.
        version: The open env version whose observation a state gives.

    Returns:
        A `pyspiel.Game`. Each of its states has a `position`, which is a `Position` once the party is dealt.

    Raises:
        CastleError: For a bad argument or pack.
    """
    packs: Any = pack if isinstance(pack, list | tuple) else [pack]
    if not all(isinstance(each, str | os.PathLike) for each in packs):
        raise CastleError("pack must be a bundled name or a path, since OpenSpiel keeps a game as a line of text")
    numbers = {"players": players, "health": health, "chapters": chapters}
    for name, number in numbers.items():
        if isinstance(number, Mapping | list | tuple | range):
            raise CastleError(f"{name} must be one number here, since an OpenSpiel game has one party size: {number!r}")
    settings = Settings(pack=pack, num_players=players, characters=characters, health=health, chapters=chapters)
    parameters = {name: int(number) for name, number in numbers.items() if number is not None}
    party = {} if characters is None else {"characters": _party_text(settings)}
    named = {"pack": _packs_text(packs), "version": _open_version(version).name}
    return pyspiel.load_game(_GAME_TYPE.short_name, named | parameters | party)


def _open_version(name: str) -> EnvVersion:
    return find_version(one_of("version", name, [version.name for version in versions_for(OPEN)]))


def _escaped(text: str) -> str:
    """OpenSpiel keeps a game as `name(key=value,...)`, and escapes nothing itself."""
    return quote(text, safe="/\\: ")


def _packs_text(packs: Sequence[_PackName]) -> str:
    return _BETWEEN_PACKS.join(_escaped(os.fspath(pack)) for pack in packs)


def _party_text(settings: Settings) -> str:
    return "+".join(map(_escaped, settings.arguments()["characters"]))


class DarkCastleGame(pyspiel.Game):
    def __init__(self, parameters: dict[str, Any] | None = None) -> None:
        parameters = dict(parameters or {})
        given = {name: value for name, value in parameters.items() if value != _PARAMETERS[name]}
        names = [unquote(name) for name in re.split("[+,]", given["characters"])] if "characters" in given else None
        packs = [unquote(pack) for pack in given.get("pack", "standard").split(_BETWEEN_PACKS)]
        self._difficulty = given.get("health"), given.get("chapters")
        self.settings = settings = self._settings_for(packs, names, given.get("players"))
        parameters |= {"pack": _packs_text(packs)} | ({"characters": _party_text(settings)} if names else {})
        self.version = _open_version(given.get("version", V1.name))
        pool = settings.pool
        self.version.check_pool(pool)
        decks = (deck for pack in pool.packs for deck in (pack.chapters, pack.bosses, pack.items))
        ways = [*(sum(card.copies for card in deck) for deck in decks), *(len(pack.cast) for pack in pool.packs)]
        info = pyspiel.GameInfo(
            num_distinct_actions=len(self.version.actions),
            max_chance_outcomes=max(DIE_SIDES, len(pool), *ways),
            num_players=settings.fixed_size(),
            min_utility=0.0,
            max_utility=1.0,
            max_game_length=DEFAULT_MAX_STEPS,
        )
        super().__init__(_GAME_TYPE, info, parameters)

    def __reduce__(self) -> tuple[Any, ...]:
        return DarkCastleGame, (self.get_parameters(),)

    def _settings_for(self, pack: Any, names: list[str] | None, players: int | None = None) -> Settings:
        health, chapters = self._difficulty
        return Settings(pack=pack, num_players=players, characters=names, health=health, chapters=chapters)

    def new_initial_state(self) -> DarkCastleState:
        return DarkCastleState(self)

    def action_to_string(self, player: int, action: int) -> str:
        """The name of a seat's action, or the number of chance's outcome. Any other number is refused."""
        if player == _CHANCE:
            return f"outcome {whole_number('an outcome', action, 0, self.max_chance_outcomes() - 1)}"
        whole_number("a player other than chance", player, 0, self.num_players() - 1)
        return self.settings.actions[whole_number("an action", action, 0, len(self.settings.actions) - 1)]

    def make_py_observer(self, iig_obs_type: Any = None, params: dict[str, Any] | None = None) -> _Observer:
        if params:
            raise CastleError(f"the observer takes no parameters, not {params}")
        return _Observer(self.version.layout.size, iig_obs_type)

    def drawn(self, number: int) -> _Node:
        """The game once this pack of the pool is drawn."""
        settings = self.settings.of_pack(number)
        return self.seated(settings.pack, settings.party or ())

    def seated(self, pack: Pack, party: tuple[int, ...]) -> _Node:
        """The game once these characters have their seats."""
        if len(party) < self.num_players():
            return _Node(pack, party)
        settings = self._settings_for(pack, [pack.cast[number].name for number in party])
        batch = ObservedBatch(self.version, settings, 1)
        batch.deal(0, 0, 0)  # with the party given, a deal draws nothing
        return _Node(pack, party, batch.positions()[0])


class _Node:
    """Where a state stands. OpenSpiel clones and serialises a state's attributes, and this makes both cheap."""

    def __init__(self, pack: Pack | None = None, party: tuple[int, ...] = (), position: Position | None = None) -> None:
        self.pack, self.party, self.position = pack, party, position

    def unseated(self) -> dict[int, str]:
        """The characters who may yet be dealt, by number."""
        cast = self.pack.cast if self.pack else ()
        return {number: each.name for number, each in enumerate(cast) if number not in self.party}

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, ()  # a position carries its whole pack, and the history is enough to find it again


class DarkCastleState(pyspiel.State):
    """A pool's pack is drawn, and the party is dealt seat by seat unless it was named. Then it follows a `Position`."""

    _known: _Node | tuple[()] = ()

    @property
    def _node(self) -> _Node:
        if not self._known:
            game = self.get_game()
            node = game.drawn(0) if len(game.settings.pool) == 1 else _Node()
            for move in self.history():
                node = self._after(node, move)
            self._known = node
        return self._known

    @property
    def position(self) -> Position | None:
        """None while the pack is being drawn, or the party dealt."""
        return self._node.position

    def current_player(self) -> int:
        if self.is_terminal():
            return _TERMINAL
        position = self.position
        return _CHANCE if position is None or position.seat is None else position.seat

    def is_terminal(self) -> bool:
        # A fight has no last round, and OpenSpiel needs a longest game.
        position = self.position
        return position is not None and (position.is_over or self.move_number() >= DEFAULT_MAX_STEPS)

    def returns(self) -> list[float]:
        position = self.position
        return [float(position is not None and position.won)] * self.num_players()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        if (position := self.position) is not None:
            return position.chance_outcomes()
        if self._node.pack is None:
            return list(enumerate(self.get_game().settings.pool.chances.tolist()))
        unseated = self._node.unseated()
        return [(number, 1 / len(unseated)) for number in unseated]

    def _legal_actions(self, player: int) -> list[int]:
        position = self.position
        return [] if position is None else position.legal_actions()

    def _apply_action(self, action: int) -> None:
        self._known = self._after(self._node, action)

    def _after(self, node: _Node, move: int) -> _Node:
        if node.position is not None:
            return _Node(node.pack, node.party, node.position.child(move))
        game = self.get_game()
        if node.pack is None:
            if move not in range(len(game.settings.pool)):
                raise IllegalActionError(f"{move} is no pack of the pool; those are 0 to {len(game.settings.pool) - 1}")
            return game.drawn(move)
        if move not in (unseated := node.unseated()):
            raise IllegalActionError(f"{move} is no character that can be dealt; those are {list(unseated)}")
        return game.seated(node.pack, (*node.party, move))

    def _action_to_string(self, player: int, action: int) -> str:
        game, pack, position = self.get_game(), self._node.pack, self.position
        in_any_state = game.action_to_string(player, action)
        if player == _CHANCE and pack is None and action < len(game.settings.pool):
            return f"draw {game.settings.pool.names[action]}"
        if player == _CHANCE and pack and position is None and action < len(pack.cast):
            return f"deal {pack.cast[action].name}"
        if player == _CHANCE and position is not None and position.is_chance:
            return f"{Phase(position.game['phase']).name.lower()} {action}"
        return in_any_state

    def __str__(self) -> str:
        """Equal only for equal positions, since some algorithms use it as a key."""
        node = self._node
        if node.pack is None:
            return "no pack yet"
        party = f"party: {', '.join(node.pack.cast[number].name for number in node.party)}"
        if len(self.get_game().settings.pool) > 1:
            party = f"pack {self.history()[0]}, {party}"
        if node.position is None:
            return party
        record = node.position.game
        fields = (f"{name}={record[name].tolist()}" for name in record.dtype.names if record[name].any())
        return f"{party}\n{node.position!r}\n{' '.join(fields)}"


class _Observer:
    """A seat's observation. With perfect recall there is only a string: the history. Nothing is private."""

    def __init__(self, size: int, kind: Any) -> None:
        self._is_public, self._recalls = kind is None or kind.public_info, kind is not None and kind.perfect_recall
        self.tensor: Any = np.zeros(size, np.float32) if self._is_public and not self._recalls else None
        self.dict = {} if self.tensor is None else {"observation": self.tensor}

    def set_from(self, state: DarkCastleState, player: int) -> None:
        if self.tensor is not None:
            self.tensor[:] = 0 if state.position is None else state.position.observation(player)

    def string_from(self, state: DarkCastleState, player: int) -> str:
        if not self._is_public:
            return ""
        return state.history_str() if self._recalls else str(state)


pyspiel.register_game(_GAME_TYPE, DarkCastleGame)
