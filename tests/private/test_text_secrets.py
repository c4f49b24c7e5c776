"""A seat's text tells no more of the other seats than its observation does, and the rules text only what is true."""

from collections import defaultdict
from difflib import ndiff

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from castle_env import dark_castle_private_v0 as private
from castle_env.engine.events import Event
from castle_env.engine.streams import OWN_DICE, STREAM_COUNT
from castle_env.games import Settings
from castle_env.render import log as reading_logs
from castle_env.render import scene_of
from castle_env.render.log import ROLLS
from castle_env.render.text import scene_text
from castle_env.render.words.rules import rules_of
from castle_env.turns import OPEN, PRIVATE
from support.generated import packs
from support.private import Party, experience, random_actions
from support.table import make_pack

FIGHT = "fight: {dice: [might, cunning, wisdom], attack: 1"
ITEMS = ["reroll", "extra_die", "second_chance might", "transmute", "strike wisdom", "mend 1", "ward", "heal 2"]
CARDS = {
    "fight": f"{FIGHT}}}",
    "items": f"draw: 4, {FIGHT}, per_player: 1}}",
    "no rest": f"choice: [{{label: A}}, {{label: B}}], {FIGHT}, per_player: 1, rest: false}}",
    "reviving": f"{FIGHT}, revive: might}}",
    "weakest": f"draw: 3, {FIGHT}, target: weakest}}",
    "tally": "tally: {who: all, need: might, count: 7, attempts: 1}",
    "tally with items": "draw: 4, tally: {who: all, need: might, count: 3, attempts: 2}",
    "test": "draw: 2, test: {who: all, need: [wisdom], attempts: 3, failure: [{damage: {who: roller, amount: 6}}]}",
}


def texts_by_knowledge(steps, twins, **game):
    """At each step, twins of the game differ in the others' dice, health and answers, and in the enemy's dice.

    Returns, for each thing that the observer could know of a step, the texts that it was shown and how many times.
    """
    env, generator, texts = private.parallel_env(**game), np.random.default_rng(0), defaultdict(list)
    views, _ = env.reset(seed=0)
    for step in range(steps):
        if not env.agents:
            views, _ = env.reset()
        masks = np.array([view["action_mask"] for view in views.values()])
        observer, played = step % len(masks), random_actions(masks, generator)
        others = [seat for seat in range(len(masks)) if seat != observer]
        for _ in range(0 if masks[:, -8:].any() else twins):
            twin = env.match.twin()
            episode = twin.batch.episodes[0]
            streams = [stream for stream in range(OWN_DICE - 1, STREAM_COUNT) if stream != OWN_DICE + observer]
            episode["streams"]["drawn"][streams] += generator.integers(1000, size=len(streams))
            episode["private"]["picks"] += generator.integers(1000)
            is_hurt = [seat for seat in others if episode["game"]["health"][seat] < episode["game"]["full_health"]]
            episode["game"]["health"][is_hurt] = generator.integers(
                1, max(episode["game"]["full_health"], 2), len(is_hurt)
            )
            answers = np.where(np.arange(len(masks)) == observer, played, random_actions(masks, generator))
            for seat in twin.asked_seats():
                twin.step(int(answers[seat]))
            known = step, twin.observe(observer)[0].tobytes(), experience(twin, observer)
            rendered = scene_text(scene_of(twin.batch, 0, twin.log, observer=observer))
            texts[known].append(f"{rendered}\n{twin.prompt(observer, history=False).messages[1]['content']}")
        views, *_ = env.step(dict(zip(env.agents, played, strict=True)))
    return list(texts.values())


def leaks(groups):
    """The lines by which the texts of a group differ."""
    pairs = (sorted(set(texts))[:2] for texts in groups if len(set(texts)) > 1)
    return [[line for line in ndiff(*map(str.splitlines, pair)) if line[0] in "+-"] for pair in pairs]


def on_a_card(card, steps=30, twins=12):
    pack = make_pack(CARDS[card], items=ITEMS * ("draw" in CARDS[card]), boss="damage: {who: you, amount: 1}")
    return texts_by_knowledge(steps, twins, pack=pack, num_players=3, signals=0)


@pytest.mark.parametrize("card", ["fight", "tally"])
def test_games_that_a_seat_cannot_tell_apart_read_the_same(card):
    groups = on_a_card(card)
    assert leaks(groups) == []
    assert sum(len(texts) > 1 for texts in groups) > 20


@pytest.mark.slow
@pytest.mark.parametrize("card", CARDS)
def test_on_every_kind_of_card(card):
    assert leaks(on_a_card(card, 100, 16)) == []


@pytest.mark.slow
@pytest.mark.parametrize("pack", ["standard", "undercroft"])
def test_on_whole_castles(pack):
    assert leaks(texts_by_knowledge(300, 10, pack=pack, num_players=3, signals=0)) == []


@pytest.mark.slow
@settings(max_examples=15, phases=[Phase.generate])
@given(packs(), st.integers(2, 4))
def test_on_generated_packs(pack, players):
    assert leaks(texts_by_knowledge(30, 8, pack=pack, num_players=players, signals=0)) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("card", "name", "careless"),
    [
        ("fight", "_without_secrets", lambda entry: entry),
        ("tally", "_without_secrets", lambda entry: entry._replace(amount=0) if entry.event in ROLLS else entry),
        ("reviving", "_PUBLIC", (*reading_logs._PUBLIC, Event.FALLEN_DIE)),
        ("no rest", "_PUBLIC", (*reading_logs._PUBLIC, Event.ENEMY_DIE)),
        ("fight", "_PUBLIC", (*reading_logs._PUBLIC, Event.PICKED)),
    ],
    ids=["dice that fall", "a tally's gap", "dice that rise", "the enemy's roll", "volunteers"],
)
def test_the_property_does_catch_a_tell(monkeypatch, card, name, careless):
    monkeypatch.setattr(reading_logs, name, careless)
    assert leaks(on_a_card(card, 60, 16))


@pytest.mark.parametrize(
    ("answer", "told"), [("turn_card", "Several volunteer, and chance picks"), ("pass", "Nobody volunteers")]
)
def test_a_pick_is_told_only_to_those_who_could_work_it_out(answer, told):
    party = Party("damage: {who: you, amount: 1}", render_mode="ansi").do(answer, answer, answer)
    picked = party.game["you"]
    hears = [told in party.env.render(f"player_{seat}") for seat in range(3)]
    assert hears == [(seat == picked) == (answer == "pass") for seat in range(3)]


def test_the_whole_table_says_who_sees_what():
    party = Party("draw: 1, damage: {who: you, amount: 2}", items=["armour 1"])
    party.alone(0, "turn_card").alone(0, "give_offered_to_1")
    gift, wound = scene_of(party.env.batch, 0, party.env.match.log).happenings[:2]
    assert (gift.known_to, gift.secrecy) == ((0, 1), "only Smith and Tailor see which")
    assert (wound.text, wound.known_to, wound.secrecy) == ("Smith loses 2 health", (0,), "only Smith sees this")


def test_the_rules_state_only_what_is_true_of_their_table():
    games = {
        "alone": Settings(OPEN, num_players=1),
        "open": Settings(OPEN),
        "silent": Settings(PRIVATE, signals=0),
        "talking": Settings(PRIVATE, signals=3),
    }
    texts = {name: rules_of(game) for name, game in games.items()}
    for words, tables in (
        ("round the table", ["open"]),
        ("only your own", ["silent", "talking"]),
        ("one of 3 signals", ["talking"]),
        ("cannot eat before a round", list(games)),
        ("heuristic", []),
        ("whenever an item could help", []),
    ):
        assert [name for name, text in texts.items() if words in text] == tables
