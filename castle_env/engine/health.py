"""Healing, eating, and blows."""

from castle_env.compiler.decorators import compiled, inlined
from castle_env.engine import actions
from castle_env.engine.bits import bit
from castle_env.engine.events import Event, Log, tell
from castle_env.engine.items import distinct_hands, holds, remove, spend, strength
from castle_env.engine.state import Game, PackRecord, Phase, done_with, is_hurt
from castle_env.packs.codes import Effect


@compiled
def heal(game: Game, log: Log, seat: int, amount: int) -> None:
    gained = min(amount, game.full_health - game.health[seat])
    game.health[seat] += gained
    if gained:
        tell(log, Event.HEALED, seat, 0, gained)


@inlined
def is_worth_eating(game: Game, pack: PackRecord, seat: int, item: int) -> bool:
    return pack.items[item].effect == Effect.HEAL and is_hurt(game, seat)


@inlined
def eating_actions(game: Game, pack: PackRecord, seat: int) -> int:
    legal = 0
    for hand in range(distinct_hands(game, seat)):
        if is_worth_eating(game, pack, seat, game.hands[seat, hand]):
            legal |= bit(actions.EAT + hand)
    return legal


@compiled
def eat(game: Game, pack: PackRecord, log: Log, seat: int, item: int) -> None:
    tell(log, Event.SPENT, seat, item, 0)
    heal(game, log, seat, pack.items[item].amount)


@inlined
def blow_to(game: Game, pack: PackRecord, seat: int) -> int:
    """What the current fight, damage or penalty takes from a prisoner. Armour lessens it, but never below 1."""
    return max(1, pack.steps[game.step].amount - strength(game, pack, seat, Effect.ARMOUR))


@inlined
def blow_actions(game: Game, pack: PackRecord, seat: int) -> int:
    ward = bit(actions.WARD) if holds(game, pack, seat, Effect.WARD) else 0
    return bit(actions.PASS) | ward | eating_actions(game, pack, seat)


@compiled
def take_blow(game: Game, pack: PackRecord, log: Log, seat: int) -> None:
    blow = blow_to(game, pack, seat)
    game.health[seat] = max(0, game.health[seat] - blow)
    tell(log, Event.HURT, seat, 0, blow)
    if game.health[seat] == 0:
        game.phase = Phase.LOST
        game.waiting = 0
        tell(log, Event.LOST, seat, 0, 0)
    done_with(game, seat)


@compiled
def meet_blow(game: Game, pack: PackRecord, log: Log, seat: int, action: int) -> None:
    if action == actions.WARD:
        spend(game, pack, log, seat, Effect.WARD, 0)
        done_with(game, seat)
    elif action == actions.PASS:
        take_blow(game, pack, log, seat)
    else:
        eat(game, pack, log, seat, remove(game.hands[seat], action - actions.EAT))
