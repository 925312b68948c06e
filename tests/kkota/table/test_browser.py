"""Whole deals in a real browser."""

import pytest
from playwright.sync_api import expect

from kkota.table.sitting import Sitting
from tests.browser import CHROMIUM, chromium, page_for, waiting
from tests.helpers import completed

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on the PATH")
expect.set_options(timeout=30_000)
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
STRIP = {"position": {"x": 6, "y": 12}}  # the part of a card that its neighbour leaves showing


@pytest.fixture
def browser():
    with chromium() as launched:
        yield launched


def sitting_with(game, starts, opponent="rule", **rules):
    sitting = Sitting(game, [opponent], rules, seed=0)
    sitting.deals = 0
    sitting.deal({"hands": completed(game, *starts)})
    return sitting


def press(page, name, how="click"):
    with page.expect_response("**/api/move"):
        getattr(page.locator("#actions").get_by_role("button", name=name), how)()


def play_to_the_end(page, sitting, how):
    """The last legal move each time, by mouse, by touch or by keyboard."""
    while (phase := waiting(page)) != "over":
        expect(page.locator("#hand .card")).to_have_count(len(sitting.view.hand))
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        move, before = sitting.view.legal_moves[-1], len(sitting.steps)
        with page.expect_response("**/api/move"):
            if how == "keys":
                page.keyboard.type(move if phase == "play" else "3" if phase == "bid" else "")
                page.keyboard.press("Enter")
            else:
                for letter in set(move) if phase == "play" else ():
                    for copy in range(move.count(letter)):
                        card = page.locator(f"#hand [data-letter='{letter}']").nth(-1 - copy)
                        getattr(card, how)(**STRIP)
                getattr(page.locator("#actions .main").last, how)()
        page.wait_for_selector("#hand:not(:has([aria-pressed='true']))", state="attached")
        assert len(sitting.steps) > before


def test_sasaki_by_mouse_with_a_jata(browser):
    sitting = sitting_with("sasaki", ["3H 9H 9D 9S 9C TS TC"], "<img>=greedy")
    with page_for(browser, sitting) as page:
        assert waiting(page) == "play"
        page.get_by_role("button", name="3 of hearts").click(**STRIP)
        expect(page.locator("#feedback")).to_contain_text("neither the 3♥")
        page.keyboard.press("Escape")
        page.locator("#hand [data-letter='9']").first.click(**STRIP)
        expect(page.locator("#feedback")).to_have_text("Single.")
        press(page, "Play")
        press(page, "Jata")
        expect(page.locator("#prompt")).to_contain_text("kkota")
        before = page.locator("#felt").aria_snapshot()
        page.reload()
        assert (waiting(page), page.locator("#felt").aria_snapshot()) == ("kkota", before)
        press(page, "Kkota")
        expect(page.locator("#prompt")).to_have_text("Your lead.")
        play_to_the_end(page, sitting, "click")
        total = f"{sitting.totals[0]:+d}".replace("-", "−").replace("+0", "0")
        expect(page.locator(".south .total")).to_have_text(f"total {total}")
        assert page.locator("img").count() == 0
        page.get_by_role("button", name="Next deal").click()
        expect(page.locator("#status")).to_contain_text("Deal 2")


def test_doudizhu_by_touch_on_a_phone(browser):
    sitting = sitting_with("doudizhu", ["34567899TTJJQQ22R"])
    with page_for(browser, sitting, **PHONE) as page:
        assert waiting(page) == "bid"
        page.get_by_role("button", name="Hint").tap()
        expect(page.locator("#feedback .hint")).to_have_count(3)
        play_to_the_end(page, sitting, "tap")
        expect(page.locator("#prompt")).to_contain_text(str(abs(sitting.totals[0])))


def test_doudizhu_by_keyboard_then_the_other_game(browser):
    sitting = sitting_with("doudizhu", ["3579JK"], bidding=False)
    with page_for(browser, sitting) as page:
        waiting(page)
        page.keyboard.type("35")
        expect(page.locator("#feedback")).to_have_text("These cards make no combination.")
        page.keyboard.press("Escape")
        page.keyboard.press("?")
        expect(page.get_by_role("heading", name="Dou Dizhu")).to_be_visible()
        page.keyboard.press("Escape")
        play_to_the_end(page, sitting, "keys")
        page.get_by_label("Game").select_option("sasaki")
        expect(page.locator(".seat")).to_have_count(4, timeout=200_000)  # it may compile
