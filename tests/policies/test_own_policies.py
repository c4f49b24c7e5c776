"""Arguments, seats, text, and teammates that are drawn."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import castle_agents
from castle_agents.teams.loading import PRETRAINED
from castle_agents.user_code import read_code
from castle_env import CastleError, dark_castle_private_v0, dark_castle_v0

both_games = pytest.mark.parametrize("game", [dark_castle_v0, dark_castle_private_v0], ids=["open", "private"])


class Last:
    def __init__(self, **arguments):
        self.arguments = arguments
        MADE.append(self)

    def act(self, observations, masks):
        return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


class Reader:
    def __init__(self, say=lambda prompt: [*prompt.actions][-1]):
        self.say, self.prompts = say, []

    def act_on_text(self, prompts):
        self.prompts += prompts
        return [self.say(prompt) for prompt in prompts]


MADE = []


def steps_of(policy, **options):
    (games,) = castle_agents.evaluate([policy], episodes=4, chapters=2, **options).games.values()
    return games[["won", "cleared", "steps"]].tolist()


def test_arguments_are_read_as_data_through_labels_and_mixed_teams(monkeypatch):
    monkeypatch.setitem(sys.modules, "own", sys.modules[__name__])
    spec = "own:Last:rate=1e+3,sizes=[1,2],note='a+b,c',path=runs/x,on=true,sum=__import__('os')"
    results = castle_agents.evaluate([f"{spec}+random", "mine=own:Last:n=1", "own:Last:n=2"], episodes=2)
    assert list(results.games) == [f"{spec}+random", "mine", "own:Last:n=2"]
    wanted = {"rate": 1000.0, "sizes": [1, 2], "note": "a+b,c", "path": "runs/x", "on": True, "sum": "__import__('os')"}
    assert [each.arguments for each in MADE[-5:]] == [wanted, {"n": 1}, {"n": 1}, {"n": 2}, {"n": 2}]
    for arguments, cause in {"n": "is not KEY=VALUE", "n=1,n=2": "repeated", "n=0,5": "is not KEY=VALUE"}.items():
        with pytest.raises(CastleError, match=cause):
            read_code(f"own:Last:{arguments}")


def test_a_policy_learns_its_seat():
    class Seated:
        def __init__(self, seat=None):
            self.seat = seat

        def for_seat(self, seat):
            return Seated(seat)

        def act(self, observations, masks):
            for observation in observations:
                asked.add((self.seat, np.argmax([*dark_castle_private_v0.decode(observation)["seat"].values()])))
            return masks.argmax(axis=1)

    asked = set()
    steps_of(Seated(), env="private")
    assert asked == {(0, 0), (1, 1), (2, 2)}


@pytest.mark.parametrize("env", ["open", "private"])
def test_a_reader_plays_the_actions_that_it_names_and_sees_only_its_side(env):
    reader = Reader(lambda prompt: f"Not pass, I think.\nAnswer: **{[*prompt.actions][-1].upper()}**.")
    assert steps_of(reader, env=env, players=3) == steps_of(Last(), env=env, players=3)
    for prompt in reader.prompts:
        assert prompt.startswith("THE AIM") and prompt.table in prompt and len(prompt.actions) > 1
        assert prompt.table.count("hidden") == (2 if env == "private" else 0)


def test_a_reader_is_asked_again_and_then_refused():
    slow = Reader(lambda prompt: [*prompt.actions][-1] if "Your answer 'hm'" in prompt else "hm")
    assert steps_of(slow) == steps_of(Last())
    with pytest.raises(CastleError, match=r"Reader, at step 0 .* after 3 tries, the answer .* does not name one of"):
        steps_of(Reader(lambda prompt: " or ".join(prompt.actions)))


@both_games
def test_one_seat_is_a_gymnasium_env_that_plays_the_benchmarks_games(game):
    arguments = {"pack": "guardroom"}
    with pytest.warns(UserWarning):
        check_env(castle_agents.WithTeammates(game.env(**arguments), "random"), skip_render_check=True)
    name = "private" if game is dark_castle_private_v0 else "open"
    results = castle_agents.evaluate(
        [["pretrained", "heuristic"]], pack="guardroom", episodes=40, env=name, regret=False
    )
    env, returns = castle_agents.WithTeammates(game.env(**arguments, reward="win"), "pretrained", seat=1), {}
    learner = castle_agents.load("heuristic")
    for episode in range(30):
        (seen, _), over = env.reset(seed=0, options={"index": 2**32, "episode": episode}), False
        while not over:
            seen, reward, over, _, _ = env.step(learner.act(seen, env.action_masks()))
        returns[int(env.batch.episodes["number"][0])] = reward  # a game that never asks the seat is passed over
    won = next(iter(results.games.values()))["won"][list(returns)].tolist()
    assert list(returns.values()) == won and len(won) > 20 and 0 < sum(won) < len(won)


@pytest.mark.parametrize(("draw", "kinds"), [("team", {(0,), (1,)}), ("each", {(0,), (1,), (0, 1)})])
def test_teammates_are_drawn_for_each_game(draw, kinds):
    class Noted(Last):
        def act(self, observations, masks):
            asked.add(self.arguments["place"])
            return super().act(observations, masks)

    asked = set()
    env = castle_agents.WithTeammates(
        dark_castle_private_v0.env(chapters=1), [Noted(place=0), Noted(place=1)], draw=draw
    )

    def drawn(seed):
        asked.clear()
        (_, info), over = env.reset(seed=seed), False
        while not over:
            _, _, over, _, info = env.step(info["action_mask"].argmax())
        return tuple(sorted(asked))

    games = list(map(drawn, range(16)))
    assert set(games) == kinds and games == list(map(drawn, range(16)))


def test_a_folder_of_runs_is_a_teammate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny = {"steps": 64, "ppo": {"num_envs": 8, "rollout_steps": 8}, "evaluation": {"episodes": 8}}
    castle_agents.train(tiny, "pool/weak")
    shutil.copytree(PRETRAINED, Path("pool/strong"))
    assert castle_agents.train(tiny | {"teammates": {"policies": "pool"}}).best["episodes"] == 8
    games = castle_agents.evaluate(["pool+pool", "pool/weak", "pool/strong"], episodes=40).games
    is_weak, is_strong = (games["pool+pool"]["steps"] == games[name]["steps"] for name in ("pool/weak", "pool/strong"))
    assert (is_weak | is_strong).all() and 8 < is_weak.sum() < 32


@pytest.mark.parametrize(
    ("make", "teammates", "cause"),
    [
        (dark_castle_v0.parallel_env, "random", "takes an AEC env"),
        (dark_castle_v0.env, ["random", "heuristic"], "set `draw`"),
        (dark_castle_v0.env, "heuristics", "did you mean"),
    ],
)
def test_teammates_that_cannot_sit_are_refused(make, teammates, cause):
    with pytest.raises(CastleError, match=cause):
        castle_agents.WithTeammates(make(), teammates)
