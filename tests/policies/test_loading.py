import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

import castle_agents
from castle_agents.networks.weights_file import Layer, NetworkPolicy, save_network
from castle_agents.teams.names import BUILT_IN
from castle_env import CastleError, dark_castle_private_v0, dark_castle_v0, dark_castle_v1
from castle_env.versions.v0.layout import OBSERVATION_SIZE

ACTIONS = dark_castle_v0.ACTIONS


def test_importing_the_package_imports_nothing_heavy():
    code = "import sys, castle_agents; print({'numpy', 'castle_env', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("spec", ["random", " Heuristic ", pytest.param("search:2", marks=pytest.mark.slow), "optimal"])
def test_a_built_in_policy_plays_a_strict_env_one_observation_at_a_time(spec):
    env = dark_castle_v0.env(pack="guardroom", strict=True)
    policy = castle_agents.load(spec, env=env)
    env.reset(seed=1)
    while not env.terminations[env.agent_selection]:
        seen = env.observe(env.agent_selection)
        action = policy.act(seen["observation"], seen["action_mask"])
        assert type(action) is int
        env.step(action)
    assert env.infos["player_0"]["illegal_actions"] == 0


def test_a_planner_answers_for_every_seat_of_a_parallel_env():
    env = dark_castle_v0.parallel_env(pack="guardroom", strict=True)
    policy = castle_agents.load("optimal", env=env)
    seen, _ = env.reset(seed=1)
    while env.agents:
        actions = policy.act(*([each[key] for each in seen.values()] for key in ("observation", "action_mask")))
        seen, _, ended, _, _ = env.step(dict(zip(env.agents, actions, strict=True)))
    assert all(ended.values())


def test_a_planner_follows_a_vector_env_across_its_resets():
    env = gymnasium.make_vec("castle_env:DarkCastle-v0", num_envs=8, pack="guardroom", strict=True)
    policy = castle_agents.load("optimal", env=env)
    seen, info = env.reset(seed=0)
    for _ in range(80):
        seen, _, _, _, info = env.step(policy.act(seen, info["action_mask"]))
    assert env.episodes.min() > 0


def test_a_planner_says_when_it_has_no_env_or_another_one():
    env, other = dark_castle_v0.env(pack="guardroom"), dark_castle_v0.env(pack="guardroom")
    env.reset(seed=0)
    other.reset(seed=0)
    env.step(ACTIONS.index("turn_card"))
    seen = env.last()[0].values()
    with pytest.raises(CastleError, match=r"load\('optimal', env=env\)"):
        castle_agents.load("optimal").act(*seen)
    with pytest.raises(CastleError, match="not the current one"):
        castle_agents.load("optimal", env=other).act(*seen)
    with pytest.raises(CastleError, match="must be a Dark Castle env"):
        castle_agents.load("optimal", env=object())


def test_random_is_uniform_over_the_legal_actions_and_follows_its_seed():
    masks = np.zeros((6000, len(ACTIONS)), np.int8)
    masks[:, [2, 5, len(ACTIONS) - 1]] = 1
    seen = np.zeros((len(masks), OBSERVATION_SIZE))
    first, again, other = (castle_agents.load("random", seed=seed).act(seen, masks) for seed in (1, 1, 2))
    assert np.bincount(first) / len(masks) == pytest.approx(masks[0] / 3, abs=0.025)
    assert (first == again).all()
    assert (first != other).any()


def test_a_folder_or_weights_file_loads_and_wins_over_nothing_built_in(tmp_path, monkeypatch):
    def head(bias):
        return [Layer(np.zeros((len(bias), OBSERVATION_SIZE)), bias)]

    monkeypatch.chdir(tmp_path)
    (tmp_path / "random").mkdir()
    save_network(NetworkPolicy([], head(np.arange(len(ACTIONS))), head(np.ones(1))), "random/best.safetensors")
    seen, masks = np.zeros((50, OBSERVATION_SIZE)), np.ones((50, len(ACTIONS)), bool)
    for spec in ("./random", tmp_path / "random", "random/best.safetensors"):
        policy = copy.deepcopy(castle_agents.load(spec))
        assert set(policy.act(seen, masks)) == {len(ACTIONS) - 1}
        assert policy.explain(seen, masks)[1].tolist() == [1] * 50
    assert len(set(castle_agents.load("random").act(seen, masks))) > 1


def test_a_module_in_the_current_folder_is_found(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    (tmp_path / "mine_here.py").write_text("class P:\n    def act(self, o, m): return [7] * len(m)\n", "utf-8")
    (tmp_path / "mine_broken.py").write_text("\nimport no_such_dependency\n", "utf-8")
    assert castle_agents.load("mine_here:P").act(np.zeros(OBSERVATION_SIZE), np.ones(len(ACTIONS))) == 7
    with pytest.raises(CastleError, match=r"no_such_dependency.*mine_broken\.py, line 2"):
        castle_agents.load("mine_broken:P")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("heuristc", "did you mean 'heuristic'"),
        ("", "there is no policy"),
        ("x" * 5000, "there is no policy"),
        (3, "not by int"),
        ("search:0", "the budget must be"),
        ("search:1.5", "the budget must be"),
        ("nowhere:Policy", "there is no module 'nowhere'"),
        ("nowhere.py:Policy", r"leave out the \.py"),
        ("support.own_policies:Frist", "did you mean 'First'"),
        ("support.own_policies:not_a_factory", "must be a class or function"),
        ("support.own_policies:needs_arguments", "called with no arguments"),
        ("support.own_policies:returns_nothing", "returns_nothing: a policy needs act.*which NoneType does not have"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_spec_is_refused_with_its_cause(spec, message):
    with pytest.raises(CastleError, match=message):
        castle_agents.load(spec)


def test_misshapen_input_is_refused():
    env = dark_castle_v0.env()
    env.reset(seed=0)
    seen, policy = env.last()[0], castle_agents.load("random")
    with pytest.raises(CastleError, match="from a PettingZoo env"):
        policy.act(seen, seen["action_mask"])
    with pytest.raises(CastleError, match="need masks of shape"):
        policy.act(seen["observation"], [seen["action_mask"]])


@pytest.mark.parametrize("spec", BUILT_IN)
def test_a_mask_that_allows_nothing_is_refused(spec):
    is_private = spec == "proven"
    env = dark_castle_private_v0.env(pack="tap_code") if is_private else dark_castle_v1.env(pack="guardroom")
    env.reset(seed=0)
    (seen, mask), policy = env.last()[0].values(), castle_agents.load(spec, env=env)
    for method in filter(None, (policy.act, getattr(policy, "explain", None))):
        with pytest.raises(CastleError, match=f"policy {spec}: the mask in row 1 allows no action"):
            method([seen] * 3, [mask, 0 * mask, mask])
        with pytest.raises(CastleError, match="allows no action"):
            method(seen, 0 * mask)


@pytest.mark.parametrize(
    ("spec", "is_private"),
    [
        *((name, False) for name in ("random", "heuristic", "optimal", "pretrained", "apprentice")),
        *(pytest.param(name, False, marks=pytest.mark.slow) for name in ("search:2", "expert")),
        *((name, True) for name in ("heuristic", "pretrained", "apprentice", "newcomer", "proven", "optimal")),
        *((name, True) for name in ("pretrained@any", "partners/taught-careless", "support.own_policies:Remembers")),
    ],
)
def test_a_loaded_policy_survives_pickling_with_its_env_in_the_middle_of_a_game(spec, is_private):
    def actions_to_the_end(env, policy, most=10**4):
        actions = []
        while len(actions) < most and not env.terminations[env.agent_selection]:
            actions.append(policy.act(*env.last()[0].values()))
            env.step(actions[-1])
        return actions

    env = dark_castle_private_v0.env(pack="tap_code") if is_private else dark_castle_v1.env(pack="guardroom")
    env.reset(seed=0)
    policy = castle_agents.load(spec, env=env)
    policy.reset([True])
    actions_to_the_end(env, policy, most=2)
    twins = pickle.loads(pickle.dumps((env, policy)))
    assert actions_to_the_end(*twins) == actions_to_the_end(env, policy) != []
