"""Invariants, over generated packs and random legal play."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from castle_env.engine.events import Event
from castle_env.games import ObservedBatch, Settings
from castle_env.packs.loading import bundled_packs
from castle_env.versions import V0
from scripts.checks.invariants import check
from support.generated import packs
from support.playing import REFERENCE, SIZES, play_out
from support.table import Table

GONE = (Event.SPENT, Event.DISCARDED, Event.PAID)
TAKING_PART = (Event.SPENT, Event.HURT, Event.ROLLED, Event.ROLLED_AND_HIT, Event.EXTRA_DIE)
EXAMPLES = settings().max_examples // 4


@settings(max_examples=EXAMPLES)
@given(packs(), st.integers(0, 1000))
def test_every_game_ends_with_no_invariant_broken(pack, seed):
    batch = play_out(32, seed, pack=pack, num_players=SIZES)
    for seat in range(4):
        views = batch.observe(seat)
        check(batch, views.observations, views.masks)


@pytest.mark.parametrize("pack", ["standard", *(REFERENCE / f"{name}.yaml" for name in ("armoury", "vigil"))])
def test_no_invariant_breaks_on_real_packs(pack):
    assert play_out(128, pack=pack, num_players=SIZES).finished.all()


@pytest.mark.slow
@pytest.mark.parametrize("pack", bundled_packs())
def test_no_invariant_breaks_on_any_bundled_pack(pack):
    assert play_out(1024, pack=pack, num_players=SIZES).finished.all()


def items_left(table):
    game = table.game
    return Counter(table.deck + [name for place in ("hands", "inbox", "drawn") for name in table.names(game[place])])


def expected_ways(table, turned):
    """Outcomes are equally likely, so their chances sum to 1 just when there is one for each side or card."""
    pack = table.encoded.pack
    if table.phase == "draw_item":
        return len(table.deck)
    if table.phase == "lose_item":
        return len(set(table.hands[table.asked]))
    if table.phase != "draw_card":
        return 3 if table.phase.endswith("_die") else 6
    chapters = turned - bool(pack.start)
    if chapters == pack.castle.chapters:
        return sum(boss.copies for boss in pack.bosses)
    return sum(chapter.copies for chapter in pack.chapters) - chapters


@settings(max_examples=EXAMPLES * 2)
@given(packs(), st.sampled_from(SIZES), st.integers(0, 1000))
def test_move_by_move_items_are_conserved_chance_is_complete_and_nothing_loops(pack, players, seed):
    table, generator = Table(seed, pack=pack, num_players=players), random.Random(seed)
    items, since_chance, turned = items_left(table), set(), 0
    for _ in range(300):
        if table.is_over:
            break
        if table.is_chance:
            assert table.open == expected_ways(table, turned)
            since_chance.clear()
        assert table.record not in since_chance
        since_chance.add(table.record)
        resting = int(table.game["resting"])
        table.move(generator.choice(table.moves))
        for event, seat, what, _ in table.events:
            turned += event == Event.TURNED
            resting = 0 if event == Event.ENEMY_FELL else resting
            assert not (resting >> seat & 1 and event in TAKING_PART)
            if event in GONE:
                items[table.encoded.items[what].name] -= 1
        assert Counter({name: count for name, count in items.items() if count}) == items_left(table)


@pytest.mark.parametrize(
    ("field", "value", "claim"),
    [
        ("health", 100, "health is in range"),
        ("hands", 1, "hands do not overflow|came out of the deck"),
        ("resting", 3, "at most one prisoner rests"),
        ("enemy", 1, "enemy is blank"),
    ],
)
def test_the_invariants_notice_a_damaged_game(field, value, claim):
    batch = ObservedBatch(V0, Settings(), 3)
    batch.deal(7, np.arange(3), 0)
    observations, masks, _ = batch.observe()
    batch.games[field][2] = value
    with pytest.raises(AssertionError, match=f"({claim}).*seed 7, index 2"):
        check(batch, observations, masks)
