"""`castle replay`: its flags, the terminal and the GIF."""

import io
import json
from functools import partial

import numpy as np
import pytest
from PIL import Image

from castle_agents.replay import gif, terminal
from castle_agents.replay.review import review
from castle_env import dark_castle_v1
from castle_env.recording import record
from castle_env.render.picture import SIZE
from support.showing import SPELLED_OUT, diverged, hostile_pack, own_party, random_game, recorded


@pytest.fixture
def run(command, tmp_path, monkeypatch, blundering):
    monkeypatch.chdir(tmp_path)
    blundering.recording.save("game.json")

    return partial(command, "replay")


def test_printing_shows_each_step_and_mistake(run, blundering):
    status, out, _ = run("game.json", "--print")
    assert status == 0
    assert out.count("\nStep ") == len(blundering.moments)
    assert out.count("MISTAKE") == len(blundering.mistakes)
    assert "policy  50.00%" in out
    assert out.startswith(terminal.verdict_text(blundering))


def test_a_replay_with_no_judge_marks_nothing(run):
    out = run("game.json", "--judge", "none")[1]
    assert ("Not judged" in out, "MISTAKE" in out, "wins" in out) == (True, False, False)


def test_nan_is_called_out(run):
    diverged().save("nan.json")
    out = run("nan.json", "--judge", "none")[1]
    assert out.splitlines()[3] == "WARNING: The policy gave NaN or an infinity at 2 steps, first at step 1."
    assert ("policy     NaN" in out, "value: NaN" in out, "value: -inf" in out) == (True, True, True)


def test_keys_move_through_the_game(blundering, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("\n\nb\nc\nc\np\nw\n0\ne\n\n999\nxyz\nv\n"))
    terminal.browse(blundering)
    out = capsys.readouterr().out
    starts, last = blundering.card_starts, len(blundering.moments) - 1
    visited = [int(line.split()[1]) for line in out.splitlines() if line.startswith("Step ")]
    assert visited == [0, 1, 0, starts[1], starts[2], starts[1], blundering.mistakes[0], 0, last]
    for reply in ("That was the last step", f"The steps go from 0 to {last}"):
        assert reply in out
    assert out.count("At the start") == 2


def test_the_observation_shows_each_input_with_its_index_and_prisoner(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("o .health party loses\n"))
    terminal.browse(review(recorded(0, characters=["Cook", "Smith"], health=8, max_steps=1)))
    rows = [line.split()[:5] for line in capsys.readouterr().out.splitlines() if "].health" in line]
    assert rows[0] == ["49", "seats[0].health", "Cook", "1", "8"]
    assert [row[2] for row in rows] == ["Cook", "Smith", "0", "0"]


def test_markup_and_escapes_stay_text(run):
    pack = hostile_pack()
    recorded(0, pack=pack, characters=own_party(pack, 3)).model_copy(update={"policy": "\x1b[1m"}).save("odd.json")
    _, out, _ = run("odd.json", "--judge", "none")
    assert "\x1b" not in out
    assert all(f"turns the card: {name}" in out for name in SPELLED_OUT)


def test_a_gif_has_a_frame_for_each_step(run, blundering):
    assert run("game.json", "--gif", "game.gif", "--fps", "2", "--step", "2")[0] == 0
    with Image.open("game.gif") as file:
        assert (file.size, file.n_frames, file.info["duration"]) == (SIZE, len(blundering.moments) - 2, 500)


def test_a_gif_plays_back_what_was_drawn(blundering):
    def last_frame(moments):
        with Image.open(io.BytesIO(gif.gif_bytes(moments, 1))) as file:
            file.seek(len(moments) - 1)
            return np.array(file.convert("RGB"))

    alone = last_frame(blundering.moments[5:6])
    assert np.array_equal(last_frame(blundering.moments[:6]), alone)
    assert len(np.unique(alone.reshape(-1, 3)[::97], axis=0)) > 3


def test_a_gif_does_not_hold_its_frames(blundering, monkeypatch):
    held, draw_table = [], gif.draw_table

    def counting(scene, taken):
        blocks = Image.core.get_stats()
        held.append(blocks["allocated_blocks"] - blocks["freed_blocks"])
        return draw_table(scene, taken)

    monkeypatch.setattr(gif, "draw_table", counting)
    gif.gif_bytes(blundering.moments[:2] * 10, 1)
    assert held[-1] <= held[3]


def test_a_gif_that_runs_out_of_memory_says_what_to_change(run, monkeypatch, tmp_path):
    monkeypatch.setattr(gif, "draw_table", lambda *_: bytearray(2**62))
    status, _, err = run("game.json", "--gif", "game.gif")
    assert (status, "out of memory" in err, "--step" in err, (tmp_path / "game.gif").exists()) == (2, True, True, False)


def test_the_full_game_goes_to_the_expert_without_a_try_at_solving(run, monkeypatch):
    recorded(0).save("large.json")
    status, _, err = run("large.json", "--judge", "solver", "--memory", "8MiB")
    assert (status, "too large to solve" in err) == (2, True)
    monkeypatch.delattr("castle_agents.planning.solver.solution.Solution")
    status, out, _ = run("large.json", "--summary")
    assert (status, "Estimated by the expert" in out, "Better: " in out, "\nStep " in out) == (0, True, True, False)


def test_the_page_is_told_its_first_step(run, tmp_path):
    status, out, _ = run("game.json", "--html", "game.html", "--step", "3", "--judge", "none", "--print")
    assert (status, "\nStep 2 " in out, "\nStep 3 " in out) == (0, False, True)
    assert '"firstStep":3' in (tmp_path / "game.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere.json"], "nowhere.json: cannot be read"),
        (["game.json", "--html", "old.html"], "old.html: already exists"),
        (["game.json", "--html", "game.json", "--force"], "must be different files"),
        (["game.json", "--gif", "a.gif", "--fps", "0"], "--fps must be"),
        (["game.json", "--fps", "2"], "add --gif"),
        (["game.json", "--force"], "add --html or --gif"),
        (["game.json", "--memory", "1GiB", "--judge", "none"], "--memory is for the solver"),
        (["game.json", "--summary", "--print"], "leave out --print"),
        (["game.json", "--summary", "--step", "2"], "leave out --step"),
        (["game.json", "--judge", "me"], "--judge must be"),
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


def test_a_recording_of_any_version_replays_with_that_versions_observation(run, tmp_path):
    env = record(dark_castle_v1.env(pack="guardroom"))
    list(random_game(env, 0))
    env.recording().save("v1.json")
    assert run("v1.json", "--html", "v1.html")[0] == 0
    assert json.dumps(dark_castle_v1.OBSERVATION_NAMES[-1]) in (tmp_path / "v1.html").read_text(encoding="utf-8")


def test_a_long_replay_says_how_far_it_has_come(run, monkeypatch):
    monkeypatch.setattr("castle_agents.progress.SECONDS_BETWEEN_LINES", 0)
    err = run("game.json", "--summary")[2]
    assert ("Replaying: " in err, "Judging: 100%" in err) == (True, True)
