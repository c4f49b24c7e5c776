"""The page that `--out` writes, in Chromium."""

import pytest

import castle_agents
from support.browsers import chromium, on_screen, watched_pages

pytestmark = pytest.mark.slow
PHONE = {"viewport": {"width": 390, "height": 844}}
FITS = """(all) => all.length > 0 && all.every((each) => {
    const { left, right } = each.getBoundingClientRect();
    return left >= 0 && right <= innerWidth;
})"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return castle_agents.evaluate("random", pack="guardroom", episodes=20).save(tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def test_titles_legends_and_whole_mistakes_stay_in_view_however_the_tables_scroll(browser, report):
    with watched_pages(browser) as open_page:
        page = open_page(report.as_uri(), PHONE)
        scrolled = page.eval_on_selector_all(
            ".scrolls", "(all) => all.map((each) => (each.scrollBy(999, 0), each.scrollLeft))"
        )
        assert max(scrolled) > 0
        assert page.eval_on_selector_all("figcaption, figure li, td:first-child, #mistakes td", FITS)
        for told in (
            "a party of prisoners",
            "The solver knows",
            "the weakest prisoner",
            "Rests: ",
            "Gives: ",
            "its 10",
        ):
            assert told in page.text_content("body")


def test_a_replay_leads_back_to_its_report_and_keeps_focused_links_clear_of_its_buttons(browser, report):
    page = browser.new_page(**PHONE)
    page.goto(report.as_uri())
    page.locator("#mistakes a").first.click()
    for link in page.locator("#verdict a, #below a").all():
        link.evaluate("(link) => scrollBy(0, link.getBoundingClientRect().bottom - innerHeight + 20)")
        link.focus()
        assert on_screen(page, ":focus")
    page.click("#to-guide")
    assert on_screen(page, "#guide h2")
    page.click("#report")
    page.wait_for_url(f"{report.as_uri()}#mistakes")
    page.close()
