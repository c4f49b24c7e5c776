"""The scripted team, and the benchmark, recordings, replay and play on the private game."""

import io
import json

import numpy as np
import pytest

import castle_agents
from castle_agents.planning.judges import find_judge
from castle_agents.replay.review import judged, review
from castle_env import CastleError, dark_castle_v0
from castle_env import dark_castle_private_v0 as private
from castle_env.recording import load_recording, record
from support.private import Party, random_actions


def won(policy, **game):
    (games,) = castle_agents.evaluate([policy], env="private", **{"episodes": 1200, **game}).games.values()
    return games["won"]


def test_signals_help_the_scripted_team_and_a_stranger_code_undoes_that():
    talking, silent = won("heuristic").mean(), won("heuristic", signals=0).mean()
    assert talking > silent + 0.02 > 0.2
    assert won("heuristic+heuristic:4321+heuristic:4321").mean() < silent


def test_a_team_that_shares_any_code_plays_the_same_games():
    assert np.array_equal(won("heuristic", episodes=100), won("heuristic:3142", episodes=100))


def test_the_pretrained_team_wins_as_the_manual_says():
    assert won("pretrained", episodes=600).mean() > 0.3


@pytest.mark.parametrize("name", ["heuristic", "pretrained", "random"])
def test_a_built_in_policy_plays_whichever_game_it_is_shown(name):
    policy = castle_agents.load(name)
    for game in (private, dark_castle_v0):
        env = game.env(strict=True, chapters=1)
        env.reset(seed=0)
        for _ in env.agent_iter():
            seen, _, terminated, _, _ = env.last()
            env.step(None if terminated else policy.act(seen["observation"], seen["action_mask"]))
        assert env.position().is_over


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("heuristic:1224 --env private", "a code names each signal once"),
        ("heuristic:21 --env private", "its code has 2 signals, and this game has 4"),
        ("heuristic:21 --env open", "is for the private game"),
        ("random --signals 4", "signals belong to the private game"),
        ("random --env secret", "env must be one of 'open', 'private'"),
        ("tests/released/e23b3ec/finished --env private", "is for the open game, and this is the private one"),
    ],
)
def test_a_benchmarks_slip_is_named(command, arguments, cause):
    status, _, error = command("benchmark", *arguments.split(), "--episodes", 2)
    assert status == 2 and cause in error


def test_the_gap_to_the_ceiling_is_what_the_luck_adjusted_rate_lacks(command, tmp_path):
    arguments = "benchmark", "heuristic", "--env", "private", "--signals", 2, "--pack", "guardroom", "--episodes", 200
    _, text, _ = command(*arguments, "--out", tmp_path)
    assert "private with 2 signals" in text and "Gap to the open game's ceiling, exact" in text
    report = json.loads((tmp_path / "results.json").read_text())
    (policy,) = report["policies"]
    assert (report["env"], report["signals"]) == (private.ENV_NAME, 2)
    assert policy["ceiling"] - policy["regret"]["value"] == pytest.approx(policy["luck_adjusted"]["win_rate"])
    assert policy["regret"]["value"] > 0.005


@pytest.mark.parametrize("game", [private, dark_castle_v0])
def test_every_form_records_the_same_game(game, tmp_path):
    settings, generator = {"chapters": 2, "num_players": 3}, np.random.default_rng(0)
    batched, parallel = record(game.vector_env(1, **settings), tmp_path), record(game.parallel_env(**settings))
    (views, _), _ = batched.reset(seed=3), parallel.reset(seed=3)
    while parallel.agents:
        actions, masks = random_actions(views["action_mask"], generator), views["action_mask"]
        for env in (batched, parallel):
            env.note(masks / masks.sum(axis=2, keepdims=True), [[0, 1, 2]])
        parallel.step(dict(zip(parallel.agents, actions[0], strict=True)))
        views, *_ = batched.step(actions)
    recording = load_recording(*batched.saved)
    assert recording == parallel.recording()
    assert all(step.value == step.position.seat for step in recording.steps)
    for step in (1, 2, 7):
        assert np.array_equal(recording.restore(step).state(), recording.restore(step, "parallel").state())
    aec = record(game.env(**settings))
    aec.reset(seed=3)
    for step in recording.steps:
        aec.step(game.ACTIONS.index(step.action))
    assert aec.recording().end == recording.end


def test_a_replays_ledger_adds_up_and_blames_only_answers_that_were_given(command, tmp_path):
    results, mistakes = castle_agents.evaluate("random", env="private", pack="guardroom", episodes=8), 0
    for row in range(8):
        plain = review(results.recording("random", row))
        moments = judged(plain, find_judge(plain.games.settings)).moments
        assert moments[0].chance + sum(each.luck - each.regret for each in moments) == pytest.approx(moments[-1].chance)
        for moment in (each for each in moments if each.is_mistake):
            assert moment.cost == pytest.approx(max(moment.win_after.values()) - moment.win_after[moment.taken.name])
            mistakes += 1
    assert mistakes
    path = results.recording("random", 0).save(tmp_path / "game.json")
    status, text, _ = command("replay", path, "--print")
    assert status == 0 and "It sees every hand" in text and "* Signals: Smith" in text
    assert command("replay", path, "--html", tmp_path / "page.html")[0] == 0


def test_a_seats_view_names_only_its_own_items():
    party = Party("draw: 2, damage: {who: chosen, amount: 2}", items=["armour 1", "mend 1"], render_mode="ansi")
    party.alone(0, "turn_card").alone(0, "give_offered_to_1").alone(0, "give_offered_to_2")
    whole, second = party.env.render(), party.env.render("player_1")
    assert "Smith gives armour 1 to Abbot" in whole and "Smith gives an item to Abbot" in second
    assert "holds mend 1" in second and "armour" not in second and second.count("hidden") == 2
    party.env.render_mode = "rgb_array"
    assert (party.env.render() != party.env.render("player_1")).any()
    with pytest.raises(CastleError, match="there is no agent 'player_3'"):
        party.env.render("player_3")


def test_play_shows_a_person_only_their_own_side(command, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO("h\n" + "1\n" * 300))
    status, text, _ = command("play", "--env", "private", "--pack", "guardroom", "--seed", 2, "--judge", "none")
    assert status == 0 and "Hint from heuristic" in text and "Smith rolls" in text and "hidden" in text
    assert "Tailor rolls" not in text and "Tailor loses" not in text
    status, _, error = command("play", "human", "human", "--env", "private")
    assert status == 2 and "seats one human" in error
