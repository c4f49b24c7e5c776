"""`castle train --task`, and the one way in which steps are counted."""

import json
from pathlib import Path

import numpy as np
import pytest
import yaml

from castle_agents.algorithms.own_algorithm.setup import TrainingSetup
from castle_agents.algorithms.ppo.trainer import PPOTrainer
from castle_agents.experiments.config import load_config, load_run_config
from castle_agents.experiments.config_files import bundled_configs, listed_configs
from castle_agents.experiments.plans import plan_runs
from castle_agents.networks.weights_file import read_notes
from castle_agents.runs.folder import start_run
from castle_agents.suite.tasks import load_task
from castle_env.errors import CastleError
from castle_env.packs.pools import load_pool
from support.runs import rows

OWN = {"algorithm": "mine:Learner"}


def departures(source, task, *overrides):
    return load_task(task).departures(load_config(source, [*overrides, f"task={task}"]))


@pytest.mark.parametrize("task", ["open-4", "silent-3", "signals-3", "spoils", "team-guardroom"])
def test_every_recipe_keeps_to_a_task(task):
    for source in [*listed_configs(), "rllib", OWN]:
        assert departures(source, task) == [], source


def test_a_task_leaves_ppo_with_its_default_settings():
    assert load_config("ppo", ["task=open-2"]) == load_config({"task": "Open 2"})
    assert load_config("ppo", ["task=open-2"]).task == "open-2-v1"


def test_only_a_learner_of_one_seat_is_given_the_partners():
    for source in ("ppo", "imitate", OWN):
        assert departures(source, "strangers-3") == []
        assert load_config(source, ["task=strangers-3"]).teammates.policies == ("partners/train",)
    assert departures("private/vdn", "strangers-3") == ["other teammates"]


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("steps=4e7", "a budget of 40,000,000 steps"),
        ("steps_are_decisions=true", "a budget in decisions"),
        ("seed=5", "seed 5"),
        ("game.version=v0", "trained on dark_castle_v0"),
        ("game.pack=undercroft", "another pack"),
        ("game.health=30", "another game"),
        ("game.num_players=[2,3]", "another game"),
        ("teammates.policies=heuristic", "other teammates"),
        ("curriculum.extra_health=2", "a curriculum"),
        ("start_from=apprentice", "a warm start"),
        ("evaluation.pack=undercroft", "evaluated on another pack"),
        ("evaluation.keep=best", "its best weights"),
    ],
)
def test_each_departure_is_named(override, words):
    assert departures("ppo", "open-2", override) == [words]


def test_a_file_may_name_its_task_and_depart_from_it():
    config = load_config({"extends": "quick", "task": "open-4", "steps": 7})
    assert (config.game.party_sizes, config.steps, config.evaluation.keep) == ((4,), 7, "last")
    with pytest.raises(CastleError, match=r"task: there is no task 'open-3'.*open-"):
        load_config({"task": "open-3"})


def test_a_task_trains_one_seed_now_and_the_rest_later(tiny, castle_train):
    shorter = "--task=guardroom", "--out=run", "--set=steps=256", "--set=evaluation.every=256"
    status, output, errors = castle_train(tiny, *shorter, "--seeds=3")
    assert status == 0 and "last win rate" in output
    assert "the task replaces these keys of" in errors and "tiny.yaml: game, steps, evaluation" in errors
    assert "marked as departing from the task guardroom-v1: a budget of 256 steps" in errors
    run = Path("run/seed-3")
    record = json.loads((run / "run.json").read_bytes())
    assert (record["task"], record["departures"]) == ("guardroom-v1", ["a budget of 256 steps"])
    assert load_task("guardroom").departures(load_run_config(run)) == record["departures"]
    assert [row["steps"] for row in rows(run)] == ["128", "256"]
    assert read_notes(run / "best.safetensors")["steps"] == 256

    status, _, errors = castle_train(tiny, *shorter, "--resume")
    assert status == 0 and "seed-3 has trained all 256 steps" in errors
    assert sorted(each.name for each in Path("run").iterdir()) == [f"seed-{seed}" for seed in range(5)]


def test_a_few_recipes_are_listed_and_the_other_configs_keep_their_names():
    assert len(listed_configs()) == 7 and len(bundled_configs()) == 23
    with pytest.raises(CastleError, match=r"\(known: imitate, ppo, [a-z/, ]*vdn, quick\)"):
        load_config("zzzzzz")


def steps_of_games(games):
    return sum(int(group.batch.episodes["steps"].sum()) for group in games.groups)


@pytest.mark.parametrize("game", ["open", "private"])
def test_beside_teammates_ppo_counts_the_steps_of_the_game(setup_for, game):
    beside = f"game.version={game}", "game.pack=standard", "teammates.policies=random", "ppo.rollout_steps=4"
    trainer = PPOTrainer(*setup_for(*beside))
    update = trainer.update(0)
    assert update.games == 0 and update.steps == steps_of_games(trainer.games) > 8 * 4
    assert PPOTrainer(*setup_for(*beside, "steps_are_decisions=true")).update(0).steps == 8 * 4


def test_an_algorithm_that_asks_private_seats_in_turn_spends_the_steps_of_the_game():
    setup = TrainingSetup(load_config(OWN, ["task=signals-3"]), load_pool("standard"), None)
    games = setup.make_games(4)
    env = setup.make_env(4)
    env.reset(seed=0)
    for _ in range(9):
        games.step(games.masks.argmax(axis=1))
        env.step(np.argmax(env.action_masks(), axis=1))
    assert setup.steps_spent(72) == steps_of_games(games) + env.batch.episodes["steps"].sum() < 72


def test_an_algorithm_of_the_users_own_gets_one_seat_beside_teammates():
    config = load_config(OWN, ["teammates={policies: random, seat: 1}"])
    setup = TrainingSetup(config, config.game.pool, None)
    games = setup.make_games(4)
    for _ in range(3):
        assert (games.seats == 1).all()
        games.step(games.masks.argmax(axis=1))
    assert setup.steps_spent(12) == steps_of_games(games) > 12
    with pytest.raises(CastleError, match="teammates: make_env gives the learner every seat"):
        setup.make_env(4)


@pytest.mark.parametrize(
    ("config", "counted_decisions"),
    [
        ({"teammates": {"policies": "heuristic"}}, True),
        (OWN | {"game": {"version": "private"}}, True),
        ({"rllib": {}, "game": {"version": "private"}}, True),
        ({"game": {"version": "private"}}, False),
        (OWN, False),
    ],
)
def test_a_stored_run_that_does_not_say_what_it_counts_keeps_its_meaning(tmp_path, config, counted_decisions):
    start_run(plan_runs(config, tmp_path).runs[0])
    assert not load_run_config(tmp_path).steps_are_decisions
    stored = yaml.safe_load((tmp_path / "config.yaml").read_bytes())
    del stored["steps_are_decisions"], stored["task"]
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(stored), encoding="utf-8")
    assert load_run_config(tmp_path).steps_are_decisions == counted_decisions
