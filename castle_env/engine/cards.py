"""Turning a card and carrying out its steps."""

from castle_env.compiler.decorators import compiled, inlined
from castle_env.engine import actions, tally
from castle_env.engine.bits import bit, deck_size, draw, has, nth_slot, remove_slot
from castle_env.engine.events import Event, Log, tell
from castle_env.engine.fight import begin_fight
from castle_env.engine.health import heal
from castle_env.engine.items import holders
from castle_env.engine.state import Game, PackRecord, Phase, Row, ask, everyone, go_to, hurt_among
from castle_env.engine.trade import begin_draw, begin_trade
from castle_env.engine.trials import next_roller
from castle_env.packs.codes import BETWEEN_CARDS, NO_CARD, Kind, Who


@inlined
def is_start(pack: PackRecord, depth: int) -> bool:
    return depth == 0 and pack.start != NO_CARD


@inlined
def is_boss(game: Game, depth: int) -> bool:
    return depth == game.length - 1


@inlined
def chapters_in_deck(game: Game, pack: PackRecord) -> int:
    """How many slots the chapter deck starts with. In a fixed order, those are only the ones that are dealt."""
    dealt = game.length - 1 - (pack.start != NO_CARD)
    return pack.chapter_count if pack.shuffle and dealt else dealt


@inlined
def possible_cards(game: Game, pack: PackRecord) -> int:
    """How many cards, copies counted, the one being turned could be."""
    if is_boss(game, game.cleared):
        return pack.boss_count
    return deck_size(game.chapter_deck) if pack.shuffle and not is_start(pack, game.cleared) else 1


@compiled
def reveal(game: Game, pack: PackRecord, log: Log, place: int) -> None:
    if is_start(pack, game.cleared):
        card = pack.start
    elif is_boss(game, game.cleared):
        card = pack.boss_slots[place]
    elif pack.shuffle:
        card = draw(game.chapter_deck, pack.chapter_slots, place)
    else:
        slot = nth_slot(game.chapter_deck, 0)
        remove_slot(game.chapter_deck, slot)
        card = pack.chapter_slots[slot]
    if is_boss(game, game.cleared + 1):
        for word in range(len(game.chapter_deck)):
            game.chapter_deck[word] = 0  # the chapters that were not dealt no longer matter
    tell(log, Event.TURNED, game.you, card, 0)
    go_to(game, pack.cards[card].first_step)


@inlined
def seats_named(game: Game, step: Row) -> int:
    """Whom a step is aimed at. For `chosen`, those who could be."""
    if step.who == Who.YOU or step.who == Who.CHAMPION:
        return bit(game.you)
    if step.who == Who.OTHERS:
        return everyone(game) & ~bit(game.you)
    if step.who == Who.ROLLER:
        return bit(game.roller[step.level - 1])
    return everyone(game) & ~(game.tally_rollers if step.who == Who.BYSTANDERS else 0)


@compiled
def begin_step(game: Game, pack: PackRecord, log: Log) -> int:
    """Start the current row. Returns the seats to carry it out on, if that is still to do."""
    step = pack.steps[game.step]
    if step.kind == Kind.END:
        clear_card(game, pack, log)
        if game.phase != Phase.WON:
            begin_trade(game)
    elif step.kind == Kind.BRANCH:
        ask(game, Phase.PAY, holders(game) if step.pay else 0)
    elif step.kind == Kind.NEXT_ROLLER:
        game.step = step.next
        next_roller(game, pack, log, game.to_roll[step.level])
    elif step.kind == Kind.TALLY_FOOT:
        game.step = step.next
        tally.carry_on(game, pack, log)
    elif step.kind == Kind.CHOICE:
        ask(game, Phase.CHOOSE, bit(game.you))
    elif step.kind == Kind.DRAW:
        draw_items(game, pack)
    else:
        seats = seats_named(game, step)
        if step.kind == Kind.HEAL:
            if step.who != Who.CHOSEN:
                tell(log, Event.AIMED, game.you, game.step, seats)
            seats = hurt_among(game, seats)
        if seats == 0:
            go_to(game, step.next)
        elif step.who == Who.CHOSEN:
            ask(game, Phase.STEP_FORWARD, seats)
        else:
            return seats
    return 0


@compiled
def carry_out(game: Game, pack: PackRecord, log: Log, seats: int) -> None:
    step = pack.steps[game.step]
    if step.kind == Kind.FIGHT:
        begin_fight(game, pack, log, seats)
    elif step.kind == Kind.TEST:
        next_roller(game, pack, log, seats)
    elif step.kind == Kind.TALLY:
        tally.begin_tally(game, pack, log, seats)
    elif step.kind == Kind.DAMAGE:
        tell(log, Event.AIMED, game.you, game.step, seats)
        ask(game, Phase.BLOW, seats)
    elif step.kind == Kind.DISCARD:
        ask(game, Phase.DISCARD, seats)
    else:
        for seat in range(game.size):
            if has(seats, seat):
                heal(game, log, seat, step.amount)
        go_to(game, step.next)


@inlined
def option_actions(game: Game, pack: PackRecord) -> int:
    choice = pack.steps[game.step]
    legal = 0
    for option in range(choice.branch_count):
        if not pack.steps[choice.branches[option]].pay or holders(game):
            legal |= bit(actions.OPTION + option)
    return legal


@inlined
def choose(game: Game, pack: PackRecord, log: Log, option: int) -> None:
    go_to(game, pack.steps[game.step].branches[option])
    tell(log, Event.CHOSE, game.you, game.step, option)


@compiled
def draw_items(game: Game, pack: PackRecord) -> None:
    """A draw step, or a fight's loot."""
    step = pack.steps[game.step]
    escaped = is_boss(game, game.cleared) and pack.steps[step.next].kind == Kind.END
    if escaped or not begin_draw(game, step.draw):
        go_to(game, step.next)


@compiled
def end_trade(game: Game, pack: PackRecord, log: Log) -> None:
    following = pack.steps[game.step].next
    if pack.steps[following].kind != Kind.END:
        go_to(game, following)
        return
    if game.step != BETWEEN_CARDS:
        clear_card(game, pack, log)  # this trade also serves as the one between cards
    ask(game, Phase.TURN, everyone(game))


@compiled
def clear_card(game: Game, pack: PackRecord, log: Log) -> None:
    tell(log, Event.CLEARED, game.you, pack.steps[game.step].card, 0)
    game.cleared += 1
    if game.cleared == game.length:
        ask(game, Phase.WON, 0)
        tell(log, Event.WON, game.you, 0, 0)
    else:
        game.step = BETWEEN_CARDS
