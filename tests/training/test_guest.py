"""`castle_agents.train` leaves its caller's process as it found it, and runs stored code only on trust."""

import os
import random
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_info

import castle_agents
from castle_agents.algorithms.ppo.trainer import PPOTrainer
from castle_env import CastleError
from support.runs import RUN, PowerCut, contents

CODE = """
import random
import numpy as np
from pettingzoo.utils import BaseWrapper
from torch import nn

def noisy(space):
    return nn.Sequential(nn.Linear(space.shape[0], 6), nn.Dropout(0.5))

class Jitter(BaseWrapper):
    def step(self, action):
        super().step(action)
        self.rewards = dict.fromkeys(self.agents, random.random() + np.random.random())

class Talker:
    def on_end(self):
        print("said by a callback")
"""
SHORT = {"steps": 256, "evaluation.judge": "none"}
KINDS = {
    "ppo": {"threads": 2, "ppo.num_envs": 2048, "ppo.rollout_steps": 1, "ppo.batch_size": 2048, "steps": 2048},
    "multi_agent": {"network.shared": [], "multi_agent": {}, "threads": 2},
    "own module": {"network.module": "guest_code:noisy"},
    "own wrapper": {"env": {"kind": "pettingzoo", "wrappers": ["guest_code:Jitter"]}},
}


@pytest.fixture(autouse=True)
def own_code(tiny):
    Path("guest_code.py").write_text(CODE, encoding="utf-8")
    before = sys.path.copy()
    yield
    sys.path[:] = before
    sys.modules.pop("guest_code", None)


@pytest.fixture
def three_torch_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


def process_state():
    with ThreadPoolExecutor(1) as pool:
        threads_of_a_new_thread = pool.submit(torch.get_num_threads).result()
    return {
        "random": random.getstate(),
        "numpy": repr(np.random.get_state()[1:3]) + str(np.random.get_state()[1].sum()),  # noqa: NPY002
        "torch": torch.get_rng_state().tolist(),
        "torch's threads": (torch.get_num_threads(), threads_of_a_new_thread),
        "BLAS's threads": [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"],
        "threads": set(threading.enumerate()),
        "streams": (sys.stdout, sys.stderr),
        "handlers": [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        "sys.path": sys.path.copy(),
        "folder": Path.cwd(),
        "variables": {name: value for name, value in os.environ.items() if "TORCHINDUCTOR" not in name},
    }


def weights_of(run):
    return (run.folder / "last.safetensors").read_bytes()


@pytest.mark.parametrize("kind", ["ppo", *(pytest.param(kind, marks=pytest.mark.slow) for kind in list(KINDS)[1:])])
def test_a_call_changes_nothing_and_repeats_whatever_its_caller_drew(tiny, three_torch_threads, kind):
    first = castle_agents.train(tiny, overrides=SHORT | KINDS[kind])
    random.random(), np.random.random(), torch.rand(1)  # noqa: NPY002
    before = process_state()
    again = castle_agents.train(tiny, overrides=SHORT | KINDS[kind])
    assert process_state() == before and str(Path.cwd()) not in sys.path
    assert weights_of(again) == weights_of(first)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["ppo", "multi_agent", "own module"])
def test_calls_that_overlap_in_threads_train_as_each_would_alone(tiny, three_torch_threads, kind):
    together = threading.Barrier(2, timeout=60)

    class InStep:
        def on_update(self, steps, figures):
            together.wait()

    def train(seed, *callbacks):
        return castle_agents.train(tiny, overrides=SHORT | KINDS[kind] | {"seed": seed}, callbacks=callbacks)

    alone, before = [weights_of(train(seed)) for seed in (0, 1)], process_state()
    with ThreadPoolExecutor(2) as pool:
        overlapping = list(pool.map(train, (0, 1), (InStep(), InStep())))
    assert process_state() == before
    assert list(map(weights_of, overlapping)) == alone


def test_a_callback_draws_from_its_callers_generator(tiny):
    class Drawer:
        def on_update(self, steps, figures):
            drawn.append(random.random())

    drawn, twin = [], random.Random()
    twin.setstate(random.getstate())
    castle_agents.train(tiny, overrides=SHORT | KINDS["own wrapper"], callbacks=[Drawer()])
    assert drawn == [twin.random(), twin.random()]


def test_a_callbacks_words_go_to_stdout_in_python_but_never_among_a_commands_results(tiny, castle_train, capsys):
    castle_agents.train(tiny, overrides=SHORT | {"callbacks": "guest_code:Talker"})
    assert capsys.readouterr().out == "said by a callback\n"
    _, out, err = castle_train(tiny, "--set=steps=128", "--set=callbacks=guest_code:Talker")
    assert "said by" in err and "said by" not in out and "best win rate" in out


def test_the_callers_own_handler_hears_a_signal_once_the_run_has_saved(tiny, on_call):
    heard = []
    before = signal.signal(signal.SIGTERM, lambda *_: heard.append((RUN / "checkpoint.safetensors").exists()))
    on_call(PPOTrainer, "update", 1, lambda: signal.raise_signal(signal.SIGTERM))
    try:
        with pytest.raises(SystemExit):
            castle_agents.train(tiny, RUN)
    finally:
        signal.signal(signal.SIGTERM, before)
    assert heard == [True]


def test_a_finished_run_imports_nothing_and_hands_on_no_trust(tiny, castle_train):
    code = KINDS["own module"] | KINDS["own wrapper"] | {"callbacks": "guest_code:Talker"}
    castle_agents.train(tiny, RUN, SHORT | code)
    del sys.modules["guest_code"]
    before = contents()
    status, out, err = castle_train(RUN, "--resume")
    assert status == 0 and "best win rate" in out and "imports" not in err and contents() == before
    with pytest.raises(CastleError, match=r"trust.*guest_code:noisy"):
        castle_agents.load(castle_agents.train(RUN, resume=True))
    assert "guest_code" not in sys.modules


def test_any_other_run_imports_its_wrappers_only_on_trust(tiny, castle_train, on_call):
    on_call(PPOTrainer, "update", 2, PowerCut())
    with pytest.raises(PowerCut):
        castle_agents.train(tiny, RUN, SHORT | KINDS["own wrapper"])
    del sys.modules["guest_code"]
    status, _, err = castle_train(RUN, "--resume")
    assert status == 2 and "--trust guest_code:Jitter" in err and "guest_code" not in sys.modules
    assert castle_train(RUN, "--resume", "--trust", "guest_code:Jitter")[0] == 0
