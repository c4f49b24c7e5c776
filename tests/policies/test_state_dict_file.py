"""A torch file's tensors are read without unpickling."""

import io
import pickle

import numpy as np
import pytest
import torch

from castle_agents.networks.state_dict_file import read_state_dict


def saved(content):
    torch.save(content, file := io.BytesIO())
    return file.getvalue()


def test_it_reads_what_torch_reads_and_never_unpickles(monkeypatch):
    state = torch.nn.Sequential(*(torch.nn.Linear(300, 2) for _ in range(40))).state_dict()
    whole = torch.randn(4, 6)
    state |= {"view": whole[1:, ::2].T, "whole": whole, "half": whole.half(), "number": torch.tensor(0.5).double()}
    content = saved(state)
    for owner, name in ((pickle, "Unpickler"), (pickle, "loads"), (pickle, "load"), (torch, "load")):
        monkeypatch.delattr(owner, name)
    found = read_state_dict(content)
    assert list(found) == list(state)
    for name, tensor in state.items():
        np.testing.assert_array_equal(found[name], tensor.float())


@pytest.mark.parametrize(
    "content",
    [torch.nn.Linear(1, 1), {"a": print}, {"a": torch.ones(1).long()}, {"a": torch.ones(1).expand(10**5, 10**5)}, [1]],
    ids=["a module", "a function", "integers", "a huge view", "a list"],
)
def test_anything_else_is_refused(content):
    with pytest.raises(ValueError):
        read_state_dict(saved(content))


def test_a_damaged_file_is_read_or_refused():
    content, generator, refused = saved(torch.nn.Linear(3, 2).state_dict()), np.random.default_rng(0), 0
    for _ in range(300):
        damaged = bytearray(content)
        damaged[generator.integers(len(content))] = generator.integers(256)
        try:
            read_state_dict(bytes(damaged))
        except ValueError:
            refused += 1
    assert refused > 50
