"""A game's name settles its castle and its luck, whichever env plays it and however it is played."""

import copy
import math
import pickle

import gymnasium
import numpy as np
import pytest
import yaml

from castle_env import dark_castle_v0
from castle_env.engine.events import Event
from castle_env.engine.state import Phase
from castle_env.envs.team import DarkCastleTeamEnv
from castle_env.envs.vector import DarkCastleVectorEnv
from castle_env.games import kernels
from castle_env.versions import V0
from support.playing import REFERENCE, SIZES, play_out, some_action, team_trace
from support.table import make_pack

ANSWERS = yaml.safe_load((REFERENCE / "answers.yaml").read_text(encoding="utf-8"))
ANY_PLAY = [row for row in ANSWERS["exact"] + ANSWERS["sampled"] if row["pack"] in ("one_blow", "no_decisions")]
COPIERS = [copy.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]


@pytest.mark.parametrize("answer", ANY_PLAY, ids=lambda row: f"{row['pack']}-{len(row['characters'])}")
def test_random_play_wins_as_often_as_the_reference_says(answer):
    games, expected = 20_000, answer["win_probability"]
    batch = play_out(games, checked=False, pack=REFERENCE / f"{answer['pack']}.yaml", characters=answer["characters"])
    rate = np.mean(batch.games["phase"] == Phase.WON)
    assert rate == pytest.approx(expected, abs=3.5 * math.sqrt(expected * (1 - expected) / games))


@pytest.mark.parametrize("players", SIZES)
@pytest.mark.parametrize("seed", [0, 2**64 - 1])
def test_the_four_envs_play_the_same_game(players, seed):
    game = {"num_players": players, "reward": "progress", "strict": True, "health": 30}
    aec, parallel = dark_castle_v0.env(**game), dark_castle_v0.parallel_env(**game)
    team = gymnasium.make("castle_env:DarkCastle-v0", **game)
    batch = gymnasium.make_vec("castle_env:DarkCastle-v0", num_envs=3, **game)
    aec.reset(seed=seed)
    views, _ = parallel.reset(seed=seed)
    observation, info = team.reset(seed=seed)
    observations, infos = batch.reset(seed=seed)
    step, over = 0, False
    while True:
        agent = f"player_{info['seat']}"
        assert (aec.agent_selection, infos["seat"][0]) == (agent, info["seat"])
        shown = {"observation": observation, "action_mask": info["action_mask"]}
        in_batch = {"observation": observations[0], "action_mask": infos["action_mask"][0]}
        for other in (aec.observe(agent), views[agent], in_batch):
            assert all(np.array_equal(other[key], shown[key]) for key in shown)
        assert np.array_equal(aec.state(), parallel.state())
        assert aec.position() == parallel.position() == team.unwrapped.position() == batch.positions()[0]
        assert np.array_equal(aec.position().observation(info["seat"]), observation)
        if over:
            break
        action = some_action(info["action_mask"], step := step + 1)
        aec.step(action)
        views, rewards, terminations, *_ = parallel.step({agent: action})
        observation, reward, over, _, info = team.step(action)
        observations, batch_rewards, ended, _, infos = batch.step([some_action(m, step) for m in infos["action_mask"]])
        assert aec.rewards == rewards == dict.fromkeys(aec.possible_agents, reward)
        assert aec.terminations == terminations == dict.fromkeys(aec.possible_agents, over)
        assert (batch_rewards[0], ended[0]) == (reward, over)
    assert step > 10


def trace_of(seed=None, env=None, **options):
    env = env or DarkCastleTeamEnv()
    env.reset(seed=seed, options=options)
    return team_trace(env, 40)


def test_a_reset_without_a_seed_goes_on_to_the_next_episode():
    env = DarkCastleTeamEnv()
    first, second = trace_of(5, env), trace_of(None, env)
    assert trace_of(5, env) == first != second == trace_of(5, episode=1) == trace_of(None, env, episode=1)


def test_an_env_that_was_never_seeded_plays_a_game_of_its_own():
    assert trace_of() != trace_of()


def test_neighbouring_names_share_no_game():
    names = [(seed, index, episode) for seed in range(3) for index in range(3) for episode in range(3)]
    traces = {tuple(trace_of(seed, index=index, episode=episode)) for seed, index, episode in names}
    assert len(traces) == len(names)


def test_any_game_of_a_batch_can_be_played_again_in_a_single_env():
    envs, env = (
        gymnasium.make_vec("DarkCastle-v1", 4, num_players=SIZES),
        gymnasium.make("DarkCastle-v1", num_players=SIZES),
    )
    _, info = envs.reset(seed=9)
    while envs.episodes[3] < 2:
        *_, info = envs.step([some_action(mask, 1) for mask in info["action_mask"]])
    env.reset(seed=9, options={"index": 3, "episode": 2})
    for step, (observation, _) in enumerate(team_trace(env)):
        observations, *_, info = envs.step([some_action(mask, step) for mask in info["action_mask"]])
        assert observations[3].tobytes() == observation


def story(policy, seed, kinds, **game):
    """What the events of some kinds name, in the order that one policy meets them."""
    env, told = DarkCastleTeamEnv(**game), []
    env.reset(seed=seed)
    while not env.match.terminated:
        env.step(some_action(env.action_masks(), policy + 7 * int(env.batch.episodes["steps"][0])))
        entries = env.match.log["entries"][: env.match.log["count"]]
        told += entries["what"][np.isin(entries["event"], kinds)].tolist()
    return told


@pytest.mark.parametrize("kind", [Event.TURNED, Event.DREW])
@pytest.mark.parametrize("seed", range(3))
def test_every_policy_meets_the_same_castle_and_the_same_items(kind, seed):
    stories = [story(policy, seed, [kind], health=99) for policy in (0, 100, 200)]
    shortest = min(map(len, stories))
    assert shortest > 5
    assert stories[0][:shortest] == stories[1][:shortest] == stories[2][:shortest]
    assert story(0, seed + 10, [kind], health=99)[:shortest] != stories[0][:shortest]


def test_a_cards_dice_do_not_depend_on_how_many_were_rolled_before_it():
    detour = "choice: [{label: Short}, {label: Long, steps: [test: {who: all, need: [double], attempts: 9}]}]"
    pack = make_pack(detour, boss="fight: {per_player: 8, attack: 1, rest: false}")
    ends = []
    for option in ("option_1", "option_2"):
        env = DarkCastleTeamEnv(pack=pack, health=99, strict=True)
        env.reset(seed=1)
        for name in ("turn_card", option, "turn_card"):
            observation, *_ = env.step(dark_castle_v0.ACTIONS.index(name))
        ends.append((observation.tobytes(), env.match.log["count"]))
    assert ends[0] == ends[1]


def in_mid_game(kind=DarkCastleTeamEnv):
    env = kind(health=40)
    env.reset(seed=3)
    for step in range(20):
        advance(env, step)
    return env


def advance(env, step):
    """Take a step in any of the envs, and return the first seat's view of each game."""
    actions = [some_action(mask, step) for mask in env.batch.masks()]
    if isinstance(env, DarkCastleVectorEnv):
        env.step(actions)
    else:
        env.step({f"player_{env.match.seat}": actions[0]} if type(env) is dark_castle_v0.parallel_env else actions[0])
    return env.batch.observe(0).observations.tobytes()


def threaded_batch(**game):
    return DarkCastleVectorEnv(4, num_threads=2, **game)


@pytest.mark.parametrize("kind", [dark_castle_v0.env, dark_castle_v0.parallel_env, DarkCastleTeamEnv, threaded_batch])
@pytest.mark.parametrize("copier", COPIERS, ids=["copy", "deepcopy", "pickle"])
def test_a_copy_continues_the_same_game_and_the_same_series(kind, copier):
    env = in_mid_game(kind)
    twin = copier(env)
    assert [advance(env, step) for step in range(20)] == [advance(twin, step) for step in range(20)]
    env.reset()
    twin.reset()
    assert [advance(env, step) for step in range(10)] == [advance(twin, step) for step in range(10)]
    own = kernels.kernels_of(V0)
    assert len(own.step_single.signatures) <= 1 >= len(own.step_games.signatures)  # nothing compiled again


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [dark_castle_v0.env, dark_castle_v0.parallel_env, DarkCastleTeamEnv, threaded_batch])
@pytest.mark.parametrize("copier", COPIERS, ids=["copy", "deepcopy", "pickle"])
def test_only_a_copy_that_deals_from_a_seed_that_nobody_chose_warns(kind, copier):
    env = kind()
    early = copier(env)
    env.reset()
    careless, seeded, numbered = copier(copier(env)), copier(env), copier(env)
    with pytest.warns(UserWarning, match="every such copy deals the same games"):
        careless.reset()
    seeded.reset(seed=1)
    numbered.reset(options={"index": 9})
    for each in (env, early, early, careless, seeded, numbered, copier(seeded)):
        each.reset()


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_copied_batch_warns_when_it_deals_by_itself(mode):
    envs = DarkCastleVectorEnv(2, autoreset_mode=mode, max_steps=1)
    envs.reset()
    with pytest.warns(UserWarning, match="every such copy"):
        advance(copy.copy(envs), 0)


@pytest.mark.parametrize("kind", [dark_castle_v0.env, dark_castle_v0.parallel_env, DarkCastleTeamEnv])
def test_a_clone_has_the_same_position_and_its_own_chance(kind):
    env, untouched = in_mid_game(kind), in_mid_game(kind)
    clones = [env.clone(), env.clone(), env.clone().clone(), env.clone(seed=1)]
    assert {clone.batch.games.tobytes() for clone in clones} == {env.batch.games.tobytes()}
    again = env.clone(seed=1)
    futures = [tuple(advance(each, step) for step in range(20)) for each in (*clones, env, again, untouched)]
    assert len(set(futures)) == len(clones) + 1
    assert (futures[-2], futures[-1]) == (futures[3], futures[4])
