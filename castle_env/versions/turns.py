"""How an env version's seats take turns, and the open game's way: one seat at a time, as the engine asks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from castle_env.engine.actions import PASS
from castle_env.engine.bits import bit
from castle_env.engine.compiling import inlined
from castle_env.engine.episode import EPISODE, Episode, Setup, deal, play
from castle_env.engine.events import Log
from castle_env.engine.state import PackRecord, asked


class Turns(NamedTuple):
    """All compiled. Where several seats answer in one step, they act in seat order, and the last one ends the step."""

    episode: np.dtype  # has EPISODE's fields
    deal: Callable[..., None]  # (episode, pack, setup)
    act: Callable[..., None]  # (episode, pack, setup, log, action), for the next seat, whose actions are in `legal`
    next_seat: Callable[..., int]  # (episode)
    legal_for: Callable[
        ..., int
    ]  # (episode, seat): a set of actions, which is `pass` alone for a seat that is not asked


@inlined
def _act(episode: Episode, pack: PackRecord, setup: Setup, log: Log, action: int) -> None:
    play(episode, pack, log, action)


@inlined
def _next_seat(episode: Episode) -> int:
    return asked(episode.game)


@inlined
def _legal_for(episode: Episode, seat: int) -> int:
    return episode.legal if seat == asked(episode.game) else bit(PASS)


ONE_AT_A_TIME = Turns(EPISODE, deal, _act, _next_seat, _legal_for)
