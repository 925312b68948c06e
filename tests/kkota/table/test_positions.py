"""Positions at the table: advice, following a real deal, playing out and saving."""

import json
import random

import pytest
from fastapi.testclient import TestClient

import envs
import kkota
from kkota.table.practice import Practice
from kkota.table.real_deal import RealDeal
from kkota.table.scene import scene_of
from kkota.table.server import make_app
from kkota.table.sitting import Sitting, coach_of
from tests.helpers import random_rules
from tests.kkota.table.test_table import ADDRESS

PUZZLE = {"game": "doudizhu", "landlord": 0, "turn": 0, "hands": ["34AA", "5K", ""]}
HIDDEN = PUZZLE | {"hands": ["3455KK", None, None], "cards_left": [6, 4, 2], "unseen": "6699QA"}
SASAKI = {"game": "sasaki", "turn": 1, "hands": ["499R", None, None, None], "unseen": "55679RKK"}
SASAKI |= {"cards_left": [4, 3, 3, 2]}


@pytest.fixture
def table(tmp_path):
    sitting = Sitting("doudizhu", ["rule"], {}, seed=0, out=tmp_path)
    return TestClient(make_app(sitting, 8123), ADDRESS)


def ask(table, what, deal, **more):
    return table.post(f"/api/position/{what}", json={"deal": deal, **more}).json()


def test_a_puzzle_gets_the_solvers_answer_and_is_saved_as_a_deal_file(table, cli):
    puzzle = PUZZLE | {"hands": ["3AA", "K", ""]}
    advice, solved = ask(table, "advice", puzzle)["advice"], kkota.solve(puzzle)
    assert {move for move, _ in advice["hints"]} == set(solved["winning"]) == {"A", "AA"}
    assert "the score for you is +1" in advice["outlook"]
    first, second = (ask(table, "save", puzzle | {"moves": ["A"]})["file"] for _ in range(2))
    assert first != second and envs.view_from(first).hand == "3A" and cli("advise", first)[0] == 0


def test_a_position_that_is_too_large_gets_the_coach(table, monkeypatch):
    monkeypatch.setattr("kkota.table.real_deal.SOLVER_LIMIT", 1)
    advice = ask(table, "advice", PUZZLE)["advice"]
    assert "coach" in advice["caption"] and "too large to solve" in advice["notes"][0]


@pytest.mark.parametrize(
    ("deal", "more", "cause"),
    [
        (HIDDEN | {"unseen": "555QA9"}, {}, "card 5, but there are 2 in South's hand and 3 in"),
        (HIDDEN | {"unseen": "66"}, {}, "2 cards as unseen, 66, but the other hands have 6"),
        (HIDDEN | {"to_beat": "78", "to_beat_seat": 2}, {}, "the play to beat: '78' is no move"),
        (HIDDEN, {"seat": 0, "move": "A"}, "the hand lacks A"),
        (HIDDEN, {"seat": 1, "move": "6"}, "South must lead first"),
        (HIDDEN, {"seat": 0, "move": "pass"}, "the leader must play"),
        (HIDDEN, {"seat": 9, "move": "pass"}, "seat"),
        (HIDDEN, {"move": "<b>"}, "<b>"),
        (SASAKI | {"unseen": "55679TKK"}, {}, "known to be red do not fit the red tens"),
        (PUZZLE | {"hands": ["", "3", "4"]}, {}, "your hand is empty"),
        (PUZZLE | {"hands": 7}, {}, "hands"),
        (PUZZLE | {"rules": {"preset": 1}}, {}, "preset"),
        ({"game": "doudizhu", "hands": []}, {}, "turn"),
        ("examples/position.json", {}, "deal"),
    ],
)
def test_an_error_names_its_cause_and_changes_nothing(table, tmp_path, deal, more, cause):
    before = table.get("/api/state").json()
    for what in ("advice",) if more else ("advice", "play", "save"):
        assert cause in ask(table, what, deal, **more)["error"]
    assert table.get("/api/state").json() == before and not any(tmp_path.iterdir())


def test_the_page_cannot_name_an_agent(table):
    assert "level" in ask(table, "play", PUZZLE, level="examples.my_agent:Shedder")["error"]


def test_a_real_deal_is_followed_from_one_seats_knowledge(game):
    """Only what people say aloud is entered, and each of the seat's Views is the true one."""
    chance = random.Random(0)
    for seed in range(4):
        batch = envs.make_batch(game, 1, seed, **random_rules(game, chance))
        while batch.view(0).phase != "play" or min(batch.view(0).cards_left) > 8:
            batch.play_random(1)
        batch.drop_history(keep_played=True)
        rules, state = batch.game, batch.game.state_class(batch.states[0].copy())
        view = rules.view(state, 0)
        real = RealDeal({"game": game, "rules": dict(view.rules), **view.to_dict()["start"]})
        while (seat := view.turn) is not None:
            own = rules.view(state, seat)
            move = chance.choice(own.legal_moves)
            if seat == 0 and len(own.legal_moves) > 1:
                assert real.scene()["turn"] == 0 and real.view_of(0)[0] == own
            if move != "pass" or own.phase == "play" or (seat == 0 and own.legal_moves[1:]):
                real.add(seat, move)
            rules.play(state, rules.action_id(move))
            view = rules.view(state, 0)
        assert real.scene()["turn"] is None and real.advice(coach_of(game)) is None


def test_the_solver_punishes_a_mistake_and_the_table_keeps_its_deal(table):
    before = table.get("/api/state").json()
    for first, score in (("3", -1), ("A", 1)):
        state = ask(table, "play", PUZZLE | {"hands": ["3A", "K", ""]}, level="solver")
        assert "sees every hand" in state["about_position"]
        hint = table.post("/api/hint", json={"moment": state["moment"]}).json()
        assert hint["hints"] == [["A", "A · best"]]
        state = table.post("/api/move", json={"moment": state["moment"], "move": first}).json()
        assert state["scores"] == [score, -score, 0]
    assert table.get("/review").text.count("from a position") == 2
    assert "clear mistake" in table.get(state["review"]).text
    assert table.post("/api/setup", json={"game": "doudizhu"}).json() == before


@pytest.mark.parametrize("deal", [HIDDEN | {"moves": ["3", "6"]}, SASAKI])
def test_playing_out_keeps_the_drawn_hands_hidden(deal, tmp_path):
    practice = Practice(RealDeal(deal), ["solver"], tmp_path)
    for _ in range(4):
        while not practice.view.scores:
            scene = scene_of(practice)
            assert not scene["hands_left"] and not scene["start"]["face_up"]
            practice.play(practice.hint().move)
        assert envs.view_from(json.loads(practice.finished[-1].file.read_text())) == practice.view
        practice.deal()
