"""Setting up a position in a real browser."""

import json

from playwright.sync_api import expect

from tests.browser import page_for, waiting
from tests.kkota.table.test_browser import SMALL_PHONE, browser, play, pytestmark  # noqa: F401
from tests.kkota.table.test_table import sitting_with


def tap(page, *names):
    for name in names:
        page.get_by_role("button", name=name).first.tap()


def test_a_real_deal_is_entered_and_followed_by_touch(browser, tmp_path):  # noqa: F811
    sitting = sitting_with("sasaki", [])
    sitting.out = tmp_path
    with page_for(browser, sitting, **SMALL_PHONE) as page:
        page.get_by_role("link", name="Enter cards").tap()
        page.get_by_label("Besides your hand").select_option("The unseen cards")
        tap(page, "Add 4", "Add 9", "Add 9", "Add red 10", "Unseen")
        tap(page, "Add 5", "Add 6", "Add 9", "Add K", "Add A", "Add red 10", "Add red 10")
        expect(page.locator("#feedback")).to_contain_text("no other red 10")
        tap(page, "Get advice")
        expect(page.locator("#feedback")).to_contain_text("6 cards as unseen, 569RKA")
        page.reload()
        for seat in ("East", "North", "West"):
            page.get_by_label(f"Cards that {seat} holds").select_option("2")
        boxes = [one.bounding_box() for one in page.locator("button:visible, select").all()]
        assert min(min(box["width"], box["height"]) for box in boxes) >= 43
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        tap(page, "Get advice", "Add 4", "Played", "North (2)", "Add 9", "Played")
        expect(page.locator("h2")).to_have_text("Your turn: a chance of a jata on 9 from North")
        expect(page.locator("#outlook")).to_contain_text("Chance of winning")
        tap(page, "9 9 ·")
        expect(page.locator("h2")).to_have_text("Your turn: a lead")
        tap(page, "Undo", "Save")
        expect(page.locator("#feedback")).to_contain_text("position-0001.json")
    saved = json.loads((tmp_path / "positions" / "position-0001.json").read_text())
    assert [move for move in saved["moves"] if move != "pass"] == ["4", "9"]


def test_a_puzzle_for_two_is_typed_solved_and_played_out(browser):  # noqa: F811
    with page_for(browser, sitting_with("doudizhu", [])) as page:
        waiting(page)
        before = page.locator("#felt").aria_snapshot()
        page.get_by_role("link", name="Enter cards").press("Enter")
        page.get_by_label("Besides your hand").select_option("Every hand")
        page.get_by_label("Besides your hand").press("Tab")
        page.keyboard.type("3ar")
        page.keyboard.press("Backspace")
        page.get_by_role("button", name="West’s hand").press("Enter")
        page.keyboard.type("k\n")
        expect(page.locator(".advised")).to_have_text(["A · best"])
        page.get_by_label("Play it out against").select_option(index=3)
        page.get_by_role("button", name="Play it out").press("Enter")
        expect(page.locator("#about")).to_contain_text("The solver sees every hand")
        expect(page.locator("#face-up .card")).to_have_count(1)
        play(page, "3")
        expect(page.locator("#prompt")).to_have_text("You score -1.")
        page.get_by_role("button", name="Back to your deals").press("Enter")
        expect(page.locator("#status")).to_contain_text("Deal 1")
        waiting(page)
        assert page.locator("#felt").aria_snapshot() == before
