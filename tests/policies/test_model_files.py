"""An ordinary MaskablePPO file plays as its model does, and any other file is refused and never run."""

import base64
import json
import os
import pickle
import random
import shutil
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import DtypeObservation, NormalizeObservation, RescaleObservation
from safetensors.numpy import save
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import castle_agents
from castle_agents.teams.loading import PRETRAINED
from castle_env import CastleError
from support.private import random_actions

ROOT = Path(__file__).parents[2]
RELEASED = ROOT / "tests/released/e23b3ec"
TRUST = "sb3_contrib:MaskablePPO"
MODELS = {
    "default": ("MlpPolicy", {}, {}),
    "relu on v1": (
        "MlpPolicy",
        {"version": "dark_castle_v1"},
        {"activation_fn": torch.nn.ReLU, "net_arch": {"pi": [32, 16, 8], "vf": []}},
    ),
    "private": (
        "MlpPolicy",
        {"version": "dark_castle_private_v0"},
        {"net_arch": [], "share_features_extractor": False},
    ),
    "elu": ("MlpPolicy", {}, {"activation_fn": torch.nn.ELU, "net_arch": [16]}),
    "mask in the observation": ("MultiInputPolicy", {"mask_in_observation": True}, {}),
}


class Doubling(FlattenExtractor):
    def forward(self, observations):
        return 2 * observations


class Trap:
    """Unpickling it makes a folder."""

    def __reduce__(self):
        return os.mkdir, ("sprung",)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved_model(policy="MlpPolicy", game=None, network=None):
    env = gymnasium.make("castle_env:DarkCastle-v0", **game or {})
    model = MaskablePPO(policy, env, policy_kwargs=network, n_steps=16, batch_size=16, n_epochs=1, seed=0, device="cpu")
    model.learn(16)
    with torch.no_grad():  # first weights leave every action nearly as likely, so that rounding would pick among them
        for weights in model.policy.parameters():
            weights += 0.1 * torch.randn_like(weights)
    model.save("my.zip")
    return model


def check_plays_alike(model, game, **options):
    games, generator = gymnasium.make_vec("castle_env:DarkCastle-v0", 64, **game), np.random.default_rng(0)
    generators = torch.random.get_rng_state(), random.getstate()
    policy = pickle.loads(pickle.dumps(castle_agents.load("my.zip", **options)))
    chosen = set()
    assert torch.equal(torch.random.get_rng_state(), generators[0]) and random.getstate() == generators[1]
    seen, _ = games.reset(seed=0)
    for _ in range(30):
        masks, flat = games.action_masks(), seen["observation"] if isinstance(seen, dict) else seen
        actions = policy.act(flat, masks)
        assert np.array_equal(actions, model.predict(seen, action_masks=masks, deterministic=True)[0])
        chosen.update(actions.tolist())
        seen, *_ = games.step(random_actions(masks, generator))
    assert len(chosen) > 5
    odds, values = policy.explain(seen["observation"] if isinstance(seen, dict) else seen, games.action_masks())
    tensor = model.policy.obs_to_tensor(seen)[0]
    with torch.no_grad():
        assert np.allclose(values, model.policy.predict_values(tensor)[:, 0], atol=1e-5)
        assert np.allclose(
            odds, model.policy.get_distribution(tensor, games.action_masks()).distribution.probs, 0, 1e-5
        )


def rewrite(member, change):
    with zipfile.ZipFile("my.zip") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile("my.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, change(content) if name == member else content)


def with_traps(data):
    description = json.loads(data)
    for field in description.values():
        if isinstance(field, dict) and ":serialized:" in field:
            field[":serialized:"] = base64.b64encode(
                pickle.dumps(Trap()) + base64.b64decode(field[":serialized:"])
            ).decode()
    return json.dumps(description)


@pytest.mark.parametrize("name", MODELS)
def test_a_stock_model_plays_its_own_actions_and_its_pickles_are_never_opened(name):
    model = saved_model(*MODELS[name])
    rewrite("data", with_traps)
    check_plays_alike(model, MODELS[name][1])
    assert not Path("sprung").exists()


@pytest.mark.slow
def test_the_commands_take_it(command):
    model = saved_model()

    class Own:
        env_version = "dark_castle_v0"

        def act(self, observations, masks):
            return model.predict(observations, action_masks=masks, deterministic=True)[0]

    games = castle_agents.evaluate(["my.zip", Own()], episodes=20).games
    assert games["my.zip"][["cleared", "steps"]].tolist() == games["Own"][["cleared", "steps"]].tolist()
    status, out, _ = command("benchmark", "my.zip", "--episodes", 20)
    assert not status and "my.zip" in out
    status, out, _ = command("watch", "my.zip", "--text", "--pack", "guardroom", "--fps", 1000, "--seed", 0)
    assert not status and "The game is" in out
    assert "did you mean 'my.zip'?" in command("benchmark", "my")[2]
    weights = castle_agents.read_weights("my.zip")
    assert np.array_equal(weights.arrays["policy.2.weight"], model.policy.action_net.weight.detach())


@pytest.mark.slow
def test_a_model_with_code_of_its_own_needs_trust(command):
    model = saved_model(network={"features_extractor_class": Doubling})
    check_plays_alike(model, {}, trust=TRUST)
    assert not command("benchmark", "my.zip", "--episodes", 5, "--trust", TRUST)[0]
    with pytest.raises(CastleError, match="can be played, but is not a network of `castle train`"):
        castle_agents.read_weights("my.zip")
    rewrite("data", with_traps)
    status, _, err = command("benchmark", "my.zip")
    assert status == 2 and "a features extractor of its own" in err and f"--trust {TRUST}" in err
    assert not Path("sprung").exists()


@pytest.mark.parametrize("weight", [Trap(), torch.ones(1).expand(10**5, 10**5), 3], ids=["code", "huge", "number"])
def test_weights_that_are_not_plain_tensors_are_refused_and_not_run(weight):
    saved_model()
    torch.save({"action_net.weight": weight}, "trap.pth")
    rewrite("policy.pth", lambda _: Path("trap.pth").read_bytes())
    with pytest.raises(CastleError, match=r"my\.zip: is a damaged MaskablePPO model: .* more than tensors"):
        castle_agents.load("my.zip")
    assert not Path("sprung").exists()


def under_vec_normalize(**options):
    return lambda env: VecNormalize(DummyVecEnv([lambda: env]), **options)


def save_under(wrap, policy="MlpPolicy", **game):
    env = wrap(gymnasium.make("castle_env:DarkCastle-v1", **game))
    MaskablePPO(policy, env, n_steps=8, batch_size=8, n_epochs=1, seed=0).learn(8).save("my.zip")


@pytest.mark.parametrize(
    "wrap",
    [
        under_vec_normalize(),
        NormalizeObservation,
        lambda env: RescaleObservation(env, np.float32(-1), np.float32(1)),
        lambda env: RescaleObservation(env, np.float32(0), np.float32(1)),
    ],
    ids=["VecNormalize", "NormalizeObservation", "from -1 to 1", "from 0 to 1"],
)
def test_a_model_of_changed_observations_is_refused(wrap):
    save_under(wrap)
    for read in (castle_agents.load, castle_agents.read_weights):
        with pytest.raises(CastleError, match="normalised or rescaled"):
            read("my.zip")


def test_so_is_one_with_the_mask_in_its_normalised_observation():
    save_under(under_vec_normalize(norm_obs_keys=["observation"]), "MultiInputPolicy", mask_in_observation=True)
    with pytest.raises(CastleError, match="normalised or rescaled"):
        castle_agents.load("my.zip")


@pytest.mark.parametrize(
    "wrap",
    [under_vec_normalize(norm_obs=False), lambda env: DtypeObservation(env, np.float64)],
    ids=["rewards alone", "float64"],
)
def test_a_wrapper_that_leaves_the_numbers_alone_is_no_obstacle(wrap):
    save_under(wrap)
    assert castle_agents.load("my.zip").version.name == "dark_castle_v1"


def stock(algorithm, policy="MlpPolicy", env="castle_env:DarkCastle-v0", **more):
    return lambda file: algorithm(policy, gymnasium.make(env), **more).save(file)


def holding(content):
    return lambda file: file.write(content)


def copy_of(path, share=1.0):
    return lambda file: file.write(path.read_bytes()[: int(share * path.stat().st_size)])


def cut_model(file):
    stock(MaskablePPO)(whole := Path("whole.zip"))
    copy_of(whole, 0.5)(file)


def zipped_run(file):
    copy_of(Path(shutil.make_archive("run", "zip", RELEASED / "finished")))(file)


NOT_MASKABLE = "is not a model of MaskablePPO"
NOT_A_MODEL = "is not a zip that MaskablePPO.save wrote"
NOT_WEIGHTS = "is not a weights file, which is a whole file of safetensors"
FILES = {
    "PPO": (stock(PPO), NOT_MASKABLE),
    "DQN": (stock(DQN, buffer_size=1), NOT_MASKABLE),
    "RecurrentPPO": (stock(RecurrentPPO, "MlpLstmPolicy", "CartPole-v1"), NOT_MASKABLE),
    "another env": (stock(MaskablePPO, env="CartPole-v1"), "of a wrapped one: it has observations of shape [4]"),
    "half a model": (cut_model, NOT_A_MODEL),
    "a zipped run": (zipped_run, NOT_A_MODEL),
    "torch.save": (lambda file: torch.save(Trap(), file), NOT_A_MODEL),
    "a pickle": (lambda file: pickle.dump(Trap(), file), NOT_WEIGHTS),
    "other safetensors": (holding(save({"weight": np.zeros(3)})), "that `castle train` did not write"),
    "half the weights": (copy_of(PRETRAINED / "best.safetensors", 0.5), NOT_WEIGHTS),
    "a checkpoint": (copy_of(RELEASED / "stopped/checkpoint.safetensors"), "checkpoint file, not a weights file"),
    "a recording": (copy_of(RELEASED / "recording.json"), NOT_WEIGHTS),
    "nothing": (holding(b""), NOT_WEIGHTS),
}


@pytest.mark.parametrize("kind", FILES)
def test_any_other_file_is_refused_with_what_was_expected(kind):
    write, words = FILES[kind]
    with Path("my.zip").open("wb") as file:
        write(file)
    with pytest.raises(CastleError, match=r"^my\.zip: ") as refusal:
        castle_agents.load("my.zip")
    assert words in str(refusal.value) and not Path("sprung").exists()


@pytest.mark.parametrize("name", ["train", "check", "replay"])
def test_the_commands_that_read_text_refuse_weights_by_name(command, name):
    status, _, err = command(name, PRETRAINED / "best.safetensors")
    assert status == 2 and "best.safetensors" in err


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_pipe_is_refused_without_waiting():
    os.mkfifo("my.zip")
    with pytest.raises(CastleError, match="a pipe"):
        castle_agents.load("my.zip")
