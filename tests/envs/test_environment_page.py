"""The env's pages say what the code does."""

import pytest

from scripts.pages.environment import declared_tables
from scripts.pages.parts import with_parts


@pytest.mark.parametrize("page", declared_tables(), ids=lambda page: page.name)
def test_the_tables_are_current(page):
    current = with_parts(page, declared_tables()[page])
    assert current == page.read_text(encoding="utf-8"), "run scripts/pages/environment.py"
