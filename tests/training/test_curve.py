"""A run's picture of its learning curve, in its folder and in a notebook."""

import base64
import io
import re
import shutil

import pytest
from PIL import Image

import castle_agents
from castle_agents.algorithms.ppo.trainer import PPOTrainer
from castle_agents.evaluation.runner import VALIDATION_INDEX, play_games
from castle_agents.runs import curve
from castle_agents.teams.team import Team
from support.runs import EVALUATIONS, RUN, PowerCut, counters, rows


@pytest.fixture
def drawn(tiny, monkeypatch):
    """Each figure that a run draws. The other tests' runs draw none."""
    figures, draw = [], curve.curve_figure
    monkeypatch.setattr("castle_agents.runs.loop.CurveFile", curve.CurveFile)
    monkeypatch.setattr(curve, "curve_figure", lambda *arguments: figures.append(draw(*arguments)) or figures[-1])
    return figures


def test_a_run_draws_its_first_evaluation_and_ends_with_them_all_beside_the_heuristic(
    tiny, drawn, on_call, setup_for, monkeypatch
):
    monkeypatch.setattr(curve, "_SHARE_OF_THE_TIME", 1e-9)
    on_call(PPOTrainer, "update", 5, PowerCut())
    with pytest.raises(PowerCut):
        castle_agents.train(tiny, RUN)
    assert len(drawn) == 1 and Image.open(RUN / "curve.png").width > 600  # the second evaluation came too soon
    castle_agents.train(RUN, resume=True)
    own, heuristic = drawn[-1].axes[0].lines
    assert own.get_xydata().tolist() == [
        [n, float(row["win_rate"])] for n, row in zip(EVALUATIONS, rows(), strict=True)
    ]
    config, pack = setup_for()
    game = config.game.settings(pack, 2)
    won = play_games(Team(["heuristic"] * 2, settings=game), game, 20, 0, index=VALIDATION_INDEX)["won"]
    assert heuristic.get_ydata()[0] == won.mean() == counters()["heuristic"]["win_rate"]


def test_a_picture_that_cannot_be_written_does_not_stop_the_run(tiny, drawn, on_call, castle_train):
    on_call(PPOTrainer, "update", 1, (RUN / "curve.png").mkdir)
    status, _, err = castle_train(tiny, "--out", RUN, "--set=steps=128")
    assert status == 0 and "curve.png: cannot be written" in err


def test_a_notebook_shows_a_run_as_its_table_and_curve(tiny):
    run = castle_agents.train(tiny, "a&b", {"steps": 256, "evaluation.every": 128, "game": {"pack": "guardroom"}})
    page = run._repr_html_()
    assert "a&amp;b" in page and page.count("<tr>") == 3 and page.count(">best<") == 1
    assert f"{run.best['win_rate']:.1%}" in page and f"{run.best['luck_adjusted']:.1%}" in page
    assert Image.open(io.BytesIO(base64.b64decode(re.search(r'base64,([^"]+)', page)[1]))).format == "PNG"
    shutil.rmtree(run)
    assert run._repr_html_() is None
