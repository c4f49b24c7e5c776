"""Trained runs in a benchmark: the game that they play, which of them share a row, and how a row is marked."""

import json
import shutil

import pytest

import castle_agents
from castle_agents.benchmark.evaluate import win_rate
from castle_agents.benchmark.tables import written_as
from castle_agents.teams import partners
from castle_env import CastleError

pytestmark = pytest.mark.usefixtures("no_curves")
TINY = {
    "steps": 64,
    "threads": 1,
    "game": {"num_players": 3, "chapters": 2},
    "network": {"policy": [4], "value": [4]},
    "ppo": {"num_envs": 4, "rollout_steps": 8, "batch_size": 32, "epochs": 1, "optimizer": "adam"},
    "evaluation": {"episodes": 2, "judge": "none"},
}
PRIVATE = {"version": "private", "pack": "tap_code", "signals": 3}


class Stop:
    def on_update(self, steps, figures):
        return False


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Trains a run once for all tests."""
    root = tmp_path_factory.mktemp("trained")

    def run(name, callbacks=(), **changes):
        if not (root / name).exists():
            castle_agents.train(TINY | changes, root / name, callbacks=callbacks)
        return root / name

    return run


def test_a_run_is_measured_on_its_own_game_and_the_command_says_which(trained, castle, capsys):
    run = trained("a")
    capsys.readouterr()
    status, out, err = castle(run, "heuristic", "--episodes", 2, "--json")
    report = json.loads(out)
    assert (status, report["env"], report["players"], report["chapters"]) == (0, "dark_castle_v1", [3], 2)
    assert err == "Game: dark_castle_v1, pack Standard, 3 prisoners, 2 chapters, no signals.\n"
    loaded = castle_agents.load(trained("a"))
    assert castle_agents.evaluate("random", baseline=loaded, episodes=2).report["players"] == [3]
    assert win_rate(trained("a"), episodes=50) == win_rate(trained("a"), episodes=50, num_players=3, chapters=2)


def test_a_team_is_proved_on_its_task_with_the_symbols_that_it_trained_with(trained, command):
    run = trained("team", game=PRIVATE, teammates={"policies": ["random"]})
    status, out, err = command("prove", run, "--json")
    (proof,) = json.loads(out)["proofs"]
    assert (status, proof["pack"], proof["signals"]) == (0, "tap_code", 3)
    assert err.startswith("Game: dark_castle_private_v0, pack Tap code, ")
    assert castle_agents.prove(run, signals=2).signals == 2


def test_runs_of_different_games_are_asked_about(trained, command):
    team = trained("team", game=PRIVATE, teammates={"policies": ["random"]})
    status, _, err = command("benchmark", trained("a"), team)
    assert status == 2 and err.endswith("say which game is meant with --env\n")
    frail = trained("frail", game=PRIVATE | {"health": 3}, teammates={"policies": ["random"]})
    with pytest.raises(CastleError, match=r"health: .*; prove each by itself"):
        castle_agents.prove([team, frail])


def test_a_row_pools_only_finished_seeds_of_one_config(trained, castle, tmp_path):
    def rows(**runs):
        for name, run in runs.items():
            shutil.copytree(run, tmp_path / name)
        _, out, err = castle(f"x={tmp_path}", "--episodes", 2, "--baseline", "x", "--json")
        return {policy["name"]: len(policy["runs"]) for policy in json.loads(out)["policies"]}, err

    found, said = rows(a=trained("a"), b=trained("b", seed=1, checkpoint_seconds=5))
    assert found == {"x": 2} and "note" not in said
    found, said = rows(c=trained("stopped", [Stop()], seed=2))
    assert found == {"x": 2, "x/c": 1} and "x/c is unfinished, at step 32 of 64" in said
    other = {"ppo": TINY["ppo"] | {"clip": 0.1}}
    found, said = rows(d=trained("a"), e=trained("e", seed=3, **other))
    assert found == {"x": 2, "x/c": 1, "x/d": 1, "x/e": 1} and "differ in ppo.clip" in said
    assert rows(f=trained("f", seed=4, **other))[0] == {
        "x/a and its seeds": 2,
        "x/c": 1,
        "x/d": 1,
        "x/e and its seeds": 2,
    }


def test_a_run_that_met_the_held_out_cards_is_marked_in_every_format(trained, tmp_path):
    runs = {
        "clean": trained("a"),
        "trained": trained("on-unseen", game=TINY["game"] | {"pack": "unseen"}),
        "tuned": trained("tuned", evaluation=TINY["evaluation"] | {"pack": "unseen"}),
    }
    report = castle_agents.evaluate(runs, pack="unseen", episodes=2).report
    assert [row["leaks"] for row in report["policies"]] == [[], ["trained on unseen"], ["weights chosen on this pack"]]
    for style in ("text", "markdown", "latex", "html", "csv"):
        assert "trained on unseen" in written_as(style, report)
    elsewhere = castle_agents.evaluate(runs, pack="standard", episodes=2).report
    assert not any(row["leaks"] for row in elsewhere["policies"])


def test_a_run_that_trained_on_a_pool_plays_its_evaluations_packs_and_is_marked_on_its_own(trained, tmp_path):
    game = TINY["game"] | {"pack": ["standard", "generated:0-1"]}
    run = trained("pool", game=game, evaluation=TINY["evaluation"] | {"pack": "generated:2-3"})
    copied = shutil.copy(run / "best.safetensors", tmp_path)

    def found(policy, **options):
        report = castle_agents.evaluate([policy], episodes=2, **options).report
        return report["pack"], report["players"], report["policies"][0]["leaks"]

    assert found(run) == ("generated:2-3", [3], ["weights chosen on these packs"])
    assert found(copied) == ("standard + generated:0-1", [3], ["trained on 3 of these 3 packs"])
    assert found(run, pack=["generated:1", "generated:4"])[2] == ["trained on 1 of these 2 packs"]
    assert found(run, pack="generated:1")[2] == ["trained on this pack"]
    assert found(run, pack="generated:4-5")[2] == []


def test_a_run_is_marked_with_each_way_in_which_it_departs_from_a_task(trained):
    (row,) = castle_agents.evaluate(trained("stopped", [Stop()], seed=2), task="open-2", episodes=2).report["policies"]
    assert {"a budget of 64 steps", "another game", "stopped at step 32"} < set(row["departures"])
    assert row["shortfall"] == "1 of 5 seeds"


def test_weights_that_are_copied_out_of_a_run_or_edited_keep_its_game_and_marks(trained, command, tmp_path):
    run = trained("on-unseen", game=TINY["game"] | {"pack": "unseen"})
    copied = shutil.copy(run / "best.safetensors", tmp_path / "copied.safetensors")
    for weights in (copied, castle_agents.read_weights(run).save(tmp_path / "edited.safetensors")):
        report = castle_agents.evaluate([weights], episodes=2).report
        assert (report["pack"], report["players"], report["chapters"]) == ("unseen", [3], 2)
        assert report["policies"][0]["leaks"] == ["trained on unseen"]
    team = trained("team", game=PRIVATE, teammates={"policies": ["random"]})
    (proof,) = json.loads(command("prove", shutil.copy(team / "best.safetensors", tmp_path), "--json")[1])["proofs"]
    assert (proof["pack"], proof["signals"]) == ("tap_code", 3)


@pytest.mark.filterwarnings("ignore:these teammates")
def test_so_is_one_that_met_the_test_partners(trained, monkeypatch):
    game = {"version": "private", "chapters": 1}
    runs = {name: trained(name, game=game, teammates={"policies": [name]}) for name in ("pretrained", "random")}
    beside = {name: [run, "partners/taught-4"] for name, run in runs.items()}
    rows = castle_agents.evaluate(beside | {"alone": runs["pretrained"]}, episodes=1).report["policies"]
    assert [row["leaks"] for row in rows] == [["trained beside test partners"], [], []]
    monkeypatch.setattr(partners, "partners_in", lambda _: [partners.suite()["recurrent-mappo"]])
    rows = castle_agents.evaluate(runs, partners="test", episodes=1, regret=False).report["policies"]
    assert [row["leaks"] for row in rows] == [["trained beside test partners"], []]
