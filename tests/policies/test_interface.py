"""Each policy is shown what it should be: its own version, its own seat, and the calls that an env would make."""

import copy
import pickle
import sys
import threading

import numpy as np
import pytest

import castle_agents
from castle_agents.networks.layers import Layer
from castle_agents.networks.network_policy import policy_of
from castle_agents.networks.weights_file import save_network
from castle_env import CastleError, dark_castle_private_v0, dark_castle_v0, dark_castle_v1
from castle_env.games import PASS
from castle_env.versions import PRIVATE_V0, V0, V1
from support.own_policies import First, ReadsPositions

BENCHMARK = {"index": 2**32}
SHORT = {"episodes": 6, "chapters": 2, "regret": False}
both_games = pytest.mark.parametrize("game", [dark_castle_v1, dark_castle_private_v0], ids=["open", "private"])


def name_of(game):
    return "private" if game is dark_castle_private_v0 else "open"


def network(version, seed=0, memory=0):
    generator = np.random.default_rng(seed)
    sizes = {"shared.0": (8, version.layout.size), "policy.0": (len(version.actions), 8 + memory)}
    sizes |= {"value.0": (1, 8 + memory)} | (
        {"memory.0": (3 * memory, 8), "memory.1": (3 * memory, memory)} if memory else {}
    )
    layers = {
        name: Layer(generator.normal(0, 0.4, size).astype("f4"), np.zeros(size[0], "f4"))
        for name, size in sizes.items()
    }
    return policy_of(layers, "tanh", version)


def actions_in(env, policy, episode):
    env.reset(seed=0, options=BENCHMARK | {"episode": episode})
    policy.reset(True)
    actions = []
    while not env.terminations[env.agent_selection]:
        actions.append(policy.act(*env.last()[0].values()))
        env.step(actions[-1])
    return actions


def actions_of(results, name, episode, game=dark_castle_v0):
    return [game.ACTIONS.index(step.action) for step in results.recording(name, episode).steps]


def test_agents_of_two_versions_meet_in_one_table_and_one_team(tmp_path):
    class ReadsV0(First):
        env_version = "dark_castle_v0"

    old, new, path = ReadsV0(), First(), tmp_path / "v1.safetensors"
    save_network(network(V1), path)
    results = castle_agents.evaluate({"old": old, "new": new, "both": [old, new], "net": path}, **SHORT)
    assert {seen.shape[1] for seen, _ in old.calls} == {V0.layout.size}
    assert {seen.shape[1] for seen, _ in new.calls} == {V1.layout.size}
    assert results.games["old"].tobytes() == results.games["new"].tobytes() == results.games["both"].tobytes()
    versions = [policy["env_versions"] for policy in results.report["policies"]]
    assert versions == [[V0.name], [V1.name], [V0.name, V1.name], [V1.name]]
    assert actions_of(results, "net", 3) == actions_in(dark_castle_v1.env(chapters=2), castle_agents.load(path), 3)
    assert [results.recording(name, 0).env for name in ("old", "both")] == [V0.name, V1.name]


@pytest.mark.parametrize(
    ("declared", "cause"),
    [("dark_castle_v9", "env_version: the env 'dark_castle_v9'"), (PRIVATE_V0.name, "is for the private game")],
)
def test_a_version_that_cannot_be_shown_is_refused(declared, cause):
    policy = First()
    policy.env_version = declared
    with pytest.raises(CastleError, match=cause):
        castle_agents.evaluate([policy], **SHORT)


def test_a_policy_that_trips_on_the_width_is_told_how_to_name_its_version():
    policy = First()
    policy.act = lambda observations, masks: observations @ np.zeros(V0.layout.size)
    with pytest.raises(CastleError, match="shown dark_castle_v1's observations, and its attribute env_version"):
        castle_agents.evaluate([policy], **SHORT)


@pytest.mark.parametrize("spec", ["heuristic", "pretrained"])
def test_a_policy_of_v0_acts_the_same_in_a_v1_env(spec):
    old, new = dark_castle_v0.env(chapters=3), dark_castle_v1.env(chapters=3)
    wanted = actions_in(old, castle_agents.load(spec), 1)
    assert (
        actions_in(new, castle_agents.load(spec), 1) == actions_in(new, castle_agents.load(spec, env=new), 1) == wanted
    )


def test_a_policy_of_v1_refuses_v0s_observations(tmp_path):
    save_network(network(V1), tmp_path / "v1.safetensors")
    with pytest.raises(CastleError, match="plays dark_castle_v1, and these are dark_castle_v0's"):
        actions_in(dark_castle_v0.env(), castle_agents.load(tmp_path / "v1.safetensors"), 0)


class Diary:
    """Writes down every call in each game. Its choice, and its value, depend on how many there have been."""

    def __init__(self):
        self.games, self.open = [], {}

    def for_seat(self, seat):
        return self.seats[seat]

    def reset(self, done):
        for row in np.flatnonzero(done):
            self.open[row] = []
            self.games.append(self.open[row])

    def explain(self, observations, masks):
        return None, [len(self.open[row]) for row in range(len(masks))]

    def act(self, observations, masks):
        for row, call in enumerate(zip(observations, masks, strict=True)):
            self.open[row].append(tuple(part.tobytes() for part in call))
        return [np.flatnonzero(mask)[len(self.open[row]) % mask.sum()] for row, mask in enumerate(masks)]


def diaries():
    whole = Diary()
    whole.seats = [Diary() for _ in range(3)]
    return whole


@both_games
def test_a_policy_with_memory_meets_the_calls_of_a_parallel_env(game):
    in_benchmark, in_env = diaries(), diaries()
    results = castle_agents.evaluate({"d": in_benchmark}, env=name_of(game), players=3, **SHORT)
    env = game.parallel_env(num_players=3, chapters=2)
    for episode in range(SHORT["episodes"]):
        views, _ = env.reset(seed=0, options=BENCHMARK | {"episode": episode})
        for diary in in_env.seats:
            diary.reset([True])
        while env.agents:
            asked = zip(env.agents, in_env.seats, strict=True)
            answers = {a: d.act(views[a]["observation"][None], views[a]["action_mask"][None] > 0)[0] for a, d in asked}
            views, *_ = env.step(answers)
    for seat in range(3):
        assert in_benchmark.seats[seat].games[: SHORT["episodes"]] == in_env.seats[seat].games
    # Its value counts the whole steps before each decision, which a simultaneous one's answers share.
    values = [step.value for step in results.recording("d", 4).steps]
    assert sorted(set(values)) == list(range(results.games["d"]["steps"][4])) and values == sorted(values)


@both_games
def test_a_loaded_network_keeps_a_memory_for_each_seat_as_the_benchmark_does(game, tmp_path):
    path, env = tmp_path / "gru.safetensors", game.env(num_players=3, chapters=2)
    save_network(network(env.batch.version, memory=6), path)
    results = castle_agents.evaluate({"gru": path}, env=name_of(game), players=3, **SHORT)
    policy = castle_agents.load(path, env=env)
    for episode in range(SHORT["episodes"]):
        assert actions_in(env, policy, episode) == actions_of(results, "gru", episode, game)
    for step in results.recording("gru", 2).steps:
        assert step.probabilities[step.action] == max(step.probabilities.values()) and step.value is not None


def test_a_loaded_policy_keeps_its_memory_through_a_benchmark_and_the_other_game():
    env, other = dark_castle_private_v0.env(), dark_castle_v0.env()
    policy = castle_agents.load("pretrained")
    policy.reset()
    other.reset(seed=0)
    env.reset(seed=0)
    for _ in range(12):
        env.step(policy.act(*env.last()[0].values()))
    seen = env.last()[0].values()
    remembered, _ = policy.explain(*seen)
    castle_agents.evaluate([policy], env="private", **SHORT)
    policy.act(*other.last()[0].values())
    for each in (policy, copy.deepcopy(policy), pickle.loads(pickle.dumps(policy))):
        assert np.array_equal(each.explain(*seen)[0], remembered)
    policy.reset()
    assert not np.array_equal(policy.explain(*seen)[0], remembered)


class Gossip:
    """Notes whose secrets each object is shown."""

    heard = ()

    def __init__(self):
        self.seats = set()

    def act(self, observations, masks):
        self.seats |= {np.argmax([*dark_castle_private_v0.decode(each)["seat"].values()]) for each in observations}
        self.heard.append(frozenset(self.seats))
        return masks.argmax(axis=1)


def one_gossip():
    return Gossip.only


class HandsOutOne:
    def for_seat(self, seat):
        return Gossip.only


class NeverCopied(Gossip):
    def __deepcopy__(self, memo):
        return self


def beside(teammates):
    env = castle_agents.WithTeammates(dark_castle_private_v0.env(chapters=1), teammates)
    env.reset(seed=0)
    env.step(env.action_masks().argmax())


every_way_to_seat = pytest.mark.parametrize(
    "seat",
    [
        lambda policy: castle_agents.evaluate([policy], env="private", **SHORT),
        lambda policy: castle_agents.prove(policy, "tap_code"),
        beside,
    ],
    ids=["evaluate", "prove", "WithTeammates"],
)


@pytest.fixture(params=["the object", "for_seat", "own:one_gossip", "own:one_gossip@silent"])
def handed_over(request, monkeypatch):
    """Each way to offer one object for every seat."""
    monkeypatch.setitem(sys.modules, "own", sys.modules[__name__])
    monkeypatch.setattr(Gossip, "heard", [])

    def offer(only):
        monkeypatch.setattr(Gossip, "only", only, raising=False)
        return {"the object": only, "for_seat": HandsOutOne()}.get(request.param, request.param)

    return offer


@every_way_to_seat
def test_no_object_of_a_users_plays_two_private_seats(seat, handed_over):
    seat(handed_over(Gossip()))
    assert len(set(Gossip.heard)) > 1 and {len(seats) for seats in Gossip.heard} == {1}


@every_way_to_seat
def test_an_object_that_cannot_be_copied_is_refused_several_private_seats(seat, handed_over):
    locked = Gossip()
    locked.lock = threading.Lock()
    for only, fault in ((locked, "raised TypeError"), (NeverCopied(), "gave the same object")):
        with pytest.raises(CastleError, match=f"copying it {fault}.*give a factory"):
            seat(handed_over(only))
    assert not Gossip.heard


@pytest.mark.parametrize("env", ["open", "private"])
def test_a_reader_can_tell_its_games_apart_and_hears_when_they_end(env):
    class Reader:
        def __init__(self):
            self.games, self.prompts = {}, []

        def reset(self, done):
            self.games = {row: game for row, game in self.games.items() if not done[row]}

        def act_on_text(self, prompts):
            self.prompts += prompts
            assert all(self.games.setdefault(each.row, each.game) == each.game for each in prompts)
            return [min(prompt.actions) for prompt in prompts]

    reader = Reader()
    castle_agents.evaluate([reader], env=env, players=[2, 3], **SHORT)
    assert len({prompt.game for prompt in reader.prompts}) == 2 * SHORT["episodes"] and not reader.games
    assert {prompt.seat for prompt in reader.prompts} == {0}
    assert pickle.loads(pickle.dumps(reader.prompts[-1])).game == reader.prompts[-1].game


def test_a_readers_reset_of_its_own_is_left_alone():
    class Agent:
        def reset(self):
            raise AssertionError

        def act_on_text(self, prompts):
            return [min(prompt.actions) for prompt in prompts]

    assert len(castle_agents.evaluate([Agent()], **SHORT).games["Agent"]) == SHORT["episodes"]


def test_a_planners_positions_have_the_observations_of_its_version():
    old, new = ReadsPositions(), ReadsPositions()
    old.env_version = "dark_castle_v0"
    castle_agents.evaluate({"old": old, "new": new}, **SHORT)
    assert [each.seen[0].observations().shape[1] for each in (old, new)] == [V0.layout.size, V1.layout.size]
    assert old.seen[0].masks()[0, PASS]
