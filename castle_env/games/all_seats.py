"""The compiled entry points that step every seat of a game at once, and show it to all of them or to some."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from castle_env.compiler.decorators import inlined, kernel, named_for, takes
from castle_env.compiler.records import prefetch
from castle_env.compiler.threads import threaded
from castle_env.engine.actions import PASS
from castle_env.engine.bits import bit, count, lowest, without_lowest
from castle_env.engine.episode import Episode, is_finished
from castle_env.games.kernels import Games, Outcomes, note_ending, show_mask
from castle_env.games.places import Places, estimates_of, fetch_for_rules, pack_of, view_fetcher
from castle_env.games.turn_kernels import turn_kernels
from castle_env.versions import EnvVersion

Array = Any


class SeatsShown(NamedTuple):
    """Which seats of each game are shown it, and where that is written."""

    wanted: Array  # a set of seats for each game
    firsts: Array  # for each game, the row of its first view
    views: Array  # these two have a row for each seat that is wanted
    masks: Array
    states: Array  # a row for each game, or no rows


class AllSeatKernels(NamedTuple):
    """The first two are for `Threads.run`."""

    advance_all: Callable[..., None]
    show_seats: Callable[..., None]
    show_states: Callable[..., None]
    list_asked: Callable[..., int]


@cache
def all_seat_kernels(version: EnvVersion) -> AllSeatKernels:
    """The kernels of one version. Each is compiled when it is first called."""
    observe_seats, observe_state = version.observer.observe_seats, version.observer.observe_state
    legal_for, own_kernel = version.turns.legal_for, named_for(version.name, kernel)
    take_action, deal_next = turn_kernels(version.turns).take_action, turn_kernels(version.turns).deal_next
    fetch_for_views = view_fetcher(version)

    @named_for(version.name, inlined)
    def is_asked(episode: Episode, seat: int) -> bool:
        return legal_for(episode, seat) != bit(PASS)

    @named_for(version.name, threaded)
    @takes(2, "the multi-agent env")
    def advance_all(
        thread: int,
        first: int,
        stop: int,
        games: Games,
        actions: Array,
        deals_again: bool,
        outcomes: Outcomes,
        finished: Array,
    ) -> None:
        """Play the actions of the seats that are asked. A game that is dealt again is first copied to `finished`."""
        setup, log = games.setups[0], games.logs[thread]
        for row in range(first, stop):
            fetch_for_rules(games.packs, games.episodes, row)
            episode = games.episodes[row]
            pack = pack_of(games.packs, episode.game)
            steps, reward, progress = episode.steps, 0.0, 0.0
            for seat in range(0 if is_finished(episode, setup) else episode.game.size):
                if episode.steps == steps and is_asked(episode, seat):
                    reward, progress = take_action(episode, pack, setup, log, actions[row, seat])
            outcomes.rewards[row], outcomes.progress[row] = reward, progress
            note_ending(outcomes, row, episode, setup, True)
            if deals_again and outcomes.ended[row]:
                finished[row] = episode
                deal_next(episode, games.packs, games.setups)

    @named_for(version.name, threaded)
    @takes(3, "every seat's view")
    def show_seats(thread: int, first: int, stop: int, episodes: Array, packs: Places, shown: SeatsShown) -> None:
        for row in range(first, stop):
            fetch_for_views(packs, episodes, row)
            episode = episodes[row]
            pack = pack_of(packs, episode.game)
            estimates = estimates_of(packs, episode.game)
            seats = shown.wanted[row]
            place = shown.firsts[row]
            if len(shown.states):
                prefetch(shown.states[row])
            observe_seats(episode, pack, estimates, seats, shown.views[place : place + count(seats)])
            while seats:
                show_mask(legal_for(episode, lowest(seats)), shown.masks[place])
                seats = without_lowest(seats)
                place += 1
            if len(shown.states):
                observe_state(episode, pack, estimates, shown.states[row])

    @own_kernel
    def show_states(episodes: Array, packs: Places, states: Array) -> None:
        for row in range(len(episodes)):
            prefetch(states[min(row + 1, len(states) - 1)])
            game = episodes[row].game
            observe_state(episodes[row], pack_of(packs, game), estimates_of(packs, game), states[row])

    @own_kernel
    def list_asked(episodes: Array, wanted: Array, firsts: Array, games: Array, seats: Array) -> int:
        """Fill the first two as `SeatsShown` has them, and name each view's game and seat. Returns how many views."""
        place = 0
        for row in range(len(episodes)):
            wanted[row] = 0
            firsts[row] = place
            for seat in range(episodes[row].game.size):
                # Written for every seat and kept for some, since a branch here could not be predicted.
                games[place] = row
                seats[place] = seat
                asked = is_asked(episodes[row], seat)
                wanted[row] |= asked << seat
                place += asked
        return place

    return AllSeatKernels(advance_all, show_seats, show_states, list_asked)
