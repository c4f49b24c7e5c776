"""The open game's turns: one seat at a time, as the engine asks."""

from castle_env.compiler.decorators import inlined
from castle_env.engine.actions import ACTIONS, MEANINGS, PASS
from castle_env.engine.bits import bit
from castle_env.engine.episode import EPISODE, Episode, Setup, deal, play
from castle_env.engine.events import Log
from castle_env.engine.state import PackRecord, asked
from castle_env.turns.interface import Turns


@inlined
def _act(episode: Episode, pack: PackRecord, setup: Setup, log: Log, action: int) -> None:
    play(episode, pack, log, action)


@inlined
def _next_seat(episode: Episode) -> int:
    return asked(episode.game)


@inlined
def _legal_for(episode: Episode, seat: int) -> int:
    return episode.legal if seat == asked(episode.game) else bit(PASS)


OPEN = Turns(
    name="open",
    action_meanings={action: MEANINGS[action] for action in ACTIONS},
    is_private=False,
    episode=EPISODE,
    deal=deal,
    act=_act,
    next_seat=_next_seat,
    legal_for=_legal_for,
)
