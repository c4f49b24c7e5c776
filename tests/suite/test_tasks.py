"""The tasks are frozen data, and make their own envs."""

import hashlib

import gymnasium
import pytest

from castle_agents import WithTeammates, load_task
from castle_agents.planning.solver.tasks import TASKS, TEAM_TASKS
from castle_agents.suite.tasks import all_tasks
from castle_env.errors import CastleError
from castle_env.packs.generator import expand
from castle_env.packs.loading import load_pack

LARGE = ["open-2", "open-4", "silent-3", "signals-3", "strangers-3", "generated-3"]


def test_a_released_task_never_changes():
    text = "".join(
        load_task(f"{name}-v1").model_dump_json(exclude={"about"}, exclude_defaults=True) for name in all_tasks()
    )
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "993fc413b8d58301"


def test_the_large_tasks_share_a_budget_and_the_small_ones_are_those_that_are_solved():
    assert {(load_task(name).steps, len(load_task(name).seeds)) for name in LARGE} == {(20_000_000, 5)}
    small = {(task.game.pack, task.game.signals) for name, task in all_tasks().items() if name not in LARGE}
    assert small == {*dict.fromkeys(TASKS).items(), *TEAM_TASKS.items()}
    for task in (task for name, task in all_tasks().items() if name not in LARGE):
        assert task.game.characters == tuple(load_pack(task.game.pack).castle.party)


def test_generated_packs_for_training_for_the_curve_and_for_the_test_are_apart():
    task = load_task("generated-3")
    pools = [expand(name) for name in (task.game.pack, task.evaluation.pack, task.test.pack)]
    assert len(set().union(*pools)) == sum(map(len, pools))


def test_a_curve_has_more_points_early():
    assert load_task("open-2").curve_steps[:5] == [125_000, 250_000, 500_000, 1_000_000, 2_000_000]
    assert all(task.curve_steps[-1] == task.steps for task in all_tasks().values())


def test_a_task_makes_its_envs():
    assert load_task("open-4").env().max_num_agents == 4
    assert load_task("silent-3").parallel_env().unwrapped.batch.settings.signals == 0
    assert load_task("team-chain_gang").vector_env(5).batch.settings.describe("") == (
        gymnasium.make_vec("castle_env:DarkCastle-v1", 5, **load_task("team-chain_gang").arguments)
    ).batch.settings.describe("")
    strangers = load_task("strangers-3")
    assert isinstance(strangers.env(), WithTeammates)
    with pytest.raises(CastleError, match="one seat beside partners"):
        strangers.vector_env(2)


def test_the_command_lists_every_task(command):
    status, output, _ = command("tasks")
    assert status == 0 and [line.split()[0] for line in output.splitlines()[3:]] == list(all_tasks())
