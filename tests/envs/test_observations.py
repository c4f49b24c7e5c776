"""The observation's fields mean what the layout says. The Smith sits first, then the Tailor and the Abbot."""

import pytest
from pytest import approx

from castle_env.versions.v0.layout import NAMES, OBSERVATION_SIZE
from support.table import PARTY, Table, make_pack, position

FIGHT = "fight: {dice: [might, might, might, cunning], attack: 3, loot: 2}"


def lit(fields):
    """The fields that are not zero."""
    fields = {name: lit(value) if isinstance(value, dict) else value for name, value in fields.items()}
    return {name: value for name, value in fields.items() if value}


def of_seats(view, *names):
    return [[seat[name] for seat in view["seats"] if seat["present"]] for name in names]


def test_every_number_has_a_name_of_its_own():
    assert len(set(NAMES)) == OBSERVATION_SIZE == position("").batch.observe().observations.size


def test_seats_are_counted_from_the_observer():
    view = position(FIGHT, players=3, health=[8, 4, 2], you=1).do("pass").view(2)
    assert of_seats(view, "health", "peril") == [[2, 8, 4], [1 / 2, 1 / 8, 1 / 4]]
    assert of_seats(view, "you", "asked", "waiting") == [[0, 0, 1], [1, 0, 0], [1, 1, 0]]
    assert (view["full_health"], view["least_health"], lit(view["seats"][3])) == (10, 2, {})


def test_a_die_is_shown_by_what_it_rolls():
    smith = position("").view(0)["seats"][0]
    assert smith["die"] == approx({"might": 4 / 6, "wisdom": 3 / 6, "cunning": 1 / 6})
    assert smith["doubles"] == approx(2 / 6)


def test_a_fight():
    view = position(FIGHT, hands=[[], ["armour 1"]]).view(0)
    assert (lit(view["decision"]), lit(view["step"])) == ({"rest": 1}, {"fight": 1})
    assert lit(view["enemy"]) == lit(view["enemy_after"]) == {"might": 3, "cunning": 1}
    assert [view[name] for name in ("amount", "may_rest", "shields", "loot")] == [3, 1, 1, 2]
    assert of_seats(view, "fighting", "blow", "odds") == [[1, 1], [3, 2], approx([4 / 6, 4 / 6])]


def test_the_printed_dice_are_shown_while_the_fighter_is_chosen():
    view = position("fight: {dice: [wisdom], attack: 1, who: chosen, rest: false, shields: false}").view(0)
    assert (lit(view["decision"]), lit(view["enemy"])) == ({"step_forward": 1}, {"wisdom": 1})
    assert (view["may_rest"], view["shields"], of_seats(view, "fighting")) == (0, 0, [[0, 0]])


def test_a_round_in_which_a_roll_can_still_change():
    table = position(FIGHT, players=3, hands=[["echo", "reroll"]]).do("pass", "pass", "rest")
    view = table.roll("might", "double cunning").view(0)
    assert (lit(view["enemy"]), lit(view["enemy_after"])) == ({"might": 3}, {"might": 1})
    assert [lit(roll) for roll in of_seats(view, "roll")[0]] == [{"might": 1}, {}, {}]
    assert of_seats(view, "resting", "shielded") == [[0, 0, 1], [0, 1, 0]]


def test_both_faces_of_a_second_chance():
    view = position(FIGHT, players=1, hands=[["second_chance wisdom"]]).roll("wisdom", "double might").view(0)
    assert lit(view["decision"]) == {"keep": 1}
    assert (lit(view["seats"][0]["roll"]), lit(view["new_roll"])) == ({"wisdom": 1}, {"might": 2})


def test_mending_shows_its_amount_in_place_of_the_attack():
    view = position(FIGHT, hands=[["mend 2"]], health=[5, 5]).do("pass", "rest").roll("double might").view(0)
    assert (lit(view["decision"]), view["amount"]) == ({"mend": 1}, 2)


def test_a_test_and_its_outcomes():
    outcomes = "success: [draw: 2], failure: [damage: {who: roller, amount: 4}]"
    table = position(f"test: {{who: chosen, need: [cunning, double], attempts: 3, {outcomes}}}", hands=[["reroll"]])
    view = table.view(0)
    assert (lit(view["need"]), view["attempts"]) == ({"cunning": 1, "double": 1}, 3)
    assert of_seats(view, "odds") == [approx([3 / 6, 4 / 6])]
    assert [lit(branch) for branch in view["branches"]] == [
        {"items_gained": 2},
        {"harm_one": 4, "worst_blow": 4},
        {},
        {},
    ]
    assert table.do("step_forward").roll("might").do("pass").roll("might").view(0)["attempts"] == 2


def test_a_choice_and_the_rest_of_its_card():
    gamble = "test: {need: [might], attempts: 2, failure: [damage: {amount: 8}]}"
    options = "{label: A, steps: [damage: {who: others, amount: 2}]}, {label: B, pay: true, steps: [heal: {amount: 3}]}"
    card = f"choice: [{options}, {{label: C, steps: [{gamble}]}}], damage: {{amount: 1}}, draw: 1"
    view = position(card).view(0)
    assert lit(view["branches"][0]) == {"harm_others": 2, "worst_blow": 2}
    assert lit(view["branches"][1]) == {"healing": 3, "items_lost": 1}
    assert lit(view["later"]) == {"harm_you": 1, "worst_blow": 1, "items_gained": 1}
    for you, miss in ((0, 3 / 6), (1, 5 / 6)):
        view = position(card, you=you).view(you)
        assert lit(view["branch_odds"]) == {"3": approx(1 - miss**2)}
        assert view["branches"][2]["harm_you"] == approx(8 * miss**2)


def test_hands_come_in_the_order_that_the_actions_name_them():
    table = position("discard: {}", hands=[["heal 3", "strike wisdom"], ["big armour 2"]])
    view = table.view(0)
    strike, food = {"strike": 1, "trait": {"wisdom": 1}, "hands": 1}, {"heal": 3, "hands": 1}
    assert [lit(hand) for hand in view["hands"]] == [strike, food]
    assert [lit(kit) for kit in of_seats(view, "kit")[0]] == [strike | food | {"hands": 2}, {"armour": 2, "hands": 2}]
    assert table.move(table.moves[0]).hands[0] == ["heal 3"]


def test_a_trade():
    table = position("draw: 2", deck=["big mend 2", "ward", "heal 1", "heal 2", "reroll"], hands=[[], ["echo"]])
    view = table.draw("big mend 2", "ward").view(0)
    assert (view["to_share"], lit(view["offered"])) == (2, {"mend": 2, "hands": 2})
    assert view["items_left"] == {"food": 2, "spent": 1, "lasting": 0}
    view = table.do("give_offered_to_1", "take_offered").view(1)
    assert (lit(view["decision"]), lit(view["offered"])) == ({"trade": 1}, {"mend": 2, "hands": 2})
    assert [lit(sent) for sent in of_seats(view, "incoming")[0]] == [{"mend": 2, "hands": 2}, {"ward": 1, "hands": 1}]


def test_what_lies_ahead_follows_the_cards_that_are_left():
    cards = [f"damage: {{who: all, amount: {amount}}}" for amount in (1, 2, 3)]
    pack = make_pack(*cards, boss="damage: {who: all, amount: 4}", castle={"chapters": 2})
    table = Table(pack=pack, characters=PARTY[:2])

    def ahead():
        view = table.view(0)
        return view["cards_left"], view["last_card"], view["next_card"]["harm_others"], view["toll_ahead"]

    assert ahead() == approx((3, 0, 2, 2 * 2 + 4))
    table.turn().move(0)
    assert ahead() == approx((2, 0, 2.5, 2.5 + 4))
    table.turn().move(0)
    assert ahead() == approx((1, 1, 4, 4))


def test_the_stakes_say_who_should_turn_the_next_card():
    view = position("test: {need: [cunning], failure: [damage: {amount: 6}]}", you=None).view(0)
    assert lit(view["stakes"]) == {"cunning": 6}
    assert of_seats(view, "odds") == [approx([1 / 6, 3 / 6])]


@pytest.mark.parametrize(("name", "fights"), [("fight_harm", "all"), ("harm_you", "you"), ("harm_one", "chosen")])
def test_a_harder_fight_looks_harder(name, fights):
    def outlook(dice, attack):
        card = f"fight: {{who: {fights}, dice: [{dice}], attack: {attack}}}"
        return position(card, you=None).view(0)["next_card"]

    easy, longer, fiercer = outlook("might", 1), outlook("might, wisdom, wisdom", 1), outlook("might", 3)
    assert 0 < easy[name] < min(longer[name], fiercer[name])
    assert (longer["enemy_dice"], fiercer["worst_blow"], easy["items_gained"]) == (3, 3, 1)


def test_cards_and_items_are_shown_by_what_they_do_and_not_by_where_they_are_listed():
    def view(*deck):
        return position(f"draw: 1, {FIGHT}", deck=deck).draw("ward").view(0)

    assert view("ward", "echo", "heal 2") == view("heal 2", "echo", "ward")
