"""Reads a pack for a party of one size: gives each step, card, item and character a row, and says what it means.

A row's *meaning* is a few tokens that describe the thing by what it does. The network adds up their weights to make
the row, so it can judge cards that it never met. A network that was fitted to one pack has one more token for each
row, which stands for that thing alone.
"""

import numpy as np

from castle_agents.planning.expert import vocabulary as rows
from castle_agents.planning.expert.tolls import add_toll, weigh_steps
from castle_agents.planning.expert.vocabulary import Record, add_token
from castle_agents.planning.solver.keys import Array
from castle_env.compiler.decorators import compiled, inlined, shared, takes
from castle_env.engine.dice import is_double, meets, trait_of
from castle_env.packs.codes import DIE_SIDES, FAILURE, NO_ITEM, SHORTFALL, TRAIT_COUNT, Effect, Kind, Who

_LARGEST = 6.0  # of a token's weight, so that a freak card cannot swamp the network
_AIMED = sum(1 << kind for kind in (Kind.FIGHT, Kind.DAMAGE, Kind.HEAL, Kind.DISCARD, Kind.TEST, Kind.TALLY))


@inlined
def _count_steps(pack: Record) -> int:
    """The last rows are those that the last card's first step leads into."""
    row = last = np.int64(pack.cards[max(pack.start, pack.boss_slots[pack.boss_count - 1])].first_step)
    while row <= last:
        last = max(last, pack.steps[row].next)
        for branch in pack.steps[row].branches:
            last = max(last, branch)
        row += 1
    return int(last) + 1


@inlined
def _lay_out(pack: Record, steps: int, vocabulary: Record) -> None:
    """Writes where each part of the rows begins, `step_rows` and `names_you`."""
    met = 0
    for card in range(len(vocabulary.names_you)):
        vocabulary.names_you[card] = False
    for row in range(steps):
        step = pack.steps[row]
        # The look-ahead never stops at the end of a card or the head of a branch, so they share the row of no card.
        is_met = step.kind != Kind.END and step.kind != Kind.BRANCH
        met += is_met
        vocabulary.step_rows[row] = met * is_met
        if _AIMED >> step.kind & 1 and (step.who == Who.YOU or step.who == Who.OTHERS or step.who == Who.CHAMPION):
            vocabulary.names_you[step.card] = True
    items = 1
    for slot in range(len(pack.item_slots)):
        items = max(items, 1 + pack.item_slots[slot])
    vocabulary.drawn = rows.STEPS + 1 + met
    vocabulary.chapter_deck = vocabulary.drawn + items
    vocabulary.item_deck = vocabulary.chapter_deck + pack.boss_slots[0]  # the bosses are numbered after the chapters
    vocabulary.boss = vocabulary.item_deck + items
    vocabulary.party_rows = vocabulary.boss + 2
    vocabulary.held = rows.CHARACTERS + pack.character_count
    vocabulary.seat_rows = vocabulary.held + items


@compiled
def _describe_toll(meaning: Record, first: int, toll: Array, scale: float) -> None:
    for column in range(rows.DESCRIBED_COLUMNS):
        add_token(meaning, first + column, max(-_LARGEST, min(toll[column] * scale, _LARGEST)))


@inlined
def _describe_step(pack: Record, row: int, vocabulary: Record) -> None:
    step = pack.steps[row]
    meaning = vocabulary.party_meanings[rows.STEPS + vocabulary.step_rows[row]]
    add_token(meaning, rows.KIND + step.kind, step.kind < rows.KINDS)
    add_token(meaning, rows.WHO + step.who, _AIMED >> step.kind & 1 and step.who < rows.WHOS)
    add_token(meaning, rows.IS_NESTED, step.level > 0)
    add_token(meaning, rows.ENDS_CARD, pack.steps[step.next].kind == Kind.END)
    add_token(meaning, rows.STRIKES_WEAKEST, step.strikes_weakest)
    add_token(meaning, rows.REVIVES, step.revive != 0)
    add_token(meaning, rows.AT_RANDOM, step.random)
    _describe_toll(meaning, rows.LATER_TOLL, vocabulary.later[row], 0.3)
    if step.kind != Kind.FIGHT:  # a fight is described as it stands
        _describe_toll(meaning, rows.OWN_TOLL, vocabulary.own[row], 0.5)
    if step.kind == Kind.TEST or step.kind == Kind.TALLY:
        branch = step.branches[FAILURE if step.kind == Kind.TEST else SHORTFALL]
        _describe_toll(meaning, rows.FAILURE_TOLL, vocabulary.own[branch % rows.STEP_ROWS], 0.3)


@compiled
def _weigh_cards(pack: Record, cards: Array, vocabulary: Record, mean: Array) -> None:
    for column in range(rows.TOLL_COLUMNS):
        mean[column] = 0
    for card in cards:
        row = pack.cards[card].first_step % rows.STEP_ROWS
        add_toll(mean, vocabulary.own[row], 1 / len(cards))
        add_toll(mean, vocabulary.later[row], 1 / len(cards))


@inlined
def _describe_cards(pack: Record, vocabulary: Record) -> None:
    """Each chapter, and the mean of the bosses, since nobody knows which it will be."""
    meanings = vocabulary.party_meanings
    chapters = pack.chapter_slots[: pack.chapter_count]
    for slot, card in enumerate(chapters):
        if slot == 0 or card != chapters[slot - 1]:
            _weigh_cards(pack, chapters[slot : slot + 1], vocabulary, vocabulary.mean_chapter)
            add_token(meanings[vocabulary.chapter_deck + card], rows.A_CHAPTER, 0.1)
            _describe_toll(meanings[vocabulary.chapter_deck + card], rows.CHAPTER_TOLL, vocabulary.mean_chapter, 0.1)
    _weigh_cards(pack, chapters, vocabulary, vocabulary.mean_chapter)
    _weigh_cards(pack, pack.boss_slots[: pack.boss_count], vocabulary, vocabulary.mean_boss)
    vocabulary.boss_variance = 0
    for slot in range(pack.boss_count):
        row = pack.cards[pack.boss_slots[slot]].first_step % rows.STEP_ROWS
        excess = vocabulary.own[row, rows.NET] + vocabulary.later[row, rows.NET] - vocabulary.mean_boss[rows.NET]
        vocabulary.boss_variance += excess * excess / pack.boss_count
    _describe_toll(meanings[vocabulary.boss], rows.BOSS_TOLL, vocabulary.mean_boss, 0.15)
    _describe_toll(meanings[vocabulary.boss + 1], rows.NEAR_BOSS_TOLL, vocabulary.mean_boss, 0.15)


@compiled
def _describe_item(meaning: Record, first: int, item: Record) -> None:
    """An effect that came after the network was trained counts for nothing but the hands that it takes."""
    effect = item.effect
    add_token(meaning, first + rows.TWO_HANDS, item.hands > 1)
    add_token(meaning, first + rows.EFFECT + effect, effect < rows.EFFECTS)
    more = 2 * (item.amount - 1) / (item.amount + 2)
    add_token(meaning, first + rows.MORE_HEALING, more * (effect == Effect.HEAL))
    add_token(meaning, first + rows.MORE_ARMOUR, more * (effect == Effect.ARMOUR))
    add_token(meaning, first + rows.MORE_MENDING, more * (effect == Effect.MEND))
    add_token(meaning, first + rows.STRUCK_TRAIT + item.trait, effect == Effect.STRIKE)
    add_token(meaning, first + rows.REROLLED_TRAIT + item.trait, effect == Effect.SECOND_CHANCE)


@inlined
def _describe_character(faces: Array, die: Record, meaning: Record) -> None:
    for need in range(len(die.odds)):
        die.odds[need] = 0
        for face in faces:
            die.odds[need] += meets(face, need) / DIE_SIDES
    for trait in range(TRAIT_COUNT):
        die.shows[trait] = die.odds[1 << trait]
        die.doubles[trait] = 0
        for face in faces:
            die.doubles[trait] += (is_double(face) and trait_of(face) == trait) / DIE_SIDES
        add_token(meaning, rows.SHOWS + trait, 3 * die.shows[trait])
        add_token(meaning, rows.DOUBLES + trait, 3 * die.doubles[trait])


@compiled
def _begin_meanings(meanings: Array, first: int, stop: int, first_own: int, has_own_rows: bool) -> None:
    for row in range(first, stop):
        meanings[row].count = 0
        add_token(meanings[row], first_own + row - first, has_own_rows)


@shared
@takes(4, "the expert's reading of a pack")
def read_pack(pack: Record, size: int, has_own_rows: bool, vocabulary: Record) -> None:
    """Writes a VOCABULARY."""
    steps = min(_count_steps(pack), rows.STEP_ROWS)
    party = vocabulary.party_meanings
    seat = vocabulary.seat_meanings
    _lay_out(pack, steps, vocabulary)
    _begin_meanings(party, rows.STEPS, vocabulary.party_rows, rows.PARTY_INPUTS, has_own_rows)
    _begin_meanings(seat, rows.CHARACTERS, vocabulary.seat_rows, rows.SEAT_INPUTS, has_own_rows)
    weigh_steps(pack, steps, size, vocabulary)
    add_token(party[rows.STEPS], rows.KIND + Kind.END, 1.0)
    for row in range(steps):
        if vocabulary.step_rows[row]:
            _describe_step(pack, row, vocabulary)
    _describe_cards(pack, vocabulary)
    for item in range(NO_ITEM + 1, vocabulary.seat_rows - vocabulary.held):
        _describe_item(party[vocabulary.drawn + item], rows.DRAWN_ITEM, pack.items[item])
        _describe_item(party[vocabulary.item_deck + item], rows.ITEM_IN_DECK, pack.items[item])
        _describe_item(seat[vocabulary.held + item], rows.HELD_ITEM, pack.items[item])
    for character in range(pack.character_count):
        faces = pack.characters[character].die
        _describe_character(faces, vocabulary.dice[character], seat[rows.CHARACTERS + character])
