"""The env's page says what the code does."""

from scripts.pages.environment import PAGE, declared_tables
from scripts.pages.parts import with_parts


def test_the_tables_are_current():
    assert with_parts(PAGE, declared_tables()) == PAGE.read_text(encoding="utf-8"), "run scripts/pages/environment.py"
