import pytest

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
