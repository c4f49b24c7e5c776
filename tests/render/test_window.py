"""The `window` mode and `castle watch`, on a virtual screen that the tests start."""

import os
import shutil
import subprocess
import threading

import gymnasium
import numpy as np
import pytest
from PIL import ImageGrab

from castle_env import dark_castle_private_v0, dark_castle_v0
from castle_env.render import window as windows


@pytest.fixture(scope="module")
def virtual_screen():
    pytest.importorskip("tkinter", reason="the window is not tested: this Python has no Tk")
    if not shutil.which("Xvfb"):
        pytest.skip("the window is not tested: there is no Xvfb on PATH")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp", "-terminate"]
    # It ends by itself with its last client, which is this process. Tk would abort if it were stopped any sooner.
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    with server.stdout:
        return f":{server.stdout.readline().strip()}"


@pytest.fixture
def screen(virtual_screen, monkeypatch):
    monkeypatch.setenv("DISPLAY", virtual_screen)


@pytest.fixture
def no_screen(monkeypatch):
    if os.uname().sysname != "Linux":
        pytest.skip("only Linux can be told that it has no screen")
    monkeypatch.delenv("DISPLAY", raising=False)


class Clock:
    """Stands in for `time`, and presses keys in the window when their moments come."""

    def __init__(self, env):
        self.now, self.env, self.keys = 0.0, env, {}

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        for moment in [moment for moment in self.keys if moment <= self.now]:
            root = self.env._window._root
            root.focus_force()
            root.update()
            root.event_generate(f"<{self.keys.pop(moment)}>")


@pytest.mark.slow
def test_it_shows_the_picture_is_paced_pauses_steps_and_closes(screen, monkeypatch):
    env = dark_castle_v0.env(render_mode="window")
    env.metadata["render_fps"] = 4
    monkeypatch.setattr(windows, "time", clock := Clock(env))

    def seconds_for_a_step(**keys):
        began, clock.keys = clock.now, {clock.now + after: key for key, after in keys.items()}
        env.step(int(env.observe(env.agent_selection)["action_mask"].argmax()))
        return pytest.approx(clock.now - began, abs=0.03)

    env.reset(seed=0)
    canvas = env._window._canvas
    left, top = canvas.winfo_rootx(), canvas.winfo_rooty()
    shown = np.array(ImageGrab.grab((left, top, left + 1024, top + 720), xdisplay=os.environ["DISPLAY"]))
    twin = env.clone()
    twin.step(0)
    assert twin._window._root is None  # a planner's clone opens no window
    same = dark_castle_v0.env(render_mode="rgb_array")
    same.reset(seed=0)
    assert np.array_equal(shown, same.render())

    assert seconds_for_a_step() == 0.25
    assert seconds_for_a_step(space=0.1, Right=3) == 3
    assert seconds_for_a_step(Right=2) == 2
    assert seconds_for_a_step(space=1) == 1
    assert seconds_for_a_step(Escape=0.1) == 0.1
    assert seconds_for_a_step() == 0  # the game goes on unseen
    env.close()
    env.close()


@pytest.mark.slow
def test_every_form_of_env_opens_one_and_closes_it(screen):
    makers = (
        dark_castle_private_v0.env,
        dark_castle_private_v0.parallel_env,
        lambda **mode: dark_castle_private_v0.vector_env(2, **mode),
        lambda **mode: gymnasium.make("castle_env:DarkCastle-v0", **mode),
        lambda **mode: gymnasium.make_vec("castle_env:DarkCastle-v0", 2, **mode),
    )
    threads = threading.active_count()
    for make in makers:
        env = make(render_mode="window")
        env.unwrapped.metadata["render_fps"] = 100
        env.reset(seed=0)
        window = env.unwrapped._window
        assert window._root.winfo_viewable()
        env.close()
        assert (window._root, threading.active_count()) == (None, threads)


@pytest.mark.slow
def test_watching_a_policy(screen, command):
    status, out, _ = command("watch", "heuristic", "--pack", "guardroom", "--seed", 3, "--games", 2, "--fps", 200)
    assert (status, [line[:7] for line in out.splitlines()]) == (0, ["Seed 3:", "Seed 4:"])


def test_with_no_screen_it_says_so(no_screen, command, capsys):
    env = dark_castle_v0.env(render_mode="window")
    env.reset(seed=0)
    env.step(0)
    assert capsys.readouterr().err.count("there is no screen") == 1
    status, out, err = command("watch", "random")
    assert (status, out, "no screen" in err, "--text" in err) == (2, "", True, True)


def test_watching_one_private_seat_as_text(command):
    game = "--env", "private", "--pack", "guardroom", "--seed", 1
    status, out, _ = command("watch", "random", "--health", 9, *game, "--seat", 1, "--text", "--fps", 1e6)
    assert (status, "Tailor rolls" in out, "Smith rolls" in out, "\n-> " in out) == (0, True, False, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["human"], "use castle play"),
        (["random", "--fps", "nan"], "--fps must be"),
        (["random", "--seat", "0"], "add --env private"),
        (["random", "--games", "0"], "--games must be"),
    ],
)
def test_a_bad_argument_to_watch_is_named(command, arguments, message):
    status, _, err = command("watch", *arguments)
    assert (status, message in err) == (2, True)
