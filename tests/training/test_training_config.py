import subprocess
import sys
from pathlib import Path

import pytest

from castle_agents.algorithms.registry import ALGORITHMS
from castle_agents.experiments import config_keys
from castle_agents.experiments.config import bundled_configs, load_config
from castle_agents.runs.schedule import Schedule
from castle_env.documents import dump_document
from castle_env.errors import CastleError

CLEAN = """\
format: 1
steps: 1000000
game:
  num_players: [2]
network:
  policy: [64]
  value: [64]
  activation: tanh
ppo:
  learning_rate: 0.0003
  num_envs: 64
"""

AS_TYPED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": f"# réglages\n{CLEAN}".encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "anchors": CLEAN.replace("policy: [64]", "policy: &wide [64]").replace("value: [64]", "value: *wide").encode(),
    "letter case": CLEAN.replace("ppo", "PPO").replace("tanh", "' Tanh '").encode(),
    "spaces and hyphens": CLEAN.replace("num_envs", "num envs ").replace("learning_rate", "learning-rate").encode(),
    "exponents": CLEAN.replace("1000000", "1e6").replace("0.0003", "3e-4").encode(),
    "underscores": CLEAN.replace("1000000", "1_000_000").encode(),
    "quoted numbers": CLEAN.replace("1000000", '"1000000"').replace("0.0003", "'3e-4'").encode(),
    "lone values": CLEAN.replace("[2]", "2").replace("[64]", "64").encode(),
    "empty keys": f"{CLEAN}teammates:\ncurriculum:\nseed:\n".encode(),
}


def written(folder, content, name="config.yaml"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize("form", AS_TYPED)
def test_a_config_as_people_type_it_equals_the_clean_one(tmp_path, form):
    assert load_config(written(tmp_path, AS_TYPED[form], "été.yml")) == load_config(written(tmp_path, CLEAN))


def test_overrides_are_read_like_the_file(tmp_path):
    overrides = ["Steps = 1e6", "game.num players=2", "network={policy: 64, value: 64, activation: TANH}"]
    overrides += ["ppo.learning-rate=3e-4", "ppo.num_envs='64'"]
    assert load_config(written(tmp_path, "format: 1", "bare.yaml"), overrides) == load_config(written(tmp_path, CLEAN))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("ppo.epohcs=2", "did you mean 'epochs'"),
        ("ppo.learning_rate=0,5", "comma"),
        ("ppo.learning_rate=nan", "learning_rate"),
        ("ppo.learning_rate={start: 1e-3, end: -1}", "between 0 and 1"),
        ("ppo.entropy={start: 1, end: 0, shape: geometric}", "above 0"),
        ("ppo.clip={start: 1, end: 0, after: 0.5, until: 0.5}", "more than `after`"),
        ("format=3", "format"),
        ("steps=1e13", "limit"),
        ("ppo.num_envs=1e6", "limit"),
        ("ppo.rollout_steps=1e6", "limit"),
        ("network.policy=[100000]", "limit"),
        ("game.num_players=5", "limit of 4"),
        ("game.characters=Smith", "party of 1"),
        ("game.characters=Smith,Cok", "did you mean 'Cook'"),
        ("game.chapters=100", "pack has only"),
        ("curriculum.chapters={start: 1, end: 100}", "pack has only"),
        ("game.pack=missing.yaml", "missing.yaml"),
        ("teammates={policies: random, seat: 2}", "no seat 2"),
        ("teammates={policies: [random, random]}", "1 other seat"),
        ("teammates.policies=heuristik", "did you mean 'heuristic'"),
        ("env.wrappers=mine:Wrapper", "kind: pettingzoo"),
        ("env={kind: pettingzoo, wrappers: mine}", "module:name"),
    ],
)
def test_a_bad_setting_is_refused_by_name(tiny, override, message):
    with pytest.raises(CastleError, match=message) as refusal:
        load_config(tiny, [override])
    assert "tiny.yaml" in str(refusal.value)


def test_every_problem_comes_at_once_with_its_line(tmp_path):
    path = written(tmp_path, "format: 1\nsteps: 0\ngame:\n  health: x\nppo:\n  gama: 1\n")
    with pytest.raises(CastleError, match=r"(?s)3 problems.*yaml:2: steps.*yaml:4: game.health.*yaml:6: .*gamma"):
        load_config(path)


def test_a_pack_is_found_beside_the_config_but_an_override_in_the_current_folder(tiny):
    assert Path(load_config(tiny).game.pack) == tiny.with_name("cards.yaml")
    Path("cards.yaml").write_bytes(tiny.with_name("cards.yaml").read_bytes())
    assert Path(load_config(tiny, ["game.pack=cards.yaml"]).game.pack) == Path("cards.yaml").absolute()


def test_bundled_configs_load_by_name_and_survive_being_written(tmp_path):
    assert {"quick", "ppo"} <= set(bundled_configs())
    for name in bundled_configs():
        config = load_config(name)
        assert load_config(written(tmp_path, dump_document(config))) == config
    with pytest.raises(CastleError, match="did you mean 'quick'"):
        load_config("quik")


def test_reading_a_config_imports_neither_torch_nor_its_wrappers(tiny):
    code = (
        "import sys; from castle_agents.experiments.config import load_config;"
        "import castle_agents.networks.weights_file;"
        "load_config(sys.argv[1], ['env={kind: pettingzoo, wrappers: \"this:s\"}']);"
        "print({'torch', 'this'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tiny], text=True).strip() == "set()"


@pytest.mark.parametrize(("shape", "quarter"), [("linear", 12.25), ("geometric", 8), ("cosine", 13.8033)])
def test_a_schedule_moves_only_inside_its_window(shape, quarter):
    schedule = Schedule(start=16, end=1, after=0.2, until=0.6, shape=shape)
    assert [schedule.at(done) for done in (0, 0.2, 0.3, 0.6, 1.5)] == pytest.approx([16, 16, quarter, 1, 1], abs=1e-4)


def test_a_packs_own_party_plays_unless_the_config_names_another():
    assert load_config("task", ["game.pack=chain_gang"]).game.party_sizes == (3,)
    assert load_config("task", ["game.pack=guardroom"]).game.characters == ("Smith", "Tailor")
    assert load_config("task", ["game.pack=chain_gang", "game.num_players=2"]).game.characters is None


def test_checks_see_the_packs_own_party():
    assert load_config("task", ["game.pack=chain_gang", "teammates={policies: random, seat: 2}"]).teammates.seat == 2


def test_another_algorithms_keys_are_passed_over_at_their_defaults():
    idle = ["ppo.keep=1", "PPO.Optimizer=Adam", "teammates=null", "curriculum={extra_health: 0.0}", "env.wrappers=[]"]
    assert load_config("rllib", idle) == load_config("rllib")
    assert load_config("quick", ["rllib=None"]) == load_config("quick")
    assert load_config("rllib", ["rllib=null", "ppo.keep=0.5"]).ppo.keep == 0.5


@pytest.mark.parametrize(
    ("key", "advice"),
    [
        ("n_steps", "use `ppo.rollout_steps`"),
        ("ppo.num_steps", "use `ppo.rollout_steps`"),
        ("n_envs", "use `ppo.num_envs`"),
        ("ppo.n_epochs", "use `ppo.epochs`"),
        ("ppo.Ent-Coef", "use `ppo.entropy`"),
        ("vf_coef", "use `ppo.value_weight`"),
        ("ppo.clip_range", "use `ppo.clip`"),
        ("lr", "use `ppo.learning_rate`"),
        ("ppo.total_timesteps", "use `steps`"),
        ("ppo.num_minibatches", "ppo.batch_size is the size of a minibatch"),
        ("gamma", "use `ppo.gamma`"),
        ("ppo.threads", "use `threads` at the top level"),
        ("ppo.steps", "use `steps` at the top level for the whole run, or `ppo.rollout_steps`"),
        ("network.episodes", "use `evaluation.episodes`"),
        ("train.lr", "for 'lr', use `ppo.learning_rate`"),
        ("learnig_rate", "use `ppo.learning_rate`"),
        ("rlib", "use `rllib`"),
    ],
)
def test_a_key_of_another_library_or_section_is_pointed_to_ours(tmp_path, command, key, advice):
    *sections, name = key.split(".")
    text = "".join(f"{section}:\n  " for section in sections) + f"{name}: 8\n"
    checked = command("check", written(tmp_path, f"format: 1\n{text}"))
    trained = command("train", "quick", "--out", tmp_path / "run", "--set", f"{key}=8")
    for (status, _, err), place in ((checked, f"config.yaml:{2 + (name != 'lr') * len(sections)}"), (trained, "--set")):
        assert status == 2 and advice in err and place in err and "did you mean" not in err


def test_an_rl_zoo_file_is_checked_as_a_config(tmp_path, command):
    err = command("check", written(tmp_path, "DarkCastle-v0:\n  n_envs: 8\n  n_steps: 128\n"))[2]
    assert "for 'n_steps', use `ppo.rollout_steps`" in err and "bosses" not in err


def test_every_hint_names_a_key_that_exists():
    keys = {".".join(place) for each in ALGORITHMS for place in config_keys.keys_of(each.config)}
    assert {key for named in config_keys._OTHER_NAMES for key in named.split()} <= keys
