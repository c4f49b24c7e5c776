"""The castle, the party, and how a game is won and lost."""

from collections import Counter
from itertools import permutations

import pytest

from castle_env.games import Batch, Settings
from castle_env.packs.codes import FACES
from support.table import PARTY, Table, make_pack, position

BLANK_CHAPTERS = [{"name": "Hall", "copies": 15}, {"name": "Stair"}, {"name": "Well"}]


def turned(table):
    return [table.encoded.cards[card].name for event, _, card, _ in table.events if event.name == "TURNED"]


def test_the_standard_castle_is_a_start_card_fifteen_chapters_and_a_boss():
    assert Table().game["length"] == 17


def test_the_start_card_comes_first_and_one_of_the_bosses_last():
    bosses = [{"name": "Ogre"}, {"name": "Witch"}]
    table = Table(pack=make_pack(castle={}, start={"name": "Cell"}, chapters=BLANK_CHAPTERS, bosses=bosses))
    assert turned(table.turn()) == ["Cell"]
    chapters = [turned(table.turn().move(table.open - 1))[0] for _ in range(15)]
    assert Counter(chapters) == {"Well": 1, "Stair": 1, "Hall": 13}
    table.turn()
    assert [turned(table.copy().move(way)) for way in table.moves] == [["Ogre"], ["Witch"]]
    assert table.move(0).phase == "won"


def test_each_copy_of_a_chapter_is_as_likely_as_any_other():
    table = Table(pack=make_pack(castle={}, chapters=BLANK_CHAPTERS)).turn()
    assert Counter(turned(table.copy().move(way))[0] for way in table.moves) == {"Hall": 15, "Stair": 1, "Well": 1}


def test_an_unshuffled_castle_is_dealt_as_listed_with_copies_together():
    chapters = [{"name": "Stair", "copies": 2}, {"name": "Hall"}, {"name": "Never dealt"}]
    table = Table(pack=make_pack(castle={"chapters": 3, "shuffle": False}, chapters=chapters))
    assert [turned(table.turn())[0] for _ in range(4)] == ["Stair", "Stair", "Hall", "Boss"]


def test_nothing_in_a_new_game_gives_away_the_cards_or_items_to_come():
    assert len({Table(seed=seed, characters=PARTY).record for seed in range(5)}) == 1


@pytest.mark.parametrize(("players", "health"), [(1, 18), (2, 18), (3, 14), (4, 12)])
def test_starting_health_depends_on_the_size_of_the_party(players, health):
    assert Table(pack=make_pack(castle={"chapters": 0}), num_players=players).health == [health] * players


@pytest.mark.parametrize(
    ("name", "best", "second", "worst"),
    [
        ("Abbot", "wisdom", "might", "cunning"),
        ("Cook", "might", "cunning", "wisdom"),
        ("Miller", "cunning", "might", "wisdom"),
        ("Smith", "might", "wisdom", "cunning"),
        ("Tailor", "cunning", "wisdom", "might"),
        ("Tanner", "wisdom", "cunning", "might"),
    ],
)
def test_each_character_rolls_their_own_die(name, best, second, worst):
    table = Table(pack=make_pack("test: {need: [double]}"), characters=[name]).turn()
    faces = Counter(FACES[table.copy().move(side).events[0][2]] for side in table.moves)
    assert faces == {best: 2, f"double {best}": 1, second: 1, f"double {second}": 1, worst: 1}


def test_a_packs_own_character_rolls_the_die_that_the_pack_gives():
    ratter = {"name": "Ratter", "die": ["double cunning"] * 4 + ["might", "wisdom"]}
    table = Table(pack=make_pack("test: {need: [double]}", characters=[ratter]), characters=["Ratter"]).turn()
    assert [FACES[table.copy().move(side).events[0][2]] for side in table.moves] == ratter["die"]


def test_a_dealt_party_never_repeats_a_character():
    batch = Batch(Settings(pack=make_pack(), num_players=4), 36_000)
    batch.deal(0, 0, range(len(batch)))
    parties = Counter(map(tuple, batch.games["character"].tolist()))
    assert set(parties) == set(permutations(range(6), 4))
    assert 55 < min(parties.values()) <= max(parties.values()) < 145  # 100 each, with a deviation of 10


@pytest.mark.parametrize("seat", range(4))
def test_anyone_may_turn_the_card_and_is_you_on_it(seat):
    table = position("damage: {amount: 3}", players=4, you=seat)
    assert table.health == [7 if other == seat else 10 for other in range(4)]


def test_the_card_is_drawn_only_after_someone_has_agreed_to_turn_it():
    table = Table(pack=make_pack(castle={}, chapters=BLANK_CHAPTERS))
    assert table.legal == {"pass", "turn_card"}
    assert table.do("turn_card").phase == "draw_card"


def test_a_lone_prisoner_is_still_asked_to_turn_each_card():
    assert position("", "", players=1).legal == {"turn_card"}


def test_a_lap_starts_at_you():
    assert position("", players=3, you=2).asked == 2


def test_the_game_is_lost_the_moment_anyone_falls():
    table = position("damage: {who: others, amount: 5}, heal: {who: all, amount: 9}", health=[10, 2])
    assert (table.phase, table.health) == ("lost", [10, 0])


def test_one_health_is_enough_to_go_on():
    assert position("damage: {amount: 9}").cleared == 1


def test_the_game_is_won_only_when_the_whole_boss_card_is_done():
    boss = "fight: {dice: [might], attack: 1}, damage: {amount: 5}"
    assert position(players=1, boss=boss).roll("might").phase == "won"
    assert position(players=1, boss=boss, health=[5]).roll("might").phase == "lost"
