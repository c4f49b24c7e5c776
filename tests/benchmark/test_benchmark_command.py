import csv
import errno
import io
import json
import pickle
import shlex
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import castle_agents
from castle_agents.benchmark.evaluate import win_rate
from castle_agents.reports.output import claimed
from castle_agents.reports.tables import Table
from castle_env import CastleError, dark_castle_v0
from castle_env.errors import IllegalActionError
from castle_env.games import Settings
from castle_env.recording import load_recording
from support.own_policies import First

ROOT = Path(__file__).parents[2]
OWN = "support.own_policies"
SHORT = ("--chapters", 3, "--health", 8, "--episodes", 100)


@pytest.fixture
def report(castle):
    def run(*arguments):
        status, out, err = castle(*arguments, "--json")
        assert status == 0, err
        return json.loads(out)

    return run


def test_json_has_the_promised_shape_and_a_paired_difference(report):
    found = report("random", "heuristic", *SHORT)
    random, heuristic = found["policies"]
    assert (found["format"], found["baseline"], random["name"]) == (1, "heuristic", "random")
    assert 0 <= random["ci_low"] < random["win_rate"] < random["ci_high"] <= 1
    assert random["difference"]["value"] == pytest.approx(random["win_rate"] - heuristic["win_rate"])
    assert heuristic["difference"] is None
    assert found == report("random", "heuristic", *SHORT)
    assert found["policies"] != report("random", "heuristic", *SHORT, "--seed", 1)["policies"]


def test_each_party_size_is_the_same_as_when_played_alone(report):
    [both] = report("random", "--players", "2,3", *SHORT)["policies"]
    [alone] = report("random", "--players", 3, *SHORT)["policies"]
    assert both["by_size"][1] == alone["by_size"][0]
    assert sum(party["episodes"] for party in both["by_party"]) == both["episodes"] == 200
    assert sum(party["win_rate"] * party["episodes"] for party in both["by_party"]) == pytest.approx(
        200 * both["win_rate"]
    )


def test_cross_play_holds_both_seat_orders(report):
    [cross] = report("random", "heuristic", "--cross-play", *SHORT)["cross_play"]
    teams = report("random", "random+heuristic", "heuristic+random", "heuristic", *SHORT)["policies"]
    assert [cell["win_rate"] for row in cross["matrix"] for cell in row] == [team["win_rate"] for team in teams]
    assert teams[1]["mean_steps"] != teams[2]["mean_steps"]


def test_a_folder_of_runs_is_one_row(report, runs):
    group, one, baseline = report(f"ppo={runs}", runs / "seed-1", "--baseline", "random", *SHORT)["policies"]
    rates = [run["win_rate"] for run in group["runs"]]
    assert [run["name"] for run in group["runs"]] == ["ppo/seed-0", "ppo/seed-1", "ppo/seed-2"]
    assert rates[1] == one["win_rate"]
    assert group["ci_low"] < group["win_rate"] == pytest.approx(np.mean(rates))
    assert group["difference"]["value"] == pytest.approx(np.mean(rates) - baseline["win_rate"])
    assert group["runs"][2]["curve"]["win_rate"] == [0.1, 0.5]


def test_runs_that_never_win_still_get_an_interval(report, runs):
    _, group = report("random", runs, "--health", 1, "--episodes", 10)["policies"]
    assert group["win_rate"] == 0 < group["ci_high"]
    assert group["difference"]["ci_low"] < 0 < group["difference"]["ci_high"]


def test_the_example_is_short_and_beats_random(report, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert len((ROOT / "examples" / "own_policy.py").read_text("utf-8").splitlines()) < 30
    _, own = report("random", "examples.own_policy:Cautious", "--episodes", 300)["policies"]
    assert own["difference"]["value"] > 0


def test_what_a_policy_prints_stays_out_of_the_results(castle):
    _, out, err = castle(f"{OWN}:Chatty", *SHORT, "--json")
    assert json.loads(out)["policies"][0]["name"] == f"{OWN}:Chatty"
    assert "thinking" in err


@pytest.mark.parametrize("name", ["RaisesAtRest", "AlwaysPasses", "Exits"])
def test_a_faulty_policy_stops_the_benchmark_by_name_seed_and_step(castle, name):
    status, out, err = castle("random", f"heuristic+{OWN}:{name}", *SHORT, "--seed", 41)
    assert (status, out, err.count("\n")) == (2, "", 2) and err.startswith("Game: dark_castle_v1, pack Standard, ")
    assert f"policy {OWN}:{name}, at step " in err
    assert "seed 41" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("random random", "named twice"),
        ("random --episodes 0", "episodes must be"),
        ("random --seed -1", "seed must be"),
        ("random --players 5", "from 1 to 4"),
        ("random --players two", "--players: 'two'"),
        ("random --players 3 --characters Smith,Abbot", "characters names 2"),
        ("random --pack nowhere", "no such file"),
        ("random --json --csv", "cannot both"),
        ("random --details --csv", "--details adds tables"),
        ("random --baseline heuristc", "did you mean 'heuristic'"),
        ("random+random+random", "fills 3 seats"),
        ("random+", "there is no policy"),
        ("random --cross-play", "at least two policies"),
        ("random random+heuristic --cross-play", "name each policy alone"),
        ("optimal", "too large to solve"),
        ("random --judge solver", "too large to solve"),
        ("random --judge oracle", "judge must be one of 'solver', 'expert'"),
        ("expert:0", "the budget must be"),
        ("random --threads 0", "threads must be"),
        ("random --plots pdf", "needs --out"),
        ("random --plots jpg --out unmade", "--plots must be one of"),
        ("random --keep 2", "need --record"),
        ("random --record unmade --keep 0", "--keep must be"),
        ("random --record unmade --only-worse", "needs a second policy"),
    ],
)
def test_a_mistake_gets_one_message(castle, arguments, message):
    status, out, err = castle(*arguments.split())
    assert (status, out) == (2, "")
    assert message in err


def test_out_writes_every_format_keeps_names_as_text_and_overwrites_nothing(castle, runs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "=1+[red]$_^$<b>"
    shutil.copytree(runs / "seed-0", "run")
    Path("run").rename(name)
    arguments = name, "_\x1b[2J=random", "--pack", "guardroom", "--episodes", 20, "--cross-play", "--out", "out"
    status, out, _ = castle(*arguments, "--details")
    assert status == 0
    assert name in out
    assert "\x1b" not in out
    with Path("out/results.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["policy"] for row in rows[::2]] == [f"'{name}"] * 2
    assert float(rows[0]["win_rate"]) == json.loads(Path("out/results.json").read_bytes())["policies"][0]["win_rate"]
    assert "<b>" not in Path("out/results.md").read_text("utf-8")
    for plot in ("win-rates", "differences", "survival", "cross-play", "learning-curves", "regret"):
        with Image.open(f"out/results-{plot}.png") as picture:
            assert np.ptp(picture) > 200
    status, _, err = castle(*arguments)
    assert (status, "already holds results.json" in err) == (2, True)


@pytest.mark.parametrize("name", ["=SUM(A1)", "+1", "-x", "@home", " =x"])
def test_csv_keeps_names_as_text_and_numbers_as_numbers(name):
    assert list(csv.reader(Table("", [name, "gain"], [[name, -0.5]]).csv().splitlines())) == [
        [f"'{name}", "gain"],
        [f"'{name}", "-0.5"],
    ]


def test_a_legend_keeps_a_name_as_text_and_stays_out_of_data_and_papers():
    table = Table("", ["over <i>\x1b"], [[1]], legend={"over <i>\x1b": "a gain."})
    assert table.text().endswith("  over <i>\\x1b: a gain.\n")
    assert all("a gain." in text and "<i>" not in text for text in (table.markdown(), table.html()))
    assert "a gain." not in table.csv() + table.latex()


def test_markdown_keeps_a_name_in_its_cell():
    assert Table("", ["Name"], [["a|[b](c)\n<i>"]]).markdown().splitlines()[2] == r"| a\|\[b\](c)\\n&lt;i&gt; |"


def test_record_keeps_the_first_wins_and_losses_with_what_the_policy_thought(castle, runs, tmp_path):
    arguments = (
        f"net={runs / 'seed-0'}",
        f"own={OWN}:Remembers",
        "--pack",
        "guardroom",
        "--episodes",
        200,
        "--record",
        tmp_path,
    )
    assert castle(*arguments)[0] == 0
    for name in ("net", "own"):
        kept = [load_recording(path) for path in tmp_path.glob(f"{name}-*")]
        assert sorted(recording.outcome for recording in kept) == ["lost"] * 3 + ["won"] * 3
        assert {0, 1, 2} <= {recording.game.episode for recording in kept}
        assert all(list(recording.replay())[-1].terminated for recording in kept)
    for step in load_recording(next(tmp_path.glob("net-2p-win-*"))).steps:
        assert step.probabilities[step.action] == max(step.probabilities.values())
        assert step.value is not None
    castle(*arguments)
    assert len(list(tmp_path.iterdir())) == 24


def test_record_keeps_games_that_were_cut_short(castle, tmp_path, monkeypatch):
    monkeypatch.setitem(Settings.__init__.__kwdefaults__, "max_steps", 4)
    status, out, _ = castle("random", "--episodes", 10, "--record", tmp_path, "--keep", 2)
    assert (status, "Cut short" in out) == (0, True)
    kept = {path.name: load_recording(path) for path in tmp_path.iterdir()}
    assert sorted(kept) == ["random-2p-cut-short-0.json", "random-2p-cut-short-1.json"]
    assert {(recording.outcome, len(recording.steps)) for recording in kept.values()} == {("truncated", 4)}


def test_a_policy_may_answer_in_tensors_with_gradients(castle, tmp_path):
    assert castle(f"{OWN}:Learning", *SHORT, "--record", tmp_path, "--keep", 1)[0] == 0
    for step in load_recording(next(tmp_path.iterdir())).steps:
        assert (step.value, sum(step.probabilities.values())) == pytest.approx((0.25, 1), abs=1e-3)


def test_only_worse_keeps_both_sides_of_games_that_out_lists(castle, tmp_path):
    files = "--record", tmp_path / "kept", "--out", tmp_path / "out"
    assert castle("random", "heuristic", *SHORT, *files, "--only-worse")[0] == 0
    with (tmp_path / "out" / "results-games.csv").open(encoding="utf-8") as file:
        games = {(row["policy"], int(row["episode"])): row for row in csv.DictReader(file)}
    worse = [n for n in range(100) if (games["heuristic", n]["won"], games["random", n]["won"]) == ("1", "0")][:3]
    names = {f"{side}-{n}.json" for n in worse for side in ("heuristic-2p-win", "random-2p-loss")}
    assert {path.name for path in (tmp_path / "kept").iterdir()} == names
    assert len(names) == 6
    row, env = games["heuristic", worse[0]], dark_castle_v0.env(chapters=3, health=8, strict=True)
    env.reset(seed=int(row["seed"]), options={"index": int(row["index"]), "episode": int(row["episode"])})
    for action in row["actions"].split():
        env.step(int(action))
    assert env.infos["player_0"]["is_success"]


@pytest.mark.parametrize("which", [(), ("--only-worse",)])
def test_recording_ends_by_pointing_to_a_loss_of_the_last_policy(castle, tmp_path, which):
    errors = castle("heuristic", "first=random", "last=random", *SHORT, "--record", tmp_path / "my games", *which)[2]
    path = Path(shlex.split(errors.splitlines()[-1].partition("castle replay ")[2])[0])
    assert path.name.startswith("last-2p-loss-")
    assert path.exists()


@pytest.mark.parametrize("more", [("random",), ("--baseline", "mine")])
def test_recording_points_to_the_users_own_policy_wherever_it_stands(castle, tmp_path, more):
    errors = castle(f"mine={OWN}:First", "heuristic", *more, *SHORT, "--record", tmp_path, "--keep", 1)[2]
    assert "mine-2p-loss-" in errors.splitlines()[-1]


def test_it_says_so_when_no_game_was_worse(castle, tmp_path):
    errors = castle("heuristic", "same=heuristic", *SHORT, "--record", tmp_path, "--only-worse")[2]
    assert "No game was recorded" in errors


def test_a_failure_of_stdout_does_not_cost_the_files(castle, tmp_path, monkeypatch):
    class Full(io.StringIO):
        def write(self, text):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("sys.stdout", Full())
    status, _, err = castle("random", *SHORT, "--record", tmp_path, "--keep", 1)
    assert (status, "stdout cannot be written" in err) == (2, True)
    assert len(list(tmp_path.iterdir())) == 2


def test_a_report_that_fails_leaves_nothing_and_does_not_block_the_next(castle, tmp_path, on_call):
    arguments = "random", "--episodes", 5, "--chapters", 1, "--out", tmp_path / "out"
    on_call(Path, "rename", 3, OSError(errno.ENOSPC, "No space left on device"))
    status, out, err = castle(*arguments)
    assert (status, "Win rate" in out, "No space left" in err) == (2, True, True)
    assert not (tmp_path / "out").exists()
    assert castle(*arguments)[0] == 0
    assert {path.name.startswith("results") for path in (tmp_path / "out").iterdir()} == {True}


def test_the_folder_is_claimed_before_the_first_game(castle, tmp_path):
    (tmp_path / "notes.txt").touch()
    with claimed(tmp_path):
        status, out, err = castle("random", "--out", tmp_path)
    assert (status, out, err.count("\n")) == (2, "", 1) and "another command is about to write" in err
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_policy_that_cannot_explain_itself_does_not_cost_the_report(tmp_path, capsys):
    class Mute(First):
        def explain(self, observations, masks):
            raise RuntimeError("no comment")

    page = castle_agents.evaluate(Mute(), pack="guardroom", episodes=20).save(tmp_path)
    assert "Where Mute goes wrong" in page.read_text("utf-8") and "no comment" in capsys.readouterr().err


def test_a_users_torch_keeps_to_the_threads_that_it_is_given():
    import torch

    class Noting(First):
        def act(self, observations, masks):
            seen.add(torch.get_num_threads())
            return super().act(observations, masks)

    seen = set()
    own = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        castle_agents.evaluate(Noting(), episodes=2, chapters=1, threads=1)
        assert (seen, torch.get_num_threads()) == ({1}, 3)
    finally:
        torch.set_num_threads(own)


@pytest.mark.parametrize(
    ("policies", "options"),
    [("random", {"cross_play": True}), ("random", {"partners": "test", "players": 2}), (["random", "random"], {})],
)
def test_advice_in_python_names_no_flag(policies, options):
    with pytest.raises(CastleError) as raised:
        castle_agents.evaluate(policies, **options)
    assert "--" not in str(raised.value) and "LABEL" not in str(raised.value)


def test_no_seat_is_dropped():
    for measure in (win_rate, partial(castle_agents.prove, pack="guardroom")):
        with pytest.raises(CastleError, match="fills 3 seats, but the party has 2"):
            measure(["random"] * 3)


def test_a_label_names_each_team_of_a_set(report):
    rows = report("mine=partners/train", "--episodes", 1, "--chapters", 0)["policies"]
    assert rows[0]["name"] == "mine/partners/scripted"


def test_an_error_that_holds_results_keeps_its_kind_and_survives_pickling():
    with pytest.raises(IllegalActionError) as raised:
        castle_agents.evaluate(["random", f"{OWN}:AlwaysPasses"], episodes=20)
    assert list(raised.value.results.games) == ["random"]
    copy = pickle.loads(pickle.dumps(raised.value))
    assert isinstance(copy, IllegalActionError) and str(copy) == str(raised.value)
