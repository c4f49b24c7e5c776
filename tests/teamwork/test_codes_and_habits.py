"""POLICY@CODE, POLICY@any, POLICY@silent, and the partners' habits."""

import itertools

import numpy as np
import pytest

import castle_agents
from castle_agents.evaluation.runner import play_games
from castle_agents.policies.altered import Alteration
from castle_agents.policies.base import Question
from castle_agents.teams.loading import make_policy
from castle_agents.teams.team import Team
from castle_env import CastleError, dark_castle_private_v0
from castle_env.games import PASS, Batch, Settings
from castle_env.turns import PRIVATE

GAME = Settings(PRIVATE, chapters=3)
SIGNAL = GAME.actions.index("signal_1")


class Log:
    """Every action of a series, with what else was legal."""

    def __init__(self):
        self.parts = []

    def before_step(self, batch, rows, actions):
        self.parts.append((actions, batch.masks()[rows]))


def played(specs, games=12, settings=GAME):
    log = Log()
    play_games(Team(specs, settings=settings), settings, games, 0, watchers=[log])
    return [np.concatenate(each) for each in zip(*log.parts, strict=True)]


def test_a_code_after_an_at_sign_is_the_scripted_teams_own_code():
    np.testing.assert_array_equal(
        played(["heuristic@2413", "heuristic", "heuristic@3142"])[0],
        played(["heuristic:2413", "heuristic", "heuristic:3142"])[0],
    )


@pytest.mark.parametrize("name", ["apprentice", "pretrained"])
def test_a_whole_team_plays_the_same_in_any_code(name):
    plain, relabelled = played([name] * 3)[0], played([f"{name}@any"] * 3)[0]
    is_signal = plain >= SIGNAL
    np.testing.assert_array_equal(plain[~is_signal], relabelled[~is_signal])
    assert 0.5 < (plain[is_signal] != relabelled[is_signal]).mean() < 1


def test_every_code_is_drawn_about_as_often_and_a_game_keeps_its_own():
    batch = Batch(GAME, 4800)
    batch.deal(0, 0, np.arange(len(batch)))
    codes = Alteration("any").codes(batch)
    found, counts = np.unique(codes, axis=0, return_counts=True)
    assert list(map(tuple, found)) == list(itertools.permutations(range(4))) and 150 < counts.min() < counts.max() < 250
    np.testing.assert_array_equal(Alteration("any").codes(batch.select([7, 3])), codes[[7, 3]])


def test_a_silent_policy_shows_one_symbol_and_hears_none():
    beside_one_code, beside_another = (played(["apprentice@silent", *[f"apprentice@{c}"] * 2])[0] for c in (1234, 1243))
    silent_team = played(["heuristic@silent"] * 3)[0]
    assert set(silent_team[silent_team >= SIGNAL]) == {SIGNAL}
    # The others read the silent seat's first symbol alike in both codes, so only it could tell the two apart.
    np.testing.assert_array_equal(beside_one_code.clip(max=SIGNAL), beside_another.clip(max=SIGNAL))
    without_symbols = played(["heuristic"] * 3, 1, Settings(PRIVATE, chapters=3, signals=0))[0]
    alone = played(["heuristic@silent"] * 3, 1)[0]
    np.testing.assert_array_equal(alone[alone < SIGNAL], without_symbols)


def test_probabilities_follow_the_code():
    batch = Batch(GAME, 8)
    batch.deal(0, 0, np.arange(8))
    question = Question(batch, batch.seats, np.arange(8))
    for spec in ("apprentice@any", "apprentice@silent"):
        policy = make_policy(spec, GAME)
        np.testing.assert_array_equal(policy.explain(question).probabilities.argmax(axis=1), policy.choose(question))


def test_each_habit_shows():
    names = np.array(GAME.actions)
    turn, gives = GAME.actions.index("turn_card"), np.char.startswith(names, "give_")

    def with_habit(name):
        return played([f"partners/{name}"] * 3, 20, Settings(PRIVATE))

    actions, masks = with_habit("scripted")
    may_keep = masks[:, PASS] | masks[:, GAME.actions.index("take_offered")]
    assert gives[actions[may_keep]].any() and 0 < (actions[masks[:, turn]] == turn).mean() < 1
    actions, masks = with_habit("scripted-hoarder")
    assert not gives[actions[masks[:, PASS] | masks[:, GAME.actions.index("take_offered")]]].any()
    actions, masks = with_habit("scripted-shirker")
    assert masks[:, turn].any() and turn not in actions and "step_forward" not in names[actions[masks[:, PASS]]]
    actions, masks = with_habit("taught-eager")
    assert (actions[masks[:, turn]] == turn).all()


@pytest.mark.parametrize("spec", ["partners/taught-careless", "partners/recurrent-mappo", "pretrained@2413"])
def test_a_loop_of_ones_own_plays_as_a_team_does(spec):
    env = dark_castle_private_v0.parallel_env(chapters=3)
    policy, (views, _) = castle_agents.load(spec, env=env), env.reset(seed=0)
    batch, team = env.unwrapped.batch, Team([spec] * 3, settings=GAME)
    team.reset([True])
    while env.agents:
        actions = {agent: policy.act(seen["observation"], seen["action_mask"]) for agent, seen in views.items()}
        twin = batch.select([0])
        while twin.episodes["steps"][0] == batch.episodes["steps"][0]:
            (action,) = team.act(twin, [0])
            assert action == actions[f"player_{twin.seats[0]}"]
            twin.advance([action])
        views = env.step(actions)[0]


@pytest.mark.parametrize(
    ("spec", "options", "said"),
    [
        ("heuristic@2213", {}, "names each signal once"),
        ("heuristic@213", {}, "its code has 3 signals, and this game has 4"),
        ("heuristic@any", {"env": "open"}, "is for the private game"),
        ("partners/scripted", {"env": "open"}, "is for the private game"),
        ("search@any", {}, "uses no signals"),
        ("partners/tought-1", {}, "partners/taught-1"),
    ],
)
def test_a_wrong_ending_or_partner_is_named(spec, options, said):
    with pytest.raises(CastleError, match=said):
        castle_agents.evaluate([spec], episodes=1, **{"env": "private"} | options)
