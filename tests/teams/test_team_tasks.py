"""The team tasks, the team that is proven on them, and `castle prove`."""

import itertools
import json

import numpy as np
import pytest

import castle_agents
from castle_agents import prove, solve
from castle_agents.planning.solver.tasks import TEAM_TASKS
from castle_env import CastleError
from castle_env import dark_castle_private_v0 as private
from support.table import make_pack

QUICK = ("tap_code", "guardroom")
EACH_TASK = [pytest.param(task, marks=[] if task in QUICK else pytest.mark.slow) for task in TEAM_TASKS]
# Small, and all its harm is public, so that a silent team can play it perfectly if it remembers.
IN_PLAIN_SIGHT = make_pack(
    *["test: {need: might, failure: [{damage: {amount: 2}}]}"] * 4,
    boss="damage: {amount: 2}",
    castle={"chapters": 4, "health": 5, "party": ["Smith", "Tailor"]},
)


@pytest.mark.parametrize("task", EACH_TASK)
def test_the_proven_team_meets_the_open_optimum(task):
    found = prove("proven", task)
    assert found.is_optimal and found.signals == TEAM_TASKS[task]
    assert found.win_probability == pytest.approx(found.optimum, abs=1e-12)


@pytest.mark.parametrize(
    ("pack", "signals"), [("tap_code", 2), pytest.param("guardroom", 5, marks=pytest.mark.slow), (IN_PLAIN_SIGHT, 0)]
)
def test_it_makes_no_mistake_in_a_real_env(pack, signals):
    env = private.parallel_env(pack=pack, signals=signals, strict=True)
    team, env = castle_agents.load("proven", env=env), castle_agents.WithRegret(env, judge="solver")
    for seed in range(30):
        views, _ = env.reset(seed=seed)
        team.reset()
        while env.agents:
            views, rewards, *_ = env.step({agent: team.act(*seen.values()) for agent, seen in views.items()})
            assert rewards["player_0"] == pytest.approx(0, abs=1e-9)


def test_a_silent_team_remembers_where_it_must():
    assert prove("proven", IN_PLAIN_SIGHT, signals=0).is_optimal
    results = castle_agents.evaluate("proven", env="private", pack=IN_PLAIN_SIGHT, signals=0, episodes=200)
    assert results.games["proven"]["luck_adjusted"] == pytest.approx(solve(IN_PLAIN_SIGHT).win_probability)


def test_its_symbols_say_its_health():
    env = private.parallel_env(pack="guardroom", signals=5)
    team, said = castle_agents.load("proven", env=env), set()
    for seed in range(30):
        views, _ = env.reset(seed=seed)
        while env.agents:
            actions = {agent: team.act(*seen.values()) for agent, seen in views.items()}
            if (seen := private.decode(views["player_0"]))["signalling"]:
                said.add((seen["health"], private.ACTIONS[actions["player_0"]]))
            views, *_ = env.step(actions)
    assert said == {(health, f"signal_{health}") for health in range(1, 6)}


def test_it_needs_to_hear_and_plays_on_beside_a_stranger():
    game = {"env": "private", "pack": "guardroom", "signals": 5, "episodes": 300}
    (row,) = castle_agents.evaluate("proven", channel="shuffled", **game).report["policies"]
    assert row["regret"]["value"] > 0.05
    assert 0 < prove(["proven", "heuristic"], "guardroom").regret < 0.64


class SilentAtTheBlade:
    """Volunteers for the boss of `tap_code` in the listed cases, each a seat and its health."""

    def __init__(self, cases):
        self.cases = cases

    def act(self, observations, masks):
        views = [private.decode(seen) for seen in observations]
        wanted = [(int(view["seat"]["1"]), view["health"]) in self.cases for view in views]
        return np.where(wanted, private.ACTIONS.index("turn_card"), private.ACTIONS.index("pass"))


def test_no_silent_team_passes_75_percent_on_tap_code():
    """The Hewer sees nothing of the Clerk's rolls, and they matter only by the Clerk's health. Memory is no help."""
    cases = [(0, 4), (0, 2), (1, 4), (1, 2)]
    teams = (SilentAtTheBlade(own) for size in range(5) for own in itertools.combinations(cases, size))
    assert max(prove(team, "tap_code", signals=0).win_probability for team in teams) == pytest.approx(0.75)
    assert solve("tap_code").win_probability == pytest.approx(5 / 6)


def test_the_command_gives_a_verdict_for_each_team(command):
    status, out, _ = command("prove", "proven", "heuristic", "--pack", "tap_code", "--pack", "guardroom")
    verdicts = [line.split("  ")[-1].strip() for line in out.splitlines()[2:6]]
    assert (status, verdicts) == (0, ["proven optimal", "not optimal"] * 2)
    (row,) = json.loads(command("prove", "proven", "--pack", "guardroom", "--json")[1])["proofs"]
    assert (row["signals"], row["is_optimal"], round(row["win_probability"], 4)) == (5, True, 0.6440)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("prove optimal --pack tap_code", "sees more than its seat"),
        ("prove heuristic --pack standard", "names no party"),
        ("prove heuristic --pack tap_code --signals 1", "signals must be 0"),
        ("prove proven --pack tap_code --signals 0", "no private team is known to play 'Tap code' in silence"),
        ("benchmark proven --env private --pack guardroom", "guardroom with 5 signals"),
        ("benchmark proven --env private", "no private team is known"),
        ("benchmark proven --pack guardroom --env open", "private game"),
    ],
)
def test_a_mistake_ends_in_one_message(command, arguments, message):
    status, out, err = command(*arguments.split())
    assert (status, out) == (2, "")
    assert message in err


def test_loading_it_needs_the_env():
    with pytest.raises(CastleError, match="env=env"):
        castle_agents.load("proven")
