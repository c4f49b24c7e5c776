"""A prompt's history is what its seat saw, in every place where a prompt is made."""

import copy
import pickle
import sys
from collections import defaultdict

import numpy as np
import pytest

import castle_agents
from castle_env import CastleError, dark_castle_private_v0, dark_castle_v1
from castle_env.render import log as reading_logs
from support.private import experience, random_actions
from support.table import make_pack

both_games = pytest.mark.parametrize("game", [dark_castle_v1, dark_castle_private_v0], ids=["open", "private"])
FIRST_GAME = {"seed": 0, "options": {"index": 2**32}}  # of a benchmark


class Reader:
    wants_history = True

    def __init__(self):
        self.prompts = []

    def for_seat(self, seat):
        return copy.copy(self)  # which shares the list

    def act_on_text(self, prompts):
        self.prompts += prompts
        return [[*prompt.actions][-1] for prompt in prompts]


def told(prompt):
    return [line for line in prompt.history.splitlines()[1:] if not line.startswith("You answer")]


@both_games
def test_it_is_all_that_the_seats_render_told_and_only_grows(game):
    env, generator = game.env(render_mode="ansi", chapters=2), np.random.default_rng(0)
    for seed in (0, 1):
        env.reset(seed=seed)
        seen, earlier = defaultdict(list), dict.fromkeys(env.agents, "")
        while not any(env.terminations.values()):
            if generator.random() < 0.1:  # a clone has dice of its own from here on
                env = env.clone() if seed else pickle.loads(pickle.dumps(env))
            env.step(int(random_actions(env.last()[0]["action_mask"], generator)))
            for agent in env.agents:
                seen[agent] += [line[2:] for line in env.render(agent).splitlines() if line.startswith("* ")]
                if generator.random() < 0.2 or any(env.terminations.values()):
                    prompt = env.prompt(agent, history=True)
                    assert told(prompt) == seen[agent] and prompt.history.startswith(earlier[agent])
                    assert prompt.startswith(f"{prompt.rules}\n\n{prompt.history}\n\n{env.prompt(agent).table}")
                    earlier[agent] = prompt.history
        assert len(seen["player_0"]) > 20


def test_it_has_the_action_that_was_played_for_an_illegal_one():
    env = dark_castle_private_v0.parallel_env(signals=0)
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="cannot take"):
        env.step({"player_0": 5, "player_1": 1, "player_2": 0})
    answers = [env.prompt(agent, history=True).history.splitlines()[1] for agent in env.agents]
    assert answers == ["You answer pass", "You answer turn_card", "You answer pass"]


def test_a_position_that_was_set_by_hand_has_none():
    env = dark_castle_v1.env()
    env.reset(seed=0)
    env.batch.games["health"][0, 0] = 3
    assert "health 3/18" in env.prompt()
    with pytest.raises(CastleError, match="has no history"):
        env.prompt(history=True)


def prompts_by_knowledge(card, games, items=()):
    """Whole games, with all dice and the others' answers at random, grouped by what the first seat knows of them.

    That is its observation at each step, the card's step, and its own rolls, wounds and items.
    """
    pack = make_pack(card, items=items)
    env = dark_castle_private_v0.parallel_env(pack=pack, characters=["Smith", "Tailor", "Abbot"], signals=0, health=4)
    generator, groups = np.random.default_rng(0), defaultdict(list)
    for seed in range(games):
        views, _ = env.reset(seed=seed)
        known = ()
        for _ in range(3):
            actions = random_actions(np.array([view["action_mask"] for view in views.values()]), generator)
            actions[0] = views["player_0"]["action_mask"].argmax()
            views, *_ = env.step(dict(zip(env.agents, actions, strict=True)))
            known += views["player_0"]["observation"].tobytes(), experience(env.match, 0)
            groups[known].append((str(env.prompt("player_0", history=True)), env.state().tobytes()))
            if not env.agents:
                break
    return [group for group in groups.values() if len({state for _, state in group}) > 1]


SECRET_CARDS = {
    "fight": ("fight: {dice: [might, might, cunning, cunning, wisdom], attack: 1}", ()),
    "tally": ("tally: {who: others, need: might, count: 4, attempts: 2, shortfall: [{draw: 1}]}", ["armour 1", "echo"]),
    "items": (
        "draw: 2, test: {who: others, need: [might], failure: [{discard: {who: roller}}]}",
        ["ward", "reroll"] * 2,
    ),
}


@pytest.mark.parametrize(
    "card", ["fight", *(pytest.param(card, marks=pytest.mark.slow) for card in ("tally", "items"))]
)
def test_games_that_a_seat_cannot_tell_apart_have_one_history(card):
    groups = prompts_by_knowledge(SECRET_CARDS[card][0], 150, SECRET_CARDS[card][1])
    assert len(groups) > 3
    assert all(len({prompt for prompt, _ in group}) == 1 for group in groups)


@pytest.mark.slow
def test_that_check_does_catch_a_tell(monkeypatch):
    monkeypatch.setattr(reading_logs, "_PUBLIC", (*reading_logs._PUBLIC, reading_logs.Event.HURT))
    groups = prompts_by_knowledge(SECRET_CARDS["fight"][0], 150)
    assert any(len({prompt for prompt, _ in group}) > 1 for group in groups)


@both_games
def test_a_benchmarks_reader_is_told_what_the_env_tells(game):
    reader, name = Reader(), "private" if game is dark_castle_private_v0 else "open"
    castle_agents.evaluate([reader], env=name, chapters=1, episodes=3)
    env, expected = game.text_env(history=True, chapters=1), []
    prompt, _ = env.reset(**FIRST_GAME)
    while prompt.actions:
        expected.append(prompt)
        prompt, *_ = env.step([*prompt.actions][-1])
    assert [prompt for prompt in reader.prompts if prompt.row == 0] == expected


@both_games
def test_a_reader_beside_a_learner_is_told_of_the_learners_actions(game):
    reader = Reader()
    env = castle_agents.WithTeammates(game.env(pack="guardroom"), reader)
    env.reset(seed=0)
    while not env.step(env.action_masks().argmax())[2]:
        pass
    whole = env.env.prompt("player_1", history=True).history
    assert whole.startswith(reader.prompts[-1].history) and "Smith" in reader.prompts[-1].history


def test_a_loaded_reader_has_its_envs_history_and_a_batch_has_none(monkeypatch):
    monkeypatch.setitem(sys.modules, "own", sys.modules[__name__])
    env = dark_castle_v1.env()
    reader = castle_agents.load("own:Reader", env=env)
    env.reset(seed=0)
    env.step(1)
    reader.act(*env.last()[0].values())
    assert reader.prompts == [env.prompt(history=True)] and "turns the card" in reader.prompts[0]
    games = dark_castle_v1.vector_env(2)
    games.reset(seed=0)
    views = games.step(np.array([[1, 0], [1, 0]]))[0]
    with pytest.raises(CastleError, match="a batched env does not"):
        castle_agents.load("own:Reader", env=games).act(*(view.reshape(4, -1) for view in views.values()))


@pytest.mark.slow
def test_on_a_muted_channel_it_has_no_symbol_but_the_seats_own():
    reader = Reader()
    castle_agents.evaluate([reader], env="private", pack="guardroom", episodes=2, channel="muted", regret=False)
    rounds = {(prompt.seat, line) for prompt in reader.prompts for line in told(prompt) if line.startswith("Signals")}
    intact = {(seat, "Signals: Smith 4, Tailor 4") for seat in (0, 1)}
    assert rounds == intact | {(0, "Signals: Smith 4"), (1, "Signals: Tailor 4")}
