"""OpenSpiel's own checks and algorithms, on our game."""

import copy
import importlib
import pickle
import sys

import numpy as np
import pyspiel
import pytest
import yaml
from open_spiel.python.algorithms import evaluate_bots, get_all_states, mcts, minimax
from open_spiel.python.bots.uniform_random import UniformRandomBot

from castle_env import CastleError, IllegalActionError, dark_castle_v1
from castle_env.openspiel import load_game
from support.playing import REFERENCE

ANSWERS = yaml.safe_load((REFERENCE / "answers.yaml").read_text(encoding="utf-8"))["exact"]
# The Smith's die shows wisdom on one side and might on three.
DOORS = """
format: 1
name: Doors
castle: {chapters: 0, health: 2}
bosses:
  - name: Doors
    steps:
      - choice:
          - {label: Riddle, steps: [{test: {who: you, need: [wisdom], failure: [{damage: {who: you, amount: 2}}]}}]}
          - label: Shove
            steps: [{test: {who: you, need: [might], attempts: 2, failure: [{damage: {who: you, amount: 2}}]}}]
"""


@pytest.mark.parametrize(
    "arguments",
    [
        {"players": 1},
        {"players": 4, "chapters": 2, "health": 5},
        {"characters": ["Smith", "Abbot"], "health": 6},
        {"pack": "guardroom"},
    ],
    ids=str,
)
def test_openspiels_random_simulations(arguments):
    pyspiel.random_sim_test(load_game(**arguments), num_sims=2, serialize=True, verbose=False)


def test_its_expectiminimax_finds_the_best_option_and_its_chance(tmp_path):
    (tmp_path / "doors.yaml").write_text(DOORS, encoding="utf-8")
    state = load_game(tmp_path / "doors.yaml", characters="Smith").new_initial_state()
    state.apply_action(state.string_to_action("turn_card"))
    value, action = minimax.expectiminimax(state, 9, None, 0)
    assert (value, state.action_to_string(action)) == (pytest.approx(1 - 0.5**2), "option_2")


@pytest.mark.parametrize(("pack", "characters"), [("one_blow", ["Smith"]), ("larder", ["Smith"])])
def test_the_states_that_it_lists_give_the_reference_answer(pack, characters):
    # Its own exact algorithms recurse through chance without end, since a round of a fight can change nothing.
    game = load_game(REFERENCE / f"{pack}.yaml", characters=characters)
    states = get_all_states.get_all_states(game, include_chance_states=True, to_string=str)
    children = {key: [str(state.child(move)) for move in state.legal_actions()] for key, state in states.items()}
    values = {key: state.returns()[0] for key, state in states.items()}
    odds = {key: [p for _, p in state.chance_outcomes()] for key, state in states.items() if state.is_chance_node()}
    for _ in range(40):
        for key in filter(children.get, reversed(states)):
            after = [values[child] for child in children[key]]
            values[key] = np.dot(odds[key], after) if key in odds else max(after)
    answer = next(row for row in ANSWERS if (row["pack"], row["characters"]) == (pack, characters))
    assert values[str(game.new_initial_state())] == pytest.approx(answer["win_probability"], abs=1e-8)


@pytest.mark.slow
def test_its_tree_search_plays_far_better_than_chance():
    game, generator = load_game("guardroom"), np.random.RandomState(0)
    searcher = mcts.MCTSBot(game, 1, 40, mcts.RandomRolloutEvaluator(1, generator), random_state=generator)

    def wins(*bots):
        return sum(evaluate_bots.evaluate_bots(game.new_initial_state(), bots, generator)[0] for _ in range(60))

    assert wins(searcher, searcher) > 1.5 * wins(UniformRandomBot(0, generator), UniformRandomBot(1, generator))


def test_the_party_is_dealt_by_chance_and_then_it_is_the_envs_game():
    state = load_game(players=2, health=5, chapters=3).new_initial_state()
    for name, left in (("Tailor", 6), ("Abbot", 5)):
        assert [chance for _, chance in state.chance_outcomes()] == [1 / left] * left
        assert not any(state.observation_tensor(0))
        state.apply_action(state.string_to_action(f"deal {name}"))
    env = dark_castle_v1.env(characters=["Tailor", "Abbot"], health=5, chapters=3)
    env.reset(seed=0)
    assert state.position == env.position()
    assert [state.action_to_string(action) for action in state.legal_actions()] == ["pass", "turn_card"]
    for seat, agent in enumerate(env.agents):
        assert state.observation_tensor(seat) == env.observe(agent)["observation"].tolist()


def test_a_game_and_a_state_survive_any_path_and_every_way_of_copying(tmp_path):
    path = tmp_path / "doors (a=1, 100%25).yaml"
    path.write_text(DOORS, encoding="utf-8")
    game = load_game(path, characters="Smith, Abbot")
    state = game.new_initial_state().child(1)
    text = pyspiel.serialize_game_and_state(game, state)
    assert len(text) < 1000
    others = [pickle.loads(pickle.dumps(game)), copy.deepcopy(game), pyspiel.load_game(str(game))]
    twins = [state.clone(), pickle.loads(pickle.dumps(state)), pyspiel.deserialize_game_and_state(text)[1]]
    for twin in (*twins, *(other.new_initial_state().child(1) for other in others)):
        assert (twin.position, twin.history()) == (state.position, [1])
        twin.apply_action(twin.legal_actions()[0])
        assert twin.position != state.position


def test_openspiels_own_loader_takes_the_parameters():
    assert pyspiel.load_game("dark_castle(players=3,chapters=0)").num_players() == 3
    game = pyspiel.load_game("dark_castle", {"characters": "Smith,Abbot"})
    assert pyspiel.load_game(str(game)).new_initial_state().position == game.new_initial_state().position


def test_mistakes_are_named():
    with pytest.raises(CastleError, match="unknown character"):
        load_game(characters=["Smyth"])
    with pytest.raises(CastleError, match="health must be"):
        load_game(health=0)
    with pytest.raises(IllegalActionError, match="no character that can be dealt"):
        load_game().new_initial_state().child(0).apply_action(0)
    with pytest.raises(IllegalActionError, match="legal actions"):
        load_game("guardroom").new_initial_state().apply_action(11)


def test_without_openspiel_the_import_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    monkeypatch.delitem(sys.modules, "castle_env.openspiel")
    with pytest.raises(ImportError, match=r"pip install 'dark-castle-env\[openspiel\]'"):
        importlib.import_module("castle_env.openspiel")


@pytest.mark.parametrize(("player", "number"), [(0, -1), (0, 37), (2, 0), (-1, -1), (-1, 6)])
def test_a_number_that_is_no_move_has_no_name(player, number):
    game = load_game("guardroom")
    for owner in (game, game.new_initial_state()):
        assert owner.action_to_string(0, 1) == "turn_card"
        with pytest.raises(CastleError, match="must be a whole number from 0"):
            owner.action_to_string(player, number)


@pytest.mark.parametrize("arguments", [{"health": {2: 5}}, {"players": [2, 3]}, {"players": [2]}])
def test_what_varies_with_the_party_is_refused(arguments):
    with pytest.raises(CastleError, match="must be one number here"):
        load_game(**arguments)


def test_chance_first_draws_one_pack_of_a_pool():
    game = pickle.loads(pickle.dumps(load_game(["standard", "generated-small:0-1"])))
    pyspiel.random_sim_test(game, num_sims=3, serialize=True, verbose=False)
    start = game.new_initial_state()
    assert start.chance_outcomes() == [(0, 0.5), (1, 0.25), (2, 0.25)]
    assert start.action_to_string(2) == "draw generated-small:1"
    assert start.child(2).position == load_game("generated-small:1").new_initial_state().position
    assert start.child(0).chance_outcomes() == [(character, 1 / 6) for character in range(6)]
    with pytest.raises(IllegalActionError, match="3 is no pack of the pool"):
        start.child(3)


def test_shimmy_keeps_the_pack_in_the_form_that_the_manual_shows():
    from shimmy.openspiel_compatibility import OpenSpielCompatibilityV0

    game = load_game("guardroom", health=3)
    env = OpenSpielCompatibilityV0(game_name="dark_castle", config=game.get_parameters())
    env.reset(seed=0)
    assert env.game_state.position == game.new_initial_state().position
