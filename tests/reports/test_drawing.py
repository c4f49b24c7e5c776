import math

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


def test_a_band_is_a_95_percent_interval_and_the_number_of_runs_does_not_crowd_out_the_name():
    rates = [0.45, 0.5, 0.55]
    runs = [{"curve": {"steps": [1], "win_rate": [r], "ci_low": [r - 0.02], "ci_high": [r + 0.02]}} for r in rates]
    marks = {"sees_everything": False, "taught_by": None, "leaks": [], "departures": []}
    figure = learning_curves([{"name": "runs/private/rmappo_signals", "runs": runs, **marks}])
    assert figure.legends[0].get_texts()[0].get_text() == " runs/private/rmappo_signals (IQM of 3)"
    band = figure.axes[0].collections[0].get_paths()[0].vertices[:, 1]
    reach = math.hypot(4.303 * 0.05 / math.sqrt(3), 0.02)
    assert (band.min(), band.max()) == pytest.approx((0.5 - reach, 0.5 + reach), abs=1e-4)
