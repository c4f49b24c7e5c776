"""The env's page says what the code does."""

import re

from environment_page import PAGE, declared_tables, with_tables

TEXT = PAGE.read_text(encoding="utf-8")


def test_the_tables_are_current():
    assert with_tables(TEXT, declared_tables()) == TEXT, "run scripts/environment_page.py"


def test_the_examples_run():
    examples, names = re.findall(r"```python\n(.*?)```", TEXT, re.DOTALL), {}
    for example in examples:
        exec(example, names)
    assert names["observations"].shape[0] == 1024
