"""The expert's weights: which it takes, how it fits them, and how it keeps them."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import castle_agents
from castle_agents.planning.expert import Expert, fitting, store
from castle_agents.planning.expert.dense_inputs import dense_inputs
from castle_agents.planning.expert.lanes import paired, unpaired
from castle_agents.planning.expert.network import HALF_PRECISION, MEMBERS, compile_network, shapes_for
from castle_agents.planning.expert.store import Deal
from castle_env.games import Batch, Positions, Settings
from castle_env.packs.loading import load_pack, pack_from_data
from scripts.pages.expert import cut_castle


@pytest.fixture
def experts(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "cache_folder", lambda: tmp_path)
    return tmp_path / "experts"


@pytest.fixture
def fits(experts, monkeypatch):
    """Notes each fit that is asked for, and gives zeros."""
    asked = []

    def fit(games, rounds, start):
        asked.append((games, rounds, start))
        return {name: np.zeros(shape, "f4") for name, shape in shapes_for(games.encoded).items()}

    monkeypatch.setattr(fitting, "fit", fit)
    return asked


def edited(pack, **changes):
    data = load_pack(pack).model_dump(mode="json", exclude_unset=True)
    data["bosses"][0] |= changes
    return pack_from_data(data, "edited")


def test_the_shipped_weights_serve_every_party_of_the_standard_cards_under_any_names(fits):
    for game, size, health in [(Settings(num_players=4), 4, 12), (Settings(pack=edited("standard", name="X")), 2, 18)]:
        assert store.weights_for(game, Deal(17, size, health))["party"].any()
    assert not fits


def test_other_health_is_fitted_from_the_shipped_weights_for_a_fixed_number_of_rounds(fits):
    store.weights_for(Settings(health=9), Deal(17, 2, 9))
    store.weights_for(Settings(health=9), Deal(17, 2, 9), rounds=7)
    (weaker, rounds, start), (_, asked_rounds, _) = fits
    assert (weaker.arguments()["health"][2], start is store.shipped_weights()) == (9, True)
    assert (rounds, asked_rounds) == (store._MOST_ROUNDS, 7)


def test_carried_over_to_reordered_cards_the_network_values_them_as_before(fits):
    data = load_pack("standard").model_dump(mode="json", exclude_unset=True)
    data["chapters"].reverse(), data["bosses"].reverse()
    values = []
    for pack in ("standard", pack_from_data(data, "reordered")):
        batch = Batch(Settings(pack=pack, num_players=3), 20)
        batch.deal(0, 0, np.arange(20))
        values.append(np.nanmax(Expert(fitting_rounds=0).action_values(batch.positions()), axis=1))
    np.testing.assert_allclose(*values, atol=0.01)
    assert not fits


def test_a_fit_is_kept_and_a_damaged_one_is_made_again(fits, experts):
    def ask(pack):
        store.weights_for(Settings(pack=pack), Deal(3, 2, load_pack("guardroom").castle.health[2]))
        return len(fits)

    assert [ask("guardroom"), ask("guardroom"), ask(edited("guardroom", text="New words"))] == [1, 1, 1]
    [kept] = experts.iterdir()
    kept.write_bytes(kept.read_bytes()[:-9])
    assert [ask("guardroom"), ask("guardroom")] == [2, 2]


def test_a_fit_that_cannot_be_kept_is_made_once_for_every_thread_of_the_process(fits, experts):
    experts.write_text("in the way")
    with pytest.warns(UserWarning, match="fit itself again"), ThreadPoolExecutor(3) as threads:
        found = list(threads.map(lambda _: store.weights_for(Settings(health=9), Deal(17, 2, 9)), range(3)))
    assert (len(fits), all("party" in weights for weights in found)) == (1, True)


@pytest.mark.slow
def test_a_fit_does_not_depend_on_the_clock(monkeypatch):
    games = Settings(pack="guardroom")
    start = store.weights_for(games, Deal(3, 2, games.pack.castle.health[2]), rounds=0)
    first = fitting.fit(games, 3, start)
    hours = itertools.count(0, 3600.0)
    monkeypatch.setattr(time, "monotonic", lambda: next(hours))
    second = fitting.fit(games, 3, start)
    assert all(np.array_equal(first[name], second[name]) and (first[name] != start[name]).any() for name in start)


@pytest.mark.slow
def test_ctrl_c_cuts_the_round_of_play_short_and_nothing_is_kept(experts, monkeypatch):
    rounds, play_round = [], fitting.play_round

    def noted(*arguments):
        rounds.append(len(samples := play_round(*arguments)))
        return samples

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "play_round", noted)
    monkeypatch.setattr(fitting, "_loss", interrupt)
    with pytest.raises(KeyboardInterrupt):
        store.weights_for(Settings(health=9), Deal(17, 2, 9))
    assert rounds[-1] < rounds[-2] / 2 and not experts.exists()


@pytest.mark.slow
def test_the_compiled_network_is_the_one_that_torch_fits():
    games = Settings(num_players=[1, 2, 3, 4])
    weights = store.read_weights(store.SHIPPED, games)
    network = compile_network(games.encoded, weights)
    samples = fitting.play_round(games, network, 0, 0, 1.0)
    inputs = list(map(torch.from_numpy, dense_inputs(games, network, samples["game"], np.arange(len(samples)))))
    weights |= {name: unpaired(paired(weights[name])) for name in HALF_PRECISION}
    members = [{name: torch.tensor(array[n]) for name, array in weights.items()} for n in range(MEMBERS)]
    values = np.mean([fitting.logits(member, *inputs).sigmoid().numpy() for member in members], axis=0)
    np.testing.assert_allclose(values, samples["guess"], atol=5e-4)
    assert not Positions(games, samples["game"]).is_over.any()


@pytest.mark.slow
def test_fitted_to_a_small_castle_it_is_near_the_optimum_and_finds_the_solvers_regret(experts):
    options = {"pack": cut_castle(112).pack, "episodes": 1000}
    exact = castle_agents.evaluate({"expert": Expert(), "other": "heuristic"}, judge="solver", **options).report
    guessed = castle_agents.evaluate(["heuristic"], judge="expert", **options).report
    (best, other), (estimate,) = ([each["regret"] for each in report["policies"]] for report in (exact, guessed))
    assert best["value"] < 0.01
    assert (estimate["exact"], estimate["value"]) == (False, pytest.approx(other["value"], rel=0.1))
    assert len(list(experts.iterdir())) == 1


@pytest.mark.slow
def test_it_finds_the_swaps_that_spoils_turns_on(experts):
    (row,) = castle_agents.evaluate({"expert": Expert(fitting_rounds=40)}, pack="spoils", seed=7).report["policies"]
    assert row["regret"]["exact"] and row["regret"]["value"] < 0.005
