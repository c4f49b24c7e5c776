"""Where nobody names a judge, the solver gets a little work, and is not tried twice in vain."""

import pytest

from castle_agents.planning import judges
from castle_agents.planning.solver import TooLargeError, solver
from castle_agents.planning.solver.tasks import TASKS
from castle_env.games import Settings


@pytest.fixture
def tries(tmp_path, monkeypatch):
    """Notes the memory that each try at solving is given."""
    monkeypatch.setattr(judges, "cache_folder", lambda: tmp_path)
    memories, solution = [], solver.Solution
    monkeypatch.setattr(
        solver, "Solution", lambda game, memory, _: memories.append(memory) or solution(game, memory, False)
    )
    return memories


def test_a_game_that_was_too_large_goes_straight_to_the_expert_unless_the_solver_is_named(tries, monkeypatch):
    monkeypatch.setattr(judges, "_UNASKED_MEMORY", 2**20)
    game = Settings(pack="spoils")
    assert [judges.find_judge(game, memory="2GiB").name for _ in range(2)] == ["expert", "expert"]
    assert tries == [2**20]
    with pytest.raises(TooLargeError):
        judges.find_judge(game, "solver", "2MiB")
    assert judges.find_judge(Settings(pack="guardroom")).name == "solver"


@pytest.mark.slow
def test_the_largest_task_still_gets_the_solver(tries):
    assert "pest_house" in TASKS
    assert judges.find_judge(Settings(pack="pest_house")).name == "solver"
