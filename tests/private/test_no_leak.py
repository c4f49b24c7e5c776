"""Nothing that a seat gets depends on another seat's private side."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from castle_env import dark_castle_private_v0 as private
from castle_env.games import Phase
from castle_env.packs.codes import FACES
from castle_env.render import scene_of
from support.generated import packs
from support.private import Party, random_actions


def scrambled(batch, observer, generator):
    """Other seats get any health, items, roll, shield and answer; the deck and their draw get any items."""
    twin = batch.select(np.arange(len(batch)))
    games, items = twin.games, len(batch.settings.encoded.items) + 1
    others = np.arange(4) != observer
    for field, limit, least in (("health", games["full_health"][0] + 1, 1), ("face", len(FACES), 0)):
        games[field][:, others] = generator.integers(least, limit, games[field][:, others].shape)
    for field in ("hands", "inbox"):
        games[field][:, others] = generator.integers(items, size=games[field][:, others].shape)
    games["shielded"] ^= generator.integers(16, size=len(games), dtype=np.int8) & ~(1 << observer)
    is_others = batch.as_open().positions().seats != observer
    games["drawn"][is_others] = (games["drawn"][is_others] > 0) * generator.integers(1, max(items, 2))
    games["new_face"][is_others & (games["new_face"] > 0)] = generator.integers(1, len(FACES))
    games["attempts"][is_others & (games["attempts"] > 0)] += 1
    deck = games["item_deck"][:, 0].view(np.uint64)
    deck[:] = (np.uint64(1) << np.bitwise_count(deck)) - 1
    twin.episodes["private"]["answers"][:, others] = generator.integers(len(private.ACTIONS))
    return twin


def assert_no_leak(steps, **game):
    envs, generator, met = private.vector_env(24, strict=True, **game), np.random.default_rng(0), set()
    views, _ = envs.reset(seed=0)
    for step in range(steps):
        observer = step % envs.num_players
        twin = scrambled(envs.batch, observer, generator)
        seen = twin.observe(observer)
        assert np.array_equal(seen.observations, views["observation"][:, observer])
        assert np.array_equal(seen.masks, views["action_mask"][:, observer])
        assert envs.observation_space.contains(views)
        met |= set(twin.games["phase"].tolist())
        views, *_ = envs.step(random_actions(views["action_mask"], generator))
    return met


def test_on_the_standard_pack_at_every_kind_of_decision():
    assert assert_no_leak(900, num_players=3) == set(range(Phase.BLOW + 1))


def test_on_tallies_champions_and_thieves():
    met = assert_no_leak(600, pack="undercroft", num_players=3)
    assert {Phase.TALLY_REROLL, Phase.TALLY_STRIKE, Phase.STEP_FORWARD, Phase.DISCARD} <= met


@settings(max_examples=15)
@given(packs(), st.integers(2, 4), st.sampled_from([0, 2, 8]))
def test_on_generated_packs(pack, players, signals):
    assert_no_leak(30, pack=pack, num_players=players, signals=signals)


def test_the_scrambling_does_show_in_the_state():
    envs = private.vector_env(8)
    envs.reset(seed=0)
    assert (scrambled(envs.batch, 0, np.random.default_rng(0)).states() != envs.state()).any(axis=1).all()


def test_a_seats_picture_and_text_do_not_leak_either():
    envs, generator = private.vector_env(2), np.random.default_rng(1)
    views, _ = envs.reset(seed=0)
    for _ in range(150):
        twin = scrambled(envs.batch, 1, generator)
        assert scene_of(twin, 0, observer=1) == scene_of(envs.batch, 0, observer=1)
        views, *_ = envs.step(random_actions(views["action_mask"], generator))


def test_news_is_the_same_whatever_a_blow_or_a_cure_did_to_another_seat():
    def after(health):
        party = Party("damage: {who: all, amount: 3}, heal: {who: others, amount: 4}", render_mode="ansi")
        party.game["health"][1] = health
        party.alone(0, "turn_card")
        return party.sees(0), party.infos["player_0"], party.env.render("player_0")

    assert after(4) == after(10)
    news = after(4)[0]["seats"][1]["news"]
    assert (news["threatened"], news["tended"]) == (3, 4)


def test_a_seat_is_not_told_of_anothers_illegal_action():
    env = private.parallel_env()
    env.reset(seed=0)
    signal = private.ACTIONS.index("signal_1")
    with pytest.warns(UserWarning, match="player_1 cannot take action 0"):
        *_, infos = env.step({"player_0": signal, "player_1": 0, "player_2": signal})
    assert [info["illegal_actions"] for info in infos.values()] == [0, 1, 0]
