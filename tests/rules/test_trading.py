"""Drawing, carrying and trading items."""

from collections import Counter
from itertools import product

import pytest

from support.table import PARTY, Table, make_pack, position


def ends_of_trade(table):
    """Every (hands, health) that some sequence of decisions leads to."""
    ends, seen, tables = set(), set(), [table]
    while tables:
        table = tables.pop()
        if table.phase not in ("share", "trade", "make_room"):
            ends.add((tuple(map(tuple, table.hands)), tuple(table.health)))
        elif table.record not in seen:
            seen.add(table.record)
            tables += [table.copy().move(move) for move in table.moves]
    return ends


def arrangements(items, health):
    """What the rules allow: each item is held by anyone with room, thrown away, or eaten by anyone."""
    seats = range(len(health))
    fates = [[None, *product(["held", "eaten"] if "heal" in item else ["held"], seats)] for item in items]
    for fate in product(*fates):
        held, eaten = (
            [sorted(item for item, its in zip(items, fate, strict=True) if its == (how, seat)) for seat in seats]
            for how in ("held", "eaten")
        )
        if all(sum(1 + item.startswith("big") for item in hand) <= 2 for hand in held):
            yield held, [min(10, health[seat] + nourishment(eaten[seat])) for seat in seats]


def nourishment(items):
    return sum(int(item.split()[-1]) for item in items if "heal" in item)


def is_as_good(hand, health, wanted_hand, wanted_health):
    """More items do no harm unless they force hits, and food in hand can still be eaten before it is needed."""
    spare = list((Counter(hand) - Counter(wanted_hand)).elements())
    harmless = not any("echo" in item or "extra_die" in item for item in spare)
    return harmless and Counter(hand) >= Counter(wanted_hand) and health + nourishment(spare) >= wanted_health


@pytest.mark.parametrize(
    ("hands", "drawn", "health"),
    [
        ([["ward", "armour"], ["big echo"]], ["reroll", "big mend"], [10, 10]),
        ([["heal 2", "extra_die"], ["ward", "ward"]], ["big heal 3"], [4, 9]),
        ([["big armour"], ["ward"], ["echo"]], ["heal 2"], [5, 10, 5]),
        ([["ward", "echo"]], ["heal 1", "heal 2", "big armour", "reroll"], [3]),
    ],
)
def test_a_trade_reaches_every_arrangement_or_a_better_one_and_nothing_else(hands, drawn, health):
    table = position(f"draw: {len(drawn)}", players=len(hands), hands=hands, health=health, deck=[*drawn, "transmute"])
    reached = ends_of_trade(table.draw(*drawn))
    allowed = list(arrangements([*drawn, *(item for hand in hands for item in hand)], health))
    assert reached <= {(tuple(map(tuple, held)), tuple(healths)) for held, healths in allowed}
    for wanted in allowed:
        assert any(all(map(is_as_good, *end, *wanted)) for end in reached), wanted


def test_items_are_drawn_together_and_then_shared_out():
    table = position("draw: 2", deck=["ward", "armour", "reroll"]).draw("ward")
    assert table.phase == "draw_item"
    table.draw("armour").do("give_offered_to_1", "take_offered")
    assert (table.hands, table.deck) == ([["ward"], ["armour"]], ["reroll"])


def test_each_copy_of_an_item_is_as_likely_as_any_other():
    table = position("draw: 1", players=1, deck=["ward", "ward", "reroll"])
    assert Counter(table.copy().move(way).hands[0][0] for way in table.moves) == {"ward": 2, "reroll": 1}


def test_a_draw_takes_what_the_deck_still_has():
    table = position("draw: 3", players=1, deck=["ward"])
    assert (table.cleared, table.hands) == (1, [["ward"]])


def test_a_draw_that_gets_nothing_opens_no_trade_but_the_one_between_cards_goes_on():
    table = position("draw: 1, damage: {who: others, amount: 2}", hands=[["ward"]])
    assert (table.health, table.phase, table.cleared) == ([10, 8], "trade", 1)


def test_a_draw_in_the_middle_of_a_card_lets_everyone_trade():
    table = position("draw: 1, damage: {amount: 2}", hands=[[], ["ward"]], deck=["reroll"])
    assert table.do("take_offered", "give_[ward]_to_1", "ward").health == [10, 10]


def test_a_trade_that_ends_a_card_is_also_the_one_between_cards():
    table = position("draw: 1", deck=["ward"]).do("take_offered")
    assert (table.phase, table.cleared) == ("turn", 1)


def test_two_full_handed_prisoners_can_swap():
    table = position("", hands=[["ward", "armour"], ["big echo"]])
    table.do("give_[ward]_to_1", "give_[armour]_to_1", "give_[big echo]_to_1")
    assert (table.phase, table.hands) == ("turn", [["big echo"], ["armour", "ward"]])


def test_giving_counts_seats_round_the_table_from_the_giver():
    assert position("", players=3, hands=[[], [], ["ward"]]).do("give_[ward]_to_2").hands == [[], ["ward"], []]


def test_a_two_handed_item_needs_both_hands():
    table = position("draw: 1", players=1, hands=[["ward", "reroll"]], deck=["big armour"])
    assert table.legal == {"discard_offered", "discard_[ward]", "discard_[reroll]"}
    assert table.do("discard_[ward]").legal == {"discard_offered", "discard_[reroll]"}
    assert table.do("discard_[reroll]").hands == [["big armour"]]


def test_anyone_may_eat_while_trading_with_no_free_hand():
    table = position("draw: 1", hands=[[], ["big armour"]], health=[10, 5], deck=["heal 2"])
    table.do("give_offered_to_1", "pass", "eat_offered")
    assert (table.health, table.hands) == ([10, 7], [[], ["big armour"]])


def test_a_holder_may_eat_between_cards():
    assert position("", hands=[["heal 2"]], health=[5]).do("eat_[heal 2]").health == [7, 10]


def test_nothing_is_given_in_a_fight_or_before_a_blow():
    table = position("fight: {dice: [might], attack: 1}", hands=[["ward", "heal 2"]], health=[5])
    assert table.legal == {"pass", "rest"}
    assert table.do("pass", "rest").roll("wisdom").legal == {"pass", "ward", "eat_[heal 2]"}


def test_spent_and_discarded_items_never_come_back():
    table = position("damage: {amount: 1}, discard: {}, draw: 2", players=1, hands=[["ward", "armour"]]).do("ward")
    assert (table.cleared, table.hands, table.deck) == (1, [[]], [])


def test_only_an_item_that_forces_hits_may_be_thrown_away_for_nothing():
    table = position("", players=1, hands=[["echo", "armour"]])
    assert table.legal == {"pass", "discard_[echo]"}


def test_equal_positions_are_equal_records_however_they_came_about():
    def after(*names):
        return position("draw: 2", players=1, deck=["ward", "ward", "reroll", "armour"]).draw(*names).record

    assert after("ward", "reroll") == after("reroll", "ward") != after("ward", "ward")
    table = position("draw: 1", players=1, deck=["ward"] * 3)
    assert len({table.copy().move(way).record for way in table.moves}) == 1

    table = position("fight: {dice: [might, cunning, wisdom], attack: 1, rest: false}", hands=[["reroll"]])
    one = table.copy().roll("might", "cunning").do("reroll").roll("might")
    assert one.record == table.roll("double wisdom", "might").do("reroll").roll("cunning").record


def test_a_card_that_changed_nothing_leaves_no_trace():
    card = "test: {who: all, need: [might], success: [fight: {per_player: 1, attack: 1}]}"
    table = Table(pack=make_pack(card), characters=PARTY[:2]).turn()
    fought = table.copy().roll("wisdom", "might", "might", "might").do("pass", "rest").roll("double might")
    assert fought.record == table.roll("wisdom", "wisdom").record
