"""Makes the manual's pictures of the table, the replay, a report and the game in a browser. It needs Chromium."""

from __future__ import annotations

import shutil
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import castle_agents
from castle_agents.planning.judges import find_judge
from castle_agents.play.hints import JudgeAdviser, PolicyAdviser
from castle_agents.play.routine import kinds_in
from castle_agents.play.session import Session
from castle_agents.play.starting import game_for, new_session
from castle_agents.play.web.server import address_of, listen, serve, server_for
from castle_agents.play.web.table import WebTable
from castle_agents.replay.page import page_html
from castle_agents.replay.review import judged, review
from castle_env.render.picture import draw_table
from castle_env.render.scene import Scene

IMAGES = Path(__file__).parents[2] / "docs" / "images"
LOOPBACK = "127.0.0.1"
SEED = 7


def is_lively(scene: Scene) -> bool:
    """In a fight, with dice and items on the table."""
    return len(scene.enemy) > 1 and any(each.roll for each in scene.prisoners) and bool(scene.prisoners[0].hands)


def played_until(env: str, wanted: Callable[[Scene], bool], folder: Path) -> Session:
    """A game of three in which the heuristic has answered for the person, up to a question that is `wanted`."""
    seats = ["human", "heuristic", "heuristic"]
    game = game_for(seats, env=env)
    settings = game.settings
    session, _ = new_session(game, seats, SEED, False, folder / f"{env}.json")
    session.set_defaults(session.people, kinds_in(settings.signals))
    stand_in = PolicyAdviser("heuristic", settings, SEED)
    while not session.is_over:
        if session.advance():
            continue
        if wanted(session.question_for(0)):
            break
        session.answer(0, stand_in.advise(session.history, 0).action)
    return session


def shoot_the_game(page: Page, session: Session) -> None:
    table = WebTable(session, JudgeAdviser(lambda: find_judge(session.settings)), review)
    with listen(LOOPBACK, 0) as listening:
        server = server_for(table, LOOPBACK)
        thread = threading.Thread(target=serve, args=(server, table, listening))
        thread.start()
        try:
            page.goto(address_of(table.links[0], LOOPBACK, listening.getsockname()[1]))
            page.wait_for_selector('body[aria-busy="false"]')
            page.keyboard.press("h")
            page.wait_for_selector(".advised")
            page.screenshot(path=IMAGES / "play.png")
        finally:
            server.should_exit = True
            thread.join()


def shoot_the_replay(page: Page, folder: Path) -> None:
    """Of the game that docs/debugging.md opens with."""
    plain = review(castle_agents.evaluate("pretrained", players=3, episodes=1).recording("pretrained", 0))
    reviewed = judged(plain, find_judge(plain.games.settings))
    file = folder / "replay.html"
    file.write_text(page_html(reviewed, reviewed.mistakes[0]), encoding="utf-8")
    page.goto(file.as_uri())
    page.screenshot(path=IMAGES / "replay.png")


def shoot_the_mistakes(page: Page, folder: Path) -> None:
    """The heuristic's habits, as docs/benchmarking.md shows them."""
    page.goto(castle_agents.evaluate("heuristic", episodes=300, judge="expert").save(folder / "report").as_uri())
    page.locator("#mistakes figure").first.screenshot(path=IMAGES / "mistakes.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as driver:
        folder = Path(name)
        private = played_until("private", lambda scene: is_lively(scene) and bool(scene.prisoners[0].roll), folder)
        draw_table(review(private.recording).moments[-1].scene).image.save(IMAGES / "table.png")
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        shoot_the_game(page, played_until("open", is_lively, folder))
        shoot_the_replay(page, folder)
        shoot_the_mistakes(page, folder)


if __name__ == "__main__":
    main()
