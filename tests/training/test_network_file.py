from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors.numpy import save
from threadpoolctl import threadpool_info, threadpool_limits

from castle_agents.networks import tensor_file
from castle_agents.networks.layers import ONE_BLAS_THREAD
from castle_agents.networks.weights_file import Layer, NetworkPolicy, load_network, save_network
from castle_env.dark_castle_v0 import ACTIONS
from castle_env.errors import CastleError
from castle_env.versions import V0

OBSERVATION_SIZE = V0.layout.size


def preferring(action):
    logits = np.eye(len(ACTIONS))[action]
    policy = Layer(np.zeros((len(ACTIONS), OBSERVATION_SIZE)), logits)
    return NetworkPolicy([], [policy], [Layer(np.ones((1, OBSERVATION_SIZE)), np.zeros(1))])


def choice_of(network, legal=(2, 3, 4)):
    return network.act(np.zeros(OBSERVATION_SIZE), np.isin(np.arange(len(ACTIONS)), legal).astype(np.int8))


def test_a_folder_gives_its_best_weights_or_else_its_last(tmp_path):
    with pytest.raises(CastleError, match="holds neither"):
        load_network(tmp_path)
    save_network(preferring(3), tmp_path / "last.safetensors")
    assert choice_of(load_network(tmp_path)) == 3
    save_network(preferring(4), tmp_path / "best.safetensors")
    assert choice_of(load_network(tmp_path)) == 4
    assert choice_of(load_network(tmp_path / "last.safetensors")) == 3


def test_a_masked_action_is_never_chosen():
    assert choice_of(preferring(3), legal=[5]) == 5


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-100],
        lambda content: content[:-1] + bytes([content[-1] ^ 1]),
        lambda content: content.replace(b"relu", b"tanh"),
        lambda content: b"PK\x03\x04" + content,
        lambda content: save({"weight": np.zeros(3)}),
    ],
)
def test_damaged_or_foreign_weights_are_refused_by_name(tmp_path, damage):
    path = tmp_path / "best.safetensors"
    save_network(preferring(3), path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(CastleError, match=r"best\.safetensors: is (damaged|not a weights file|not a zip)"):
        load_network(tmp_path)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({"name": "dark_castle_v9"}, "dark_castle_v9"),
        ({"digest": "other"}, "layout other"),
        ({"format": 77}, "format 77"),
        ({"architecture": "transformer"}, "architecture 'transformer'"),
    ],
)
def test_weights_of_another_version_are_refused_by_name(tmp_path, monkeypatch, header, message):
    path, fields = tmp_path / "old.safetensors", SimpleNamespace(**{"name": V0.name, "digest": V0.digest} | header)
    save_network(preferring(3), path)
    kind, _, arrays, details = tensor_file.read_tensors(path, "weights")
    assert details["architecture"] == "network"
    with monkeypatch.context() as patch:
        patch.setattr(tensor_file, "FORMAT", header.get("format", tensor_file.FORMAT))
        tensor_file.write_tensors(path, kind, fields, arrays, details | header)
    with pytest.raises(CastleError, match=rf"old\.safetensors: .*{message}"):
        load_network(path)


def test_layers_that_do_not_fit_are_refused():
    network = preferring(0)
    with pytest.raises(CastleError, match=r"value.0 needs a weight of shape \(1, 340\)"):
        NetworkPolicy([], network.policy, network.policy)


def test_a_network_keeps_blas_to_one_thread(monkeypatch):
    threads, multiply = set(), Layer.__call__

    def watched(layer, values):
        pools = (pool for pool in threadpool_info() if "scipy.libs" not in pool["filepath"])  # not NumPy's copy
        threads.update(pool["num_threads"] for pool in pools if pool["user_api"] == "blas")
        return multiply(layer, values)

    monkeypatch.setattr(Layer, "__call__", watched)
    heads = ([Layer(np.ones((size, OBSERVATION_SIZE)), np.zeros(size))] for size in (len(ACTIONS), 1))
    network, seen = NetworkPolicy([], *heads), (np.ones(OBSERVATION_SIZE), np.ones(len(ACTIONS), bool))
    with threadpool_limits(2):
        network.act(*seen)
        network.explain(*seen)
    assert threads <= {1}


def test_calls_that_overlap_leave_blas_as_the_user_set_it():
    def threads():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    with threadpool_limits(2):
        before, first, second = threads(), ExitStack(), ExitStack()
        first.enter_context(ONE_BLAS_THREAD)
        second.enter_context(ONE_BLAS_THREAD)
        first.close()
        assert min(threads()) == 1
        second.close()
        assert threads() == before
