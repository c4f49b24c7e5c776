"""The reward without luck, in every form of env."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers.vector import DictInfoToList
from pettingzoo.test import api_test, parallel_api_test

import castle_agents
from castle_agents import WithRegret, WithTeammates
from castle_env import CastleError, IllegalActionError, dark_castle_private_v0, dark_castle_v0
from castle_env.envs.team import DarkCastleTeamEnv
from castle_env.envs.vector import DarkCastleVectorEnv
from castle_env.recording import record
from support.private import random_actions
from support.table import PARTY, make_pack

TASK = {"pack": "guardroom"}
both_games = pytest.mark.parametrize("game", [dark_castle_v0, dark_castle_private_v0], ids=["open", "private"])


@pytest.fixture(scope="module")
def solver():
    return WithRegret(dark_castle_v0.env(**TASK)).judge


def every_seat_game(game, judge, seed, **settings):
    """One game of random play: each step's actions, masks, reward and shares."""
    envs, generator = WithRegret(game.vector_env(1, **settings), judge), np.random.default_rng(seed)
    (views, info), steps, ended = envs.reset(seed=seed), [], False
    while not ended:
        masks = views["action_mask"]
        assert np.array_equal(~np.isnan(info["action_costs"]), masks)
        assert (np.nanmin(info["action_costs"], axis=2) == 0).all()
        views, rewards, (ended,), _, info = envs.step(actions := random_actions(masks, generator))
        assert -1 <= rewards[0] <= 0 and info["regret_share"].sum() == pytest.approx(-rewards[0], abs=1e-8)
        assert info["game_reward"][0] == info["is_success"][0]
        steps.append((actions[0].tolist(), masks[0], rewards[0], info["regret_share"][0]))
    return steps


def test_the_expected_return_is_exactly_the_win_rate_less_the_optimum():
    """For random play, by summing the rewards over the whole tree of a game without loops."""
    test = "test: {who: you, need: might, failure: [{damage: {who: you, amount: 9}}]}"
    toll = "{damage: {who: chosen, amount: 1}}"
    boss = f"choice: [{{label: Dare, steps: [{{{test}}}]}}, {{label: Pay, steps: [{toll}, {{{test}}}, {{{test}}}]}}]"
    pack, party = make_pack(boss=boss), PARTY[:2]
    envs = WithRegret(DarkCastleVectorEnv(1, pack=pack, characters=party), "solver")
    envs.reset(seed=0)

    def won_and_returned(position):
        if position.is_over:
            return np.array([position.won, 0.0])
        if position.is_chance:
            return sum(odds * won_and_returned(position.child(move)) for move, odds in position.chance_outcomes())
        results = []
        for action in position.legal_actions():
            envs.batch.episodes["game"], envs.batch.episodes["steps"] = position.game, 0
            envs.batch.episodes["legal"] = sum(1 << each for each in position.legal_actions())
            results.append(np.array([0, envs.step([action])[1][0]]) + won_and_returned(position.child(action)))
        return np.mean(results, axis=0)

    win_rate, mean_return = won_and_returned(envs.positions()[0])
    optimum = castle_agents.solve(pack, party).win_probability
    assert 0 < win_rate < optimum - 0.05 and mean_return == pytest.approx(win_rate - optimum, abs=1e-9)


@both_games
def test_the_mean_return_is_the_win_rate_less_the_optimum_in_either_game(game, solver):
    envs, generator = WithRegret(game.vector_env(2000, **TASK), solver), np.random.default_rng(0)
    (views, _), going, (returns, wins) = envs.reset(seed=0), np.ones(2000, bool), np.zeros((2, 2000))
    while going.any():
        views, rewards, terminated, _, info = envs.step(random_actions(views["action_mask"], generator))
        returns, wins = returns + going * rewards, wins + going * info["is_success"]
        going &= ~terminated
    luck = wins - castle_agents.solve("guardroom").win_probability - returns
    assert abs(luck.mean()) < 3.5 * luck.std() / 2000**0.5 and returns.mean() < -0.2


def test_the_best_play_pays_nothing(solver):
    env = WithRegret(gymnasium.make("castle_env:DarkCastle-v0", **TASK), solver)
    optimal = castle_agents.load("optimal", env=env)
    for seed in range(5):
        (observation, _), ended = env.reset(seed=seed), False
        while not ended:
            observation, reward, ended, _, _ = env.step(optimal.act(observation, env.action_masks()))
            assert reward == pytest.approx(0, abs=1e-8)


@both_games
@pytest.mark.parametrize("judge", ["solver", "expert"])
def test_every_form_pays_the_same_for_a_step(game, judge, solver):
    settings, judge = (TASK, solver) if judge == "solver" else ({"num_players": 3}, judge)
    seated = {"version": game.ENV_NAME, **settings}
    forms = game.parallel_env(**settings), game.env(**settings), DarkCastleTeamEnv(**seated)
    parallel, aec, single, vector = (WithRegret(env, judge) for env in (*forms, DarkCastleVectorEnv(1, **seated)))
    for seed in range(6 if settings is TASK else 1):
        steps = every_seat_game(game, judge, seed, **settings)
        assert min(reward for _, _, reward, _ in steps) < 0
        parallel.reset(seed=seed), aec.reset(seed=seed), vector.reset(seed=seed)
        (_, info), returned = single.reset(seed=seed), dict.fromkeys(aec.agents, 0.0)
        for actions, masks, reward, shares in steps:
            _, rewards, *_, infos = parallel.step(dict(zip(parallel.agents, actions, strict=True)))
            assert set(rewards.values()) == {reward}
            assert [each["regret_share"] for each in infos.values()] == shares.tolist()
            answers, paid = [each for each, mask in zip(actions, masks, strict=True) if mask[1:].any()], []
            for action in answers:
                assert np.array_equal(~np.isnan(info["action_costs"]), info["action_mask"])
                returned[aec.agent_selection] += aec.last()[1]
                cost = info["action_costs"][action]
                aec.step(action)
                _, own_reward, _, _, info = single.step(action)
                assert own_reward == -cost == vector.step([action])[1][0]
                assert np.isfinite(info["regret_share"]).all()
                paid.append((aec.rewards["player_0"], own_reward))
            at_the_end, one_by_one = zip(*paid, strict=True)
            assert at_the_end == (*[0] * (len(answers) - 1), reward) and sum(one_by_one) == pytest.approx(reward)
            assert np.array_equal(info["regret_share"], shares)
        for agent in aec.agent_iter():
            returned[agent] += aec.last()[1]
            aec.step(None)
        assert returned == pytest.approx(dict.fromkeys(returned, sum(reward for _, _, reward, _ in steps)))


def test_no_seat_learns_of_an_earlier_answer_from_its_reward_or_its_costs(solver):
    seen = []
    for answer in ("pass", "turn_card"):
        env = WithRegret(dark_castle_private_v0.env(signals=0, **TASK), solver)
        env.reset(seed=0)
        env.step(dark_castle_private_v0.ACTIONS.index(answer))
        seen.append((env.agent_selection, *env.last()[1:]))
    np.testing.assert_equal(*seen)


def test_only_what_is_played_is_paid_for(solver):
    envs = WithRegret(DarkCastleVectorEnv(64, **TASK), solver)
    (_, info), where, ended, paid = envs.reset(seed=0), np.arange(64) % 4 > 0, np.zeros(64, bool), 0
    with pytest.warns(UserWarning, match="cannot take action"):
        for _ in range(30):
            first_legal = info["action_costs"][np.arange(64), info["action_mask"].argmax(axis=1)]
            _, rewards, terminated, _, info = envs.step(np.full(64, 23), where)
            assert np.array_equal(rewards, -first_legal * (where & ~ended))
            ended, paid = terminated, paid + rewards.sum()
    assert paid < 0 and envs.episodes.max() > 0


@both_games
def test_beside_teammates_the_seat_pays_for_the_whole_team_whichever_wrapper_is_outside(game, solver):
    inside = WithTeammates(WithRegret(game.env(**TASK), solver), ["random"], seat=1)
    outside = WithRegret(WithTeammates(game.env(**TASK), ["random"], seat=1), solver)
    traces = []
    for env in (inside, outside):
        traces.append([])
        for seed in range(10):
            (_, info), ended = env.reset(seed=seed), False
            while not ended:
                _, reward, ended, _, info = env.step(np.nanargmin(info["action_costs"]))
                traces[-1].append((reward, info["regret_share"]))
    rewards, shares = np.transpose(traces[0])
    assert traces[0] == traces[1] and (shares <= 1e-8 - rewards).all() and rewards.sum() < -shares.sum() - 0.1


@both_games
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_wrapped_envs_are_still_what_their_libraries_expect(game, solver):
    api_test(WithRegret(game.env(**TASK), solver), 30)
    parallel_api_test(WithRegret(game.parallel_env(**TASK), solver), 30)
    envs = WithRegret(game.vector_env(2, **TASK), solver)
    assert DictInfoToList(envs).reset(seed=0)[1][1]["action_costs"].shape == (2, len(game.ACTIONS))
    assert envs.state().shape[0] == 2 and isinstance(envs, WithRegret)
    env = WithRegret(gymnasium.make("castle_env:DarkCastle-v0", version=game.ENV_NAME, **TASK), solver)
    again = gymnasium.make(EnvSpec.from_json(env.spec.to_json()))
    np.testing.assert_equal(again.reset(seed=0), env.reset(seed=0))


@both_games
def test_a_batchs_final_info_has_what_the_last_step_earned(game, solver):
    one_seat = DarkCastleVectorEnv(
        8, version=game.ENV_NAME, autoreset_mode="SameStep", mask_in_observation=True, **TASK
    )
    for bare in (one_seat, game.vector_env(8, **TASK)):
        envs, wins = DictInfoToList(WithRegret(bare, solver)), 0
        _, infos = envs.reset(seed=0)
        for _ in range(150):
            costs = np.array([each["action_costs"] for each in infos])
            _, _, terminated, _, infos = envs.step(np.nanargmin(costs, axis=-1))
            for final in (infos[row]["final_info"] for row in np.flatnonzero(terminated)):
                assert final["game_reward"] == final["is_success"] and final["regret_share"].shape == (2,)
                wins += final["is_success"]
        assert wins


@both_games
@pytest.mark.parametrize("form", ["parallel", "vector", "every seat", "teammates", "teammates alone"])
def test_a_pickled_wrapper_goes_on_as_its_original_does(game, form, solver):
    def beside():
        return WithTeammates(game.env(**TASK), ["heuristic", "random"], seat="any", draw="team")

    def step(env, seen):
        if form == "parallel":
            return env.step({agent: view["action_mask"].argmax() for agent, view in seen[0].items()})
        return env.step((seen[0] if form == "every seat" else seen[-1])["action_mask"].argmax(axis=-1))

    makers = {
        "parallel": lambda: game.parallel_env(**TASK),
        "vector": lambda: DarkCastleVectorEnv(3, version=game.ENV_NAME, **TASK),
        "every seat": lambda: game.vector_env(3, **TASK),
        "teammates": beside,
    }
    env = beside() if form == "teammates alone" else WithRegret(makers[form](), solver)
    seen = step(env, env.reset(seed=0))
    twin = pickle.loads(pickle.dumps(env))
    assert type(twin) is type(env)
    np.testing.assert_equal(step(twin, seen), step(env, seen))
    np.testing.assert_equal(twin.reset(), env.reset())


@pytest.mark.parametrize(
    "twin_of", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env)), lambda env: env.clone()]
)
def test_a_copy_pays_as_its_original_does(twin_of, solver):
    for bare in (dark_castle_v0.env(**TASK), DarkCastleTeamEnv(**TASK)):
        env = WithRegret(record(bare), solver)
        env.reset(seed=0)
        twins = twin_of(env), env
        rewards = [(each.step(1) or [0, each.rewards["player_0"]])[1] for each in twins]
        rewards += [(each.step(0) or [0, each.rewards["player_0"]])[1] for each in (twin_of(env), env)]
        assert isinstance(twins[0], WithRegret) and rewards[0] == rewards[1] and rewards[2] == rewards[3]


def test_the_judge_is_the_solver_where_it_fits_and_slips_are_named(solver):
    assert (solver.name, WithRegret(dark_castle_v0.env()).judge.name) == ("solver", "expert")
    with pytest.raises(CastleError, match="judge must be one of 'solver', 'expert', 'expert:unfitted', not 'oracle'"):
        WithRegret(dark_castle_v0.env(), judge="oracle")
    for stranger in (gymnasium.make("CartPole-v1"), None, dark_castle_v0.env):
        with pytest.raises(CastleError, match="WithRegret takes one of the Dark Castle envs"):
            WithRegret(stranger)
    for make in (dark_castle_v0.env, dark_castle_v0.parallel_env, dark_castle_v0.vector_env, DarkCastleVectorEnv):
        env = WithRegret(make(**TASK), solver)
        with pytest.raises(CastleError, match="call reset"):
            env.step(0)
        env.reset(seed=0)
        with pytest.raises(IllegalActionError):
            env.step("left")
