"""A fight. A round is: rest, roll, change the rolls, strike, revive, mend, and take the enemy's blows.

A roll that its owner cannot change removes its dice at once. Hits cannot be declined and their order makes no
difference, so this is the printed rule, with far fewer distinct positions.
"""

from castle_env.compiler.decorators import compiled, inlined
from castle_env.engine import actions
from castle_env.engine.bits import bit, count, has, lowest, without_lowest
from castle_env.engine.dice import face_on, is_double, trait_of
from castle_env.engine.events import Event, Log, tell
from castle_env.engine.health import heal
from castle_env.engine.items import holds, spend, strength, traits_held
from castle_env.engine.state import Game, PackRecord, Phase, ask, done_with, everyone, hurt_among, is_last
from castle_env.packs.codes import NO_FACE, TRAIT_COUNT, Effect, Who


@inlined
def standing(game: Game) -> int:
    """The traits that the enemy still has."""
    traits = 0
    for trait in range(TRAIT_COUNT):
        traits |= (game.enemy[trait] > 0) << trait
    return traits


@inlined
def attackers(game: Game) -> int:
    return game.fighters & ~game.resting


@compiled
def begin_fight(game: Game, pack: PackRecord, log: Log, fighters: int) -> None:
    fight = pack.steps[game.step]
    game.fighters = fighters
    for trait in range(TRAIT_COUNT):
        game.enemy[trait] = fight.dice[trait]
    game.to_draw = fight.per_player * game.size
    tell(log, Event.ENEMY_APPEARED, game.you, game.step, fighters)
    ask(game, Phase.ENEMY_DIE if game.to_draw else Phase.TRANSMUTE, fighters)


@inlined
def add_enemy_die(game: Game, log: Log, trait: int) -> None:
    game.enemy[trait] += 1
    tell(log, Event.ENEMY_DIE, game.you, trait, 0)
    game.to_draw -= 1
    if game.to_draw == 0:
        game.phase = Phase.TRANSMUTE


@inlined
def transmute_actions(game: Game, pack: PackRecord, seat: int) -> int:
    legal = bit(actions.PASS)
    if holds(game, pack, seat, Effect.TRANSMUTE):
        for number, (old, _) in enumerate(actions.TRANSMUTATIONS):
            if game.enemy[old]:
                legal |= bit(actions.TRANSMUTE + number)
    return legal


@compiled
def transmute(game: Game, pack: PackRecord, log: Log, seat: int, action: int) -> None:
    old, new = actions.TRANSMUTATIONS[action - actions.TRANSMUTE]
    spend(game, pack, log, seat, Effect.TRANSMUTE, 0)
    game.enemy[old] -= 1
    game.enemy[new] += 1
    tell(log, Event.TRANSMUTED, seat, old, new)


@inlined
def begin_round(game: Game, pack: PackRecord) -> None:
    game.resting = game.shielded = 0
    may_rest = pack.steps[game.step].rest and count(game.fighters) > 1
    ask(game, Phase.REST, game.fighters if may_rest else 0)


@inlined
def begin_later_round(game: Game, pack: PackRecord) -> None:
    if pack.steps[game.step].who == Who.CHAMPION:
        game.fighters, game.shielded = everyone(game), 0
        ask(game, Phase.STEP_FORWARD, game.fighters)
    else:
        begin_round(game, pack)


@inlined
def be_champion(game: Game, log: Log, seat: int) -> None:
    game.fighters = bit(seat)
    begin_attack(game, log)


@inlined
def rest(game: Game, log: Log, seat: int) -> None:
    game.resting = bit(seat)
    game.waiting = 0
    tell(log, Event.RESTED, seat, 0, 0)
    heal(game, log, seat, 1)


@inlined
def begin_attack(game: Game, log: Log) -> None:
    tell(log, Event.ROUND_BEGAN, game.you, 0, 0)
    ask(game, Phase.FIGHT_ROLL, attackers(game))


@inlined
def symbols_on(game: Game, pack: PackRecord, seat: int, face: int) -> int:
    return 2 if is_double(face) or holds(game, pack, seat, Effect.ECHO) else 1


@inlined
def _hit(game: Game, pack: PackRecord, trait: int, symbols: int) -> int:
    fallen = min(symbols, game.enemy[trait])
    game.enemy[trait] -= fallen
    if pack.steps[game.step].revive:
        game.to_draw += fallen
    return fallen


@compiled
def _settle(game: Game, pack: PackRecord, log: Log, seat: int, event: Event) -> None:
    """Make a prisoner's roll final."""
    face = game.face[seat]
    game.face[seat], game.chances_taken[seat] = NO_FACE, 0
    tell(log, event, seat, face, _hit(game, pack, trait_of(face), symbols_on(game, pack, seat, face)))
    if is_double(face):
        if pack.steps[game.step].shields:
            game.shielded |= bit(seat)
            tell(log, Event.SHIELDED, seat, 0, 0)
        if holds(game, pack, seat, Effect.MEND):
            game.mending |= bit(seat)


@compiled
def _changes(game: Game, pack: PackRecord, seat: int) -> int:
    """The actions by which a prisoner can change their roll."""
    if not standing(game) and not game.to_draw and not holds(game, pack, seat, Effect.MEND):
        return 0
    chances = traits_held(game, pack, seat, Effect.SECOND_CHANCE) & ~game.chances_taken[seat]
    legal = bit(actions.SECOND_CHANCE) if has(chances, trait_of(game.face[seat])) else 0
    return legal | (bit(actions.REROLL) if holds(game, pack, seat, Effect.REROLL) else 0)


@compiled
def roll(game: Game, pack: PackRecord, log: Log, seat: int, side: int) -> None:
    game.face[seat] = face_on(game, pack, seat, side)
    if _changes(game, pack, seat):
        tell(log, Event.ROLLED, seat, game.face[seat], 0)
    else:
        _settle(game, pack, log, seat, Event.ROLLED_AND_HIT)
    if game.phase == Phase.FIGHT_ROLL and holds(game, pack, seat, Effect.EXTRA_DIE):
        game.phase = Phase.EXTRA_DIE
    else:
        done_with(game, seat)


@inlined
def roll_extra_die(game: Game, pack: PackRecord, log: Log, seat: int, trait: int) -> None:
    tell(log, Event.EXTRA_DIE, seat, trait, _hit(game, pack, trait, 1))
    game.phase = Phase.FIGHT_ROLL
    done_with(game, seat)


@compiled
def begin_rerolls(game: Game, pack: PackRecord, log: Log) -> None:
    """The lap starts over after every change, so that each is made in the light of the last."""
    ask(game, Phase.REROLL, 0)
    for seat in range(game.size):
        if game.face[seat] != NO_FACE:
            if _changes(game, pack, seat):
                game.waiting |= bit(seat)
            else:
                _settle(game, pack, log, seat, Event.KEPT_AND_HIT)


@inlined
def reroll_actions(game: Game, pack: PackRecord, seat: int) -> int:
    changes = _changes(game, pack, seat)
    # A second chance is free, so with nobody left to wait for, it is never worse than passing.
    if has(changes, actions.SECOND_CHANCE) and is_last(game, seat):
        return changes
    return changes | bit(actions.PASS)


@compiled
def change_roll(game: Game, pack: PackRecord, log: Log, seat: int, action: int) -> None:
    if action == actions.REROLL:
        spend(game, pack, log, seat, Effect.REROLL, 0)
        game.face[seat] = NO_FACE
        ask(game, Phase.FIGHT_REROLL, bit(seat))
    else:
        game.chances_taken[seat] |= bit(trait_of(game.face[seat]))
        ask(game, Phase.SECOND_ROLL, bit(seat))


@inlined
def roll_second_chance(game: Game, pack: PackRecord, log: Log, seat: int, side: int) -> None:
    game.new_face = face_on(game, pack, seat, side)
    game.phase = Phase.KEEP
    tell(log, Event.SECOND_CHANCE, seat, game.new_face, 0)


@inlined
def keep_actions(game: Game, seat: int) -> int:
    return bit(actions.PASS) | (bit(actions.KEEP_NEW_FACE) if game.new_face != game.face[seat] else 0)


@inlined
def keep(game: Game, seat: int, action: int) -> None:
    if action == actions.KEEP_NEW_FACE:
        game.face[seat] = game.new_face
    game.new_face = NO_FACE
    done_with(game, seat)


@compiled
def begin_strikes(game: Game, pack: PackRecord, log: Log) -> None:
    ask(game, Phase.STRIKE, 0)
    for seat in range(game.size):
        if game.face[seat] != NO_FACE:
            _settle(game, pack, log, seat, Event.KEPT_AND_HIT)
        if has(attackers(game), seat) and holds(game, pack, seat, Effect.STRIKE):
            game.waiting |= bit(seat)


@inlined
def strike_actions(game: Game, pack: PackRecord, seat: int) -> int:
    return bit(actions.PASS) | (traits_held(game, pack, seat, Effect.STRIKE) & standing(game)) << actions.STRIKE


@compiled
def strike(game: Game, pack: PackRecord, log: Log, seat: int, trait: int) -> None:
    spend(game, pack, log, seat, Effect.STRIKE, trait)
    tell(log, Event.STRUCK, seat, trait, _hit(game, pack, trait, 1))


@inlined
def begin_reviving(game: Game) -> None:
    ask(game, Phase.FALLEN_DIE, bit(game.you) if game.to_draw else 0)


@inlined
def roll_fallen_die(game: Game, pack: PackRecord, log: Log, trait: int) -> None:
    stands = has(pack.steps[game.step].revive, trait)
    game.enemy[trait] += stands
    tell(log, Event.FALLEN_DIE, game.you, trait, stands)
    game.to_draw -= 1
    begin_reviving(game)


@inlined
def begin_mending(game: Game) -> None:
    ask(game, Phase.MEND, hurt_among(game, everyone(game)) if game.mending else 0)


@inlined
def mend_amount(game: Game, pack: PackRecord) -> int:
    return strength(game, pack, lowest(game.mending), Effect.MEND)


@compiled
def mend(game: Game, pack: PackRecord, log: Log, seat: int) -> None:
    tell(log, Event.MENDED, seat, 0, 0)
    heal(game, log, seat, mend_amount(game, pack))
    game.mending = without_lowest(game.mending)
    begin_mending(game)


@compiled
def weakest_among(game: Game, seats: int) -> int:
    least, weakest = game.full_health, 0
    for seat in range(game.size):
        if has(seats, seat) and game.health[seat] <= least:
            weakest = bit(seat) | (weakest if game.health[seat] == least else 0)
            least = game.health[seat]
    return weakest


@inlined
def targets(game: Game, pack: PackRecord) -> int:
    """Whom the enemy would strike at, shields aside."""
    return weakest_among(game, attackers(game)) if pack.steps[game.step].strikes_weakest else attackers(game)


@inlined
def begin_defence(game: Game, pack: PackRecord, log: Log) -> bool:
    """Returns whether the enemy still stands. If not, the fight is cleared away."""
    game.mending = 0
    if standing(game):
        tell(log, Event.AIMED, game.you, game.step, attackers(game))
        ask(game, Phase.BLOW, targets(game, pack) & ~game.shielded)
        return True
    game.fighters = game.resting = game.shielded = 0
    tell(log, Event.ENEMY_FELL, game.you, 0, 0)
    return False
