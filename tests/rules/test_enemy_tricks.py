"""Champions, enemies that pick on the weakest or stand up again, and thieves. The Smith sits first, then the Tailor."""

from support.table import position


def fight(more, dice="might, might, might", **table):
    return position(f"fight: {{dice: [{dice}], attack: 3, loot: 0, {more}}}", **table)


def weakest(**table):
    return fight("target: weakest, rest: false", **table)


def discard(keys, **table):
    return position(f"discard: {{{keys}}}", **table)


def test_you_fight_the_first_round_alone_and_nobody_rests():
    table = fight("who: champion", players=3, you=1)
    assert (table.phase, table.asked) == ("fight_roll", 1)
    assert table.roll("cunning").health == [10, 7, 10]


def test_the_team_picks_anyone_for_a_later_round_the_same_prisoner_too():
    table = fight("who: champion", players=3).roll("might")
    assert table.phase == "step_forward"
    assert table.copy().do("step_forward").roll("cunning").health == [4, 10, 10]
    assert table.do("pass", "pass").roll("cunning").health == [7, 10, 7]


def test_the_rest_are_outside_a_champions_round_and_use_no_item():
    table = fight("who: champion", hands=[[], ["strike might", "extra_die"]]).roll("cunning")
    assert (table.phase, table.enemy, table.health) == ("step_forward", {"might": 3}, [7, 10])
    assert table.do("pass").roll("cunning", "wisdom").legal == {"pass", "strike_might"}


def test_you_alone_may_transmute_for_a_champion():
    assert fight("who: champion", hands=[[], ["transmute"]]).phase == "fight_roll"
    table = fight("who: champion", hands=[["transmute"], ["transmute"]])
    assert (table.phase, table.do("pass").phase) == ("transmute", "fight_roll")


def test_a_champions_shield_does_not_outlast_the_round():
    assert fight("who: champion").roll("double wisdom").do("step_forward").roll("cunning").health == [7, 10]


def test_only_the_attacker_with_least_health_is_struck():
    assert weakest(health=[9, 8]).roll("cunning", "cunning").health == [9, 5]


def test_all_who_tie_for_weakest_are_struck():
    assert weakest(players=3, health=[8, 9, 8]).roll(*["cunning"] * 3).health == [5, 9, 5]


def test_the_weakest_is_judged_after_mending():
    table = weakest(health=[8, 7], hands=[["mend 2"]], players=2)
    assert table.roll("double wisdom", "cunning").do("pass").health == [8, 9]


def test_the_weakest_is_judged_before_anyone_eats():
    table = weakest(health=[8, 5], hands=[[], ["heal 5"]]).roll("cunning", "cunning")
    assert table.do("eat_[heal 5]").health == [8, 7]


def test_the_weakests_shield_passes_the_blow_to_nobody():
    assert weakest(health=[5, 9]).roll("double wisdom", "cunning").health == [5, 9]


def test_whoever_rests_is_no_attacker_so_the_next_weakest_is_struck():
    table = fight("target: weakest", players=3, health=[2, 9, 6]).do("rest")
    assert table.roll("cunning", "cunning").health == [3, 9, 3]


def test_one_at_full_health_may_still_rest_and_the_unhurt_are_still_not_mended():
    assert fight("target: weakest").legal == {"pass", "rest"}
    assert weakest(hands=[["mend 2"]]).roll("double wisdom", "cunning").health == [10, 7]


def test_blow_shows_who_would_be_struck():
    seats = fight("target: weakest", players=3, health=[3, 9, 3]).view(0)["seats"]
    assert [(seat["blow"], seat["fatal"]) for seat in seats[:3]] == [(3, 1), (0, 0), (3, 1)]


def test_each_die_that_fell_is_rolled_and_stands_again_as_the_trait_that_revives():
    table = fight("revive: wisdom", players=1).roll("double might")
    assert table.phase == "fallen_die"
    assert table.roll("wisdom", "might").enemy == {"might": 1, "wisdom": 1}


def test_only_the_dice_of_this_round_are_rolled_and_spare_hits_are_not_dice():
    table = fight("revive: wisdom", "might, cunning", players=1).roll("double might", "cunning")
    assert (table.phase, table.roll("wisdom").phase, table.enemy) == ("fight_roll", "fight_roll", {"cunning": 1})


def test_a_die_that_fell_to_a_strike_is_rolled_too_once_the_strikes_are_over():
    table = fight("revive: might", players=1, hands=[["strike might"]]).roll("might")
    assert table.phase == "strike"
    assert table.do("strike_might").roll("might", "might").enemy == {"might": 3}


def test_the_enemy_strikes_if_any_die_then_stands():
    table = fight("revive: wisdom", "might", players=1).roll("might")
    assert table.copy().roll("wisdom").health == [7]
    assert (table.roll("cunning").cleared, table.health) == (1, [10])


def test_dice_revive_before_mending():
    table = fight("revive: wisdom, rest: false", "might", health=[5, 5], hands=[["mend 1"]])
    assert (table.roll("double might", "cunning").phase, table.roll("cunning").phase) == ("fallen_die", "mend")


def test_with_no_die_standing_a_reroll_may_still_win_a_shield():
    table = fight("revive: wisdom, rest: false", "might", hands=[[], ["reroll"]]).roll("might", "cunning")
    assert (table.enemy, table.legal) == ({}, {"pass", "reroll"})
    assert table.do("reroll").roll("double wisdom", "wisdom").health == [7, 10]


def test_the_tricks_combine():
    table = fight("who: champion, target: weakest, revive: might, shields: false", "might", health=[10, 2])
    assert (table.roll("double might", "might").health, table.phase) == ([7, 2], "step_forward")


def test_chance_picks_evenly_among_the_item_cards_held():
    table = discard("random: true", players=1, hands=[["ward", "reroll"]])
    assert table.phase == "lose_item"
    assert sorted(table.copy().move(way).hands[0] for way in table.moves) == [["reroll"], ["ward"]]


def test_an_item_in_both_hands_is_one_card():
    assert discard("random: true", players=1, hands=[["big armour"]]).hands == [[]]


def test_the_holder_may_eat_before_chance_picks():
    table = discard("random: true", players=1, health=[5], hands=[["heal 2", "ward"]])
    assert table.legal == {"pass", "eat_[heal 2]"}
    assert (table.do("eat_[heal 2]").health, table.hands) == ([7], [[]])


def test_empty_hands_take_the_penalty_and_those_who_lose_an_item_do_not():
    table = discard("who: all, penalty: 3", hands=[["reroll"]])
    assert (table.health, table.hands) == ([10, 7], [[], []])


def test_eating_ones_last_item_brings_the_penalty():
    assert discard("penalty: 3", players=1, health=[5], hands=[["heal 2"]]).do("eat_[heal 2]").health == [4]


def test_a_penalty_can_kill():
    assert discard("penalty: 3", health=[3, 10]).phase == "lost"
