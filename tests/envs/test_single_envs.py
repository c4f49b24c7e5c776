"""What the PettingZoo and Gymnasium envs hand to their users."""

import gymnasium
import numpy as np
import pytest

from castle_env import dark_castle_v0
from castle_env.dark_castle_v0 import ACTIONS, decode
from castle_env.envs.team import DarkCastleTeamEnv
from castle_env.versions.v0.layout import OBSERVATION_SIZE
from support.playing import SIZES, some_action, team_trace
from support.table import make_pack

STROLL = make_pack("", "", "")
DOOM = make_pack("", "", "damage: {amount: 99}")
TURN_CARD = ACTIONS.index("turn_card")


def legal(mask):
    return [ACTIONS[action] for action in np.flatnonzero(mask)]


@pytest.mark.parametrize("players", SIZES)
@pytest.mark.parametrize(
    ("pack", "reward", "total"),
    [(STROLL, "win", 1), (STROLL, "progress", 2), (DOOM, "win", 0), (DOOM, "progress", 0.5)],
)
def test_every_agent_collects_the_teams_reward_exactly_once(players, pack, reward, total):
    env = dark_castle_v0.env(num_players=players, pack=pack, reward=reward, strict=True)
    env.reset(seed=0)
    collected, endings = dict.fromkeys(env.agents, 0), []
    for step, agent in enumerate(env.agent_iter()):
        view, gained, terminated, truncated, info = env.last()
        collected[agent] += gained
        assert not truncated and (terminated or info["is_success"] is False)
        endings += [info["is_success"]] if terminated else []
        env.step(None if terminated else some_action(view["action_mask"], step))
    assert collected == dict.fromkeys(env.possible_agents, total)
    assert endings == [pack is STROLL] * players


def test_the_step_limit_truncates_and_does_not_terminate():
    game = {"pack": STROLL, "max_steps": 1}
    aec, parallel, team = dark_castle_v0.env(**game), dark_castle_v0.parallel_env(**game), DarkCastleTeamEnv(**game)
    for env in (aec, parallel, team):
        env.reset(seed=0)
    aec.step(TURN_CARD)
    ending = False, True, {"illegal_actions": 0, "is_success": False}
    assert aec.last()[2:] == ending
    assert tuple(part["player_1"] for part in parallel.step({"player_0": TURN_CARD})[2:]) == ending
    assert parallel.agents == []
    assert team.step(TURN_CARD)[2:4] == ending[:2]


def test_a_win_on_the_last_allowed_step_is_not_a_truncation():
    env = DarkCastleTeamEnv(pack=make_pack(), max_steps=1)
    env.reset(seed=0)
    assert env.step(TURN_CARD)[1:4] == (1, True, False)


def test_seats_that_are_not_asked_have_pass_alone_straight_after_a_reset():
    views, _ = dark_castle_v0.parallel_env(num_players=3).reset(seed=0)
    assert [legal(view["action_mask"]) for view in views.values()] == [["pass", "turn_card"], ["pass"], ["pass"]]


def test_each_agent_sees_the_table_from_their_own_seat_whoever_is_asked():
    env = dark_castle_v0.env(num_players=3, pack=make_pack("damage: {amount: 4}"))
    env.reset(seed=0)
    env.step(TURN_CARD)
    healths = [[seat["health"] for seat in decode(env.observe(agent))["seats"]] for agent in env.agents]
    assert healths == [[6, 10, 10, 0], [10, 10, 6, 0], [10, 6, 10, 0]]


def test_the_state_is_the_first_seats_view_and_the_other_seats_hands():
    env = dark_castle_v0.env(pack=make_pack("draw: 1", items=["big ward"]))
    env.reset(seed=0)
    env.step(TURN_CARD)
    env.step(ACTIONS.index("give_offered_to_1"))
    first, others = np.split(env.state(), [OBSERVATION_SIZE])
    assert np.array_equal(first, env.observe("player_0")["observation"])
    assert others.reshape(3, -1).any(axis=1).tolist() == [True, False, False]
    assert env.state() in env.state_space


def test_flat_observations_carry_their_masks_in_info():
    nested, flat = dark_castle_v0.env(), dark_castle_v0.env(flat=True)
    nested.reset(seed=2)
    flat.reset(seed=2)
    for step in range(15):
        for agent in nested.agents:
            view = nested.observe(agent)
            assert np.array_equal(flat.observe(agent), view["observation"])
            assert np.array_equal(flat.infos[agent]["action_mask"], view["action_mask"])
        action = some_action(flat.last()[4]["action_mask"], step)
        nested.step(action)
        flat.step(action)


def test_what_is_handed_out_may_be_kept_or_changed():
    env = dark_castle_v0.env(pack=STROLL)
    env.reset(seed=0)
    view, *_, info = env.last()
    kept = env.observe("player_0")["observation"]
    before = kept.copy()
    for array in view.values():
        array.fill(0)
    info["mine"] = True
    assert legal(env.last()[0]["action_mask"]) == ["pass", "turn_card"]
    assert np.array_equal(env.last()[0]["observation"], before)
    env.step(TURN_CARD)
    assert env.last()[4] == {"illegal_actions": 0, "is_success": False}
    assert np.array_equal(kept, before)


def test_masks_are_int8_in_info_and_bool_from_action_masks():
    env = gymnasium.make("castle_env:DarkCastle-v0")
    _, info = env.reset(seed=0)
    masks = env.get_wrapper_attr("action_masks")()
    assert (info["action_mask"].dtype, masks.dtype) == (np.int8, bool)
    assert np.array_equal(info["action_mask"], masks)


def test_characters_set_the_party_and_none_deals_a_new_one():
    def parties(**game):
        env = DarkCastleTeamEnv(**game)
        views = [decode(env.reset(seed=seed)[0]) for seed in range(30)]
        return {tuple(max(s["die"], key=s["die"].get) for s in view["seats"] if s["present"]) for view in views}

    assert parties(characters=["Abbot", "Cook", "Miller"]) == {("wisdom", "might", "cunning")}
    assert {len(party) for party in parties()} == {2} and len(parties()) > 5
    assert {len(party) for party in parties(num_players=[1, 4])} == {1, 4}


def test_health_and_chapters_override_the_pack():
    view = decode(DarkCastleTeamEnv(health=7, chapters=2).reset(seed=0)[0])
    assert (view["full_health"], view["seats"][1]["health"], view["cards_left"]) == (7, 7, 4)
    assert decode(DarkCastleTeamEnv(health={2: 5}).reset(seed=0)[0])["full_health"] == 5


def test_rendering_changes_nothing(capsys):
    traces = []
    for render_mode in (None, "human"):
        env = DarkCastleTeamEnv(characters=["Smith", "Abbot"], render_mode=render_mode)
        env.reset(seed=4)
        traces.append(team_trace(env, 10))
        assert ("Smith" in capsys.readouterr().out) == (render_mode == "human")
    assert traces[0] == traces[1]


def test_a_packs_own_party_plays_unless_another_or_a_size_is_asked_for():
    pack = make_pack(castle={"chapters": 0, "party": ["Cook", "Abbot", "Smith"]})
    asked = [{}, {"num_players": 1}, {"characters": ["Smith", "Cook"]}]
    assert [dark_castle_v0.env(pack=pack, **game).max_num_agents for game in asked] == [3, 1, 2]


def test_a_clone_shares_nothing_that_can_change():
    env = dark_castle_v0.env()
    env.reset(seed=0)
    env.action_space("player_0").seed(5)
    env.notes = {"seen": [{1}]}
    before = env.observe("player_1")["observation"]
    twin = env.clone()
    draws = [[each.action_space("player_0").sample() for _ in range(20)] for each in (twin, env)]
    assert draws[0] == draws[1]
    twin.notes["seen"][0].add(2)
    for _ in twin.agent_iter():
        seen, _, over, *_ = twin.last()
        twin.step(None if over else seen["action_mask"].argmax())
    assert (env.notes, env.agents) == ({"seen": [{1}]}, ["player_0", "player_1"])
    assert not any(env.terminations.values())
    assert (env.observe("player_1")["observation"] == before).all()
