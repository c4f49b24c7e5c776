"""The two long checks of the rules still work."""

import pytest

from scripts.checks.break_rules import BREAKS, broken_source
from scripts.checks.soak import soak


@pytest.mark.parametrize("change", BREAKS, ids=lambda change: change.wrong_rule)
def test_each_break_still_fits_the_engine(change):
    assert change.right not in broken_source(change)


def test_a_short_soak(capsys):
    soak(10_000, "standard", seed=0)
    assert "decisions, no broken invariant" in capsys.readouterr().out
