"""Shows each seat its games in an array of its own, which the caller owns.

JAX wants an array for each agent, in buffers that it made. Writing straight into them saves two copies of every view.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from castle_env.compiler.decorators import named_for, takes
from castle_env.compiler.threads import threaded
from castle_env.compiler.vectors import copy
from castle_env.engine.bits import bit
from castle_env.games.kernels import Games
from castle_env.games.places import estimates_of, pack_of
from castle_env.versions import EnvVersion

Array = Any


@cache
def apart_kernel(version: EnvVersion) -> Callable[..., None]:
    """One version's kernel, for `Threads.run`. It is compiled when it is first called."""
    observe_seats, observe_state = version.observer.observe_seats, version.observer.observe_state

    @named_for(version.name, threaded)
    @takes(2, "the JAX env's views")
    def show_apart(
        thread: int, first: int, stop: int, games: Games, drafts: Array, views: tuple[Array, ...], states: Array
    ) -> None:
        """An observer writes a game's views side by side, so each thread has a row of `drafts` for that."""
        draft = drafts[thread]
        for row in range(first, stop):
            episode = games.episodes[row]
            pack = pack_of(games.packs, episode.game)
            estimates = estimates_of(games.packs, episode.game)
            observe_seats(episode, pack, estimates, bit(len(draft)) - 1, draft)
            for seat in range(len(draft)):
                copy(views[seat][row].values, draft[seat].values)
            if len(states):
                observe_state(episode, pack, estimates, states[row])

    return show_apart
