"""Choosing the rules at the table, and playing under each of them."""

import json
import random
from collections import Counter

import pytest
from fastapi.testclient import TestClient

import envs
from kkota.table.menus import menu_of
from kkota.table.scene import scene_of
from kkota.table.server import make_app
from kkota.table.sitting import Sitting
from tests.kkota.table.test_table import ADDRESS, sitting_with

EAGER = "tests.kkota.table.test_table:Eager"


def test_the_menu_has_words_for_every_option_and_value(game):
    game = envs.get_game(game)
    menu = menu_of(game)
    assert len(menu["presets"]) == 1 + len(game.presets)
    for option in game.all_options:
        assert set(menu["options"][option.name][1] or (True, False)) == set(option.values)


def test_new_rules_wait_for_the_next_deal_and_lose_nothing(tmp_path):
    sitting = Sitting("doudizhu", ["rule"], {"bidding": False}, seed=0, out=tmp_path)
    client = TestClient(make_app(sitting, 8123), ADDRESS)
    sitting.play(sitting.view.legal_moves[-1])
    before = client.get("/api/state").json()
    for rules in ({"preset": "casino"}, {"spring": "<b>"}, {"own_jata": True}, []):
        answer = client.post("/api/rules", json={"game": "doudizhu", "rules": rules})
        assert answer.status_code in (400, 422) and client.get("/api/state").json() == before
    after = client.post("/api/rules", json={"game": "doudizhu", "rules": {"preset": "app"}}).json()
    assert after == before | {"next_rules": dict(sitting.game.rules({"preset": "app"}))}
    assert client.post("/api/deal", json={"moment": after["moment"]}).status_code == 400
    for rules in (after["next_rules"], {"bidding": True, "spring": False}):
        while not sitting.view.scores:
            sitting.play(sitting.view.legal_moves[-1])
        client.post("/api/rules", json={"game": "doudizhu", "rules": rules})
        sitting.deal()
        assert sitting.view.rules == sitting.game.rules(rules)
    saved = [json.loads(deal.file.read_text()) for deal in sitting.finished]
    assert [deal["rules"].get("auction") for deal in saved] == [None, "rob"]
    assert sitting.totals[0] == sum(deal["scores"][deal["seat"]] for deal in saved)


@pytest.mark.parametrize("preset", ["app", "contest"])
def test_every_call_has_a_hint_and_open_cards_keep_their_suits(preset):
    sitting = Sitting("doudizhu", ["random"], {"preset": preset, "open_hand": True}, seed=0)
    chance, phases, open_hands = random.Random(0), set(), 0
    for _ in range(8):
        while not (view := sitting.view).scores:
            if view.phase != "play":
                phases.add(view.phase)
                assert sitting.hint().move in view.legal_moves
            sitting.play(chance.choice(view.legal_moves))
        seen = None
        for step in sitting.steps:
            others = step.after.open_hand if step.after.landlord != sitting.seat else None
            cards = [card for hand in step.face_up.values() for card in hand]
            assert "".join(card["letter"] for card in cards) == (others or "")
            if seen and step.seat == view.landlord:
                assert Counter(map(str, seen)) == Counter(map(str, cards + step.cards))
            seen, open_hands = cards, open_hands + bool(cards)
        assert envs.view_from(sitting.record()) == view
        sitting.deal()
    assert open_hands and phases == {"bid", "double", "show"}


@pytest.mark.slow
def test_the_result_explains_scores_that_differ():
    sitting = sitting_with("doudizhu", [], EAGER, preset="app")
    while not sitting.view.scores:
        sitting.play(sitting.view.legal_moves[0])
    story = " ".join(scene_of(sitting)["story"])
    assert len(set(sitting.view.scores)) == 3
    assert "doubled for the open hand" in story and "4 for you" in story and "16 for" in story


def test_the_terminal_plays_the_rules_of_the_apps(cli, monkeypatch):
    def answer(prompt):
        return "n" if "Another" in prompt else prompt.split("[")[1].split("]")[0].split()[1]

    monkeypatch.setattr("builtins.input", answer)
    flags = "--game", "doudizhu", "--rule", "preset=app", "--seed", 1
    status, output = cli("play", "--terminal", *flags)
    assert (status, "Double or superdouble?" in output, "factor" in output) == (0, True, True)
