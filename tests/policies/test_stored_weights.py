"""Reading, editing and saving weights, and writing them as ONNX."""

from pathlib import Path

import numpy as np
import pytest

import castle_agents
from castle_agents.networks.network_policy import networks_in
from castle_agents.networks.weights_file import load_weights, save_network
from castle_agents.user_code import trusting
from castle_env import CastleError
from castle_env.envs.multi_agent import DarkCastleMultiAgentEnv
from castle_env.versions import PRIVATE_V0, V0
from support.released import SECOND_FIXTURES

OWN_NETWORK, PER_SEAT = SECOND_FIXTURES / "stopped_own_network", SECOND_FIXTURES / "stopped_ippo"


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("spec", "env"), [("pretrained", "open"), ("pretrained", "private"), (OWN_NETWORK, "open"), (PER_SEAT, "open")]
)
def test_weights_are_saved_as_they_were_read(spec, env):
    first = castle_agents.read_weights(spec, env=env)
    second = castle_agents.read_weights(first.save("new folder/copy.safetensors"))
    assert second.env == first.env and second.arrays.keys() == first.arrays.keys()
    assert all(np.array_equal(array, second.arrays[name]) for name, array in first.arrays.items())


def test_an_edit_changes_the_play_of_the_copy_alone():
    weights, seen = castle_agents.read_weights("pretrained"), (np.zeros(V0.layout.size), np.ones(len(V0.actions)))
    weights.arrays["policy.0.bias"][V0.actions.index("rest")] += 1000
    path = weights.save("lazy.safetensors")
    assert V0.actions[castle_agents.load(path).act(*seen)] == "rest"
    assert V0.actions[castle_agents.load("pretrained").act(*seen)] != "rest"
    with pytest.raises(CastleError, match="already exists"):
        weights.save(path)
    assert weights.save(path, overwrite=True) == path


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"policy.0.weight": np.zeros((37, 5))}, r"policy\.0 needs a weight of shape \(37, 96\)"),
        ({"value.1.bias": [np.nan]}, r"value\.1 holds weights that are not finite"),
        ({"value.1.bias": [1e300]}, r"value\.1 holds weights that are not finite"),
        ({"value.1.bias": ["high"]}, "real numbers"),
        ({"polcy.0.weight": np.zeros((1, 1)), "polcy.0.bias": np.zeros(1)}, r"polcy\.0\.bias has no place"),
        ({"policy.0.wieght": np.zeros(1)}, r"policy\.0\.wieght has no place"),
        ({"policy.1.weight": np.zeros((37, 37))}, r"'policy\.1\.bias' is missing"),
        ({"module.extra": np.zeros(1)}, r"module\.extra has no place"),
    ],
)
def test_an_edit_that_breaks_the_network_is_named_and_not_saved(edit, cause):
    weights = castle_agents.read_weights("pretrained")
    weights.arrays |= edit
    with pytest.raises(CastleError, match=cause):
        weights.save("broken.safetensors")
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["heuristic"], "is not a network"),
        (["no-such-run"], "there is no policy, file or folder"),
        ([PER_SEAT], "pick one with --seat"),
        ([PER_SEAT, "--seat", 7], "none for seat 7"),
        ([OWN_NETWORK], "add --trust"),
    ],
)
def test_export_names_a_mistake(command, arguments, cause):
    status, _, errors = command("export", *arguments, "--onnx", "model.onnx")
    assert status == 2 and cause in errors and not list(Path().iterdir())


def with_every_part():
    import torch

    from castle_agents.algorithms.common.config import Network
    from castle_agents.networks.torch_network import TorchNetwork

    layers = {"seat_encoder": {"table": 8, "seat": 4}, "memory": 4, "policy": [8, 8], "speaker": [4]}
    section = Network(**layers, activation="tanh", layer_norm=True)
    network, generator = TorchNetwork(section.architecture(PRIVATE_V0)), torch.Generator().manual_seed(0)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.3, generator=generator)
    save_network(network.export(), "every.safetensors")
    return "every.safetensors"


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["open", "private", "every part", "own module", "per seat"])
def test_onnx_runtime_plays_as_the_network_does(command, monkeypatch, kind):
    runtime = pytest.importorskip("onnxruntime")
    monkeypatch.syspath_prepend(SECOND_FIXTURES)
    if kind in ("open", "private"):
        arguments = ["pretrained", "--env", kind]
        policy = load_weights(castle_agents.read_weights("pretrained", env=kind).save("copy.safetensors"))
    else:
        path = {"own module": OWN_NETWORK, "per seat": PER_SEAT}.get(kind) or with_every_part()
        module = networks_in(load_weights(path, to_play=False))[0].module
        trusted = [module.code.name] if module else []
        arguments = [path, *["--seat", 1] * (kind == "per seat"), *(f"--trust={name}" for name in trusted)]
        with trusting(trusted):
            policy = networks_in(load_weights(path))[kind == "per seat"]
    status, _, errors = command("export", *arguments, "--onnx", "model.onnx")
    assert (status, errors) == (0, "")
    assert b"castle_agents" not in Path("model.onnx").read_bytes()
    session = runtime.InferenceSession("model.onnx")
    assert session.get_modelmeta().custom_metadata_map["env"] == policy.version.name
    assert session.get_outputs()[0].name == "logits"
    for games in (1, 16):
        env = DarkCastleMultiAgentEnv(games, version=policy.version.name, num_players=3)
        (views, _), ended = env.reset(seed=0), np.ones(games, bool)
        memory = {"memory": np.zeros((games, policy.architecture.memory), np.float32)} if policy.memory else {}
        for _ in range(80):
            if memory:
                policy.reset(ended)
                memory["memory"][ended] = 0
            seen = {name: np.ascontiguousarray(view[:, 1]) for name, view in views.items()}
            found = dict(
                zip((each.name for each in session.get_outputs()), session.run(None, seen | memory), strict=True)
            )
            if (values := policy.explain(*seen.values())[1]) is not None:
                np.testing.assert_allclose(found["value"], values, atol=1e-3)
            assert found["logits"].argmax(1).tolist() == policy.act(*seen.values()).tolist()
            memory = memory and {"memory": found["next_memory"]}
            views, _, ended, *_ = env.step(views["action_mask"].cumsum(2).argmax(2))
