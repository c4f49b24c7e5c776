"""What a config gets for the keys that it leaves out."""

import pytest

from castle_agents.experiments.config import load_config
from castle_agents.runs.schedule import Schedule
from castle_env.errors import CastleError
from support.released import FIXTURES

PRIVATE = {"game": {"version": "private"}}


def test_a_config_that_names_only_its_party_gets_v1_and_the_best_recipe():
    config, best = load_config({"game": {"num_players": 3}}), load_config("ppo")
    assert (config.game.version, config.game.party_sizes) == ("dark_castle_v1", (3,))
    assert (config.network, config.ppo, config.progress_reward) == (best.network, best.ppo, best.progress_reward)
    assert config.ppo.optimizer == "soap" and config.network.seat_encoder
    assert load_config({"format": 1, "game": {"num_players": 3, "version": "open"}}) == config


def test_a_private_team_gets_mappo_and_one_seat_beside_teammates_gets_ppo():
    assert load_config(PRIVATE).multi_agent.critic == "state"
    assert load_config(PRIVATE).ppo == load_config("private/mappo").ppo
    assert not hasattr(load_config(PRIVATE | {"teammates": {"policies": "heuristic"}}), "multi_agent")


def test_only_a_private_seat_beside_teammates_gets_a_critic_of_the_state():
    beside = {"teammates": {"policies": "heuristic"}}
    assert load_config(PRIVATE | beside).architecture.value_input == "state"
    for config in (beside, PRIVATE | beside | {"reward": "regret"}, PRIVATE | beside | {"ppo": {"critic": "own"}}):
        assert load_config(config).architecture.value_input == "features"
    with pytest.raises(CastleError, match=r"ppo\.critic: `state` is for one seat beside `teammates`"):
        load_config({"ppo": {"critic": "state"}})


def test_one_small_pack_is_explored_widely_wherever_its_file_is(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "format: 1\nname: Mine\nbosses: [{name: B, steps: [{damage: {amount: 1}}]}]\ncastle: {chapters: 0}"
    )
    (tmp_path / "my.yaml").write_text("game: {pack: mine.yaml}")
    wide, usual = load_config("ppo", ["task=long_night"]).ppo, load_config({}).ppo
    assert wide.entropy.start > 10 * usual.entropy.start and load_config(tmp_path / "my.yaml").ppo == wide
    for change in ("game.pack=undercroft", "game.pack=generated-small:0-1", "start_from=pretrained", "reward=regret"):
        assert load_config(tmp_path / "my.yaml", [change]).ppo.entropy == usual.entropy


def test_imitation_gets_a_speaker_only_where_it_learns_symbols():
    imitation = {"imitation": {}}
    assert load_config(PRIVATE | imitation).network.speaker
    assert load_config(PRIVATE | imitation, ["game.signals=0"]).network.speaker is None
    assert load_config(PRIVATE | imitation, ["teammates.policies=heuristic"]).network.speaker is None
    assert load_config(imitation).network.speaker is None


@pytest.mark.parametrize("network", ["policy=[64]", "module=a:B", "shared=32", "seat_encoder=null"])
def test_layers_that_are_given_are_not_mixed_with_the_recipes(network):
    given = load_config({}, [f"network.{network}"]).network
    assert given.seat_encoder is None and given.policy and given.value == (128, 128)


def test_the_recipe_gives_way_to_what_is_given():
    assert load_config({}, ["network.memory=8"]).ppo.keep == 1
    assert load_config({}, ["reward=regret"]).progress_reward == load_config("quick", ["reward=regret"]).progress_reward
    assert load_config({}, ["reward=regret"]).progress_reward == 0
    assert load_config({}, ["ppo.learning_rate.start=1e-3"]).ppo.learning_rate == Schedule(start=1e-3, end=0)
    assert load_config({}, ["ppo.epochs=null", "ppo.optimizer="]) == load_config({})
    for side in ("ppo.num_envs=64", "ppo.rollout_steps=2048", "env.kind=pettingzoo"):
        assert load_config({}, [side]).ppo.rollout_size == load_config({}).ppo.rollout_size


def test_a_config_may_extend_one_of_another_algorithm():
    own = load_config({"extends": "private/rmappo", "algorithm": "mine:Learner"})
    assert (own.algorithm.name, own.game, own.steps) == ("mine:Learner", load_config("private/rmappo").game, 9_000_000)
    assert load_config({"extends": "ppo", "game": {"version": "private", "num_players": 3}}).multi_agent


def test_the_advice_on_another_algorithms_key_can_be_followed():
    with pytest.raises(CastleError, match=r"'algorithm': .* but this is a multi-agent run; set it to null$"):
        load_config("private/mappo", ["algorithm=mine:Learner"])
    assert load_config("private/mappo", ["algorithm=mine:Learner", "multi_agent=null"]).algorithm
    with pytest.raises(CastleError, match=r"'env': a PPO run takes it.*set it to null$"):
        load_config("quick", ["multi_agent={}", "env.kind=pettingzoo"])


def test_a_run_may_evaluate_on_another_pack_if_that_suits_its_game():
    config = load_config({"evaluation": {"pack": "unseen"}})
    assert (config.game.pack, config.evaluation_game.pack) == ("standard", "unseen")
    with pytest.raises(CastleError, match=r"evaluation\.pack: .*gone\.yaml: no such file"):
        load_config({"evaluation": {"pack": "gone.yaml"}})
    with pytest.raises(CastleError, match=r"evaluation\.pack: 15 chapters are dealt"):
        load_config({"game": {"chapters": 15}, "evaluation": {"pack": "guardroom"}})


def test_an_empty_file_is_more_likely_a_failed_save_than_a_wish_for_every_default(tmp_path):
    (tmp_path / "my.yaml").touch()
    with pytest.raises(CastleError, match="the file is empty"):
        load_config(tmp_path / "my.yaml")


def test_a_run_that_starts_from_other_weights_takes_their_layers():
    network = load_config({"start_from": "apprentice"}).network
    assert (dict(network.seat_encoder), network.policy) == ({"table": 128, "seat": 64}, (128,))
    old = load_config({"start_from": FIXTURES / "finished"}).network
    assert old == load_config(FIXTURES / "finished" / "config.yaml").network
    assert load_config({"start_from": "apprentice", "network": {"policy": [8]}}).network.seat_encoder is None


@pytest.mark.parametrize("line", ["train quick", "sweep quick --grid ppo.clip=0.1,0.2"])
def test_a_key_that_is_set_twice_is_refused(command, tmp_path, line):
    status, _, errors = command(
        *line.split(), "--set=ppo.num_envs=8", "--set=PPO.num-envs=4", "--out", tmp_path / "run"
    )
    assert status == 2 and "another --set gives this key too" in errors
