"""Where things stand on the replay page, and how one moves about it, in Chromium."""

import pytest

from castle_agents.replay.page import page_html
from castle_agents.replay.review import review
from castle_agents.replay.verdict import verdict
from support.browsers import LAPTOP, PANELS, PHONE, SMALL_LAPTOP, chromium, on_screen, private_review, watched_pages
from support.showing import DIE, pack_of, recorded

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, tmp_path):
    def visit(reviewed, device=LAPTOP):
        (file := tmp_path / "replay.html").write_text(page_html(reviewed), encoding="utf-8")
        return open_page(file.as_uri(), device)

    with watched_pages(browser) as open_page:
        yield visit


@pytest.fixture(scope="module")
def game():
    return private_review()


def step_of(page):
    return int(page.get_attribute("#timeline", "aria-valuenow"))


@pytest.mark.parametrize("device", [LAPTOP, SMALL_LAPTOP], ids=["1280", "1024"])
def test_a_laptop_shows_the_whole_verdict_and_step_without_scrolling(visit, game, device):
    page = visit(game, device)
    assert "benchmark game 0 of seed 0" in page.text_content("#summary")
    for step in game.mistakes[:4]:
        page.evaluate(f"show({step})")
        assert on_screen(page, "#verdict td, #question, .taken, #remark, .health, #news, #events li:first-child")
    assert page.evaluate(
        "[...document.querySelectorAll('#verdict td')].every((td) => td.scrollHeight <= td.clientHeight + 1)"
    )


def test_a_private_step_shows_what_was_hidden_and_what_the_others_answered(visit, game):
    step, moment = next(
        (step, each)
        for step, each in enumerate(game.moments)
        if each.settlement and any(told.roller for told in each.news)
    )
    page = visit(game)
    page.evaluate(f"show({step})")
    name = moment.scene.prisoners[moment.seat].name
    assert page.locator(".secret").all_text_contents() == [f"Health, hands and rolls are hidden from {name}"] * 2
    assert page.locator("#events .unseen").count() == sum(told.is_hidden_from(moment.seat) for told in moment.news) > 0
    assert all(words in page.text_content("#answers") for words in (*moment.other_answers, moment.settlement))


def test_on_a_phone_a_button_brings_the_decision_into_view_and_no_panel_moves(visit, game):
    page = visit(game, PHONE)
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    page.click("#next")
    places = page.evaluate(PANELS)
    for button in ("#next-card", "#worst", "#next", "#next-mistake", "#last"):
        page.click(button)
        assert on_screen(page, "#decision, #step")
        assert page.evaluate(PANELS) == places


def test_back_returns_to_the_step_before_a_jump_or_a_run_of_steps(visit, game):
    page, turning = visit(game), verdict(game).key_moments[0]
    page.locator("#key-moments a").first.click()
    assert turning.words.startswith(page.text_content("#card h2"))
    for key in ("ArrowRight", "ArrowRight", "End"):
        page.keyboard.press(key)
    for step in (turning.step + 2, turning.step, 0):
        page.evaluate("history.back()")
        page.wait_for_selector(f'#timeline[aria-valuenow="{step}"]')


def test_the_filter_finds_a_prisoners_field_and_words_from_a_meaning(visit):
    page = visit(review(recorded(0, characters=["Cook", "Smith"], max_steps=1)))

    def found(words):
        page.fill("#filter", words)
        return page.eval_on_selector_all("[data-field]", "(all) => all.map((each) => each.dataset.field)")

    assert "seats[1].health" in found("Smith health") and "seats[0].health" not in found("Smith health")
    assert found("climbs death cook") == ["seats[0].peril"]
    assert found("49") == ["seats[0].health"]


def test_a_right_to_left_name_leaves_its_neighbours_in_place(visit):
    names = ["\u05d0\u05d1\u05d9", "\u05d3\u05df"]
    steps = [{"fight": {"dice": DIE[:2], "attack": 1}}]
    pack = pack_of(characters=[{"name": name, "die": DIE} for name in names], bosses=[{"name": "B", "steps": steps}])
    page = visit(review(recorded(0, pack=pack, characters=names)))
    lefts = page.eval_on_selector_all("#title bdi", "(all) => all.map((each) => each.getBoundingClientRect().left)")
    assert page.locator("#title bdi").all_text_contents() == names
    assert lefts[0] < lefts[1]


def test_the_page_works_in_a_notebooks_frame(browser, tmp_path):
    (file := tmp_path / "notebook.html").write_text(recorded(0, pack="guardroom")._repr_html_(), encoding="utf-8")
    page = browser.new_page(**SMALL_LAPTOP)
    page.goto(file.as_uri())
    frame = page.frame_locator("iframe")
    frame.locator("#next").click()
    frame.locator("#cards a").first.click()
    frame.locator("#next").click()
    assert frame.locator("#timeline").get_attribute("aria-valuenow") != "0"
    assert frame.locator("#card h2").text_content() == "The turnkey"
    page.close()
