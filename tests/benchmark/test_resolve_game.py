"""A run is measured on its own game, but for what the options say."""

import shutil
from pathlib import Path

import pytest
import yaml

from castle_agents.evaluation.game import resolve_game
from castle_env import CastleError
from castle_env.packs.loading import dump_pack, load_pack

RELEASED = Path(__file__).parents[1] / "released"
PRIVATE = "dark_castle_private_v0"


@pytest.fixture
def run(tmp_path):
    """Makes as much of a run's folder as tells its game."""

    def make(name, pack="standard", **game):
        folder = tmp_path / name
        folder.mkdir(parents=True)
        config = {"game": {"version": "dark_castle_v1", "pack": "pack.yaml"} | game}
        (folder / "config.yaml").write_text(yaml.safe_dump(config), "utf-8")
        (folder / "pack.yaml").write_text(dump_pack(load_pack(pack)), "utf-8")
        (folder / "run.json").write_text("{}", "utf-8")
        return str(folder)

    return make


def test_without_runs_it_is_the_default_game():
    assert (
        resolve_game(["heuristic", object()]).describe()
        == "Game: dark_castle_v1, pack Standard, 2 prisoners, no signals."
    )


def test_a_run_gives_every_part_of_the_game(run):
    silent = run("a", "undercroft", version=PRIVATE, num_players=[4], signals=0, health=9, chapters=3)
    game = resolve_game([f"{silent}@any", "heuristic"])
    assert game.pack_name == "undercroft"
    assert game.describe() == f"Game: {PRIVATE}, pack Undercroft, 4 prisoners, health 9, 3 chapters, no signals."


def test_an_option_replaces_only_its_own_part(run):
    game = resolve_game([run("a", version=PRIVATE, num_players=[4], signals=0, health=9)], pack="unseen", signals=2)
    assert game.describe() == f"Game: {PRIVATE}, pack Unseen, 4 prisoners, health 9, 2 signals."


def test_a_tasks_party_comes_and_goes_with_its_pack(run):
    onto = resolve_game([run("a", num_players=[3], chapters=9)], pack="guardroom")
    assert onto.describe() == resolve_game([], pack="guardroom").describe()
    away = resolve_game([run("b", "guardroom", characters=["Smith", "Tailor"])], pack="standard").settings
    assert away.party is None and away.sizes == (2,)


def test_a_run_plays_its_own_copy_of_a_pack(run):
    copy = Path(run("a", "guardroom"), "pack.yaml")
    copy.write_text(copy.read_text("utf-8").replace("name: Guardroom", "name: Gatehouse"), "utf-8")
    game = resolve_game([copy.parent])
    assert game.pack_name == str(copy) and "Gatehouse" in game.describe()


@pytest.mark.parametrize(
    ("first", "second", "answer"),
    [
        ({}, {"version": PRIVATE, "num_players": [2]}, {"env": "private"}),
        ({}, {"pack": "undercroft"}, {"pack": "unseen"}),
        ({}, {"num_players": [3]}, {"players": 4}),
        ({}, {"characters": ["Smith", "Tailor"]}, {"characters": "Smith,Tailor"}),
        ({}, {"health": 9}, {"health": 9}),
        ({}, {"chapters": 3}, {"chapters": 3}),
        ({"version": PRIVATE}, {"version": PRIVATE, "signals": 0}, {"signals": 0}),
    ],
)
def test_runs_that_disagree_are_asked_about_and_the_advice_can_be_followed(run, tmp_path, first, second, answer):
    run("all/a", **first)
    run("all/b", **second)
    with pytest.raises(CastleError, match=f"all.a and .* in .*all.b.*which game is meant with {next(iter(answer))}="):
        resolve_game([tmp_path / "all"])
    resolve_game([tmp_path / "all"], **answer)


def test_versions_are_views_of_one_game(run):
    old = RELEASED / "e23b3ec/finished"  # its config names no version
    assert resolve_game([old]).version.name == resolve_game([old / "last.safetensors"]).version.name == "dark_castle_v0"
    new = run("a", old / "pack.yaml")
    assert resolve_game([old, new]).version.name == "dark_castle_v1"


def test_weights_by_themselves_tell_whether_the_game_is_private(tmp_path):
    weights = shutil.copy(RELEASED / "dceb474/stopped_mappo/best.safetensors", tmp_path)
    assert resolve_game([weights]).settings.is_private


@pytest.mark.parametrize(
    ("trained", "seats", "sizes"), [(None, 3, (3,)), ([3], 2, (3,)), ([2], 3, (3,)), ([2, 3, 4], 3, (3,))]
)
def test_named_seats_give_the_party_unless_a_runs_is_larger(run, trained, seats, sizes):
    policy = run("a", num_players=trained) if trained else "random"
    assert resolve_game([policy], seats=seats).settings.sizes == sizes


@pytest.mark.parametrize("text", ["game: {pack: pack.yaml, health: lots}", "game: [", "", "game: {pack: gone.yaml}"])
def test_a_damaged_config_is_named(run, text):
    config = Path(run("a"), "config.yaml")
    config.write_text(text, "utf-8")
    with pytest.raises(CastleError, match=r"config\.yaml: "):
        resolve_game([config.parent])
