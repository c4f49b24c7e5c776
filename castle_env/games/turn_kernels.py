"""The compiled entry points that deal and play games without showing them, for each way of taking turns."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from castle_env.compiler.decorators import compiled, inlined, kernel, named_for
from castle_env.engine.bits import has, lowest
from castle_env.engine.episode import Episode, Setup, is_finished
from castle_env.engine.events import Log
from castle_env.engine.state import PackRecord, Phase
from castle_env.games.places import Places, drawn_pack, pack_of
from castle_env.packs.encoding import WORD_BITS
from castle_env.turns import Turns

Array = Any
SIT_OUT = np.iinfo(np.int64).min  # in place of an action: leave this game as it is


@inlined
def is_among(legal: int, action: int) -> bool:
    return 0 <= action < WORD_BITS and has(legal, action)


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


class TurnKernels(NamedTuple):
    """Python calls all but the first three, which are parts of other kernels."""

    take_action: Callable[..., tuple[float, float]]
    deal: Callable[..., None]
    deal_next: Callable[..., None]
    deal_games: Callable[..., None]
    advance_games: Callable[..., None]
    find_seats: Callable[..., None]
    find_legal: Callable[..., None]
    find_illegal: Callable[..., bool]


@cache
def turn_kernels(turns: Turns) -> TurnKernels:
    """The kernels for one way of taking turns. Each is compiled when it is first called."""
    deal_in, act, next_seat, legal_for = turns.deal, turns.act, turns.next_seat, turns.legal_for
    own_kernel = named_for(turns.name, kernel)

    @named_for(turns.name, inlined)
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

    @named_for(turns.name, compiled)
    def deal(episode: Episode, packs: Places, setups: Array) -> None:
        """Start the game that the episode names, in the pack that it draws."""
        number = episode.game.pack = drawn_pack(packs, episode)
        deal_in(episode, pack_of(packs, episode.game), setups[number])
        episode.game.pack = number

    @named_for(turns.name, inlined)
    def deal_next(episode: Episode, packs: Places, setups: Array) -> None:
        """Start the next game of the same series."""
        episode.number += 1
        deal(episode, packs, setups)

    @own_kernel
    def deal_games(episodes: Array, packs: Places, setups: Array, wanted: Array, go_on: bool) -> None:
        """Start the games that the wanted rows name; or, with `go_on`, the ones after those."""
        for row in range(len(episodes)):
            if wanted[row] and go_on:
                deal_next(episodes[row], packs, setups)
            elif wanted[row]:
                deal(episodes[row], packs, setups)

    @own_kernel
    def advance_games(episodes: Array, packs: Places, setups: Array, logs: Array, actions: Array, ended: Array) -> None:
        for row in range(len(episodes)):
            ended[row] = False
            if actions[row] != SIT_OUT and not is_finished(episodes[row], setups[0]):
                take_action(episodes[row], pack_of(packs, episodes[row].game), setups[0], logs[0], actions[row])
                ended[row] = is_finished(episodes[row], setups[0])

    @own_kernel
    def find_seats(episodes: Array, seats: Array) -> None:
        for row in range(len(episodes)):
            seats[row] = next_seat(episodes[row])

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

    return TurnKernels(take_action, deal, deal_next, deal_games, advance_games, find_seats, find_legal, find_illegal)
