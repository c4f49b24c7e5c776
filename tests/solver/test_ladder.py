"""The solved tasks, and the party that a pack names."""

import pytest

from castle_agents import solve
from castle_agents.planning.solver.kinds import KINDS
from castle_agents.planning.solver.tasks import TASKS
from castle_env import dark_castle_v0
from castle_env.errors import CastleError
from castle_env.packs.loading import load_pack

MISSPELT = """\
format: 1
name: Misspelt
castle:
  chapters: 0
  party:
    - Smith
    - Tailer
bosses: [{name: Step, steps: [{damage: {amount: 1}}]}]
"""


@pytest.mark.parametrize("task", [pytest.param(t, marks=[pytest.mark.slow] * (len(TASKS[t]) > 1)) for t in TASKS])
def test_a_task_turns_on_its_own_kinds_of_decision(task):
    solution = solve(task)
    assert 0.5 < solution.win_probability < 0.9
    for kind in KINDS:
        fall = solution.win_probability - solution.win_probability_at_random(kind)
        assert fall >= 0.10 if kind in TASKS[task] else fall < 0.01, kind


def test_the_ladder_covers_each_kind_and_party_size():
    assert {kinds[0] for kinds in TASKS.values() if len(kinds) == 1} == set(KINDS)
    castles = [load_pack(task).castle for task in TASKS]
    assert {len(castle.party) for castle in castles} == {1, 2, 3, 4}
    assert castles[-1].chapters == 15


def parties(**arguments):
    env, seen = dark_castle_v0.env(pack="chain_gang", **arguments), set()
    for seed in range(8):
        env.reset(seed=seed)
        batch = env.unwrapped.batch
        seen.add(tuple(batch.settings.pack.cast[n].name for n in batch.games["character"][0, : len(env.agents)]))
    return seen


def test_a_packs_party_is_the_default():
    assert parties() == {("Cook", "Tailor", "Abbot")}


def test_characters_replace_a_packs_party():
    assert parties(characters=["Miller"]) == {("Miller",)}


@pytest.mark.parametrize("size", [2, 3])
def test_num_players_deals_parties_in_its_place(size):
    dealt = parties(num_players=size)
    assert len(dealt) > 1
    assert set(map(len, dealt)) == {size}


def test_a_misspelt_member_is_refused_with_its_line(tmp_path):
    pack = tmp_path / "misspelt.yaml"
    pack.write_text(MISSPELT, encoding="utf-8")
    with pytest.raises(CastleError, match=r"(?s)misspelt\.yaml(:|, line )7\b.*Tailer.*Tailor"):
        solve(pack)
