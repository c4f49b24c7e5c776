"""The game and its replay in the system's Firefox, which Playwright cannot drive, through Mozilla's own Marionette."""

import shutil
import socket

import pytest

from castle_agents.replay.page import page_html
from castle_agents.replay.verdict import verdict
from castle_env.recording import load_recording
from support.browsers import ON_SCREEN, PANELS, private_review, small_castle
from support.serving import LOOPBACK, served, session_of

pytestmark = pytest.mark.slow
driver = pytest.importorskip("marionette_driver", reason="the pages are not tested in Firefox: no marionette_driver")
LAPTOP, PHONE = (1280, 720), (360, 640)


class Firefox:
    def __init__(self, marionette):
        self.marionette = marionette

    def open(self, address, size):
        """Firefox widens a window that is narrower than it allows, which still gets a phone's layout."""
        self.marionette.navigate("about:blank")
        right, below = self.value("[outerWidth - innerWidth, outerHeight - innerHeight]")
        self.marionette.set_window_rect(width=size[0] + right, height=size[1] + below)
        self.marionette.navigate(address)
        assert (self.value("innerHeight"), self.value("innerWidth <= 900")) == (size[1], size == PHONE)

    def value(self, expression):
        return self.marionette.execute_script(f"return {expression}")

    def text(self, selector):
        return self.value(f"document.querySelector({selector!r})?.textContent")

    def wait_for(self, selector, words=""):
        wait = driver.Wait(self.marionette, timeout=60, ignored_exceptions=driver.errors.JavascriptException)
        wait.until(
            lambda _: (text := self.text(selector)) is not None and words in text, message=f"{selector}: {words}"
        )

    def asks(self, words):
        self.wait_for('body[aria-busy="false"] #question', words)

    def click(self, selector):
        self.marionette.find_element("css selector", selector).click()

    def press(self, key):
        self.marionette.actions.sequence("key", "keyboard").key_down(key).key_up(key).perform()

    def shows(self, selector):
        return self.value(f"({ON_SCREEN})([...document.querySelectorAll({selector!r})])")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    if path is None:
        pytest.skip("the pages are not tested in Firefox: it is not on PATH")
    with socket.create_server((LOOPBACK, 0)) as free:
        port = free.getsockname()[1]
    folder = tmp_path_factory.mktemp("firefox")
    places = {"workspace": str(folder), "gecko_log": str(folder / "gecko.log")}
    marionette = driver.marionette.Marionette(LOOPBACK, port, app="fxdesktop", bin=path, headless=True, **places)
    marionette.start_session()
    yield Firefox(marionette)
    marionette.cleanup()


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_a_game_by_mouse_and_keyboard_ends_on_its_replay(firefox, tmp_path, size):
    path = tmp_path / "game.json"
    with served(session_of(path, "human", "random", pack=small_castle(), characters="Ox,Smith", health=6)) as (link,):
        firefox.open(link, size)
        firefox.asks("turn the next card?")
        assert firefox.shows("#question, .choice, #card, #hint")
        firefox.click("#card")
        firefox.asks("who gets Rag?")
        firefox.click('[data-target="offered"]')
        firefox.click('[data-target="seat-1"] h3')
        firefox.asks("which option?")
        assert load_recording(path).steps[1].action == "give_offered_to_1"
        firefox.press("u")
        firefox.asks("who gets Rag?")
        firefox.press("1")
        firefox.asks("which option?")
        firefox.press("h")
        firefox.wait_for(".advised .chance", "100.0%")
        firefox.press("2")
        firefox.wait_for("#summary", "with 1 hint and 1 move taken back")
        assert firefox.text("#headline").startswith("Won")


def test_the_replay_on_a_laptop_and_a_phone(firefox, tmp_path):
    game = private_review()
    (file := tmp_path / "replay.html").write_text(page_html(game), encoding="utf-8")
    firefox.open(file.as_uri(), LAPTOP)
    firefox.click("#key-moments a")
    turning = verdict(game).key_moments[0]
    assert turning.words.startswith(firefox.text("#card h2"))
    firefox.press("w")
    firefox.wait_for("#remark", "Better: ")
    assert firefox.shows("#verdict td, #question, .taken, #remark, .health, #news")
    firefox.value("history.back()")
    firefox.wait_for(f'#timeline[aria-valuenow="{turning.step}"]')

    firefox.open(file.as_uri(), PHONE)
    firefox.click("#next")
    places = firefox.value(f"({PANELS})()")
    for button in ("#worst", "#next-card", "#last"):
        firefox.click(button)
        assert (firefox.shows("#decision"), firefox.value(f"({PANELS})()")) == (True, places)
