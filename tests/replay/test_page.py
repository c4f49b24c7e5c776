"""The replay page, in a real browser."""

import pytest

from castle_agents.planning.judges import find_judge
from castle_agents.replay.page import page_html
from castle_agents.replay.review import judged, review
from castle_agents.replay.verdict import points, verdict
from castle_env.games import Settings
from castle_env.recording.making import record_game
from castle_env.versions import V0
from support.browsers import LAPTOP, PHONE, chromium, on_screen
from support.showing import SPELLED_OUT, crowded_pack, diverged, hostile_pack, long_named_pack, own_party, recorded

OVERFLOWING = """() => moments.flatMap((_, at) => (show(at),
    [...document.querySelectorAll("html, main > *, .prisoner, .item, #verdict > *, #observation p")]
    .filter((box) => box.scrollWidth > box.clientWidth + 1 || box.getBoundingClientRect().right > screen.width + 1)
    .map((box) => `${at} ${box.id || box.className || box.tagName}`)))"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a review's page. The test fails if the page logs anything, or asks for anything but itself."""
    pages, complaints, file = [], [], tmp_path / "replay.html"

    def visit(reviewed, fragment="", device=LAPTOP, first_step=0):
        pages.append(page := browser.new_page(offline=True, **device))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("request", lambda request: request.url.startswith(file.as_uri()) or complaints.append(request.url))
        file.write_text(page_html(reviewed, first_step), encoding="utf-8")
        page.goto(file.as_uri() + fragment)
        return page

    yield visit
    for page in pages:
        page.close()
    assert complaints == []


@pytest.fixture(scope="module")
def full_game():
    """Four prisoners in the standard castle, priced by the expert."""
    plain = review(recorded(0, num_players=4))
    return judged(plain, find_judge(plain.games.settings))


def swipe(page, x, y, right, down):
    device = page.context.new_cdp_session(page)
    for part in range(11):
        points = [{"x": x + right * part / 10, "y": y + down * part / 10}]
        device.send("Input.dispatchTouchEvent", {"type": "touchMove" if part else "touchStart", "touchPoints": points})
    page.wait_for_timeout(200)  # lifted in motion it would be a fling, which swallows the next tap
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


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
    assert points(worst.cost) in page.text_content("#remark")
    assert worst.taken.words in page.text_content(".taken")
    assert page.locator(".probability").all_text_contents() == [f"{p:.1%}" for p in worst.probabilities.values()]
    assert page.text_content("#value").startswith(f"The policy's value: {worst.value:.3f}"[:-1])
    page.locator("#mistakes a").last.click()
    assert step_of(page) == blundering.mistakes[-1]
    assert on_screen(page, "#question")


def test_the_page_opens_with_the_verdict_whose_links_lead_to_the_steps(visit, blundering):
    page, found = visit(blundering), verdict(blundering)
    assert on_screen(page, "#verdict")
    for finding in (*found.ledger, *found.key_moments):
        assert f"{finding.label}{finding.figure}{finding.words}" in page.text_content("#verdict")
    for place, finding in enumerate(found.key_moments):
        page.locator("#key-moments a").nth(place).click()
        assert step_of(page) == finding.step
    assert page.locator("#cards a").count() == len(blundering.card_starts) - 1
    page.locator("#cards a").last.click()
    assert step_of(page) == found.cards.rows[-1][1]


def test_it_opens_at_the_step_asked_for_unless_the_link_names_one(visit, blundering):
    assert [step_of(visit(blundering, fragment, first_step=3)) for fragment in ("", "#0", "#2")] == [3, 0, 2]


def test_every_tied_best_action_has_a_star(visit, blundering):
    step, tied = next(each for each in enumerate(blundering.moments) if len(each[1].best_actions) > 1)
    assert visit(blundering, f"#{step}").locator(".optimal").count() == len(tied.best_actions)


def test_the_timeline_shows_focus_and_brackets_work_with_altgr(visit, blundering):
    page = visit(blundering)
    page.locator("#key-moments a").last.focus()
    page.keyboard.press("Tab")
    assert page.evaluate("[document.activeElement.id, getComputedStyle(timeline).outlineStyle]") == [
        "timeline",
        "solid",
    ]
    for keys, card in (("Control+Alt+]", 1), ("Alt+]", 2), ("Control+]", 2), ("Control+Alt+[", 1)):
        page.keyboard.press(keys)
        assert step_of(page) == blundering.card_starts[card]


def test_the_observation_is_what_the_policy_received(visit):
    reviewed = review(recorded(0, characters=["Cook", "Smith", "Abbot"], health=8))
    page = visit(reviewed)
    index, _, given, plain, meaning = page.locator('[data-field="seats[0].health"] > *').all_inner_texts()
    assert (index, given, plain, meaning) == ("49", "1", "8", V0.layout.meanings[49])

    step, moment = next(
        (step, each)
        for step, each in enumerate(reviewed.moments)
        if each.seat and len({prisoner.health for prisoner in each.scene.prisoners}) > 1
    )
    page.evaluate(f"show({step})")
    for prisoner in moment.scene.prisoners:
        group = page.locator("#observation section", has=page.locator("h3", has_text=prisoner.name))
        assert group.locator('[data-field$=".health"] .plain').text_content() == str(prisoner.health)
    page.check("#zeros")
    cells = page.eval_on_selector_all(
        "[data-field]", "(all) => all.map((p) => [0, 2].map((n) => +p.children[n].textContent))"
    )
    assert [number for _, number in sorted(cells)] == pytest.approx(moment.observation.tolist(), rel=1e-5)


def test_zeros_show_when_they_are_new_or_asked_for(visit):
    reviewed = review(recorded(0, num_players=1))
    step = next(step for step, moment in enumerate(reviewed.moments) if moment.scene.situation != "door")
    page = visit(reviewed, f"#{step}")
    assert page.locator('.changed[data-field="decision.turn"] :is(.input, i)').all_inner_texts() == ["0", "Was 1. "]
    assert page.locator('[data-field="seats[3].health"]').count() == 0
    page.fill("#filter", "seats[3].health")
    assert page.locator("[data-field] .input").all_inner_texts() == ["0"]


def test_nan_is_loud(visit):
    page = visit(review(diverged()))
    assert on_screen(page, "#alarm")
    assert page.locator("#timeline .non-finite").count() == 2
    page.click("#alarm a")
    assert page.locator("#decision .loud").all_inner_texts() == ["NaN"] * (page.locator(".choice").count() + 1)
    page.keyboard.press("ArrowRight")
    assert page.locator("#decision .loud").all_inner_texts() == ["-Infinity"]


def test_a_laptop_shows_the_verdict_the_question_and_everyones_health_at_once(visit, full_game):
    page = visit(full_game)
    for step in full_game.card_starts + full_game.mistakes[:3]:
        page.evaluate(f"show({step})")
        assert on_screen(page, "#verdict, #controls, #question, .health")


def test_a_phone_shows_the_verdict_and_then_the_decision_with_the_controls(visit, full_game):
    page = visit(full_game, device=PHONE)
    assert on_screen(page, "#verdict, #controls")
    page.tap("#next")
    assert on_screen(page, "#controls, #decision")
    page.locator(f"#key-moments a[href='#{full_game.mistakes[0]}']").first.tap()
    assert step_of(page) == full_game.mistakes[0]
    assert on_screen(page, "#controls, #question, .taken")


def test_a_swipe_over_the_chart_scrolls_and_a_tap_or_a_sideways_drag_steps(visit, blundering):
    page = visit(blundering, "#1", PHONE)
    page.evaluate("timeline.scrollIntoView({ block: 'center' })")
    y, top = page.locator("#timeline").bounding_box()["y"] + 40, page.evaluate("scrollY")
    swipe(page, 340, y, -250, 4)
    dragged = step_of(page)
    assert 0 < dragged < len(blundering.moments) / 4
    page.touchscreen.tap(345, y)
    page.wait_for_url(f"**#{len(blundering.moments) - 1}")
    swipe(page, 150, y, 6, -150)
    page.wait_for_function(f"() => scrollY > {top}")
    assert step_of(page) == len(blundering.moments) - 1


@pytest.mark.parametrize("device", [PHONE, LAPTOP], ids=["phone", "laptop"])
def test_long_names_stay_in_their_panels(visit, device):
    assert visit(review(recorded(0, pack=long_named_pack())), device=device).evaluate(OVERFLOWING) == []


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
    for device in (PHONE, LAPTOP):
        assert visit(reviewed, device=device).evaluate(OVERFLOWING) == []


def test_a_game_with_no_steps(visit):
    page = visit(review(record_game(Settings(), (0, 0, 0), [])))
    assert page.text_content("#summary").startswith("Unfinished")
    assert page.is_hidden("#worst")
