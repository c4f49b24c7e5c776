"""The same wrappers and calls, on our AEC env and on PettingZoo's own tic-tac-toe."""

import copy

import numpy as np
import pytest
from pettingzoo.classic.tictactoe import tictactoe
from pettingzoo.utils import BaseWrapper, OrderEnforcingWrapper, TerminateIllegalWrapper

from castle_env import CastleError, dark_castle_v0
from support.playing import some_action
from support.table import make_pack

TURN_CARD = dark_castle_v0.ACTIONS.index("turn_card")
both_forms = pytest.mark.parametrize("flat", [False, True])


class AfterStep(BaseWrapper):
    """Calls `edit(env)` once, after so many steps."""

    def __init__(self, env, steps, edit):
        super().__init__(env)
        self.steps, self.edit = steps, edit

    def step(self, action):
        super().step(action)
        self.steps -= 1
        if self.steps == 0:
            self.edit(self)


def mask_of(env):
    view, *_, info = env.last()
    return (view if isinstance(view, dict) else info)["action_mask"]


def departures(env, choose=some_action):
    """The steps that were played, and what each agent was told as it left."""
    env.reset(seed=0)
    steps, told = 0, []
    for _ in env.agent_iter(100):
        _, *result, _ = env.last()
        if any(result[1:]):
            told.append(tuple(result))
            env.step(None)
        else:
            env.step(choose(mask_of(env), steps := steps + 1))
    return steps, sorted(told), env.agents, env.rewards, env.terminations, env.truncations, env.infos


@both_forms
@pytest.mark.parametrize("flags", ["terminations", "truncations"])
@pytest.mark.parametrize("in_place", [True, False])
def test_a_wrapper_can_end_the_game(flags, in_place, flat):
    def end(env):
        if in_place:
            getattr(env, flags).update(dict.fromkeys(env.agents, True))
        else:
            setattr(env.unwrapped, flags, dict.fromkeys(env.agents, True))

    ours, theirs = (AfterStep(env, 3, end) for env in (dark_castle_v0.env(flat=flat), tictactoe.raw_env()))
    assert departures(ours) == departures(theirs)
    with pytest.raises(CastleError, match="the game is over"):
        ours.step(0)
    assert departures(ours)[0] > 3


@both_forms
def test_pettingzoos_own_wrappers_end_the_game_at_an_illegal_action(flat):
    def third_is_illegal(mask, step):
        return mask.argmin() if step == 3 else mask.argmax()

    envs = dark_castle_v0.env(flat=flat), tictactoe.raw_env()
    ours, theirs = (OrderEnforcingWrapper(TerminateIllegalWrapper(env, -1)) for env in envs)
    assert departures(ours, third_is_illegal) == departures(theirs, third_is_illegal)


@both_forms
@pytest.mark.parametrize("agent", ["player_0", "player_1", "player_2"])
def test_the_game_is_cut_short_for_the_rest_when_a_wrapper_ends_it_for_one(agent, flat):
    env = dark_castle_v0.env(num_players=3, flat=flat)
    steps, told, agents, *_ = departures(AfterStep(env, 1, lambda env: env.terminations.update({agent: True})))
    assert (told, agents) == ([(0, False, True), (0, False, True), (0, True, False)], [])
    assert steps < 10


@both_forms
def test_what_a_wrapper_adds_to_one_step_is_in_no_other(flat):
    def fine(env):
        env.rewards["player_0"] -= 0.25
        env.infos[env.agent_selection]["fined"] = True

    env, seen = AfterStep(dark_castle_v0.env(flat=flat), 2, fine), []
    env.reset(seed=0)
    for step in range(10):
        env.step(some_action(mask_of(env), step))
        marks = sum("fined" in info for info in env.infos.values())
        seen.append((env.rewards["player_0"], marks, "fined" in env.unwrapped.last()[4]))
    assert seen == [(0, 0, False), (-0.25, 1, True), *[(0, 0, False)] * 8]


@both_forms
def test_a_steps_dicts_may_be_kept(flat):
    env, kept, copies = dark_castle_v0.env(pack=make_pack("", ""), reward="progress", flat=flat), [], []
    env.reset(seed=0)
    for agent in env.agent_iter():
        env.step(None if env.terminations[agent] else TURN_CARD)
        kept.append((env.rewards, env.infos, env.terminations, env.truncations, env.agents))
        copies.append(copy.deepcopy(kept[-1]))
    np.testing.assert_equal(kept, copies)
    assert sum(rewards.get("player_0", 0) for rewards, *_ in kept) == pytest.approx(2)


def test_two_envs_share_no_metadata_or_space():
    edited, other = dark_castle_v0.env(), dark_castle_v0.env()
    edited.metadata["render_modes"].clear()
    edited.state_space.high[:] = edited.observation_space("player_0")["observation"].high[:] = 0
    for env in (other, dark_castle_v0.env()):
        assert env.metadata["render_modes"] and env.state_space.high.all()
        assert env.observation_space("player_0")["observation"].high.all()
