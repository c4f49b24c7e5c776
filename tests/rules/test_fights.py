"""A fight without items. The Smith sits first, then the Tailor, the Abbot and the Miller."""

from support.table import position


def fight(dice="might, might, might", more="", **table):
    return position(f"fight: {{dice: [{dice}], attack: 3, {more}}}", **table)


def test_the_enemy_is_its_printed_dice_and_so_many_rolled_for_each_prisoner():
    table = fight("might", "per_player: 2").roll("might", "cunning", "wisdom", "wisdom")
    assert (table.phase, table.enemy) == ("rest", {"might": 2, "cunning": 1, "wisdom": 2})


def test_a_chapter_die_shows_each_trait_one_time_in_three():
    table = fight("", "per_player: 1", players=1)
    assert [table.copy().move(way).enemy for way in table.moves] == [{"might": 1}, {"cunning": 1}, {"wisdom": 1}]


def test_the_supply_of_chapter_dice_never_runs_out():
    assert fight("", "per_player: 8", players=4).roll(*["wisdom"] * 32).enemy == {"wisdom": 32}


def test_per_player_dice_count_the_whole_party_and_wait_until_the_fighter_is_chosen():
    table = fight("", "per_player: 1, who: chosen", players=3)
    assert (table.phase, table.enemy) == ("step_forward", {})
    assert table.do("pass", "step_forward").roll("might", "might", "might").enemy == {"might": 3}
    assert (table.phase, table.asked) == ("fight_roll", 1)


def test_each_symbol_removes_one_die_of_its_trait():
    table = fight("might, might, cunning, wisdom", "rest: false").roll("might", "cunning")
    assert table.enemy == {"might": 1, "wisdom": 1}


def test_every_fighter_takes_the_attack_while_any_die_is_left():
    assert fight(more="rest: false").roll("might", "might").health == [7, 7]


def test_a_double_is_two_symbols_and_shields_its_roller_alone():
    table = fight(more="rest: false").roll("double might", "cunning")
    assert (table.enemy, table.health) == ({"might": 1}, [10, 7])


def test_a_double_shields_even_when_it_removes_nothing():
    table = fight(players=1).roll("double wisdom")
    assert (table.enemy, table.health) == ({"might": 3}, [10])


def test_a_shield_lasts_for_one_round():
    assert fight(players=1).roll("double wisdom", "wisdom").health == [7]


def test_without_shields_a_double_is_still_two_symbols():
    table = fight(more="shields: false", players=1).roll("double might")
    assert (table.enemy, table.health) == ({"might": 1}, [7])


def test_hits_cannot_be_declined_and_spare_ones_are_lost():
    table = fight("might, wisdom", "rest: false").roll("double might", "might")
    assert (table.phase, table.enemy) == ("fight_roll", {"wisdom": 1})


def test_a_beaten_enemy_does_not_strike_back():
    table = fight("might", "rest: false").roll("might", "cunning")
    assert (table.cleared, table.health) == (1, [10, 10])


def test_a_fight_can_kill():
    assert fight(players=1, health=[3]).roll("wisdom").phase == "lost"


def test_a_resting_prisoner_gains_one_health_and_neither_rolls_nor_is_hit():
    table = fight(health=[5, 5]).do("rest")
    assert table.asked == 1
    assert (table.roll("cunning").health, table.phase) == ([6, 2], "rest")


def test_at_most_one_prisoner_rests():
    table = fight(players=4).do("pass", "rest")
    assert table.roll("cunning", "cunning", "cunning").health == [7, 10, 7, 7]


def test_nobody_has_to_rest():
    assert fight().do("pass", "pass").roll("cunning", "cunning").health == [7, 7]


def test_the_same_prisoner_may_rest_round_after_round():
    assert fight(health=[5]).do("rest").roll("cunning").do("rest").roll("cunning").health == [7, 4]


def test_a_rest_lasts_for_one_round():
    assert fight().do("rest").roll("cunning").do("pass", "rest").roll("cunning").health == [7, 8]


def test_resting_at_full_health_is_allowed_and_gains_nothing():
    assert fight().do("rest").health == [10, 10]


def test_a_lone_fighter_cannot_rest():
    assert fight(players=1).phase == "fight_roll"
    assert fight(more="who: you", players=3).phase == "fight_roll"


def test_a_card_can_forbid_resting():
    assert fight(more="rest: false").phase == "fight_roll"


def test_a_prisoner_outside_the_fight_does_not_rest_roll_use_items_or_take_damage():
    table = fight(more="who: others", players=3, hands=[["strike might", "transmute"]], health=[5])
    assert (table.phase, table.asked) == ("rest", 1)
    table.do("pass", "pass").roll("cunning", "cunning")
    assert (table.phase, table.health) == ("rest", [5, 7, 7])


def test_a_won_fight_gives_one_item():
    table = fight("might", players=1, deck=["ward", "reroll", "armour"]).roll("might").draw("reroll")
    assert (table.cleared, table.hands) == (1, [["reroll"]])


def test_a_card_can_give_more_loot_or_none():
    deck = ["ward", "reroll", "armour"]
    plenty = fight("might", "loot: 2", players=1, deck=deck).roll("might").draw("reroll", "ward")
    none = fight("might", "loot: 0", players=1, deck=deck).roll("might")
    assert (plenty.cleared, plenty.hands) == (1, [["reroll", "ward"]])
    assert (none.cleared, none.hands) == (1, [[]])


def test_the_bosss_loot_is_drawn_only_while_it_can_still_help():
    boss, deck = "fight: {dice: [might], attack: 1}", ["ward", "reroll"]
    assert position(players=1, boss=boss, deck=deck).roll("might").phase == "won"
    table = position(players=1, boss=f"{boss}, damage: {{amount: 99}}", deck=deck).roll("might")
    assert table.draw("ward").do("ward").phase == "won"
