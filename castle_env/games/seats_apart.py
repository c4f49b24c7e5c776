"""Steps every seat of a batch, and shows each seat its games in an array of its own, which the caller owns.

JAX wants an array for each agent, in buffers that it made. Writing straight into them saves two copies of every view.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from castle_env.compiler.decorators import takes
from castle_env.compiler.threads import threaded
from castle_env.compiler.vectors import copy
from castle_env.engine.episode import is_finished
from castle_env.games.all_seats import all_seat_kernels
from castle_env.games.kernels import Games, Outcomes, note_ending
from castle_env.games.turn_kernels import named_for, turn_kernels
from castle_env.versions import EnvVersion

Array = Any


class ApartKernels(NamedTuple):
    """Both are for `Threads.run`."""

    advance_all: Callable[..., None]
    show_apart: Callable[..., None]


@cache
def apart_kernels(version: EnvVersion) -> ApartKernels:
    """The kernels of one version. Each is compiled when it is first called."""
    observe_all, observe_state = version.observer.observe_all, version.observer.observe_state
    play_step, deal_next = all_seat_kernels(version).play_step, turn_kernels(version.turns).deal_next

    @named_for(version.name, threaded)
    @takes(2, "the JAX env's step")
    def advance_all(
        thread: int, first: int, stop: int, games: Games, actions: Array, deals_again: bool, outcomes: Outcomes
    ) -> None:
        setup = games.setups[0]
        for row in range(first, stop):
            episode = games.episodes[row]
            if is_finished(episode, setup):
                outcomes.rewards[row] = outcomes.progress[row] = 0.0
                note_ending(outcomes, row, episode, setup, True)
            else:
                play_step(games, thread, row, actions, outcomes)
            if deals_again and outcomes.ended[row]:
                deal_next(episode, games.packs[0], setup)

    @named_for(version.name, threaded)
    @takes(2, "the JAX env's views")
    def show_apart(
        thread: int, first: int, stop: int, games: Games, drafts: Array, views: tuple[Array, ...], states: Array
    ) -> None:
        """An observer writes a game's views side by side, so each thread has a row of `drafts` for that."""
        pack, draft = games.packs[0], drafts[thread]
        for row in range(first, stop):
            observe_all(games.episodes[row], pack, games.estimates, draft)
            for seat in range(len(draft)):
                copy(views[seat][row].values, draft[seat].values)
            if len(states):
                observe_state(games.episodes[row], pack, games.estimates, states[row])

    return ApartKernels(advance_all, show_apart)
