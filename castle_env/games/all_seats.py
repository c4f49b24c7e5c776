"""The compiled entry points that step and show every seat of a game at once."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from castle_env.compiler.decorators import compiled, inlined, kernel, takes
from castle_env.compiler.threads import threaded
from castle_env.engine.actions import PASS
from castle_env.engine.bits import bit
from castle_env.engine.episode import Episode, is_finished
from castle_env.engine.state import PackRecord
from castle_env.games.kernels import Games, Outcomes, note_ending, show_mask
from castle_env.games.turn_kernels import named_for, turn_kernels
from castle_env.versions import EnvVersion

Array = Any


class AllShown(NamedTuple):
    """What each game shows: a view and a mask for each seat, and the global state."""

    views: Array
    masks: Array
    states: Array


class AllSeatKernels(NamedTuple):
    """Python calls all but the first, which is a part of other kernels."""

    play_step: Callable[..., None]
    show_states: Callable[..., None]
    show_all: Callable[..., None]
    step_all: Callable[..., None]


@cache
def all_seat_kernels(version: EnvVersion) -> AllSeatKernels:
    """The kernels of one version. Each is compiled when it is first called."""
    observe_all, observe_state = version.observer.observe_all, version.observer.observe_state
    legal_for, own_kernel = version.turns.legal_for, named_for(version.name, kernel)
    take_action, deal_next = turn_kernels(version.turns).take_action, turn_kernels(version.turns).deal_next

    @named_for(version.name, compiled)
    def show(episode: Episode, pack: PackRecord, estimates: Array, views: Array, masks: Array, state: Any) -> None:
        observe_all(episode, pack, estimates, views)
        observe_state(episode, pack, estimates, state)
        for seat in range(len(views)):
            show_mask(legal_for(episode, seat), masks[seat])

    @named_for(version.name, inlined)
    def play_step(games: Games, thread: int, row: int, actions: Array, outcomes: Outcomes) -> None:
        """Play the actions of those seats of one game that are asked."""
        episode, pack, setup = games.episodes[row], games.packs[0], games.setups[0]
        steps, reward, progress = episode.steps, 0.0, 0.0
        for seat in range(episode.game.size):
            if episode.steps == steps and legal_for(episode, seat) != bit(PASS):
                reward, progress = take_action(episode, pack, setup, games.logs[thread], actions[row, seat])
        outcomes.rewards[row], outcomes.progress[row] = reward, progress
        note_ending(outcomes, row, episode, setup, True)

    @own_kernel
    def show_states(episodes: Array, packs: Array, estimates: Array, states: Array) -> None:
        for row in range(len(episodes)):
            observe_state(episodes[row], packs[0], estimates, states[row])

    @own_kernel
    @takes(2, "every seat's view")
    def show_all(episodes: Array, packs: Array, estimates: Array, views: Array, masks: Array, states: Array) -> None:
        for row in range(len(episodes)):
            show(episodes[row], packs[0], estimates, views[row], masks[row], states[row])

    @named_for(version.name, threaded)
    @takes(4, "the multi-agent env")
    def step_all(
        thread: int,
        first: int,
        stop: int,
        games: Games,
        actions: Array,
        outcomes: Outcomes,
        shown: AllShown,
        finished: Array,
    ) -> None:
        """Step the games from `first` up to `stop`. One that ends is copied to `finished`, and dealt again."""
        pack, setup = games.packs[0], games.setups[0]
        for row in range(first, stop):
            episode = games.episodes[row]
            play_step(games, thread, row, actions, outcomes)
            if is_finished(episode, setup):
                finished[row] = episode
                deal_next(episode, pack, setup)
        for row in range(first, stop):
            show(games.episodes[row], pack, games.estimates, shown.views[row], shown.masks[row], shown.states[row])

    return AllSeatKernels(play_step, show_states, show_all, step_all)
