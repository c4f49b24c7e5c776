"""One game at a time, behind the AEC, Parallel and Gymnasium envs."""

from __future__ import annotations

import copy
import operator
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from castle_env.envs.common import GAME_OVER, NOT_RESET, Referee, flag
from castle_env.envs.copying import own_copy, shallow_copy
from castle_env.envs.rendering import Rendering
from castle_env.envs.seeding import DrawnSeed, GameId, checked_options, checked_seed, next_game
from castle_env.errors import CastleError
from castle_env.games import PASS, ObservedBatch, Position, Settings, kernels
from castle_env.games.positions import as_masks
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.packs.pools import Pool
from castle_env.versions import EnvVersion

if TYPE_CHECKING:
    from castle_env.render.prompts import History, Prompt
    from castle_env.render.scene import Scene

RUNNING = kernels.RUNNING
_UNDEALT = -1
_ATTACHED = "_step", "_packs", "_setups", "views", "_legal_by_seat", "_kept"


class _Extras:
    """What most clones never need, and so is made on demand."""

    def __init__(self, version: EnvVersion, settings: Settings, single: Any) -> None:
        self.batch, self.log = ObservedBatch(version, settings, single["episode"]), single["log"][0]
        self.game_id = single["episode"][["seed", "index", "number"]]
        self.history: History | None = None


class Match:
    def __init__(self, version: EnvVersion, settings: Settings, strict: bool = False) -> None:
        self.version, self.settings = version, settings
        self.game_id: GameId | None = None
        self.status = _UNDEALT
        self.seat = 0  # whoever is asked
        self.legal = 0  # their actions, as bits
        self.illegal_actions = 0
        self._illegal_by_seat = [0] * MAX_PLAYERS
        self._referee, self._drawn_seed = Referee(version, strict), DrawnSeed()
        self._clones = 0
        self._pack: int | None = None  # its number, if it is drawn
        # With the game's id, these two are enough to play it again for its history.
        self._actions = bytearray()
        self._clonings: dict[int, int] = {}  # the key of the new chance, by the actions taken until then
        self._attach(np.zeros(1, kernels.kernels_of(version).single))
        self._single["log"]["wanted"] = True

    def _attach(self, single: Any) -> None:
        self._single = single
        self._packs = self.version.places(self.settings.pool)
        self._setups = self.settings.record
        self._step = kernels.kernels_of(self.version).step_single
        self.views = list(zip(single["shown"]["values"][0], single["masks"][0], strict=True))
        self._legal_by_seat = single["legal"][0]
        self._kept: _Extras | None = None

    @property
    def _extras(self) -> _Extras:
        # Not a `cached_property`, which would slow every attribute of this object.
        if self._kept is None:
            self._kept = _Extras(self.version, self.settings, self._single)
        return self._kept

    @property
    def batch(self) -> ObservedBatch:
        return self._extras.batch

    @property
    def log(self) -> Any:
        return self._extras.log

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name not in _ATTACHED}
        return state | {"_single": self._single.tobytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._attach(np.frombuffer(bytearray(state["_single"]), kernels.kernels_of(self.version).single))

    def __deepcopy__(self, memo: dict[int, Any]) -> Match:
        return self.twin()

    def twin(self) -> Match:
        twin = shallow_copy(self)
        twin.settings = shallow_copy(self.settings)
        twin.settings.record = _copy_of(self.settings.record)
        twin._referee, twin._drawn_seed = shallow_copy(self._referee), self._drawn_seed.for_a_copy()
        twin._illegal_by_seat = self._illegal_by_seat[:]
        twin._actions = self._actions[:]
        twin._attach(_copy_of(self._single))
        return twin

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        extras = self._extras
        extras.game_id[0] = self.game_id = self._next_game(seed, checked_options(options))
        self._actions, self._clonings, extras.history = bytearray(), {}, None
        self.illegal_actions = self._clones = 0
        self._illegal_by_seat = [0] * MAX_PLAYERS
        self.status, self.seat, _, self.legal = self._step(self._single, self._packs, self._setups, kernels.DEAL)
        if self.settings.pool.is_drawn:
            self._pack = int(self.batch.pack_numbers[0])

    def _next_game(self, seed: int | None, options: dict[str, Any]) -> GameId:
        seed = None if seed is None else checked_seed(seed)
        game_id = next_game(self.game_id or self._drawn_seed.before_the_first_game(), seed, options)
        if seed is not None or "index" in options:
            self._drawn_seed.give_up()
        self._drawn_seed.deal_again()
        return game_id

    def check(self, seat: int, action: Any) -> int:
        """An action as a plain int. An illegal one is refused, or counted."""
        if self.status != RUNNING:
            raise CastleError(NOT_RESET if self.status == _UNDEALT else GAME_OVER)
        try:
            number = operator.index(action)
        except TypeError:
            raise self._referee.not_an_action(action) from None
        legal = self.legal if seat == self.seat else int(self._legal_by_seat[seat])
        if number < 0 or not legal >> number & 1:
            self._referee.object_to(f"player_{seat}", number, legal)
            self.illegal_actions += 1
            self._illegal_by_seat[seat] += 1
        return number

    def step(self, action: Any) -> float:
        """Act for the seat that is asked. Returns the team's reward."""
        if not (type(action) is int and action >= 0 and self.legal >> action & 1 and self.status == RUNNING):
            action = self.check(self.seat, action)
        self._actions.append(action)
        self.status, self.seat, reward, self.legal = self._step(self._single, self._packs, self._setups, action)
        return reward

    def take(self, action: int) -> float:
        """Like `step`, for an action that is checked."""
        self._actions.append(action)
        self.status, self.seat, reward, self.legal = self._step(self._single, self._packs, self._setups, action)
        return reward

    def asked_seats(self) -> list[int]:
        """Those who have yet to answer in this step."""
        if not self.version.is_private:
            return [self.seat]
        return [seat for seat, legal in enumerate(self._legal_by_seat.tolist()) if legal > 1 << PASS]

    def observe(self, seat: int) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
        if seat != self.seat or self.status == _UNDEALT:
            self.require_game()
            self._step(self._single, self._packs, self._setups, kernels.SHOW_ALL)
        observation, mask = self.views[seat]
        return observation.copy(), mask.copy()

    def show_every_step_to_all(self) -> None:
        """Then `views` holds each seat's observation and mask, until the next step writes over them."""
        self._single["shows_all"] = True

    def mask(self, seat: int) -> NDArray[np.int8]:
        if seat == self.seat:
            return self.views[seat][1].copy()
        return as_masks(self._legal_by_seat[seat : seat + 1], len(self.version.actions))[0].view(np.int8)

    def require_game(self) -> None:
        if self.status == _UNDEALT:
            raise CastleError(NOT_RESET)

    @property
    def terminated(self) -> bool:
        return self.status in (kernels.WON, kernels.LOST)

    @property
    def truncated(self) -> bool:
        return self.status == kernels.TRUNCATED

    def info(self, seat: int | None = None) -> dict[str, Any]:
        # Whether another seat's action was illegal depends on its hands.
        own = seat is not None and self.version.is_private
        illegal = self._illegal_by_seat[seat or 0] if own else self.illegal_actions
        info = {"illegal_actions": illegal, "is_success": self.status == kernels.WON}
        return info if self._pack is None else info | {"pack": self._pack}

    def fork(self, parent: Match, seed: int | None) -> None:
        """Give this copy of `parent` its own chance."""
        streams = self._single["episode"]["streams"]
        if seed is None:
            parent._clones += 1
            entropy = [int(streams["key"][0]), parent._clones]
        else:
            entropy = [checked_seed(seed)]
        streams["key"] = np.random.SeedSequence(entropy).generate_state(1, np.uint64)
        self._clonings = self._clonings | {len(self._actions): int(streams["key"][0])}  # the parent keeps its own

    def history(self) -> History:
        """The game so far. Each action is played again once, when this is next asked for."""
        from castle_env.render.prompts import History

        self.require_game()
        if not (history := self._extras.history):
            dealt = self.batch.alone(0)
            dealt.deal(*(dealt.episodes[part] for part in ("seed", "index", "number")))
            history = self._extras.history = History(dealt)
        for taken in range(history.actions_taken, len(self._actions)):
            history.add(self._actions[taken], self._clonings.get(taken))
        return history

    def prompt(self, seat: int, history: bool) -> Prompt:
        from castle_env.render.prompts import prompt_of

        self.require_game()
        return prompt_of(self.batch, 0, seat, self.history() if flag("history", history) else None)


def _copy_of(records: Any) -> Any:
    """NumPy's own copy goes field by field."""
    return np.ndarray(records.shape, records.dtype, records.view(np.uint8).copy())


class OneGame(Rendering):
    """The methods that every env over a `Match` has."""

    match: Match
    _rendered_seat: int | None = None  # whose view is shown, where not the whole table

    @property
    def batch(self) -> ObservedBatch:
        return self.match.batch

    @property
    def pool(self) -> Pool:
        """The packs that games are drawn from. `pool.names[number]` names the one that `info["pack"]` numbers."""
        return self.match.settings.pool

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def clone(self, seed: int | None = None) -> Self:
        """Copy the game for planning. The copy draws its own cards and dice, so it tells nothing of the real future.

        Args:
            seed: Makes the copy's luck repeatable. Without one, each clone differs.

        Returns:
            An env of the same kind, at the same position.
        """
        self.match.require_game()
        twin = object.__new__(type(self))
        twin.__dict__ = own_copy(self.__dict__)
        twin.match.fork(self.match, seed)
        return twin

    def position(self) -> Position:
        """The game as it stands, with nothing of its future. A private game's is the open one, with nothing hidden."""
        self.match.require_game()
        return self.batch.positions()[0]

    def render(self) -> Any:
        """Show the table: as text in the render mode `"ansi"`, or as an array of pixels in `"rgb_array"`."""
        return self._rendered(self._scene())

    def _scene(self, observer: int | None = None) -> Scene:
        self.match.require_game()
        from castle_env.render import scene_of

        return scene_of(self.batch, 0, self.match.log, observer=self._rendered_seat if observer is None else observer)

    def close(self) -> None:
        """Close the window, if there is one."""
        self._close_window()
