"""The API reference is the list of what is public, and its docstrings say what goes in and out."""

import ast
import re
from importlib import import_module
from pathlib import Path

import pytest

from released.test_released_names import NAMES, SECOND_NAMES
from scripts.docs.docstrings import describe, describe_members
from scripts.docs.public import VERSIONS, entries
from scripts.docs.reference import reference_pages
from support.manual import PAGES, ROOT, blocks

IMPORTS = {path for entry in entries() for path in entry.imports}


def names_of(entry):
    members = [member.partition("=")[0] for member in entry.members]
    return [*entry.imports, *(f"{entry.instance or entry.title}.{member}" for member in members)]


def test_the_list_changes_only_on_purpose():
    """Add a line to public_names.txt for each new name. A line that has been released must never go."""
    held = Path(__file__).with_name("public_names.txt").read_text(encoding="utf-8").split()
    assert sorted(name for entry in entries() for name in names_of(entry)) == held


def test_the_pages_are_those_that_the_code_gives():
    pages = reference_pages()
    stale = [path.name for path, text in pages.items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "run python scripts/docs/reference.py"
    assert set((ROOT / "docs/api").iterdir()) <= set(pages)


@pytest.mark.parametrize("entry", list(entries()), ids=lambda entry: entry.title)
def test_a_docstring_says_what_goes_in_and_what_comes_out(entry):
    for name, described in {entry.title: describe(entry), **describe_members(entry)}.items():
        assert described.text, f"{name} has no docstring"
        assert list(described.arguments) == list(described.types), f"{name} must document its arguments, in order"
        # Where nothing goes in, the summary is what comes out.
        assert described.returns or not (described.arguments and described.result_type), f"{name} needs Returns"


def test_each_name_can_be_imported_as_the_reference_says():
    with_libraries_of_their_own = ("castle_env.jax", "castle_agents.adapters.benchmarl")  # their own tests import these
    places = [path.rsplit(".", 1) for path in IMPORTS if not path.startswith(with_libraries_of_their_own)]
    assert [(module, name) for module, name in places if not hasattr(import_module(module), name)] == []


@pytest.mark.parametrize(
    "module",
    [
        "castle_agents",
        "castle_env",
        "castle_env.recording",
        "castle_env.text",
        *(f"castle_env.{each}" for each in VERSIONS),
    ],
)
def test_all_that_a_public_module_exports_is_listed(module):
    assert {f"{module}.{name}" for name in import_module(module).__all__} <= IMPORTS


def test_every_released_name_is_listed():
    members = {f"{path}.{member}" for entry in entries() for path in entry.imports for member in entry.members}
    assert {name.replace(":", ".") for name in NAMES | SECOND_NAMES} <= IMPORTS | members


def names_used_by(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith(("castle_env", "castle_agents")):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and re.fullmatch(r"castle_(env|agents)(\.\w+)+", ast.unparse(node)):
            yield ast.unparse(node)


def test_the_manual_and_the_examples_use_only_what_is_listed():
    samples = [path.read_text(encoding="utf-8") for path in (ROOT / "examples").glob("*.py")]
    samples += [sample for page in PAGES if page.parent.name != "api" for sample in blocks(page, "py|python")]
    modules = {path.rpartition(".")[0] for path in IMPORTS}
    assert {name for sample in samples for name in names_used_by(sample)} - IMPORTS - modules == set()
