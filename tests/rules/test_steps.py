"""Each kind of step, and each `who`."""

import pytest

from support.table import position

PASS_OR_BLEED = "failure: [damage: {who: roller, amount: 2}]"
TOLL = "choice: [{label: Pay, pay: true, steps: [heal: {amount: 1}]}, {label: Refuse, steps: [damage: {amount: 3}]}]"


def test_steps_are_carried_out_in_order():
    assert position("heal: {amount: 3}, damage: {amount: 4}").health == [6, 10]
    assert position("damage: {amount: 4}, heal: {amount: 3}").health == [9, 10]


@pytest.mark.parametrize(("who", "named"), [("you", [0, 1, 0]), ("all", [1, 1, 1]), ("others", [1, 0, 1])])
@pytest.mark.parametrize(("step", "change"), [("damage", -2), ("heal", 2)])
def test_damage_and_healing_reach_whom_they_name(step, change, who, named):
    table = position(f"{step}: {{who: {who}, amount: 2}}", players=3, health=[5, 5, 5], you=1)
    assert table.health == [5 + change * is_named for is_named in named]


def test_health_never_rises_above_its_starting_value():
    assert position("heal: {who: all, amount: 5}", health=[8, 2]).health == [10, 7]


def test_the_team_picks_the_chosen_prisoner_afresh_for_each_step():
    table = position("damage: {who: chosen, amount: 1}, damage: {who: chosen, amount: 4}", players=3)
    assert table.do("pass", "step_forward", "step_forward").health == [6, 9, 10]


def test_when_all_others_pass_the_last_prisoner_is_chosen():
    assert position("damage: {who: chosen, amount: 1}", players=3, you=1).do("pass", "pass").health == [9, 10, 10]


def test_chosen_healing_is_offered_to_the_hurt_alone():
    table = position("heal: {who: chosen, amount: 2}", players=3, health=[10, 5, 5])
    assert table.asked == 1
    assert table.do("pass").health == [10, 5, 7]


@pytest.mark.parametrize(
    "step",
    [
        "fight: {who: others, dice: [might], attack: 1}",
        "test: {who: others, need: [might], success: [draw: 1], failure: [draw: 1]}",
        "damage: {who: others, amount: 1}",
        "discard: {who: others}",
    ],
)
def test_a_step_aimed_at_nobody_is_skipped_whole(step):
    table = position(step, players=1, hands=[["ward"]], deck=["reroll"])
    assert (table.cleared, table.health, table.hands, table.deck) == (1, [10], [["ward"]], ["reroll"])


@pytest.mark.parametrize(
    ("need", "passing"),
    [
        ("might", {"might", "double might"}),
        ("cunning, wisdom", {"cunning", "wisdom", "double wisdom"}),
        ("double", {"double might", "double wisdom"}),
        ("cunning, double", {"cunning", "double might", "double wisdom"}),
    ],
)
def test_a_test_is_passed_by_what_it_needs(need, passing):
    card = f"test: {{need: [{need}], success: [heal: {{amount: 1}}], {PASS_OR_BLEED}}}"
    for face in ("might", "double might", "wisdom", "double wisdom", "cunning"):
        assert position(card, health=[5]).roll(face).health[0] == (6 if face in passing else 3)


def test_a_test_goes_on_until_it_is_passed_or_the_attempts_run_out():
    card = f"test: {{need: [might], attempts: 3, {PASS_OR_BLEED}}}"
    passed, failed = position(card).roll("wisdom", "might"), position(card).roll("wisdom", "wisdom", "wisdom")
    assert (passed.cleared, passed.health) == (1, [10, 10])
    assert (failed.cleared, failed.health) == (1, [8, 10])


def test_several_are_tested_from_the_first_seat_each_with_their_outcome_before_the_next():
    table = position(f"test: {{who: all, need: [might], attempts: 2, {PASS_OR_BLEED}}}", players=3, you=2)
    assert table.asked == 0
    assert (table.roll("wisdom", "wisdom").health, table.asked) == ([8, 10, 10], 1)
    assert table.roll("wisdom", "might", "wisdom", "wisdom").health == [8, 10, 8]


def test_the_chosen_prisoner_takes_the_test_and_you_stays_who_it_was():
    card = "test: {who: chosen, need: [might], failure: [damage: {who: roller, amount: 2}, damage: {amount: 1}]}"
    assert position(card).do("pass").roll("double cunning").health == [9, 8]


def test_roller_is_whoever_rolled_the_nearest_enclosing_test():
    inner = f"test: {{who: others, need: [might], {PASS_OR_BLEED}}}"
    table = position(f"test: {{need: [might], failure: [{inner}, damage: {{who: roller, amount: 5}}]}}")
    assert table.roll("wisdom", "wisdom").health == [5, 8]


def test_roller_reaches_into_a_choice_and_a_fight():
    choice = "choice: [{label: Duel, steps: [fight: {who: roller, dice: [might], attack: 4}]}]"
    table = position(f"test: {{who: others, need: [might], failure: [{choice}]}}")
    assert table.roll("wisdom", "cunning").health == [10, 6]


def test_you_picks_one_option_and_then_the_card_goes_on():
    options = ", ".join(f"{{label: Door {n}, steps: [damage: {{amount: {n}}}]}}" for n in (1, 2, 3, 4))
    table = position(f"choice: [{options}], damage: {{who: all, amount: 1}}", you=1)
    assert (table.asked, table.legal) == (1, {"option_1", "option_2", "option_3", "option_4"})
    assert table.do("option_3").health == [9, 6]


def test_a_paid_option_is_closed_when_nobody_holds_an_item():
    assert position(TOLL).health == [7, 10]


def test_any_one_prisoner_pays_with_an_item_of_their_choice():
    table = position(TOLL, hands=[["armour"], ["ward", "reroll"]], health=[5]).do("option_1", "pass")
    assert table.legal == {"discard_[ward]", "discard_[reroll]"}
    assert (table.do("discard_[ward]").hands, table.health) == ([["armour"], ["reroll"]], [6, 10])


def test_one_payment_is_enough():
    table = position(TOLL, hands=[["armour"], ["ward"]]).do("option_1", "discard_[armour]")
    assert (table.cleared, table.hands) == (1, [[], ["ward"]])


def test_eating_an_item_does_not_pay():
    table = position(TOLL, hands=[["heal 3", "ward"]], health=[5]).do("option_1")
    assert table.legal == {"discard_[heal 3]", "discard_[ward]"}
    assert table.do("discard_[heal 3]").health == [6, 10]


def test_each_named_holder_discards_one_item_of_their_choice_from_the_first_seat_on():
    table = position("discard: {who: all}", players=3, hands=[["ward", "armour"], [], ["echo", "reroll"]], you=2)
    assert (table.asked, table.legal) == (0, {"discard_[ward]", "discard_[armour]"})
    assert table.do("discard_[armour]", "discard_[reroll]").hands == [["ward"], [], ["echo"]]


def test_a_prisoner_may_eat_before_a_discard_and_have_nothing_left():
    table = position("discard: {}", hands=[["heal 2"]], health=[5]).do("eat_[heal 2]")
    assert (table.cleared, table.health, table.hands) == (1, [7, 10], [[], []])


def test_eating_does_not_count_as_the_discard():
    assert position("discard: {}", hands=[["heal 2", "ward"]], health=[5]).do("eat_[heal 2]").hands == [[], []]


def test_an_empty_handed_prisoner_may_be_chosen_to_discard():
    table = position("discard: {who: chosen}", hands=[["ward"]]).do("pass")
    assert (table.cleared, table.hands) == (1, [["ward"], []])
