"""`castle replay`: the cost of mistakes, the terminal and the GIF."""

import io
from functools import partial

import pytest
from PIL import Image

from castle_agents.planning.solver import Oracle
from castle_agents.replay import terminal
from castle_agents.replay.review import review, with_costs
from castle_env import dark_castle_v0
from castle_env.games import Settings
from castle_env.recording.making import record_game
from castle_env.render.picture import SIZE
from support.showing import SPELLED_OUT, hostile_pack, own_party, pack_of, recorded


@pytest.fixture
def run(command, tmp_path, monkeypatch, blundering):
    monkeypatch.chdir(tmp_path)
    blundering.recording.save("game.json")

    return partial(command, "replay")


@pytest.mark.parametrize(("option", "cost"), [("option_1", 0), ("option_2", 1 / 2), ("option_3", 5 / 6)])
def test_a_mistake_costs_the_win_probability_that_it_gave_up(option, cost):
    # The Smith rolls might on three faces of six, and cunning on one.
    tests = [{"test": {"need": [need], "failure": [{"damage": {"amount": 99}}]}} for need in ("might", "cunning")]
    options = [{"label": "Walk"}, *({"label": "Leap", "steps": [test]} for test in tests)]
    settings = Settings(pack=pack_of(bosses=[{"name": "Gap", "steps": [{"choice": options}]}]), characters=["Smith"])
    recording = record_game(settings, (0, 0, 0), [dark_castle_v0.ACTIONS.index(name) for name in ("turn_card", option)])
    reviewed = with_costs(review(recording), Oracle())
    assert [moment.cost for moment in reviewed.moments] == pytest.approx([0, cost, 0])
    assert reviewed.mistakes == [1] * bool(cost)


def test_printing_shows_each_step_and_mistake(run, blundering):
    status, out, _ = run("game.json", "--print")
    assert status == 0
    assert out.count("\nStep ") == len(blundering.moments)
    assert out.count("MISTAKE") == len(blundering.mistakes)
    assert "policy  50.00%" in out
    assert "MISTAKE" not in run("game.json", "--no-solve")[1]


def test_keys_move_through_the_game(blundering, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("\nb\nc\nc\np\nw\n0\ne\n\n999\nxyz\no\n"))
    terminal.browse(blundering)
    out = capsys.readouterr().out
    starts, last = blundering.card_starts, len(blundering.moments) - 1
    visited = [int(line.split()[1]) for line in out.splitlines() if line.startswith("Step ")]
    assert visited == [0, 1, 0, starts[1], starts[2], starts[1], blundering.mistakes[0], 0, last]
    for reply in ("That was the last step", f"The steps go from 0 to {last}", "full_health = 7"):
        assert reply in out


def test_markup_and_escapes_stay_text(run):
    pack = hostile_pack()
    recorded(0, pack=pack, characters=own_party(pack, 3)).model_copy(update={"policy": "\x1b[1m"}).save("odd.json")
    _, out, _ = run("odd.json", "--no-solve")
    assert "\x1b" not in out
    assert all(f"turns the card: {name}" in out for name in SPELLED_OUT)


def test_a_gif_has_a_frame_for_each_step(run, blundering):
    assert run("game.json", "--gif", "game.gif", "--fps", "2", "--step", "2")[0] == 0
    with Image.open("game.gif") as gif:
        assert (gif.size, gif.n_frames, gif.info["duration"]) == (SIZE, len(blundering.moments) - 2, 500)


def test_a_game_too_large_to_solve_still_gets_its_page(run, tmp_path):
    recorded(0).save("large.json")
    status, _, err = run("large.json", "--html", "large.html", "--memory", "8MiB")
    assert (status, "too large to solve" in err) == (0, True)
    assert '"solved":false' in (tmp_path / "large.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere.json"], "nowhere.json: cannot be read"),
        (["game.json", "--html", "old.html"], "old.html: already exists"),
        (["game.json", "--html", "game.json", "--force"], "must be different files"),
        (["game.json", "--gif", "a.gif", "--fps", "0"], "--fps must be"),
        (["game.json", "--step", "999"], "--step must be"),
        (["game.json", "--html", "old.html/a.html"], "cannot be written"),
    ],
)
def test_a_bad_argument_gets_one_message_and_harms_nothing(run, tmp_path, arguments, message):
    (tmp_path / "old.html").write_text("mine", encoding="utf-8")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, err = run(*arguments)
    assert (status, message in err) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
