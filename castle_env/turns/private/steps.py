"""Signals and simultaneous team decisions. Each decision is then played as the open game's lap, so no rule changes."""

import numpy as np

from castle_env.compiler.decorators import compiled, inlined, shared, takes
from castle_env.engine.actions import ACTIONS, MEANINGS, PASS
from castle_env.engine.bits import bit, count, has, lowest, nth
from castle_env.engine.episode import Episode, Setup, deal, play
from castle_env.engine.events import Event, Log, tell
from castle_env.engine.rules import legal_actions
from castle_env.engine.state import PackRecord, Phase, asked, everyone
from castle_env.engine.streams import below, mix
from castle_env.turns.interface import Turns
from castle_env.turns.private.news import forget, take_note
from castle_env.turns.private.record import MAX_SIGNALS, PRIVATE_EPISODE, PRIVATE_PART, SIGNAL

_SIGNALLED = bit(Phase.TURN) | bit(Phase.REST)
_OF_THE_TEAM = _SIGNALLED | bit(Phase.STEP_FORWARD) | bit(Phase.MEND) | bit(Phase.PAY)
_BLANK = np.zeros(1, PRIVATE_PART)
_NOBODY = -1


@inlined
def next_seat(episode: Episode) -> int:
    return lowest(episode.private.pending) if episode.private.pending else asked(episode.game)


@inlined
def asked_seats(episode: Episode) -> int:
    """Everyone who answers in this step, whether or not they have yet."""
    return episode.private.voters if episode.private.voters else bit(asked(episode.game))


@inlined
def legal_for(episode: Episode, seat: int) -> int:
    private = episode.private
    if has(private.pending, seat):
        return private.offers[seat] if private.signalling else private.offers[seat] | bit(PASS)
    return private.open_legal if not private.voters and seat == asked(episode.game) else bit(PASS)


@compiled
def begin_step(episode: Episode, pack: PackRecord, may_signal: bool) -> None:
    """Say who answers the decision that the game has reached, and how. `open_legal` must be up to date."""
    game, private = episode.game, episode.private
    private.signalling = may_signal and private.symbols > 0 and has(_SIGNALLED, game.phase)
    private.voters = everyone(game) if private.signalling else game.waiting * has(_OF_THE_TEAM, game.phase)
    private.pending, lap = private.voters, game.waiting
    for seat in range(game.size):
        private.offers[seat] = private.answers[seat] = 0
        if private.signalling:
            private.offers[seat] = (bit(private.symbols) - 1) << SIGNAL
        elif has(private.voters, seat):
            game.waiting = bit(seat)
            private.offers[seat] = legal_actions(game, pack) & ~bit(PASS)
    game.waiting = lap
    episode.legal = legal_for(episode, next_seat(episode))


@compiled
def _deal(episode: Episode, pack: PackRecord, setup: Setup) -> None:
    deal(episode, pack, setup)
    episode.private = _BLANK[0]
    episode.private.symbols, episode.private.open_legal = setup.signals, episode.legal
    begin_step(episode, pack, True)


@inlined
def _pick(episode: Episode, among: int) -> int:
    """From a stream of its own, so that a seed deals the same castle and dice as in the open game."""
    episode.private.picks += 1
    return nth(among, below(mix(~episode.streams.key, episode.private.picks), count(among)))


@compiled
def _play(episode: Episode, pack: PackRecord, log: Log, action: int) -> None:
    private = episode.private
    play(episode, pack, log, action)
    private.played[private.played_count], private.open_legal = action, episode.legal
    private.played_count += 1


@inlined
def _settle(episode: Episode, pack: PackRecord, log: Log) -> None:
    game, private = episode.game, episode.private
    volunteers, chosen, action = 0, _NOBODY, PASS
    for seat in range(game.size):
        volunteers |= (private.answers[seat] != PASS) << seat
    if volunteers or game.phase != Phase.REST:
        chosen = _pick(episode, volunteers if volunteers else private.voters)
        action = private.answers[chosen] if volunteers else _pick(episode, private.offers[chosen])
        if count(volunteers) != 1 and count(private.voters) > 1:
            tell(log, Event.PICKED, chosen, 0, volunteers)
    # Where someone must and only one way is left, the engine takes it without asking.
    unasked = bit(chosen) if game.phase != Phase.REST and count(private.offers[chosen]) == 1 else 0
    lap = private.voters
    while lap:
        seat = asked(game)
        lap &= ~bit(seat)
        _play(episode, pack, log, action if seat == chosen else PASS)
        if seat == chosen or lap == unasked:
            break


@shared
@takes(5, "the private game's turns")
def _act(episode: Episode, pack: PackRecord, setup: Setup, log: Log, action: int) -> None:
    game, private, seat = episode.game, episode.private, next_seat(episode)
    private.actions += 1
    private.played_count = 0
    private.answers[seat], private.pending = action, private.pending & ~bit(seat)
    if private.pending:
        episode.legal = legal_for(episode, next_seat(episode))
        return
    steps, told = episode.steps, log.count
    forget(private.news, asked_seats(episode))
    if private.signalling:
        for each in range(game.size):
            private.signals[each] = private.answers[each] - SIGNAL + 1
            tell(log, Event.SIGNALLED, each, private.signals[each], 0)
    elif private.voters:
        _settle(episode, pack, log)
    else:
        _play(episode, pack, log, action)
    episode.steps = steps + 1
    take_note(private.news, game, pack, log, told)
    begin_step(episode, pack, not private.signalling)


_SIGNALS = {f"signal_{n}": f"Show signal {n}. It costs nothing and means nothing." for n in range(1, MAX_SIGNALS + 1)}
PRIVATE = Turns(
    name="private",
    action_meanings={action: MEANINGS[action] for action in ACTIONS[:SIGNAL]} | _SIGNALS,
    is_private=True,
    episode=PRIVATE_EPISODE,
    deal=_deal,
    act=_act,
    next_seat=next_seat,
    legal_for=legal_for,
)
