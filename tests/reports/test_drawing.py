import pytest

from castle_agents.benchmark.plots import learning_curves
from castle_agents.reports.drawing import label, panels, save_figure

# DejaVu Sans lacks the script capital, which the STIX font that comes with Matplotlib has. No font has the last.
NAME = "é \U0001d49c 龍 \u0378"


@pytest.mark.filterwarnings("error")
def test_a_name_in_any_script_is_drawn_or_spelt_out_without_a_warning(tmp_path, caplog):
    assert label(NAME).startswith("é \U0001d49c ")
    assert label("a\u0378") == r"a\u0378"
    figure, (axes,) = panels(1, 3, 2, label(NAME))
    axes.set_yticks([0, 1], [label(NAME)] * 2)
    save_figure(figure, tmp_path / "plot.png")
    assert (tmp_path / "plot.png").stat().st_size > 1000
    assert caplog.messages == []


def test_the_number_of_runs_does_not_crowd_out_a_curves_name():
    run = {"curve": {"steps": [1, 2], "win_rate": [0.1, 0.2]}}
    row = {"name": "runs/private/rmappo_signals", "sees_everything": False, "taught_by": None, "leaks": []}
    (legend,) = learning_curves([row | {"runs": [run] * 3}]).legends
    assert legend.get_texts()[0].get_text() == " runs/private/rmappo_signals (mean of 3)"
