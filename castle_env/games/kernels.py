"""The compiled entry points that step games and show them to one seat, for each env version."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from castle_env.compiler.decorators import inlined, kernel, named_for, takes
from castle_env.compiler.threads import threaded
from castle_env.engine.bits import lowest, without_lowest
from castle_env.engine.episode import Episode, Setup, is_finished, is_truncated
from castle_env.engine.events import LOG
from castle_env.engine.state import Phase, is_over
from castle_env.games.places import Places, estimates_of, fetch_for_rules, pack_of, view_fetcher
from castle_env.games.turn_kernels import SIT_OUT, turn_kernels
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.versions import EnvVersion

Array = Any
WHOEVER_IS_ASKED = -1

RUNNING, WON, LOST, TRUNCATED = range(4)
DEAL, SHOW_ALL = -1, -2  # in place of a single game's action: start the game that it names; or only show it

# What a batch does with a finished game.
LEAVE_IT, DEAL_NEXT_STEP, DEAL_SAME_STEP = range(3)


class Games(NamedTuple):
    """A batch, as the kernels that step it take it."""

    episodes: Array
    packs: Places  # these two have a record for each pack of the pool
    setups: Array  # they differ only in how a game is dealt
    logs: Array  # one for each thread


class Outcomes(NamedTuple):
    """What a step came to in each game."""

    rewards: Array
    progress: Array
    terminated: Array
    truncated: Array
    ended: Array  # either of those
    success: Array

    @staticmethod
    def empty(games: int) -> "Outcomes":
        """Room for the outcomes of so many games."""
        numbers, flags = np.empty((2, games)), np.empty((4, games), bool)
        return Outcomes(numbers[0], numbers[1], flags[0], flags[1], flags[2], flags[3])


class Shown(NamedTuple):
    """What each game shows to the seat that is asked next."""

    views: Array
    masks: Array
    seats: Array
    illegal_actions: Array  # so far in each game


@inlined
def show_mask(legal: int, mask: Array) -> None:
    for action in range(len(mask)):
        mask[action] = 0
    while legal:
        mask[lowest(legal)] = 1
        legal = without_lowest(legal)


@inlined
def note_ending(outcomes: Outcomes, row: int, episode: Episode, setup: Setup, stepped: bool) -> None:
    """Only the step that ends a game says so."""
    outcomes.terminated[row] = stepped and is_over(episode.game)
    outcomes.truncated[row] = stepped and is_truncated(episode, setup)
    outcomes.ended[row] = stepped and is_finished(episode, setup)
    outcomes.success[row] = stepped and episode.game.phase == Phase.WON


class Kernels(NamedTuple):
    """Those that observe, and so are compiled for each env version."""

    single: np.dtype  # all that one game needs, in one record: each argument of a compiled call costs time
    show_games: Callable[..., None]
    step_single: Callable[..., tuple[int, int, float, int]]
    step_games: Callable[..., None]


@cache
def kernels_of(version: EnvVersion) -> Kernels:
    """The kernels of one version. Each is compiled when it is first called."""
    observe_in, own_kernel, turns = version.observer.observe, named_for(version.name, kernel), version.turns
    next_seat, legal_for = turns.next_seat, turns.legal_for
    take_action, deal, deal_next, *_ = turn_kernels(turns)
    fetch_for_views = view_fetcher(version)

    @named_for(version.name, inlined)
    def observe(episode: Episode, packs: Places, seat: int, view: Any) -> None:
        observe_in(episode, pack_of(packs, episode.game), estimates_of(packs, episode.game), seat, view)

    @own_kernel
    def show_games(episodes: Array, packs: Places, seats: Array, views: Array, masks: Array) -> None:
        """Write each game's observation and mask for a seat. WHOEVER_IS_ASKED is replaced by the seat that is."""
        for row in range(len(episodes)):
            fetch_for_views(packs, episodes, row)
            if not 0 <= seats[row] < episodes[row].game.size:
                seats[row] = next_seat(episodes[row])
            observe(episodes[row], packs, seats[row], views[row])
            show_mask(legal_for(episodes[row], seats[row]), masks[row])

    @own_kernel
    @takes(1, "the env")
    def step_single(singles: Array, packs: Places, setups: Array, action: int) -> tuple[int, int, float, int]:
        """Step one game and show it to the seat asked next, or all. Returns the status, seat, reward and legal set."""
        single = singles[0]
        episode = single.episode
        reward = 0.0
        if action != SHOW_ALL:
            single.log.count = 0
        if action == DEAL:
            deal(episode, packs, setups)
        elif action != SHOW_ALL:
            reward, _ = take_action(episode, pack_of(packs, episode.game), setups[0], single.log, action)
        seat = next_seat(episode)
        for each in range(episode.game.size):
            single.legal[each] = legal_for(episode, each)
            if each == seat or single.shows_all or action == SHOW_ALL:
                observe(episode, packs, each, single.shown[each])
                show_mask(episode.legal if each == seat else single.legal[each], single.masks[each])
        status = TRUNCATED if is_truncated(episode, setups[0]) else RUNNING
        if is_over(episode.game):
            status = WON if episode.game.phase == Phase.WON else LOST
        return status, seat, reward, episode.legal

    @named_for(version.name, inlined)
    def show(episode: Episode, packs: Places, shown: Shown, row: int) -> None:
        shown.seats[row] = seat = next_seat(episode)
        shown.illegal_actions[row] = episode.illegal_actions
        observe(episode, packs, seat, shown.views[row])
        show_mask(episode.legal, shown.masks[row])

    @named_for(version.name, threaded)
    @takes(1, "the vector env")
    def step_games(
        thread: int,
        first: int,
        stop: int,
        games: Games,
        actions: Array,
        when_finished: int,
        outcomes: Outcomes,
        shown: Shown,
        final: Shown,
    ) -> None:
        """Step the games from `first` up to `stop`. One that is dealt again in the same step is shown in `final`."""
        packs, setup, log = games.packs, games.setups[0], games.logs[thread]
        for row in range(first, stop):
            fetch_for_rules(packs, games.episodes, row)
            episode = games.episodes[row]
            reward = progress = 0.0
            finished = is_finished(episode, setup)
            stepped = actions[row] != SIT_OUT and not finished
            redeal = actions[row] != SIT_OUT and finished and when_finished != LEAVE_IT
            if stepped:
                reward, progress = take_action(episode, pack_of(packs, episode.game), setup, log, actions[row])
                if when_finished == DEAL_SAME_STEP and is_finished(episode, setup):
                    show(episode, packs, final, row)
                    redeal = True
            outcomes.rewards[row], outcomes.progress[row] = reward, progress
            note_ending(outcomes, row, episode, setup, stepped)
            if redeal:
                deal_next(episode, packs, games.setups)
        # A loop of its own is faster: the rules and the observation do not compete for the processor's caches.
        for row in range(first, stop):
            fetch_for_views(packs, games.episodes, row)
            show(games.episodes[row], packs, shown, row)

    by_seat: list[Any] = [
        ("shown", version.layout.view, MAX_PLAYERS),
        ("masks", "i1", (MAX_PLAYERS, len(version.actions))),
        ("legal", "i8", MAX_PLAYERS),
    ]
    fields = [("episode", turns.episode), ("log", LOG), *by_seat, ("shows_all", "?")]
    return Kernels(np.dtype(fields, align=True), show_games, step_single, step_games)
