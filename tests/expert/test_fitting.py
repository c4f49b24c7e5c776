"""The expert's weights: which it takes, how it fits them, and how it keeps them."""

import numpy as np
import pytest
import torch

import castle_agents
from castle_agents.planning.expert import Expert, fitting, store
from castle_agents.planning.expert.network import MEMBERS, compile_network, shapes_for
from castle_env.games import Positions, Settings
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

    def fit(games, rounds, *, seconds, start):
        asked.append((games, seconds, start))
        return {name: np.zeros(shape, "f4") for name, shape in shapes_for(games.encoded).items()}

    monkeypatch.setattr(fitting, "fit", fit)
    return asked


def edited(pack, **changes):
    data = load_pack(pack).model_dump(mode="json", exclude_unset=True)
    data["bosses"][0] |= changes
    return pack_from_data(data, "edited")


def test_the_shipped_weights_serve_every_party_of_the_standard_cards_under_any_names(fits):
    for game, size, health in [(Settings(num_players=4), 4, 12), (Settings(pack=edited("standard", name="X")), 2, 18)]:
        assert store.weights_for(game, 17, size, health)["table"].any()
    assert not fits


def test_other_health_is_fitted_from_the_shipped_weights_and_other_cards_from_nothing(fits):
    store.weights_for(Settings(health=9), 17, 2, 9)
    store.weights_for(Settings(pack=edited("standard", steps=[{"draw": 1}])), 17, 2, 18)
    (weaker, seconds, start), (_, _, other_start) = fits
    assert (weaker.arguments()["health"][2], start is None, other_start is None) == (9, False, True)
    assert seconds < 180


def test_a_fit_is_kept_and_a_damaged_one_is_made_again(fits, experts):
    def ask(pack):
        store.weights_for(Settings(pack=pack), 3, 2, load_pack("guardroom").castle.health[2])
        return len(fits)

    assert [ask("guardroom"), ask("guardroom"), ask(edited("guardroom", text="New words"))] == [1, 1, 1]
    [kept] = experts.iterdir()
    kept.write_bytes(kept.read_bytes()[:-9])
    assert [ask("guardroom"), ask("guardroom")] == [2, 2]


def test_a_fit_that_cannot_be_kept_is_still_used(fits, experts):
    experts.write_text("in the way")
    with pytest.warns(UserWarning, match="fit itself again"):
        assert "table" in store.weights_for(Settings(health=9), 17, 2, 9)


@pytest.mark.slow
def test_the_compiled_network_is_the_one_that_torch_fits():
    games = Settings(num_players=[1, 2, 3, 4])
    weights = store.read_weights(store.SHIPPED, games)
    network = compile_network(games.encoded, weights)
    samples = fitting._play(games, network, 0, 0, 1.0)
    inputs = fitting.dense_inputs(games, network, samples["game"], np.arange(len(samples)))
    members = [{name: torch.tensor(array[n]) for name, array in weights.items()} for n in range(MEMBERS)]
    values = np.mean([fitting.logits(member, *inputs).sigmoid().numpy() for member in members], axis=0)
    np.testing.assert_allclose(values, samples["guess"], atol=5e-4)
    assert not Positions(games, samples["game"]).is_over.any()


@pytest.mark.slow
def test_fitted_to_a_small_castle_it_is_near_the_optimum_and_finds_the_solvers_regret(experts, monkeypatch):
    monkeypatch.setattr(store, "FIT_SECONDS", np.inf)  # or the machine's speed would decide
    options = {"pack": cut_castle(112).pack, "episodes": 1000}
    exact = castle_agents.evaluate({"expert": Expert(), "other": "heuristic"}, judge="solver", **options).report
    guessed = castle_agents.evaluate(["heuristic"], judge="expert", **options).report
    (best, other), (estimate,) = ([each["regret"] for each in report["policies"]] for report in (exact, guessed))
    assert best["value"] < 0.01
    assert (estimate["exact"], estimate["value"]) == (False, pytest.approx(other["value"], rel=0.1))
    assert len(list(experts.iterdir())) == 1
