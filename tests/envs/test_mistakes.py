"""Bad arguments, bad actions and calls out of order."""

import warnings

import numpy as np
import pytest

from castle_env import CastleError, IllegalActionError, dark_castle_v0
from castle_env.dark_castle_v0 import ACTIONS, decode
from castle_env.envs.team import DarkCastleTeamEnv
from castle_env.envs.vector import DarkCastleVectorEnv
from support.table import make_pack

AEC, PARALLEL, TEAM, VECTOR = KINDS = (
    dark_castle_v0.env,
    dark_castle_v0.parallel_env,
    DarkCastleTeamEnv,
    DarkCastleVectorEnv,
)
every_env = pytest.mark.parametrize("kind", KINDS)
PASS, TURN_CARD, WARD = map(ACTIONS.index, ("pass", "turn_card", "ward"))


def started(kind, **arguments):
    env = kind(**arguments)
    env.reset(seed=0)
    return env


def step(env, action):
    """Act for the first seat, and return the info."""
    result = env.step({PARALLEL: {"player_0": action}, VECTOR: [action]}.get(type(env), action))
    return env.last()[4] if result is None else result[4].get("player_0", result[4])


@every_env
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"num_players": 5}, "num_players must be a whole number from 1 to 4, not 5"),
        ({"num_players": 2.0}, "num_players must be"),
        ({"num_players": True}, "num_players must be"),
        ({"num_players": []}, "num_players must be"),
        ({"num_players": 3, "characters": ["Smith"]}, "characters names 1"),
        ({"characters": ["Smyth"]}, "unknown character.*Smith"),
        ({"characters": ["Smith", "smith"]}, "repeated"),
        ({"characters": []}, "1 to 4 characters"),
        ({"pack": "standrad"}, "no such file.*standard"),
        ({"pack": None}, "a bundled name or a path"),
        ({"reward": "score"}, "reward must be one of 'win', 'progress'"),
        ({"render_mode": "text"}, "render_mode must be one of"),
        ({"strict": "no"}, "strict must be one of"),
        ({"health": 0}, "health must be a whole number from 1 to 99"),
        ({"health": 300}, "health must be"),
        ({"health": {5: 3}}, "party size"),
        ({"chapters": 46}, "chapters.*from 0 to 45"),
        ({"max_steps": 0}, "max_steps must be"),
        ({"version": "dark_castle_v9"}, "'dark_castle_v9' is not one that this release plays"),
        ({"num_player": 2}, "no argument 'num_player'.*num_players"),
    ],
)
def test_a_bad_argument_is_named(kind, arguments, message):
    with pytest.raises(CastleError, match=message):
        kind(**arguments)


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [
        (AEC, {"num_players": [2, 3]}),
        (PARALLEL, {"flat": 1}),
        (TEAM, {"mask_in_observation": 1}),
        (VECTOR, {"mask_in_observation": "yes"}),
        (VECTOR, {"max_episode_steps": 0}),
        (VECTOR, {"num_envs": 0}),
        (VECTOR, {"num_threads": 0}),
        (VECTOR, {"autoreset_mode": "never"}),
    ],
)
def test_a_bad_argument_of_one_form_is_named(kind, arguments):
    with pytest.raises(CastleError, match=f"{next(iter(arguments))} must be"):
        kind(**arguments)


@every_env
def test_an_unknown_argument_is_also_pythons_own_error(kind):
    with pytest.raises(TypeError, match=r"__init__\(\) got an unexpected keyword argument 'frameskip'"):
        kind(frameskip=1)


@every_env
def test_a_party_in_no_order_gets_a_warning(kind):
    with pytest.warns(UserWarning, match="characters is a set") as warned:
        kind(characters={"Smith", "Abbot"})
    assert warned[0].filename == __file__


@every_env
@pytest.mark.parametrize(("key", "hint"), [("epsiode", "did you mean 'episode'"), ("health", "options are index")])
def test_an_unknown_option_gets_a_warning(kind, key, hint):
    with pytest.warns(UserWarning, match=f"ignores the option '{key}'.*{hint}") as warned:
        kind().reset(options={key: 3})
    assert warned[0].filename == __file__


@every_env
@pytest.mark.parametrize(
    "arguments",
    [
        {"seed": -1},
        {"seed": 2**64},
        {"seed": "1"},
        {"seed": [1, 2]},
        {"seed": [-1]},
        {"options": {"episode": -1}},
        {"options": 3},
    ],
)
def test_a_bad_reset_is_named_and_leaves_the_game_as_it_was(kind, arguments):
    env = started(kind)
    before = env.batch.episodes.tobytes()
    with pytest.raises(CastleError, match=f"{next(iter(arguments))}.* must be"):
        env.reset(**arguments)
    assert env.batch.episodes.tobytes() == before


@every_env
@pytest.mark.parametrize("action", [-1, len(ACTIONS), 2**70, 1.0, "pass", None, [1, 1]])
def test_what_is_no_action_at_all_is_always_refused(kind, action):
    env = started(kind)
    before = env.batch.episodes.tobytes()
    with pytest.raises(IllegalActionError, match="whole number"):
        step(env, action)
    assert env.batch.episodes.tobytes() == before


@every_env
@pytest.mark.parametrize("number", [int, np.int8, np.int32, np.uint64, np.array])
def test_any_kind_of_integer_is_an_action(kind, number):
    env = started(kind, strict=True, pack=make_pack(""))
    step(env, number(TURN_CARD))
    assert env.batch.games["cleared"] == 1


@every_env
def test_a_strict_env_refuses_an_illegal_action_and_leaves_the_game_as_it_was(kind):
    env = started(kind, strict=True)
    before = env.batch.episodes.tobytes()
    for _ in range(2):
        with pytest.raises(
            IllegalActionError, match=r"\(ward\) now; the legal actions are 0 \(pass\), 1 \(turn_card\)"
        ):
            step(env, WARD)
    assert env.batch.episodes.tobytes() == before


@every_env
def test_otherwise_the_first_legal_action_is_played_with_one_warning_and_counted(kind):
    game = {"pack": make_pack("", "", ""), "num_players": 1}
    env, careful = started(kind, **game), started(kind, **game)
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        counts = [step(env, action)["illegal_actions"] for action in (WARD, TURN_CARD, PASS)]
    for _ in counts:
        step(careful, TURN_CARD)
    assert (np.ravel(counts).tolist(), len(warned)) == ([1, 1, 2], 1)
    assert warned[0].filename == __file__
    assert env.batch.games.tobytes() == careful.batch.games.tobytes()
    env.reset()
    assert np.flatnonzero(env.batch.masks()).tolist() == [TURN_CARD]
    assert step(env, TURN_CARD)["illegal_actions"] == 0


@pytest.mark.filterwarnings("ignore:env 0 cannot take")
def test_a_batch_counts_illegal_actions_afresh_in_each_game():
    envs = started(VECTOR, pack=make_pack(), num_players=1)
    assert [step(envs, WARD)["illegal_actions"][0] for _ in range(3)] == [1, 0, 1]


def test_a_seat_that_is_not_asked_may_only_pass():
    env = started(PARALLEL, strict=True)
    before = env.batch.episodes.tobytes()
    for actions, message in [
        ({"player_0": TURN_CARD, "player_1": TURN_CARD}, "player_1 cannot take"),
        ({"player_1": PASS}, "an action for player_0"),
        ([TURN_CARD, PASS], "takes a dict"),
        ({"player_0": PASS, "player_7": PASS}, "no agent 'player_7'"),
    ]:
        with pytest.raises(CastleError, match=message):
            env.step(actions)
    assert env.batch.episodes.tobytes() == before


@pytest.mark.parametrize(
    ("kind", "call"),
    [
        *((kind, lambda env: step(env, PASS)) for kind in KINDS),
        *((kind, lambda env: env.render()) for kind in KINDS),
        *((kind, lambda env: env.action_masks()) for kind in (TEAM, VECTOR)),
        *((AEC, getattr(AEC, method)) for method in ("last", "agent_iter", "state", "clone", "position")),
        (VECTOR, VECTOR.positions),
    ],
)
def test_before_the_first_reset_there_is_no_game(kind, call):
    with pytest.raises(CastleError, match=r"no game yet: call reset\(\)"):
        call(kind(render_mode="ansi"))


@pytest.mark.parametrize("kind", [AEC, PARALLEL, TEAM])
def test_a_finished_game_takes_no_more_actions(kind):
    env = started(kind, pack=make_pack())
    step(env, TURN_CARD)
    with pytest.raises(CastleError, match="the game is over"):
        step(env, PASS)


def test_once_every_agent_has_left_there_is_no_last():
    env = started(AEC, pack=make_pack(), num_players=1)
    env.step(TURN_CARD)
    env.step(None)
    with pytest.raises(CastleError, match="the game is over"):
        env.last()


def test_decode_takes_one_observation():
    with pytest.raises(CastleError, match="one observation"):
        decode(VECTOR(2).reset(seed=0)[0])
