"""The expert's weights: which it takes, how it fits them, and how it keeps them."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import castle_agents
from castle_agents.planning.expert import Expert, fitting, store
from castle_agents.planning.expert import vocabulary as rows
from castle_agents.planning.expert.dense_inputs import dense_inputs
from castle_agents.planning.expert.lanes import paired, unpaired
from castle_agents.planning.expert.network import HALF_PRECISION, MEMBERS, compile_network
from castle_agents.planning.judges import find_judge
from castle_env import dark_castle_private_v0, dark_castle_v1
from castle_env.games import Batch, Positions, Settings
from castle_env.packs.loading import load_pack, pack_from_data


@pytest.fixture
def experts(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "cache_folder", lambda: tmp_path)
    return tmp_path / "experts"


@pytest.fixture
def fits(experts, monkeypatch):
    """Notes the rounds of each fit that is asked for, and gives zeros."""
    asked = []

    def refine(games, rounds, reader):
        asked.append(rounds)
        return {name: 0 * array for name, array in reader.items()}

    monkeypatch.setattr(fitting, "refine", refine)
    return asked


def edited(pack, **changes):
    data = load_pack(pack).model_dump(mode="json", exclude_unset=True)
    data["bosses"][0] |= changes
    return pack_from_data(data, "edited")


def dealt(games=8, **game):
    batch = Batch(Settings(**game), games)
    batch.deal(0, 0, np.arange(games))
    return batch


def start_values(expert, **game):
    return np.nanmax(expert.action_values(dealt(**game).positions()), axis=1)


def test_only_a_single_pack_of_other_cards_is_fitted_and_once_for_every_party(fits, monkeypatch):
    monkeypatch.setattr(store, "FITTING_ROUNDS", 7)
    for game in [{"health": 9}, {"chapters": 5}, {"pack": "generated:0-1"}]:
        start_values(find_judge(Settings(**game), "expert"), **game)
    start_values(find_judge(Settings(pack="undercroft"), "expert:unfitted"), pack="undercroft")
    castle_agents.evaluate(["expert:unfitted", "search:1"], pack="undercroft", episodes=1)
    assert not fits
    for size in (2, 3):
        start_values(find_judge(Settings(pack="undercroft"), "expert"), pack="undercroft", num_players=size)
    assert fits == [7]
    start_values(Expert(), pack="undercroft", health=5)
    assert fits == [7, 7]


@pytest.mark.parametrize(("game", "module"), [("open", dark_castle_v1), ("private", dark_castle_private_v0)])
def test_no_pack_of_a_pool_is_fitted(game, module, fits, monkeypatch, tmp_path):
    monkeypatch.setattr(store, "FITTING_ROUNDS", 7)
    pool = "generated-small:0-3"
    results = castle_agents.evaluate(["expert", "random"], env=game, pack=pool, judge="expert", episodes=8)
    results.save(tmp_path / "report")
    env = castle_agents.WithRegret(module.env(pack=pool))
    env.reset(seed=0)
    seen = env.last()[0]
    env.step(castle_agents.load("expert", env=env).act(seen["observation"], seen["action_mask"]))
    assert castle_agents.action_values(env)
    if game == "open":
        assert castle_agents.action_values(env.unwrapped.position()) == castle_agents.action_values(env)
    assert not fits


def test_the_standard_cards_have_their_own_network_under_any_names_and_at_any_difficulty(fits):
    renamed = start_values(Expert(fitting_rounds=1), pack=edited("standard", name="X"), health=9, chapters=5)
    assert np.array_equal(renamed, start_values(Expert(), health=9, chapters=5))
    assert not fits
    assert not store.has_standard_cards(Settings(pack=edited("standard", copies=2)))


def test_the_chance_at_the_start_rises_with_health_and_falls_with_chapters():
    healths, chapters = (1, 6, 12, 18, 30, 99), (0, 5, 15, 30, 45)
    chances = np.array([[start_values(Expert(), health=h, chapters=c).mean() for c in chapters] for h in healths])
    assert np.diff(chances, axis=0).min() > -0.01
    assert np.diff(chances, axis=1).max() < 0.01
    assert chances[0].max() < 0.03 and chances[-1].min() > 0.97


def test_the_reader_values_cards_by_what_they_do_and_not_by_their_order():
    data = load_pack("generated:900100").model_dump(mode="json", exclude_unset=True)
    data["castle"]["shuffle"] = True
    data["start"] = {"name": "Cell", "steps": [{"draw": 1}]}  # so that both members value each position
    values = [start_values(Expert(), pack=data)]
    for deck in ("chapters", "bosses", "items"):
        data[deck].reverse()
    np.testing.assert_allclose(start_values(Expert(), pack=data), values[0], atol=0.002)
    for boss in data["bosses"]:
        boss["steps"].insert(0, {"damage": {"who": "all", "amount": 6}})
    assert (start_values(Expert(), pack=data) < values[0] - 0.05).all()


def test_a_fit_is_kept_and_a_damaged_one_is_made_again(fits, experts):
    def ask(pack):
        start_values(Expert(fitting_rounds=3), pack=pack)
        return len(fits)

    assert [ask("guardroom"), ask("guardroom"), ask(edited("guardroom", text="New words"))] == [1, 1, 1]
    [kept] = experts.iterdir()
    kept.write_bytes(kept.read_bytes()[:-9])
    assert [ask("guardroom"), ask("guardroom")] == [2, 2]


def test_a_fit_that_cannot_be_kept_is_made_once_for_every_thread_of_the_process(fits, experts):
    experts.write_text("in the way")
    with pytest.warns(UserWarning, match="fit itself again"), ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: start_values(Expert(fitting_rounds=3), pack="guardroom"), range(3)))
    assert fits == [3]


@pytest.mark.slow
def test_a_fit_is_repeatable_and_lowers_the_exact_regret(experts):
    games = Settings(pack="spoils")
    first, second = (fitting.refine(games, 2, store.shipped_weights(store.READER)) for _ in range(2))
    assert all(np.array_equal(first[name], second[name]) for name in first)
    assert first["party"][:, rows.PARTY_INPUTS :].any()
    policies = {"reader": Expert(), "fitted": Expert(fitting_rounds=40)}
    reader, fitted = castle_agents.evaluate(policies, pack="spoils", seed=7).report["policies"]
    assert fitted["regret"]["exact"] and fitted["regret"]["value"] < min(0.005, reader["regret"]["value"])


@pytest.mark.slow
def test_with_no_fit_it_beats_the_heuristic_on_a_pack_that_the_generator_did_not_make():
    options = {"pack": "undercroft", "players": 3, "episodes": 400, "judge": "expert:unfitted", "regret": False}
    row, _ = castle_agents.evaluate(["expert:unfitted", "heuristic"], **options).report["policies"]
    assert row["luck_adjusted_difference"]["ci_low"] > 0.05


@pytest.mark.slow
def test_fitted_to_a_small_pack_it_is_near_the_optimum_and_splits_regret_as_the_solver_does(experts, monkeypatch):
    monkeypatch.setattr(store, "FITTING_ROUNDS", 100)
    options = {"pack": "generated-small:900000", "episodes": 400}
    solved = castle_agents.evaluate(["expert", "pretrained"], judge="solver", **options)
    guessed = castle_agents.evaluate("pretrained", judge="expert", **options)
    best, exact = (row["regret"] for row in solved.report["policies"])
    estimate = guessed.report["policies"][0]
    assert best["value"] < 0.01 and exact["value"] > 0.03
    assert estimate["regret"]["value"] == pytest.approx(exact["value"], rel=0.1)
    assert estimate["regret"]["by_kind"] == pytest.approx(exact["by_kind"], abs=exact["value"] / 10)
    # A habit is the decisions that the expert puts under it. The solver may name another of two good actions.
    regrets = {(game, step): cost for game, step, cost in solved.decisions["pretrained"][["game", "step", "regret"]]}
    for line in estimate["mistakes"]["by_action"]:
        found = guessed.decisions["pretrained"]
        found = found[(found["played"] == line["played"]) & (found["better"] == line["better"])]
        habit = sum(regrets[game, step] for game, step in found[["game", "step"]]) / 400
        assert line["value"] == pytest.approx(habit, abs=exact["value"] / 10)


@pytest.mark.slow
@pytest.mark.parametrize(("path", "pack"), [(store.STANDARD, "standard"), (store.READER, "generated:0-9")])
def test_the_compiled_network_is_the_one_that_torch_fits(path, pack):
    games = dealt(pack=pack, num_players=[1, 2, 3, 4])
    weights = store.read_weights(path)
    network = compile_network(weights)
    samples = fitting.play_round(games, network, 0.9)
    party, seats = dense_inputs(games.settings.pool, weights, network, samples["game"])
    owners = np.repeat(np.arange(len(samples)), samples["game"]["size"])
    weights |= {name: unpaired(paired(weights[name])) for name in HALF_PRECISION}
    members = [{name: torch.tensor(array[n]) for name, array in weights.items()} for n in range(MEMBERS)]
    found = [fitting.logits(member, *map(torch.from_numpy, (party, seats, owners))).sigmoid() for member in members]
    np.testing.assert_allclose(np.mean(found, axis=0), samples["guess"], atol=5e-4)
    assert not Positions(games.settings, samples["game"]).is_over.any()
