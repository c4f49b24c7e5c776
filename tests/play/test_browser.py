"""The game in Chromium, by mouse, finger and keyboard."""

import pytest

from castle_env.recording import load_recording
from support.browsers import LAPTOP, PHONE, chromium, on_screen, small_castle, watched_pages
from support.serving import served, session_of
from support.showing import SPELLED_OUT, hostile_pack, own_party

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_page(browser):
    with watched_pages(browser) as open_page:
        yield open_page


def asks(page, words):
    page.wait_for_selector(f'body[aria-busy="false"] #question:has-text("{words}")')


def test_a_whole_game_by_clicking_on_the_table_ends_on_its_replay(open_page, tmp_path):
    path = tmp_path / "game.json"
    with served(session_of(path, "human", "random", pack=small_castle(), characters="Ox,Smith", health=6)) as (link,):
        page = open_page(link)
        asks(page, "turn the next card?")
        page.dblclick("#card")
        asks(page, "who gets Rag?")
        assert len(load_recording(path).steps) == 1
        page.click('[data-target="offered"]')
        page.click('[data-target="seat-1"] h3')
        asks(page, "which option?")
        assert "Rag" in page.text_content('[data-target="seat-1"]')
        page.click("#take-back")
        asks(page, "who gets Rag?")
        page.keyboard.press("1")
        asks(page, "which option?")
        page.keyboard.press("h")
        assert page.text_content(".advised .chance") == "100.0%"
        page.click('#card [data-target="option-1"]')
        asks(page, "rest this round?")
        page.reload()
        asks(page, "rest this round?")
        page.keyboard.press("1")
        page.wait_for_selector(".roll.tumbling", state="attached")
        while page.wait_for_selector('body[aria-busy="false"] #choices > *').get_attribute("id") != "to-replay":
            page.keyboard.press("1")
        page.wait_for_selector("#verdict")
        assert "with 1 hint and 1 move taken back" in page.text_content("#summary")
        assert "Exact, from the solver" in page.text_content("#headline")


def test_two_people_play_the_private_game_on_a_phone_and_by_keyboard(open_page, tmp_path):
    pack = hostile_pack()
    game = {"env": "private", "pack": pack, "characters": own_party(pack, 3)}
    with served(session_of(tmp_path / "game.json", "human", "human", "heuristic:2413", **game)) as links:
        phone, laptop = open_page(links[0], PHONE), open_page(links[1], LAPTOP)
        for page, own in ((phone, 0), (laptop, 1)):
            asks(page, "which symbol")
            assert on_screen(page, "#question, .choice, #card, #hint")
            assert page.locator(".prisoner h3").all_text_contents() == list(SPELLED_OUT)
            assert [text[0] != "?" for text in page.locator(".health").all_text_contents()] == [
                n == own for n in range(3)
            ]
            assert "2, 4, 1, 3 from the weakest" in page.text_content("#notes")
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        laptop.keyboard.press("r")
        assert "cannot eat before a round" in laptop.text_content("#rules[open]")
        laptop.keyboard.press("Escape")
        laptop.focus(".choice")
        laptop.keyboard.press("Tab")
        laptop.keyboard.press("Enter")
        asks(laptop, "Waiting for the others.")
        phone.tap('[data-action="signal_4"]')
        for page in (phone, laptop):
            asks(page, "turn the next card?")
            assert page.locator(".signal").all_text_contents()[:2] == ["4", "2"]
        phone.tap("#open-defaults")
        phone.check('input[value="signal"]')
        phone.wait_for_function("() => state.defaults.length === 1")
        assert load_recording(tmp_path / "game.json").play.defaults == {0: ["signal"]}
    laptop.wait_for_selector('#trouble:has-text("Your game is saved")')
