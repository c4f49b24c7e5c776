"""dark_castle_v1 is v0's game, with an observation that is enough for the best play."""

from contextlib import suppress
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pettingzoo.test
import pytest
import yaml
from hypothesis import given, settings

from castle_agents.planning.solver import TooLargeError
from castle_agents.planning.solver.tasks import TASKS
from castle_env import dark_castle_v0, dark_castle_v1
from castle_env.games import ObservedBatch, Settings
from castle_env.packs.loading import load_pack, pack_from_data
from castle_env.recording import record
from castle_env.versions import V0, V1, game_named
from scripts.checks.observations import aliasing
from support.generated import packs, small_packs
from support.table import make_pack, position

REFERENCE = Path(__file__).parents[1] / "reference"
ANSWERS = yaml.safe_load((REFERENCE / "answers.yaml").read_text(encoding="utf-8"))["exact"]
QUICK_TASKS = "guardroom", "last_match", "spoils"


def seen(table, seat=0):
    return V1.layout.decode(ObservedBatch.of(table.batch, V1).observe(seat).observations[0])


def assert_extends_v0(**game):
    ours, older = (ObservedBatch(version, Settings(**game), 32) for version in (V1, V0))
    ours.deal(0, np.arange(32), 0)
    older.deal(0, np.arange(32), 0)
    generator = np.random.default_rng(0)
    for _ in range(60):
        actions = (ours.masks() * (1 + generator.random(ours.masks().shape))).argmax(axis=1)
        new, old = ours.step(actions), older.step(actions)
        assert np.array_equal(new.observations[:, : V0.layout.size], old.observations)
        assert np.array_equal(new.masks, old.masks) and np.array_equal(new.rewards, old.rewards)
        assert (new.observations >= 0).all() and (new.observations <= V1.layout.highs).all()


@pytest.mark.parametrize("pack", ["standard", "undercroft"])
def test_it_plays_v0s_games_and_begins_with_v0s_fields(pack):
    assert V1.layout.names[: V0.layout.size] == V0.layout.names
    assert_extends_v0(pack=pack, num_players=[1, 2, 3, 4])


@settings(max_examples=10)
@given(packs())
def test_so_it_does_on_generated_packs(pack):
    assert_extends_v0(pack=pack, num_players=[1, 2, 3, 4])


def test_its_module_has_all_that_v0s_has_and_its_layout_is_fixed():
    assert dark_castle_v1.__all__ == dark_castle_v0.__all__ and dark_castle_v1.ACTIONS == dark_castle_v0.ACTIONS
    assert (V1.layout.size, V1.digest) == (448, "62a2657a21705175")


@pytest.mark.filterwarnings("ignore:player_. cannot take action")
def test_every_form_of_env_shows_v1():
    pettingzoo.test.api_test(dark_castle_v1.env(num_players=3), num_cycles=100)
    pettingzoo.test.parallel_api_test(dark_castle_v1.parallel_env(), num_cycles=100)
    env = dark_castle_v1.env()
    env.reset(seed=0)
    first = env.last()[0]["observation"]
    assert np.array_equal(first, env.position().observation()) and np.array_equal(first, env.state())
    assert np.array_equal(first, gymnasium.make("DarkCastle-v1").reset(seed=0)[0])
    assert np.array_equal(first, gymnasium.make_vec("DarkCastle-v1", 2).reset(seed=0)[0][0])
    assert np.array_equal(first, dark_castle_v1.vector_env(2).reset(seed=0)[0]["observation"][0, 0])


def test_v1_is_what_you_get_where_no_version_is_named():
    with pytest.warns(UserWarning, match="latest versioned environment"):
        envs = [gymnasium.make("castle_env:DarkCastle"), gymnasium.make_vec("castle_env:DarkCastle")]
    envs += [pettingzoo.make(form, "castle_env/dark_castle") for form in ("aec", "parallel")]
    assert {env.unwrapped.batch.version.name for env in envs} == {game_named("open").name} == {"dark_castle_v1"}


def test_a_recording_is_restored_as_v1():
    env = record(dark_castle_v1.env())
    env.reset(seed=0)
    env.step(1)
    assert np.array_equal(env.recording().restore(1).last()[0]["observation"], env.last()[0]["observation"])


def test_it_shows_an_enemys_tricks_and_the_next_step():
    fight = "{fight: {dice: [might], attack: 1, revive: cunning, target: weakest}}"
    view = seen(position(fight + ", {test: {need: [wisdom]}}"))
    assert view["terms"]["revive"] == {"might": 0, "cunning": 1, "wisdom": 0}
    assert (view["terms"]["weakest"], view["terms"]["who"]["all"]) == (1, 1)
    assert (view["ahead"]["step"]["test"], view["ahead"]["traits"]["wisdom"]) == (1, 1)


def test_it_shows_who_rolls_and_who_has_yet_to():
    table = position("{test: {who: all, need: [might]}}", players=3, hands=[["reroll"]]).move(0)
    seats = [(each["first"], each["roller"], each["yet_to_roll"]) for each in seen(table, 1)["more_seats"]]
    assert seats == [(0, 0, 1), (0, 0, 1), (1, 1, 0), (0, 0, 0)]


def test_it_shows_every_drawn_item_and_what_the_decks_hold():
    table = position("{draw: 3}", "{choice: [{label: A}]}", deck=["heal 2", "ward", "armour 3", "echo"])
    before = seen(table)
    assert [before["item_deck"][name] for name in ("heal", "ward", "armour", "echo", "hands")] == [2, 1, 3, 1, 4]
    assert [before["chapter_deck"][name] for name in ("cards", "fights", "choices")] == [1, 0, 1]
    after = seen(table.move(0).move(0).move(0))
    for name in ("heal", "ward", "armour", "echo", "hands"):
        assert after["offered"][name] + after["drawn"][name] + after["item_deck"][name] == before["item_deck"][name]
    assert after["drawn"]["hands"] == 2


def test_names_and_the_order_in_the_file_change_nothing():
    data = load_pack("standard").model_dump(mode="json", exclude_unset=True)
    other = {deck: [card | {"name": f"{card['name']}!"} for card in data[deck][::-1]] for deck in ("items", "chapters")}
    envs = [gymnasium.make("DarkCastle-v1", pack=pack_from_data(each, "test")) for each in (data, data | other)]
    assert np.array_equal(envs[0].reset(seed=0)[0], envs[1].reset(seed=0)[0])


@pytest.mark.parametrize(
    "task", [task if task in QUICK_TASKS else pytest.param(task, marks=pytest.mark.slow) for task in TASKS]
)
def test_positions_of_a_task_that_look_alike_share_a_best_action(task):
    found = aliasing(V1, Settings(pack=task))
    assert found.decisions > 1000 and found.ambiguous == 0


@pytest.mark.slow
@pytest.mark.parametrize("pack", sorted({answer["pack"] for answer in ANSWERS}))
def test_so_do_those_of_a_reference_pack(pack):
    party = max((each["characters"] for each in ANSWERS if each["pack"] == pack), key=lambda names: len(names) == 2)
    assert aliasing(V1, Settings(pack=REFERENCE / f"{pack}.yaml", characters=party)).ambiguous == 0


@pytest.mark.slow
def test_so_do_those_of_generated_packs():
    solved = []

    @settings(max_examples=160)
    @given(small_packs())
    def check(pack):
        with suppress(TooLargeError):
            solved.append(aliasing(V1, Settings(pack=pack), "16MiB"))
            assert solved[-1].ambiguous == 0

    check()
    assert sum(each.decisions > 1000 for each in solved) >= 15


def test_the_check_finds_what_v0_cannot_tell_apart():
    bosses = [
        {"name": trait, "steps": [{"fight": {"dice": ["wisdom", "wisdom"], "attack": 2, "revive": trait}}]}
        for trait in ("might", "cunning")
    ]
    twins = Settings(pack=make_pack(bosses=bosses), characters=["Smith", "Tailor"], health=5)
    assert aliasing(V0, twins).ambiguous > 0 == aliasing(V1, twins).ambiguous
