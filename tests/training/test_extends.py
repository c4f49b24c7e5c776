"""A config that builds on another."""

import json
import shutil
from pathlib import Path

import jsonschema
import pytest

import castle_agents
from castle_agents.experiments.config import load_config
from castle_agents.runs.schedule import Schedule
from castle_env import CastleError
from support.runs import RUN

SCHEMA = Path(__file__).parents[2] / "schemas" / "config.schema.json"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def written(name, text):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")
        return name

    return written


def test_a_short_config_equals_the_bundled_one_with_its_changes(write):
    mine = write("mine.yaml", "extends: quick\nsteps: 1e6\nPPO:\n  num-envs: 64\nnetwork: {policy: [32]}\ngame:\n")
    changes = ["steps=1e6", "ppo.num_envs=64", "network.policy=32"]
    assert load_config(mine) == load_config("quick", changes)
    assert load_config(mine, ["steps=5"]).steps == 5
    assert load_config({"extends": "mine.yaml", "seed": 3}) == load_config("quick", [*changes, "seed=3"])


def test_the_base_is_named_as_people_type_it_and_may_be_left_empty(write):
    assert load_config(write("a.yaml", "Extends: Quick")) == load_config("quick")
    assert load_config(write("b.yaml", "format: 1\nextends:")) == load_config({})


def test_the_algorithm_is_inherited_and_null_removes_a_section(write):
    assert load_config(write("a.yaml", "extends: rllib\nrllib: {runners: 2}")) == load_config(
        "rllib", ["rllib.runners=2"]
    )
    assert load_config(write("b.yaml", "extends: rllib\nrllib: null")) == load_config("rllib", ["rllib=null"])


def test_a_whole_schedule_or_piece_of_code_replaces_the_bases_and_a_part_changes_it(write):
    schedule, module = "{start: 1, end: 0.1, shape: geometric}", "{name: 'a:A', arguments: {x: 1, y: 2}}"
    write("base.yaml", f"format: 1\nppo: {{entropy: {schedule}}}\nnetwork: {{module: {module}}}")

    def extended(entropy, module):
        config = load_config({"extends": "base.yaml", "ppo": {"entropy": entropy}, "network": {"module": module}})
        return config.ppo.entropy, config.network.module.name, config.network.module.arguments

    assert extended({"start": 2, "end": 0}, {"name": "b:B"}) == (Schedule(start=2, end=0), "b:B", {})
    partly = Schedule(start=2, end=0.1, shape="geometric"), "a:A", {"x": 1, "y": 3}
    assert extended({"start": 2}, {"arguments": {"y": 3}}) == partly


def test_code_that_is_given_by_its_name_alone_can_be_given_arguments(write):
    write("base.yaml", "format: 1\nnetwork: {module: 'a:A'}\ncallbacks: ['b:B']")
    extended = load_config({"extends": "base.yaml", "network": {"module": {"arguments": {"x": 1}}}})
    overridden = load_config("base.yaml", ["network.module.arguments.x=1", "callbacks.0.arguments.y=2"])
    assert dict(extended.network.module) == dict(overridden.network.module) == {"name": "a:A", "arguments": {"x": 1}}
    assert dict(overridden.callbacks[0]) == {"name": "b:B", "arguments": {"y": 2}}


def test_each_path_is_from_the_file_that_gives_it_and_the_runs_config_stands_alone(tiny, write):
    write("team/middle.yaml", f"extends: ../{tiny.parent.name}/tiny.yaml\nstart_from: weights")
    mine = write("mine/mine.yaml", "extends: ../team/middle.yaml\nsteps: 128")
    config = load_config(mine)
    assert (Path(config.game.pack), Path(config.start_from)) == (
        tiny.with_name("cards.yaml"),
        Path.cwd() / "team/weights",
    )
    assert Path(load_config(mine, ["start_from=here"]).start_from) == Path.cwd() / "here"
    castle_agents.train(mine, RUN, {"start_from": None})
    for folder in ("team", "mine", tiny.parent):
        shutil.rmtree(folder)
    assert load_config(RUN / "config.yaml").ppo.num_envs == 8


@pytest.mark.parametrize(
    ("base", "message"),
    [
        ("format: 1\n\nppo:\n  gama: 1", r"^mine.yaml \(base.yaml:4\): ppo: unknown key 'gama'"),
        ("format: 1\nppo: {epochs: 0}", r"^mine.yaml \(base.yaml:2\): ppo.epochs: must be at least 1"),
        ("format: 1\ngame: {pack: gone.yaml}", r"\(base.yaml:2\): game.pack: .*gone.yaml: no such file"),
        ("format: 1\nppo: [", r"^mine.yaml:2: extends: base.yaml:\d: not valid YAML"),
        ("- a list", r"^mine.yaml:2: extends: base.yaml: is not a config"),
        ("extends: quik", r"^mine.yaml \(base.yaml:1\): extends: quik: no such file .*did you mean 'quick'"),
        ("extends: [quick, ppo]", r"\(base.yaml:1\): extends: give one bundled"),
        ("extends: quick\nextends: ppo", r"extends: base.yaml:2: the key 'extends' is repeated"),
        ("extends: ./mine.yaml", r"\(base.yaml:1\): extends: .* cycle: mine.yaml -> base.yaml -> mine.yaml$"),
        ("extends: base.yaml", r"cycle: mine.yaml -> base.yaml -> base.yaml$"),
        ("extend: quick\nformat: 1", r"\(base.yaml:1\): unknown key 'extend': `extends`"),
    ],
)
def test_a_fault_in_the_base_is_named_with_that_file_and_line(write, command, base, message):
    write("base.yaml", base)
    with pytest.raises(CastleError, match=message) as refusal:
        load_config(write("mine.yaml", "# mine\nextends: base.yaml\nppo: {clip: 0.1}"))
    assert command("check", "mine.yaml")[2] == f"error: {refusal.value}\n"


def test_a_fault_in_the_file_itself_keeps_its_own_line(write):
    with pytest.raises(CastleError, match=r"(?s)mine.yaml:3: ppo.epochs.*mine.yaml:5: the key 'Steps' is repeated"):
        load_config(write("mine.yaml", "extends: quick\nppo:\n  epochs: 0\nsteps: 1\nSteps: 2"))
    with pytest.raises(CastleError, match="`extends` belongs in the file"):
        load_config("quick", ["extends=ppo"])


def test_a_chain_has_a_limit(write):
    for number in range(20):
        write(f"{number}.yaml", f"extends: {number + 1}.yaml")
    with pytest.raises(CastleError, match="limit of 16 files"):
        load_config("0.yaml")


def test_an_editor_needs_no_key_and_refuses_an_unknown_one():
    validator = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_bytes()))
    assert validator.is_valid({"extends": "quick", "ppo": {"keep": 0.5}})
    assert validator.is_valid({"ppo": {"keep": 0.5}}) and not validator.is_valid({"extends": "quick", "pop": 1})
