"""Action values, and play that follows them, through the public envs."""

import math
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from castle_agents import load, solve
from castle_agents.planning.playouts import play_out
from castle_agents.planning.solver import Solver
from castle_agents.planning.solver.kinds import KINDS
from castle_env import dark_castle_v0
from castle_env.errors import CastleError
from castle_env.games import Batch, Settings

LARDER = Path(__file__).parents[1] / "reference" / "larder.yaml"
GAMBLE = """\
format: 1
name: Gamble
castle: {chapters: 0, health: 1, party: [Smith]}
bosses:
  - name: Three ropes
    steps:
      - choice:
          - {label: Haul, steps: [{test: {need: [might], failure: [{damage: {amount: 1}}]}}]}
          - {label: Pray, steps: [{test: {need: [wisdom], attempts: 2, failure: [{damage: {amount: 1}}]}}]}
          - {label: Fall, steps: [{damage: {amount: 1}}]}
"""


def assert_sampled_from(wins, games, probability):
    assert wins / games == pytest.approx(probability, abs=4 * math.sqrt(probability * (1 - probability) / games))


def dealt(games, **settings):
    batch = Batch(Settings(**settings), games)
    batch.deal(0, 0, np.arange(games))
    return batch


def test_optimal_wins_as_often_as_the_solver_says():
    pack = "guardroom"
    games = 250
    env = dark_castle_v0.env(pack=pack, strict=True)
    policy, wins = load("optimal", env=env), 0
    for seed in range(games):
        env.reset(seed=seed)
        while not env.terminations[env.agent_selection]:
            seen = env.observe(env.agent_selection)
            env.step(policy.act(seen["observation"], seen["action_mask"]))
        wins += env.last()[1]
    assert_sampled_from(wins, games, solve(pack).win_probability)


@pytest.mark.slow
@pytest.mark.parametrize(("pack", "games"), [("last_match", 3000), ("short_straws", 1000), ("long_night", 1000)])
def test_so_it_does_on_longer_tasks_in_the_vector_env(pack, games):
    envs = gymnasium.make_vec("castle_env:DarkCastle-v0", games, pack=pack, strict=True, autoreset_mode="Disabled")
    policy = load("optimal", env=envs)
    observations, info = envs.reset(seed=list(range(games)))
    going = np.ones(games, bool)
    wins = 0
    while going.any():
        actions = policy.act(observations, info["action_mask"])
        observations, rewards, terminated, _, info = envs.step(actions, where=going)
        wins += rewards[going].sum()
        going = going & ~terminated
    assert_sampled_from(wins, games, solve(pack).win_probability)


def test_action_values_are_the_odds_on_the_die(tmp_path):
    pack = tmp_path / "gamble.yaml"
    pack.write_text(GAMBLE, encoding="utf-8")
    solution, env = solve(pack), dark_castle_v0.env(pack=pack)
    env.reset(seed=0)
    env.step(env.last()[0]["action_mask"].argmax())
    values, legal = solution.action_values(env), env.last()[0]["action_mask"] == 1
    assert values[legal] == pytest.approx([1 / 2, 5 / 9, 0])
    assert np.isnan(values[~legal]).all()
    assert solution.win_probability_at_random("choosing") == pytest.approx((1 / 2 + 5 / 9) / 3)
    assert solution.win_probability_at_random("resting") == pytest.approx(5 / 9)


def test_regret_adds_up_to_the_gap_between_random_and_optimal():
    games, random = 4000, np.random.default_rng(0)
    solution, batch = solve("last_match"), dealt(games, pack="last_match")
    regret = np.zeros(games)
    while not batch.finished.all():
        values, masks = solution.batch_values(batch), batch.masks()
        actions = (masks * (1 + random.random(masks.shape))).argmax(axis=1)
        regret += np.nanmax(values, axis=1) - values[np.arange(games), actions]
        batch.advance(actions)
    gap = solution.win_probability - solution.win_probability_at_random(*KINDS)
    assert regret.mean() == pytest.approx(gap, abs=4 * regret.std() / math.sqrt(games))


def test_a_vector_env_has_a_row_of_values_for_each_game():
    solution = solve("guardroom")
    envs = gymnasium.make_vec("castle_env:DarkCastle-v0", num_envs=3, pack="guardroom")
    _, info = envs.reset(seed=0)
    values = solution.action_values(envs)
    assert np.array_equal(~np.isnan(values), info["action_mask"])
    assert np.nanmax(values, axis=1) == pytest.approx([solution.win_probability] * 3)


def test_the_oracle_solves_each_party_that_it_meets():
    batch = dealt(8, pack=LARDER, num_players=1)
    names = [batch.settings.pack.cast[number].name for number in batch.games["character"][:, 0]]
    optima = {name: solve(LARDER, [name]).win_probability for name in set(names)}
    assert len(set(optima.values())) > 1
    assert np.nanmax(Solver().action_values(batch), axis=1) == pytest.approx([optima[name] for name in names])


@pytest.mark.parametrize(
    ("pack", "characters"), [("guardroom", None), ("forked_stair", None), ("spoils", None), (LARDER, "Smith,Tailor")]
)
def test_every_kind_at_random_is_random_play(pack, characters):
    won = play_out(dealt(50_000, pack=pack, characters=characters), "random")
    assert_sampled_from(won.sum(), len(won), solve(pack, characters).win_probability_at_random(*KINDS))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"pack": "forked_stair"}, "another pack"),
        ({"pack": "guardroom", "characters": ["Cook", "Abbot"]}, r"same party \(Smith, Tailor\)"),
        ({"pack": "guardroom", "health": 4}, "not in the solved game"),
    ],
)
def test_another_game_has_no_values(arguments, message):
    env = dark_castle_v0.env(**arguments)
    env.reset(seed=0)
    with pytest.raises(CastleError, match=message):
        solve("guardroom").action_values(env)


def test_an_unknown_kind_is_refused():
    with pytest.raises(CastleError, match="'resting', 'giving'"):
        solve("guardroom").win_probability_at_random("sleeping")
