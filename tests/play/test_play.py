"""`castle play`, through a real terminal and through a pipe."""

import io
import re
import sys
from pathlib import Path

import pytest
import yaml

from castle_agents.networks.weights_file import load_weights
from castle_env.packs.loading import dump_pack, load_pack
from castle_env.recording import load_recording
from support.showing import REFERENCE, SPELLED_OUT, hostile_pack, own_party

PROMPT = re.escape("(q)uit > ")
SMALL = ("--pack", str(REFERENCE / "crossroads.yaml"), "--seed", "1")
WITH_GRADIENTS = """
import torch

class Policy:
    def act(self, observations, masks):
        return masks.argmax(1)

    def explain(self, observations, masks):
        return torch.full(masks.shape, 0.25, requires_grad=True), torch.full((1, 1), 0.5, requires_grad=True)
"""


@pytest.fixture
def spawn(tmp_path):
    pexpect = pytest.importorskip("pexpect")
    if not hasattr(pexpect, "spawn"):
        pytest.skip("this system has no pseudo-terminals")
    children = []

    def spawn(*arguments):
        command = ["-m", "castle_agents", *arguments]
        children.append(pexpect.spawn(sys.executable, command, cwd=tmp_path, encoding="utf-8", timeout=240))
        children[-1].delaybeforesend = None
        return children[-1]

    yield spawn
    for child in children:
        child.close(force=True)


@pytest.fixture
def run(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(typed, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        return command("play", *arguments)

    return run


def test_a_whole_game_by_following_hints_and_then_its_replay(spawn, tmp_path):
    child, answers = spawn("play", *SMALL, "--record", "game.json"), 0
    for typed, reply in (("99", "not one of the choices"), ("", "not one of the choices"), ("r", "A FIGHT")):
        child.expect(PROMPT)
        child.sendline(typed)
        child.expect(reply)
    while child.expect([PROMPT, "The game is (won|lost)"]) == 0:
        child.sendline("h")
        child.expect(r"Hint from the solver: (\d+)\.")
        number = child.match[1]
        child.expect(PROMPT)
        child.sendline(number)
        answers += 1
    outcome = child.match[1]
    ending = child.read()
    assert "castle replay game.json" in ending
    assert "Exact, from the solver" in ending
    assert child.wait() == 0
    recording = load_recording(tmp_path / "game.json")
    assert (recording.outcome, recording.policy) == (outcome, "human + heuristic")
    assert sum(step.position.seat == 0 for step in recording.steps) == answers

    child = spawn("replay", "game.json", "--judge", "none")
    child.expect("verdict .*> ")
    child.sendline("e")
    child.expect(f"(?s)The game is {outcome}.*> ")
    child.sendline("q")
    assert child.wait() == 0


def test_ctrl_c_leaves_cleanly_and_keeps_the_recording(spawn, tmp_path):
    child = spawn("play", "human", "human", *SMALL)
    child.expect(PROMPT)
    child.sendline("1")
    child.expect(PROMPT)
    child.sendintr()
    assert "Traceback" not in child.read()
    assert child.wait() == 0
    (path,) = (tmp_path / "runs" / "played").iterdir()
    assert [step.action for step in load_recording(path).steps] == ["pass"]


def test_a_move_is_taken_back_and_the_game_goes_on_from_its_file(run):
    out = run("u\n2\nu\n1\nq\n", "human", "human", *SMALL, "--record", "game.json")[1]
    for words in ("There is no move to take back", "The last move is taken back", "castle play game.json"):
        assert words in out
    first = load_recording("game.json")
    assert ([step.action for step in first.steps], first.play.taken_back[0].actions) == (["pass"], ["turn_card"])
    status, out, _ = run("1\n" * 200, "game.json")
    assert (status, load_recording("game.json").steps[0], "with 1 move taken back" in out) == (0, first.steps[0], True)
    for arguments, message in (
        (["game.json"], "this game is over"),
        (["game.json", "--seed", "1"], "leave out --seed"),
    ):
        status, _, err = run("", *arguments)
        assert (status, message in err) == (2, True)


def test_the_whole_table_is_printed_once_for_a_fight(run):
    out = run("2\n" + "1\n" * 50, "--pack", "guardroom", "--health", "30", "--seed", "1", "--judge", "none")[1]
    fight = out.partition("A fight begins")[2].partition("The enemy falls")[0]
    assert (fight.count("rest this round?") > 1, fight.count("(player_0)")) == (True, 1)


@pytest.mark.parametrize("partner", ["heuristic:2413", "heuristic@2413", "heuristic:2143@4231"])
@pytest.mark.parametrize(("flags", "is_told"), [([], True), (["--secret-code"], False)])
def test_the_private_game_says_what_symbols_mean_and_when_chance_picked(run, partner, flags, is_told):
    game = "--env", "private", "--pack", "guardroom", "--policy", partner, "--judge", "none", "--seed", "1"
    out = run("1\n2\n" * 10, *game, *flags)[1]
    assert ("2, 4, 1, 3" in out, partner[-4:] in out, "kept secret" in out) == (is_told, is_told, not is_told)
    assert "and chance picks" in out


def test_a_private_game_is_not_replayed_unasked_until_it_is_over(run, command):
    out = run("1\nq\n", "--env", "private", "--pack", "guardroom", "--seed", "1", "--record", "game.json")[1]
    assert ("castle play game.json" in out, "castle replay" in out) == (True, False)
    for flags in (["--print"], ["--summary"], ["--html", "game.html"], ["--gif", "game.gif"]):
        status, out, err = command("replay", "game.json", *flags)
        assert (status, out, "would show every hand" in err) == (2, "", True)
    assert load_recording("game.json")._repr_html_() is None
    assert command("replay", "game.json", "--judge", "none", "--reveal")[0] == 0
    assert "castle replay game.json" in run("1\n" * 200, "game.json", "--judge", "none")[1]
    assert command("replay", "game.json", "--judge", "none")[0] == 0


@pytest.mark.parametrize("stored", ["e23b3ec/finished", "dceb474/stopped_mappo"])
def test_a_run_is_played_and_watched_on_its_own_game_unless_a_flag_says_otherwise(run, command, stored):
    folder = Path(__file__).parents[1] / "released" / stored
    trained = yaml.safe_load((folder / "config.yaml").read_bytes())["game"]
    pack = load_pack(folder / trained["pack"])
    for name, arguments in {"seat.json": ["human", folder], "rest.json": ["--policy", folder, "--health", 7]}.items():
        assert run("q\n", *arguments, "--record", name)[0] == 0
        recording = load_recording(name)
        assert (recording.env, recording.game_settings().pack) == (load_weights(folder).version.name, pack)
    assert recording.end.health == [7] * len(recording.party)
    err = command("watch", folder, "--text", "--fps", 1e6, "--seed", 0)[2]
    assert f"{recording.env}, pack {pack.name}, {len(recording.party)} prisoners" in err


def test_a_seed_draws_the_same_pack_of_a_pool_to_play_and_to_watch(run, command):
    game = "--pack", "generated-small:4-7", "--seed", 2
    assert run("q\n", *game, "--record", "game.json")[0] == 0
    drawn = load_recording("game.json").pack["name"]
    assert f"Seed 2 ({drawn}): " in command("watch", "heuristic", *game, "--text", "--fps", 1e6)[1]


@pytest.mark.parametrize("typed", ["1\n", "1\nq\n1\n"])
def test_quitting_or_the_end_of_input_keeps_the_recording(run, typed):
    assert run(typed, "human", "human", *SMALL, "--record", "game.json")[0] == 0
    recording = load_recording("game.json")
    assert (recording.outcome, len(list(recording.replay()))) == ("unfinished", 2)


def test_people_take_any_seats_and_policies_leave_their_thoughts(run):
    run(
        "1\n" * 200,
        "random",
        "human",
        "--players",
        "3",
        "--policy",
        "random",
        "--judge",
        "none",
        *SMALL,
        "--record",
        "game.json",
    )
    steps = load_recording("game.json").steps
    assert {(step.position.seat, step.probabilities is None) for step in steps} == {(0, False), (1, True), (2, False)}


def test_the_game_ends_with_the_verdict_that_its_replay_gives(run, command):
    out = run("1\n" * 200, *SMALL, "--record", "game.json")[1]
    told = out.partition("castle replay game.json\n\n")[2]
    assert "At the start" in told
    assert command("replay", "game.json", "--summary")[1].startswith(told)


@pytest.mark.parametrize(
    ("arguments", "source"),
    [([], "the expert"), (["--hints", "random"], "random"), (["--judge", "none"], "heuristic")],
)
def test_who_gives_the_hints(run, arguments, source):
    out = run("h\nq\n", "--seed", "0", *arguments)[1]
    assert f"Hint from {source}: " in out
    assert ("estimated chance of winning" in out) == (source == "the expert")


def test_an_explain_that_gives_tensors_with_gradients_is_recorded(run, monkeypatch):
    monkeypatch.setattr("sys.path", sys.path.copy())
    Path("with_gradients.py").write_text(WITH_GRADIENTS, encoding="utf-8")
    arguments = "with_gradients:Policy", "--policy", "with_gradients:Policy", "--judge", "none", "--record", "game.json"
    assert run("", *arguments, *SMALL)[0] == 0
    assert {(step.value, step.probabilities[step.action]) for step in load_recording("game.json").steps} == {
        (0.5, 0.25)
    }


def test_markup_and_escapes_stay_text(run):
    pack = hostile_pack()
    Path("odd.yaml").write_text(dump_pack(pack), encoding="utf-8")
    party = ",".join(own_party(pack, 3))
    _, out, _ = run("r\nh\n1\n" * 200, "--pack", "odd.yaml", "--characters", party, "--seed", "0", "--judge", "none")
    assert "\x1b" not in out
    assert all(f"turns the card: {name}" in out for name in SPELLED_OUT)


def test_a_recording_that_cannot_go_where_it_should_is_kept_elsewhere(run, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    Path("file").touch()
    status, _, err = run("q\n", *SMALL, "--record", "file/game.json")
    assert (status, "cannot be written" in err, len(list(tmp_path.glob("castle-*/*.json")))) == (0, True, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["human", "heurstic"], "heurstic"),
        (["--hints", "nobody"], "nobody"),
        (["--judge", "nobody"], "--judge must be"),
        (["--judge", "solver"], "too large to solve"),
        (["human"] * 5, "5 seats are named, but the party has 4"),
        (["human", "random", "--policy", "search"], "no seat is left for --policy"),
        (["--secret-code"], "--secret-code is for a private game"),
        (["random", "--hints", "random"], "are for people"),
        (["--seed", "-1"], "seed must be"),
        (["--record", "."], "already exists"),
        (["nowhere.json"], "nowhere.json: cannot be read"),
        (["--port", "8000"], "add --web"),
        (["--web", "--port", "70000"], "--port must be"),
        (["random", "--web"], "use castle watch"),
        (["--web", "--env", "private", "--hints", "search"], "sees every hand"),
    ],
)
def test_a_bad_argument_is_refused_before_the_game(run, tmp_path, arguments, message):
    status, out, err = run("", *arguments)
    assert (status, out, message in err, list(tmp_path.iterdir())) == (2, "", True, [])
