"""A run knows which code, weights and cards it trained with."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import castle_agents
from castle_agents.experiments.config import load_config
from castle_agents.experiments.provenance import digests_of, experience_of
from castle_agents.experiments.summary import summarize_run
from castle_env import CastleError
from castle_env.packs.loading import load_pack
from support.released import SECOND_FIXTURES
from support.runs import RUN, contents, counters, rows

ALGORITHM = """
import torch
from castle_agents import Update
from . import numbers

class Mine:
    def __init__(self, setup, restores=True):
        self.setup, self.network = setup, setup.make_network()
        self.optimizer = torch.optim.Adam(self.network.parameters())
        if restores:
            setup.restore(self.network, self.optimizer)
        elif restores is False:
            self.has_resumed = bool(setup.saved)
    def update(self, steps_done):
        self.network.policy[-1].bias.data += 1
        return Update(1, 1, 0, steps_done + 1, {"late": numbers.LATE} if steps_done == 2 else {})
    def weights(self): return self.network.export()
    def state(self): return self.setup.state_of(self.network, self.optimizer)

class Mate:
    def act(self, observations, masks): return masks.argmax(1)

def wrap(env): return env
"""
MINE = {
    "steps": 4,
    "threads": 1,
    "algorithm": {"name": "mine.algorithm:Mine"},
    "network": {"policy": [4]},
    "game": {"pack": "guardroom"},
    "evaluation": {"every": 2, "episodes": 2, "judge": "none"},
}
TRUST = "--trust=mine.algorithm:Mine"
SHORT = {"steps": 128, "evaluation.judge": "none", "evaluation.episodes": 2}


class Stop:
    def on_update(self, steps, figures):
        return False


@pytest.fixture
def mine(tiny, monkeypatch):
    """A package of the user's, without an `__init__.py`. Gives a function that edits one of its modules."""
    Path("mine").mkdir()
    Path("mine/algorithm.py").write_text(ALGORITHM, encoding="utf-8")
    Path("mine/numbers.py").write_text("LATE = 7\n", encoding="utf-8")
    Path("mine.yaml").write_text(json.dumps(MINE), encoding="utf-8")
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield lambda: Path("mine/numbers.py").write_text("LATE = 80\n", encoding="utf-8")
    forget_mine()


def forget_mine():
    for name in ("mine", "mine.algorithm", "mine.numbers"):
        sys.modules.pop(name, None)


def test_the_digests_cover_what_the_code_imports_and_import_nothing(mine):
    config = load_config("mine.yaml", ["callbacks=os:getcwd"])
    before = digests_of(config)
    assert before.keys() == {"module mine.algorithm", "module mine.numbers"} and "mine" not in sys.modules
    Path("mine/numbers.py").write_bytes(b"LATE = 7\r\n")
    assert digests_of(config) == before
    mine()
    assert [name for name, now in digests_of(config).items() if now != before[name]] == ["module mine.numbers"]


def test_changed_code_resumes_only_when_accepted_and_is_then_never_pooled(mine, castle_train):
    castle_agents.train(MINE, RUN, callbacks=[Stop()])
    castle_agents.train(MINE, "old", {"seed": 1})
    stopped, old = summarize_run(RUN), summarize_run(Path("old"))
    assert stopped.settings == old.settings and (stopped.steps, stopped.is_finished, old.is_finished) == (
        1,
        False,
        True,
    )
    mine()
    before = contents()
    for arguments in ((RUN, TRUST), ("mine.yaml", "--out", RUN)):
        status, _, err = castle_train(*arguments, "--resume")
        assert status == 2 and "module mine.numbers changed" in err and "--accept-changes" in err
    with pytest.raises(CastleError, match="accept_changes=") as refusal:
        castle_agents.train(MINE, RUN, resume=True)
    assert "--" not in str(refusal.value) and contents() == before
    assert castle_train("old", "--resume")[0] == 0  # it has nothing left to train
    assert castle_train(RUN, TRUST, "--resume", "--accept-changes")[0] == 0
    castle_agents.train(MINE, "new", {"seed": 2})
    mixed, new = summarize_run(RUN), summarize_run(Path("new"))
    assert mixed.is_finished and old.settings["module mine.numbers"] != new.settings["module mine.numbers"]
    assert old.settings != new.settings != mixed.settings != old.settings


def test_seeds_and_sweeps_do_not_go_on_with_other_code(mine, command):
    seeds = "train", "mine.yaml", "--out=seeds"
    sweep = "sweep", "mine.yaml", "--grid=steps=1", "--episodes=2", "--out=swept"
    assert command(*seeds, "--seeds=0")[0] == command(*sweep, "--seeds=0")[0] == 0
    mine()
    for arguments in ((*seeds, "--seeds=1"), (*sweep, "--seeds=0,1")):
        status, _, err = command(*arguments)
        assert (
            status == 2
            and "module mine.numbers changed" in err
            and ("--accept-changes" in err) == ("train" in arguments)
        )
    assert not list(Path().rglob("seed-1"))


def test_a_teammates_weights_may_not_change_under_a_run(tiny, castle_train):
    castle_agents.train(tiny, "mates/a", SHORT)
    castle_agents.train(tiny, "other", SHORT | {"seed": 1})
    castle_agents.train(tiny, RUN, SHORT | {"steps": 256, "teammates.policies": ["mates"]}, callbacks=[Stop()])
    shutil.copy("other/best.safetensors", "mates/a")
    status, _, err = castle_train(RUN, "--resume")
    assert status == 2 and f"teammate {Path('mates').absolute()} changed" in err


@pytest.mark.parametrize(
    ("section", "name"),
    [
        ({"env": {"kind": "pettingzoo", "wrappers": ["mine.algorithm:wrap"]}}, "wrap"),
        ({"teammates.policies": ["mine.algorithm:Mate"]}, "Mate"),
        ({"teammates.policies": [" mine.algorithm:Mate@silent"], "game.version": "private"}, "Mate"),
    ],
)
def test_a_stored_runs_wrappers_and_teammates_need_trust(mine, tiny, castle_train, section, name):
    castle_agents.train(tiny, RUN, SHORT | section | {"steps": 256}, callbacks=[Stop()])
    forget_mine()
    # It names no code, so the run's own settings bring that in.
    Path("silent.yaml").write_text(json.dumps({"game": {"pack": str(tiny.with_name("cards.yaml"))}}), encoding="utf-8")
    for arguments in ((RUN,), ("silent.yaml", "--out", RUN)):
        status, _, err = castle_train(*arguments, "--resume")
        assert status == 2 and f"--trust mine.algorithm:{name}" in err and "mine" not in sys.modules
    assert castle_train(RUN, "--resume", f"--trust=mine.algorithm:{name}")[0] == 0


@pytest.mark.parametrize(("restores", "lost"), [(False, "best"), (0, "last")], ids=["only looks", "never looks"])
def test_an_algorithm_that_ignores_its_checkpoint_does_not_resume(mine, castle_train, restores, lost):
    castle_agents.train(MINE, RUN, {"algorithm.arguments": {"restores": restores}}, callbacks=[Stop()])
    (RUN / f"{lost}.safetensors").unlink()
    before = contents()
    status, _, err = castle_train(RUN, "--resume", TRUST)
    assert status == 2 and "setup.restore" in err and contents() == before


def test_a_figure_that_only_some_updates_log_reaches_the_table(mine):
    castle_agents.train(MINE, RUN, {"steps": 6})
    assert [(row["steps"], row["late"]) for row in rows()] == [("2", ""), ("4", "7"), ("6", "")]


def test_a_run_evaluates_on_its_own_copy_of_another_pack(tiny, castle_train):
    hopeless = tiny.with_name("cards.yaml").read_text(encoding="utf-8").replace("Crossroads", "Hopeless")
    Path("held.yaml").write_text(hopeless, encoding="utf-8")
    settings = {
        "steps": 256,
        "game": {"pack": "guardroom", "num_players": 2},
        "evaluation": {"episodes": 200, "judge": "none"},
    }
    frozen = settings | {"ppo.learning_rate": 0}
    held = castle_agents.train(tiny, RUN, frozen | {"evaluation.pack": "held.yaml"}, callbacks=[Stop()])
    trained_on_it = castle_agents.train(tiny, "on", frozen | {"game.pack": "held.yaml"}, callbacks=[Stop()])
    plain = castle_agents.train(tiny, "plain", frozen, callbacks=[Stop()])
    assert held.best["win_rate"] == trained_on_it.best["win_rate"] != plain.best["win_rate"]
    pack = load_pack("held.yaml")
    Path("held.yaml").unlink()
    status, _, err = castle_train(RUN, "--resume")
    assert status == 0 and counters()["steps"] == 256
    assert err.startswith("Game: dark_castle_v1, pack Guardroom, 2 prisoners") and "play the pack Hopeless" in err
    experience = experience_of(RUN)
    assert experience.tuned_on(pack) and not experience.trained_on(pack)
    assert experience.trained_on(load_pack("guardroom")) and not experience.tuned_on(load_pack("guardroom"))


def test_a_run_remembers_what_the_runs_before_it_met_after_they_have_gone(tiny):
    private = SHORT | {"game": {"version": "private", "num_players": 3, "pack": "standard"}}
    castle_agents.train(tiny, "first", private | {"game.pack": "unseen", "teammates.policies": ["heuristic@silent"]})
    later = private | {"teammates.policies": ["heuristic"]}
    castle_agents.train(tiny, "second", later | {"start_from": "first/last.safetensors"})
    castle_agents.train(tiny, "clean", later)
    shutil.rmtree("first")
    castle_agents.train(tiny, RUN, later | {"start_from": shutil.copy("second/best.safetensors", ".")})
    shutil.rmtree("second")
    Path("best.safetensors").unlink()
    met, clean = (experience_of(Path(run)) for run in (RUN, "clean"))
    assert met.trained_on(load_pack("unseen"))
    assert met.test_partners and not clean.test_partners and not clean.trained_on(load_pack("unseen"))


@pytest.mark.skipif(not (Path(__file__).parents[2] / ".git").exists(), reason="needs a checkout")
def test_the_record_has_the_commit_and_a_later_or_damaged_one_is_refused(tiny, castle_train):
    castle_agents.train(tiny, RUN, SHORT)
    record = json.loads((RUN / "run.json").read_bytes())
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=Path(__file__).parent, text=True).strip()
    assert record["commit"].removesuffix("-dirty") == head
    for change, cause in (({"format": 3}, "has format 3"), ({"digests": 1}, "is damaged: digests")):
        (RUN / "run.json").write_text(json.dumps(record | change), encoding="utf-8")
        status, _, err = castle_train(RUN, "--resume")
        assert status == 2 and f"run.json: {cause}" in err


def test_released_runs_are_summarized_without_digests():
    first, second = map(summarize_run, sorted(SECOND_FIXTURES.glob("sweep/*1e-3/seed-*")))
    assert first.is_finished and first.settings == second.settings
    own = summarize_run(SECOND_FIXTURES / "stopped_own_network")
    assert not own.is_finished and not any(key.startswith("module ") for key in own.settings)
    assert summarize_run(SECOND_FIXTURES) is None
