"""Real browsers, for the tests of the replay page and of the game."""

import shutil
from contextlib import contextmanager

import pytest

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
LAPTOP = {"viewport": {"width": 1280, "height": 720}}
SMALL_LAPTOP = {"viewport": {"width": 1024, "height": 720}}
NARROW = {"viewport": {"width": 360, "height": 640}}  # a phone's size, for Firefox, which has no phone mode
PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome", "chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def launched(name):
    """The system's own Chromium or Firefox, driven by Playwright. The test is skipped where it is missing."""
    path = next(filter(None, map(shutil.which, PROGRAMS[name])), None)
    if path is None:
        pytest.skip(f"the pages are not tested in {name}: it is not on PATH")
    api = pytest.importorskip("playwright.sync_api", reason="the pages are not tested: playwright is missing")
    with api.sync_playwright() as driver:
        if name == "chromium":
            browser = driver.chromium.launch(executable_path=path, args=OFFLINE)
        else:  # this channel speaks WebDriver BiDi, and so needs no patched build
            browser = driver.firefox.launch(executable_path=path, channel="moz-firefox")
        yield browser
        browser.close()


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
    return page.eval_on_selector_all(
        selector,
        """(all) => all.length > 0 && all.every((each) => {
            const { left, top, right, bottom } = each.getBoundingClientRect();
            const lowest = document.elementFromPoint((left + right) / 2, bottom - 2);
            return top >= -1 && bottom <= innerHeight && each.contains(lowest);
        })""",
    )
