"""Tallies. The Smith sits first, then the Tailor, the Abbot and the Miller."""

import pytest

from support.table import position

HURT_YOU = "[{damage: {amount: 1}}]"


def tally(keys, after="", **table):
    return position(f"{{tally: {{need: might, {keys}}}}}, {after}".rstrip(", "), "[]", **table)


def missing(table):
    return table.game["tally_missing"]


def test_the_target_is_the_count_and_so_many_for_each_prisoner_rolling_or_not():
    assert missing(tally("count: 2, per_player: 3, who: you", players=3)) == 11


def test_everyone_rolls_once_unless_the_card_says_otherwise():
    table = tally("count: 9", players=3).roll("cunning", "cunning")
    assert (table.phase, table.asked, table.cleared) == ("tally_roll", 2, 0)
    assert table.roll("cunning").cleared == 1


def test_a_single_adds_one_a_double_two_and_other_faces_nothing():
    table = tally("count: 9, attempts: 2", players=4).roll("double might", "might", "double wisdom", "cunning")
    assert missing(table) == 6


def test_the_total_carries_over_and_success_ends_the_attempts():
    table = tally("count: 2, attempts: 5, success: [{damage: {amount: 4}}]", players=1).roll("might", "might")
    assert (table.cleared, table.health) == (1, [6])


def test_a_shortfall_follows_every_short_attempt_the_last_too_and_failure_comes_after_it():
    keys = "count: 3, attempts: 2, shortfall: [{damage: {amount: 3}}], failure: [{heal: {amount: 9}}]"
    table = tally(keys, players=1).roll("might")
    assert table.health == [7]
    assert table.roll("might").health == [10]
    assert [event.name for event, *_ in table.events if event.name in ("HURT", "HEALED")] == ["HURT", "HEALED"]


def test_an_attempt_that_reaches_the_target_has_no_shortfall_and_no_failure():
    table = tally(f"count: 1, shortfall: {HURT_YOU}, failure: {HURT_YOU}", players=1).roll("might")
    assert (table.cleared, table.health) == (1, [10])


def test_attempts_go_on_when_the_target_is_out_of_reach():
    assert tally(f"count: 30, attempts: 3, shortfall: {HURT_YOU}", players=1).roll(*["might"] * 3).health == [7]


def test_the_steps_after_a_tally_follow_either_way():
    start = tally("count: 1", "{damage: {amount: 2}}", players=1)
    assert [start.copy().roll(face).health for face in ("might", "cunning")] == [[8], [8]]


def test_a_chosen_prisoner_is_picked_once_for_every_attempt():
    table = tally("who: chosen, count: 5, attempts: 2").do("pass").roll("might")
    assert (table.phase, table.asked) == ("tally_roll", 1)


def test_a_tally_aimed_at_nobody_is_skipped_whole():
    table = tally(f"who: others, count: 1, shortfall: {HURT_YOU}, failure: {HURT_YOU}", players=1)
    assert (table.cleared, table.health) == (1, [10])


def test_nobody_uses_an_item_until_all_the_dice_are_down():
    table = tally("count: 3", hands=[["reroll"]]).roll("cunning")
    assert (table.phase, table.asked) == ("tally_roll", 1)
    assert table.roll("might").legal == {"pass", "reroll"}
    assert (table.view(0)["enemy"]["might"], table.view(0)["seats"][0]["roll"]["cunning"]) == (2, 1)


def test_a_reroll_replaces_its_holders_own_die_and_uses_no_attempt():
    table = tally("count: 9, attempts: 2", hands=[["reroll"]]).roll("might", "might").do("reroll")
    assert (table.phase, table.asked) == ("tally_roll", 0)
    assert (missing(table.roll("double might")), table.game["tally_attempts"], table.hands) == (6, 1, [[], []])


def test_one_who_passed_may_still_reroll_in_the_light_of_anothers():
    table = tally("count: 3", hands=[["reroll"], ["reroll"]]).roll("might", "cunning").do("pass", "reroll")
    assert (table.roll("wisdom").asked, table.legal) == (0, {"pass", "reroll"})


def test_a_strike_of_the_trait_adds_one_before_the_total_is_judged():
    table = tally(f"count: 2, shortfall: {HURT_YOU}", hands=[["strike might", "strike wisdom"]]).roll("might", "wisdom")
    assert table.legal == {"pass", "strike_might"}
    assert table.copy().do("pass").health == [9, 10]
    assert table.do("strike_might").health == [10, 10]


def test_a_strike_can_wait_for_the_result_of_a_reroll():
    table = tally("count: 1", players=1, hands=[["reroll", "strike might"]]).roll("cunning").do("reroll")
    assert table.copy().roll("cunning").legal == {"pass", "strike_might"}
    assert (table.roll("might").cleared, table.hands) == (1, [["strike might"]])


def test_only_a_roller_may_use_an_item():
    table = tally("who: you, count: 1", hands=[[], ["reroll", "strike might"]]).roll("cunning")
    assert table.cleared == 1


@pytest.mark.parametrize("lasting", ["echo", "extra_die", "second_chance might", "mend 1"])
def test_no_lasting_item_changes_the_roll(lasting):
    table = tally("count: 9, attempts: 3", players=1, hands=[[lasting]], health=[5]).roll("might", "double might")
    assert (table.phase, missing(table), table.health) == ("tally_roll", 6, [5])


@pytest.mark.parametrize(("steps", "face"), [("shortfall", "cunning"), ("failure", "cunning"), ("success", "might")])
def test_bystanders_are_those_who_do_not_roll_under_each_list(steps, face):
    table = tally(f"who: you, count: 1, {steps}: [{{damage: {{who: bystanders, amount: 2}}}}]", players=3, you=1)
    assert table.roll(face).health == [8, 10, 8]


def test_there_are_no_bystanders_when_everyone_rolls():
    table = tally("count: 9, shortfall: [{damage: {who: bystanders, amount: 2}}]").roll("might", "might")
    assert (table.cleared, table.health) == (1, [10, 10])


def test_bystanders_reaches_into_a_test_where_roller_is_that_tests_own():
    failure = "[{damage: {who: roller, amount: 1}}, {damage: {who: bystanders, amount: 2}}]"
    test = f"{{test: {{who: you, need: [wisdom], failure: {failure}}}}}"
    assert tally(f"who: you, count: 9, shortfall: [{test}]").roll("might", "might").health == [9, 8]


def test_under_a_test_roller_still_means_that_tests_roller():
    inner = "{tally: {need: might, count: 9, shortfall: [{damage: {who: roller, amount: 3}}]}}"
    table = position(f"test: {{who: others, need: [wisdom], failure: [{inner}]}}")
    assert table.roll("might").roll("might", "might").health == [10, 7]


def test_a_fight_in_a_shortfall_leaves_the_total_as_it_was():
    fight = "[{fight: {dice: [wisdom], attack: 1, loot: 0}}]"
    table = tally(f"count: 3, attempts: 2, shortfall: {fight}", players=1).roll("might", "wisdom")
    assert (table.phase, missing(table)) == ("tally_roll", 2)


def test_it_shows_as_a_test_with_the_missing_symbols_where_the_enemys_dice_do():
    view = tally("who: you, count: 4, attempts: 3", hands=[["reroll"]]).roll("double might").view(0)
    assert (view["step"]["test"], view["decision"]["test"], view["need"]["might"], view["attempts"]) == (1, 1, 1, 3)
    assert (view["enemy"]["might"], view["enemy_after"]["might"]) == (4, 2)
    assert [seat["fighting"] for seat in view["seats"][:2]] == [1, 0]
