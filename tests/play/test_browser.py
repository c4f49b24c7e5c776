"""The game in Chromium, by mouse, finger and keyboard."""

import pytest

from castle_agents.play.hints import PolicyAdviser
from castle_agents.replay.page import page_html
from castle_agents.replay.review import review
from castle_env.recording import load_recording
from support.browsers import (
    CUT_OFF,
    LAPTOP,
    PANELS,
    PHONE,
    WIDER_PHONE,
    chromium,
    on_screen,
    small_castle,
    watched_pages,
)
from support.serving import answer, fitting_adviser, served, session_of
from support.showing import SPELLED_OUT, hostile_pack, own_party, pack_of, recorded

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
            asks(page, "which signal")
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
        phone.tap("#take-back")
        laptop.wait_for_selector('#notices:has-text("You lose 1 answer: Show signal 2.")')
        asks(phone, "which signal")
        phone.tap("#open-defaults")
        phone.check('input[value="signal"]')
        phone.wait_for_function("() => state.defaults.length === 1")
        assert load_recording(tmp_path / "game.json").play.defaults == {0: ["signal"]}
    laptop.wait_for_selector('#trouble:has-text("Your game is saved")')


def in_a_trade(path, *partners):
    """The person holds both drawn items, is hurt, and the next card has long options."""
    items = [
        {"name": "Old bread", "effect": "heal", "amount": 2},
        {"name": "Shard", "effect": "strike", "trait": "might"},
    ]
    hurt = {"damage": {"who": "you", "amount": 3}}
    test = {"test": {"who": "all", "need": ["might", "cunning"], "attempts": 2, "failure": [hurt]}}
    options = [
        {"label": f"Creep along the {n} ledge in the dark", "steps": [test]} for n in ("low", "high", "wet", "far")
    ]
    pack = pack_of(
        castle={"chapters": 1},
        items=items,
        chapters=[{"name": "Larder", "steps": [{"draw": 2}, hurt]}],
        bosses=[{"name": "Pit", "steps": [{"choice": options}]}],
    )
    session = session_of(path, "human", *partners, pack=pack)
    for name in ("turn_card", "take_offered", "take_offered"):
        answer(session, 0, name)
    return session


def actions_in(path):
    return [step.action for step in load_recording(path).steps[3:]]


def test_an_item_goes_only_when_both_it_and_its_new_owner_were_clicked(open_page, tmp_path):
    path = tmp_path / "game.json"
    with served(in_a_trade(path, "human")) as (link,):
        page = open_page(link)
        asks(page, "trade or eat")
        assert "To eat food" in page.text_content("#notes")
        for first, second in (
            (".item:has-text('Shard')", '[data-target="seat-1"] h3'),
            (".item:has-text('bread')", "h3"),
        ):
            asks(page, "trade or eat")
            made = actions_in(path)
            page.click(first)
            page.wait_for_timeout(1000)
            assert actions_in(path) == made
            page.click(second)
            page.wait_for_selector(f"#party {first}.selected", state="detached")
        assert [name.split("_")[0] for name in actions_in(path)] == ["give", "eat"]
        assert "Shard" in page.text_content('[data-target="seat-1"]')


@pytest.mark.parametrize("milliseconds", [200, 350, 470])
def test_a_slow_double_click_is_one_move_or_one_taking_back(open_page, tmp_path, milliseconds):
    """The page times the clicks itself, so that a busy machine cannot stretch the gap."""
    twice = """async ([selector, gap]) => {
        document.querySelector(selector).click();
        await new Promise((resume) => setTimeout(resume, gap));
        document.querySelector(selector)?.click();
    }"""
    path = tmp_path / "game.json"
    with served(in_a_trade(path, "human")) as (link,):
        page = open_page(link)
        for selector, actions in (('[data-action^="give"]', 1), ("#take-back", 0)):
            asks(page, "trade or eat")
            page.evaluate(twice, [selector, milliseconds])
            asks(page, "")
            assert len(actions_in(path)) == actions
        assert len(load_recording(path).play.taken_back) == 1


def test_while_the_judge_gets_ready_the_page_says_for_how_long_and_plays_on(open_page, tmp_path):
    session = session_of(tmp_path / "game.json", "human", "random", pack=small_castle(), characters="Ox,Smith")
    with fitting_adviser() as (adviser, is_fitted), served(session, adviser) as (link,):
        page = open_page(link)
        asks(page, "turn the next card?")
        for _ in range(8):
            page.click("#hint")
        page.wait_for_selector('#progress:has-text("Fitting the expert: 25% done, with about")')
        page.click("#card")
        asks(page, "who gets Rag?")
        page.click("#hint")
        is_fitted.set()
        page.wait_for_selector(".advised .chance")
        assert session.play.hints == 1


@pytest.mark.parametrize("device", [WIDER_PHONE, LAPTOP], ids=["phone", "laptop"])
def test_four_prisoners_items_and_long_options_can_all_be_read(open_page, tmp_path, device):
    session = in_a_trade(tmp_path / "game.json", "human", "human", "human")
    with served(session, PolicyAdviser("random", session.settings, 0)) as (link,):
        page = open_page(link, device)
        asks(page, "trade or eat")
        assert on_screen(page, "#question, #notes, .item")
        page.click('[data-action="pass"]')
        asks(page, "turn the next card?")
        page.click("#card")
        asks(page, "which option?")
        assert page.text_content("#card .who") == f"On this card, YOU is {session.recording.party[0]}."
        assert "YOU" not in page.text_content("#party")
        assert on_screen(page, "#question, .choice")
        assert page.evaluate(CUT_OFF, "#card, #stage, #decision, .prisoner, .choice") == []
        page.evaluate("document.querySelector('#card .who').scrollIntoView({ block: 'start' })")
        assert on_screen(page, "#card .who")


@pytest.mark.parametrize("device", [WIDER_PHONE, {"viewport": {"width": 1280, "height": 800}}], ids=["phone", "laptop"])
def test_the_replay_has_room_for_every_item_at_every_step(open_page, tmp_path, device):
    (file := tmp_path / "replay.html").write_text(page_html(review(recorded(0, num_players=4))), encoding="utf-8")
    page = open_page(file.as_uri(), device)
    whole = ".prisoner, #stage" + (", #card" if device is WIDER_PHONE else "")
    steps = page.evaluate(f"moments.map((_, at) => (show(at), [({CUT_OFF})('{whole}'), ({PANELS})()]))")
    assert [cut for cut, _ in steps if cut] == []
    assert all(panels == steps[0][1] for _, panels in steps)
    assert page.locator(".prisoner").first.bounding_box()["height"] < 400  # as it is not if words are squeezed
