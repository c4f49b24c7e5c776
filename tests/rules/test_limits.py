"""The largest packs that the format allows: nothing wraps round."""

import numpy as np
import pytest

from castle_env.engine.events import Event
from castle_env.engine.state import INBOX_SIZE
from castle_env.packs import limits
from castle_env.packs.codes import TRAITS
from castle_env.packs.loading import pack_from_data
from support.playing import SIZES, play_out
from support.table import Table, item, make_pack, position

MOST = limits.MAX_AMOUNT
KINDS = f"heal {MOST}", "ward", "strike might", "reroll", "transmute", f"armour {MOST}", "extra_die", "echo"
KINDS += "second_chance wisdom", f"mend {MOST}", "big heal 1"


def numbered(noun, count, fields):
    return [{**fields(number), "name": f"{noun} {number}"} for number in range(count)]


def test_the_largest_decks_are_played_to_the_end():
    fight = {"fight": {"per_player": 1, "attack": 1}}
    steps = [
        fight,
        {"heal": {"who": "all", "amount": MOST}},
        {"draw": 1},
        {"discard": {}},
        *[{"heal": {"amount": 9}}] * 12,
    ]
    boss = {"fight": {"per_player": limits.MAX_ENEMY_DICE // limits.MAX_PLAYERS, "attack": MOST}}
    data = {
        "format": 1,
        "name": "Largest",
        "castle": {"chapters": limits.MAX_DEALT, "health": MOST},
        "start": {"name": "Start", "steps": [{"draw": limits.MAX_DRAW}] * 2},
        "chapters": numbered("Chapter", limits.MAX_CHAPTERS, lambda n: {"steps": [steps[n % 16]]}),
        "bosses": numbered("Boss", limits.MAX_BOSSES, lambda n: {"steps": [boss]}),
        "items": numbered("Item", limits.MAX_ITEMS, lambda n: item(KINDS[n % len(KINDS)])),
        "characters": numbered("Extra", limits.MAX_CHARACTERS, lambda n: {"die": list(TRAITS) * 2}),
    }
    games = play_out(16, pack=pack_from_data(data, "largest"), num_players=SIZES).games
    assert games["cleared"].min() >= limits.MAX_DEALT + 1
    assert games["character"].max() > 60


@pytest.mark.parametrize("count", [63, 64, 65, 128, limits.MAX_CHAPTERS])
@pytest.mark.parametrize("place", [0, -1])
def test_chapters_are_dealt_once_each_across_the_words_of_a_deck(count, place):
    dealt = min(count, limits.MAX_DEALT)
    chapters = numbered("Chapter", count, lambda n: {"steps": [{"damage": {"amount": 1}}, {"heal": {"amount": 1}}]})
    table = Table(pack=make_pack(castle={"chapters": dealt}, chapters=chapters), num_players=1)
    left = list(range(count))
    for _ in range(dealt):
        assert table.batch.observe().observations.min() >= 0
        table.do("turn_card")
        if len(left) > 1:
            assert table.open == len(left)
            table.move(table.moves[place])
        assert table.events[0][::2] == (Event.TURNED, left.pop(place))
        assert table.view(0)["next_card"]["harm_you"] == pytest.approx(int(table.cleared < dealt))
    assert table.do("turn_card").phase == "won"


def test_the_largest_item_deck_is_drawn_to_its_last_card():
    names = [f"{size}{effect} {n}" for size in ("", "big ") for effect in ("armour", "mend") for n in range(1, 97)]
    draws = ", ".join(["draw: 4"] * limits.MAX_LIST_STEPS)
    table, drawn = position(*[draws] * 6, players=1, deck=names), []
    while not table.is_over:
        table.move(table.moves[-1 if len(drawn) % 2 else 0])
        drawn += [table.encoded.items[what].name for event, _, what, _ in table.events if event == Event.DREW]
    assert len(drawn) == limits.MAX_ITEMS
    assert sorted(drawn) == sorted(names)


def test_the_largest_amounts_neither_overflow_nor_underflow():
    def health_after(steps, *items):
        table = Table(pack=make_pack(steps, items=items), num_players=1, health=MOST)
        table.hand_out(0, items)
        return table.turn().health[0]

    assert health_after(f"damage: {{amount: 1}}, heal: {{amount: {MOST}}}") == MOST
    assert health_after(f"damage: {{amount: {MOST - 1}}}, damage: {{amount: {MOST}}}") == 0
    assert health_after(f"damage: {{amount: {MOST}}}", f"armour {MOST}", f"armour {MOST}") == MOST - 1


def test_one_seat_can_be_sent_every_item_on_the_table():
    table = position("draw: 4", players=4, hands=[["ward"] * 2] * 4, deck=["big armour"] * 4)
    table.draw(*["big armour"] * 3).do(*["take_offered"] * 4, "pass")
    table.do(*(f"give_[ward]_to_{seats}" for seats in (3, 3, 2, 2, 1, 1)))
    assert np.count_nonzero(table.game["inbox"][0]) == INBOX_SIZE
    incoming = table.view(0)["seats"][0]["incoming"]
    assert (incoming["armour"], incoming["ward"], incoming["hands"]) == (4, 6, 4 * 2 + 6)
    assert table.do(*["discard_offered"] * INBOX_SIZE).hands == [["ward"] * 2, [], [], []]


def test_tests_nested_to_the_limit_each_go_round_the_whole_party():
    card = "test: {who: all, need: [might]}, damage: {who: roller, amount: 1}"
    for _ in range(limits.MAX_NESTING - 1):
        card = f"test: {{who: all, need: [might], success: [{card}]}}"
    table, rolls = Table(pack=make_pack(card), num_players=4, health=MOST).turn(), 0
    while table.is_chance:
        table.roll("might")
        rolls += 1
    assert (rolls, table.health) == (4 + 4**2 + 4**3 + 4**4, [MOST - 4**2] * 4)


def test_the_most_attempts_are_all_given():
    table = position(f"test: {{need: [might], attempts: {limits.MAX_ATTEMPTS}, failure: [damage: {{amount: 1}}]}}")
    assert table.roll(*["wisdom"] * (limits.MAX_ATTEMPTS - 1)).health == [10, 10]
    assert table.roll("wisdom").health == [9, 10]


def test_the_heaviest_cards_are_observed_inside_the_space():
    heavy = ", ".join([f"fight: {{per_player: 8, attack: {MOST}, loot: 4}}, damage: {{who: all, amount: {MOST}}}"] * 8)
    options = ", ".join(f"{{label: Door {n}, steps: [{heavy}]}}" for n in range(limits.MAX_OPTIONS))
    pack = make_pack(f"choice: [{options}], test: {{who: all, need: [might], failure: [{heavy}]}}", heavy, boss=heavy)
    assert play_out(16, pack=pack, num_players=SIZES).finished.all()
