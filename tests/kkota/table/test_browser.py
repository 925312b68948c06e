"""The table in a real browser."""

import json
import re

import pytest
from playwright.sync_api import expect

from kkota.coach.adviser import Opinion
from kkota.table.server import make_app
from kkota.table.sitting import Sitting
from tests.browser import CHROMIUM, chromium, page_for, served, waiting
from tests.kkota.table.test_table import sitting_with

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on the PATH"),
]
expect.set_options(timeout=30_000)
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
SMALL_PHONE = PHONE | {"viewport": {"width": 375, "height": 667}}
STRIP = {"position": {"x": 6, "y": 12}}  # the part of a card that its neighbour leaves showing


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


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
                getattr(page.locator("#actions [data-move]:not([data-move=pass])").last, how)()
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
        expect(page.locator("#result")).to_contain_text(re.compile("Your team: you.*Places: 1st"))
        left = sum(sitting.view.cards_left[1:])
        expect(page.locator(".pile.left .card")).to_have_count(left)
        with page.context.expect_page() as opened:
            page.get_by_role("button", name="Review").click()
        expect(opened.value.locator(".lead")).to_contain_text("The reviewer, pretrained")
        assert opened.value.evaluate("document.querySelector('img').naturalWidth") > 0
        page.get_by_role("button", name="Next deal").click()
        expect(page.locator("#status")).to_contain_text("Deal 2")


def test_doudizhu_by_touch_on_a_phone(browser):
    sitting = sitting_with("doudizhu", ["34567899TTJJQQ22R"])
    with page_for(browser, sitting, **PHONE) as page:
        assert waiting(page) == "bid"
        page.get_by_role("button", name="Hint").tap()
        expect(page.locator("#feedback .hint")).to_have_count(len(sitting.hint().ranked))
        expect(page.locator("#feedback")).to_contain_text("Chance of winning")
        sizes = [one.bounding_box() for one in page.locator("button:not(.card):visible").all()]
        assert min(size["height"] for size in sizes) >= 44
        play_to_the_end(page, sitting, "tap")
        expect(page.locator("#prompt")).to_contain_text(str(abs(sitting.totals[0])))


def test_doudizhu_by_keyboard_then_the_other_game(browser):
    sitting = sitting_with("doudizhu", ["3579JK"], bidding=False)
    with page_for(browser, sitting) as page:
        waiting(page)
        page.keyboard.type("35")
        expect(page.locator("#feedback")).to_contain_text("No combination: a pair is two")
        page.keyboard.press("Escape")
        page.keyboard.press("?")
        expect(page.get_by_role("heading", name="Dou Dizhu")).to_be_visible()
        page.keyboard.press("Escape")
        play_to_the_end(page, sitting, "keys")
        page.get_by_label("Game").select_option("sasaki")
        expect(page.locator(".seat")).to_have_count(4, timeout=200_000)  # it may compile


def selected(page):
    return "".join(
        c.get_attribute("data-letter") for c in page.locator("[aria-pressed=true]").all()
    )


def play(page, letters):
    waiting(page)
    page.keyboard.type(letters)
    with page.expect_response("**/api/move"):
        page.keyboard.press("Enter")
    expect(page.locator("[aria-pressed=true]")).to_have_count(0)


def test_a_spring_shows_in_the_stake_and_the_kitty_in_the_hand(browser):
    sitting = Sitting("doudizhu", ["medium"], {"spring": True}, seed=144)
    with page_for(browser, sitting) as page:
        waiting(page)
        press(page, "Bid 3")
        expect(page.locator("#kitty .card")).to_have_count(3)
        marked = [card.get_attribute("data-letter") for card in page.locator("#hand .kitty").all()]
        assert "".join(marked) == sitting.view.kitty
        for letters in ("334455", "789TJQ", "KK", "AA", "8222"):
            play(page, letters)
        assert (waiting(page), sitting.view.scores) == ("over", (12, -6, -6))
        expect(page.locator("#status")).to_contain_text("stake 6")
        expect(page.locator("#result")).to_contain_text("doubled for a spring")
        cards = page.locator(".south .pile .card").all()
        assert [card.get_attribute("data-letter") for card in cards] == list("2228")
        page.get_by_role("button", name="Moves").click()
        expect(page.locator("#log")).to_contain_text(re.compile("landlord.*Trick 5. You: 2 2 2 8"))
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Rules").click()
        assert "spring" in page.inner_text("#rules") and "red ten" not in page.inner_text("#rules")


@pytest.mark.parametrize("way", ["mouse", "keys"])
def test_a_double_press_is_one_action(browser, way):
    sitting = sitting_with("doudizhu", ["33"], "tests.bad_agents:Yields", bidding=False)
    while len(sitting.view.hand) > 2:
        sitting.play(sitting.view.hand[-1])

    def twice(name):
        box = page.get_by_role("button", name=name, exact=True).bounding_box()
        for _ in range(2):
            page.mouse.click(
                box["x"] + 20, box["y"] + 20
            ) if way == "mouse" else page.keyboard.press("Enter")
            page.clock.run_for(150)
            expect(page.locator("#actions button")).to_have_count(0)
        page.clock.resume()

    with page_for(browser, sitting, haste=False) as page:
        waiting(page)
        page.keyboard.type(sitting.view.hand)
        page.clock.install(time=0)
        page.clock.pause_at(100)
        twice("Play")
        assert (waiting(page), sitting.deals) == ("over", 1)
        page.clock.pause_at(10_000)
        twice("Next deal")
        assert (waiting(page), sitting.deals) == ("play", 2)
        assert all(step.seat != sitting.seat for step in sitting.steps)


def test_a_new_level_or_game_loses_nothing_and_keys_go_to_the_game(browser):
    sitting = sitting_with("sasaki", ["3H TH 9D 9S"])
    sitting.play("pass")
    sitting.totals[0] = 7
    with page_for(browser, sitting) as page:
        waiting(page)
        before = page.locator("#seats, #hand").all_inner_texts()
        page.get_by_label("Opponents").focus()
        page.keyboard.press("h")
        expect(page.locator(".outlook")).to_be_visible()
        assert sitting.opponents == ["rule"]
        for label, value in (("Opponents", "easy"), ("Game", "doudizhu"), ("Game", "sasaki")):
            with page.expect_response("**/api/setup", timeout=200_000):
                page.get_by_label(label).select_option(value)
            expect(page.locator("#notice")).not_to_contain_text("Setting")
            waiting(page)
        assert (page.locator("#seats, #hand").all_inner_texts(), sitting.opponents) == (
            before,
            ["easy"],
        )
        page.get_by_role("button", name="Moves").click()
        page.get_by_role("button", name="Close").click()
        page.get_by_role("button", name="Hint").click()
        expect(page.locator(".outlook")).to_be_visible()
        page.keyboard.press("Escape")
        page.keyboard.type("T" * (sitting.view.hand.count("T") + 1))
        assert selected(page).endswith("R")
        page.keyboard.press("Escape")
        play(page, "99")
        assert "99" in [step.move for step in sitting.steps if step.seat == 0]


def test_enter_does_what_the_hint_said(browser):
    sitting = sitting_with("sasaki", ["3H 9H 9D 9S", "TH TD"], "greedy")
    sitting.play("9")
    sitting.hint = lambda: Opinion("pass", {"pass": 0.9, "99": 0.1}, None)
    with page_for(browser, sitting) as page:
        assert waiting(page) == "jata"
        expect(page.locator("#prompt")).to_have_text(
            "You played 9. Claim it with your 9 9, a jata, and lead next, unless a kkota takes it?"
        )
        page.keyboard.press("h")
        steps = len(sitting.steps)
        page.locator(".hint").last.click()
        expect(page.locator("#actions .main")).to_have_text("Jata! 9 9")
        page.locator(".hint").first.click()
        play(page, "")
        assert sitting.steps[steps][:3] == (0, "jata", "pass")


def test_the_page_catches_up_with_another_tab_and_a_restart(browser):
    sitting = sitting_with("doudizhu", ["3579JK"], bidding=False)
    with page_for(browser, sitting) as page:
        waiting(page)
        sitting.play("3")
        page.keyboard.press("h")
        expect(page.locator("#notice")).to_contain_text("another tab")
        expect(page.locator("#hand .card")).to_have_count(19)
        expect(page.locator(".hint")).to_have_count(0)
    with browser.new_context() as context:
        with served(make_app, sitting) as address:
            page = context.new_page()
            page.goto(address)
            waiting(page)
        page.keyboard.press("h")
        expect(page.locator("#feedback")).to_contain_text("does not answer")
        with served(make_app, sitting_with("sasaki", []), int(address.split(":")[2][:-1])):
            page.keyboard.press("h")
            expect(page.locator("#notice")).to_contain_text("restarted")
            expect(page.locator(".seat")).to_have_count(4)


def test_moves_stay_live_and_one_slow_click_skips_the_rest(browser):
    hand = "3H 4D 5D 6D 7D 8D 9D TS JD QD KD AD"
    sitting = sitting_with("sasaki", [hand], "greedy", bar_opening_threes=False)
    with page_for(browser, sitting, haste=False) as page:
        waiting(page)
        page.clock.install(time=0)
        page.clock.pause_at(100)
        play(page, sitting.view.hand)
        page.get_by_role("button", name="Moves").click()
        expect(page.locator("#log")).not_to_contain_text("Trick 2")
        page.clock.run_for(3000)
        expect(page.locator("#log")).to_contain_text("Trick 2")
        page.keyboard.press("Escape")
        page.keyboard.press("p")
        expect(page.locator("#feedback")).to_have_text("It is not your turn.")
        page.get_by_role("button", name="Skip to the result").hover()
        page.mouse.down()
        before = page.inner_text("#log-list")
        page.clock.run_for(1000)  # the others move between the press and the release
        assert page.inner_text("#log-list") != before and not page.inner_text("#result")
        page.mouse.up()
        expect(page.locator("#result")).to_contain_text("Places: 1st you")


def test_a_failed_agent_and_a_failed_save_are_told(browser, tmp_path):
    sitting = sitting_with("doudizhu", [], "tests.bad_agents:SaysNothing", bidding=False)
    sitting.out = tmp_path / "file"
    sitting.out.touch()
    with page_for(browser, sitting) as page:
        while (phase := waiting(page)) != "over":
            if phase == "fault":
                expect(page.locator("#prompt")).to_contain_text(
                    "SaysNothing' chose the illegal move"
                )
            with page.expect_response(re.compile("move|stand-in")):
                page.keyboard.type("" if phase != "play" else sitting.view.legal_moves[-1])
                page.keyboard.press("Enter")
        expect(page.locator("#result")).to_contain_text("The deal was not saved")
        assert "rule" in sitting.record()["players"]


# Not `page.route`: Chromium may let a request through just after a route is set.
HOLD = """path => {
    const send = fetch;
    window.held = [];
    window.fetch = async (address, options) => {
        if (address === path) await new Promise((release) => held.push(release));
        return send(address, options);
    };
}"""


def hold(page, path):
    """The page's requests to a path go no further. The result releases the last of them."""
    page.evaluate(HOLD, f"/api/{path}")
    return lambda: page.evaluate("held.pop()()")


def test_the_page_waits_for_nobody_while_a_move_is_on_its_way(browser):
    sitting = sitting_with("doudizhu", ["3579JK"], bidding=False)
    with page_for(browser, sitting) as page:
        waiting(page)
        release = hold(page, "move")
        for letters, left in ("35", 20), ("3", 19):  # one that is refused, and one that is played
            page.keyboard.type(letters)
            page.keyboard.press("Enter")
            expect(page.locator("body")).to_have_attribute("data-waiting", "")
            release()
            assert (waiting(page), len(sitting.view.hand)) == ("play", left)
            page.keyboard.press("Escape")


@pytest.mark.parametrize("question", ["check", "hint"])
def test_a_question_that_a_move_overtakes_is_no_error(browser, question):
    sitting = sitting_with("doudizhu", ["3579JK"], bidding=False)
    with page_for(browser, sitting) as page:
        waiting(page)
        release = hold(page, question)
        page.keyboard.press("h")
        if question == "check":
            expect(page.locator(".outlook")).to_be_visible()
            page.keyboard.press("Escape")
        play(page, "3")
        waiting(page)
        with page.expect_response(f"**/api/{question}") as refusal:
            release()
        assert not refusal.value.ok
        page.wait_for_timeout(500)  # for what must not come
        assert page.locator("#feedback, #notice").all_inner_texts() == ["", ""]


def test_dragging_selects_and_a_selected_card_hides_no_other(browser):
    sitting = sitting_with("doudizhu", ["3456789"], bidding=False)
    with page_for(browser, sitting) as page:
        waiting(page)
        boxes = [card.bounding_box() for card in page.locator("#hand .card").all()]
        points = [(box["x"] + 8, box["y"] + 8) for box in boxes]
        page.mouse.move(*points[2])
        page.mouse.down()
        page.mouse.move(*points[6])
        page.mouse.up()
        assert selected(page) == sitting.view.hand[2:7]
        found = "p => [...hand.children].indexOf(document.elementFromPoint(...p).closest('.card'))"
        assert [page.evaluate(found, point) for point in points] == list(range(20))


def finish(sitting):
    while not sitting.view.scores:
        sitting.play(sitting.view.legal_moves[-1])


def test_each_review_keeps_its_address_and_earlier_deals_are_listed(browser, tmp_path):
    sitting = sitting_with("doudizhu", ["TTTJJJQQQKKKAAA22"], show_kitty=True)
    sitting.out = tmp_path / "<b>"
    finish(sitting)
    with page_for(browser, sitting) as page:
        with page.context.expect_page() as opened:
            page.get_by_role("button", name="Review").click()
        review = opened.value
        expect(review.locator("h1")).to_have_text("Dou Dizhu: a review of deal 1")
        first = review.text_content("body")
        assert "The face-up card, 10," in first and "West" in first and "seat" not in first
        page.get_by_role("button", name="Next deal").click()
        expect(page.locator("#status")).to_contain_text("Deal 2")
        finish(sitting)
        review.reload()
        assert review.text_content("body") == first
        review.goto(review.url.replace("/review/", "/review/an-earlier-run"))
        expect(review.locator(".warning")).to_contain_text("No finished deal has that address")
        files = [str(sitting.out / f"deal-000{number}.json") for number in (2, 1)]
        assert review.locator("li code").all_inner_texts() == files
        review.get_by_role("link", name="Dou Dizhu, deal 2").click()
        expect(review.locator("h1")).to_contain_text("deal 2")
        review.get_by_role("link", name="Back to the table").click()
        assert waiting(review) == "over"


def test_enter_plays_a_hint_and_the_file_says_so(browser, tmp_path):
    sitting = sitting_with("doudizhu", ["333444555666789TR"], "<img>=rule", bidding=False)
    sitting.out = tmp_path
    with page_for(browser, sitting) as page:
        waiting(page)
        page.get_by_role("button", name="Hint").focus()
        page.keyboard.press("Enter")
        expect(page.locator("#feedback")).to_contain_text("How likely the coach is to choose")
        assert not re.search(r"\b0%", page.inner_text("#feedback"))
        page.locator(".hint").last.focus()
        page.keyboard.down("Enter")
        page.keyboard.down("Enter")  # held, so it plays nothing
        page.keyboard.up("Enter")
        hinted = selected(page)
        assert hinted and not sitting.steps
        play(page, "")
        assert sitting.steps[0].move == hinted
    finish(sitting)
    assert json.loads(sitting.finished[-1].file.read_text())["hinted"] == [0]


def test_a_key_that_does_nothing_says_why_and_a_list_keeps_the_focus(browser):
    sitting = sitting_with("doudizhu", ["333444555666777TT", "", "AAAA"], "easy", bidding=False)
    with page_for(browser, sitting) as page:
        waiting(page)
        for key, reason in ("p", "The leader must play cards."), ("a", "You hold no such card."):
            page.keyboard.press(key)
            expect(page.locator("#feedback")).to_have_text(reason)
        page.get_by_label("Opponents").focus()
        for key, level in ("ArrowDown", "medium"), ("ArrowRight", "hard"):
            with page.expect_response("**/api/setup"):
                page.keyboard.press(key)
            expect(page.locator("#notice")).to_contain_text("new opponents")
            waiting(page)
            expect(page.get_by_label("Opponents")).to_be_focused()
            assert sitting.opponents == [level]


def expect_all_in_view(page):
    cards = ".card:not(#face-up *), #face-up .fan"  # a phone shows only the corners of those
    parts = f".plate, {cards}, #actions > *, .hint, #prompt, #result p:not(:empty)"
    for part in page.locator(parts).all():
        expect(part).to_be_in_viewport(ratio=0.98)


def test_a_small_phone_has_long_hints_and_the_rules_in_view(browser):
    sitting = sitting_with("doudizhu", ["333444555666789TR"], show_kitty=True)
    with page_for(browser, sitting, **SMALL_PHONE) as page:
        expect(page.locator(".south .tags")).to_have_text("showed 3")
        press(page, "Bid 3", "tap")
        long = dict.fromkeys((f"333444555666{rest}" for rest in ("789R", "89TR", "789T")), 0.3)
        sitting.hint = lambda: Opinion("", long, {"points": -0.01, "win": 0.62})
        page.get_by_role("button", name="Hint").tap()
        expect(page.locator(".outlook")).to_contain_text("Expected points: +0.0.")
        expect_all_in_view(page)
        fits = """card => {
            const mark = getComputedStyle(card, "::after");
            return parseFloat(mark.left) + parseFloat(mark.width) <= card.offsetWidth;
        }"""
        assert [card.evaluate(fits) for card in page.locator("#hand .kitty").all()] == [True] * 3
        page.get_by_role("button", name="Rules").tap()
        page.get_by_text("The arrows and Space work too").scroll_into_view_if_needed()
        expect(page.get_by_role("button", name="Close")).to_be_in_viewport(ratio=1)


def test_a_small_phone_has_the_longest_result_in_view(browser):
    sitting = sitting_with(
        "sasaki", ["TH TD 3S 4C 5C 6C 7C", "3H"], "tests.kkota.table.test_table:Eager"
    )
    sitting.play("run")
    while not sitting.view.scores:
        sitting.play(sitting.view.legal_moves[0])
    with page_for(browser, sitting, **SMALL_PHONE) as page:
        expect(page.locator("#result")).to_contain_text(re.compile("alone.*stopped, so scores"))
        waiting(page)
        expect_all_in_view(page)


def test_the_rules_of_the_apps_are_chosen_and_played_on_a_phone(browser):
    sitting = sitting_with("doudizhu", [], "tests.kkota.table.test_table:Eager")
    with page_for(browser, sitting, **SMALL_PHONE) as page:
        waiting(page)
        page.get_by_role("button", name="Rules").tap()
        page.get_by_text("Change the rules").tap()
        page.get_by_role("button", name="As in the apps").tap()
        expect(page.get_by_label("The auction")).to_have_value("Call and rob")
        page.get_by_role("button", name="Deal again now").tap()
        expect(page.locator("#status")).to_contain_text("Deal 2")
        assert (waiting(page), sitting.rules["doubling"]) == ("bid", "app")
        press(page, "Don’t", "tap")
        expect(page.locator("#actions button").nth(1)).to_have_text("Superdouble")
        expect(page.locator("#face-up .card")).to_have_count(20)
        with page.expect_response("**/api/move"):
            page.keyboard.press("d")
        expect(page.locator(".south .tags")).to_contain_text("factor 8")
        waiting(page)
        expect_all_in_view(page)


def test_a_study_offers_only_play_and_times_the_moves(browser):
    sitting = Sitting("doudizhu", ["greedy"], {"bidding": False}, 0, study="P07")
    with page_for(browser, sitting) as page:
        waiting(page)
        offered = page.locator("button:not(.card), select, a").filter(visible=True)
        assert offered.all_inner_texts() == ["Moves", "Rules", "Play"]
        page.keyboard.type(sitting.view.legal_moves[0])
        with page.expect_request("**/api/move") as sent:
            page.keyboard.press("Enter")
        assert sent.value.post_data_json["seconds"] > 0
