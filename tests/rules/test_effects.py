"""Each item effect. The Smith sits first, then the Tailor and the Abbot."""

import pytest

from support.table import position

TRAP = "damage: {amount: 3}"
TEST = "test: {need: [might], failure: [damage: {amount: 2}]}"


def fight(dice="might, might, might", more="", **table):
    return position(f"fight: {{dice: [{dice}], attack: 3, {more}}}", **table)


def duel(*items, dice="might, might, might", more="", health=10):
    return fight(dice, more, players=1, hands=[items], health=[health])


def trial(*items, card=TEST):
    return position(card, players=1, hands=[items])


def test_food_is_eaten_just_before_a_blow_and_can_save_a_life():
    table = duel("heal 2", "heal 1", health=1).roll("wisdom").do("eat_[heal 2]", "eat_[heal 1]")
    assert (table.health, table.hands) == ([1], [[]])


def test_food_heals_no_further_than_full_health():
    assert position(TRAP, hands=[["heal 5"]], health=[9]).do("eat_[heal 5]").health == [7, 10]


def test_food_is_not_offered_at_full_health():
    table = position(TRAP, hands=[["heal 2"]])
    assert (table.cleared, table.health) == (1, [7, 10])


def test_a_ward_stops_one_blow_in_a_fight():
    table = duel("ward").roll("wisdom").do("ward")
    assert (table.health, table.hands) == ([10], [[]])
    assert table.roll("wisdom").health == [7]


def test_a_ward_stops_a_trap_for_its_holder_alone():
    assert position("damage: {who: all, amount: 3}", hands=[[], ["ward"]]).do("ward").health == [7, 10]


def test_a_ward_may_be_kept_for_later():
    table = position(TRAP, hands=[["ward"]]).do("pass")
    assert (table.health, table.hands) == ([7, 10], [["ward"], []])


def test_a_strike_removes_one_die_of_its_trait_before_the_enemy_hits():
    table = duel("strike cunning", "strike wisdom", dice="might, cunning").roll("might")
    assert table.legal == {"pass", "strike_cunning"}
    assert (table.do("strike_cunning").cleared, table.health, table.hands) == (1, [10], [["strike wisdom"]])


def test_several_strikes_can_be_spent_in_one_round():
    table = fight(more="rest: false", hands=[["strike might"] * 2, ["strike might"]]).roll("wisdom", "wisdom")
    assert table.do("strike_might").enemy == {"might": 2}
    assert table.do("strike_might", "strike_might").cleared == 1


def test_a_strike_passes_a_failed_test_that_needs_its_trait():
    table = trial("strike might", "strike wisdom").roll("cunning")
    assert table.legal == {"pass", "strike_might"}
    assert (table.do("strike_might").health, table.hands) == ([10], [["strike wisdom"]])


def test_a_strike_does_nothing_for_another_prisoners_test_or_a_need_for_a_double():
    assert position(TEST, hands=[[], ["strike might"]]).roll("cunning").health == [8, 10]
    assert trial("strike might", card=TEST.replace("might", "double")).roll("might").health == [8]


def test_a_reroll_replaces_the_face_for_better_or_worse():
    table = duel("reroll").roll("double might").do("reroll").roll("cunning")
    assert (table.enemy, table.health, table.hands) == ({"might": 3}, [7], [[]])


def test_a_reroll_in_a_test_costs_no_attempt():
    table = trial("reroll", card=TEST.replace("need", "attempts: 2, need")).roll("cunning").do("reroll")
    assert table.roll("cunning").phase == "test_roll"
    assert table.roll("cunning").health == [8]


def test_a_passed_test_may_be_rerolled():
    assert trial("reroll").roll("might").do("reroll").roll("cunning").health == [8]


def test_a_winning_roll_may_be_rerolled_to_keep_the_fight_going():
    table = fight("might", hands=[["reroll"]]).do("pass", "rest").roll("might").do("reroll").roll("double wisdom")
    assert (table.phase, table.enemy) == ("rest", {"might": 1})


def test_rerolls_wait_for_all_the_dice_and_each_is_made_in_the_light_of_the_last():
    table = fight(more="rest: false", hands=[["reroll"], ["reroll"]]).roll("wisdom")
    assert table.phase == "fight_roll"
    table.roll("wisdom").do("pass", "reroll").roll("might")
    assert (table.asked, table.legal) == (0, {"pass", "reroll"})


def test_no_reroll_is_offered_once_the_enemy_is_gone_unless_it_could_mend():
    def after_the_kill(*items):
        return fight("cunning", "rest: false", hands=[items], health=[5]).roll("wisdom", "cunning")

    assert after_the_kill("reroll").cleared == 1
    assert after_the_kill("reroll", "mend 2").do("reroll").roll("double might").health == [7, 10]


def test_transmute_turns_one_die_once_all_are_down():
    table = duel("transmute", dice="cunning", more="per_player: 1").roll("cunning")
    assert table.legal == {"pass", "transmute_cunning_to_might", "transmute_cunning_to_wisdom"}
    assert (table.do("transmute_cunning_to_might").enemy, table.hands) == ({"might": 1, "cunning": 1}, [[]])


def test_transmute_is_too_late_after_the_first_round():
    assert duel("transmute").do("pass").roll("wisdom").phase == "fight_roll"


@pytest.mark.parametrize(("armour", "health"), [(["armour 1"], 8), (["armour 5"], 9), (["armour 1", "armour 2"], 9)])
def test_armour_lessens_every_blow_but_not_below_one(armour, health):
    assert duel(*armour).roll("wisdom").health == [health]
    table = trial(*armour, card=TRAP)
    assert (table.health, table.hands) == ([health], [armour])


def test_two_armours_count_once_at_the_larger_amount():
    assert trial("armour 2", "armour 3", card="damage: {amount: 9}").health == [4]


def test_an_extra_die_is_one_more_symbol_in_every_round_and_never_shields():
    table = duel("extra_die").roll("might", "might")
    assert (table.enemy, table.health) == ({"might": 1}, [7])
    assert table.roll("wisdom", "might").cleared == 1


def test_an_extra_die_is_never_rolled_again():
    table = duel("extra_die", "reroll").roll("wisdom", "might").do("reroll").roll("wisdom")
    assert (table.enemy, table.health) == ({"might": 2}, [7])


def test_two_extra_dice_count_once():
    assert duel("extra_die", "extra_die").roll("wisdom", "wisdom").health == [7]


@pytest.mark.parametrize("echoes", [1, 2])
def test_echo_makes_a_single_two_symbols_without_a_shield(echoes):
    table = duel(*["echo"] * echoes).roll("might")
    assert (table.enemy, table.health) == ({"might": 1}, [7])


def test_echo_adds_nothing_to_a_double_or_an_extra_die():
    assert duel("echo").roll("double might").enemy == {"might": 1}
    assert duel("echo", "extra_die").roll("wisdom", "might").enemy == {"might": 2}


@pytest.mark.parametrize("item", ["echo", "extra_die", "second_chance might", "mend 2"])
def test_what_works_in_a_fight_does_nothing_in_a_test(item):
    card = "test: {need: [double], failure: [damage: {amount: 2}]}"
    assert position(card, hands=[[item]], health=[5]).roll("might").health == [3, 10]
    assert position(card, hands=[[item]], health=[5]).roll("double might").health == [5, 10]


@pytest.mark.parametrize("face", ["wisdom", "double wisdom"])
def test_a_second_chance_keeps_either_face(face):
    table = duel("second_chance wisdom").roll(face)
    assert table.phase == "second_roll"  # it is free, so the last to be asked is not asked
    table.roll("might")
    assert table.copy().do("keep_new_face").enemy == {"might": 2}
    assert (table.do("pass").enemy, table.hands) == ({"might": 3}, [["second_chance wisdom"]])


def test_a_second_chance_needs_its_trait():
    assert duel("second_chance wisdom").roll("cunning").health == [7]


@pytest.mark.parametrize("copies", [1, 2])
def test_a_second_chance_comes_once_in_each_round(copies):
    table = duel(*["second_chance wisdom"] * copies).roll("wisdom", "wisdom")
    assert (table.phase, table.health) == ("fight_roll", [7])
    assert table.roll("wisdom").phase == "second_roll"


def test_second_chances_of_two_traits_both_count():
    table = duel("second_chance wisdom", "second_chance cunning").roll("wisdom", "cunning").do("keep_new_face")
    assert table.roll("might").do("keep_new_face").enemy == {"might": 2}


def test_a_second_chance_can_follow_a_reroll_but_is_not_renewed_by_one():
    items = "second_chance wisdom", "reroll"
    assert duel(*items).roll("cunning").do("reroll").roll("wisdom").phase == "second_roll"
    assert duel(*items).roll("wisdom").do("second_chance").roll("wisdom").do("reroll").roll("wisdom").health == [7]


def test_a_second_chance_may_wait_for_another_prisoners_reroll():
    table = fight(more="rest: false", hands=[["second_chance wisdom"], ["reroll"]]).roll("wisdom", "wisdom")
    assert table.do("pass", "reroll").roll("might").phase == "second_roll"


def test_mend_heals_any_one_prisoner_before_the_enemy_strikes():
    table = fight(more="rest: false", hands=[["mend 2"]], health=[5, 2]).roll("double wisdom", "wisdom")
    assert table.copy().do("pass").health == [5, 1]
    assert table.do("step_forward").phase == "lost"


def test_mend_reaches_the_resting_and_those_outside_the_fight():
    assert fight(hands=[["mend 2"]], health=[10, 5]).do("pass", "rest").roll("double wisdom").health == [10, 8]
    assert fight(more="who: you", hands=[["mend 2"]], health=[10, 5]).roll("double wisdom").health == [10, 7]


def test_mend_works_in_the_last_round_and_without_shields():
    assert duel("mend 2", dice="might", health=5).roll("double might").health == [7]
    assert duel("mend 2", more="shields: false", health=5).roll("double might").health == [4]


def test_mend_needs_the_die_to_end_on_a_double():
    assert duel("mend 2", health=5).roll("might").health == [2]
    assert duel("mend 2", "reroll", health=5).roll("double might").do("reroll").roll("might").health == [2]


def test_each_mender_counts_once_at_their_larger_amount():
    table = fight(more="rest: false", hands=[["mend 1", "mend 3"], ["mend 2"]], health=[1, 1])
    assert table.roll("double wisdom", "double wisdom").do("pass", "step_forward").health == [3, 4]


@pytest.mark.parametrize("item", ["heal 2", "ward", "strike might", "reroll", "extra_die"])
def test_a_resting_prisoner_uses_no_item(item):
    table = fight(hands=[[item]], health=[5]).do("rest").roll("wisdom")
    assert (table.phase, table.health, table.hands) == ("rest", [6, 7], [[item], []])
