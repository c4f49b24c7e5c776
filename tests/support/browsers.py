"""A real browser, and games for the tests of the replay page and of the game."""

import shutil
from contextlib import contextmanager
from functools import cache

import pytest

import castle_agents
from castle_agents.planning.judges import find_judge
from castle_agents.replay.review import judged, review
from support.showing import pack_of

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
WIDER_PHONE = PHONE | {"viewport": {"width": 390, "height": 664}}
LAPTOP = {"viewport": {"width": 1280, "height": 720}}
SMALL_LAPTOP = {"viewport": {"width": 1024, "height": 720}}
PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "chrome")
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PANELS = """() => [...document.querySelectorAll("main > *, .prisoner")].map((each) => {
    const { top, height } = each.getBoundingClientRect();
    return [Math.round(top), Math.round(height)];
})"""
CUT_OFF = """(selector) => [...document.querySelectorAll(selector)]
    .filter((box) => box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1)
    .map((box) => box.id || box.className)"""
ON_SCREEN = """(all) => all.length > 0 && all.every((each) => {
    const { left, top, right, bottom } = each.getBoundingClientRect();
    const lowest = document.elementFromPoint((left + right) / 2, bottom - 2);
    return top >= -1 && bottom <= innerHeight && each.contains(lowest);
})"""


@contextmanager
def chromium():
    """The system's own, driven by Playwright. The test is skipped where it is missing."""
    path = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if path is None:
        pytest.skip("the pages are not tested: there is no Chromium on PATH")
    api = pytest.importorskip("playwright.sync_api", reason="the pages are not tested: playwright is missing")
    with api.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=OFFLINE)


@contextmanager
def watched_pages(browser):
    """Gives a function that opens an address. The test fails if a page raises, or asks for anything from elsewhere."""
    pages, complaints = [], []

    def open_page(address, device=LAPTOP):
        pages.append(page := browser.new_page(**device))
        own = (address.partition("#")[0], "data:")
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("request", lambda request: request.url.startswith(own) or complaints.append(request.url))
        page.goto(address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert complaints == []


def on_screen(page, selector):
    """Whether all of each match is in the window, and neither cut off by its panel nor under anything else."""
    return page.eval_on_selector_all(selector, ON_SCREEN)


def small_castle():
    options = [{"label": "Fight", "steps": [{"fight": {"dice": ["might"] * 3, "attack": 1}}]}, {"label": "Leap"}]
    ox = {"name": "Ox", "die": ["might"] * 4 + ["cunning", "wisdom"]}
    boss = {"name": "Warden", "steps": [{"draw": 1}, {"choice": options}]}
    return pack_of(characters=[ox], items=[{"name": "Rag", "effect": "armour"}], bosses=[boss])


@cache
def private_review():
    """Three prisoners in the private game, which has the most to show."""
    plain = review(castle_agents.evaluate("random", env="private", episodes=1).recording("random", 0))
    return judged(plain, find_judge(plain.games.settings, "expert"))
