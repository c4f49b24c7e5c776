"""Where an agent goes wrong: the ranked mistakes, the table of decisions, and the page that links to their replays."""

import json
import re
from urllib.parse import unquote

import numpy as np
import pytest

import castle_agents
from castle_agents.benchmark import mistakes, plots
from castle_agents.benchmark.decision_words import words_for
from castle_agents.evaluation.decisions import gists_of
from castle_agents.policies.random_policy import RandomPolicy
from castle_agents.reports.tables import Table
from castle_env import CastleError, dark_castle_v0
from castle_env.games import Batch, Settings
from castle_env.packs.loading import pack_from_data
from castle_env.recording import load_recording
from castle_env.turns import OPEN, PRIVATE
from support.own_policies import First


def hurt(amount):
    return [{"damage": {"who": "all", "amount": amount}}]


@pytest.fixture(scope="module")
def planted():
    """Half the castles hold a pit, where the first option loses a game that the second wins."""
    options = [{"label": "Jump <in>", "steps": hurt(9)}, {"label": "Walk round", "steps": hurt(1)}]
    chapters = [{"name": "The $pit", "steps": [{"choice": options}]}, {"name": "Hall", "steps": hurt(1)}]
    data = {"format": 1, "name": "x", "castle": {"chapters": 1, "health": 5}, "chapters": chapters}
    pack = pack_from_data(data | {"bosses": [{"name": "Gate", "steps": hurt(1)}]}, "test")
    return castle_agents.evaluate(
        {"rash": First(), "best": "optimal"}, pack=pack, characters="Smith,Abbot", episodes=200
    )


def test_a_planted_mistake_is_found_named_and_priced(planted):
    rash, best = planted.report["policies"]
    lost = 1 - rash["win_rate"]
    [habit], [card], [kind] = rash["mistakes"].values()
    assert (habit["played"], habit["better"]) == ('picks "Jump <in>" on The $pit', 'picks "Walk round" on The $pit')
    assert (card["card"], kind["decision"]) == ("The $pit", "choose")
    for line in (habit, card, kind):
        assert (line["value"], line["per_game"]) == pytest.approx((lost, lost))
        assert line["ci_high"] - line["ci_low"] == pytest.approx(2 * 1.96 * np.sqrt(lost * (1 - lost) / 199), rel=1e-3)
    example = habit["example"]
    position = planted.recording("rash", example["game"]).restore(example["step"]).unwrapped.position()
    assert (position.card, position.decision, example["cost"]) == ("The $pit", "choose", 1)
    assert not any(best["mistakes"].values())
    assert "Where rash goes wrong" in str(planted) and "Where best" not in str(planted)


def test_results_show_as_tables_in_a_notebook_and_as_latex_with_names_kept_as_text(planted):
    assert planted._repr_html_().count("<table") == 4
    assert "Jump &lt;in&gt;" in planted._repr_html_() and "<in>" not in planted._repr_html_()
    assert r"Jump \textless{}in\textgreater{}" in planted.latex() and r"The \$pit" in planted.latex()
    row = Table("", ["a"], [[r"[\input{x}] 5% a_b"]]).latex().splitlines()[6]
    assert row == r"{[}\textbackslash{}input\{x\}] 5\% a\_b \\"


@pytest.mark.parametrize("env", ["open", "private"])
def test_every_decision_has_a_row_that_its_recording_bears_out(env):
    results = castle_agents.evaluate("random", pack="guardroom", env=env, episodes=30)
    table, [policy] = results.decisions["random"], results.report["policies"]
    assert np.bincount(table["game"], table["regret"]) == pytest.approx(results.games["random"]["regret"], abs=1e-6)
    assert sum(line["value"] for line in policy["mistakes"]["by_decision"]) == pytest.approx(policy["regret"]["value"])
    assert np.array_equal(table["cost"] > 1e-9, table["action"] != table["best_action"]) and table["is_mistake"].any()
    recording = results.recording("random", 7)
    rows = table[table["game"] == 7]
    assert rows[["step", "seat", "action"]].tolist() == [
        (number, step.position.seat, step.action) for number, step in enumerate(recording.steps)
    ]
    for row in rows[-4:]:
        position = recording.restore(int(row["step"])).unwrapped.position()
        assert row["card"] == position.card
        assert row["decision"] == ("signal" if row["action"].startswith("signal") else position.decision)


def test_a_decisions_cost_is_the_solvers():
    results = castle_agents.evaluate("random", pack="guardroom", episodes=10)
    table, solution = results.decisions["random"], castle_agents.solve("guardroom")
    worst = table[table["cost"].argmax()]
    values = solution.action_values(results.recording("random", worst["game"]).restore(int(worst["step"])))
    assert worst["best_action"] == dark_castle_v0.ACTIONS[np.nanargmax(values)]
    assert worst["cost"] == pytest.approx(np.nanmax(values) - values[dark_castle_v0.ACTIONS.index(worst["action"])])


def test_the_experts_parts_are_never_negative_and_add_up_in_every_table_and_in_the_plot(monkeypatch):
    monkeypatch.setattr(mistakes, "LINES", 1000)
    results = castle_agents.evaluate("pretrained", episodes=40, judge="expert")
    [row] = results.report["policies"]
    whole = row["regret"]["value"]
    decisions = results.decisions["pretrained"]
    assert min(decisions["regret"][decisions["decision"] == kind].sum() for kind in set(decisions["decision"])) < 0
    rankings = [[line["value"] for line in ranking] for ranking in row["mistakes"].values()]
    for parts in (list(row["regret"]["by_kind"].values()), *rankings):
        assert min(parts) >= 0 and sum(parts) == pytest.approx(whole, abs=1e-6)
    assert all(0 <= line["ci_low"] <= line["value"] <= line["ci_high"] for line in row["mistakes"]["by_action"])
    [table] = mistakes.mistake_tables(results.report, row, details=False)
    assert table.rows[-1][0] == "(all beyond these 5)"
    assert sum(float(line[2].split()[0]) for line in table.rows) == pytest.approx(100 * whole, abs=0.03)
    [axes] = plots.regret([row], "exact").axes
    assert sum(bar.get_width() for bar in axes.patches) == pytest.approx(float(axes.texts[0].get_text()), abs=0.005)


def test_decisions_need_a_judge():
    with pytest.raises(CastleError, match="judge='expert'"):
        _ = castle_agents.evaluate("random", episodes=2).decisions


@pytest.mark.parametrize("turns", [OPEN, PRIVATE], ids=["open", "private"])
def test_every_action_has_words_that_are_true_of_its_position(turns):
    settings, policy, said = Settings(turns, pack="undercroft", num_players=3, health=30), RandomPolicy(), set()
    batch = Batch(settings, 40)
    batch.deal(0, 0, np.arange(40))
    for _ in range(150):
        batch = batch.select(~batch.finished)
        actions = policy.plan(batch)
        for game, seat, action, gist in zip(batch.games, batch.seats, actions, gists_of(batch, actions), strict=True):
            words, name, health = words_for(gist, settings), settings.actions[action], game["health"][:3]
            said.add(words)
            if words.startswith(("rests the weakest", "gives food from the weakest")):
                assert health[seat] == health.min() < health.max()
            if words.startswith("gives food") and words.endswith("to the strongest"):
                assert health[(seat + int(name[-1])) % 3] == health.max() > health.min()
                assert settings.encoded.items[game["hands"][seat][int("second" in name)]].effect == "heal"
        batch.advance(actions)
    assert {"rests the weakest", "gives food from the weakest to the strongest", "hands food to the weakest"} <= said
    assert not [words for words in said if re.search(r"[{}_]|^plays |^passes|  ", words)]


def test_the_page_is_whole_offline_and_each_mistake_opens_its_replay(planted, tmp_path):
    page = planted.save(tmp_path, plots="svg").read_text("utf-8")
    assert "Jump &lt;in&gt;" in page and "<in>" not in page and "<script" not in page
    assert page.count("src='data:image/svg+xml") == len(list(tmp_path.glob("results-*.svg"))) == 4
    links = re.findall(r'href="([^"#]+)#(\d+)"', page)
    assert len(links) == 3 and not re.search("(href|src)=.(https?:)?//", page)
    for target, step in links:
        replay = tmp_path / unquote(target)
        assert load_recording(replay.with_suffix(".json")).steps[int(step)].action == "option_1"
        assert "Walk round" in replay.read_text("utf-8")
    assert json.loads((tmp_path / "results.json").read_bytes()) == planted.report
    assert (tmp_path / "results.tex").read_text("utf-8") == planted.latex(details=True)


@pytest.mark.slow
def test_plots_can_be_pdf(castle, tmp_path):
    status, out, _ = castle("random", "--episodes", 5, "--out", tmp_path, "--plots", "pdf", "--latex")
    assert (status, out.splitlines()[0]) == (0, r"\begin{table}")
    content = (tmp_path / "results-win-rates.pdf").read_bytes()
    assert content.startswith(b"%PDF") and b"/Type3" not in content
    assert "image/svg+xml" in (tmp_path / "results.html").read_text("utf-8")
