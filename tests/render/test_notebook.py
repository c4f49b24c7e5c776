"""What a notebook shows, in one that is really executed."""

import base64
import html
import io
import random
from pathlib import Path

import pytest
from PIL import Image

from castle_env import dark_castle_v1
from castle_env.render.picture import SIZE

TINY = Path(__file__).parents[1] / "released" / "e23b3ec" / "tiny.yaml"
SET_UP = f"""
import gymnasium
import castle_agents
from castle_env import dark_castle_private_v0, dark_castle_v1

def dealt(env):
    env.reset(seed=0)
    return env

results = castle_agents.evaluate("heuristic", pack="guardroom", episodes=20)
run = castle_agents.train({str(TINY)!r}, out="run")
"""
TABLES = (
    "dealt(dark_castle_v1.env())",
    "dealt(dark_castle_private_v0.parallel_env(render_agent='player_1'))",
    "dealt(gymnasium.make('castle_env:DarkCastle-v0'))",
    "dealt(dark_castle_v1.vector_env(2))",
    "dealt(dark_castle_v1.env()).position()",
)
PLAIN = ("dark_castle_v1.env()", "gymnasium.make('CartPole-v1')")
PAGES = ("results.recording('heuristic', 0)", "results", "run")


@pytest.mark.slow
def test_an_executed_notebook_shows_tables_replays_results_and_runs(tmp_path):
    nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")
    pytest.importorskip("ipykernel")
    sources = (SET_UP, *TABLES, *PLAIN, *PAGES)
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    nbclient.execute(notebook, cwd=tmp_path, timeout=600)
    shown = {cell.source: cell.outputs[-1].data for cell in notebook.cells[1:]}
    assert [output for cell in notebook.cells[1:] for output in cell.outputs if output.output_type == "error"] == []

    for source in TABLES:
        assert Image.open(io.BytesIO(base64.b64decode(shown[source]["image/png"]))).size == SIZE
        assert "(player_0)" in shown[source]["text/plain"]
    assert "hidden" in shown[TABLES[1]]["text/plain"]
    assert [list(shown[source]) for source in PLAIN] == [["text/plain"]] * 2
    assert "Exact, from the solver" in html.unescape(shown[PAGES[0]]["text/html"])
    assert "<table" in shown["results"]["text/html"]
    assert all(tag in shown["run"]["text/html"] for tag in ("<table", "<img"))


@pytest.mark.slow
def test_every_kind_of_position_can_be_shown_chance_included():
    env, generator, texts = dark_castle_v1.env(pack="undercroft", health=30), random.Random(0), {}
    env.reset(seed=0)
    position = env.position()
    while not position.is_over:
        if (phase := int(position.game["phase"])) not in texts:
            texts[phase] = position._repr_mimebundle_()["text/plain"]
            assert texts[phase].endswith("Chance decides what comes next.") == position.is_chance
        position = position.child(generator.choice(position.legal_actions() or range(len(position.chance_outcomes()))))
    assert len(texts) > 10
