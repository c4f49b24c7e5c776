"""What a seat sees, written into the layout that `layout.py` declares."""

from typing import Any

import numpy as np

from castle_env.compiler.decorators import compiled, inlined, shared, takes
from castle_env.compiler.records import fetch, fetch_start, rows_at
from castle_env.compiler.vectors import LANES, add, copy, local_copy, scale, subtract
from castle_env.engine.bits import count, deck_size, first_slots, has, lowest, nth, nth_slot, without_lowest
from castle_env.engine.cards import chapters_in_deck, is_boss, is_start, seats_named
from castle_env.engine.dice import ANY_DOUBLE, is_double, trait_of
from castle_env.engine.episode import Episode
from castle_env.engine.fight import mend_amount, standing, symbols_on, targets
from castle_env.engine.health import blow_to
from castle_env.engine.state import (
    HANDS,
    INBOX_SIZE,
    Game,
    PackRecord,
    Phase,
    Row,
    asked,
    everyone,
    is_decision,
    is_tallying,
    is_trading,
    seat_after,
)
from castle_env.engine.tally import symbols_for, target_of
from castle_env.engine.trade import offered
from castle_env.packs.codes import BETWEEN_CARDS, NEEDS, NO_FACE, NO_ITEM, TRAIT_COUNT, Kind, Who
from castle_env.packs.encoding import WORD_BITS
from castle_env.packs.limits import MAX_DRAW
from castle_env.versions.v0.estimates import (
    GRAIN,
    Estimates,
    branch_of,
    card_of,
    character_of,
    item_of,
    step_of,
    sum_before,
)
from castle_env.versions.v0.layout import HIGHS, OBSERVATION_SIZE, SCALES
from castle_env.versions.v0.outlook import SHOWN, STAKES, TOLL, USUAL_SYMBOLS
from castle_env.versions.v0.vocabulary import NOT_SHOWN, PLACE_OF_KIND, PLACE_OF_PHASE, ShownStep

View = Any  # layout.VIEW

_NEED_COUNT = len(NEEDS)


@inlined
def observe(episode: Episode, pack: PackRecord, estimates: Estimates, seat: int, view: View) -> None:
    """Write a seat's observation."""
    look(episode.game, pack, estimates, seat, view)
    scale(view.values, view.values, SCALES, HIGHS)


@inlined
def observe_seats(episode: Episode, pack: PackRecord, estimates: Estimates, seats: int, views: Any) -> None:
    for place in range(len(views)):
        observe(episode, pack, estimates, nth(seats, place), views[place])


@inlined
def fetch_estimates(game: Game, pack: PackRecord, estimates: Estimates) -> None:
    """Start fetching most of what `look` will read. Of the chapters turned, those in the deck's first word."""
    slots = chapters_in_deck(game, pack)
    step = pack.steps[game.step]
    for place in range(step.branch_count):
        fetch(step_of(estimates, game.size, step.branches[place]))
    fetch_start(rows_at(estimates[0].item_groups))
    fetch(step_of(estimates, game.size, game.step))
    fetch(sum_before(estimates, game.size, slots))
    fetch(card_of(estimates, game.size, pack.boss_slots[0]))
    fetch(item_of(estimates, NO_ITEM))
    for seat in range(game.size):
        fetch(character_of(estimates, game.character[seat]))
        for hand in range(HANDS):
            fetch(item_of(estimates, game.hands[seat, hand]))
    turned = first_slots(slots, 0) & ~game.chapter_deck[0]
    while turned:
        fetch(card_of(estimates, game.size, pack.chapter_slots[lowest(turned)]))
        turned = without_lowest(turned)


@shared
@takes(4, "the observation")
def look(game: Game, pack: PackRecord, estimates: Estimates, seat: int, view: View) -> None:
    """Write what a seat sees, in plain units."""
    values = view.values
    for place in range(OBSERVATION_SIZE):
        values[place] = 0
    _show_items_left(game, estimates, view)
    show_cards_ahead(game, pack, estimates, view)
    need = show_step(game, pack, estimates, view)
    if game.phase == Phase.MEND:
        view.amount = mend_amount(game, pack)
    if game.attempts:
        view.attempts = game.attempts
    if game.new_face != NO_FACE:
        show_face(game.new_face, view.new_roll)
    _show_seats(game, pack, estimates, seat, need, view)
    for hand in range(HANDS):
        copy(view.hands[hand].values, item_of(estimates, game.hands[seat, hand]).values)
    copy(view.offered.values, item_of(estimates, offered(game, seat)).values)


@inlined
def _show_items_left(game: Game, estimates: Estimates, view: View) -> None:
    groups = rows_at(estimates[0].item_groups)
    for group in range(len(view.items_left)):
        left = 0
        for word in range(len(groups)):
            left += count(game.item_deck[word] & groups[word].slots[group])
        view.items_left[group] = left


@inlined
def show_cards_ahead(game: Game, pack: PackRecord, estimates: Estimates, view: View) -> None:
    view.cards_left, view.full_health = game.length - game.cleared, game.full_health
    view.last_card = is_boss(game, game.cleared)
    depth = game.cleared + (game.step != BETWEEN_CARDS)
    if depth >= game.length:
        return
    size, grain = game.size, np.float32(GRAIN)
    chapters, slots = game.length - 1 - depth - is_start(pack, depth), chapters_in_deck(game, pack)
    # The whole deck less the cards turned, so that observing a large pack costs no more than a small one.
    sums = local_copy(sum_before(estimates, size, slots).values, LANES)
    for word in range((slots + WORD_BITS - 1) // WORD_BITS if chapters else 0):
        turned = first_slots(slots, word) & ~game.chapter_deck[word]
        while turned:
            card = card_of(estimates, size, pack.chapter_slots[word * WORD_BITS + lowest(turned)])
            subtract(sums, sums, card.values)
            turned = without_lowest(turned)
    mean = grain / np.float32(max(deck_size(game.chapter_deck), 1))
    boss = card_of(estimates, size, pack.boss_slots[0]).values
    view.toll_ahead = max(chapters * mean * sums[TOLL] + grain * boss[TOLL], 0) / game.size
    if is_start(pack, depth):
        _show_next_card(card_of(estimates, size, pack.start).values, grain, view)
    elif is_boss(game, depth):
        _show_next_card(boss, grain, view)
    elif pack.shuffle:
        _show_next_card(sums, mean, view)
    else:
        _show_next_card(
            card_of(estimates, size, pack.chapter_slots[nth_slot(game.chapter_deck, 0)]).values, grain, view
        )


@inlined
def _show_next_card(outlook: Any, weight: Any, view: View) -> None:
    for column in range(SHOWN):
        view.next_card.values[column] = np.float32(outlook[column]) * weight
    for trait in range(TRAIT_COUNT):
        view.stakes[trait] = np.float32(outlook[STAKES + trait]) * weight


@inlined
def show_step(game: Game, pack: PackRecord, estimates: Estimates, view: View) -> int:
    """What lies open on the table. Returns what a roll must show to do any good now, or 0 if nothing is rolled for."""
    step = pack.steps[game.step]
    if is_decision(game):
        view.decision[PLACE_OF_PHASE[game.phase]] = 1
    if game.phase == Phase.SHARE:
        for place in range(MAX_DRAW):
            view.to_share += game.drawn[place] != NO_ITEM
    copy(view.later.values, step_of(estimates, game.size, game.step).later)
    if step.kind == Kind.BRANCH or step.branch_count:
        _show_branches(game, pack, estimates, view)
    if PLACE_OF_KIND[step.kind] == NOT_SHOWN or is_trading(game) or game.phase == Phase.DRAW_ITEM:
        return 0
    view.step[PLACE_OF_KIND[step.kind]] = 1
    view.amount = step.amount
    if step.kind == Kind.TEST or step.kind == Kind.TALLY:
        view.attempts = step.attempts
        for need in range(_NEED_COUNT):
            view.need[need] = has(step.need, need)
        if step.kind == Kind.TALLY:
            _show_tally(game, step, view)
    elif step.kind == Kind.FIGHT:
        view.may_rest, view.shields, view.loot = step.rest, step.shields, step.draw
        for trait in range(TRAIT_COUNT):
            view.enemy[trait] = view.enemy_after[trait] = game.enemy[trait] if game.fighters else step.dice[trait]
    return standing(game) if game.fighters else step.need


@inlined
def _show_tally(game: Game, tally: Row, view: View) -> None:
    missing = game.tally_missing if game.tally_rollers else target_of(game, tally)
    view.enemy[lowest(tally.need)] = view.enemy_after[lowest(tally.need)] = missing
    if game.tally_rollers:
        view.attempts = game.tally_attempts


@compiled
def _show_branches(game: Game, pack: PackRecord, estimates: Estimates, view: View) -> None:
    step = pack.steps[game.step]
    for place in range(max(step.branch_count, 1)):
        row = step.branches[place] if step.branch_count else game.step  # while paying: the option that was picked
        branch = branch_of(estimates, game.size, row)
        trial = branch.trial
        odds = _odds_in(game, estimates, pack.steps[trial]) if trial else 0.0
        view.branch_odds[place] = odds
        weight = _slowness_in(game, estimates, pack.steps[trial]) if pack.steps[trial].kind == Kind.FIGHT else odds
        for column in range(SHOWN):
            view.branches[place].values[column] = max(0.0, branch.base[column] + weight * branch.swing[column])


@inlined
def _odds_in(game: Game, estimates: Estimates, trial: Row) -> float:
    """The best prisoner's chance where the team picks one, and otherwise the mean chance."""
    seats = seats_named(game, trial)
    best = total = 0.0
    for seat in range(game.size):
        if has(seats, seat):
            miss = 1.0
            for _ in range(max(trial.attempts, 1)):
                miss *= 1 - character_of(estimates, game.character[seat]).odds[trial.need]
            best, total = max(best, 1 - miss), total + 1 - miss
    return best if trial.who == Who.CHOSEN else total / max(count(seats), 1)


@inlined
def _slowness_in(game: Game, estimates: Estimates, fight: Row) -> float:
    """How long these prisoners' dice need for a fight, where average dice need 1."""
    seats = seats_named(game, fight)
    slowness = dice = float(fight.per_player * game.size)
    for trait in range(TRAIT_COUNT):
        best = total = 0.0
        for seat in range(game.size):
            if has(seats, seat):
                symbols = character_of(estimates, game.character[seat]).symbols[trait]
                best, total = max(best, symbols), total + symbols
        pace = best if fight.who == Who.CHOSEN else total / max(count(seats), 1)
        slowness, dice = slowness + fight.dice[trait] * USUAL_SYMBOLS / max(pace, 0.1), dice + fight.dice[trait]
    return slowness / dice


@inlined
def show_face(face: int, traits: Any) -> None:
    traits[trait_of(face)] = 1 + is_double(face)


@inlined
def _in_danger(game: Game, pack: PackRecord) -> int:
    """The seats whose `blow` shows. Only a champion's fight, or one that picks on the weakest, leaves any out."""
    step = pack.steps[game.step]
    if not (game.fighters and (step.strikes_weakest or step.who == Who.CHAMPION)) or game.phase == Phase.STEP_FORWARD:
        return everyone(game)
    return game.waiting if game.phase == Phase.BLOW else targets(game, pack)


@inlined
def _show_seats(game: Game, pack: PackRecord, estimates: Estimates, observer: int, need: int, view: View) -> None:
    deciding = asked(game) if is_decision(game) else -1
    least, total, struck = game.full_health, 0, _in_danger(game, pack)
    for place in range(game.size):
        seat, shown = seat_after(game, observer, place), view.seats[place]
        least, total = min(least, game.health[seat]), total + game.health[seat]
        shown.asked, shown.waiting = seat == deciding, has(game.waiting, seat)
        show_in_public(game, estimates, seat, need, view, shown)
        show_in_private(game, pack, estimates, seat, view, shown)
        if not has(struck, seat):
            shown.blow = shown.fatal = 0
        add(
            shown.kit.values,
            item_of(estimates, game.hands[seat, 0]).values,
            item_of(estimates, game.hands[seat, 1]).values,
        )
    view.least_health, view.total_health = least, total


@inlined
def show_in_public(game: Game, estimates: Estimates, seat: int, need: int, view: View, shown: Any) -> None:
    """What everyone knows of a seat, in either game."""
    character, stakes = character_of(estimates, game.character[seat]), view.stakes
    shown.present, shown.you = 1, seat == game.you
    rolling = game.tally_rollers if is_tallying(game) else 0
    shown.fighting, shown.resting = has(game.fighters | rolling, seat), has(game.resting, seat)
    copy(shown.die, character.symbols)
    shown.doubles = character.odds[ANY_DOUBLE]
    if need:
        shown.odds = character.odds[need]
    else:
        per_stake = np.float32(1) / max(stakes[0] + stakes[1] + stakes[2], np.float32(GRAIN))
        odds = np.float32(0)
        for trait in range(TRAIT_COUNT):
            odds += character.odds[1 << trait] * stakes[trait] * per_stake
        shown.odds = odds


@inlined
def show_in_private(game: Game, pack: PackRecord, estimates: Estimates, seat: int, view: View, shown: Any) -> None:
    """What the private game shows to that seat alone."""
    shown.health, shown.peril = game.health[seat], np.float32(1) / np.float32(max(game.health[seat], 1))
    shown.shielded = has(game.shielded, seat)
    face = game.face[seat]
    if face != NO_FACE:
        show_face(face, shown.roll)
        symbols = symbols_on(game, pack, seat, face) if game.fighters else symbols_for(face, pack.steps[game.step].need)
        view.enemy_after[trait_of(face)] = max(view.enemy_after[trait_of(face)] - symbols, 0)
    is_fined = view.step[ShownStep.DISCARD] * view.amount > 0 and game.hands[seat, 0] == NO_ITEM
    if view.step[ShownStep.FIGHT] + view.step[ShownStep.DAMAGE] > 0 or is_fined:
        shown.blow = blow_to(game, pack, seat)
        shown.fatal = shown.blow >= shown.health
    for slot in range(INBOX_SIZE):
        if game.inbox[seat, slot] == NO_ITEM:
            break
        add(shown.incoming.values, shown.incoming.values, item_of(estimates, game.inbox[seat, slot]).values)
