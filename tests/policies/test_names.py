"""Every form of a policy's name is read in one way, and a path is never mistaken for syntax."""

from pathlib import Path

import pytest

from castle_agents.teams.names import code_named, read_name, read_team

ODD_PATHS = ["run@any", "a+b", "lr=1e+3", "mine:make", "x,y", "me@host/run", "partners/test", "a+b@c/d=e"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make_run(path):
    Path(path).mkdir(parents=True)
    Path(path, "best.safetensors").touch()


@pytest.mark.parametrize("path", ODD_PATHS)
@pytest.mark.parametrize("ending", [None, "any", "21"])
def test_a_path_stays_whole_alone_in_a_team_and_after_a_label(path, ending):
    make_run(path)
    text = f"{path}@{ending}" if ending else path
    for team, label, place in ((text, None, 0), (f"random+{text}+random", None, 1), (f"x={text}+random", "x", 0)):
        found, seats = read_team(team)
        assert (found, seats[place].path, seats[place].ending) == (label, Path(path), ending)
        assert not any(seat.problem or seat.code for seat in seats)


@pytest.mark.parametrize(
    "text", ["mine:make", " mine:make ", "mine:make@any", "mine:make@SILENT ", "mine:make@21", "mine:make:a=b@any"]
)
def test_code_is_found_in_every_form(text):
    assert code_named(["heuristic:21", text, "partners/test", object()]) == ["mine:make"]


@pytest.mark.parametrize("text", ["mine:make@any@any", "mine:make:/@any@any", "mine:make@2", "@any", "heuristic:"])
def test_a_name_that_is_half_understood_stands_for_nothing(text):
    name = read_name(text)
    assert name.problem and not (name.code or name.built_in or name.path)


def test_an_at_sign_in_an_argument_is_no_ending():
    name = read_name("mine:make:model=a@any")
    assert (name.code.arguments, name.ending) == ({"model": "a@any"}, None)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Heuristic:2413", "heuristic"),
        ("heuristic:2413@2413", "heuristic"),
        ("apprentice@2413", "apprentice"),
        ("partners/scripted@2413", "partners/scripted"),
        ("mine:make:code=2413", "mine:make"),
    ],
)
def test_a_code_can_be_kept_out_of_any_name(text, shown):
    assert read_name(text).without_secrets == shown


def test_a_built_in_policy_wins_over_a_folder_but_not_over_a_path_object_or_a_pool():
    make_run("expert")
    assert read_name("expert").built_in == "expert"
    (pooled,) = read_name(".@any").pool()
    for name in (read_name("./expert"), read_name(Path("expert")), pooled):
        assert name.path == read_name(name.text).path == Path("expert")
    assert pooled.ending == "any"
