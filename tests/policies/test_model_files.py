"""An ordinary MaskablePPO file plays as its model does, and any other file is refused as what it is."""

import base64
import gzip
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
from safetensors.numpy import save
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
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
    policy, chosen = castle_agents.load("my.zip", **options), set()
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
            field[":serialized:"] = base64.b64encode(pickle.dumps(Trap())).decode()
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


def test_weights_that_hold_code_are_refused_and_not_run():
    saved_model()
    torch.save({"action_net.weight": Trap()}, "trap.pth")
    rewrite("policy.pth", lambda _: Path("trap.pth").read_bytes())
    with pytest.raises(CastleError, match=r"my\.zip: is a damaged MaskablePPO model: .* more than tensors"):
        castle_agents.load("my.zip")
    assert not Path("sprung").exists()


def test_a_model_of_normalised_observations_is_warned_of():
    env = VecNormalize(DummyVecEnv([lambda: gymnasium.make("castle_env:DarkCastle-v0")]))
    MaskablePPO("MlpPolicy", env, n_steps=8, batch_size=8, n_epochs=1).learn(8).save("my.zip")
    with pytest.warns(UserWarning, match="VecNormalize"):
        castle_agents.load("my.zip")


def stock(algorithm, policy="MlpPolicy", env="castle_env:DarkCastle-v0", **more):
    return lambda file: algorithm(policy, gymnasium.make(env), **more).save(file)


def holding(content):
    return lambda file: file.write(content)


def copy_of(path, share=1.0):
    return lambda file: file.write(path.read_bytes()[: int(share * path.stat().st_size)])


def cut_model(file):
    stock(MaskablePPO)(whole := Path("whole.zip"))
    copy_of(whole, 0.5)(file)


def onnx_model(file):
    helper = pytest.importorskip("onnx.helper")

    file.write(helper.make_model(helper.make_graph([], "graph", [], [])).SerializeToString())


def zipped_run(file):
    copy_of(Path(shutil.make_archive("run", "zip", RELEASED / "finished")))(file)


FILES = {
    "is a Stable-Baselines3 PPO model; only MaskablePPO's": stock(PPO),
    "is a Stable-Baselines3 A2C model": stock(A2C),
    "is a Stable-Baselines3 DQN model": stock(DQN, buffer_size=1),
    "is a Stable-Baselines3 RecurrentPPO model": stock(RecurrentPPO, "MlpLstmPolicy", "CartPole-v1"),
    "of another env, or of a wrapped one: it has observations of shape [4]": stock(MaskablePPO, env="CartPole-v1"),
    "is a zip archive that was cut short": cut_model,
    "is a zip archive; unpack it": zipped_run,
    "is an ONNX model": onnx_model,
    "is a file from torch.save": lambda file: torch.save(Trap(), file),
    "from torch.save, which could run code": lambda file: torch.save(
        Trap(), file, _use_new_zipfile_serialization=False
    ),
    "is a Python pickle": lambda file: pickle.dump(Trap(), file),
    "is a NumPy array": lambda file: np.save(file, np.zeros(2)),
    "is a NumPy archive": lambda file: np.savez(file, np.zeros(2)),
    "is a compressed archive": holding(gzip.compress(b"weights")),
    "is a safetensors file that `castle train` did not write": holding(save({"weight": np.zeros(3)})),
    "is a safetensors file that was cut short": copy_of(PRETRAINED / "best.safetensors", 0.5),
    "is a safetensors file that was cut": copy_of(PRETRAINED / "best.safetensors", 0.0001),
    "checkpoint file, not a weights file": copy_of(RELEASED / "stopped/checkpoint.safetensors"),
    "is a recording of a game": copy_of(RELEASED / "recording.json"),
    "is the results of a benchmark": copy_of(RELEASED / "results.json"),
    "is a JSON document": copy_of(RELEASED / "finished/run.json"),
    "is a training config": copy_of(RELEASED / "finished/config.yaml"),
    "is a training config; `castle train`": holding(b"\xef\xbb\xbfextends: quick\r\nseed: 1\r\n"),
    "is a pack of cards": copy_of(ROOT / "castle_env/packs/bundled/standard.yaml"),
    "is a CSV table": copy_of(RELEASED / "finished/progress.csv"),
    "is a TensorBoard log": copy_of(RELEASED / "finished/events.out.tfevents.castle"),
    "is Python source": copy_of(ROOT / "examples/own_policy.py"),
    "is a picture": copy_of(ROOT / "docs/images/table.png"),
    "is a web page": holding(b"<!DOCTYPE html>\n<title>Sign in</title>"),
    "is a Git LFS pointer": holding(b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"),
    "is empty": holding(b""),
    "is plain text": holding("Čau".encode()),
    "is binary data of no kind that is known here, which begins with the bytes 00 01 02": holding(bytes(range(99))),
}


@pytest.mark.parametrize("words", FILES)
def test_a_refusal_says_what_the_file_is_whatever_its_name(words):
    with Path("my.zip").open("wb") as file:
        FILES[words](file)
    with pytest.raises(CastleError, match=r"^my\.zip: ") as refusal:
        castle_agents.load("my.zip")
    assert words in str(refusal.value) and not Path("sprung").exists()


@pytest.mark.parametrize("name", ["train", "check", "replay"])
def test_the_commands_that_read_text_say_so_too(command, name):
    stock(MaskablePPO)("my.zip")
    for file, kind in {"my.zip": "a MaskablePPO model", PRETRAINED / "best.safetensors": "a safetensors file"}.items():
        status, _, err = command(name, file)
        assert status == 2 and f": it is {kind}" in err


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_pipe_is_refused_without_waiting():
    os.mkfifo("my.zip")
    with pytest.raises(CastleError, match="a pipe"):
        castle_agents.load("my.zip")
