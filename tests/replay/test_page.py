"""The replay page, in a real browser."""

import shutil

import pytest

from castle_agents.replay.page import page_html
from castle_agents.replay.review import points, review
from castle_env.games import Settings
from castle_env.recording.making import record_game
from castle_env.versions.v0.layout import OBSERVATION_SIZE
from support.showing import SPELLED_OUT, crowded_pack, hostile_pack, own_party, recorded

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        pytest.skip("the replay page is not tested: there is no Chromium on PATH")
    api = pytest.importorskip("playwright.sync_api", reason="the replay page is not tested: playwright is missing")
    with api.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a review's page. The test fails if the page logs anything, or asks for anything but itself."""
    page, complaints, file = browser.new_page(offline=True), [], tmp_path / "replay.html"
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: request.url.startswith(file.as_uri()) or complaints.append(request.url))

    def visit(reviewed, fragment=""):
        file.write_text(page_html(reviewed), encoding="utf-8")
        page.goto(file.as_uri() + fragment)
        return page

    yield visit
    page.close()
    assert complaints == []


def step_of(page):
    return int(page.get_attribute("#timeline", "aria-valuenow"))


def test_stepping_and_jumping(visit, blundering):
    page, starts, last = visit(blundering), blundering.card_starts, len(blundering.moments) - 1
    keys = [("ArrowLeft", 0), ("ArrowRight", 1), ("Home", 0), ("]", starts[1]), ("Shift+ArrowRight", starts[2])]
    keys += [("[", starts[1]), ("End", last), ("ArrowRight", last), ("m", min(blundering.mistakes))]
    for key, step in keys:
        page.keyboard.press(key)
        moment = blundering.moments[step]
        assert step_of(page) == step
        assert page.text_content("#question") == moment.scene.question
        assert page.locator(".health").all_text_contents() == [f"{each.health}/7" for each in moment.scene.prisoners]
    page.click("#last")
    page.click("#previous")
    assert step_of(page) == last - 1
    page.click("#timeline", position={"x": 5, "y": 30})
    assert step_of(page) == 0
    page.keyboard.press("Space")
    page.wait_for_selector('#timeline:not([aria-valuenow="0"])')


def test_the_worst_mistake_shows_its_cost_and_what_the_policy_thought(visit, blundering):
    page, worst = visit(blundering, "#1"), max(blundering.moments, key=lambda moment: moment.cost)
    assert step_of(page) == 1
    assert page.locator("#timeline .blunder").count() == len(blundering.mistakes)
    assert page.locator("#timeline .series").count() == 4  # two healths, the value and the optimum
    page.keyboard.press("w")
    assert blundering.moments[step_of(page)] is worst
    assert points(worst.cost) in page.text_content("#verdict")
    assert worst.taken.words in page.text_content(".taken")
    assert page.locator(".probability").all_text_contents() == [f"{p:.1%}" for p in worst.probabilities.values()]
    assert page.text_content("#value").startswith(f"The policy's value: {worst.value:.3f}"[:-1])
    asked = next(prisoner for prisoner in worst.scene.prisoners if prisoner.asked)
    assert page.text_content('[data-field="seats[0].health"] b') == str(asked.health)
    page.check("#zeros")
    assert page.locator("[data-field]").count() == OBSERVATION_SIZE
    page.fill("#filter", "full_health")
    assert page.locator("[data-field]").count() == 1
    page.locator("#mistakes button").last.click()
    assert step_of(page) == blundering.mistakes[-1]


def test_markup_and_escapes_stay_text(visit):
    pack = hostile_pack()
    reviewed = review(recorded(0, pack=pack, characters=own_party(pack, 3)))
    page, cards = visit(reviewed), set()
    for start in reviewed.card_starts[1:]:
        page.keyboard.press("]")
        assert step_of(page) == start
        cards.add(page.text_content("#card h2"))
        assert page.locator(".prisoner h3").all_text_contents() == list(SPELLED_OUT)
    assert cards == set(SPELLED_OUT)
    assert page.title().startswith(SPELLED_OUT[0])


@pytest.mark.slow
def test_the_fullest_tables_fit_wide_and_narrow_windows(visit):
    pack = crowded_pack("W")
    reviewed = review(recorded(0, pack=pack, characters=own_party(pack, 4), max_steps=25))
    page = visit(reviewed)
    overflowing = """() => moments.flatMap((_, at) => (show(at),
        [...document.querySelectorAll("html, main > *, .prisoner")]
        .filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => `${at} ${box.id || box.tagName}`)))"""
    for width in (1280, 400):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(overflowing) == []


def test_a_game_with_no_steps(visit):
    page = visit(review(record_game(Settings(), (0, 0, 0), [])))
    assert page.text_content("#summary").startswith("Unfinished")
    assert page.is_hidden("#worst")
