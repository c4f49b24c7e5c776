"""The compiled entry points that step and show every seat of a game at once."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from castle_env.engine.actions import PASS
from castle_env.engine.bits import bit
from castle_env.engine.compiling import compiled, takes
from castle_env.engine.episode import Episode, is_finished, is_truncated
from castle_env.engine.state import PackRecord, Phase, is_over
from castle_env.games import kernels
from castle_env.games.kernels import is_among, named_for, show_mask
from castle_env.games.threads import threaded
from castle_env.versions import EnvVersion

Array = Any


class AllSeatKernels(NamedTuple):
    show_states: Callable[..., None]
    show_all: Callable[..., None]
    find_legal: Callable[..., None]
    find_illegal: Callable[..., bool]
    step_all: Callable[..., None]


@cache
def all_seat_kernels(version: EnvVersion) -> AllSeatKernels:
    observe_all, observe_state = version.observer.observe_all, version.observer.observe_state
    _, deal, _, _, legal_for = version.turns
    take_action, own_kernel = kernels.kernels_of(version).take_action, named_for(version, kernels.kernel)

    @named_for(version, compiled)
    def show(episode: Episode, pack: PackRecord, estimates: Array, views: Array, masks: Array, state: Any) -> None:
        observe_all(episode, pack, estimates, views)
        observe_state(episode, pack, estimates, state)
        for seat in range(len(views)):
            show_mask(legal_for(episode, seat), masks[seat])

    @own_kernel
    def show_states(episodes: Array, packs: Array, estimates: Array, states: Array) -> None:
        for row in range(len(episodes)):
            observe_state(episodes[row], packs[0], estimates, states[row])

    @own_kernel
    @takes(2, "every seat's view")
    def show_all(episodes: Array, packs: Array, estimates: Array, views: Array, masks: Array, states: Array) -> None:
        for row in range(len(episodes)):
            show(episodes[row], packs[0], estimates, views[row], masks[row], states[row])

    @own_kernel
    def find_legal(episodes: Array, legal: Array) -> None:
        for row in range(len(episodes)):
            for seat in range(legal.shape[1]):
                legal[row, seat] = legal_for(episodes[row], seat)

    @own_kernel
    def find_illegal(episodes: Array, actions: Array, illegal: Array) -> bool:
        found = False
        for row in range(len(episodes)):
            for seat in range(actions.shape[1]):
                illegal[row, seat] = not is_among(legal_for(episodes[row], seat), actions[row, seat])
                found |= illegal[row, seat]
        return found

    @named_for(version, threaded)
    @takes(4, "the multi-agent env")
    def step_all(
        thread: int,
        first: int,
        stop: int,
        logs: Array,
        episodes: Array,
        packs: Array,
        estimates: Array,
        setups: Array,
        actions: Array,
        views: Array,
        masks: Array,
        states: Array,
        finished: Array,
        flags: Array,
        numbers: Array,
    ) -> None:
        """Step the games from `first` up to `stop`. One that ends is copied to `finished`, and dealt again."""
        pack, setup = packs[0], setups[0]
        for row in range(first, stop):
            episode, game = episodes[row], episodes[row].game
            steps, reward, progress = episode.steps, 0.0, 0.0
            for seat in range(game.size):
                if episode.steps == steps and legal_for(episode, seat) != bit(PASS):
                    reward, progress = take_action(episode, pack, setup, logs[thread], actions[row, seat])
            numbers[kernels.REWARD, row], numbers[kernels.PROGRESS, row] = reward, progress
            flags[kernels.TERMINATED_FLAG, row] = is_over(game)
            flags[kernels.TRUNCATED_FLAG, row] = is_truncated(episode, setup)
            flags[kernels.ENDED_FLAG, row] = is_finished(episode, setup)
            flags[kernels.SUCCESS_FLAG, row] = game.phase == Phase.WON
            if is_finished(episode, setup):
                finished[row] = episode
                episode.number += 1
                deal(episode, pack, setup)
        for row in range(first, stop):
            show(episodes[row], pack, estimates, views[row], masks[row], states[row])

    return AllSeatKernels(show_states, show_all, find_legal, find_illegal, step_all)
