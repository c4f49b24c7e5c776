import csv
import io
import json
from pathlib import Path

import pytest
from PIL import Image

from castle_agents.balance.plot import plot_of
from castle_agents.balance.report import balance_report
from castle_env.packs.loading import load_pack

ROOT = Path(__file__).parents[2]
DRAFT, FINISHED = (ROOT / "examples" / "packs" / f"bell_tower{end}.yaml" for end in ("_draft", ""))
ODD_NAMES = r"""
format: 1
name: '$\frac{$'
castle: {chapters: 1, health: 5, party: ["@Ann"]}
characters: [{name: "@Ann", die: [might, might, cunning, cunning, wisdom, double wisdom]}]
items: [{name: "+[bold]egg", effect: heal}]
chapters:
  - {name: "=1+1", steps: [{choice: [{label: "-stay"}, {label: '$\bad{$', steps: [{damage: {amount: 9}}]}]}]}
  - {name: "Clear\e[2J"}
bosses: [{name: Boss}]
"""


@pytest.fixture
def balance(command):
    return lambda *words: command("balance", *words, *([] if "--games" in words else ["--games", 5000]))


def test_names_stay_text_in_tables_csv_and_plot(balance, tmp_path):
    (pack := tmp_path / "odd.yaml").write_text(ODD_NAMES, "utf-8")
    status, text, _ = balance(pack, "--out", tmp_path / "out")
    assert status == 0
    assert "+[bold]egg" in text and r"Clear\x1b[2J" in text and "\x1b" not in text
    rows = list(csv.DictReader(io.StringIO((tmp_path / "out" / "results.csv").read_text("utf-8"))))
    assert {"'@Ann", "'=1+1", "'+[bold]egg", "'-stay"} <= {row[key] for row in rows for key in ("name", "option")}
    assert any(row["value"].startswith("-") and float(row["value"]) < 0 for row in rows)
    with Image.open(tmp_path / "out" / "results-balance.png") as picture:
        assert picture.width > picture.height > 200
    figure = plot_of(json.loads((tmp_path / "out" / "results.json").read_text("utf-8")))
    bold = [tick.get_text() for axes in figure.axes for tick in axes.get_yticklabels() if tick.get_weight() == "bold"]
    assert bold == [r"=1+1: \$\bad{\$"]


def test_the_formats_agree_and_the_seed_decides_the_games(balance):
    first, again, other = (balance(DRAFT, "--json", "--players", 3, "--seed", seed)[1] for seed in (1, 1, 2))
    report = json.loads(first)
    assert first == again and report["chapters"] != json.loads(other)["chapters"]
    assert (report["format"], [row["players"] for row in report["sizes"]]) == (1, [3])
    rows = csv.DictReader(io.StringIO(balance(DRAFT, "--csv", "--players", 3, "--seed", 1)[1]))
    effects = [float(row["value"]) for row in rows if (row["section"], row["measure"]) == ("chapters", "effect")]
    assert effects == [row["effect"]["value"] for row in report["chapters"]]


def test_all_shows_the_rows_that_were_left_out(balance):
    short, whole = (balance(DRAFT, "--players", 2, *more)[1] for more in ([], ["--all"]))
    assert "--all shows 12 more rows." in short  # 11 of the 15 pairs, and the good option
    assert len(whole.splitlines()) == len(short.splitlines()) + 12 - 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["standart"], "standard"),
        ([DRAFT, "--games", 5], "games must be a whole number from 1000"),
        ([DRAFT, "--players", 5], "--players"),
        ([DRAFT, "--players", 3, "--characters", "Cook"], "size is 3, but characters names 1"),
        ([DRAFT, "--players", 2, "--players", 3], "--players"),
        ([DRAFT, "--seed", -1], "seed must be"),
        ([DRAFT, "--characters", "Cok"], "Cook"),
        ([DRAFT, "--json", "--csv"], "--json and --csv cannot both"),
    ],
)
def test_a_mistake_gets_one_message(balance, arguments, cause):
    status, text, message = balance(*arguments)
    assert (status, text) == (2, "") and cause in message


def test_earlier_results_are_kept(balance, tmp_path):
    (tmp_path / "results.json").write_text("mine", "utf-8")
    assert balance(DRAFT, "--out", tmp_path)[0] == 2
    assert (tmp_path / "results.json").read_text("utf-8") == "mine"


def test_the_worked_example_has_the_faults_that_its_page_mends():
    draft, finished = (balance_report(load_pack(pack), games=20_000) for pack in (DRAFT, FINISHED))
    assert (draft["chapters"][0]["name"], draft["items"][-1]["name"]) == ("The gargoyle", "Prayer card")
    assert (draft["options"][0]["label"], draft["options"][0]["verdict"]) == ("Take the ladders", "never worth taking")
    assert all(row["verdict"] == "worth taking" for row in finished["options"])
    assert all(row["effect"]["ci_low"] > 0 for row in finished["items"])
    assert all(0.4 < row["heuristic"]["value"] < 0.7 for row in finished["sizes"])


def test_each_stage_of_long_work_prints_to_a_pipe(balance, monkeypatch):
    monkeypatch.setattr("castle_agents.progress.SECONDS_BETWEEN_LINES", 0)
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    _, text, said = balance(DRAFT, "--json", "--players", 2)
    assert json.loads(text)["games"] == 5000
    assert {"Cards", "Random play", "Items", "Options"} <= {line.partition(":")[0] for line in said.splitlines()}
