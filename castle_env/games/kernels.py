"""The compiled entry points that the envs call."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from castle_env.engine.bits import has, lowest, without_lowest
from castle_env.engine.compiling import inlined, kernel, takes
from castle_env.engine.episode import SETUP, Episode, Setup, is_finished, is_truncated
from castle_env.engine.events import LOG, Log
from castle_env.engine.state import PackRecord, Phase, is_over
from castle_env.games.threads import threaded
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.packs.tables import WORD_BITS
from castle_env.versions import EnvVersion

Array = Any
WHOEVER_IS_ASKED = -1

RUNNING, WON, LOST, TRUNCATED = range(4)
DEAL, SHOW_ALL = -1, -2  # in place of a single game's action: start the game that it names; or only show it

# What a batch does with a finished game.
LEAVE_IT, DEAL_NEXT_STEP, DEAL_SAME_STEP = range(3)
# The rows of a batch's `flags` and `numbers`.
TERMINATED_FLAG, TRUNCATED_FLAG, ENDED_FLAG, SUCCESS_FLAG, FLAG_COUNT = range(5)
REWARD, PROGRESS, NUMBER_COUNT = range(3)
SEAT, ILLEGAL_ACTIONS, COUNT_COUNT = range(3)
SIT_OUT = np.iinfo(np.int64).min  # in place of an action: leave this game as it is


@inlined
def is_among(legal: int, action: int) -> bool:
    return 0 <= action < WORD_BITS and has(legal, action)


@inlined
def show_mask(legal: int, mask: Array) -> None:
    for action in range(len(mask)):
        mask[action] = 0
    while legal:
        mask[lowest(legal)] = 1
        legal = without_lowest(legal)


@kernel
def first_illegal(episodes: Array, setups: Array, actions: Array, stepping: Array, action_count: int) -> int:
    """The first row whose number is no action at all; failing that, the first that would play an illegal one; or -1."""
    found = -1
    for row in range(len(episodes)):
        if not is_among(episodes[row].legal, actions[row]):
            if not 0 <= actions[row] < action_count:
                return row
            if found < 0 and stepping[row] and not is_finished(episodes[row], setups[0]):
                found = row
    return found


class Kernels(NamedTuple):
    """Those that take turns or observe, and so are compiled for each env version."""

    single: np.dtype  # all that one game needs, in one record: each argument of a compiled call costs time
    take_action: Callable[..., tuple[float, float]]  # for other kernels
    deal_games: Callable[..., None]
    show_games: Callable[..., None]
    step_single: Callable[..., tuple[int, int, float, int]]
    step_games: Callable[..., None]


def named_for(version: EnvVersion, decorator: Callable[..., Any]) -> Callable[..., Any]:
    """Numba links cached code by its name, so each version's copy of a function needs its own."""

    def decorate(function: Callable[..., Any]) -> Any:
        function.__qualname__ = f"{version.name}.{function.__name__}"
        return decorator(function)

    return decorate


@cache
def kernels_of(version: EnvVersion) -> Kernels:
    observe, own_kernel = version.observer.observe, named_for(version, kernel)
    episode_type, deal, act, next_seat, legal_for = version.turns

    @named_for(version, inlined)
    def take_action(episode: Episode, pack: PackRecord, setup: Setup, log: Log, action: int) -> tuple[float, float]:
        """Returns the reward, and the share of the castle that it cleared."""
        game = episode.game
        if not is_among(episode.legal, action):
            episode.illegal_actions += 1
            action = lowest(episode.legal)
        cleared = game.cleared
        act(episode, pack, setup, log, action)
        progress = (game.cleared - cleared) / game.length if game.cleared > cleared else 0.0
        return (game.phase == Phase.WON) + setup.progress_reward * progress, progress

    @own_kernel
    def deal_games(episodes: Array, packs: Array, setups: Array, wanted: Array) -> None:
        for row in range(len(episodes)):
            if wanted[row]:
                deal(episodes[row], packs[0], setups[0])

    @own_kernel
    def show_games(episodes: Array, packs: Array, estimates: Array, seats: Array, views: Array, masks: Array) -> None:
        """Write each game's observation and mask for a seat. WHOEVER_IS_ASKED is replaced by the seat that is."""
        for row in range(len(episodes)):
            if not 0 <= seats[row] < episodes[row].game.size:
                seats[row] = next_seat(episodes[row])
            observe(episodes[row], packs[0], estimates, seats[row], views[row])
            show_mask(legal_for(episodes[row], seats[row]), masks[row])

    @own_kernel
    @takes(1, "the env")
    def step_single(singles: Array, packs: Array, estimates: Array, action: int) -> tuple[int, int, float, int]:
        """Step one game and show it to the seat asked next, or all. Returns the status, seat, reward and legal set."""
        single = singles[0]
        episode = single.episode
        reward = 0.0
        if action != SHOW_ALL:
            single.log.count = 0
        if action == DEAL:
            deal(episode, packs[0], single.setup)
        elif action != SHOW_ALL:
            reward, _ = take_action(episode, packs[0], single.setup, single.log, action)
        seat = next_seat(episode)
        for each in range(episode.game.size):
            single.legal[each] = legal_for(episode, each)
            if each == seat or single.shows_all or action == SHOW_ALL:
                observe(episode, packs[0], estimates, each, single.shown[each])
                show_mask(episode.legal if each == seat else single.legal[each], single.masks[each])
        status = TRUNCATED if is_truncated(episode, single.setup) else RUNNING
        if is_over(episode.game):
            status = WON if episode.game.phase == Phase.WON else LOST
        return status, seat, reward, episode.legal

    @named_for(version, threaded)
    @takes(1, "the vector env")
    def step_games(
        thread: int,
        first: int,
        stop: int,
        logs: Array,
        episodes: Array,
        packs: Array,
        estimates: Array,
        setups: Array,
        when_finished: int,
        actions: Array,
        views: Array,
        final_views: Array,
        masks: Array,
        flags: Array,
        numbers: Array,
        counts: Array,
    ) -> None:
        """Step the games from `first` up to `stop`."""
        pack, setup, log = packs[0], setups[0], logs[thread]
        for row in range(first, stop):
            episode, game = episodes[row], episodes[row].game
            reward = progress = 0.0
            finished = is_finished(episode, setup)
            stepped = actions[row] != SIT_OUT and not finished
            redeal = actions[row] != SIT_OUT and finished and when_finished != LEAVE_IT
            if stepped:
                reward, progress = take_action(episode, pack, setup, log, actions[row])
                if when_finished == DEAL_SAME_STEP and is_finished(episode, setup):
                    observe(episode, pack, estimates, next_seat(episode), final_views[row])
                    redeal = True
            numbers[REWARD, row], numbers[PROGRESS, row] = reward, progress
            flags[TERMINATED_FLAG, row] = stepped and is_over(game)
            flags[TRUNCATED_FLAG, row] = stepped and is_truncated(episode, setup)
            flags[ENDED_FLAG, row] = stepped and is_finished(episode, setup)
            flags[SUCCESS_FLAG, row] = stepped and game.phase == Phase.WON
            counts[ILLEGAL_ACTIONS, row] = episode.illegal_actions if stepped or not redeal else 0
            if redeal:
                episode.number += 1
                deal(episode, pack, setup)
        # A loop of its own is faster: the rules and the observation do not compete for the processor's caches.
        for row in range(first, stop):
            episode = episodes[row]
            counts[SEAT, row] = seat = next_seat(episode)
            observe(episode, pack, estimates, seat, views[row])
            show_mask(episode.legal, masks[row])

    shown: list[Any] = [
        ("shown", version.layout.view, MAX_PLAYERS),
        ("masks", "i1", (MAX_PLAYERS, len(version.actions))),
    ]
    shown += [("legal", "i8", MAX_PLAYERS), ("shows_all", "?")]
    single = np.dtype([("episode", episode_type), ("setup", SETUP), ("log", LOG), *shown], align=True)
    return Kernels(single, take_action, deal_games, show_games, step_single, step_games)
